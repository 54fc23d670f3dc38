//! One tensor in one run.

use std::sync::{Arc, LazyLock};

use super::{Decision, Pair, Uncompared};
use crate::rule::ResolvedCriteria;
use crate::spec::{Criteria, Origin, Policy};

/// Criteria are larger than all the rest of an entry, and most entries have none of their own.
static NO_CRITERIA: LazyLock<Arc<Criteria>> = LazyLock::new(Arc::default);

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub name: String,
    pub run: String,
    pub pair: Result<Pair<'a>, Box<Uncompared<'a>>>,
    /// The criteria that the tensor was captured or paired with.
    pub own: Arc<Criteria>,
    /// How the pair's decisions came about, where that is known.
    pub decision: Option<Decision<'a>>,
    /// What actual calls the tensor, if it has it.
    pub actual_name: Option<String>,
    /// Whether actual's tensor was only chosen by its neighbours, and so is not compared.
    pub is_guess: bool,
    /// `columns` or `rows`, where pairing found expected's values with these in another order.
    pub reordered: Option<&'static str>,
    /// The assertion that it was captured from.
    pub origin: Option<Box<Origin>>,
}

impl<'a> Entry<'a> {
    pub fn new(name: &str, run: &str, pair: Result<Pair<'a>, Box<Uncompared<'a>>>) -> Self {
        Self {
            name: name.into(),
            run: run.into(),
            pair,
            own: NO_CRITERIA.clone(),
            decision: None,
            actual_name: None,
            is_guess: false,
            reordered: None,
            origin: None,
        }
    }

    pub fn with_own(self, own: Criteria) -> Self {
        let own = if own == **NO_CRITERIA { NO_CRITERIA.clone() } else { Arc::new(own) };
        Self { own, ..self }
    }

    pub fn criteria(&self, policy: &Policy) -> Option<ResolvedCriteria> {
        Some(self.pair.as_ref().ok()?.resolve(&policy.criteria(&self.name, &self.own)))
    }

    /// Every name that a glob may match it by.
    pub fn names(&self) -> Vec<&str> {
        self.own.names_with(&self.name)
    }
}
