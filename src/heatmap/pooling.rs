//! Adds the elements of a scan's blocks to the totals of their pixels.

use std::ops::{Add, Range};
use std::sync::Mutex;

use super::grid::Grid;
use crate::error::Result;
use crate::rule::ResolvedCriteria;
use crate::scan::{BLOCK, Block, BlockBits, Scan};
use crate::simd::dispatch;
use crate::tensor::DType;

/// From this many elements to a pixel, counting their bits at once beats adding them one by one.
const LONG_RUN: usize = 8;
/// The pixels that all threads together may keep totals for. With up to 32 bytes each, that is 128 MiB.
const PIXEL_BUDGET: usize = 1 << 22;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pooling {
    /// The value of the largest size.
    #[default]
    Max,
    Mean,
}

/// As [`Scan::fold`], but with totals for each thread, not for each part of the scan. A map in real
/// pixels is too large to clear and merge that often, and the order of its sums does not show.
pub(super) fn fold_by_thread<T: Send>(
    scan: &Scan,
    pixels: usize,
    start: impl Fn() -> T + Sync,
    visit: impl Fn(&mut T, &Block) + Sync,
    merge: impl Fn(&mut T, T),
) -> Result<T> {
    let copies = (PIXEL_BUDGET / pixels.max(1)).clamp(1, rayon::current_num_threads());
    let totals: Vec<Mutex<Option<T>>> = (0..copies).map(|_| Mutex::new(None)).collect();
    let visit_own = |(): &mut (), block: &Block| {
        let own = &totals[rayon::current_thread_index().unwrap_or(0) % copies];
        visit(own.lock().expect("a panic ends the program").get_or_insert_with(&start), block);
    };
    scan.fold(|| (), visit_own, |(), ()| ())?;
    let mut used = totals.into_iter().filter_map(|own| own.into_inner().expect("a panic ends the program"));
    let mut all = used.next().unwrap_or_else(&start);
    for other in used {
        merge(&mut all, other);
    }
    Ok(all)
}

pub(super) fn merge_with<T: Copy>(totals: &mut [T], others: &[T], combine: impl Fn(T, T) -> T) {
    for (total, &other) in totals.iter_mut().zip(others) {
        *total = combine(*total, other);
    }
}

pub(super) fn add_each<T: Copy + Add<Output = T>>(totals: &mut [T], others: &[T]) {
    merge_with(totals, others, T::add);
}

/// Whether a pair's values may lie outside the range of f32, in which the others are pooled for speed.
pub(super) fn is_wide(criteria: &ResolvedCriteria) -> bool {
    criteria.types.either(|dtype| matches!(dtype, DType::F64 | DType::C128))
}

/// Adds `values` to the sums of their pixels.
pub(super) fn pool_sum(grid: &Grid, block: &Block, values: &[f32], sums: &mut [f64]) {
    #[inline(always)]
    fn add(sum: f64, run: &[f32]) -> f64 {
        // The compiler may not reorder a sum of floats, so the lanes are spelled out.
        let (groups, rest) = run.as_chunks::<8>();
        let sum = rest.iter().fold(sum, |sum, &value| sum + f64::from(value));
        if groups.is_empty() {
            return sum;
        }
        let mut lanes = [0.0; 8];
        for group in groups {
            lanes = std::array::from_fn(|lane| lanes[lane] + f64::from(group[lane]));
        }
        sum + lanes.iter().sum::<f64>()
    }
    grid.pool(block, values, sums, add);
}

/// Adds each `SPAN` values to the next total, and returns how many totals that was.
#[inline(always)]
fn add_short_runs<const SPAN: usize, T: Copy, V>(
    values: &[V],
    totals: &mut [T],
    add: &impl Fn(T, &[V]) -> T,
) -> usize {
    let (runs, _) = values.as_chunks::<SPAN>();
    for (total, run) in totals.iter_mut().zip(runs) {
        *total = add(*total, run);
    }
    runs.len()
}

/// Adds each `span` values to a total, `stride` totals apart.
#[inline(always)]
fn add_runs<T: Copy, V>(
    values: &[V],
    span: usize,
    totals: &mut [T],
    stride: usize,
    add: &impl Fn(T, &[V]) -> T,
) {
    // A short run is quick only where the compiler knows its length.
    let done = match (span, stride) {
        (1, 1) => add_short_runs::<1, T, V>(values, totals, add),
        (2, 1) => add_short_runs::<2, T, V>(values, totals, add),
        (4, 1) => add_short_runs::<4, T, V>(values, totals, add),
        (8, 1) => add_short_runs::<8, T, V>(values, totals, add),
        (16, 1) => add_short_runs::<16, T, V>(values, totals, add),
        _ => 0,
    };
    let mut pixel = done * stride;
    for run in values[done * span..].chunks(span) {
        totals[pixel] = add(totals[pixel], run);
        pixel += stride;
    }
}

/// Adds the `bits` in each `span` of `places` to a count, `stride` counts apart.
#[inline(always)]
fn count_runs(bits: &BlockBits, mut places: Range<usize>, span: usize, counts: &mut [u64], stride: usize) {
    let mut pixel = 0;
    // On a screen of real pixels, a run is often one byte of the bits.
    if (span, stride) == (8, 1) && places.start.is_multiple_of(8) {
        let bytes = bits.0.map(u64::to_le_bytes);
        let whole = &bytes.as_flattened()[places.start / 8..places.end / 8];
        for (count, byte) in counts.iter_mut().zip(whole) {
            *count += u64::from(byte.count_ones());
        }
        pixel = whole.len();
        places.start += 8 * whole.len();
    }
    for start in places.clone().step_by(span) {
        counts[pixel] += bits.count_within(start..places.end.min(start + span));
        pixel += stride;
    }
}

/// 1 for each element in `bits`, and 0 for the others.
#[inline(always)]
fn flags_of(bits: &BlockBits) -> [u32; BLOCK] {
    let mut flags = [0; BLOCK];
    let halves: [u32; BLOCK / 32] = std::array::from_fn(|nth| (bits.0[nth / 2] >> (nth % 2 * 32)) as u32);
    for (flags, half) in flags.as_chunks_mut::<32>().0.iter_mut().zip(halves) {
        for (bit, flag) in flags.iter_mut().enumerate() {
            *flag = (half >> bit) & 1;
        }
    }
    flags
}

impl Grid {
    /// Calls `visit` for each stretch of a block that moves along one axis only. It gets the first pixel,
    /// the stride to the next, the places that a whole pixel spans, and the stretch's places.
    #[inline(always)]
    fn stretches(&self, block: &Block, mut visit: impl FnMut(usize, usize, usize, Range<usize>)) {
        let cuts = self.cuts();
        let Some(inner) = cuts.into_iter().flatten().max_by_key(|cut| cut.axis) else {
            return visit(0, 1, block.len(), 0..block.len());
        };
        let tile = block.tile;
        let unit: usize = tile.extent[inner.axis + 1..].iter().product();
        let span = unit << inner.shift;
        let period = unit * inner.period;
        let skipped = unit * (tile.origin[inner.axis] - inner.origin);
        tile.rows(
            inner.axis,
            block.positions.clone(),
            #[inline(always)]
            |outer, within, row| {
                let others = cuts.iter().flatten().filter(|cut| cut.axis < inner.axis);
                let base: usize = others.map(|cut| cut.place_of(outer[cut.axis]) * cut.stride).sum();
                let end = row.end - block.positions.start;
                let mut at = row.start - block.positions.start;
                let mut phase = skipped + within;
                if phase >= period {
                    phase %= period;
                }
                while at < end {
                    let (place, into) = if phase == 0 { (0, 0) } else { (phase / span, phase % span) };
                    // A pixel that is entered in its middle is a stretch of its own.
                    let reach = if into == 0 { period - phase } else { (span - into).min(period - phase) };
                    let len = reach.min(end - at);
                    visit(base + place * inner.stride, inner.stride, span, at..at + len);
                    at += len;
                    phase = if phase + len == period { 0 } else { phase + len };
                }
            },
        );
    }

    /// Adds a block's `values` to the `totals` of their pixels.
    #[inline(always)]
    pub fn pool<T: Copy, V>(
        &self,
        block: &Block,
        values: &[V],
        totals: &mut [T],
        add: impl Fn(T, &[V]) -> T,
    ) {
        dispatch!(block.level, _ => self.stretches(
            block,
            #[inline(always)]
            |pixel, stride, span, places| add_runs(&values[places], span, &mut totals[pixel..], stride, &add),
        ));
    }

    /// Adds the elements in `bits` to the `counts` of their pixels.
    pub fn count(&self, block: &Block, bits: BlockBits, counts: &mut [u64]) {
        if bits.is_empty() {
            return;
        }
        let add = |count: u64, run: &[u32]| count + u64::from(run.iter().sum::<u32>());
        if self.span_in(block) < LONG_RUN {
            let flags = dispatch!(block.level, _ => flags_of(&bits));
            return self.pool(block, &flags[..block.len()], counts, add);
        }
        dispatch!(block.level, _ => self.stretches(
            block,
            #[inline(always)]
            |pixel, stride, span, places| {
                count_runs(&bits, places, span, &mut counts[pixel..], stride);
            },
        ));
    }

    /// How many neighbours in a block share a pixel, at most.
    fn span_in(&self, block: &Block) -> usize {
        let inner = self.cuts().into_iter().flatten().max_by_key(|cut| cut.axis);
        inner.map_or(BLOCK, |inner| {
            block.tile.extent[inner.axis + 1..].iter().product::<usize>() << inner.shift
        })
    }

    /// Calls `visit` with the pixel and the place of each element of a block.
    pub fn each_element(&self, block: &Block, mut visit: impl FnMut(usize, usize)) {
        self.stretches(block, |pixel, stride, span, places| {
            for (nth, at) in places.enumerate() {
                visit(pixel + nth / span * stride, at);
            }
        });
    }
}
