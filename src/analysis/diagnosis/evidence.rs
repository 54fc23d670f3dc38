//! What all detectors share.

use std::cell::OnceCell;
use std::ops::Deref;

use super::errors::{Errors, Rounding, SizedPoint};
use super::subject::Subject;
use super::zone::{self, Confinement, Strength, Zone};
use crate::analysis::sample::{Sample, SampledPoint, chance};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{Block, Judge, Scan, Suspects};
use crate::tensor::{Tile, unravel};
use crate::text::{bracketed, figure};

/// Of more mismatches than this, an even sample is kept.
const MOST_MISMATCHES_KEPT: u64 = 1 << 15;
/// With more mismatches than this, a share of the spans is enough to sample them from.
const MOST_MISMATCHES_VISITED: f64 = (1 << 22) as f64;
/// The most elements in a window.
const WINDOW_LEN: usize = 1 << 17;
/// A window cuts rows only if they are longer than this.
const WINDOW_ROW_LEN: usize = 1 << 12;

/// A box of the pair with all its elements, for patterns among neighbours. A small pair fits whole.
pub(super) struct Window<'a> {
    pub tile: &'a Tile,
    /// In the tile's order. Those that are masked or not finite are NaN, and not live.
    pub points: &'a [SizedPoint],
}

pub(super) struct Evidence<'a> {
    pub judged: &'a JudgedPair,
    pub errors: Errors,
    /// Where the large errors lie, if they keep to a part of the tensor.
    pub confinement: Option<Confinement>,
    pub progress: &'a Progress,
    sampled_mismatches: OnceCell<Vec<SampledPoint>>,
    /// It has no points of its own where the sample is that window already.
    window: OnceCell<(Tile, Option<Vec<SizedPoint>>)>,
}

impl Deref for Evidence<'_> {
    type Target = Errors;

    fn deref(&self) -> &Errors {
        &self.errors
    }
}

impl<'a> Evidence<'a> {
    pub fn gather(
        judged: &'a JudgedPair,
        sample: &Sample,
        rounding: Rounding,
        progress: &'a Progress,
    ) -> Result<Self> {
        let errors = Errors::of(judged, sample, rounding, progress)?;
        let confinement = zone::search(&errors, judged.pair.shape());
        Ok(Self {
            judged,
            errors,
            confinement,
            progress,
            sampled_mismatches: OnceCell::new(),
            window: OnceCell::new(),
        })
    }

    pub fn pair(&self) -> &'a Pair<'static> {
        &self.judged.pair
    }

    pub fn shape(&self) -> &'a [usize] {
        self.judged.pair.shape()
    }

    pub fn index(&self, offset: usize) -> Vec<usize> {
        unravel(offset, self.shape())
    }

    pub fn is_boolean(&self) -> bool {
        self.judged.criteria.types.are_boolean()
    }

    /// The zone that holds the large errors, if it is beyond doubt.
    pub fn clear_zone(&self) -> Option<&Zone> {
        self.confinement.as_ref().filter(|found| found.strength == Strength::Clear).map(|found| &found.zone)
    }

    fn fold_mismatches<T: Default + Send>(
        &self,
        share_of_spans: f64,
        visit: impl Fn(&mut T, SampledPoint) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> Result<T> {
        if self.judged.mismatches() == 0 {
            return Ok(T::default());
        }
        let judge = Judge::new(&self.judged.criteria);
        let suspects = Suspects::new(self.judged.bounds.as_ref(), &judge);
        let wanted = |span| suspects.include(span) && chance(span) < share_of_spans;
        let visit = |found: &mut T, block: &Block| {
            let failures = judge.failures(block);
            block.with_f64(|e, a| {
                block.each_offset(failures, |at, offset| {
                    let mismatch = SampledPoint { offset, e: e[at], a: a[at] };
                    if mismatch.is_finite() {
                        visit(found, mismatch);
                    }
                });
            });
        };
        Scan::new(self.pair(), self.progress).spans(suspects.span_len).only(&wanted).fold(
            T::default,
            visit,
            merge,
        )
    }

    /// The finite mismatches under the user's criteria: all of them, or an even sample.
    pub fn sampled_mismatches(&self) -> Result<&[SampledPoint]> {
        if let Some(found) = self.sampled_mismatches.get() {
            return Ok(found);
        }
        let total = self.judged.mismatches() as f64;
        let share_of_spans = (MOST_MISMATCHES_VISITED / total).min(1.0);
        let odds = MOST_MISMATCHES_KEPT as f64 / total / share_of_spans;
        let keep = |kept: &mut Vec<SampledPoint>, mismatch: SampledPoint| {
            if chance(mismatch.offset) < odds {
                kept.push(mismatch);
            }
        };
        let found = self.fold_mismatches(share_of_spans, keep, |kept, later| kept.extend(later))?;
        Ok(self.sampled_mismatches.get_or_init(|| found))
    }

    /// Counts the finite mismatches that pass `test`, over the whole pair.
    pub fn count_mismatches(&self, test: impl Fn(&SampledPoint) -> bool + Sync) -> Result<u64> {
        if self.judged.mismatches() <= MOST_MISMATCHES_KEPT {
            return Ok(self.sampled_mismatches()?.iter().filter(|mismatch| test(mismatch)).count() as u64);
        }
        let visit = |count: &mut u64, mismatch: SampledPoint| *count += u64::from(test(&mismatch));
        self.fold_mismatches(1.0, visit, |count, later| *count += later)
    }

    pub fn of_the_mismatches(&self, count: u64) -> Subject {
        Subject::mismatches(count, self.judged.mismatches())
    }

    /// The subject of a sentence about the elements that pass `test`. It counts the mismatches among them,
    /// unless the tolerance lets them pass.
    pub fn subject(&self, test: impl Fn(&SampledPoint) -> bool + Sync) -> Result<Subject> {
        Ok(match self.count_mismatches(test)? {
            0 => Subject::large_errors(),
            count => self.of_the_mismatches(count),
        })
    }

    /// `At [3, 4], expected is 1 and actual 2.`
    pub fn example(&self, point: &SizedPoint) -> String {
        let place = bracketed(&self.index(point.offset));
        format!("At {place}, expected is {} and actual {}.", figure(point.e), figure(point.a))
    }

    /// Scans another pair under the same criteria.
    pub fn scan_other(&self, pair: Pair<'static>) -> Result<JudgedPair> {
        let criteria = ResolvedCriteria { types: pair.types(), ..self.judged.criteria.clone() };
        JudgedPair::first_scan(pair, criteria, None, self.progress)
    }

    /// A box around the middle one of the large errors.
    fn window_tile(&self) -> Tile {
        let shape = self.shape();
        let middle = self.large.points.get(self.large.points.len() / 2);
        let centre = self.index(middle.map_or(0, |point| point.offset));
        let mut tile = Tile::point(&centre);
        for axis in (0..shape.len()).rev() {
            let before: usize = shape[..axis].iter().product();
            let room = match tile.len() {
                1 => WINDOW_ROW_LEN.max(WINDOW_LEN / before),
                len => (WINDOW_LEN / len).max(1),
            };
            // A power of two keeps the window aligned with a kernel's tiles.
            tile.extent[axis] = if shape[axis] <= room { shape[axis] } else { 1 << room.ilog2() };
            tile.origin[axis] = centre[axis] / tile.extent[axis] * tile.extent[axis];
            tile.origin[axis] = tile.origin[axis].min(shape[axis] - tile.extent[axis]);
        }
        tile
    }

    fn read_window(&self, tile: &Tile) -> Result<Vec<SizedPoint>> {
        let pair = self.pair();
        let expected = pair.expected.read_f64(tile, 0..tile.len())?;
        let actual = pair.actual.read_f64(tile, 0..tile.len())?;
        let compared = pair.read_compared(tile, 0..tile.len())?;
        let point = |at: usize| {
            let offset = tile.offset_of(at, pair.shape());
            match compared[at] && expected[at].is_finite() && actual[at].is_finite() {
                true => self.sized(offset, expected[at], actual[at]),
                false => SizedPoint { offset, e: f64::NAN, a: f64::NAN, per_unit: 0.0 },
            }
        };
        Ok((0..tile.len()).map(point).collect())
    }

    pub fn window(&self) -> Result<Window<'_>> {
        let (tile, points) = match self.window.get() {
            Some(window) => window,
            None if self.points.len() == self.pair().len() => {
                self.window.get_or_init(|| (Tile::whole(self.shape()), None))
            }
            None => {
                let tile = self.window_tile();
                let points = self.read_window(&tile)?;
                self.window.get_or_init(|| (tile, Some(points)))
            }
        };
        Ok(Window { tile, points: points.as_deref().unwrap_or(&self.points) })
    }
}
