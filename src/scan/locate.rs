//! Finds mismatches in index order, reading no further than it must.

use std::ops::Range;

use super::{Block, Bounds, Judge, Scan, Suspects};
use crate::error::Result;
use crate::load::{Pair, Point};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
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
    let suspects = Suspects::new(bounds.filter(|_| pair.region.is_none()), &judge);
    let wanted = |span| suspects.include(span);
    let scan = Scan::new(pair, progress).spans(suspects.span_len).only(&wanted);
    let rank = |offset: usize| if search.backward { usize::MAX - offset } else { offset };
    let trim = |found: &mut Vec<Point>| {
        found.sort_by_key(|point| rank(point.offset));
        found.truncate(search.limit);
    };
    let visit = |found: &mut Vec<Point>, block: &Block| {
        let places = (judge.failures(block) | block.strays).iter();
        let places = places.filter(|&at| search.within.contains(&block.offset(at)));
        found.extend(
            places.take(if search.backward { usize::MAX } else { search.limit }).map(|at| block.point(at)),
        );
        if found.len() / 2 > search.limit {
            trim(found);
        }
    };

    let (mut found, count) = (Vec::<Point>::new(), scan.tiling().count());
    let mut rounds: Vec<_> =
        (0..count).step_by(TILES_PER_ROUND).map(|first| first..count.min(first + TILES_PER_ROUND)).collect();
    if search.backward {
        rounds.reverse();
    }
    for round in rounds {
        let tiles = round.clone().map(|number| scan.tiling().tile(number));
        let ends =
            tiles.flat_map(|tile| [0, tile.len() - 1].map(|position| tile.offset_of(position, pair.shape())));
        let (low, high) =
            ends.fold((usize::MAX, 0), |(low, high), offset| (low.min(offset), high.max(offset)));
        let beaten = found.len() == search.limit
            && found.last().is_none_or(|last| rank(last.offset) < rank(low).min(rank(high)));
        if !beaten && low < search.within.end && high >= search.within.start {
            found.extend(scan.fold_tiles(round, &Vec::new, &visit, &|found, later| {
                found.extend(later);
                trim(found);
            })?);
            trim(&mut found);
        }
    }
    for point in found.iter_mut().filter(|_| pair.region.is_some()) {
        point.actual = pair.actual.get(&unravel(point.offset, pair.shape()))?.0;
    }
    Ok(found)
}
