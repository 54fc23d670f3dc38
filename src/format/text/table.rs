//! Rows of numbers: `np.savetxt`, CSV, TSV, or a number on each line.

use std::sync::Arc;

use super::cells::{Cell, Separator, is_empty_line};
use super::number::{self, Number};
use super::scanner::{Scanner, error_at, is_line_end, quoted};
use super::tree::{Array, ArrayBuilder};
use crate::error::Result;
use crate::format::spill::Spill;
use crate::tensor::Value;
use crate::text::counted;

/// Words that stand for a missing number. A line with one is data, and no header.
const MISSING_MARKS: [&str; 8] = ["na", "n/a", "#n/a", "null", "none", "nil", "-", "?"];

/// A line above the numbers.
pub(super) struct Title {
    pub line: u64,
    pub text: Vec<u8>,
}

/// What the commas inside cells have shown so far. Each field holds the first line with one.
#[derive(Default)]
struct Commas {
    /// A decimal point, which does not go with decimal commas.
    point: Option<u64>,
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
    array: ArrayBuilder,
    /// Whether the first column numbers the rows, as pandas and R write it under an empty header.
    has_index: bool,
    next_index: Option<i128>,
    commas: Commas,
}

/// Whether `cell` is like `12,345`: up to three digits, a comma, and exactly three more.
fn might_group_thousands(cell: &[u8]) -> bool {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    let fits = |at: usize| (1..=3).contains(&at) && unsigned.len() == at + 4 && unsigned[0] != b'0';
    unsigned.iter().position(|&byte| byte == b',').is_some_and(fits)
}

impl<'a, 'b> Table<'a, 'b> {
    pub fn new(
        scanner: &'a mut Scanner<'b>,
        separator: Separator,
        titles: &[Title],
        spill: &Arc<Spill>,
    ) -> Self {
        let width = separator.cells(scanner.rest_of_line()).len();
        let has_index = titles.last().is_some_and(|header| {
            let names = separator.cells(&header.text);
            names.len() > 1 && names[0].is_empty() && !names[1].is_empty() && width > 1
        });
        let array = ArrayBuilder::new(spill);
        Self { scanner, separator, array, has_index, next_index: None, commas: Commas::default() }
    }

    pub fn has_index(&self) -> bool {
        self.has_index
    }

    /// A title that is laid out like the rows, and has numbers, is a row with a fault. It must not be skipped.
    fn check_titles(&self, titles: &[Title], width: usize) -> Result<()> {
        let is_missing =
            |cell: &[u8]| MISSING_MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark.as_bytes()));
        let is_data = |cell: &&[u8]| self.separator.is_number(cell) || is_missing(cell);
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
    fn read_cell(&mut self, column: usize) -> Result<(Number, bool)> {
        let line = self.scanner.line();
        let cell = self.separator.first_cell(self.scanner.ahead());
        let commas = &mut self.commas;
        let number = number::parse(cell.text).or_else(|| {
            let number = number::parse(&self.separator.with_decimal_point(cell.text)?)?;
            let kind =
                if might_group_thousands(cell.text) { &mut commas.doubtful } else { &mut commas.decimal };
            kind.get_or_insert(line);
            Some(number)
        });
        let number = number.ok_or_else(|| error_at(line, number::complaint(cell.text)))?;
        if commas.point.is_none() && cell.text.contains(&b'.') {
            commas.point = Some(line);
        }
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

    fn read_row(&mut self) -> Result<Row> {
        let mut row = Row { line: self.scanner.line(), numbers: 0, ends_with_separator: false };
        for column in 0.. {
            let (number, is_separated) = self.read_cell(column)?;
            if column == 0 && self.has_index {
                self.check_index(number)?;
            } else {
                self.array.push(number)?;
                row.numbers += 1;
            }
            row.ends_with_separator = is_separated;
            self.skip_padding()?;
            if self.is_at_row_end() {
                break;
            }
        }
        self.scanner.skip_line()?;
        Ok(row)
    }

    /// Moves past blank lines and comments, and returns whether a row comes next. Lines of empty cells are
    /// allowed only at the end: among the rows, they are how pandas writes a row of NaN.
    fn find_row(&mut self) -> Result<bool> {
        let mut empty_cells = None;
        loop {
            self.skip_padding()?;
            if self.scanner.peek().is_none() {
                return Ok(false);
            }
            if !self.is_at_row_end() {
                let starts_empty = self.separator.first_cell(self.scanner.ahead()).text.is_empty();
                if !starts_empty || !is_empty_line(self.scanner.rest_of_line()) {
                    return empty_cells.map_or(Ok(true), |line| Err(error_at(line, number::MISSING)));
                }
                empty_cells.get_or_insert(self.scanner.line());
            }
            self.scanner.skip_line()?;
        }
    }

    fn check_commas(&self, width: usize) -> Result<()> {
        let Commas { point, doubtful, decimal, split_number } = self.commas;
        let advice = "save the numbers with decimal points and without separators for thousands";
        let unsettled = doubtful.filter(|_| decimal.is_none());
        let beside_points = point.and(doubtful.or(decimal));
        if let Some(line) = unsettled.or(beside_points) {
            let problem = "a comma may be a decimal comma or group thousands";
            return Err(error_at(line, format_args!("{problem}; {advice}")));
        }
        let may_be_one_column =
            self.separator == Separator::Comma && width == 2 && self.array.holds_integers();
        match split_number.filter(|_| may_be_one_column) {
            Some(line) => Err(error_at(line, format_args!("the comma may be a decimal comma; {advice}"))),
            None => Ok(()),
        }
    }

    /// Reads every row from here to the end of the text.
    pub fn read(mut self, titles: &[Title]) -> Result<Array> {
        self.skip_padding()?;
        let first_line = quoted(self.scanner.rest_of_line());
        let first = self.read_row()?;
        let width = first.numbers;
        let columns = width + usize::from(self.has_index);
        self.check_titles(titles, columns)?;
        let names = titles.last().map_or(0, |header| self.separator.cells(&header.text).len());
        if first.ends_with_separator && names == columns + 1 {
            // The header names a last column, so the separator before it is no mere trailing one.
            return Err(error_at(first.line, number::MISSING));
        }
        // A long list that was wrapped over lines may end short. A table may not.
        let may_end_short =
            !self.has_index && (self.separator == Separator::Blanks || first.ends_with_separator);
        let mut rows = 1;
        while self.find_row()? {
            let row = self.read_row()?;
            let ends_short = may_end_short && row.numbers < width && !self.find_row()?;
            if row.numbers != width && !ends_short {
                let count = counted(row.numbers, "number");
                let problem = format!("{count}, but the first row, {first_line}, has {width}");
                let question = "is a value missing, or the file cut short?";
                return Err(error_at(row.line, format_args!("{problem}; {question}")));
            }
            rows += 1;
        }
        self.check_commas(width)?;
        let len = self.array.len();
        let is_flat = rows == 1 || width == 1 || len != rows * width;
        if is_flat { self.array.finish(&[len]) } else { self.array.finish(&[rows, width]) }
    }
}
