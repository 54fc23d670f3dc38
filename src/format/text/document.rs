//! Goes through text line by line: titles first, and then either one table or any number of bracketed values.
//!
//! Every byte is data, syntax, or skipped text. Text is skipped only if its numbers do not look like data.

use std::collections::HashSet;
use std::sync::Arc;

use super::cells::{Separator, is_empty_line, is_numbered_header};
use super::lookahead::{self, Start};
use super::mentions::{self, Setting};
use super::message::{error_at, quoted};
use super::nested::Parser;
use super::number;
use super::scanner::{LOOKAHEAD, Scanner, is_comment, is_line_end};
use super::table::{Above, EmptyRows, Table, Title};
use super::tree::Node;
use crate::error::{Error, Result, bail};
use crate::format::spill::Spill;

/// Past this many lines of words in a row the text is prose, or a log, whatever numbers follow.
const MAX_TITLES: usize = 32;

#[derive(Default)]
pub(super) struct Document {
    /// Each with its label, which may be empty.
    values: Vec<(String, Node)>,
    /// How many have been parsed, for the limit on them.
    nodes: usize,
    /// What has come since the last value.
    above: Above,
    /// The start of each title, for a note.
    pub titles: Vec<String>,
    /// What the table's reader assumed.
    pub notes: Vec<String>,
}

/// Whether the words may be the start of an array that goes on after them.
fn leaves_bracket_open(words: &[u8]) -> bool {
    let count = |brackets: &[u8]| words.iter().filter(|byte| brackets.contains(byte)).count();
    count(b"([{") > count(b")]}")
}

/// Accounts for words that are skipped, and refuses them if they hold data.
fn skip_words(scanner: &mut Scanner, len: usize) -> Result<()> {
    let words = scanner.ahead()[..len].to_vec();
    if len >= LOOKAHEAD {
        return Err(scanner.error("a line of words is past the limit of 64 KiB"));
    }
    let strongest = mentions::strongest(&words);
    if strongest >= Some(Setting::Row) || strongest.is_some() && leaves_bracket_open(&words) {
        return Err(scanner.error(number::complaint_about_line(&words)));
    }
    scanner.skipped.add(scanner.line(), &words, |setting| setting);
    scanner.advance(len)
}

impl Document {
    fn read_table(&mut self, scanner: &mut Scanner, separator: Separator, spill: &Arc<Spill>) -> Result<()> {
        if !self.values.is_empty() {
            return Err(scanner.error("numbers follow the brackets; put # before a line that holds no data"));
        }
        let array = Table::new(scanner, separator, &self.above, spill).read(&mut self.notes)?;
        self.values.push((String::new(), Node::Array(Box::new(array))));
        Ok(())
    }

    fn read_bracketed(&mut self, scanner: &mut Scanner, start: Start, spill: &Arc<Spill>) -> Result<()> {
        skip_words(scanner, start.offset)?;
        let mut node = Parser::new(scanner, spill, &mut self.nodes).value()?;
        // A C initialiser may start on the line after its declaration.
        let declaration = self.above.titles.last().filter(|title| title.text.trim_ascii().ends_with(b"="));
        let start =
            declaration.filter(|_| start.offset == 0).map_or(start, |title| Start::after(&title.text));
        if let Node::Array(array) = &mut node {
            array.printed.declared = start.signed_type;
        }
        self.values.push((start.label, node));
        self.above = Above::default();
        scanner.skip_while(|byte| b" \t,;".contains(&byte))
    }

    fn add_title(&mut self, scanner: &mut Scanner) -> Result<()> {
        if self.above.titles.len() == MAX_TITLES {
            return Err(self.not_numbers());
        }
        let title = Title::at(scanner);
        if is_numbered_header(&title.text) {
            scanner.advance(title.text.len())?;
        } else {
            skip_words(scanner, title.text.len())?;
        }
        self.titles.push(quoted(title.text.trim_ascii()));
        self.above.titles.push(title);
        self.above.comment = None;
        self.above.empty_rows = None;
        Ok(())
    }

    fn add_empty_row(&mut self, scanner: &mut Scanner) -> Result<()> {
        let row = Title::at(scanner);
        match &mut self.above.empty_rows {
            Some(rows) if rows.first.text == row.text => rows.count += 1,
            Some(rows) if !rows.first.is_blank() && row.is_blank() => {}
            Some(rows) if !rows.first.is_blank() => return Err(scanner.error(number::MISSING)),
            rows => *rows = Some(EmptyRows { first: row, count: 1 }),
        }
        scanner.skip_line()
    }

    fn not_numbers(&self) -> Error {
        let last = &self.above.titles[self.above.titles.len() - 1];
        let problem = format!("{} is not a row of numbers, nor are the lines before it", quoted(&last.text));
        error_at(last.line, format_args!("{problem}; save the numbers alone, or name raw bytes .bin"))
    }

    pub fn read(&mut self, scanner: &mut Scanner, spill: &Arc<Spill>) -> Result<()> {
        loop {
            // A tab at the start of a line may be an empty cell, so it stays until the line's kind is known.
            scanner.skip_while(|byte| byte == b' ' || is_line_end(byte))?;
            if scanner.peek().is_none() {
                return Ok(());
            }
            let line = scanner.rest_of_line();
            let indent = line.len() - line.trim_ascii_start().len();
            if is_empty_line(line) {
                self.add_empty_row(scanner)?;
            } else if is_numbered_header(line) {
                self.add_title(scanner)?;
            } else if is_comment(&line[indent..]) || line[indent..].starts_with(b"/*") {
                self.above.comment = line.strip_prefix(b"#").map(<[u8]>::to_vec);
                scanner.advance(indent)?;
                scanner.skip_comment()?;
            } else if let Some(separator) = Separator::of_numbers(&line[indent..]) {
                scanner.advance(indent)?;
                self.read_table(scanner, separator, spill)?;
            } else if let Some(start) = lookahead::start(scanner.ahead(), line.len()) {
                self.read_bracketed(scanner, start, spill)?;
            } else {
                self.add_title(scanner)?;
            }
        }
    }

    /// The one value, or else all of them: under their labels if these tell them apart, or in a list.
    pub fn take_root(&mut self) -> Result<Node> {
        let mut values = std::mem::take(&mut self.values);
        // A missing label counts as a repeated one.
        let mut labels = HashSet::from([""]);
        Ok(match values.len() {
            0 if self.titles.is_empty() => bail!("the text holds no numbers; did its writer finish?"),
            0 => return Err(self.not_numbers()),
            1 => values.remove(0).1,
            _ if values.iter().all(|(label, _)| labels.insert(label)) => Node::Object(values),
            _ => Node::List(values.into_iter().map(|(_, node)| node).collect()),
        })
    }
}
