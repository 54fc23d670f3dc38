//! Finds each expected tensor's counterpart, where names do not.

mod by_values;
mod fingerprint;
mod neighbours;
mod reordered;
mod repeats;
mod shortlist;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use by_values::{Basis, Link, Order, pair_by_values};

use super::decode::Decoder;
use super::entry::Entry;
use super::input::Input;
use super::side::{ACTUAL, EXPECTED};
use super::uncompared::{Status, Uncompared};
use crate::format::Member;
use crate::parallel::Parallel;
use crate::spec::{Criteria, NewShape, PairBy, Policy, Setup};

pub(super) struct Counterpart {
    /// Its name, and the views that give it expected's shape.
    pub setup: Setup,
    basis: Basis,
}

impl Counterpart {
    fn new(link: &Link, actual: &Member) -> Self {
        let new_shape = |shape: &[usize]| NewShape(shape.iter().map(|&len| len as isize).collect());
        let setup = Setup {
            actual: Some(actual.name.clone()),
            reshape: link.layout.reshape.as_deref().map(new_shape),
            permute: link.layout.permute.clone(),
            ..Setup::default()
        };
        Self { setup, basis: link.basis }
    }

    /// Adds to the pair's `entry` how it came about. A guess is named, but not compared, since a correct port
    /// may simply lack the tensor.
    pub fn qualify(&self, entry: &mut Entry) {
        match self.basis {
            Basis::Sure => {}
            Basis::Reordered(lines) => entry.reordered = Some(lines.name()),
            Basis::Guess => {
                let expected = entry.pair.as_ref().ok().map(|pair| pair.expected.clone());
                let reason = format!("no counterpart: no tensor of {} has its values", entry.run);
                entry.pair =
                    Err(Box::new(Uncompared { status: Status::Missing, reason, sides: [expected, None] }));
                Arc::make_mut(&mut entry.own).setup = Setup::default();
                entry.is_guess = true;
            }
        }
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
            members.iter().parallel_map(|member| decoder.alone(side, member.tensor.as_ref().ok()?))
        };
        let in_order = has_running_order(expected) && has_running_order(actual);
        let order = if in_order { Order::Running } else { Order::Unknown };
        pair_by_values(&tensors(EXPECTED, &free_expected), &tensors(ACTUAL, &free_actual), order)
    };
    let named = |link: &Link| {
        (free_expected[link.expected].name.clone(), Counterpart::new(link, free_actual[link.actual]))
    };
    links.iter().map(named).collect()
}

/// What comes before the first number in `name`, and that number.
fn split_at_number(name: &str) -> Option<(&str, &str)> {
    let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    Some((prefix, rest.split(|c: char| !c.is_ascii_digit()).next()?))
}

/// Whether the names have one prefix, and each a number of its own: `003_conv`, or `layer3` beside `layer4`.
fn is_numbered(input: &Input) -> bool {
    let mut prefixes = HashSet::new();
    let mut numbers = HashSet::new();
    for member in input.members().iter().filter(|member| !member.optional) {
        let Some((prefix, number)) = split_at_number(&member.name) else { return false };
        if !numbers.insert(number) {
            return false;
        }
        prefixes.insert(prefix);
    }
    prefixes.len() == 1
}

/// Whether the writer chose the order, or numbered the names. Weights never ran.
pub(super) fn has_running_order(input: &Input) -> bool {
    !input.holds_weights() && (input.is_ordered() || is_numbered(input))
}
