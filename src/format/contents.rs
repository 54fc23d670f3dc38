//! What reading a file or a folder gives.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::printed::Printed;
use super::skipped::{Skipped, SkippedKind};
use crate::error::{Error, Result, bail};
use crate::rule::Precision;
use crate::tensor::{InputFile, Tensor};
use crate::text::{counted, grouped, joined};

pub(super) const MAX_TENSORS: usize = 200_000;
/// Each bare number is a tensor of its own, and a tokeniser's vocabulary would bury the report in them.
pub(super) const MAX_BARE_NUMBERS: usize = 10_000;

/// What a file says about one tensor.
#[derive(Clone)]
pub(crate) enum Stored {
    Typed(Tensor<'static>),
    /// A shape and an element size, but no type: NumPy's `V1`.
    Untyped(Tensor<'static>),
    /// Numbers, but no dtype, and perhaps no shape.
    Text(Printed),
    /// Bytes alone.
    Raw(InputFile),
}

impl Stored {
    /// The tensor, where it can be had without any flag.
    pub fn tensor(&self) -> Option<&Tensor<'static>> {
        match self {
            Self::Typed(tensor) => Some(tensor),
            Self::Text(printed) => Some(&printed.tensor),
            Self::Untyped(_) | Self::Raw(_) => None,
        }
    }
}

/// One of several runs that a file holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub runner: String,
    /// From 0, within its runner.
    pub iteration: usize,
}

/// What a member's format says about how to judge it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Ordinary,
    /// The matrix of a packed buffer that holds nothing else.
    Packed,
    /// A packed buffer's bias, zero point or scale: exact, and under the rows of the region.
    PerRow,
    /// The matrix beside such values, whose ratio is of the region's elements.
    BesidePerRow,
    /// One of a model's weights, with the precision that it was quantised to.
    Weight(Option<Precision>),
}

impl Role {
    pub fn precision(self) -> Option<Precision> {
        match self {
            Self::Weight(precision) => precision,
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Member {
    /// Empty for a file's one unnamed tensor.
    pub name: String,
    pub tensor: Result<Stored>,
    /// Whether it is a single number or an attribute. Beside tensors, it is left out if only one side has it.
    pub optional: bool,
    /// The significant digits that text printed, where it may have rounded its numbers.
    pub digits: Option<u32>,
    /// `None` in a file that holds one run.
    pub run: Option<Run>,
    pub role: Role,
}

impl Member {
    pub fn new(name: impl Into<String>, tensor: Result<Stored>) -> Self {
        let digits = match &tensor {
            Ok(Stored::Text(printed)) => printed.digits,
            _ => None,
        };
        Self { name: name.into(), tensor, optional: false, digits, run: None, role: Role::Ordinary }
    }

    /// A member of `file`. One that cannot be read keeps its place, so that it cannot go unnoticed.
    pub(super) fn of(file: &InputFile, name: &str, tensor: Result<Stored>) -> Self {
        let located = |error: Error| error.about(place(file, name));
        Self::new(name, tensor.map_err(located))
    }
}

/// `FILE:NAME`, or the file alone for an unnamed tensor.
pub(super) fn place(file: &InputFile, name: &str) -> String {
    match name {
        "" => file.path().display().to_string(),
        _ => format!("{}:{name}", file.path().display()),
    }
}

/// The tensors of a file or a folder.
#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub members: Vec<Member>,
    /// Whether the members are in an order that their writer chose.
    pub ordered: bool,
    pub notes: Vec<String>,
    /// What is in the input, but not among the members.
    pub skipped: Vec<Skipped>,
    /// Other files that hold this one's data: an index's shards, or a tensor's external data.
    pub companions: Vec<PathBuf>,
}

impl Contents {
    pub(super) fn lone(tensor: Stored) -> Self {
        Self { members: vec![Member::new("", Ok(tensor))], ..Self::default() }
    }

    pub(super) fn in_order() -> Self {
        Self { ordered: true, ..Self::default() }
    }

    pub(super) fn push(&mut self, member: Member) -> Result<()> {
        if self.members.len() == MAX_TENSORS {
            bail!("more than {} tensors, which is the limit; compare them in parts", grouped(MAX_TENSORS));
        }
        self.members.push(member);
        Ok(())
    }

    /// Notes things that hold no numbers.
    pub(super) fn note_skipped(&mut self, place: &Path, what: &str, names: &[String]) {
        if !names.is_empty() {
            self.notes.push(format!("{}: skipped {what}: {}", place.display(), some_of(names)));
        }
    }

    /// Records something that only accompanies the data, and is not compared.
    pub(super) fn leave_out(&mut self, file: &InputFile, name: &str, why: impl Display) {
        if self.skipped.len() < MAX_TENSORS {
            self.skipped.push(Skipped::new(SkippedKind::Accompanying, name, place(file, name), why));
        }
    }

    /// Records the single numbers past the limit, where `file` has `count` in all.
    pub(super) fn skip_extra_numbers(&mut self, file: &InputFile, count: usize) {
        if count > MAX_BARE_NUMBERS {
            let extra = counted(count - MAX_BARE_NUMBERS, "single number");
            let why = format!("{extra} past the limit of 10,000; save them as one array");
            self.skipped
                .push(Skipped::new(SkippedKind::Data, "numbers", place(file, ""), why).with_bytes_of(file));
        }
    }
}

/// The first few of `names`, and how many more there are.
pub(crate) fn some_of<T: Display>(names: &[T]) -> String {
    const SHOWN: usize = 6;
    if names.len() <= SHOWN {
        return joined(names, ", ");
    }
    format!("{} and {} more", joined(&names[..SHOWN], ", "), grouped(names.len() - SHOWN))
}
