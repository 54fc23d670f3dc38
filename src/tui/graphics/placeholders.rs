//! kitty's images as text, which tmux can keep, move and redraw:
//! <https://sw.kovidgoyal.net/kitty/graphics-protocol/#unicode-placeholders>
//!
//! A placeholder's colour is the lowest byte of its image's id. Its three marks are its row, its column
//! and the id's highest byte. One without marks follows on from the cell on its left.

use std::io::{self, Write};

use crossterm::cursor::MoveTo;
use crossterm::queue;
use ratatui::layout::Rect;

use super::indexed::Indexed;
use super::kitty;
use super::tmux::passed_through;

const PLACEHOLDER: &str = "\u{10eeee}";
/// The protocol's marks for the numbers from 0.
const MARKS: [char; 17] = [
    '\u{305}', '\u{30d}', '\u{30e}', '\u{310}', '\u{312}', '\u{33d}', '\u{33e}', '\u{33f}', '\u{346}',
    '\u{34a}', '\u{34b}', '\u{34c}', '\u{350}', '\u{351}', '\u{352}', '\u{357}', '\u{35b}',
];
/// tmux keeps these colours as they are, whether or not it knows that its terminal has more.
const FIRST_COLOUR: u32 = 16;
const COLOURS: u32 = 240;

/// The id of this program's nth image. All panes share the ids, so each program starts at another.
pub(super) fn id_of(nth: u32) -> u32 {
    let place = nth.wrapping_add(std::process::id().wrapping_mul(COLOURS));
    let highest = place / COLOURS % MARKS.len() as u32;
    u32::from_be_bytes([highest as u8, 0, 0, (FIRST_COLOUR + place % COLOURS) as u8])
}

/// `area` has no more rows than there are marks.
pub(super) fn show(out: &mut impl Write, image: &Indexed, area: Rect, id: u32) -> io::Result<()> {
    for command in kitty::transmission(image, area, id, "U=1")? {
        out.write_all(passed_through(&command).as_bytes())?;
    }
    let [highest, .., colour] = id.to_be_bytes();
    let rest = PLACEHOLDER.repeat(usize::from(area.width) - 1);
    write!(out, "\x1b[0;38;5;{colour}m")?;
    for (row, row_mark) in area.rows().zip(MARKS) {
        queue!(out, MoveTo(row.x, row.y))?;
        write!(out, "{PLACEHOLDER}{row_mark}{}{}{rest}", MARKS[0], MARKS[usize::from(highest)])?;
    }
    write!(out, "\x1b[0m")
}

pub(super) fn delete(out: &mut impl Write, id: u32) -> io::Result<()> {
    out.write_all(passed_through(&kitty::deletion(id)).as_bytes())
}
