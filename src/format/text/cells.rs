//! Cuts the lines of a table into cells.

use super::number::{self, Number};
use super::scanner::{LOOKAHEAD, is_line_end};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Comma,
    Semicolon,
    Tab,
    Bar,
    /// Any run of spaces and tabs.
    Blanks,
}

/// The first cell of some text.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    /// Without its quotes and the blanks around it.
    pub text: &'a [u8],
    /// The bytes that it takes, with its separator.
    pub len: usize,
    /// Whether a separator follows it, rather than the end of the line.
    pub is_separated: bool,
}

impl Separator {
    /// Where several fit a line, the first wins.
    pub const ALL: [Self; 5] = [Self::Comma, Self::Semicolon, Self::Tab, Self::Bar, Self::Blanks];

    #[inline]
    pub fn is(self, byte: u8) -> bool {
        match self {
            Self::Comma => byte == b',',
            Self::Semicolon => byte == b';',
            Self::Tab => byte == b'\t',
            Self::Bar => byte == b'|',
            Self::Blanks => matches!(byte, b' ' | b'\t'),
        }
    }

    /// Whether `byte` may pad a cell without ending it.
    #[inline]
    pub fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || byte == b'\t' && self != Self::Tab
    }

    /// The cell that `text` starts with, after its padding.
    #[inline]
    pub fn first_cell(self, text: &[u8]) -> Cell<'_> {
        let text = &text[..text.len().min(LOOKAHEAD)];
        let quoted_len = match text {
            [b'"', rest @ ..] => {
                rest.iter().position(|&byte| byte == b'"' || is_line_end(byte)).map_or(0, |at| at + 1)
            }
            _ => 0,
        };
        // Most of a cell is digits, a point and a minus sign, which are neighbours in ASCII.
        let mut end =
            quoted_len + text[quoted_len..].iter().take_while(|byte| (b'-'..=b'9').contains(byte)).count();
        // After a blank, `#` starts a comment. Without one it is part of a word, such as `1.#INF`.
        let is_comment = |at: usize| text[at] == b'#' && at > 0 && text[at - 1] == b' ';
        while end < text.len() && !self.is(text[end]) && !is_line_end(text[end]) && !is_comment(end) {
            end += 1;
        }
        let is_separated = text.get(end).is_some_and(|&byte| self.is(byte));
        let inner = match text[..end].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            bare => bare,
        };
        Cell { text: inner, len: end + usize::from(is_separated), is_separated }
    }

    /// As [`Self::first_cell`], and faster, if that holds a plain number and nothing else.
    #[inline]
    pub fn first_plain_cell(self, text: &[u8]) -> Option<(Cell<'_>, Number)> {
        let (number, len) = number::leading_plain(text)?;
        let &next = text.get(len)?;
        let is_separated = self.is(next);
        let cell = Cell { text: &text[..len], len: len + usize::from(is_separated), is_separated };
        (is_separated || is_line_end(next)).then_some((cell, number))
    }

    /// The cells of `line`. A separator at its end starts none.
    pub fn cells(self, mut line: &[u8]) -> Vec<&[u8]> {
        let mut cells = Vec::new();
        loop {
            line = &line[line.iter().take_while(|&&byte| self.is_padding(byte)).count()..];
            if line.is_empty() || line.starts_with(b"# ") {
                return cells;
            }
            let cell = self.first_cell(line);
            cells.push(cell.text);
            if !cell.is_separated {
                return cells;
            }
            line = &line[cell.len..];
        }
    }

    /// As [`Self::cells`], without a last cell that the lookahead may have cut short.
    fn whole_cells(self, line: &[u8]) -> Vec<&[u8]> {
        let mut cells = self.cells(line);
        if line.len() == LOOKAHEAD {
            cells.pop();
        }
        cells
    }

    /// `text` with a point for its decimal comma, if it has one.
    pub fn with_decimal_point(self, text: &[u8]) -> Option<Vec<u8>> {
        let commas = text.iter().filter(|&&byte| byte == b',').count();
        let is_decimal =
            self != Self::Blanks && commas == 1 && !text.contains(&b'.') && !text.ends_with(b",");
        is_decimal.then(|| text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect())
    }

    pub fn is_number(self, cell: &[u8]) -> bool {
        number::parse(self.with_decimal_point(cell).as_deref().unwrap_or(cell)).is_some()
    }

    /// The separator under which every cell of `line` is a number or empty.
    pub fn of_numbers(line: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|separator| {
            let mut cells = separator.whole_cells(line);
            cells.retain(|cell| !cell.is_empty());
            !cells.is_empty() && cells.iter().all(|cell| separator.is_number(cell))
        })
    }

    /// How many cells a line of empty ones has.
    pub fn count_empty_cells(self, line: &[u8]) -> usize {
        1 + line.iter().filter(|&&byte| self.is(byte)).count()
    }
}

/// Whether `line` is the header that pandas writes over an index and unnamed columns: `,0,1,2`.
pub(super) fn is_numbered_header(line: &[u8]) -> bool {
    Separator::ALL.into_iter().any(|separator| {
        let cells = separator.whole_cells(line);
        let Some((corner, names)) = cells.split_first() else { return false };
        let is_its_place = |(place, cell): (usize, &&[u8])| *cell == place.to_string().as_bytes();
        corner.is_empty() && !names.is_empty() && names.iter().enumerate().all(is_its_place)
    })
}

/// Whether `line` has only empty cells, as pandas saves a row of NaN.
pub(super) fn is_empty_line(line: &[u8]) -> bool {
    line.iter().all(|byte| b",;|\" \t\x0c".contains(byte))
}
