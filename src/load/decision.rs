//! Where a tensor of decisions came from, so that each changed decision can be given a margin.

use std::fmt;
use std::str::FromStr;

use super::{Pair, resolve_axis};
use crate::choice::by_name;
use crate::error::{Error, Result, bail};
use crate::tensor::{DType, Tensor, Tile};
use crate::text::exact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Greater,
    GreaterEqual,
    Less,
    LessEqual,
}

impl Operator {
    pub const ALL: &[Self] =
        &[Self::Equal, Self::NotEqual, Self::Greater, Self::GreaterEqual, Self::Less, Self::LessEqual];

    pub fn apply(self, left: f64, right: f64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Greater => left > right,
            Self::GreaterEqual => left >= right,
            Self::Less => left < right,
            Self::LessEqual => left <= right,
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Equal => "equal",
            Self::NotEqual => "not-equal",
            Self::Greater => "greater",
            Self::GreaterEqual => "greater-equal",
            Self::Less => "less",
            Self::LessEqual => "less-equal",
        })
    }
}

impl FromStr for Operator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        by_name(Self::ALL, "operator", text)
    }
}

/// The reference operands of a comparison operator, as real values.
#[derive(Clone)]
pub(crate) struct Operands<'a> {
    pub left: Tensor<'a>,
    pub right: Tensor<'a>,
    pub operator: Operator,
}

/// A way to turn numbers into decisions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Derivation {
    /// True where the value is above this.
    Threshold(f64),
    Argmax(isize),
}

impl Derivation {
    /// The flag that asks for it, and its value.
    pub fn as_flag(self) -> (&'static str, String) {
        match self {
            Self::Threshold(threshold) => ("--threshold", exact(threshold)),
            Self::Argmax(axis) => ("--argmax", axis.to_string()),
        }
    }
}

impl fmt::Display for Derivation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (flag, value) = self.as_flag();
        write!(f, "{} {value}", flag.trim_start_matches('-'))
    }
}

#[derive(Clone)]
pub(crate) enum Decision<'a> {
    /// The operands have the output's shape.
    Operands(Operands<'a>),
    Threshold {
        numbers: Box<Pair<'a>>,
        threshold: f64,
    },
    Argmax {
        numbers: Box<Pair<'a>>,
        axis: usize,
    },
}

/// Whether `mask` keeps any element along `axis`, which the result lacks.
fn any_along<'a>(mask: &Tensor<'a>, axis: usize) -> Result<Tensor<'a>> {
    // The argmax is the first place that is kept. It is 0 too where none is, so place 0 is asked as well.
    let first_kept = mask.argmax(axis)?;
    let mut start = Tile::whole(mask.shape());
    start.extent[axis] = 1;
    let start = mask.cropped(&start).reshaped(first_kept.shape())?;
    Ok(Tensor::combined([first_kept, start], DType::Bool, |[place, kept]| {
        f64::from(place > 0.0 || kept != 0.0)
    }))
}

/// Each side's argmax. A masked element never wins, and a row of nothing else is masked.
fn winners<'a>(numbers: &Pair<'a>, axis: usize) -> Result<Pair<'a>> {
    let mask = numbers.mask.as_ref();
    let expected = numbers.expected.argmax_among(mask, axis)?;
    let actual = numbers.actual.argmax_among(mask, axis)?;
    let kept_rows = mask.map(|mask| any_along(mask, axis)).transpose()?;
    Ok(Pair { mask: kept_rows, ..Pair::new(expected, actual) })
}

impl<'a> Decision<'a> {
    pub fn derive(numbers: &Pair<'a>, derivation: Derivation) -> Result<Self> {
        if numbers.types().are_boolean() {
            bail!("{derivation} needs numbers, and these tensors are already booleans");
        }
        if numbers.types().are_complex() {
            bail!("{derivation} needs real numbers, and these tensors are complex");
        }
        let numbers = Box::new(Pair { region: None, ..numbers.clone() });
        Ok(match derivation {
            Derivation::Threshold(threshold) => Self::Threshold { numbers, threshold },
            Derivation::Argmax(axis) => {
                let axis = resolve_axis(axis, numbers.shape())?;
                // An empty axis has no argmax.
                numbers.expected.argmax(axis)?;
                Self::Argmax { axis, numbers }
            }
        })
    }

    /// The pair of decisions. `output` is the pair that was loaded.
    pub fn decisions(&self, output: &Pair<'a>) -> Result<Pair<'a>> {
        Ok(match *self {
            Self::Operands(_) => output.clone(),
            Self::Threshold { ref numbers, threshold } => {
                let above = |side: &Tensor<'a>| {
                    Tensor::combined([side.clone()], DType::Bool, move |[x]| f64::from(x > threshold))
                };
                Pair {
                    mask: numbers.mask.clone(),
                    ..Pair::new(above(&numbers.expected), above(&numbers.actual))
                }
            }
            Self::Argmax { ref numbers, axis } => winners(numbers, axis)?,
        })
    }
}
