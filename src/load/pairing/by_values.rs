//! Pairs two sequences of tensors by sampled values: first the clear matches, then the rest by order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::fingerprint::{Fingerprint, RELATED_BITS, orders_to_try, ready_to_sample};
use super::neighbours::{self, Gap, Positions};
use crate::tensor::Tensor;

/// A pair that agrees in this many bits is no accident. Neighbouring layers of a residual stream reach 3.
const CLEAR_BITS: f32 = 4.0;
/// Each expected tensor keeps this many of its clear matches, in case others take the best.
const CANDIDATES: usize = 8;
/// What placing one more tensor is worth, in bits, and what its having the same shape adds.
const PLACING_WORTH: f32 = 1.0;
const SAME_SHAPE_WORTH: f32 = 0.25;
/// How far out of order a runtime may run a tensor, as it does with query, key and value.
const MAX_DISPLACEMENT: usize = 8;
/// A batch of images has this many axes, or more.
const IMAGE_RANK: usize = 4;

/// What is known about the order of the two sequences.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// Both are in the order in which their tensors were computed.
    Running,
    Unknown,
}

/// The views that give actual the shape of expected.
#[derive(Clone, Default)]
pub(super) struct Layout {
    pub reshape: Option<Vec<usize>>,
    pub permute: Option<Vec<usize>>,
}

/// Two positions that belong together.
pub(super) struct Link {
    pub expected: usize,
    pub actual: usize,
    pub layout: Layout,
    pub is_guess: bool,
}

impl Link {
    pub fn in_place(position: usize) -> Self {
        Self { expected: position, actual: position, layout: Layout::default(), is_guess: false }
    }
}

/// A tensor with its axes in some order.
struct View {
    order: Vec<usize>,
    shape: Vec<usize>,
    values: Fingerprint,
}

impl View {
    fn of(tensor: &Tensor, order: Vec<usize>) -> Option<Self> {
        let permuted = tensor.permuted(&order).ok()?;
        Some(Self { shape: permuted.shape().to_vec(), values: Fingerprint::of(&permuted).ok()?, order })
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// How to undo this view of expected on an actual of `shape`.
    fn layout_for(&self, shape: &[usize]) -> Layout {
        let mut inverse = vec![0; self.order.len()];
        for (place, &axis) in self.order.iter().enumerate() {
            inverse[axis] = place;
        }
        Layout {
            reshape: (shape != self.shape).then(|| self.shape.clone()),
            permute: (!inverse.is_sorted()).then_some(inverse),
        }
    }
}

struct Match<'a> {
    expected: usize,
    actual: usize,
    view: &'a View,
    bits: f32,
    has_same_shape: bool,
}

impl Match<'_> {
    /// Best first. Of equal tensors, the one that needs no reshaping wins, and then the earliest.
    fn rank(&self) -> impl Ord + use<> {
        // The bit patterns of floats that are not negative sort as their values do.
        (Reverse(self.bits.to_bits()), !self.has_same_shape, self.expected, self.actual)
    }

    fn worth(&self) -> f32 {
        PLACING_WORTH + self.bits + if self.has_same_shape { SAME_SHAPE_WORTH } else { 0.0 }
    }
}

struct Sequences {
    /// Each tensor in every usual layout, its own first. One that cannot be read has none.
    expected: Vec<Vec<View>>,
    actual: Vec<Option<View>>,
}

/// The pairs so far.
struct Taken<'a> {
    by_expected: BTreeMap<usize, Match<'a>>,
    /// For each of actual's positions, whether it is in a pair.
    actual: Vec<bool>,
}

impl<'a> Taken<'a> {
    fn add(&mut self, found: Match<'a>) {
        if !self.actual[found.actual] && !self.by_expected.contains_key(&found.expected) {
            self.actual[found.actual] = true;
            self.by_expected.insert(found.expected, found);
        }
    }
}

impl Sequences {
    /// Two tensors in the layout that suits them best, if they have as many elements.
    fn compare(&self, expected: usize, actual: usize) -> Option<Match<'_>> {
        let own = self.actual[actual].as_ref()?;
        let views = &self.expected[expected];
        if views.first()?.len() != own.len() {
            return None;
        }
        let matches = || {
            views.iter().map(|view| Match {
                expected,
                actual,
                view,
                bits: view.values.agreeing_bits(&own.values),
                has_same_shape: view.shape == own.shape,
            })
        };
        let best = matches().min_by_key(Match::rank)?;
        // Between tensors of one shape, a transposition is a bug. Only images change layout unseen.
        let may_be_image = own.shape.len() >= IMAGE_RANK && best.bits >= CLEAR_BITS;
        if views[0].shape == own.shape && !may_be_image {
            return matches().next();
        }
        if best.bits < RELATED_BITS {
            return matches().min_by_key(|found| !found.has_same_shape);
        }
        Some(best)
    }

    /// Takes the matches of `least_bits` or more, best first, whatever their order.
    fn take_best<'a>(&'a self, least_bits: f32, taken: &mut Taken<'a>) {
        let mut by_len: HashMap<usize, Vec<usize>> = HashMap::new();
        for (position, view) in self.actual.iter().enumerate() {
            if let Some(view) = view
                && !taken.actual[position]
            {
                by_len.entry(view.len()).or_default().push(position);
            }
        }
        let open: Vec<_> =
            (0..self.expected.len()).filter(|position| !taken.by_expected.contains_key(position)).collect();
        let candidates_of = |&expected: &usize| {
            let alike = self.expected[expected].first().and_then(|view| by_len.get(&view.len()));
            let matches = alike.into_iter().flatten().filter_map(|&actual| self.compare(expected, actual));
            let mut matches: Vec<_> = matches.filter(|found| found.bits >= least_bits).collect();
            matches.sort_by_key(Match::rank);
            matches.truncate(CANDIDATES);
            matches
        };
        let mut candidates: Vec<_> = open.par_iter().flat_map_iter(candidates_of).collect();
        candidates.sort_by_key(Match::rank);
        for found in candidates {
            taken.add(found);
        }
    }

    /// Fills the gaps between the pairs so far: first from within each gap, and then from around it.
    fn take_by_order<'a>(&'a self, taken: &mut Taken<'a>) {
        let positions = |found: &Match| Positions { expected: found.expected, actual: found.actual };
        let pairs: Vec<_> = taken.by_expected.values().map(positions).collect();
        let end = Positions { expected: self.expected.len(), actual: self.actual.len() };
        let gaps = neighbours::gaps(&neighbours::longest_chain(&pairs), end);
        for reach in [0, MAX_DISPLACEMENT] {
            for Gap { expected, actual } in &gaps {
                let expected: Vec<_> =
                    expected.clone().filter(|position| !taken.by_expected.contains_key(position)).collect();
                let around = actual.start.saturating_sub(reach)..self.actual.len().min(actual.end + reach);
                let actual: Vec<_> = around.filter(|&position| !taken.actual[position]).collect();
                let worth = |expected, actual| Some(self.compare(expected, actual)?.worth());
                for Positions { expected, actual } in neighbours::align(&expected, &actual, worth) {
                    if let Some(found) = self.compare(expected, actual) {
                        taken.add(found);
                    }
                }
            }
        }
    }
}

/// A tensor that cannot be read is `None`.
pub(super) fn pair_by_values(
    expected: &[Option<Tensor>],
    actual: &[Option<Tensor>],
    order: Order,
) -> Vec<Link> {
    let every_layout = |tensor: &Option<Tensor>| {
        let tensor = ready_to_sample(tensor.as_ref()?).ok()?;
        let views = orders_to_try(tensor.shape()).into_iter().map(|axes| View::of(&tensor, axes));
        views.collect::<Option<Vec<_>>>()
    };
    let own_layout = |tensor: &Option<Tensor>| {
        let tensor = ready_to_sample(tensor.as_ref()?).ok()?;
        View::of(&tensor, (0..tensor.shape().len()).collect())
    };
    let sequences = Sequences {
        expected: expected.par_iter().map(|tensor| every_layout(tensor).unwrap_or_default()).collect(),
        actual: actual.par_iter().map(own_layout).collect(),
    };
    let mut taken = Taken { by_expected: BTreeMap::new(), actual: vec![false; actual.len()] };
    sequences.take_best(CLEAR_BITS, &mut taken);
    match order {
        Order::Running => sequences.take_by_order(&mut taken),
        Order::Unknown => sequences.take_best(RELATED_BITS, &mut taken),
    }
    let link = |found: Match| {
        let shape = actual[found.actual].as_ref().map_or(&[][..], Tensor::shape);
        Link {
            expected: found.expected,
            actual: found.actual,
            layout: found.view.layout_for(shape),
            is_guess: found.bits < RELATED_BITS,
        }
    };
    taken.by_expected.into_values().map(link).collect()
}
