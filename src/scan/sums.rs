//! What adds up over a pair's finite values, kept so that neither their size nor their mean can spoil it.

use fearless_simd::Level;

use super::extended::Extended;
use super::kernel::{self, Lane, Maxima, Moments};
use super::spread::Spread;
use crate::simd::dispatch;
use crate::tensor::{FloatFormat, power_of_two};

/// Values between these have squares that f64 can sum, with room left for their last digits.
pub(super) const SMALLEST_PLAIN: f64 = 1e-120;
const LARGEST_PLAIN: f64 = 1e140;
/// Where the mean makes up more of a block's squares than this, subtracting it afterwards loses too many bits.
const MAX_SHARE_OF_MEAN: f64 = 0.8;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    /// How many pairs differ at all.
    pub differing: u64,
    /// The largest `|e|`, as precise as the lanes.
    pub max_expected: f64,
    /// Every pair is in one of these two.
    plain: Moments,
    extreme: Moments<Extended>,
    /// Every pair is also in one of these two. The first costs nothing, and serves most data.
    near_zero: Counted,
    off_centre: Spread,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Counted {
    count: u64,
    moments: Moments,
}

/// One pair of real numbers, with its difference taken before either was rounded. The difference of
/// two huge values may have overflowed.
#[derive(Clone, Copy, Default)]
pub(super) struct Term {
    pub e: f64,
    pub a: f64,
    pub d: f64,
}

impl Term {
    fn map(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self { e: combine(self.e, other.e), a: combine(self.a, other.a), d: combine(self.d, other.d) }
    }

    fn moments(self) -> Moments {
        Moments::of(self.e, self.a, self.d)
    }

    fn extended(self) -> [Extended; 3] {
        let [e, a, d] = [self.e, self.a, self.d].map(Extended::from);
        [e, a, if self.d.is_finite() { d } else { a - e }]
    }
}

/// The moments of `terms` less `origin`. Each quantity is summed in units of about its `largest`.
fn scaled_moments(terms: &[Term], origin: Term, largest: Term) -> Moments<Extended> {
    let exponent = |largest: f64| FloatFormat::F64.exponent_of(largest.min(f64::MAX));
    let unit = largest.map(largest, |largest, _| power_of_two(exponent(largest)));
    let per_unit = largest.map(largest, |largest, _| power_of_two(-exponent(largest)));
    let scaled = |term: Term| {
        let scaled = term.map(per_unit, |value, per_unit| value * per_unit);
        if term.d.is_finite() {
            scaled
        } else {
            Term { d: term.a * per_unit.d - term.e * per_unit.d, ..scaled }
        }
    };
    let origin = scaled(origin);
    let mut sums = Moments::default();
    for &term in terms {
        sums = sums + scaled(term).map(origin, |value, origin| value - origin).moments();
    }
    let sums = sums.map(Extended::from);
    let [e, a, d] = unit.extended();
    Moments {
        e: sums.e * e,
        a: sums.a * a,
        d: sums.d * d,
        ee: sums.ee * e * e,
        aa: sums.aa * a * a,
        ea: sums.ea * e * a,
        dd: sums.dd * d * d,
    }
}

/// Whether the mean of `count` pairs is small enough for their `moments` to give their spread.
pub(super) fn is_near_zero(moments: &Moments, count: u64) -> bool {
    let limit = MAX_SHARE_OF_MEAN * count as f64;
    moments.e * moments.e <= limit * moments.ee && moments.a * moments.a <= limit * moments.aa
}

impl Sums {
    pub(super) fn add_maxima(&mut self, maxima: &Maxima) {
        self.differing += maxima.differing;
        self.max_expected = self.max_expected.max(maxima.expected);
    }

    /// Takes in `count` pairs whose moments are exact, or whose mean is [near zero](is_near_zero).
    pub(super) fn add_near_zero(&mut self, moments: Moments, count: u64) {
        self.plain = self.plain + moments;
        self.near_zero.moments = self.near_zero.moments + moments;
        self.near_zero.count += count;
    }

    /// Takes in the `count` pairs within `reach` that `moments` cover, and sums their lanes again about
    /// their mean.
    pub(super) fn add_off_centre<L: Lane>(
        &mut self,
        level: Level,
        [expected, actual]: [&[L]; 2],
        reach: f64,
        moments: Moments,
        count: u64,
    ) {
        self.plain = self.plain + moments;
        let means = [moments.e, moments.a].map(|sum| L::nearest(sum / count as f64));
        let (shifted, not_zero) =
            dispatch!(level, simd => kernel::shifted_moments(simd, expected, actual, reach, means));
        let [e, a]: [f64; 2] = means.map(Into::into);
        let origin = Term { e, a, d: a - e }.extended();
        self.off_centre.merge(Spread::new(not_zero, shifted.map(Extended::from), origin));
        self.off_centre.merge(Spread::zeros(count - not_zero));
    }

    /// Takes in pairs of any finite size. It is far slower than the kernels.
    pub(super) fn add_terms(&mut self, terms: &[Term]) {
        let Some(&first) = terms.first() else { return };
        let largest = terms
            .iter()
            .fold(Term::default(), |largest, &term| largest.map(term, |max, new| max.max(new.abs())));
        let is_plain = |size: f64| size == 0.0 || (SMALLEST_PLAIN..=LARGEST_PLAIN).contains(&size);
        if [largest.e, largest.a, largest.d].into_iter().all(is_plain) {
            self.plain = terms.iter().fold(self.plain, |sums, term| sums + term.moments());
        } else {
            self.extreme = self.extreme + scaled_moments(terms, Term::default(), largest);
        }
        // Any one of the values is near enough to their mean to serve as the origin.
        let shifted = scaled_moments(terms, first, largest);
        self.off_centre.merge(Spread::new(terms.len() as u64, shifted, first.extended()));
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.differing += other.differing;
        self.max_expected = self.max_expected.max(other.max_expected);
        self.plain = self.plain + other.plain;
        self.extreme = self.extreme + other.extreme;
        self.near_zero.moments = self.near_zero.moments + other.near_zero.moments;
        self.near_zero.count += other.near_zero.count;
        self.off_centre.merge(other.off_centre);
    }

    pub(super) fn about_zero(&self) -> Moments<Extended> {
        self.plain.map(Extended::from) + self.extreme
    }

    /// The means, and the sums of products about them.
    pub(super) fn about_mean(&self) -> Moments<Extended> {
        let Counted { count, moments } = self.near_zero;
        let mut spread = Spread::new(count, moments.map(Extended::from), Term::default().extended());
        spread.merge(self.off_centre);
        spread.moments
    }
}
