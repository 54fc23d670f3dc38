//! Turns plain JSON, or any other parsed text, into members whose names are paths joined by dots.

use std::io::{Read, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::tree::{Array, ArrayBuilder, Node};
use crate::error::Result;
use crate::format::contents::{Contents, MAX_BARE_NUMBERS, Member, Stored, place};
use crate::format::numbers::LOST_DIGITS;
use crate::format::skipped::{Skipped, SkippedKind, digest_of_stream};
use crate::format::spill::Spill;
use crate::tensor::InputFile;

struct Gatherer<'a> {
    file: &'a InputFile,
    spill: &'a Arc<Spill>,
    contents: Contents,
    path: Vec<String>,
    bare_numbers: usize,
}

impl Gatherer<'_> {
    fn add_array(&mut self, array: Array) -> Result<()> {
        let name = self.path.join(".");
        if array.lost_digits {
            self.contents.leave_out(self.file, &name, LOST_DIGITS);
        }
        // A single number or an empty list is more often a setting than a tensor.
        let tensor = &array.printed.tensor;
        let optional = tensor.shape().is_empty() || tensor.len() == 0;
        self.contents.push(Member { optional, ..Member::new(name, Ok(Stored::Text(array.printed))) })
    }

    fn skip_long_string(&mut self, range: Range<u64>) {
        let name = self.path.join(".");
        let part = Skipped::new(SkippedKind::Accompanying, &name, place(self.file, &name), "a long string");
        let file = self.file.clone();
        self.contents.skipped.push(part.with_digest(move || {
            file.with(|reader| {
                reader.seek(SeekFrom::Start(range.start))?;
                digest_of_stream(&mut reader.take(range.end - range.start))
            })
        }));
    }

    fn add_as(&mut self, part: String, node: Node) -> Result<()> {
        self.path.push(part);
        self.add(node)?;
        self.path.pop();
        Ok(())
    }

    fn add(&mut self, node: Node) -> Result<()> {
        match node {
            Node::Array(array) => self.add_array(*array)?,
            Node::Number(number) => {
                self.bare_numbers += 1;
                if self.bare_numbers <= MAX_BARE_NUMBERS {
                    let mut scalar = ArrayBuilder::new(self.spill);
                    scalar.push(number)?;
                    self.add_array(scalar.finish(&[])?)?;
                }
            }
            Node::LongString(range) => self.skip_long_string(range),
            // The parser has kept account of the numbers in short strings.
            Node::String(_) | Node::Null => {}
            Node::List(nodes) => {
                for (place, node) in nodes.into_iter().enumerate() {
                    self.add_as(place.to_string(), node)?;
                }
            }
            Node::Object(entries) => {
                for (key, node) in entries {
                    self.add_as(key, node)?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn gather(file: &InputFile, root: Node, spill: &Arc<Spill>) -> Result<Contents> {
    let contents = Contents::in_order();
    let mut gatherer = Gatherer { file, spill, contents, path: Vec::new(), bare_numbers: 0 };
    gatherer.add(root)?;
    gatherer.contents.skip_extra_numbers(file, gatherer.bare_numbers);
    Ok(gatherer.contents)
}
