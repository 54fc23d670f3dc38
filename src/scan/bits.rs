//! One bit for each element of a block.

use std::ops::{BitAnd, BitOr, Range, Sub};

/// The elements in a block. Both sides of one fit in the first-level cache, even as f64.
pub(crate) const BLOCK: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BlockBits(pub [u64; BLOCK / 64]);

impl BlockBits {
    pub const EMPTY: Self = Self([0; BLOCK / 64]);

    /// The bits of one word that lie within `range`.
    #[inline(always)]
    fn window(word: usize, range: &Range<usize>) -> u64 {
        let below = |place: usize| u64::MAX.unbounded_shl(place.saturating_sub(64 * word) as u32);
        below(range.start) & !below(range.end)
    }

    pub fn of(range: Range<usize>) -> Self {
        let mut bits = Self::EMPTY;
        bits.insert_range(range);
        bits
    }

    pub fn insert(&mut self, at: usize) {
        self.0[at / 64] |= 1 << (at % 64);
    }

    pub fn insert_range(&mut self, range: Range<usize>) {
        for word in range.start / 64..range.end.div_ceil(64) {
            self.0[word] |= Self::window(word, &range);
        }
    }

    #[inline(always)]
    pub fn has(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    #[inline(always)]
    pub fn count_within(&self, range: Range<usize>) -> u64 {
        let words = range.start / 64..range.end.div_ceil(64);
        words.map(|word| u64::from((self.0[word] & Self::window(word, &range)).count_ones())).sum()
    }

    /// The set bits, from the lowest.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        let mut bits = self.0[0];
        std::iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *self.0.get(word)?;
            }
            let at = 64 * word + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(at)
        })
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $combine:expr) => {
        impl $trait for BlockBits {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| $combine(self.0[word], other.0[word])))
            }
        }
    };
}

operator!(BitOr, bitor, |left: u64, right: u64| left | right);
operator!(BitAnd, bitand, |left: u64, right: u64| left & right);
operator!(Sub, sub, |left: u64, right: u64| left & !right);
