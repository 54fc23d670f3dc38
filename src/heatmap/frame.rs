//! Where each pixel of a grid is drawn.
//!
//! A *pixel* is a block of elements. It is drawn as one or more *dots*, the smallest things that the
//! terminal can colour. Every pair of numbers here is rows, then columns.

use std::ops::Range;

use super::grid::{Facets, Grid};
use super::labels::indices_label;
use super::pooling::Pooling;
use crate::tensor::Tile;

/// The dots that a tile needs for its edges to be drawn. In smaller ones they would cover the map.
const LEAST_TEXT_TILE: usize = 3;
const LEAST_IMAGE_TILE: usize = 6;

/// The room for a map.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Room {
    pub cells: [usize; 2],
    /// The dots in a cell.
    pub cell: [usize; 2],
}

impl Room {
    /// A half block splits a cell into two square dots.
    pub const TEXT_CELL: [usize; 2] = [2, 1];

    pub fn dots(self) -> [usize; 2] {
        [0, 1].map(|side| self.cells[side].max(1) * self.cell[side])
    }
}

/// A pixel's length, as a fraction: this many pixels take this many dots.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pitch {
    pub dots: usize,
    pub pixels: usize,
}

impl Pitch {
    pub fn whole(dots: usize) -> Self {
        Self { dots, pixels: 1 }
    }

    pub fn rounded_down(self) -> usize {
        self.dots / self.pixels
    }

    pub fn pixels_in(self, dots: usize) -> usize {
        dots * self.pixels / self.dots
    }
}

/// A viewport, resolved for some room.
#[derive(Clone, PartialEq)]
pub(crate) struct Frame {
    pub grid: Grid,
    pub pooling: Pooling,
    /// A facet's pixels down and across. A wrapped grid has one row, which is laid out in these.
    pub size: [usize; 2],
    /// The dots in a cell.
    pub cell: [usize; 2],
    /// Whether each pixel takes whole cells, enough for a number.
    pub is_readable: bool,
    pub(super) pitch: [Pitch; 2],
    pub(super) facets_across: usize,
}

impl Frame {
    /// Whether it is drawn in half blocks, not in real pixels.
    pub fn is_text(&self) -> bool {
        self.cell == Room::TEXT_CELL
    }

    /// The dot at which a row or a column of pixels starts.
    pub fn start(&self, side: usize, place: usize) -> usize {
        (place * self.pitch[side].dots).div_ceil(self.pitch[side].pixels)
    }

    /// The row or the column of pixels that a dot lies in.
    pub fn place_at(&self, side: usize, dot: usize) -> usize {
        self.pitch[side].pixels_in(dot)
    }

    /// The size of a facet in dots.
    pub fn dots(&self) -> [usize; 2] {
        [0, 1].map(|side| self.start(side, self.size[side]))
    }

    /// The size of a facet in cells.
    pub fn cells(&self) -> [usize; 2] {
        [0, 1].map(|side| self.dots()[side].div_ceil(self.cell[side]))
    }

    /// The cell at which a facet's picture starts. Facets have a row above them for a label, and a
    /// column between them.
    pub fn corner_of(&self, facet: usize) -> [usize; 2] {
        if self.grid.facets.is_none() {
            return [0, 0];
        }
        let [height, width] = self.cells();
        [facet / self.facets_across * (height + 1) + 1, facet % self.facets_across * (width + 1)]
    }

    /// The facets of each row.
    pub fn facet_rows(&self) -> impl Iterator<Item = Range<usize>> {
        let count = self.grid.facet_count();
        let across = self.facets_across;
        (0..count).step_by(across).map(move |first| first..count.min(first + across))
    }

    /// The size of all the facets together.
    pub fn all_cells(&self) -> [usize; 2] {
        let count = self.grid.facet_count();
        let [height, width] = self.cells();
        [self.corner_of(count - 1)[0] + height, self.corner_of(count.min(self.facets_across) - 1)[1] + width]
    }

    pub fn pixel_at(&self, facet: usize, dot: [usize; 2]) -> Option<usize> {
        let [row, column] = [0, 1].map(|side| self.place_at(side, dot[side]));
        let own = row * self.size[1] + column;
        (column < self.size[1] && own < self.grid.facet_len()).then(|| facet * self.grid.facet_len() + own)
    }

    /// The pixels under a cell of the whole map, from its middle on.
    pub fn pixels_under(&self, cell: [usize; 2]) -> Vec<usize> {
        let within = |facet: usize| {
            let corner = self.corner_of(facet);
            let own = [cell[0].checked_sub(corner[0])?, cell[1].checked_sub(corner[1])?];
            (own[0] < self.cells()[0] && own[1] < self.cells()[1]).then_some((facet, own))
        };
        let Some((facet, own)) = (0..self.grid.facet_count()).find_map(within) else { return Vec::new() };
        let [rows, columns] =
            [0, 1].map(|side| own[side] * self.cell[side]..(own[side] + 1) * self.cell[side]);
        let middle = [&rows, &columns].map(|dots| (dots.start + dots.end - 1) / 2);
        let all = rows.flat_map(|row| columns.clone().map(move |column| [row, column]));
        [middle].into_iter().chain(all).filter_map(|dot| self.pixel_at(facet, dot)).collect()
    }

    /// A pixel's facet, and its dots there.
    pub fn dots_of(&self, pixel: usize) -> (usize, [Range<usize>; 2]) {
        let own = pixel % self.grid.facet_len();
        let places = [own / self.size[1], own % self.size[1]];
        let dots = [0, 1].map(|side| self.start(side, places[side])..self.start(side, places[side] + 1));
        (pixel / self.grid.facet_len(), dots)
    }

    /// The cells that `dots` touch.
    pub fn cells_of(&self, dots: &[Range<usize>; 2]) -> [Range<usize>; 2] {
        [0, 1].map(|side| dots[side].start / self.cell[side]..dots[side].end.div_ceil(self.cell[side]))
    }

    /// The elements that a facet shows.
    fn window_of(&self, facet: usize) -> Tile {
        let mut window = self.grid.window.clone();
        if let Some(Facets { axis, .. }) = self.grid.facets {
            let first = self.grid.tile_of(facet * self.grid.facet_len());
            window.origin[axis] = first.origin[axis];
            window.extent[axis] = first.extent[axis];
        }
        window
    }

    /// The box of dots around the part of `tile` that a facet shows.
    pub fn dots_around(&self, facet: usize, tile: &Tile) -> Option<[Range<usize>; 2]> {
        let window = &self.window_of(facet);
        if tile.origin.len() != window.origin.len() || tile.len() == 0 || !tile.overlaps(window) {
            return None;
        }
        let axes = 0..window.origin.len();
        let first: Vec<_> = axes.clone().map(|axis| tile.origin[axis].max(window.origin[axis])).collect();
        let last: Vec<_> = axes.map(|axis| tile.range(axis).end.min(window.range(axis).end) - 1).collect();
        let (_, [top, left]) = self.dots_of(self.grid.pixel_of(&first)?);
        let (_, [bottom, right]) = self.dots_of(self.grid.pixel_of(&last)?);
        let wraps = self.grid.axes[0].is_none() && top != bottom;
        Some([top.start..bottom.end, if wraps { 0..self.dots()[1] } else { left.start..right.end }])
    }

    /// The index at which a row or a column of pixels starts. Wrapped columns count from their row's start.
    pub fn index_at(&self, side: usize, place: usize) -> usize {
        let Grid { window, axes, shifts, .. } = &self.grid;
        match (axes[0], axes[1], axes[side]) {
            (None, Some(axis), None) => window.origin[axis] + ((place * self.size[1]) << shifts[1]),
            (Some(_), _, Some(axis)) => window.origin[axis] + (place << shifts[side]),
            _ => place << shifts[side],
        }
    }

    fn indices_per_place(&self, side: usize) -> usize {
        (self.index_at(side, 1) - self.index_at(side, 0)).max(1)
    }

    /// Round indices to label, at least `gap` cells apart, each with its dot.
    pub fn ticks(&self, side: usize, gap: usize) -> Vec<(usize, usize)> {
        let Pitch { dots, pixels } = self.pitch[side];
        let every = (gap * self.cell[side] * pixels).div_ceil(dots).next_power_of_two();
        let round = every * self.indices_per_place(side);
        let places = (0..self.size[side]).filter(|&place| self.index_at(side, place).is_multiple_of(round));
        places.map(|place| (self.start(side, place), self.index_at(side, place))).collect()
    }

    /// The dots at which tiles of `len` indices start, if they are far enough apart to see.
    pub fn tile_edges(&self, side: usize, len: usize) -> Vec<usize> {
        let span = self.indices_per_place(side);
        let least_gap = if self.is_text() { LEAST_TEXT_TILE } else { LEAST_IMAGE_TILE };
        if self.start(side, len / span) < least_gap {
            return Vec::new();
        }
        let starts_tile = |&place: &usize| {
            let index = self.index_at(side, place);
            index > 0 && index.next_multiple_of(len) < index + span
        };
        (0..self.size[side]).filter(starts_tile).map(|place| self.start(side, place)).collect()
    }

    /// `head 3`, or `8-15`: the indices of a facet, after the `name` of their axis where that fits.
    pub fn label_facet(&self, facet: usize, name: &str) -> String {
        let Some(facets) = self.grid.facets else { return String::new() };
        let indices = indices_label(&self.window_of(facet).range(facets.axis));
        let fits = name.chars().count() + indices.len() < self.cells()[1];
        if fits { format!("{name} {indices}") } else { indices }
    }

    /// `pixel 4×2`: the elements that a pixel spans, and how they are pooled.
    pub fn describe(&self) -> String {
        let [rows, columns] = self.grid.shifts.map(|shift| 1_usize << shift);
        let pooling = if self.pooling == Pooling::Mean { ", mean" } else { "" };
        match self.grid.fold.map(|_| [0, 1].map(|side| self.grid.period(side))) {
            Some([_, len]) if self.grid.axes[0].is_none() => format!("fold {len}{pooling}"),
            Some([height, width]) => format!("fold {height}×{width}{pooling}"),
            None => format!("pixel {rows}×{columns}{pooling}"),
        }
    }
}
