//! Counts of elements, each with the place of its first.

use super::{Block, BlockBits};

/// How many elements have some trait, and the flat offset of the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Found {
    pub count: u64,
    pub first: Option<usize>,
}

impl Found {
    pub fn of(block: &Block, elements: BlockBits) -> Self {
        if elements.is_empty() {
            Self::default()
        } else {
            Self { count: elements.count(), first: block.first(elements) }
        }
    }

    /// The elements of `block` that the rule applies to.
    pub(super) fn inside(block: &Block) -> Self {
        if block.outside.is_empty() {
            Self { count: block.len() as u64, first: Some(block.offset(0)) }
        } else {
            Self::of(block, block.inside())
        }
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.into_iter().chain(other.first).min();
    }
}

/// What a rule found in a pair.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub mismatches: Found,
    /// A custom rule's hard failures.
    pub hard: Found,
    /// What passed only through an oddity of the harness, by reason.
    pub blind: Vec<(&'static str, Found)>,
}

impl Tally {
    pub(super) fn add_blind(&mut self, reason: &'static str, found: Found) {
        match self.blind.binary_search_by_key(&reason, |&(reason, _)| reason) {
            Ok(at) => self.blind[at].1.add(found),
            Err(at) => self.blind.insert(at, (reason, found)),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.mismatches.add(other.mismatches);
        self.hard.add(other.hard);
        for (reason, found) in other.blind {
            self.add_blind(reason, found);
        }
    }
}
