//! The round numbers that thresholds are chosen from. Each has an index, which rises with it.

use std::sync::OnceLock;

/// The values within one power of ten: the numbers of two significant digits.
const PER_DECADE: usize = 90;
/// The values span nearly all that an f64 holds.
const LOWEST_EXPONENT: i32 = -300;
const DECADES: usize = 607;
/// Whole values reach as far as a u64 does.
const WHOLE_DECADES: usize = 19;
/// A product such as 1.1 × 3 lands this little above the round value that it means.
const ROUNDING: f64 = 1e-14;

fn decimal(digits: usize, exponent: i32) -> f64 {
    // Parsing gives the very number that a user gets by typing it. A product of powers may not.
    format!("{digits}e{exponent}").parse().unwrap_or(0.0)
}

/// The number at `place` among the two-digit multiples of `10^exponent`. Every search asks for dozens, so each
/// is parsed once.
fn two_digits(place: usize, exponent: i32) -> f64 {
    static KNOWN: [OnceLock<[f64; PER_DECADE]>; DECADES + 2] = [const { OnceLock::new() }; DECADES + 2];
    let parse = || std::array::from_fn(|place| decimal(10 + place, exponent));
    KNOWN
        .get((exponent - LOWEST_EXPONENT) as usize)
        .map_or(f64::INFINITY, |decade| decade.get_or_init(parse)[place])
}

/// 0, then every number of two significant digits. So neighbours are at most 10% apart.
#[derive(Clone, Copy)]
pub(crate) struct RoundValues {
    /// Whether to leave out fractions.
    pub whole: bool,
}

impl RoundValues {
    pub const REAL: Self = Self { whole: false };

    pub fn value(self, index: usize) -> f64 {
        // Below the two-digit numbers come 0 to 9, or 0 alone.
        let (first, exponent) = if self.whole { (10, 0) } else { (1, LOWEST_EXPONENT) };
        match index.checked_sub(first) {
            Some(above) => two_digits(above % PER_DECADE, exponent + (above / PER_DECADE) as i32),
            None => index as f64,
        }
    }

    /// The index of the lowest that is at least `value`, or of the highest.
    pub fn index(self, value: f64) -> usize {
        self.first_index(|round| round >= value || value.is_nan())
    }

    /// The lowest round value that is enough, or the top one. Every higher one must be enough too.
    pub fn first(self, is_enough: impl Fn(f64) -> bool) -> f64 {
        self.value(self.first_index(is_enough))
    }

    fn first_index(self, is_enough: impl Fn(f64) -> bool) -> usize {
        let mut low = 0;
        let mut high = PER_DECADE * if self.whole { WHOLE_DECADES } else { DECADES };
        while low < high {
            let middle = low.midpoint(high);
            if is_enough(self.value(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        low
    }

    /// The lowest round value that is at least `value`.
    pub fn ceiling(self, value: f64) -> f64 {
        self.value(self.index(value * (1.0 - ROUNDING)))
    }
}

/// … 1, 2, 5, 10 …, from `10^low` to `10^high`.
pub(crate) fn stops(low: i32, high: i32) -> impl DoubleEndedIterator<Item = f64> {
    (low..high).flat_map(|exponent| [1, 2, 5].map(|digit| decimal(digit, exponent))).chain([decimal(1, high)])
}

/// The lowest of those that is at least `value`.
pub(crate) fn stop_above(value: f64) -> f64 {
    if !value.is_normal() {
        return value;
    }
    let exponent = value.log10().floor() as i32;
    stops(exponent, exponent + 1).find(|&stop| stop >= value * (1.0 - ROUNDING)).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_values_are_the_numbers_that_people_type() {
        let ceilings = [0.0, 0.014423, 1e-5, 0.991, 1.1 * 3.0].map(|value| RoundValues::REAL.ceiling(value));
        assert_eq!(ceilings, [0.0, 0.015, 1e-5, 1.0, 3.3]);
        assert_eq!(
            [0.2, 7.0, 42.5, 101.0].map(|value| RoundValues { whole: true }.ceiling(value)),
            [1.0, 7.0, 43.0, 110.0]
        );
    }
}
