//! Stable sorting that is compiled only once.
//!
//! The standard library compiles about 8 KB of code for each call of a sort. That pays where a sort is much of a
//! command's time, and everywhere else it only slows the build.

use std::cmp::Ordering;

pub(crate) trait Sort<T> {
    /// As `sort_by`.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// As `sort_by_cached_key`.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (one, other) in swaps_to_sort(self.len(), &|left, right| compare(&self[left], &self[right])) {
            self.swap(one, other);
        }
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        for (one, other) in swaps_to_sort(self.len(), &|left, right| keys[left].cmp(&keys[right])) {
            self.swap(one, other);
        }
    }
}

/// `compare` takes the places that two items have before any swap.
fn swaps_to_sort(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    // For each place, where its item comes from.
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_by(|&left, &right| compare(left, right));

    let mut swaps = Vec::new();
    for first in 0..len {
        // Follows the cycle through `first`. A place that is settled becomes its own source.
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == first {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_as_a_stable_sort_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..100 {
            let items: Vec<_> = (0..len).map(|place| (random.u8(0..10), place)).collect();
            let (mut by_comparison, mut by_key, mut sorted) = (items.clone(), items.clone(), items);
            by_comparison.order_by(|left, right| left.0.cmp(&right.0));
            by_key.order_by_key(|item| item.0);
            sorted.sort();
            assert_eq!(by_comparison, sorted);
            assert_eq!(by_key, sorted);
        }
    }
}
