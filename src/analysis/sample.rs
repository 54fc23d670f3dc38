//! A fixed, scattered sample of a pair's finite values: all of them, for a small pair.

use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::{Block, BlockBits, Scan};

/// Up to about this many elements are sampled.
pub(super) const SAMPLE_LEN: usize = 1 << 17;
/// A quick sample has up to this many. It is enough to show that errors have no pattern.
const QUICK_LEN: usize = 1 << 13;
/// A large pair is sampled thinly, over this many times more blocks than would fill the sample.
const THINNING: usize = 8;

/// A number in 0..1 that depends on `key` alone, so that every run picks the same elements.
#[inline]
pub(super) fn chance(key: usize) -> f64 {
    let mixed = (key as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as i64 as f64 / (1_u64 << 53) as f64
}

/// One element of a pair.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SampledPoint {
    pub offset: usize,
    pub e: f64,
    pub a: f64,
}

impl SampledPoint {
    #[inline]
    pub fn error(&self) -> f64 {
        (self.a - self.e).abs()
    }

    /// Zeros that stayed zero, as after a ReLU or a mask, say nothing about rounding.
    pub fn is_live(&self) -> bool {
        self.e != 0.0 || self.a != 0.0
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.e.is_finite() && self.a.is_finite()
    }
}

/// The compared elements of a block that the sample takes: one from each group of `every` offsets.
fn picked(block: &Block, every: usize) -> BlockBits {
    let inside = block.inside();
    if every == 1 {
        return inside;
    }
    let pick_of = |group: usize| group * every + (chance(group) * every as f64) as usize;
    let mut picked = BlockBits::default();
    let (first, last) = (block.offset(0), block.offset(block.len() - 1));
    if last - first == block.len() - 1 {
        let offsets =
            (first / every..=last / every).map(pick_of).filter(|offset| (first..=last).contains(offset));
        offsets.map(|offset| offset - first).filter(|&at| inside.has(at)).for_each(|at| picked.insert(at));
    } else {
        let is_picked = |offset: usize| pick_of(offset / every) == offset;
        inside.iter().filter(|&at| is_picked(block.offset(at))).for_each(|at| picked.insert(at));
    }
    picked
}

pub(crate) struct Sample {
    pub spots: Vec<SampledPoint>,
    /// How many elements of the pair each spot stands for.
    pub weight: f64,
}

impl Sample {
    pub fn of(pair: &Pair, progress: &Progress) -> Result<Self> {
        Self::of_len(SAMPLE_LEN, pair, progress)
    }

    /// A smaller sample, where the usual one would take all of a pair and cost far more than its scan.
    pub fn quick(pair: &Pair, progress: &Progress) -> Result<Self> {
        let is_worth_it = (2 * QUICK_LEN..=SAMPLE_LEN).contains(&pair.len());
        Self::of_len(if is_worth_it { QUICK_LEN } else { SAMPLE_LEN }, pair, progress)
    }

    fn of_len(len: usize, pair: &Pair, progress: &Progress) -> Result<Self> {
        let of_blocks = ((SAMPLE_LEN * THINNING) as f64 / pair.len() as f64).min(1.0);
        let wanted = |span| chance(span) < of_blocks;
        // One offset is taken from each group of this many.
        let every = pair.len().min(SAMPLE_LEN * THINNING).div_ceil(len).max(1);
        let (spots, seen) = Scan::new(pair, progress).only(&wanted).fold(
            || (Vec::with_capacity(if pair.len() <= SAMPLE_LEN { pair.len() } else { 0 }), 0),
            |(spots, seen), block| {
                *seen += block.len();
                block.with_f64(|e, a| {
                    block.each_offset(picked(block, every), |at, offset| {
                        let spot = SampledPoint { offset, e: e[at], a: a[at] };
                        spots.extend(spot.is_finite().then_some(spot));
                    });
                });
            },
            |(spots, seen), later| {
                spots.extend(later.0);
                *seen += later.1;
            },
        )?;
        Ok(Self { spots, weight: (pair.len() as f64 / seen.max(1) as f64 * every as f64).max(1.0) })
    }

    pub fn is_whole(&self) -> bool {
        self.weight == 1.0
    }

    /// The median of the sizes of expected that are not zero.
    pub fn typical_size(&self) -> f64 {
        quantile(self.spots.iter().map(|spot| spot.e.abs()).filter(|&size| size > 0.0), 0.5)
    }
}

/// The value that `share` of `values` do not exceed, or 0 if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f64 * share).round() as usize, f64::total_cmp).1
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

pub(crate) fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value)).sqrt()
}

/// The share of `items` that pass `test`.
pub(super) fn share<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> f64 {
    mean(items.into_iter().map(|item| f64::from(test(item))))
}
