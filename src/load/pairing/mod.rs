//! Finds each expected tensor's counterpart, where names do not.

mod by_values;
mod fingerprint;
mod neighbours;

use std::collections::{HashMap, HashSet};

use by_values::{Link, pair_by_values};

use super::decode::Decoder;
use super::input::Input;
use crate::format::Member;
use crate::spec::{Criteria, NewShape, PairBy, Policy, Setup};

pub(super) struct Counterpart {
    /// Its name, and the views that give it expected's shape.
    pub setup: Setup,
    pub is_guess: bool,
}

impl Counterpart {
    fn new(link: &Link, actual: &Member) -> Self {
        let reshape = link
            .layout
            .reshape
            .as_ref()
            .map(|shape| NewShape(shape.iter().map(|&len| len as isize).collect()));
        let setup = Setup {
            actual: Some(actual.name.clone()),
            reshape,
            permute: link.layout.permute.clone(),
            ..Setup::default()
        };
        Self { setup, is_guess: link.is_guess }
    }
}

/// The counterparts in `actual`, by expected's names. What an override has paired is left alone.
pub(super) fn counterparts(
    expected: &Input,
    actual: &Input,
    policy: &Policy,
    decoder: &Decoder,
) -> HashMap<String, Counterpart> {
    if policy.pair_by == PairBy::Names {
        return HashMap::new();
    }
    let pinned = |member: &Member| policy.criteria(&member.name, &Criteria::new()).setup.actual;
    let taken: HashSet<_> = expected.members().iter().filter_map(pinned).collect();
    let free_expected: Vec<_> =
        expected.members().iter().filter(|member| !member.optional && pinned(member).is_none()).collect();
    let free_actual: Vec<_> =
        actual.members().iter().filter(|member| !member.optional && !taken.contains(&member.name)).collect();
    let links = if policy.pair_by == PairBy::Order {
        (0..free_expected.len().min(free_actual.len())).map(Link::in_place).collect()
    } else {
        let tensors = |side, members: &[&Member]| -> Vec<_> {
            members.iter().map(|member| decoder.alone(side, member.tensor.as_ref().ok()?)).collect()
        };
        let in_order = has_running_order(expected) && has_running_order(actual);
        pair_by_values(&tensors(0, &free_expected), &tensors(1, &free_actual), in_order)
    };
    let named = |link: &Link| {
        (free_expected[link.expected].name.clone(), Counterpart::new(link, free_actual[link.actual]))
    };
    links.iter().map(named).collect()
}

/// Whether the writer chose the order, or numbered the names: `003_conv`, or `layer3` beside `layer4`.
pub(super) fn has_running_order(input: &Input) -> bool {
    let mut numbered = input.members().iter().filter(|member| !member.optional).map(|member| {
        let (prefix, rest) = member.name.split_at(member.name.find(|c: char| c.is_ascii_digit())?);
        let number = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some((prefix, number))
    });
    let mut numbers = HashSet::new();
    let mut prefixes = HashSet::new();
    let is_numbered = numbered.all(|parts| {
        parts.is_some_and(|(prefix, number)| {
            prefixes.insert(prefix);
            numbers.insert(number)
        })
    });
    input.is_ordered() || is_numbered && prefixes.len() == 1
}
