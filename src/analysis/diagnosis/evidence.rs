//! A pair with its measured errors, and the ways to count over all of it.

use std::cell::OnceCell;
use std::ops::Deref;
use std::sync::Arc;

use super::errors::{Errors, Rounding, SizedPoint};
use crate::analysis::sample::{SAMPLE_LEN, Sample, SampledPoint};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{Block, Judge, Scan, SpansToJudge};
use crate::tensor::{Tile, unravel};
use crate::text::{bracketed, figure};

/// A window cuts rows only if they are longer than this, which leaves it 32 of them.
pub(super) const WINDOW_ROW_LEN: usize = SAMPLE_LEN / 32;

/// A box of the pair with all its elements, for patterns among neighbours. A small pair fits whole.
pub(super) struct Window {
    pub tile: Tile,
    /// In the tile's order. Elements that are not compared are NaN on both sides.
    pub expected: Vec<f64>,
    pub actual: Vec<f64>,
}

/// Exact figures for the finite elements of one part of a pair.
#[derive(Clone, Copy, Default)]
pub(super) struct Counted {
    pub elements: u64,
    pub mismatches: u64,
    pub rms_error: f64,
    /// Its share of the summed squared error.
    pub share: f64,
}

pub(super) struct Evidence<'a> {
    pub judged: JudgedPair,
    pub errors: Errors,
    pub progress: &'a Progress,
    window: OnceCell<Arc<Window>>,
}

impl Deref for Evidence<'_> {
    type Target = Errors;

    fn deref(&self) -> &Errors {
        &self.errors
    }
}

impl<'a> Evidence<'a> {
    pub fn gather(
        judged: JudgedPair,
        sample: &Sample,
        rounding: Rounding,
        progress: &'a Progress,
    ) -> Result<Self> {
        let errors = Errors::of(&judged, sample, rounding, progress)?;
        Ok(Self { judged, errors, progress, window: OnceCell::new() })
    }

    /// Scans another pair under the same criteria, and measures it by the same rounding.
    pub fn of_other(&self, pair: Pair<'static>) -> Result<Self> {
        let criteria = ResolvedCriteria { types: pair.types(), ..self.judged.criteria.clone() };
        let judged = JudgedPair::first_scan(pair, criteria, None, self.progress)?;
        let sample = Sample::of(&judged.pair, self.progress)?;
        Self::gather(judged, &sample, self.rounding.clone(), self.progress)
    }

    pub fn pair(&self) -> &Pair<'static> {
        &self.judged.pair
    }

    pub fn shape(&self) -> &[usize] {
        self.judged.pair.shape()
    }

    pub fn index(&self, offset: usize) -> Vec<usize> {
        unravel(offset, self.shape())
    }

    /// The index of the largest error.
    pub fn worst_index(&self) -> Option<Vec<usize>> {
        self.judged.stats.max_abs.as_ref().map(|peak| self.index(peak.offset))
    }

    /// Whether the window is all of the pair.
    pub fn is_whole(&self) -> bool {
        self.pair().len() <= SAMPLE_LEN
    }

    pub fn is_boolean(&self) -> bool {
        self.rounding.is_whole && self.judged.criteria.types.are_boolean()
    }

    /// Whether rounding could have left every error.
    pub fn is_all_rounding(&self) -> bool {
        self.is_within_rounding() && !self.has_wrong_element()
    }

    /// `At [3, 4], expected is 1 and actual 2.`
    pub fn example(&self, point: &SizedPoint) -> String {
        let place = bracketed(&self.index(point.offset));
        format!("At {place}, expected is {} and actual {}.", figure(point.e), figure(point.a))
    }

    /// Folds every compared element, finite or not. `visit` is told whether it mismatches.
    pub fn fold<T: Default + Send>(
        &self,
        visit: impl Fn(&mut T, SampledPoint, bool) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> Result<T> {
        let judge = Judge::new(&self.judged.criteria);
        let visit = |folded: &mut T, block: &Block| {
            let failures = judge.failures(block);
            block.with_f64(|e, a| {
                block.each_offset(block.inside(), |at, offset| {
                    visit(folded, SampledPoint { offset, e: e[at], a: a[at] }, failures.has(at));
                });
            });
        };
        Scan::new(self.pair(), self.progress).fold(T::default, visit, merge)
    }

    /// Counts the whole pair in up to four parts. `part_of` gives an element's number.
    pub fn count_parts(&self, part_of: impl Fn(SampledPoint) -> usize + Sync) -> Result<[Counted; 4]> {
        // Errors are summed as shares of the largest, which keeps their squares finite.
        let largest = self.judged.stats.max_error();
        let parts = self.fold(
            |parts: &mut [(Counted, f64); 4], point, is_mismatch| {
                if point.is_finite() {
                    let (part, squares) = &mut parts[part_of(point)];
                    part.elements += 1;
                    part.mismatches += u64::from(is_mismatch);
                    *squares += (point.error() / largest).powi(2);
                }
            },
            |parts, later| {
                for ((part, squares), (later, later_squares)) in parts.iter_mut().zip(later) {
                    part.elements += later.elements;
                    part.mismatches += later.mismatches;
                    *squares += later_squares;
                }
            },
        )?;
        let all_squares: f64 = parts.iter().map(|(_, squares)| squares).sum();
        Ok(parts.map(|(part, squares)| Counted {
            rms_error: (squares / part.elements.max(1) as f64).sqrt() * largest,
            share: squares / all_squares,
            ..part
        }))
    }

    /// Counts the compared elements that pass `test`, over the whole pair.
    pub fn count(&self, test: impl Fn(SampledPoint) -> bool + Sync) -> Result<u64> {
        self.fold(|count, point, _| *count += u64::from(test(point)), |count, later| *count += later)
    }

    /// Counts the mismatches that pass `test`, and reads only the spans that may hold one.
    pub fn count_mismatches(&self, test: impl Fn(SampledPoint) -> bool + Sync) -> Result<u64> {
        let judge = Judge::new(&self.judged.criteria);
        let to_judge = SpansToJudge::new(self.judged.bounds.as_ref(), &judge);
        let wanted = |span| to_judge.include(span);
        let visit = |count: &mut u64, block: &Block| {
            let failures = judge.failures(block);
            block.with_f64(|e, a| {
                block.each_offset(failures, |at, offset| {
                    *count += u64::from(test(SampledPoint { offset, e: e[at], a: a[at] }));
                });
            });
        };
        let scan = Scan::new(self.pair(), self.progress).spans(to_judge.span_len).only(&wanted);
        scan.fold(|| 0, visit, |count, later| *count += later)
    }

    /// A box around the middle one of the errors that stand out, or else at the start.
    pub fn window_tile(&self) -> Tile {
        let shape = self.shape();
        if self.is_whole() {
            return Tile::whole(shape);
        }
        let mut large = self.standing_out().filter(|point| point.units() > self.level);
        let middle = large.clone().count() / 2;
        let centre = self.index(large.nth(middle).map_or(0, |point| point.offset));
        let mut tile = Tile::point(&centre);
        for axis in (0..shape.len()).rev() {
            let before: usize = shape[..axis].iter().product();
            let room = match tile.len() {
                1 => WINDOW_ROW_LEN.max(SAMPLE_LEN / before),
                len => (SAMPLE_LEN / len).max(1),
            };
            // A power of two keeps the window aligned with a kernel's tiles.
            tile.extent[axis] = if shape[axis] <= room { shape[axis] } else { 1 << room.ilog2() };
            tile.origin[axis] = centre[axis] / tile.extent[axis] * tile.extent[axis];
            tile.origin[axis] = tile.origin[axis].min(shape[axis] - tile.extent[axis]);
        }
        tile
    }

    pub fn window(&self) -> Result<Arc<Window>> {
        if let Some(window) = self.window.get() {
            return Ok(window.clone());
        }
        let (pair, tile) = (self.pair(), self.window_tile());
        let mut expected = pair.expected.read_f64(&tile, 0..tile.len())?;
        let mut actual = pair.actual.read_f64(&tile, 0..tile.len())?;
        if pair.mask.is_some() || pair.region.is_some() {
            let compared = pair.read_compared(&tile, 0..tile.len())?;
            for at in (0..tile.len()).filter(|&at| !compared[at]) {
                (expected[at], actual[at]) = (f64::NAN, f64::NAN);
            }
        }
        Ok(self.window.get_or_init(|| Arc::new(Window { tile, expected, actual })).clone())
    }

    /// Looks expected up by offset. A value that cannot be read is NaN, and the recount then reports why.
    pub fn expected_at(&self) -> Result<impl Fn(usize) -> f64 + Clone + Send + Sync + 'static> {
        let whole = if self.is_whole() { Some(self.window()?) } else { None };
        let stored = self.pair().expected.clone();
        Ok(move |offset: usize| match &whole {
            Some(window) => window.expected[offset],
            None => {
                stored.get(&unravel(offset, stored.shape())).map_or(f64::NAN, |(value, _)| value.to_f64())
            }
        })
    }
}
