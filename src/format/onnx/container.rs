//! ONNX's `SequenceProto` and `OptionalProto`, which share their field numbers, and the maps in them.

use std::ops::Range;
use std::sync::Arc;

use super::tensor::Header;
use super::wire::{for_each_field, malformed};
use crate::error::{Result, bail, error};
use crate::format::contents::{Contents, MAX_TENSORS, Member, Stored};
use crate::format::spill::Spill;
use crate::tensor::InputFile;

const MAX_NESTING: usize = 16;

// Field numbers of a sequence. The fields for elements follow `ELEM_TYPE`, in the order of its values.
const NAME: u64 = 1;
const ELEM_TYPE: u64 = 2;
const TENSORS: u64 = 3;
const SPARSE_TENSORS: u64 = 4;
const MAPS: u64 = 6;
const OPTIONALS: u64 = 7;
// Field numbers of a map.
const INTEGER_KEYS: u64 = 3;
const STRING_KEYS: u64 = 4;
const VALUES: u64 = 5;

/// The elements of a sequence, or the one or none of an optional.
pub(super) struct Sequence {
    /// The field that holds them, which tells their kind.
    field: u64,
    elements: Vec<Range<u64>>,
}

impl Sequence {
    /// Nothing in a file says which message it holds, so anything that a sequence would not have is an error.
    pub fn read(file: &InputFile, message: &Range<u64>) -> Result<Self> {
        // The field for elements. An undefined `elem_type` is 0, and has none.
        let mut wanted = ELEM_TYPE;
        let mut elements = Vec::new();
        for_each_field(file, message, &mut |field| {
            match (field.number, field.is_length_delimited) {
                (NAME, true) if !field.string()?.contains(char::is_control) => {}
                (ELEM_TYPE, false) => wanted = field.next_varint()?.unwrap_or(0).saturating_add(ELEM_TYPE),
                (TENSORS..=OPTIONALS, true) if field.number == wanted => {
                    // One too many is enough for the count to be refused.
                    if elements.len() <= MAX_TENSORS {
                        elements.push(field.range.clone());
                    }
                }
                _ => return Err(malformed()),
            }
            Ok(())
        })?;
        if wanted > OPTIONALS {
            return Err(malformed());
        }
        Ok(Self { field: wanted, elements })
    }
}

/// Gathers the tensors of nested containers, with names joined by dots.
pub(super) struct Walker<'a> {
    file: &'a InputFile,
    spill: &'a Arc<Spill>,
    path: Vec<String>,
    visits: usize,
    contents: Contents,
}

impl<'a> Walker<'a> {
    pub fn walk(file: &'a InputFile, sequence: &Sequence, spill: &'a Arc<Spill>) -> Result<Contents> {
        let mut walker = Self { file, spill, path: Vec::new(), visits: 0, contents: Contents::in_order() };
        walker.add_sequence(sequence, &[])?;
        Ok(walker.contents)
    }

    /// Elements without a key are named by their place.
    fn add_sequence(&mut self, sequence: &Sequence, keys: &[String]) -> Result<()> {
        self.visits += sequence.elements.len();
        if self.path.len() > MAX_NESTING || self.visits > MAX_TENSORS {
            bail!("the sequence is past the limit of {MAX_NESTING} levels or 200,000 elements");
        }
        for (place, element) in sequence.elements.iter().enumerate() {
            self.path.push(keys.get(place).cloned().unwrap_or_else(|| place.to_string()));
            match sequence.field {
                TENSORS => self.add_tensor(element)?,
                SPARSE_TENSORS => self.add(Err(error!("a sparse tensor; save it dense")))?,
                MAPS => self.add_map(element)?,
                _ => self.add_sequence(&Sequence::read(self.file, element)?, &[])?,
            }
            self.path.pop();
        }
        Ok(())
    }

    fn add(&mut self, tensor: Result<Stored>) -> Result<()> {
        self.contents.push(Member::of(self.file, &self.path.join("."), tensor))
    }

    fn add_tensor(&mut self, message: &Range<u64>) -> Result<()> {
        let header = Header::read(self.file, message.clone())?;
        self.contents.companions.extend(header.external_path()?);
        self.add(header.tensor(self.spill).map(Stored::Typed))
    }

    fn add_map(&mut self, message: &Range<u64>) -> Result<()> {
        let mut keys = Vec::new();
        let mut values = None;
        for_each_field(self.file, message, &mut |field| {
            match field.number {
                STRING_KEYS if keys.len() < MAX_TENSORS => keys.push(field.string()?),
                INTEGER_KEYS => {
                    while keys.len() < MAX_TENSORS
                        && let Some(key) = field.next_varint()?
                    {
                        keys.push((key as i64).to_string());
                    }
                }
                VALUES => values = Some(field.range.clone()),
                _ => {}
            }
            Ok(())
        })?;
        match values {
            Some(values) => self.add_sequence(&Sequence::read(self.file, &values)?, &keys),
            None => Ok(()),
        }
    }
}
