//! Searches among the elements: those with the largest errors, and the next that matches.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::metric::Metric;
use super::shortlist::Shortlist;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Point;
use crate::progress::Progress;
use crate::scan::{BLOCK, Block, Judge, Scan, Search};
use crate::simd::dispatch;
use crate::tensor::{Tile, unravel};

/// A search for a match reads this many elements first, and twice as many each time after.
const FIRST_STRETCH: usize = 1 << 16;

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
    let pair = &judged.pair;
    let judge = Judge::new(&judged.criteria);
    let puts_failures_first = metric == Metric::PastBound;
    let rank = |fails: bool, key: u32| u64::from(fails && puts_failures_first) << 32 | u64::from(key);
    let no_error = rank(false, ordered(if puts_failures_first { f32::NEG_INFINITY } else { 0.0 }));
    // Each part of the scan tells the others how low a rank is no longer of use.
    let floor = AtomicU64::new(no_error + 1);
    let visit = |list: &mut Shortlist<bool>, block: &Block| {
        let mut values = [0.0; BLOCK];
        metric.fill(block, &judged.criteria, judged.is_all_finite(), &mut values);
        let values = &values[..block.len()];
        let failures = judge.failures(block) | block.strays;
        let top = dispatch!(block.level, _ => values.iter().fold(0, |top, &value| top.max(ordered(value))));
        let least = floor.load(Relaxed);
        let highest = rank(!failures.is_empty(), top);
        // A block's first element has its lowest offset.
        if highest < least || !list.may_keep(highest, block.offset(0)) {
            return;
        }
        for (at, &value) in values.iter().enumerate() {
            let fails = failures.has(at);
            let rank = rank(fails, ordered(value));
            if rank >= least && list.may_keep(rank, block.offset(at)) {
                list.add(rank, block.offset(at), fails);
            }
        }
        floor.fetch_max(list.least_rank().unwrap_or(0), Relaxed);
    };
    let list =
        Scan::window(pair, window, progress).fold(|| Shortlist::new(limit), visit, Shortlist::merge)?;
    let ranked = list.into_sorted().map(|(offset, fails)| {
        let index = unravel(offset, pair.shape());
        Ok(Ranked { point: pair.point(&index)?, index, fails })
    });
    ranked.collect()
}

/// The offset of the first element within a search that is compared and matches, or backward the last.
pub(crate) fn next_match(judged: &JudgedPair, search: &Search, progress: &Progress) -> Result<Option<usize>> {
    let judge = Judge::new(&judged.criteria);
    let nearer = if search.backward { usize::max } else { usize::min };
    let keep_nearer = |nearest: &mut Option<usize>, other: Option<usize>| {
        *nearest = nearest.iter().copied().chain(other).reduce(nearer);
    };
    let visit = |nearest: &mut Option<usize>, block: &Block| {
        let mut matches = (block.inside() - judge.failures(block)).iter();
        let at = if search.backward { matches.last() } else { matches.next() };
        keep_nearer(nearest, at.map(|at| block.offset(at)));
    };
    let mut rest = search.within.clone();
    let mut len = FIRST_STRETCH;
    let mut nearest = None;
    while nearest.is_none() && !rest.is_empty() {
        len = len.min(rest.len());
        let stretch = if search.backward { rest.end - len..rest.end } else { rest.start..rest.start + len };
        rest = if search.backward { rest.start..stretch.start } else { stretch.end..rest.end };
        for piece in Tile::whole(judged.pair.shape()).pieces(stretch) {
            let found = Scan::window(&judged.pair, piece, progress).fold(|| None, visit, keep_nearer)?;
            keep_nearer(&mut nearest, found);
        }
        len *= 2;
    }
    Ok(nearest)
}
