//! Paints a map, and what is drawn on top of it.

use std::ops::Range;

use super::frame::Frame;
use super::palette::{Dot, Ink, Shade};
use super::raster::Raster;
use super::shaded::ShadedMap;
use crate::sort::Sort;
use crate::tensor::Tile;

/// A failing pixel is drawn at least this many dots wide, where such pixels are rare.
const LEAST_MARK: usize = 5;
/// They are rare while marks of that size would cover less than one part in this many.
const RARE: usize = 20;
/// The dots between the lines that hatch what is not compared.
const HATCH: usize = 8;
/// The dots between a pixel and the cursor's box, or a zone and its outline.
const CURSOR_MARGIN: usize = 6;
const OUTLINE_MARGIN: usize = 3;

/// Points out what a finding is about.
pub(crate) enum Annotation {
    Outline(Tile, Ink),
    /// From the middle of one part of the tensor to the middle of another.
    Line(Tile, Tile),
}

/// What is drawn on top of a map. In text the cursor and the tiles are glyphs, which the screen adds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Decorations<'a> {
    /// The pixel under the cursor.
    pub cursor: Option<usize>,
    /// The size of the tiles to draw a grid of.
    pub tile: Option<[usize; 2]>,
    pub annotations: &'a [Annotation],
}

fn grown(dots: &[Range<usize>; 2], margin: usize, raster: &Raster) -> [Range<usize>; 2] {
    let limits = [raster.height, raster.width];
    [0, 1].map(|side| dots[side].start.saturating_sub(margin)..(dots[side].end + margin).min(limits[side]))
}

/// A box that shows on any colour.
fn draw_box(raster: &mut Raster, dots: &[Range<usize>; 2], margin: usize, ink: Ink) {
    raster.border(grown(dots, margin + 1, raster), 4, Shade::Ink(Ink::Shadow));
    raster.border(grown(dots, margin, raster), 2, Shade::Ink(ink));
}

/// A line of one dot around a box. At the map's edge it is left out, since it would hide the box.
fn draw_around(raster: &mut Raster, dots: &[Range<usize>; 2], ink: Ink) {
    let [rows, columns] = grown(dots, 1, raster);
    for edge in [rows.start..dots[0].start, dots[0].end..rows.end] {
        raster.fill([edge, columns.clone()], Shade::Ink(ink));
    }
    for edge in [columns.start..dots[1].start, dots[1].end..columns.end] {
        raster.fill([rows.clone(), edge], Shade::Ink(ink));
    }
}

fn draw_pixels(frame: &Frame, shades: &[Shade]) -> Raster {
    let [height, width] = frame.dots();
    let columns: Vec<_> = (0..width).map(|dot| frame.place_at(1, dot)).collect();
    let mut raster = Raster::filled([height, width], Shade::Blank);
    for (place, pixels) in shades.chunks(frame.size[1]).enumerate() {
        let line: Vec<_> = columns
            .iter()
            .map(|&column| pixels.get(column).map_or(Dot::BLANK, |&shade| Dot::of(shade)))
            .collect();
        for row in frame.start(0, place)..frame.start(0, place + 1) {
            raster.dots[row * width..][..width].copy_from_slice(&line);
        }
    }
    raster
}

/// Draws diagonal lines over what is not compared.
fn hatch(raster: &mut Raster) {
    let left_out = [Shade::Outside, Shade::Masked].map(Dot::of);
    for (row, dots) in raster.dots.chunks_mut(raster.width.max(1)).enumerate() {
        let diagonals = dots.iter_mut().skip(row.next_multiple_of(HATCH) - row).step_by(HATCH);
        for dot in diagonals.filter(|dot| left_out.contains(dot)) {
            *dot = Dot::of(Shade::Ink(Ink::Guide));
        }
    }
}

/// One dot in half a million cannot be seen, so rare failures are drawn larger than they are.
fn enlarge_rare_failures(raster: &mut Raster, frame: &Frame, shades: &[Shade]) {
    let most = raster.dots.len() / (RARE * LEAST_MARK * LEAST_MARK);
    let failing = shades.iter().enumerate().filter(|(_, shade)| shade.marks_failure());
    let mut failing: Vec<_> = failing.take(most + 1).collect();
    if failing.len() > most {
        return;
    }
    failing.order_by_key(|(_, shade)| shade.urgency());
    for (pixel, &shade) in failing {
        let widened = |dots: Range<usize>| {
            let margin = LEAST_MARK.saturating_sub(dots.len()).div_ceil(2);
            dots.start.saturating_sub(margin)..dots.end + margin
        };
        raster.fill(frame.dots_of(pixel).1.map(widened), shade);
    }
}

fn annotate(raster: &mut Raster, frame: &Frame, facet: usize, annotation: &Annotation) {
    let is_text = frame.is_text();
    match annotation {
        Annotation::Outline(zone, ink) => match frame.dots_around(facet, zone) {
            Some(dots) if is_text => draw_around(raster, &dots, *ink),
            Some(dots) => draw_box(raster, &dots, OUTLINE_MARGIN, *ink),
            None => {}
        },
        Annotation::Line(from, to) => {
            let middle =
                |tile| Some(frame.dots_around(facet, tile)?.map(|dots| (dots.start + dots.end - 1) / 2));
            if let Some((from, to)) = middle(from).zip(middle(to)) {
                raster.line(from, to, if is_text { 1 } else { 2 }, Shade::Ink(Ink::Outline));
            }
        }
    }
}

fn paint_facet(frame: &Frame, picture: &ShadedMap, facet: usize, decorations: Decorations) -> Raster {
    let len = frame.grid.facet_len();
    let shades = &picture.shades[facet * len..][..len];
    let mut raster = draw_pixels(frame, shades);
    for annotation in decorations.annotations {
        annotate(&mut raster, frame, facet, annotation);
    }
    if frame.is_text() {
        return raster;
    }
    hatch(&mut raster);
    if let Some(tile) = decorations.tile {
        for row in frame.tile_edges(0, tile[0]) {
            raster.fill([row..row + 1, 0..raster.width], Shade::Ink(Ink::Guide));
        }
        for column in frame.tile_edges(1, tile[1]) {
            raster.fill([0..raster.height, column..column + 1], Shade::Ink(Ink::Guide));
        }
    }
    enlarge_rare_failures(&mut raster, frame, shades);
    if let Some((own, dots)) = decorations.cursor.map(|pixel| frame.dots_of(pixel))
        && own == facet
    {
        let is_small = dots.iter().any(|dots| dots.len() < 2 * CURSOR_MARGIN);
        draw_box(&mut raster, &dots, if is_small { CURSOR_MARGIN } else { 1 }, Ink::Bright);
    }
    raster
}

/// One row of facets, side by side. A map without facets is the one facet 0.
pub(crate) fn paint_map(
    frame: &Frame,
    picture: &ShadedMap,
    facets: Range<usize>,
    decorations: Decorations,
) -> Raster {
    let [height, width] = frame.cells();
    let across = frame.corner_of(facets.end - 1)[1] + width;
    let mut row = Raster::filled([height * frame.cell[0], across * frame.cell[1]], Shade::Blank);
    for facet in facets {
        row.paste(
            frame.corner_of(facet)[1] * frame.cell[1],
            &paint_facet(frame, picture, facet, decorations),
        );
    }
    row
}
