//! Lets `closeup capture` and `closeup flaky` choose a test's seed, and move its inputs a little.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use crate::tensor::{Element, power_of_two};

/// What the test on this thread has given to [`shake`].
#[derive(Clone, Copy, Default)]
pub(super) struct Inputs {
    pub shaken: u64,
    /// Those of the narrowest float.
    pub fraction_bits: Option<u32>,
}

thread_local! {
    pub(super) static INPUTS: Cell<Inputs> = Cell::default();
}

/// What the runner has put in the environment. An empty variable counts as unset.
pub(super) fn variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok().filter(|text| !text.is_empty())?.parse().ok()
}

/// The seed that `closeup capture --seeds` or `closeup flaky` has chosen for this run, and otherwise 0.
///
/// ```
/// let mut random = fastrand::Rng::with_seed(closeup::seed());
/// let mut input: Vec<f32> = (0..64).map(|_| random.f32()).collect();
/// closeup::shake(&mut input);
/// ```
#[must_use]
pub fn seed() -> u64 {
    variable("CLOSEUP_SEED").unwrap_or(0)
}

/// Moves each of `values` by up to `share` of itself. Equal values with one `pattern` are moved alike.
fn move_each(values: &mut [f64], share: f64, pattern: u32) {
    let mut hasher = DefaultHasher::new();
    (pattern / 2, bytemuck::cast_slice::<f64, u64>(values)).hash(&mut hasher);
    // An odd pattern is the opposite of the one before.
    let share = if pattern % 2 == 1 { -share } else { share };
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let range = finite().fold(f64::INFINITY, f64::min)..=finite().fold(f64::NEG_INFINITY, f64::max);
    for (nth, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_finite()) {
        nth.hash(&mut hasher);
        let change = *value * share * (hasher.finish() as i64 as f64 / i64::MAX as f64);
        // A move that would leave the values' range goes the other way, so that a probability stays one.
        *value += if range.contains(&(*value + change)) { change } else { -change };
    }
}

/// Under `closeup flaky`, moves each float by a small share of itself. Otherwise it does nothing.
///
/// Call it on a random input, such as `&mut array` or `&mut vector`, before either side has read it. Rounding
/// errors change when the input moves, and the error of a bug stays.
pub fn shake<'a, T: Element + 'a>(input: impl IntoIterator<Item = &'a mut T>) {
    if !T::DTYPE.is_float() {
        return;
    }
    let share: Option<f64> = variable("CLOSEUP_SHAKE");
    let fraction_bits = T::DTYPE.significand_bits() - 1;
    INPUTS.set(Inputs {
        shaken: INPUTS.get().shaken + u64::from(share.is_some()),
        fraction_bits: INPUTS.get().fraction_bits.into_iter().chain([fraction_bits]).min(),
    });
    let Some(share) = share else { return };
    let elements: Vec<_> = input.into_iter().collect();
    let mut values: Vec<_> = elements.iter().map(|element| element.widened()).collect();
    // Less than one step would be rounded away.
    let step = power_of_two(-(fraction_bits as i32));
    move_each(&mut values, share.max(step), variable("CLOSEUP_PATTERN").unwrap_or(0));
    for (element, value) in elements.into_iter().zip(values) {
        *element = T::narrowed(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shake_is_small_repeatable_and_stays_in_range() {
        let original: Vec<_> = (0..=100).map(|nth| f64::from(nth) / 100.0).chain([f64::INFINITY]).collect();
        let shaken = |pattern| {
            let mut values = original.clone();
            move_each(&mut values, 0.01, pattern);
            values
        };
        assert_eq!(shaken(0), shaken(0));
        assert_ne!(shaken(0), shaken(2));
        assert_eq!(shaken(0)[101], f64::INFINITY);
        assert!((shaken(0)[50] - 0.5) * (shaken(1)[50] - 0.5) < 0.0);
        for (moved, value) in shaken(0).iter().zip(&original).take(101) {
            assert!((moved - value).abs() <= 0.01 * value && (0.0..=1.0).contains(moved));
        }
    }
}
