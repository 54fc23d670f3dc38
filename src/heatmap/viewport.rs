//! Which part of a tensor a map shows, and how large.
//!
//! Room is measured in square dots: two to a terminal cell, one above the other. Every pair of
//! numbers here is rows, then columns.

use super::Grid;
use crate::tensor::Tile;
use crate::text::joined;

/// A pixel of this many dots has room for a number.
const READABLE: [usize; 2] = [4, 8];
/// The cells of a small tensor grow no larger.
const LARGEST: [usize; 2] = [8, 12];

/// One step of the zoom.
#[derive(Clone, Copy, PartialEq)]
struct Scale {
    shifts: [u32; 2],
    /// A pixel's size in half dots. Three halves fill a panel that whole dots would leave half empty.
    halves: [usize; 2],
}

impl Scale {
    fn pixels_in(self, room: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|side| (2 * room[side] / self.halves[side]).max(1))
    }

    /// The pixels in a row of a wrapped axis: a power of two, so that tile edges line up.
    fn wrapped_row(self, room: [usize; 2]) -> usize {
        1 << self.pixels_in(room)[1].ilog2()
    }

    /// A pixel that shows a number takes whole cells.
    fn aligned(mut self) -> Self {
        if self.halves[0] > 4 && self.halves[1] >= 2 * READABLE[1] {
            self.halves[0] -= self.halves[0] % 4;
        }
        self
    }

    fn closer(self) -> Option<Self> {
        if self.shifts != [0, 0] {
            return Some(Self { shifts: self.shifts.map(|shift| shift.saturating_sub(1)), ..self });
        }
        let larger =
            [[2, 2], [4, 4], READABLE].map(|dots| [0, 1].map(|side| self.halves[side].max(2 * dots[side])));
        larger
            .into_iter()
            .find(|&halves| halves != self.halves)
            .map(|halves| Self { halves, ..self }.aligned())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Viewport {
    /// Without a row axis, the column axis wraps into rows.
    pub axes: [Option<usize>; 2],
    /// Whether the other axes are held at the cursor, rather than pooled.
    pub sliced: bool,
    /// Steps closer than the whole.
    pub zoom: usize,
    /// The first index shown along each of the axes.
    pub corner: [usize; 2],
    pub cursor: Vec<usize>,
}

/// A viewport, resolved for some room.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub grid: Grid,
    /// The pixels down and across. A wrapped grid has one row, which is laid out in these.
    pub size: [usize; 2],
    halves: [usize; 2],
}

impl Viewport {
    /// The whole tensor, over its last two axes that have any length.
    pub fn new(shape: &[usize], cursor: Option<Vec<usize>>) -> Self {
        let mut long = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1);
        let columns = long.next().or(shape.len().checked_sub(1));
        let cursor = cursor.unwrap_or_else(|| vec![0; shape.len()]);
        Self { axes: [long.next(), columns], cursor, ..Self::default() }
    }

    fn lens(&self, shape: &[usize]) -> [usize; 2] {
        self.axes.map(|axis| axis.map_or(1, |axis| shape[axis].max(1)))
    }

    fn whole(&self, shape: &[usize], room: [usize; 2]) -> Scale {
        let (lens, room) = (self.lens(shape), room.map(|dots| dots.max(1)));
        if self.axes[0].is_none() {
            let enlarged =
                [READABLE, [4, 4], [2, 2]].map(|dots| Scale { shifts: [0, 0], halves: dots.map(|n| 2 * n) });
            let halves = if room[1] * 2 / 3 >= 1 << room[1].ilog2() { [3, 3] } else { [2, 2] };
            let mut scales =
                enlarged.into_iter().chain((0..).map(|shift| Scale { shifts: [0, shift], halves }));
            let fits = |scale: &Scale| {
                lens[1] <= (scale.pixels_in(room)[0] * scale.wrapped_row(room)) << scale.shifts[1]
            };
            return scales.find(fits).expect("a large enough block holds any axis");
        }
        let shifts = [0, 1].map(|side| lens[side].div_ceil(room[side]).next_power_of_two().ilog2());
        let halves = [0, 1].map(|side| {
            let halves = 2 * room[side] / lens[side].div_ceil(1 << shifts[side]);
            let halves = if shifts[1 - side] == 0 { halves.min(2 * LARGEST[side]) } else { halves };
            // Larger pixels take whole dots.
            if halves > 3 { halves - halves % 2 } else { halves }
        });
        Scale { shifts, halves }.aligned()
    }

    fn scales(&self, shape: &[usize], room: [usize; 2]) -> Vec<Scale> {
        std::iter::successors(Some(self.whole(shape, room)), |scale| scale.closer()).collect()
    }

    pub fn deepest_zoom(&self, shape: &[usize], room: [usize; 2]) -> usize {
        self.scales(shape, room).len() - 1
    }

    /// Along each axis: the step that the corner moves by, and the length in view.
    fn reach(&self, shape: &[usize], room: [usize; 2]) -> (Scale, [(usize, usize); 2]) {
        let scales = self.scales(shape, room);
        let scale = scales[self.zoom.min(scales.len() - 1)];
        let pixels = scale.pixels_in(room);
        let row = scale.wrapped_row(room) << scale.shifts[1];
        let reach = match self.axes[0] {
            None => [(1, 1), (row, row * pixels[0])],
            Some(_) => [0, 1].map(|side| (1 << scale.shifts[side], pixels[side] << scale.shifts[side])),
        };
        (scale, reach)
    }

    pub fn frame(&self, shape: &[usize], room: [usize; 2]) -> Frame {
        let (scale, reach) = self.reach(shape, room);
        let mut window = if self.sliced { Tile::point(&self.cursor) } else { Tile::whole(shape) };
        for (side, (step, span)) in reach.into_iter().enumerate() {
            if let Some(axis) = self.axes[side] {
                let last = shape[axis].next_multiple_of(step).saturating_sub(span);
                window.origin[axis] = (self.corner[side] / step * step).min(last);
                window.extent[axis] = span.min(shape[axis] - window.origin[axis]);
            }
        }
        let grid = Grid { window, axes: self.axes, shifts: scale.shifts };
        let across = scale.wrapped_row(room).min(grid.len()).max(1);
        let size = if self.axes[0].is_none() { [grid.len().div_ceil(across), across] } else { grid.size() };
        Frame { grid, size, halves: scale.halves }
    }

    /// All of `window`, as large as `room` allows.
    pub fn frame_of(&self, window: &Tile, room: [usize; 2]) -> Frame {
        let mut frame = Self { axes: self.axes, ..Self::default() }.frame(&window.extent, room);
        frame.grid.window = window.clone();
        frame
    }

    /// Scrolls as little as shows the cursor, or with `centre` puts it in the middle.
    pub fn follow(&mut self, shape: &[usize], room: [usize; 2], centre: bool) {
        let window = self.frame(shape, room).grid.window;
        for (side, (step, span)) in self.reach(shape, room).1.into_iter().enumerate() {
            if let Some(axis) = self.axes[side] {
                let here = self.cursor[axis] / step * step;
                let corner = if centre { here.saturating_sub(span / 2) } else { window.origin[axis] };
                self.corner[side] = corner.clamp((here + step).saturating_sub(span), here);
            }
        }
    }

    /// Moves the cursor by whole pixels, and with `scrolling` the picture too.
    pub fn step(&mut self, shape: &[usize], room: [usize; 2], by: [isize; 2], scrolling: bool) {
        let frame = self.frame(shape, room);
        let by = if self.axes[0].is_none() { [0, by[0] * frame.size[1] as isize + by[1]] } else { by };
        for (side, by) in by.into_iter().enumerate() {
            if let Some(axis) = self.axes[side] {
                let (distance, last) = (by << frame.grid.shifts[side], shape[axis].saturating_sub(1));
                if scrolling {
                    self.corner[side] =
                        frame.grid.window.origin[axis].saturating_add_signed(distance).min(last);
                    let shown = self.frame(shape, room).grid.window.range(axis);
                    self.cursor[axis] = self.cursor[axis].min(shown.end.saturating_sub(1)).max(shown.start);
                } else {
                    self.cursor[axis] = self.cursor[axis].saturating_add_signed(distance).min(last);
                }
            }
        }
        self.follow(shape, room, false);
    }

    /// `[0, :, y, x]`: what each axis is doing.
    pub fn describe(&self, shape: &[usize]) -> String {
        let roles = (0..shape.len()).map(|axis| match self.axes.iter().position(|&own| own == Some(axis)) {
            Some(side) => ["y", "x"][side].into(),
            None if self.sliced || shape[axis] == 1 => self.cursor[axis].to_string(),
            None => "max".into(),
        });
        format!("[{}]", joined(roles, ", "))
    }
}

impl Frame {
    /// The dot at which a row or a column of pixels starts.
    pub fn start(&self, side: usize, place: usize) -> usize {
        (place * self.halves[side]).div_ceil(2)
    }

    pub fn place_at(&self, side: usize, dot: usize) -> usize {
        2 * dot / self.halves[side]
    }

    pub fn dots(&self) -> [usize; 2] {
        [0, 1].map(|side| self.start(side, self.size[side]))
    }

    pub fn pixel_at(&self, dot: [usize; 2]) -> Option<usize> {
        let [row, column] = [0, 1].map(|side| self.place_at(side, dot[side]));
        Some(row * self.size[1] + column).filter(|&pixel| column < self.size[1] && pixel < self.grid.len())
    }

    pub fn is_readable(&self) -> bool {
        self.halves[0] >= 4 && self.halves[1] >= 2 * READABLE[1]
    }

    /// The index at which a row or a column of pixels starts. Wrapped columns count from their row's start.
    pub fn index_at(&self, side: usize, place: usize) -> usize {
        let Grid { window, axes, shifts } = &self.grid;
        match (axes[0], axes[1], axes[side]) {
            (None, Some(axis), None) => window.origin[axis] + ((place * self.size[1]) << shifts[1]),
            (Some(_), _, Some(axis)) => window.origin[axis] + (place << shifts[side]),
            _ => place << shifts[side],
        }
    }

    /// Round indices to label, at least `gap` dots apart, each with its dot.
    pub fn ticks(&self, side: usize, gap: usize) -> Vec<(usize, usize)> {
        let every = (2 * gap).div_ceil(self.halves[side]).next_power_of_two();
        let round = every * (self.index_at(side, 1) - self.index_at(side, 0)).max(1);
        let places = (0..self.size[side]).filter(|&place| self.index_at(side, place).is_multiple_of(round));
        places.map(|place| (self.start(side, place), self.index_at(side, place))).collect()
    }

    /// `4×2`: the elements that a pixel spans.
    pub fn describe(&self) -> String {
        let [rows, columns] = self.grid.shifts.map(|shift| 1_usize << shift);
        format!("pixel {rows}×{columns}")
    }
}
