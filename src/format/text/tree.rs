//! What parsing text gives: arrays of numbers, and the lists and objects around them.

use std::ops::Range;
use std::sync::Arc;

use super::number::{Number, ROUND_TRIP_DIGITS};
use crate::error::Result;
use crate::format::numbers::NumberList;
use crate::format::printed::{Notation, Printed};
use crate::format::spill::Spill;
use crate::tensor::{DType, Value, checked_len};

pub(super) enum Node {
    Array(Box<Array>),
    /// A number that stands in no array.
    Number(Number),
    String(String),
    /// A string that is too long to keep, by where it lies in the file.
    LongString(Range<u64>),
    Null,
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Node {
    /// An object's value for `key`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(entries) = self else { return None };
        entries.iter().find(|(own, _)| own == key).map(|(_, node)| node)
    }

    pub fn string(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }
}

pub(super) struct Array {
    pub printed: Printed,
    /// Whether an integer had to become an f64 that does not equal it.
    pub lost_digits: bool,
}

/// How some numbers were spelled.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    most_digits: u32,
    has_hexadecimal: bool,
    /// Other than 0, which is the same as a number and as bits.
    has_decimal: bool,
}

impl Spelling {
    #[inline]
    pub fn add(&mut self, number: Number) {
        self.most_digits = self.most_digits.max(number.digits);
        self.has_hexadecimal |= number.is_hexadecimal_integer;
        self.has_decimal |= !number.is_hexadecimal_integer && !matches!(number.value, Value::Int(0));
    }

    /// Whether no further decimal number could make a difference.
    #[inline]
    pub fn is_final(self) -> bool {
        self.has_decimal && self.most_digits >= ROUND_TRIP_DIGITS
    }
}

/// An array's numbers so far.
pub(super) struct ArrayBuilder {
    spill: Arc<Spill>,
    numbers: NumberList,
    pub spelling: Spelling,
}

impl ArrayBuilder {
    pub fn new(spill: &Arc<Spill>) -> Self {
        Self { spill: spill.clone(), numbers: NumberList::new(spill), spelling: Spelling::default() }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn dtype(&self) -> DType {
        self.numbers.dtype()
    }

    #[inline]
    pub fn push(&mut self, number: Number) -> Result<()> {
        self.spelling.add(number);
        self.numbers.push(number.value)
    }

    /// As [`NumberList::extend`], for decimal numbers of this `spelling`.
    pub fn extend(&mut self, words: &[[u8; 8]], spelling: Spelling) -> Result<()> {
        self.spelling.most_digits = self.spelling.most_digits.max(spelling.most_digits);
        self.spelling.has_decimal |= spelling.has_decimal;
        self.numbers.extend(words)
    }

    /// The caller has checked that `shape` has as many elements as were pushed.
    pub fn finish(self, shape: &[usize]) -> Result<Array> {
        checked_len(shape)?;
        let Spelling { most_digits, has_hexadecimal, has_decimal } = self.spelling;
        let may_be_rounded = self.numbers.dtype().is_float() && (1..ROUND_TRIP_DIGITS).contains(&most_digits);
        let lost_digits = self.numbers.lost_digits;
        let printed = Printed {
            digits: may_be_rounded.then_some(most_digits),
            notation: match (has_hexadecimal, has_decimal) {
                (false, _) => Notation::Decimal,
                (true, false) => Notation::Hexadecimal,
                (true, true) => Notation::Mixed,
            },
            declared: None,
            columns: None,
            tensor: self.numbers.finish(shape)?,
            spill: self.spill,
        };
        Ok(Array { printed, lost_digits })
    }
}
