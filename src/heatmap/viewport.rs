//! Which part of a tensor a map shows, and how.
//!
//! Every pair of numbers here is rows, then columns.

use super::frame::{Frame, Room};
use super::grid::{Facets, Grid};
use super::pooling::Pooling;
use super::zoom::{Zoom, number_width};
use crate::load::Pair;
use crate::tensor::Tile;
use crate::text::joined;

/// The cells that the smallest facet takes, with its label and its gap.
const SMALLEST_FACET: [usize; 2] = [4, 9];
/// More facets than this are too small to compare.
const MOST_FACETS: usize = 64;
/// Red, green, blue and alpha.
const MOST_COLOURS: usize = 4;
/// The side of the smallest feature map of the usual image models.
const SMALLEST_IMAGE: usize = 7;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Viewport {
    pub shape: Vec<usize>,
    /// Without a row axis, the column axis wraps into rows.
    pub axes: [Option<usize>; 2],
    /// The last axis, where it holds an image's channels.
    pub channels: Option<usize>,
    /// Whether the other axes are held at the cursor, rather than pooled.
    pub sliced: bool,
    /// A third axis, each index of which gets a small map.
    pub facets: Option<usize>,
    /// All tiles of this size are laid on one.
    pub fold: Option<[usize; 2]>,
    pub pooling: Pooling,
    /// Steps closer than the whole.
    pub zoom: usize,
    /// The first index shown along each of the axes.
    pub corner: [usize; 2],
    pub cursor: Vec<usize>,
}

/// How much of one axis is in view.
#[derive(Clone, Copy)]
struct Reach {
    /// The corner moves by this many indices at a time.
    step: usize,
    span: usize,
}

/// How the room is shared between facets.
struct Division {
    facets: Option<Facets>,
    /// How many stand side by side.
    across: usize,
    /// The room for each.
    room: Room,
}

/// The room for each of `count` facets, where `across` of them stand side by side.
fn room_for_each(count: usize, across: usize, room: Room) -> Room {
    let height = (room.cells[0] / count.div_ceil(across)).saturating_sub(1);
    let width = ((room.cells[1] + 1) / across).saturating_sub(1);
    Room { cells: [height, width], ..room }
}

/// How many of `count` facets of `lens` should stand side by side, for their pixels to be largest.
fn best_across(count: usize, lens: [usize; 2], room: Room) -> usize {
    let merit = |across: usize| {
        let cells = room_for_each(count, across, room).cells;
        let is_legible = (0..2).all(|side| cells[side] + 1 >= SMALLEST_FACET[side]);
        let [height, width] = [0, 1].map(|side| (cells[side] * room.cell[side]) as f64 / lens[side] as f64);
        (is_legible, height.min(width))
    };
    (2..=count).fold(1, |best, other| if merit(other) > merit(best) { other } else { best })
}

/// The last axis, if the shape is that of an image with its channels last: a few colours, or the
/// features of a batch of square pictures.
fn channel_axis(shape: &[usize]) -> Option<usize> {
    let &[.., height, width, channels] = shape else { return None };
    let is_square_batch = shape.len() == 4 && height == width && width != channels;
    let is_image = height.min(width) >= SMALLEST_IMAGE && (channels <= MOST_COLOURS || is_square_batch);
    is_image.then_some(shape.len() - 1)
}

impl Viewport {
    /// The whole tensor, over its last two axes that have any length, or over an image's height and width.
    pub fn new(shape: &[usize], cursor: Option<Vec<usize>>) -> Self {
        let channels = channel_axis(shape);
        let mut long = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1 && Some(axis) != channels);
        let columns = long.next().or(shape.len().checked_sub(1));
        let cursor = cursor.unwrap_or_else(|| vec![0; shape.len()]);
        Self { shape: shape.to_vec(), axes: [long.next(), columns], channels, cursor, ..Self::default() }
    }

    /// Whether it shows the whole tensor as one plain map.
    pub fn is_whole(&self) -> bool {
        self.zoom == 0 && !self.sliced && self.fold.is_none() && self.facets.is_none()
    }

    /// The axes of any length that are neither rows nor columns.
    pub fn hidden_axes(&self) -> Vec<usize> {
        (0..self.shape.len())
            .filter(|&axis| self.shape[axis] > 1 && !self.axes.contains(&Some(axis)))
            .collect()
    }

    /// Shows `axis` on a side. If the other side had it, the two swap.
    pub fn put_axis(&mut self, side: usize, axis: usize) {
        if self.axes[1 - side] == Some(axis) {
            self.axes[1 - side] = self.axes[side];
        }
        self.axes[side] = Some(axis);
        self.facets = self.facets.filter(|&own| own != axis);
    }

    /// Makes sure that `axis` is shown, in place of the rows if need be. Earlier axes run downward.
    pub fn show_axis(&mut self, axis: usize) {
        if let [Some(rows), Some(columns)] = self.axes
            && ![rows, columns].contains(&axis)
        {
            self.axes = [Some(axis.min(columns)), Some(axis.max(columns))];
            self.facets = self.facets.filter(|&own| own != axis);
        }
    }

    /// Shows the first two of `axes`. If there is only one, the columns stay. An image stays an image,
    /// unless only its many channels tell: then it was likely no image.
    pub fn prefer(&mut self, axes: &[usize]) {
        match *axes {
            [only] if self.channels == Some(only) && self.shape[only] > MOST_COLOURS => self.show_axis(only),
            _ if self.channels.is_some() => {}
            [first, second, ..] => self.axes = [Some(first.min(second)), Some(first.max(second))],
            [only] => self.show_axis(only),
            [] => {}
        }
        self.facets = self.facets.filter(|&own| !self.axes.contains(&Some(own)));
    }

    /// Lays every `period` indices of `axis` on one another.
    pub fn fold_along(&mut self, axis: usize, period: usize) {
        self.show_axis(axis);
        self.set_fold(Some(self.axes.map(|own| if own == Some(axis) { period.max(1) } else { usize::MAX })));
    }

    /// The worst of so many tiles would look alike everywhere, so a fold starts on their mean.
    pub fn set_fold(&mut self, fold: Option<[usize; 2]>) {
        self.fold = fold;
        self.pooling = if fold.is_some() { Pooling::Mean } else { Pooling::Max };
        self.zoom = 0;
    }

    /// The indices to lay out along each side.
    fn lens(&self) -> [usize; 2] {
        [0, 1].map(|side| {
            let len = self.axes[side].map_or(1, |axis| self.shape[axis].max(1));
            self.fold.map_or(len, |fold| fold[side].min(len))
        })
    }

    /// The cells for each number, if this is a matrix that can show them all at once.
    pub fn number_width(&self, room: Room) -> Option<usize> {
        self.axes[0].and(number_width(self.lens(), room))
    }

    fn divide(&self, room: Room) -> Division {
        let Some(axis) = self.facets else { return Division { facets: None, across: 1, room } };
        let fitting = (room.cells[0] / SMALLEST_FACET[0]) * (room.cells[1] / SMALLEST_FACET[1]);
        let shift = self.shape[axis].div_ceil(fitting.clamp(1, MOST_FACETS)).next_power_of_two().ilog2();
        let count = self.shape[axis].div_ceil(1 << shift);
        let across = best_across(count, self.lens(), room);
        Division { facets: Some(Facets { axis, shift }), across, room: room_for_each(count, across, room) }
    }

    /// Every step of the zoom, for the room of one facet. A fold has no zoom.
    fn zooms(&self, room: Room) -> Vec<Zoom> {
        let whole = match self.axes[0] {
            Some(_) => Zoom::of_matrix(self.lens(), room),
            None => Zoom::of_wrapped(self.lens()[1], room),
        };
        std::iter::successors(Some(whole), |zoom| zoom.closer(room).filter(|_| self.fold.is_none())).collect()
    }

    pub fn deepest_zoom(&self, room: Room) -> usize {
        self.zooms(self.divide(room).room).len() - 1
    }

    fn reach(&self, room: Room) -> (Zoom, [Reach; 2]) {
        let zooms = self.zooms(room);
        let zoom = zooms[self.zoom.min(zooms.len() - 1)];
        let pixels = zoom.pixels_in(room);
        let reach = [0, 1].map(|side| match (self.axes[side], self.axes[0]) {
            (Some(axis), _) if self.fold.is_some() => Reach { step: 1, span: self.shape[axis] },
            (None, _) => Reach { step: 1, span: 1 },
            (Some(_), Some(_)) => {
                Reach { step: 1 << zoom.shifts[side], span: pixels[side] << zoom.shifts[side] }
            }
            (Some(_), None) => {
                let row = zoom.wrapped_row(room) << zoom.shifts[1];
                Reach { step: row, span: row * pixels[0] }
            }
        });
        (zoom, reach)
    }

    pub fn frame(&self, room: Room) -> Frame {
        let Division { facets, across: facets_across, room } = self.divide(room);
        let (zoom, reach) = self.reach(room);
        let mut window = if self.sliced { Tile::point(&self.cursor) } else { Tile::whole(&self.shape) };
        for (side, Reach { step, span }) in reach.into_iter().enumerate() {
            if let Some(axis) = self.axes[side] {
                let last = self.shape[axis].next_multiple_of(step).saturating_sub(span);
                window.origin[axis] = (self.corner[side] / step * step).min(last);
                window.extent[axis] = span.min(self.shape[axis] - window.origin[axis]);
            }
        }
        if let Some(axis) = self.facets {
            window.origin[axis] = 0;
            window.extent[axis] = self.shape[axis];
        }
        let grid = Grid { window, axes: self.axes, shifts: zoom.shifts, fold: self.fold, facets };
        let across = zoom.wrapped_row(room).min(grid.facet_len()).max(1);
        let size = match self.axes[0] {
            Some(_) => grid.size(),
            None => [grid.facet_len().div_ceil(across), across],
        };
        let Zoom { pitch, is_readable, .. } = zoom;
        Frame { grid, pooling: self.pooling, size, cell: room.cell, is_readable, pitch, facets_across }
    }

    /// All of `window`, as large as `room` allows.
    pub fn frame_of(&self, window: &Tile, room: Room) -> Frame {
        let whole =
            Self { shape: window.extent.clone(), sliced: false, zoom: 0, corner: [0, 0], ..self.clone() };
        let mut frame = whole.frame(room);
        frame.grid.window = window.clone();
        frame
    }

    /// Scrolls as little as shows the cursor.
    pub fn follow(&mut self, room: Room) {
        let window = self.frame(room).grid.window;
        self.scroll(room, |axis, _| window.origin[axis]);
    }

    /// Scrolls the cursor into the middle.
    pub fn centre(&mut self, room: Room) {
        let cursor = self.cursor.clone();
        self.scroll(room, |axis, Reach { step, span }| (cursor[axis] / step * step).saturating_sub(span / 2));
    }

    /// Puts the corner as near to `wanted` as shows the cursor.
    fn scroll(&mut self, room: Room, wanted: impl Fn(usize, Reach) -> usize) {
        let (_, reach) = self.reach(self.divide(room).room);
        for (side, reach) in reach.into_iter().enumerate() {
            if let Some(axis) = self.axes[side] {
                let here = self.cursor[axis] / reach.step * reach.step;
                let least = (here + reach.step).saturating_sub(reach.span);
                self.corner[side] = wanted(axis, reach).clamp(least, here);
            }
        }
    }

    /// For each side that `by` pixels move along: the side, its axis, and the indices moved.
    fn distances(&self, frame: &Frame, by: [isize; 2]) -> Vec<(usize, usize, isize)> {
        let by = if self.axes[0].is_none() { [0, by[0] * frame.size[1] as isize + by[1]] } else { by };
        let along = |side: usize| Some((side, self.axes[side]?, by[side] << frame.grid.shifts[side]));
        (0..2).filter_map(along).collect()
    }

    /// Moves the cursor by whole pixels.
    pub fn step(&mut self, room: Room, by: [isize; 2]) {
        for (_, axis, distance) in self.distances(&self.frame(room), by) {
            self.cursor[axis] = self.cursor[axis].saturating_add_signed(distance).min(self.shape[axis] - 1);
        }
        self.follow(room);
    }

    /// Moves the picture by whole pixels, and the cursor only if it would be left behind.
    pub fn pan(&mut self, room: Room, by: [isize; 2]) {
        let frame = self.frame(room);
        for (side, axis, distance) in self.distances(&frame, by) {
            let origin = frame.grid.window.origin[axis];
            self.corner[side] = origin.saturating_add_signed(distance).min(self.shape[axis] - 1);
            let shown = self.frame(room).grid.window.range(axis);
            self.cursor[axis] = self.cursor[axis].clamp(shown.start, shown.end - 1);
        }
        self.follow(room);
    }

    /// The word before each facet's index.
    pub fn facet_name(&self, pair: &Pair) -> String {
        let name = |axis| pair.axis_name(axis).map_or_else(|| format!("axis {axis}:"), str::to_string);
        self.facets.map(name).unwrap_or_default()
    }

    /// `[0, max, y, x]`, or `[batch 0, head max, token y, dim x]`: what each axis is doing.
    pub fn describe(&self, pair: &Pair) -> String {
        let role = |axis: usize| match self.axes.iter().position(|&own| own == Some(axis)) {
            Some(side) => ["y", "x"][side].into(),
            None if self.facets == Some(axis) => "each".into(),
            None if self.sliced || self.shape[axis] == 1 => self.cursor[axis].to_string(),
            None if self.pooling == Pooling::Mean => "mean".into(),
            None => "max".to_string(),
        };
        // A map of decisions may lack one of the pair's axes, and then the names do not line up.
        let has_names = self.shape.len() == pair.shape().len();
        let named = |axis: usize| match has_names.then(|| pair.axis_name(axis)).flatten() {
            Some(name) => format!("{name} {}", role(axis)),
            None => role(axis),
        };
        format!("[{}]", joined((0..self.shape.len()).map(named), ", "))
    }
}
