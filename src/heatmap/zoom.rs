//! The steps of the zoom, from the whole tensor to pixels that show their numbers.
//!
//! Every pair of numbers here is rows, then columns.

use super::frame::{Pitch, Room};

/// A number needs this many cells.
const NARROW_NUMBER: usize = 8;
/// This many cells hold all the digits of an f32, and its margins.
const WIDE_NUMBER: usize = 15;
/// The rows of a small tensor grow no taller than this many cells.
const TALLEST: usize = 3;
/// A side has at most this many pixels, which bounds the memory of a map on a dense display.
const MOST_PIXELS: usize = 1024;
/// Among pixels of this many dots, one dot more does not show.
const EVEN_ENOUGH: usize = 3;
/// The percentage of the room that even pixels must fill, or else uneven ones fill all of it.
const LEAST_FILL: usize = 90;
/// Uneven pixels add a pattern of their own. In an image of tiny ones, it is worth more waste to avoid that.
const LEAST_FILL_OF_TINY: usize = 75;
/// The shortest row that a long axis is wrapped into.
const SHORTEST_ROW: usize = 8;

/// One step of the zoom.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Zoom {
    /// Along each side, a pixel spans 2 to the power of this many elements.
    pub shifts: [u32; 2],
    pub pitch: [Pitch; 2],
    pub is_readable: bool,
}

/// `pixels` over all of `dots`. They take whole dots where that wastes little.
fn filling(dots: usize, pixels: usize, room: Room) -> Pitch {
    let whole = dots / pixels;
    let least_percent =
        if room.cell != Room::TEXT_CELL && whole < EVEN_ENOUGH { LEAST_FILL_OF_TINY } else { LEAST_FILL };
    if 100 * whole * pixels >= least_percent * dots { Pitch::whole(whole) } else { Pitch { dots, pixels } }
}

/// The cells for each number of a matrix, if there is room for them all.
pub(super) fn number_width(lens: [usize; 2], room: Room) -> Option<usize> {
    let width = (room.cells[1] / lens[1]).min(WIDE_NUMBER);
    (lens[0] <= room.cells[0] && width >= NARROW_NUMBER).then_some(width)
}

impl Zoom {
    fn numbers(cells: [usize; 2], room: Room) -> Self {
        let pitch = [0, 1].map(|side| Pitch::whole(cells[side] * room.cell[side]));
        Self { shifts: [0, 0], pitch, is_readable: true }
    }

    /// A whole matrix.
    pub fn of_matrix(lens: [usize; 2], room: Room) -> Self {
        if let Some(width) = number_width(lens, room) {
            return Self::numbers([(room.cells[0] / lens[0]).min(TALLEST), width], room);
        }
        let dots = room.dots();
        let shifts =
            [0, 1].map(|side| lens[side].div_ceil(dots[side].min(MOST_PIXELS)).next_power_of_two().ilog2());
        let pitch = [0, 1].map(|side| filling(dots[side], lens[side].div_ceil(1 << shifts[side]), room));
        Self { shifts, pitch, is_readable: false }
    }

    /// A whole axis, wrapped into rows.
    pub fn of_wrapped(len: usize, room: Room) -> Self {
        let fits = |zoom: &Self| len <= zoom.pixels_in(room)[0] * zoom.wrapped_row(room);
        let sizes = [[2, WIDE_NUMBER], [1, WIDE_NUMBER], [2, NARROW_NUMBER], [1, NARROW_NUMBER]];
        let roomy = sizes.into_iter().filter(|cells| cells[0] <= room.cells[0] && cells[1] <= room.cells[1]);
        if let Some(zoom) = roomy.map(|cells| Self::numbers(cells, room)).find(fits) {
            return zoom;
        }
        let [height, width] = room.dots();
        let longest_row = 1 << width.min(MOST_PIXELS).ilog2();
        let most = longest_row * height.min(MOST_PIXELS);
        let shift = len.div_ceil(most).next_power_of_two().ilog2();
        let pixels = len.div_ceil(1 << shift);
        // The shortest row whose pixels, were they square, would leave room for all the rows.
        let mut across = SHORTEST_ROW.min(longest_row);
        while across < longest_row && pixels.div_ceil(across) * width > height * across {
            across *= 2;
        }
        let pitch = [filling(height, pixels.div_ceil(across), room), Pitch { dots: width, pixels: across }];
        Self { shifts: [0, shift], pitch, is_readable: false }
    }

    pub fn pixels_in(self, room: Room) -> [usize; 2] {
        [0, 1].map(|side| self.pitch[side].pixels_in(room.dots()[side]).max(1))
    }

    /// The pixels in a row of a wrapped axis: a power of two, so that tile edges line up.
    pub fn wrapped_row(self, room: Room) -> usize {
        1 << self.pixels_in(room)[1].ilog2()
    }

    /// The next step in: fewer elements to a pixel, then larger pixels, then numbers, and then wider numbers.
    pub fn closer(self, room: Room) -> Option<Self> {
        if self.shifts != [0, 0] {
            return Some(Self { shifts: self.shifts.map(|shift| shift.saturating_sub(1)), ..self });
        }
        let dots = self.pitch.map(Pitch::rounded_down);
        let cells = [0, 1].map(|side| dots[side] / room.cell[side]);
        if self.is_readable {
            return (cells[1] < WIDE_NUMBER).then(|| Self::numbers([cells[0], WIDE_NUMBER], room));
        }
        let doubled = 2 * dots[0].min(dots[1]);
        if doubled > NARROW_NUMBER / 2 * room.cell[1] {
            let cells = [cells[0].clamp(2, TALLEST), cells[1].clamp(NARROW_NUMBER, WIDE_NUMBER)];
            return Some(Self::numbers(cells, room));
        }
        let grown = |own: Pitch| if own.rounded_down() < doubled { Pitch::whole(doubled) } else { own };
        Some(Self { pitch: self.pitch.map(grown), ..self })
    }
}
