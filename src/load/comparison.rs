//! The model: named tensors × runs. Two lone files are the case of one name and one run.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::pair::{Earlier, Layer};
use super::{Decision, Derivation, Entry, Pair};
use crate::spec::{Criteria, Override, PairBy, Pattern, Policy, Recording};

/// How the names of a comparison relate to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Collection {
    /// The layers of a model, in running order.
    #[default]
    Model,
    /// Tensors from inputs that keep no order.
    Unordered,
    /// The weights of a model, none of which is computed from another.
    Weights,
    /// Assertions from a folder of captures, each unrelated to the next.
    Captures,
}

#[derive(Clone, Default)]
pub(crate) struct Comparison<'a> {
    /// The runs of a name are adjacent.
    pub entries: Vec<Entry<'a>>,
    pub notes: Vec<String>,
    /// A phrase for each numeric thing in the inputs that is not compared.
    pub left_out: Vec<String>,
    /// Whether the one name is only that of a file.
    pub is_unnamed: bool,
    pub collection: Collection,
    /// Whether most names have no counterpart, so that another way of pairing is needed.
    pub few_names_match: bool,
    /// For capture folders.
    pub recording: Option<Recording>,
}

impl<'a> Comparison<'a> {
    /// The entries of each name.
    pub fn names(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut start = 0;
        for runs in self.entries.chunk_by(|left, right| left.name == right.name) {
            ranges.push(start..start + runs.len());
            start += runs.len();
        }
        ranges
    }

    /// Takes the entries away, `count` names at a time, and frees their room as it goes.
    pub fn drain_names(&mut self, count: usize) -> impl Iterator<Item = Vec<Vec<Entry<'a>>>> + use<'a> {
        let mut run_counts = self.names().into_iter().map(|runs| runs.len());
        // A list can only shrink from its end.
        let mut reversed = std::mem::take(&mut self.entries);
        reversed.reverse();
        std::iter::from_fn(move || {
            let take = |runs: usize| reversed.drain(reversed.len() - runs..).rev().collect();
            let batch: Vec<_> = run_counts.by_ref().take(count).map(take).collect();
            reversed.shrink_to_fit();
            (!batch.is_empty()).then_some(batch)
        })
    }

    /// Tells each pair which came before it in its run.
    pub(super) fn link_layers(&mut self) {
        /// A model's errors have stopped growing long before this depth.
        const MOST_LAYERS: usize = 1024;
        if self.collection == Collection::Weights {
            return;
        }
        let mut runs: HashMap<&str, Vec<_>> = HashMap::new();
        for entry in self.entries.iter_mut().filter(|entry| entry.reordered.is_none()) {
            runs.entry(&entry.run).or_default().extend(&mut entry.pair);
        }
        for pairs in runs.into_values() {
            let layer =
                |pair: &&mut Pair<'a>| Layer { pair: (**pair).clone(), relative_error: OnceLock::new() };
            let of_run: Arc<[_]> = pairs.iter().take(MOST_LAYERS).map(layer).collect();
            for (nth, pair) in pairs.into_iter().enumerate() {
                pair.earlier = Earlier { of_run: of_run.clone(), count: nth.min(MOST_LAYERS) };
            }
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = &Pair<'_>> {
        self.entries.iter().flat_map(|entry| &entry.pair)
    }

    pub fn elements(&self) -> usize {
        self.pairs().map(Pair::len).sum()
    }

    /// Whether there are several layers, through which an error can travel.
    pub fn is_model(&self) -> bool {
        let (Some(first), Some(last)) = (self.entries.first(), self.entries.last()) else { return false };
        self.collection == Collection::Model && first.name != last.name
    }

    /// Whether some tensor has the decisions that `derivation` asks for.
    pub fn takes(&self, derivation: Derivation) -> bool {
        self.pairs().any(|pair| Decision::derive(pair, derivation).is_ok())
    }

    /// `policy`, with the pairing that was found written out as overrides.
    pub fn with_pairing(&self, policy: &Policy) -> Policy {
        let mut policy = policy.clone();
        if policy.pair_by == PairBy::Names {
            return policy;
        }
        let mut paired = Vec::new();
        for runs in self.names() {
            let first = &self.entries[runs.start];
            if self.entries[runs].iter().any(|run| run.own.setup != first.own.setup) {
                // No one set of overrides suits runs that name their tensors differently.
                return policy;
            }
            if first.own.setup.actual.is_some() {
                let comment =
                    first.reordered.map(|lines| format!("Actual has its {lines} in another order."));
                let criteria = Criteria { setup: first.own.setup.clone(), comment, ..Criteria::new() };
                paired.push(Override { pattern: Pattern::literal(&first.name), criteria });
            }
        }
        policy.overrides.splice(0..0, paired);
        Policy { pair_by: PairBy::Names, ..policy }
    }
}
