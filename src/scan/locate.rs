//! Finds mismatches in index order, reading no further than it must.

use std::ops::Range;

use super::{Block, Bounds, Judge, Scan, SpansToJudge};
use crate::error::Result;
use crate::load::{Pair, Point};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::sort::Sort;
use crate::tensor::unravel;

/// Tiles are searched this many at a time, on all cores.
const TILES_PER_ROUND: usize = 32;

/// Which mismatches to find.
pub(crate) struct Search {
    /// Flat offsets.
    pub within: Range<usize>,
    pub backward: bool,
    pub limit: usize,
}

impl Search {
    /// The place of a flat offset in the order of the search.
    fn rank(&self, offset: usize) -> usize {
        if self.backward { usize::MAX - offset } else { offset }
    }

    fn keep_earliest(&self, found: &mut Vec<Point>) {
        found.order_by_key(|point| self.rank(point.offset));
        found.truncate(self.limit);
    }

    /// Whether an element from `lowest` to `highest` could still belong among `found`, which is sorted.
    fn may_find(&self, lowest: usize, highest: usize, found: &[Point]) -> bool {
        let earliest = self.rank(lowest).min(self.rank(highest));
        let is_complete =
            found.len() == self.limit && found.last().is_none_or(|last| self.rank(last.offset) < earliest);
        !is_complete && lowest < self.within.end && highest >= self.within.start
    }
}

/// The lowest and the highest flat offset in one of a scan's tiles.
fn offsets_of(number: usize, scan: &Scan, shape: &[usize]) -> (usize, usize) {
    let tile = scan.tiling().tile(number);
    (tile.offset_of(0, shape), tile.offset_of(tile.len() - 1, shape))
}

/// The first mismatches, or with `backward` the last, in the order found. Strays outside a region are
/// included, and show expected as 0.
pub(crate) fn locate(
    pair: &Pair,
    criteria: &ResolvedCriteria,
    bounds: Option<&Bounds>,
    search: &Search,
    progress: &Progress,
) -> Result<Vec<Point>> {
    let judge = Judge::new(criteria);
    // Bounds know nothing of strays.
    let to_judge = SpansToJudge::new(bounds.filter(|_| pair.region.is_none()), &judge);
    let wanted = |span| to_judge.include(span);
    let scan = Scan::new(pair, progress).spans(to_judge.span_len).only(&wanted);
    let visit = |found: &mut Vec<Point>, block: &Block| {
        if block.offset(0) >= search.within.end || block.offset(block.len() - 1) < search.within.start {
            return;
        }
        let failures = judge.failures(block) | block.strays;
        let places = failures.iter().filter(|&at| search.within.contains(&block.offset(at)));
        let enough = if search.backward { usize::MAX } else { search.limit };
        found.extend(places.take(enough).map(|at| block.point(at)));
        // Sorting only once the list has doubled keeps the cost in proportion to what is found.
        if found.len() / 2 > search.limit {
            search.keep_earliest(found);
        }
    };
    let merge = |found: &mut Vec<Point>, later: Vec<Point>| {
        found.extend(later);
        search.keep_earliest(found);
    };

    let tiles = scan.tiling().count();
    let mut rounds: Vec<_> =
        (0..tiles).step_by(TILES_PER_ROUND).map(|first| first..tiles.min(first + TILES_PER_ROUND)).collect();
    if search.backward {
        rounds.reverse();
    }
    let mut found = Vec::new();
    for round in rounds {
        let is_wanted = |&tile: &usize| {
            let (lowest, highest) = offsets_of(tile, &scan, pair.shape());
            search.may_find(lowest, highest, &found)
        };
        if let (Some(first), Some(last)) = (round.clone().find(is_wanted), round.rev().find(is_wanted)) {
            merge(&mut found, scan.fold_tiles(first..last + 1, &Vec::new, &visit, &merge)?);
        }
    }
    if pair.region.is_some() {
        // A block holds zeros in the place of strays.
        for point in &mut found {
            point.actual = pair.actual.get(&unravel(point.offset, pair.shape()))?.0;
        }
    }
    Ok(found)
}
