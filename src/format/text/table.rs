//! Rows of numbers: `np.savetxt`, CSV, TSV, or a number on each line.

use std::sync::Arc;

use super::cells::{Cell, Separator, is_empty_line, is_numbered_header};
use super::mentions::Setting;
use super::message::{error_at, quoted};
use super::number::{self, Number};
use super::plain_rows::{Layout, PIECE_BYTES};
use super::scanner::{LOOKAHEAD, Scanner, is_line_end};
use super::tree::{Array, ArrayBuilder};
use crate::error::Result;
use crate::format::spill::Spill;
use crate::tensor::{DType, Value};
use crate::text::{counted, grouped};

/// Words that stand for a missing number. A line with one is data, and no header.
const MISSING_MARKS: [&str; 8] = ["na", "n/a", "#n/a", "null", "none", "nil", "-", "?"];

/// The most text that is read on all cores at once, and the longest row that is read so.
const MAX_BATCH_BYTES: usize = 2 << 20;
/// Where a row is not plain, the next ones mostly are not either. So this many are read without trying.
const PAUSE_ROWS: usize = 64;

/// A line above the numbers.
pub(super) struct Title {
    pub line: u64,
    pub text: Vec<u8>,
}

impl Title {
    pub fn at(scanner: &Scanner) -> Self {
        Self { line: scanner.line(), text: scanner.rest_of_line().to_vec() }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }
}

/// Equal lines of empty cells.
pub(super) struct EmptyRows {
    pub first: Title,
    pub count: usize,
}

/// What stands above a table's first number.
#[derive(Default)]
pub(super) struct Above {
    pub titles: Vec<Title>,
    /// A `#` comment after the titles, which is how `np.savetxt` writes a header.
    pub comment: Option<Vec<u8>>,
    pub empty_rows: Option<EmptyRows>,
}

/// What the commas inside cells have shown so far. Each option holds the first line with one.
#[derive(Default)]
struct Commas {
    /// A decimal point, which does not go with decimal commas.
    has_point: bool,
    /// A comma that might as well group thousands: `1,234`.
    doubtful: Option<u64>,
    /// A comma that cannot: `1,5`.
    decimal: Option<u64>,
    /// Two cells that look like the halves of one number: `1,05` or `-0,5`.
    split_number: Option<u64>,
}

#[derive(Clone, Copy)]
struct Row {
    line: u64,
    numbers: usize,
    ends_with_separator: bool,
}

pub(super) struct Table<'a, 'b> {
    scanner: &'a mut Scanner<'b>,
    separator: Separator,
    above: &'a Above,
    array: ArrayBuilder,
    /// Whether the first column numbers the rows, as pandas and R write it under an empty header.
    has_index: bool,
    next_index: Option<i128>,
    commas: Commas,
    /// The line of the first row of empty cells.
    first_nan_row: Option<u64>,
}

/// Whether `cell` is like `12,345`: up to three digits, a comma, and exactly three more.
fn might_group_thousands(cell: &[u8]) -> bool {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    let fits = |at: usize| (1..=3).contains(&at) && unsigned.len() == at + 4 && unsigned[0] != b'0';
    unsigned.iter().position(|&byte| byte == b',').is_some_and(fits)
}

impl Commas {
    /// The number in `cell`, which may have a decimal comma.
    fn parse(&mut self, cell: &[u8], separator: Separator, line: u64) -> Option<Number> {
        number::parse(cell).or_else(|| {
            let number = number::parse(&separator.with_decimal_point(cell)?)?;
            let kind = if might_group_thousands(cell) { &mut self.doubtful } else { &mut self.decimal };
            kind.get_or_insert(line);
            Some(number)
        })
    }
}

impl<'a, 'b> Table<'a, 'b> {
    pub fn new(
        scanner: &'a mut Scanner<'b>,
        separator: Separator,
        above: &'a Above,
        spill: &Arc<Spill>,
    ) -> Self {
        let has_index = above.titles.last().is_some_and(|header| {
            let names = separator.cells(&header.text);
            let has_second_cell = separator.first_cell(scanner.ahead()).is_separated;
            names.len() > 1 && names[0].is_empty() && !names[1].is_empty() && has_second_cell
        });
        let array = ArrayBuilder::new(spill);
        let commas = Commas::default();
        Self { scanner, separator, above, array, has_index, next_index: None, commas, first_nan_row: None }
    }

    /// A title that is laid out like the rows, and has numbers, is a row with a fault. It must not be skipped.
    fn check_titles(&self, width: usize) -> Result<()> {
        let titles = &self.above.titles;
        let is_missing =
            |cell: &[u8]| MISSING_MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark.as_bytes()));
        // A column may be called `true` or `inf`.
        let has_digits = |cell: &[u8]| cell.iter().any(u8::is_ascii_digit);
        let is_data = |cell: &&[u8]| has_digits(cell) && self.separator.is_number(cell) || is_missing(cell);
        for title in &titles[..titles.len() - usize::from(self.has_index)] {
            let cells = self.separator.cells(&title.text);
            let fault = cells.iter().find(|cell| !self.separator.is_number(cell));
            if let Some(fault) = fault.filter(|_| cells.len() == width && cells.iter().any(is_data)) {
                return Err(error_at(title.line, number::complaint(fault)));
            }
        }
        Ok(())
    }

    fn is_at_row_end(&self) -> bool {
        self.scanner.peek().is_none_or(is_line_end) || self.scanner.is_at_comment()
    }

    fn skip_padding(&mut self) -> Result<()> {
        self.scanner.skip_while(|byte| self.separator.is_padding(byte))
    }

    /// Reads the cell at the scanner, which is in `column`. Gives its number, and whether a separator follows.
    #[inline]
    fn read_cell(&mut self, column: usize) -> Result<(Number, bool)> {
        let line = self.scanner.line();
        let commas = &mut self.commas;
        let (cell, number) = match self.separator.first_plain_cell(self.scanner.ahead()) {
            Some(plain) => plain,
            None => {
                let cell = self.separator.first_cell(self.scanner.ahead());
                let number = commas.parse(cell.text, self.separator, line);
                (cell, number.ok_or_else(|| error_at(line, number::complaint(cell.text)))?)
            }
        };
        commas.has_point = commas.has_point || cell.text.contains(&b'.');
        if column == 0 && cell.text == b"-0" || column == 1 && number::is_zero_padded(cell.text) {
            commas.split_number.get_or_insert(line);
        }
        let Cell { len, is_separated, .. } = cell;
        self.scanner.advance(len)?;
        Ok((number, is_separated))
    }

    fn check_index(&mut self, number: Number) -> Result<()> {
        match (number.value, self.next_index) {
            (Value::Int(index @ (0 | 1)), None) => self.next_index = Some(index + 1),
            (Value::Int(index), Some(next)) if index == next => self.next_index = Some(next + 1),
            _ => {
                let problem =
                    "the first column has no header, but does not count the rows; save it without an index";
                return Err(self.scanner.error(problem));
            }
        }
        Ok(())
    }

    /// Adds a NaN for each of the empty cells of `text`, and counts them.
    fn add_nan_row(&mut self, line: u64, text: &[u8]) -> Result<usize> {
        let count = self.separator.count_empty_cells(text);
        self.first_nan_row.get_or_insert(line);
        (0..count).try_for_each(|_| self.array.push(Number::NAN))?;
        Ok(count)
    }

    /// Whether the rest of the line has only empty cells.
    fn is_at_empty_cells(&self) -> bool {
        let starts_empty = self.scanner.peek().is_none_or(|byte| is_line_end(byte) || is_empty_line(&[byte]));
        starts_empty && is_empty_line(self.scanner.rest_of_line())
    }

    fn read_row(&mut self) -> Result<Row> {
        let mut row = Row { line: self.scanner.line(), numbers: 0, ends_with_separator: false };
        if self.has_index {
            let (index, is_separated) = self.read_cell(0)?;
            self.check_index(index)?;
            self.skip_padding()?;
            if !is_separated {
                return Err(self.scanner.error(number::MISSING));
            }
        }
        if self.is_at_empty_cells() && self.scanner.rest_of_line().len() < LOOKAHEAD {
            row.numbers = self.add_nan_row(row.line, &Title::at(self.scanner).text)?;
            self.scanner.skip_line()?;
            return Ok(row);
        }
        for column in usize::from(self.has_index).. {
            let (number, is_separated) = self.read_cell(column)?;
            self.array.push(number)?;
            row.numbers += 1;
            row.ends_with_separator = is_separated;
            self.skip_padding()?;
            if self.is_at_row_end() {
                break;
            }
        }
        self.end_line()?;
        Ok(row)
    }

    /// Reads the [plain rows](super::plain_rows) that come next, and counts them. A row takes about `row_len` bytes.
    fn read_plain_rows(&mut self, width: usize, row_len: usize) -> Result<usize> {
        let mut count = 0;
        // What is read past a row that is not plain is wasted, so the batches start small.
        let mut batch_len = PIECE_BYTES;
        while let dtype @ (DType::F64 | DType::I64) = self.array.dtype() {
            let layout = Layout {
                separator: self.separator,
                width,
                has_index: self.has_index,
                holds_floats: dtype == DType::F64,
                spelling: self.array.spelling,
            };
            self.scanner.look_ahead(batch_len + PIECE_BYTES + (2 * row_len).min(MAX_BATCH_BYTES))?;
            let pieces = layout.read(self.scanner.ahead(), batch_len);
            if pieces.is_empty() {
                break;
            }
            for rows in pieces {
                if rows.first_index != self.next_index {
                    return Ok(count);
                }
                self.next_index = self.next_index.map(|index| index + rows.count as i128);
                self.commas.has_point =
                    self.commas.has_point || self.scanner.ahead()[..rows.len].contains(&b'.');
                self.array.extend(&rows.words, rows.spelling)?;
                self.scanner.skip_lines(rows.count, rows.len)?;
                count += rows.count;
                if !rows.is_whole {
                    return Ok(count);
                }
            }
            batch_len = MAX_BATCH_BYTES.min(2 * batch_len);
        }
        Ok(count)
    }

    fn end_line(&mut self) -> Result<()> {
        if self.scanner.is_at_comment() { self.scanner.skip_comment() } else { self.scanner.skip_line() }
    }

    /// Whether `line` is only whitespace, unlike the tabs between `width` empty cells.
    fn is_blank(&self, line: &[u8], width: usize) -> bool {
        let is_row = self.separator == Separator::Tab && self.separator.count_empty_cells(line) == width;
        line.trim_ascii().is_empty() && !is_row
    }

    /// Moves past blank lines and comments, and returns whether a row comes next.
    fn find_row(&mut self, width: usize) -> Result<bool> {
        loop {
            self.skip_padding()?;
            let is_blank = || self.is_at_empty_cells() && self.is_blank(self.scanner.rest_of_line(), width);
            match self.scanner.peek() {
                None => return Ok(false),
                Some(_) if self.is_at_row_end() || is_blank() => self.end_line()?,
                Some(_) => return Ok(true),
            }
        }
    }

    /// Adds the rows of NaN that stand above the first number, and counts them.
    fn add_leading_nan_rows(&mut self) -> Result<usize> {
        let width = self.separator.cells(self.scanner.rest_of_line()).len();
        let rows = self.above.empty_rows.as_ref().filter(|rows| !self.is_blank(&rows.first.text, width));
        let Some(EmptyRows { first, count }) = rows else { return Ok(0) };
        if self.has_index || self.separator.count_empty_cells(&first.text) != width {
            return Err(error_at(first.line, number::MISSING));
        }
        for _ in 0..*count {
            self.add_nan_row(first.line, &first.text)?;
        }
        Ok(*count)
    }

    /// The names in the header, if it has one for each of several columns.
    fn column_names(&self, width: usize) -> Option<Arc<[String]>> {
        let title =
            self.above.titles.last().map(|title| &title.text).filter(|text| !is_numbered_header(text));
        // The words of a comment are separated by blanks too.
        let comment = self.above.comment.as_ref().filter(|_| self.separator != Separator::Blanks);
        let cells = self.separator.cells(title.or(comment)?);
        let names =
            cells.get(usize::from(self.has_index)..).filter(|names| names.len() == width && width > 1)?;
        Some(names.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    /// Above one column, a title that ends in a number may be the first row, behind a label.
    fn doubt_last_title(&mut self) {
        let Some(Title { line, text }) = self.above.titles.last() else { return };
        if text.trim_ascii().last().is_some_and(u8::is_ascii_digit) {
            self.scanner.skipped.add(*line, text, |_| Setting::Row);
        }
    }

    fn check_commas(&self, width: usize) -> Result<()> {
        let Commas { has_point, doubtful, decimal, split_number } = self.commas;
        let advice = "save the numbers with decimal points and without separators for thousands";
        let unsettled = doubtful.filter(|_| decimal.is_none());
        let beside_points = doubtful.or(decimal).filter(|_| has_point);
        if let Some(line) = unsettled.or(beside_points) {
            let problem = "a comma may be a decimal comma or group thousands";
            return Err(error_at(line, format_args!("{problem}; {advice}")));
        }
        let may_be_one_column =
            self.separator == Separator::Comma && width == 2 && self.array.dtype().is_integer();
        match split_number.filter(|_| may_be_one_column) {
            Some(line) => Err(error_at(line, format_args!("the comma may be a decimal comma; {advice}"))),
            None => Ok(()),
        }
    }

    /// Reads every row from here to the end of the text, and adds what it assumed to `notes`.
    pub fn read(mut self, notes: &mut Vec<String>) -> Result<Array> {
        let mut rows = 1 + self.add_leading_nan_rows()?;
        let first_line = quoted(self.scanner.rest_of_line());
        let start = self.scanner.offset();
        let first = self.read_row()?;
        let row_len = (self.scanner.offset() - start) as usize;
        let width = first.numbers;
        let columns = width + usize::from(self.has_index);
        self.check_titles(columns)?;
        let names = self.above.titles.last().map_or(0, |header| self.separator.cells(&header.text).len());
        if first.ends_with_separator && names == columns + 1 {
            // The header names a last column, so the separator before it is no mere trailing one.
            return Err(error_at(first.line, number::MISSING));
        }
        // A long list that was wrapped over lines may end short. A table may not.
        let may_end_short =
            !self.has_index && (self.separator == Separator::Blanks || first.ends_with_separator);
        let mut pause_end = 0;
        while self.find_row(columns)? {
            if rows >= pause_end {
                let plain = self.read_plain_rows(width, row_len)?;
                if plain > 0 {
                    rows += plain;
                    continue;
                }
                pause_end = rows + PAUSE_ROWS;
            }
            let row = self.read_row()?;
            let ends_short = may_end_short && row.numbers < width && !self.find_row(columns)?;
            if row.numbers != width && !ends_short {
                let count = counted(row.numbers, "number");
                let problem = format!("{count}, but the first row, {first_line}, has {width}");
                let question = "is a value missing, or the file cut short?";
                return Err(error_at(row.line, format_args!("{problem}; {question}")));
            }
            rows += 1;
        }
        self.check_commas(width)?;
        if width == 1 {
            self.doubt_last_title();
        }
        if self.has_index {
            notes.push("skipped the first column, which counts the rows".into());
        }
        if let Some(line) = self.first_nan_row {
            notes.push(format!("rows of empty cells are read as NaN; the first is line {}", grouped(line)));
        }
        let len = self.array.len();
        let names = self.column_names(width).filter(|_| len == rows * width);
        let is_flat = rows == 1 || width == 1 || len != rows * width;
        let mut array =
            if is_flat { self.array.finish(&[len])? } else { self.array.finish(&[rows, width])? };
        array.printed.columns = names;
        Ok(array)
    }
}
