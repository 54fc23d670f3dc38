//! Pairs two sequences of tensors by sampled values: the clear matches, the fainter ones, those in another
//! order, and last a guess for each that is left.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::fingerprint::{Fingerprint, RELATED_BITS, orders_to_try};
use super::neighbours::{self, Gap, Positions};
use super::reordered::{self, Lines};
use super::repeats::Repeats;
use super::shortlist::Shortlist;
use crate::parallel::Parallel;
use crate::sort::Sort;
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

/// Why two tensors are taken to belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// Their values agree, or the user asked to pair by position.
    Sure,
    /// Their values agree, but these lines are in another order.
    Reordered(Lines),
    /// They only lie between the same neighbours.
    Guess,
}

/// Two positions that belong together.
pub(super) struct Link {
    pub expected: usize,
    pub actual: usize,
    pub layout: Layout,
    pub basis: Basis,
}

impl Link {
    pub fn in_place(position: usize) -> Self {
        Self { expected: position, actual: position, layout: Layout::default(), basis: Basis::Sure }
    }
}

/// A tensor with its axes in some order.
struct View {
    order: Vec<usize>,
    shape: Vec<usize>,
    values: Fingerprint,
}

impl View {
    /// One for each of `orders`, or none if the tensor cannot be read.
    fn each(tensor: &Tensor, orders: Vec<Vec<usize>>) -> Vec<Self> {
        let fingerprints = Fingerprint::of_each(tensor, &orders).unwrap_or_default();
        let view = |(order, values): (Vec<usize>, _)| Self {
            shape: order.iter().map(|&axis| tensor.shape()[axis]).collect(),
            order,
            values,
        };
        orders.into_iter().zip(fingerprints).map(view).collect()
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

    fn positions(&self) -> Positions {
        Positions { expected: self.expected, actual: self.actual }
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
struct Taken {
    /// By expected's position: actual's, and why.
    pairs: BTreeMap<usize, (usize, Basis)>,
    /// For each position of a side, whether it still wants a pair. A repeat never does.
    is_expected_open: Vec<bool>,
    is_actual_open: Vec<bool>,
}

impl Taken {
    fn add(&mut self, Positions { expected, actual }: Positions, basis: Basis) {
        if self.is_expected_open[expected] && self.is_actual_open[actual] {
            self.is_expected_open[expected] = false;
            self.is_actual_open[actual] = false;
            self.pairs.insert(expected, (actual, basis));
        }
    }

    fn open_expected(&self, among: Range<usize>) -> Vec<usize> {
        among.filter(|&position| self.is_expected_open[position]).collect()
    }

    fn open_actual(&self, among: Range<usize>) -> Vec<usize> {
        among.filter(|&position| self.is_actual_open[position]).collect()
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
    fn take_best(&self, least_bits: f32, taken: &mut Taken) {
        let mut by_len: HashMap<usize, Vec<_>> = HashMap::new();
        for position in taken.open_actual(0..self.actual.len()) {
            if let Some(view) = &self.actual[position] {
                by_len.entry(view.len()).or_default().push((position, &view.values));
            }
        }
        let shortlists: HashMap<_, _> =
            by_len.into_iter().map(|(len, tensors)| (len, Shortlist::new(&tensors))).collect();
        let candidates_of = |expected: usize| {
            let views = &self.expected[expected];
            let shortlist = views.first().and_then(|view| shortlists.get(&view.len()));
            let alike = shortlist.map(|shortlist| shortlist.near(views.iter().map(|view| &view.values)));
            let matches = alike.into_iter().flatten().filter_map(|actual| self.compare(expected, actual));
            let mut matches: Vec<_> = matches.filter(|found| found.bits >= least_bits).collect();
            matches.order_by_key(Match::rank);
            matches.truncate(CANDIDATES);
            matches
        };
        let open = taken.open_expected(0..self.expected.len());
        let mut candidates: Vec<_> =
            open.into_iter().parallel_map(candidates_of).into_iter().flatten().collect();
        candidates.order_by_key(Match::rank);
        for found in candidates {
            taken.add(found.positions(), Basis::Sure);
        }
    }

    /// Fills the gaps between the pairs so far with matches of `least_bits` or more: first from within each
    /// gap, and then from around it.
    fn take_by_order(&self, least_bits: f32, taken: &mut Taken) {
        let pairs = taken.pairs.iter().map(|(&expected, &(actual, _))| Positions { expected, actual });
        let end = Positions { expected: self.expected.len(), actual: self.actual.len() };
        let gaps = neighbours::gaps(&neighbours::longest_chain(&pairs.collect::<Vec<_>>()), end);
        let matched =
            |expected, actual| self.compare(expected, actual).filter(|found| found.bits >= least_bits);
        for reach in [0, MAX_DISPLACEMENT] {
            for Gap { expected, actual } in gaps.iter().filter(|gap| !gap.expected.is_empty()) {
                let expected = taken.open_expected(expected.clone());
                let actual =
                    taken.open_actual(actual.start.saturating_sub(reach)..end.actual.min(actual.end + reach));
                let worth = |expected, actual| Some(matched(expected, actual)?.worth());
                for Positions { expected, actual } in neighbours::align(&expected, &actual, worth) {
                    if let Some(found) = matched(expected, actual) {
                        let basis = if found.bits < RELATED_BITS { Basis::Guess } else { Basis::Sure };
                        taken.add(found.positions(), basis);
                    }
                }
            }
        }
    }

    fn link(&self, Positions { expected, actual }: Positions, basis: Basis) -> Option<Link> {
        let view = match basis {
            Basis::Reordered(_) => self.expected[expected].first()?,
            Basis::Sure | Basis::Guess => self.compare(expected, actual)?.view,
        };
        Some(Link { expected, actual, layout: view.layout_for(&self.actual[actual].as_ref()?.shape), basis })
    }
}

fn take_reordered(expected: &[Option<Tensor>], actual: &[Option<Tensor>], taken: &mut Taken) {
    for lines in [Lines::Columns, Lines::Rows] {
        let open_expected = taken.open_expected(0..expected.len()).into_iter();
        let open_actual = taken.open_actual(0..actual.len()).into_iter();
        let expected: Vec<_> = open_expected.filter_map(|at| Some((at, expected[at].as_ref()?))).collect();
        let actual: Vec<_> = open_actual.filter_map(|at| Some((at, actual[at].as_ref()?))).collect();
        for positions in reordered::find(lines, &expected, &actual) {
            taken.add(positions, Basis::Reordered(lines));
        }
    }
}

/// A tensor that cannot be read is `None`.
pub(super) fn pair_by_values(
    expected: &[Option<Tensor>],
    actual: &[Option<Tensor>],
    order: Order,
) -> Vec<Link> {
    let every_layout = |tensor: &Tensor| View::each(tensor, orders_to_try(tensor.shape()));
    let own_layout = |tensor: &Tensor| View::each(tensor, vec![(0..tensor.shape().len()).collect()]).pop();
    let sequences = Sequences {
        expected: expected
            .iter()
            .parallel_map(|tensor| tensor.as_ref().map(every_layout).unwrap_or_default()),
        actual: actual.iter().parallel_map(|tensor| own_layout(tensor.as_ref()?)),
    };
    fn sampled(view: Option<&View>) -> Option<(&[usize], &Fingerprint)> {
        view.map(|view| (&view.shape[..], &view.values))
    }
    let expected_repeats = Repeats::among(sequences.expected.iter().map(|views| sampled(views.first())));
    let actual_repeats = Repeats::among(sequences.actual.iter().map(|view| sampled(view.as_ref())));
    let mut taken = Taken {
        pairs: BTreeMap::new(),
        is_expected_open: expected_repeats.firsts(),
        is_actual_open: actual_repeats.firsts(),
    };

    sequences.take_best(CLEAR_BITS, &mut taken);
    match order {
        Order::Running => sequences.take_by_order(RELATED_BITS, &mut taken),
        Order::Unknown => sequences.take_best(RELATED_BITS, &mut taken),
    }
    take_reordered(expected, actual, &mut taken);
    if let Order::Running = order {
        sequences.take_by_order(0.0, &mut taken);
    }

    let mut links = Vec::new();
    for (expected, (actual, basis)) in taken.pairs {
        for positions in expected_repeats.spread(&actual_repeats, Positions { expected, actual }) {
            links.extend(sequences.link(positions, basis));
        }
    }
    links
}
