//! Keeps the flips with the widest margins, or without margins the first ones.

use std::cmp::Reverse;

use super::margin::Margin;
use crate::tensor::Value;

/// A flip that may be listed.
pub(super) struct Candidate {
    pub offset: usize,
    pub expected: Value,
    pub actual: Value,
    pub margin: Option<Margin>,
}

/// The lower, the earlier in the list.
type Rank = (Reverse<u64>, usize);

/// The bits of floats without a sign are in the order of their values, with NaN above all.
fn rank(margin: Option<Margin>, offset: usize) -> Rank {
    (Reverse(margin.map_or(0, |margin| margin.width.abs().to_bits())), offset)
}

pub(super) struct Widest {
    limit: usize,
    candidates: Vec<Candidate>,
    /// There are `limit` candidates before this rank already.
    cutoff: Option<Rank>,
}

impl Widest {
    pub fn new(limit: usize) -> Self {
        Self { limit, candidates: Vec::new(), cutoff: None }
    }

    pub fn may_keep(&self, margin: Option<Margin>, offset: usize) -> bool {
        self.cutoff.is_none_or(|cutoff| rank(margin, offset) < cutoff)
    }

    pub fn add(&mut self, candidate: Candidate) {
        self.candidates.push(candidate);
        // Trimming only once the list has doubled keeps the work in proportion to the flips.
        if self.candidates.len() / 2 >= self.limit {
            self.trim();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.candidates.extend(other.candidates);
        self.trim();
    }

    fn trim(&mut self) {
        if self.candidates.len() > self.limit {
            let by_rank = |candidate: &Candidate| rank(candidate.margin, candidate.offset);
            let (_, first_dropped, _) = self.candidates.select_nth_unstable_by_key(self.limit, by_rank);
            self.cutoff = Some(by_rank(first_dropped));
            self.candidates.truncate(self.limit);
        }
    }

    pub fn into_sorted(mut self) -> Vec<Candidate> {
        self.trim();
        self.candidates.sort_unstable_by_key(|candidate| rank(candidate.margin, candidate.offset));
        self.candidates
    }
}
