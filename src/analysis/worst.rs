//! The elements with the largest errors.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::Metric;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Point;
use crate::progress::Progress;
use crate::scan::{BLOCK, Judge, Scan};
use crate::tensor::{Tile, unravel};

pub(crate) struct Ranked {
    pub point: Point,
    pub index: Vec<usize>,
    pub fails: bool,
}

/// Orders floats as whole numbers, with every NaN on top.
#[inline(always)]
fn ordered(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_nan() { u32::MAX } else { bits ^ ((bits as i32 >> 31) as u32 | 1 << 31) }
}

/// Up to `limit` elements of `window` that differ or fail, worst first. When ranked by how far past
/// the bound they are, those that fail come before those that a rule's oddity lets pass.
pub(crate) fn worst(
    judged: &JudgedPair,
    window: Tile,
    metric: Metric,
    limit: usize,
    progress: &Progress,
) -> Result<Vec<Ranked>> {
    let (pair, judge) = (&judged.pair, Judge::new(&judged.criteria));
    let failing_first = metric == Metric::PastBound;
    let no_error = u64::from(ordered(if failing_first { f32::NEG_INFINITY } else { 0.0 }));
    // What any one part has `limit` elements above, no part needs.
    let floor = AtomicU64::new(no_error + 1);
    type Found = Vec<(u64, usize, bool)>;
    let trim = |found: &mut Found| {
        found.sort_unstable_by_key(|&(rank, offset, _)| (!rank, offset));
        found.truncate(limit);
        found.get(limit - 1).map_or(0, |&(rank, ..)| {
            floor.fetch_max(rank, Relaxed);
            rank + 1
        })
    };
    let (mut found, _) = Scan::window(pair, window, progress).fold(
        || (Found::new(), 0),
        |(found, own_floor), block| {
            let mut values = [0.0; BLOCK];
            metric.fill(block, &judged.criteria, judged.is_all_finite(), &mut values);
            let failures = judge.failures(block) | block.strays;
            let rank = |fails: bool, key: u32| u64::from(fails && failing_first) << 32 | u64::from(key);
            let top = dispatch!(block.level, _ => values[..block.len()].iter().fold(0, |top, &v| top.max(ordered(v))));
            let least = floor.load(Relaxed).max(*own_floor);
            if rank(!failures.is_empty(), top) < least {
                return;
            }
            let ranks = (0..block.len()).map(|at| (rank(failures.has(at), ordered(values[at])), at));
            found.extend(ranks.filter(|&(rank, _)| rank >= least).map(|(rank, at)| (rank, block.offset(at), failures.has(at))));
            if found.len() >= 2 * limit {
                *own_floor = trim(found);
            }
        },
        |(found, _), (later, _)| {
            found.extend(later);
            trim(found);
        },
    )?;
    trim(&mut found);
    let ranked = found.into_iter().map(|(_, offset, fails)| {
        let index = unravel(offset, pair.shape());
        Ok(Ranked { point: pair.point(&index)?, index, fails })
    });
    ranked.collect()
}
