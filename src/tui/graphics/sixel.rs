//! DEC's sixels: <https://vt100.net/docs/vt3xx-gp/chapter14.html>
//!
//! An image is sent six rows at a time, and those colour by colour. A character says which of the six
//! dots of a column have the colour.

use std::io::{self, Write};

use super::indexed::Indexed;

const ROWS: usize = 6;
/// The character of a column with no dots.
const EMPTY: u8 = b'?';
/// From this many equal columns on, a count is shorter than the columns.
const REPEAT_FROM: usize = 4;

fn write_columns(out: &mut impl Write, columns: &[u8]) -> io::Result<()> {
    for run in columns.chunk_by(PartialEq::eq) {
        match run.len() {
            REPEAT_FROM.. => write!(out, "!{}{}", run.len(), char::from(run[0]))?,
            _ => out.write_all(run)?,
        }
    }
    Ok(())
}

/// Shows an image from the cursor on.
pub(super) fn show(out: &mut impl Write, image: &Indexed) -> io::Result<()> {
    // The 1 leaves unset dots as they are, and `"1;1` makes dots square.
    write!(out, "\x1bP0;1q\"1;1;{};{}", image.width, image.height)?;
    for (index, colour) in image.palette.iter().enumerate() {
        let [red, green, blue] = colour.map(|level| (100 * u32::from(level) + 127) / 255);
        write!(out, "#{index};2;{red};{green};{blue}")?;
    }
    for (nth, rows) in image.dots.chunks(ROWS * image.width).enumerate() {
        if nth > 0 {
            out.write_all(b"-")?;
        }
        let mut by_colour = vec![EMPTY; image.palette.len() * image.width];
        for (row, dots) in rows.chunks(image.width).enumerate() {
            for (column, &index) in dots.iter().enumerate() {
                by_colour[usize::from(index) * image.width + column] += 1 << row;
            }
        }
        for (index, columns) in by_colour.chunks(image.width).enumerate() {
            let last = columns.iter().rposition(|&column| column != EMPTY);
            if let Some(last) = last.filter(|_| index != usize::from(Indexed::CLEAR)) {
                write!(out, "#{index}")?;
                write_columns(out, &columns[..=last])?;
                out.write_all(b"$")?;
            }
        }
    }
    out.write_all(b"\x1b\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_become_columns_of_six_and_clear_ones_are_left_out() {
        let mut dots = vec![1; 5 * 7];
        dots[0] = 2;
        dots[34] = Indexed::CLEAR;
        let image = Indexed { width: 5, height: 7, palette: vec![[0; 3], [255, 0, 0], [0, 128, 255]], dots };
        let mut out = Vec::new();
        show(&mut out, &image).unwrap();
        let palette = "#0;2;0;0;0#1;2;100;0;0#2;2;0;50;100";
        assert_eq!(
            String::from_utf8(out).unwrap(),
            format!("\x1bP0;1q\"1;1;5;7{palette}#1}}!4~$#2@$-#1!4@$\x1b\\")
        );
    }
}
