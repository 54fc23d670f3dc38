//! Goes through text line by line: titles first, and then either one table or any number of bracketed values.

use std::collections::HashSet;
use std::sync::Arc;

use super::cells::{Separator, is_empty_line, is_numbered_header};
use super::lookahead;
use super::nested::Parser;
use super::scanner::{Scanner, error_at, is_line_end, quoted};
use super::table::{Table, Title};
use super::tree::Node;
use crate::error::{Error, Result, bail};
use crate::format::spill::Spill;

/// Past this many lines of words the text is prose, or a vocabulary, whatever numbers follow.
const MAX_TITLES: usize = 32;

#[derive(Default)]
pub(super) struct Document {
    /// Each with its label, which may be empty.
    values: Vec<(String, Node)>,
    /// How many have been parsed, for the limit on them.
    nodes: usize,
    pub titles: Vec<Title>,
    pub has_index: bool,
    /// Whether a table or an array has begun. From then on, an error means damaged data and not other text.
    pub has_data: bool,
}

impl Document {
    fn read_table(&mut self, scanner: &mut Scanner, separator: Separator, spill: &Arc<Spill>) -> Result<()> {
        if !self.values.is_empty() {
            return Err(scanner.error("numbers follow the brackets; put # before a line that holds no data"));
        }
        let line = scanner.rest_of_line();
        self.has_data = separator.cells(line).iter().take(2).all(|cell| separator.is_number(cell));
        let table = Table::new(scanner, separator, &self.titles, spill);
        self.has_index = table.has_index();
        self.values.push((String::new(), Node::Array(Box::new(table.read(&self.titles)?))));
        Ok(())
    }

    fn read_bracketed(&mut self, scanner: &mut Scanner, label: String, spill: &Arc<Spill>) -> Result<()> {
        scanner.skip_blanks()?;
        if self.values.is_empty() {
            self.has_data = lookahead::innermost(scanner.ahead()) == lookahead::Innermost::Numeric;
        }
        let node = Parser::new(scanner, spill, &mut self.nodes).value()?;
        self.values.push((label, node));
        scanner.skip_while(|byte| b" \t,;".contains(&byte))?;
        // Had the brackets been part of a sentence, its words would follow them.
        self.has_data &= scanner.peek().is_none_or(is_line_end);
        Ok(())
    }

    fn add_title(&mut self, scanner: &mut Scanner) -> Result<()> {
        if self.titles.len() == MAX_TITLES {
            return Err(self.not_numbers());
        }
        self.titles.push(Title { line: scanner.line(), text: scanner.rest_of_line().to_vec() });
        scanner.skip_line()
    }

    fn not_numbers(&self) -> Error {
        let last = &self.titles[self.titles.len() - 1];
        let problem = format!("{} is not a row of numbers, nor are the lines before it", quoted(&last.text));
        error_at(last.line, format_args!("{problem}; save the numbers alone, or name raw bytes .bin"))
    }

    pub fn read(&mut self, scanner: &mut Scanner, spill: &Arc<Spill>) -> Result<()> {
        loop {
            // A tab at the start of a line may be an empty cell.
            while scanner.peek() == Some(b'\t') && is_numbered_header(scanner.rest_of_line()) {
                self.add_title(scanner)?;
            }
            scanner.skip_blanks()?;
            if scanner.peek().is_none() {
                return Ok(());
            }
            if let Some(start) = lookahead::start(scanner.ahead()) {
                scanner.advance(start.offset)?;
                self.read_bracketed(scanner, start.label, spill)?;
                continue;
            }
            let line = scanner.rest_of_line();
            match Separator::of_numbers(line).filter(|_| !is_numbered_header(line)) {
                Some(separator) => self.read_table(scanner, separator, spill)?,
                None if is_empty_line(line) => scanner.skip_line()?,
                None => self.add_title(scanner)?,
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
