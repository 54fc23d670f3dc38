//! Work on all cores, through one compiled copy of rayon's scheduling.
//!
//! Each parallel iterator of rayon compiles a copy of its own. That pays only where an item takes less than a
//! microsecond.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

pub(crate) trait Parallel: Iterator<Item: Send> + Sized {
    /// The results are in the order of the items.
    fn parallel_map<T: Send>(self, work: impl Fn(Self::Item) -> T + Sync) -> Vec<T> {
        map_or_skip(self, &|_, item| Some(work(item)))
    }

    /// Fails with the error of the earliest item that has one, and may skip the items after it.
    fn try_parallel_map<T: Send>(self, work: impl Fn(Self::Item) -> Result<T> + Sync) -> Result<Vec<T>> {
        let earliest_failure = AtomicUsize::new(usize::MAX);
        let attempt = |place, item| {
            let is_needed = place < earliest_failure.load(Relaxed);
            is_needed.then(|| work(item).inspect_err(|_| _ = earliest_failure.fetch_min(place, Relaxed)))
        };
        map_or_skip(self, &attempt).into_iter().collect()
    }
}

impl<I: Iterator<Item: Send>> Parallel for I {}

/// As `rayon::join`.
pub(crate) fn join<T: Send>(first: impl Fn() -> T + Sync, second: impl Fn() -> T + Sync) -> (T, T) {
    let (mut of_first, mut of_second) = (None, None);
    run_both(&mut || of_first = Some(first()), &mut || of_second = Some(second()));
    of_first.zip(of_second).expect("both have run")
}

/// An item until its turn comes, and then its result.
struct Slot<I, T> {
    item: Option<I>,
    result: Option<T>,
}

/// `work` takes an item's place and the item.
fn map_or_skip<I: Send, T: Send>(
    items: impl Iterator<Item = I>,
    work: &(dyn Fn(usize, I) -> Option<T> + Sync),
) -> Vec<T> {
    let slots: Vec<_> = items.map(|item| Mutex::new(Slot { item: Some(item), result: None })).collect();
    run_each(slots.len(), &|place| {
        let mut slot = slots[place].lock().unwrap_or_else(PoisonError::into_inner);
        slot.result = slot.item.take().and_then(|item| work(place, item));
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.result).collect()
}

fn run_each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}

fn run_both(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::error;

    #[test]
    fn results_keep_the_order_of_their_items() {
        let doubled: Vec<usize> = (0..2000).step_by(2).collect();
        assert_eq!((0..1000).parallel_map(|item| item * 2), doubled);
        assert_eq!((0..1000).try_parallel_map(|item| Ok(item * 2)).unwrap(), doubled);
        assert_eq!(join(|| 1, || 2), (1, 2));
    }

    #[test]
    fn the_earliest_error_is_the_one_reported() {
        let result =
            (0..1000).try_parallel_map(|item| if item < 490 { Ok(()) } else { Err(error!("{item}")) });
        assert_eq!(result.unwrap_err().to_string(), "490");
    }
}
