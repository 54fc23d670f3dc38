//! Runs of right values in the wrong place: tiles swapped, repeated or transposed, and rows or columns
//! permuted or sheared. A few wrong runs of actual are looked up in expected.

use rayon::prelude::*;

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Move;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::tensor::{Tensor, Tile};
use crate::text::{bracketed, counted, joined};

const RUNS: usize = 24;
const LONGEST_RUN: usize = 8;
const SHORTEST_RUN: usize = 3;
/// This share of the runs must be found.
const MIN_FOUND: f64 = 0.6;
/// Expected is searched in pieces of this many elements.
const PIECE: usize = 1 << 18;
/// The search compares no more than about this many values with the first of a run. So in a large tensor it
/// tries fewer runs, and then looks only around the errors.
const MOST_COMPARISONS: usize = 1 << 27;
const FEWEST_RUNS: usize = 4;
/// A match must be this much less likely than chance, as a natural logarithm.
const MIN_SURPRISE: f64 = 4.0;
/// A moved box is followed this far in each direction.
const LONGEST_SIDE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Along {
    Row,
    Column,
}

/// A run is read from actual along the first, and sought in expected along the second.
const DIRECTIONS: [[Along; 2]; 3] =
    [[Along::Row, Along::Row], [Along::Row, Along::Column], [Along::Column, Along::Column]];

#[derive(Clone, Copy)]
struct Layout {
    rows: Option<Axis>,
    columns: Axis,
}

impl Layout {
    fn axis(self, along: Along) -> Option<Axis> {
        if along == Along::Row { Some(self.columns) } else { self.rows }
    }
}

/// Wrong values of actual.
struct Run {
    start: usize,
    values: Vec<f64>,
    tolerances: Vec<f64>,
}

fn value_at(tensor: &Tensor, offset: usize) -> Result<f64> {
    Ok(tensor.read_f64(&Tile::whole(tensor.shape()), offset..offset + 1)?[0])
}

impl Run {
    /// The aligned run through `witness`, if it is wrong, and distinct enough to be recognised.
    fn through(witness: &SizedPoint, axis: Axis, len: usize, evidence: &Evidence) -> Result<Option<Self>> {
        let place = axis.place(witness.offset);
        let start = witness.offset - (place - (place / len * len).min(axis.len - len)) * axis.stride;
        let read = |tensor| {
            (0..len).map(|nth| value_at(tensor, start + nth * axis.stride)).collect::<Result<Vec<_>>>()
        };
        let values = read(&evidence.pair().actual)?;
        let expected = read(&evidence.pair().expected)?;
        let tolerances: Vec<_> = values.iter().map(|&value| evidence.tolerance_at(value)).collect();

        let is_wrong = |nth: usize| (values[nth] - expected[nth]).abs() > 4.0 * tolerances[nth];
        // A value that is like its neighbour, as in a smooth image, tells little.
        let is_new = |&nth: &usize| nth == 0 || (values[nth] - values[nth - 1]).abs() > 2.0 * tolerances[nth];
        let rarity = |nth: usize| {
            let some = evidence.points.iter().step_by((evidence.points.len() / 256) | 1);
            let alike = share(some, |point| {
                (point.e - values[nth]).abs() <= tolerances[nth] && point.e != values[nth]
            });
            let equal = if values[nth] == 0.0 { 0.5 } else { 0.0 };
            -(alike + equal).max(tolerances[nth] / evidence.typical).min(1.0).ln()
        };
        let surprise: f64 = (0..len).filter(is_new).map(rarity).sum();
        let is_telling = surprise > (evidence.pair().len() as f64).ln() + MIN_SURPRISE
            && share(0..len, is_wrong) >= 0.5
            && values.iter().all(|value| value.is_finite());
        Ok(is_telling.then_some(Self { start, values, tolerances }))
    }

    fn find_in(&self, expected: &[f64], stride: usize) -> Option<usize> {
        let starts = expected.len().checked_sub((self.values.len() - 1) * stride)?;
        let matches = |start: usize, nth: usize| {
            (expected[start + nth * stride] - self.values[nth]).abs() <= self.tolerances[nth]
        };
        (0..starts).find(|&start| matches(start, 0) && (1..self.values.len()).all(|nth| matches(start, nth)))
    }
}

/// Where in expected each of `runs` starts, within `reach` of the first.
fn find(runs: &[Run], stride: usize, reach: usize, evidence: &Evidence) -> Result<Vec<Option<usize>>> {
    let expected = &evidence.pair().expected;
    let end = (runs[0].start + reach / 2).max(reach).min(expected.len());
    let overlap = (runs[0].values.len() - 1) * stride;
    let pieces: Vec<_> = (end.saturating_sub(reach)..end).step_by(PIECE).collect();
    let progress = evidence.progress;
    let search = |&start: &usize| {
        progress.check()?;
        let piece = expected
            .read_f64(&Tile::whole(expected.shape()), start..(start + PIECE + overlap).min(expected.len()))?;
        Ok(runs.iter().map(|run| Some(start + run.find_in(&piece, stride)?)).collect())
    };
    let found: Vec<Vec<_>> = pieces.par_iter().map(search).collect::<Result<_>>()?;
    Ok((0..runs.len()).map(|nth| found.iter().find_map(|piece| piece[nth])).collect())
}

/// Follows a match outward along the rows and the columns, as far as it holds.
fn grown(to: usize, from: usize, is_transposed: bool, layout: Layout, evidence: &Evidence) -> Result<Move> {
    let pair = evidence.pair();
    let mut found = Move { from: Tile::point(&evidence.index(from)), to: Tile::point(&evidence.index(to)) };
    let mut sides = vec![(Some(layout.columns), Some(layout.columns)), (layout.rows, layout.rows)];
    if is_transposed {
        sides = vec![(Some(layout.columns), layout.rows), (layout.rows, Some(layout.columns))];
    }
    for (own, source) in sides.into_iter().filter_map(|(own, source)| own.zip(source)) {
        let reach = |sign: isize| -> Result<usize> {
            for steps in 1..=LONGEST_SIDE as isize {
                let step = |axis: Axis, offset: usize| {
                    let is_inside = axis.place(offset).wrapping_add_signed(sign * steps) < axis.len;
                    is_inside.then(|| offset.wrapping_add_signed(sign * steps * axis.stride as isize))
                };
                let Some((to, from)) = step(own, to).zip(step(source, from)) else {
                    return Ok(steps as usize - 1);
                };
                let value = value_at(&pair.actual, to)?;
                let is_same =
                    (value - value_at(&pair.expected, from)?).abs() <= 2.0 * evidence.tolerance_at(value);
                if !is_same {
                    return Ok(steps as usize - 1);
                }
            }
            Ok(LONGEST_SIDE)
        };
        let (before, after) = (reach(-1)?, reach(1)?);
        for (tile, axis) in [(&mut found.to, own), (&mut found.from, source)] {
            if let Some(number) = axis.number() {
                tile.origin[number] -= before;
                tile.extent[number] = before + 1 + after;
            }
        }
    }
    Ok(found)
}

/// A run of actual, and where expected has it.
struct Match {
    to: usize,
    from: usize,
}

/// The cause, and what to check.
fn classify(
    matches: &[Match],
    moves: &[Move],
    [read, sought]: [Along; 2],
    layout: Layout,
) -> (&'static str, &'static str) {
    let keep = |axis: Axis| matches.iter().all(|found| axis.place(found.to) == axis.place(found.from));
    let are_whole_rows = moves.iter().all(|found| {
        layout
            .columns
            .number()
            .is_some_and(|axis| found.to.extent[axis] >= layout.columns.len.min(LONGEST_SIDE))
    });
    // A neighbouring row may agree at one element by chance.
    let is_single_row =
        |found: &Move| layout.rows.and_then(Axis::number).is_some_and(|axis| found.to.extent[axis] == 1);
    let are_single_rows = share(moves, is_single_row) > 0.5;
    let is_swap = moves
        .iter()
        .any(|one| moves.iter().any(|other| one.to.overlaps(&other.from) && one.from.overlaps(&other.to)));
    if read != sought {
        ("tiles are transposed", "Check whether each tile is stored by rows or by columns.")
    } else if keep(layout.columns) && are_whole_rows {
        ("rows are in other places", "Check how fragments, heads or gathered indices map to rows.")
    } else if read == Along::Column && layout.rows.is_some_and(keep) {
        ("columns are in other places", "Check how lanes, pairs or halves are interleaved in a row.")
    } else if are_single_rows && moves.len() > 2 {
        ("rows are sheared", "Check the leading dimension: the stride between rows, and its padding.")
    } else if is_swap {
        ("tiles are swapped", "Check the swizzle, and how a block's number maps to its tile.")
    } else {
        (
            "tiles are copies of others",
            "Check how a block's number maps to its tile, for loads and for stores.",
        )
    }
}

fn report(
    matches: &[Match],
    tried: usize,
    direction: [Along; 2],
    layout: Layout,
    evidence: &Evidence,
) -> Result<Finding> {
    let mut moves: Vec<Move> = Vec::new();
    for found in matches {
        let place = Tile::point(&evidence.index(found.to));
        if moves.len() < 8 && !moves.iter().any(|known| known.to.overlaps(&place)) {
            moves.push(grown(found.to, found.from, direction[0] != direction[1], layout, evidence)?);
        }
    }
    let (cause, next) = classify(matches, &moves, direction, layout);
    let Move { from, to } = &moves[0];
    Ok(Finding {
        text: format!("Actual holds right values in the wrong place: {cause}."),
        evidence: format!(
            "Of {} of wrong values, {} {} elsewhere in expected. The {} values at {} belong at {}{}.",
            counted(tried, "sampled run"),
            matches.len(),
            if matches.len() == 1 { "is" } else { "are" },
            joined(to.extent.iter().filter(|&&len| len > 1), "×"),
            bracketed(&to.origin),
            bracketed(&from.origin),
            if direction[0] == direction[1] { "" } else { ", transposed" }
        ),
        next: next.into(),
        cause: cause.into(),
        index: Some(to.origin.clone()),
        share: matches.len() as f64 / tried as f64,
        picture: Picture::Moves(moves.clone()),
        ..Finding::of(FindingKind::Moved)
    })
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let axes = Axis::long(evidence.shape());
    let Some(&columns) = axes.last() else { return Ok(Detection::Nothing) };
    let layout = Layout { rows: axes.iter().rev().nth(1).copied(), columns };
    let count = (MOST_COMPARISONS / evidence.pair().len()).clamp(FEWEST_RUNS, RUNS);
    let witnesses = evidence.witnesses(count);
    let is_far_off = |point: &SizedPoint| point.error() > 0.05 * evidence.typical;
    if witnesses.len() < SHORTEST_RUN || share(&witnesses, is_far_off) < 0.5 {
        return Ok(Detection::Nothing);
    }
    // Short runs find narrow tiles too, where their values are precise enough to be recognised.
    for direction in DIRECTIONS {
        let Some((read, sought)) = layout.axis(direction[0]).zip(layout.axis(direction[1])) else { continue };
        for len in [LONGEST_RUN / 2, LONGEST_RUN].map(|len| len.min(read.len).min(sought.len)) {
            if len < SHORTEST_RUN || sought.stride * len > PIECE {
                break;
            }
            let runs = witnesses.iter().map(|witness| Run::through(witness, read, len, evidence));
            let mut runs: Vec<_> = runs.filter_map(Result::transpose).collect::<Result<_>>()?;
            if 4 * runs.len() < 3 * witnesses.len() && len < LONGEST_RUN.min(read.len)
                || 2 * runs.len() < witnesses.len()
            {
                continue;
            }
            runs.dedup_by_key(|run| run.start);
            let found = find(&runs, sought.stride, MOST_COMPARISONS / FEWEST_RUNS, evidence)?;
            let matches: Vec<_> = runs
                .iter()
                .zip(found)
                .filter_map(|(run, from)| Some(Match { to: run.start, from: from? }))
                .collect();
            if matches.len() as f64 >= MIN_FOUND * runs.len() as f64 {
                return Ok(report(&matches, runs.len(), direction, layout, evidence)?.into());
            }
            break;
        }
    }
    Ok(Detection::Nothing)
}
