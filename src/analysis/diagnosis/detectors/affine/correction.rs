//! The pair with a fit applied to expected.

use std::ops::Range;

use super::fit::{Fit, Frame, Group, Grouping};
use crate::analysis::diagnosis::altered::with_expected;
use crate::analysis::diagnosis::detectors::line::{Line, Model};
use crate::analysis::diagnosis::errors::{Rounding, SizedPoint};
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::Tile;

/// Fits each run as it is read, since a large tensor has too many to keep.
struct RunFitter {
    pair: Pair<'static>,
    rounding: Rounding,
    frame: Frame,
    model: Model,
    pivots: Option<Vec<f64>>,
    row_len: usize,
    len: usize,
}

impl RunFitter {
    /// The run that holds `offset`.
    fn run_at(&self, offset: usize) -> Range<usize> {
        let row_start = offset / self.row_len * self.row_len;
        let start = row_start + (offset - row_start) / self.len * self.len;
        start..(start + self.len).min(row_start + self.row_len)
    }

    fn corrected(&self, offsets: Range<usize>) -> Result<Vec<f64>> {
        let runs = self.run_at(offsets.start).start..self.run_at(offsets.end - 1).end;
        let whole = Tile::whole(self.pair.shape());
        let mut expected = self.pair.expected.read_f64(&whole, runs.clone())?;
        let actual = self.pair.actual.read_f64(&whole, runs.clone())?;
        let compared = self.pair.read_compared(&whole, runs.clone())?;
        let mut start = 0;
        while start < runs.len() {
            let places = start..start + self.run_at(runs.start + start).len();
            let pivot = |at: usize| self.pivots.as_ref().map_or(0.0, |pivots| pivots[at - start]);
            let mut group = Group::default();
            for at in places.clone().filter(|&at| compared[at] && (expected[at] - actual[at]).is_finite()) {
                let (e, a) = (expected[at], actual[at]);
                let per_unit = 1.0 / self.rounding.unit(self.frame.typical.max(e.abs()));
                if e != 0.0 || a != 0.0 {
                    group.add(&SizedPoint { offset: at, e, a, per_unit }, 1.0, pivot(at), &self.frame);
                }
            }
            if let Some(solution) = group.solve(self.model, &self.frame) {
                for at in places.clone() {
                    expected[at] += solution.line.at(expected[at] - pivot(at));
                }
            }
            start = places.end;
        }
        Ok(expected[offsets.start - runs.start..][..offsets.len()].to_vec())
    }
}

fn with_lines(
    pair: &Pair<'static>,
    line_at: impl Fn(usize) -> Line + Send + Sync + 'static,
) -> Pair<'static> {
    let expected = pair.expected.clone();
    with_expected(pair, move |offsets| {
        let mut values = expected.read_f64(&Tile::whole(expected.shape()), offsets.clone())?;
        for (value, offset) in values.iter_mut().zip(offsets).filter(|(value, _)| value.is_finite()) {
            *value += line_at(offset).at(*value);
        }
        Ok(values)
    })
}

pub(super) fn corrected(
    pair: &Pair<'static>,
    fit: &Fit,
    rounding: &Rounding,
    frame: &Frame,
) -> Pair<'static> {
    let mut lines = vec![Line::default(); fit.groups];
    for changed in &fit.changed {
        lines[changed.number] = changed.line;
    }
    match fit.grouping.clone() {
        Grouping::Whole => with_lines(pair, move |_| lines[0]),
        Grouping::Zone(zone) => {
            with_lines(pair, move |offset| if zone.holds(offset) { lines[0] } else { Line::default() })
        }
        Grouping::Slices(axis) => with_lines(pair, move |offset| lines[axis.place(offset)]),
        Grouping::Runs { row_len, len } => {
            let fitter = RunFitter {
                pair: pair.clone(),
                rounding: rounding.clone(),
                frame: frame.clone(),
                model: fit.model,
                pivots: fit.pivots.clone(),
                row_len,
                len,
            };
            with_expected(pair, move |offsets| fitter.corrected(offsets))
        }
    }
}
