//! Runs of right values in the wrong place: tiles swapped, repeated or transposed, and rows or columns
//! permuted or sheared. A few wrong runs of actual are looked up in expected.

use rayon::prelude::*;

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{Move, Picture};
use crate::analysis::sample::{odd_step, share};
use crate::error::Result;
use crate::tensor::{Tensor, Tile};
use crate::text::{bracketed, counted, joined};

/// The most runs that are looked up.
const RUNS: usize = 24;
/// A longer run would cross the edge of a narrow tile.
const LONGEST_RUN: usize = 8;
/// A shorter run matches by chance.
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
/// So many matches are followed outward.
const MOST_MOVES: usize = 8;
/// A misplaced value is off by more than this share of a typical one.
const FAR_OFF: f64 = 0.05;
/// How rare a value is, is judged from about this many others.
const RARITY_POINTS: usize = 256;
/// Zeros are taken to be this share of the values, as after a ReLU.
const SHARE_OF_ZEROS: f64 = 0.5;
/// This share of the witnesses must give a run that can be recognised, and more where longer runs could
/// do better.
const MIN_TELLING: f64 = 0.5;
const MIN_TELLING_IF_SHORT: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Along {
    Row,
    Column,
}

/// Which way a run is read from actual, and which way it is sought in expected.
#[derive(Clone, Copy)]
struct Direction {
    read: Along,
    sought: Along,
}

impl Direction {
    const ALL: [Self; 3] = [
        Self { read: Along::Row, sought: Along::Row },
        Self { read: Along::Row, sought: Along::Column },
        Self { read: Along::Column, sought: Along::Column },
    ];

    fn is_transposed(self) -> bool {
        self.read != self.sought
    }
}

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
            let some = evidence.points.iter().step_by(odd_step(evidence.points.len(), RARITY_POINTS));
            let alike = share(some, |point| {
                (point.e - values[nth]).abs() <= tolerances[nth] && point.e != values[nth]
            });
            let equal = if values[nth] == 0.0 { SHARE_OF_ZEROS } else { 0.0 };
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

/// Runs along `read` through the witnesses, if enough can be recognised. Short ones are tried first, since
/// they find narrow tiles too.
fn telling_runs(
    witnesses: &[SizedPoint],
    read: Axis,
    sought: Axis,
    evidence: &Evidence,
) -> Result<Option<Vec<Run>>> {
    for len in [LONGEST_RUN / 2, LONGEST_RUN].map(|len| len.min(read.len).min(sought.len)) {
        if len < SHORTEST_RUN || sought.stride * len > PIECE {
            break;
        }
        let runs = witnesses.iter().map(|witness| Run::through(witness, read, len, evidence));
        let mut runs: Vec<_> = runs.filter_map(Result::transpose).collect::<Result<_>>()?;
        let has_room_for_longer = len < LONGEST_RUN.min(read.len);
        let min_share = if has_room_for_longer { MIN_TELLING_IF_SHORT } else { MIN_TELLING };
        if runs.len() as f64 >= min_share * witnesses.len() as f64 {
            runs.dedup_by_key(|run| run.start);
            return Ok(Some(runs));
        }
    }
    Ok(None)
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

/// A run of actual, and where expected has it.
struct Match {
    to: usize,
    from: usize,
}

impl Match {
    /// For how many steps in the direction of `sign` it goes on: along `own` in actual, and `source` in
    /// expected.
    fn reach(&self, own: Axis, source: Axis, sign: isize, evidence: &Evidence) -> Result<usize> {
        let pair = evidence.pair();
        for held in 0..LONGEST_SIDE {
            let steps = sign * (held as isize + 1);
            let step = |axis: Axis, offset: usize| {
                let is_inside = axis.place(offset).wrapping_add_signed(steps) < axis.len;
                is_inside.then(|| offset.wrapping_add_signed(steps * axis.stride as isize))
            };
            let Some((to, from)) = step(own, self.to).zip(step(source, self.from)) else { return Ok(held) };
            let value = value_at(&pair.actual, to)?;
            let is_same =
                (value - value_at(&pair.expected, from)?).abs() <= 2.0 * evidence.tolerance_at(value);
            if !is_same {
                return Ok(held);
            }
        }
        Ok(LONGEST_SIDE)
    }
}

/// Follows a match outward along the rows and the columns, as far as it holds.
fn grown(start: &Match, direction: Direction, layout: Layout, evidence: &Evidence) -> Result<Move> {
    let point = |offset| Tile::point(&evidence.index(offset));
    let mut found = Move { from: point(start.from), to: point(start.to) };
    let own_axes = [Some(layout.columns), layout.rows];
    let mut source_axes = own_axes;
    if direction.is_transposed() {
        source_axes.reverse();
    }
    for (own, source) in own_axes.into_iter().zip(source_axes) {
        let Some((own, source)) = own.zip(source) else { continue };
        let before = start.reach(own, source, -1, evidence)?;
        let after = start.reach(own, source, 1, evidence)?;
        for (tile, axis) in [(&mut found.to, own), (&mut found.from, source)] {
            if let Some(number) = axis.number() {
                tile.origin[number] -= before;
                tile.extent[number] = before + 1 + after;
            }
        }
    }
    Ok(found)
}

/// The cause, and what to check.
fn classify(
    matches: &[Match],
    moves: &[Move],
    direction: Direction,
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
    if direction.is_transposed() {
        ("tiles are transposed", "Check whether each tile is stored by rows or by columns.")
    } else if keep(layout.columns) && are_whole_rows {
        ("rows are in other places", "Check how fragments, heads or gathered indices map to rows.")
    } else if direction.read == Along::Column && layout.rows.is_some_and(keep) {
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
    direction: Direction,
    layout: Layout,
    evidence: &Evidence,
) -> Result<Finding> {
    let mut moves: Vec<Move> = Vec::new();
    for found in matches {
        let place = Tile::point(&evidence.index(found.to));
        if moves.len() < MOST_MOVES && !moves.iter().any(|known| known.to.overlaps(&place)) {
            moves.push(grown(found, direction, layout, evidence)?);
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
            if direction.is_transposed() { ", transposed" } else { "" }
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
    let is_far_off = |point: &SizedPoint| point.error() > FAR_OFF * evidence.typical;
    if witnesses.len() < SHORTEST_RUN || share(&witnesses, is_far_off) < 0.5 {
        return Ok(Detection::Nothing);
    }
    for direction in Direction::ALL {
        let Some((read, sought)) = layout.axis(direction.read).zip(layout.axis(direction.sought)) else {
            continue;
        };
        let Some(runs) = telling_runs(&witnesses, read, sought, evidence)? else { continue };
        let found = find(&runs, sought.stride, MOST_COMPARISONS / FEWEST_RUNS, evidence)?;
        let matches: Vec<_> = runs
            .iter()
            .zip(found)
            .filter_map(|(run, from)| Some(Match { to: run.start, from: from? }))
            .collect();
        if matches.len() as f64 >= MIN_FOUND * runs.len() as f64 {
            return Ok(report(&matches, runs.len(), direction, layout, evidence)?.into());
        }
    }
    Ok(Detection::Nothing)
}
