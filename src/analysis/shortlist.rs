//! Keeps the few elements of a scan that rank highest, and of equal ones the first.

use std::cmp::Reverse;

/// An element's rank and its offset. The lower, the earlier in the list.
type Order = (Reverse<u64>, usize);

pub(super) struct Shortlist<T> {
    limit: usize,
    items: Vec<(Order, T)>,
    /// That of the last element that was kept, once `limit` were.
    last: Option<Order>,
}

impl<T> Shortlist<T> {
    /// The limit is at least 1.
    pub fn new(limit: usize) -> Self {
        Self { limit: limit.max(1), items: Vec::new(), last: None }
    }

    /// No element of a lower rank can get on the list.
    pub fn least_rank(&self) -> Option<u64> {
        self.last.map(|(Reverse(rank), _)| rank)
    }

    pub fn may_keep(&self, rank: u64, offset: usize) -> bool {
        self.last.is_none_or(|last| (Reverse(rank), offset) < last)
    }

    pub fn add(&mut self, rank: u64, offset: usize, item: T) {
        self.items.push(((Reverse(rank), offset), item));
        // Trimming only once the list has doubled keeps the work in proportion to the elements.
        if self.items.len() / 2 >= self.limit {
            self.trim();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.items.extend(other.items);
        self.trim();
    }

    fn trim(&mut self) {
        if self.items.len() >= self.limit {
            let (_, (last, _), _) =
                self.items.select_nth_unstable_by_key(self.limit - 1, |(order, _)| *order);
            self.last = Some(*last);
            self.items.truncate(self.limit);
        }
    }

    /// Each item with its offset, from the highest rank.
    pub fn into_sorted(mut self) -> impl Iterator<Item = (usize, T)> {
        self.trim();
        self.items.sort_unstable_by_key(|(order, _)| *order);
        self.items.into_iter().map(|((_, offset), item)| (offset, item))
    }
}
