//! Reads the rows of a table that hold plain decimal numbers and nothing else, on all cores.
//!
//! It stops before any other row, so it never has to explain a fault. `table.rs` reads that row.

use super::cells::Separator;
use super::number;
use super::tree::Spelling;
use crate::parallel::Parallel;
use crate::tensor::Value;

/// One task reads whole rows of about this many bytes.
pub(super) const PIECE_BYTES: usize = 64 << 10;
/// Every integer up to this size is an f64.
const LARGEST_EXACT: i128 = 1 << f64::MANTISSA_DIGITS;

/// What the rows so far have shown.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub separator: Separator,
    /// The numbers in a row, without its index.
    pub width: usize,
    pub has_index: bool,
    /// Whether the numbers are f64. Otherwise they are i64.
    pub holds_floats: bool,
    pub spelling: Spelling,
}

/// The plain rows at the start of a piece of text.
#[derive(Default)]
pub(super) struct Rows {
    pub count: usize,
    /// The bytes that they take, with their line ends.
    pub len: usize,
    /// Whether they are the whole piece.
    pub is_whole: bool,
    /// Their numbers, little-endian.
    pub words: Vec<[u8; 8]>,
    pub spelling: Spelling,
    /// The index of the first row. The others count on from it.
    pub first_index: Option<i128>,
}

/// The length of the line end that `text` starts with. A CR may yet be followed by a LF.
#[inline]
fn line_end_len(text: &[u8]) -> Option<usize> {
    match text {
        [b'\r', b'\n', ..] => Some(2),
        [b'\n', ..] | [b'\r', _, ..] => Some(1),
        _ => None,
    }
}

/// The start of the first line after `from`, or the end of `text`.
fn next_line(text: &[u8], from: usize) -> usize {
    let search = || {
        let end = from + memchr::memchr2(b'\n', b'\r', text.get(from..)?)?;
        Some(end + line_end_len(&text[end..])?)
    };
    search().unwrap_or(text.len())
}

impl Layout {
    #[inline]
    fn after_padding(self, mut text: &[u8]) -> &[u8] {
        while let [first, rest @ ..] = text
            && self.separator.is_padding(*first)
        {
            text = rest;
        }
        text
    }

    /// The start of the next cell, if `text` starts with the end of one.
    #[inline]
    fn next_cell(self, text: &[u8]) -> Option<&[u8]> {
        let text = if self.separator == Separator::Blanks { text } else { self.after_padding(text) };
        let (&first, rest) = text.split_first()?;
        self.separator.is(first).then(|| self.after_padding(rest))
    }

    /// Adds the number that `text` starts with, and gives the text after it.
    #[inline]
    fn read_number<'t>(self, text: &'t [u8], rows: &mut Rows) -> Option<&'t [u8]> {
        let (float, len) = number::leading_float(text)?;
        let (spelled, rest) = text.split_at(len);
        let has_fraction = float.abs() < LARGEST_EXACT as f64 && float as i64 as f64 != float;
        if has_fraction && self.holds_floats && rows.spelling.is_final() {
            rows.words.push(float.to_le_bytes());
            return Some(rest);
        }
        let number = number::from_float(float, spelled)?;
        rows.spelling.add(number);
        rows.words.push(match number.value {
            Value::Float(float) if self.holds_floats => float.to_le_bytes(),
            Value::Int(int) if self.holds_floats && int.abs() <= LARGEST_EXACT => {
                (int as i64 as f64).to_le_bytes()
            }
            Value::Int(int) if !self.holds_floats && !number::may_be_half_of_one(spelled) => {
                i64::try_from(int).ok()?.to_le_bytes()
            }
            _ => return None,
        });
        Some(rest)
    }

    /// Checks the index that `text` starts with, and gives the start of the next cell.
    fn read_index<'t>(self, text: &'t [u8], rows: &mut Rows) -> Option<&'t [u8]> {
        let (number, len) = number::leading_plain(text)?;
        let Value::Int(index) = number.value else { return None };
        let first = *rows.first_index.get_or_insert(index);
        if index.checked_sub(first)? != rows.count as i128 || number::may_be_half_of_one(&text[..len]) {
            return None;
        }
        self.next_cell(&text[len..])
    }

    /// Adds the numbers of the row that `text` starts with, and gives the text after its line.
    fn read_row<'t>(self, text: &'t [u8], rows: &mut Rows) -> Option<&'t [u8]> {
        let mut text = self.after_padding(text);
        if self.has_index {
            text = self.read_index(text, rows)?;
        }
        for column in 0..self.width {
            if column > 0 {
                text = self.next_cell(text)?;
            }
            text = self.read_number(text, rows)?;
        }
        // A separator may follow the last number too.
        let end = self.next_cell(text).unwrap_or(self.after_padding(text));
        Some(&end[line_end_len(end)?..])
    }

    /// Reads the rows in the first `len` bytes of `text`.
    fn read_piece(self, text: &[u8], len: usize) -> Rows {
        let mut rows = Rows { spelling: self.spelling, ..Rows::default() };
        while rows.len < len {
            let spelling = rows.spelling;
            let Some(rest) = self.read_row(&text[rows.len..], &mut rows) else {
                rows.words.truncate(rows.count * self.width);
                return Rows { spelling, ..rows };
            };
            rows.count += 1;
            rows.len = text.len() - rest.len();
        }
        Rows { is_whole: true, ..rows }
    }

    /// Reads the rows that start in the first `len` bytes of `text`, in consecutive pieces.
    pub fn read(self, text: &[u8], len: usize) -> Vec<Rows> {
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < len.min(text.len()) {
            let end = next_line(text, start + PIECE_BYTES);
            pieces.push(start..end);
            start = end;
        }
        pieces.into_iter().parallel_map(|piece| self.read_piece(&text[piece.start..], piece.len()))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use fastrand::Rng;

    use crate::format::contents::Stored;
    use crate::format::numbers::for_each_value;
    use crate::tensor::InputFile;

    const RARE_CELLS: [&str; 12] =
        ["nan", "-inf", "1e999", "-0", "007", "0x1f", "1.5f", "", "9007199254740993", "1e3", "\"2\"", "1,5"];

    /// All that reading `text` gives, or its error.
    fn outcome(text: String) -> String {
        let len = text.len() as u64;
        let file = InputFile::copied(Path::new("x.csv"), Arc::new(text.into_bytes()), len);
        let contents = match super::super::read::read(&file, &Arc::default()) {
            Ok(contents) => contents,
            // The rest of the message may quote the first row.
            Err(error) => return error.to_string().split("first row").next().unwrap().into(),
        };
        let Ok(Stored::Text(printed)) = &contents.members[0].tensor else { panic!("it is text") };
        let mut values = Vec::new();
        for_each_value(&printed.tensor, |value| {
            values.push(value);
            Ok(())
        })
        .unwrap();
        let spelling = (printed.digits, printed.notation as u8, contents.skipped.len());
        format!("{:?} {spelling:?} {values:?}", printed.tensor.shape())
    }

    fn random_rows(random: &mut Rng, count: usize) -> Vec<String> {
        let separator = random.choice([",", ", ", ";", "\t", " ", "  ", " | "]).unwrap();
        let has_index = separator == "," && random.bool();
        let width = random.usize(1..6);
        let style = random.usize(..4);
        let mut rows: Vec<Vec<String>> = Vec::new();
        for _ in 0..count {
            let cell = |_| match style {
                0 => random.i32(-2..99).to_string(),
                1 => format!("{:.18e}", random.f64() - 0.5),
                2 => format!("{:.3}", 20.0 * random.f64()),
                _ => (f64::from(random.i8(..)) / 4.0).to_string(),
            };
            rows.push((0..width).map(cell).collect());
        }
        for _ in 0..random.usize(..3) {
            rows[random.usize(1..count)][random.usize(..width)] = random.choice(RARE_CELLS).unwrap().into();
        }
        if has_index {
            let skip_at = random.usize(..4 * count);
            for (nth, row) in rows.iter_mut().enumerate() {
                row.insert(0, (nth + usize::from(nth >= skip_at)).to_string());
            }
            rows.insert(0, (0..=width).map(|column| "c".repeat(column)).collect());
        }
        rows.iter().map(|row| row.join(separator)).collect()
    }

    #[test]
    fn rows_read_as_they_do_one_at_a_time() {
        let mut tables = 0;
        for seed in 0..400 {
            let mut random = Rng::with_seed(seed);
            let rows = random_rows(&mut random, if seed % 50 == 0 { 20_000 } else { 30 });
            let end = random.choice(["\n", "\r\n", "\r"]).unwrap();
            // No row that has a comment is plain.
            let commented = |row: &String| match row.chars().last() {
                Some('0'..='9') => format!("{row} # note{end}"),
                _ => format!("{row}{end}"),
            };
            let found = outcome(rows.join(end) + end);
            assert!(found == outcome(rows.iter().map(commented).collect()), "seed {seed}: {found:.200}");
            tables += usize::from(found.starts_with('['));
        }
        assert!(tables > 200, "{tables}");
    }
}
