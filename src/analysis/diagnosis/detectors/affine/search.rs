//! The sums of each way to group the elements.

use super::fit::{Fit, Frame, Group, Grouping};
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::detectors::line::{Model, Sums};
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::{Evidence, Window};
use crate::error::Result;

/// A longer axis leaves too few sampled points in each slice.
const MOST_SLICES: usize = 1 << 14;
/// The correction reads a whole run at a time.
const LONGEST_RUN: usize = 1 << 18;
/// Blocks of this length are merged into longer ones.
const SHORTEST_BLOCK: usize = 16;
const LONGEST_BLOCK: usize = 1024;
/// Fewer rows cannot tell a bias from their own factors.
const MIN_ROWS_FOR_PIVOTS: usize = 6;
/// How often the factors and the biases are fitted in turn.
const PIVOT_ROUNDS: usize = 8;

/// The sums of a grouping.
pub(super) struct Grouped {
    pub grouping: Grouping,
    groups: Vec<Group>,
    outside: Sums,
}

impl Grouped {
    fn new(grouping: Grouping, groups: Vec<Group>) -> Self {
        Self { grouping, groups, outside: Sums::default() }
    }

    pub fn fit(&self, model: Model, frame: &Frame) -> Fit {
        Fit::of(self.grouping.clone(), model, &self.groups, &self.outside, frame)
    }
}

fn sampled_groups(
    evidence: &Evidence,
    frame: &Frame,
    count: usize,
    number_at: impl Fn(usize) -> usize,
) -> Vec<Group> {
    let mut groups = vec![Group::default(); count];
    evidence.each_weighted(|point, weight| groups[number_at(point.offset)].add(point, weight, 0.0, frame));
    groups
}

fn group_of(points: &[SizedPoint], pivots: Option<&[f64]>, frame: &Frame) -> Group {
    let mut group = Group { first_offset: points[0].offset, ..Group::default() };
    for (at, point) in points.iter().enumerate() {
        group.add(point, 1.0, pivots.map_or(0.0, |pivots| pivots[at]), frame);
    }
    group
}

/// Joins neighbours that fall into the same longer run.
fn joined_into(groups: &[Group], row_len: usize, len: usize) -> Grouped {
    let run = |group: &Group| (group.first_offset / row_len, group.first_offset % row_len / len);
    let join = |members: &[Group]| {
        let mut joined = members[0];
        members[1..].iter().for_each(|member| joined.merge(member));
        joined
    };
    let groups = groups.chunk_by(|left, right| run(left) == run(right)).map(join).collect();
    Grouped::new(Grouping::Runs { row_len, len }, groups)
}

/// Whole slices over several leading axes, then rows, then ever shorter blocks of rows.
fn runs(window: &Window, shape: &[usize], frame: &Frame) -> Vec<Grouped> {
    let row_len = Axis::row_len(shape);
    let rows = window.points.chunks(Axis::row_len(&window.tile.extent));
    let blocks: Vec<_> =
        rows.flat_map(|row| row.chunks(SHORTEST_BLOCK)).map(|block| group_of(block, None, frame)).collect();

    let mut found = vec![Grouped::new(Grouping::Runs { row_len, len: SHORTEST_BLOCK }, blocks)];
    let block_lens = (SHORTEST_BLOCK.ilog2() + 1..=LONGEST_BLOCK.ilog2()).map(|power| 1 << power);
    for len in block_lens.filter(|&len| len < row_len) {
        found.push(joined_into(&found[found.len() - 1].groups, row_len, len));
    }
    let slice_lens = Axis::long(shape).into_iter().rev().skip(1).map(|axis| axis.stride);
    for len in slice_lens.filter(|&len| len <= LONGEST_RUN) {
        found.push(joined_into(&found[found.len() - 1].groups, len, len));
    }
    if row_len <= SHORTEST_BLOCK {
        found.remove(0);
    }
    found.reverse();
    found
}

/// The simplest first.
pub(super) fn groupings(evidence: &Evidence, frame: &Frame) -> Result<Vec<Grouped>> {
    let mut found = vec![Grouped::new(Grouping::Whole, sampled_groups(evidence, frame, 1, |_| 0))];
    if let Some(zone) = evidence.clear_zone() {
        let sides = sampled_groups(evidence, frame, 2, |offset| usize::from(zone.holds(offset)));
        found.push(Grouped {
            grouping: Grouping::Zone(zone.clone()),
            groups: vec![sides[1]],
            outside: sides[0].sums,
        });
    }
    let mut axes = Axis::long(evidence.shape());
    axes.sort_by_key(|axis| axis.len);
    for axis in axes.into_iter().filter(|axis| axis.len <= MOST_SLICES && axis.len < evidence.pair().len()) {
        let groups = sampled_groups(evidence, frame, axis.len, |offset| axis.place(offset));
        found.push(Grouped::new(Grouping::Slices(axis), groups));
    }
    found.extend(runs(&evidence.window()?, evidence.shape(), frame));
    Ok(found)
}

/// For each column, the pivot that suits the rows' factors best.
fn best_pivots(rows: &Fit, window: &Window, row_len: usize, frame: &Frame) -> Vec<f64> {
    let mut sums = vec![0.0; row_len];
    let mut weights = vec![0.0; row_len];
    for row in &rows.changed {
        let slope = row.line.slope;
        let points = window.points[row.number * row_len..][..row_len].iter().enumerate();
        for (column, point) in points.filter(|(_, point)| point.is_live()) {
            let weight = (frame.typical * point.per_unit).powi(2) * slope;
            sums[column] += weight * (slope * point.e - (point.a - point.e));
            weights[column] += weight * slope;
        }
    }
    sums.iter().zip(weights).map(|(sum, weight)| if weight > 0.0 { sum / weight } else { 0.0 }).collect()
}

/// A factor for each row, with a bias for each column added afterwards, as in a layer norm. The factors and
/// the biases are fitted in turns.
pub(super) fn rows_about_pivots(evidence: &Evidence, frame: &Frame) -> Result<Option<Fit>> {
    let window = evidence.window()?;
    let row_len = Axis::row_len(evidence.shape());
    let rows = window.points.len() / row_len;
    if Axis::row_len(&window.tile.extent) != row_len || rows < MIN_ROWS_FOR_PIVOTS {
        return Ok(None);
    }
    let fit_rows = |pivots: &[f64]| {
        let groups: Vec<_> =
            window.points.chunks(row_len).map(|row| group_of(row, Some(pivots), frame)).collect();
        Fit::of(Grouping::Runs { row_len, len: row_len }, Model::Scale, &groups, &Sums::default(), frame)
    };
    let mut pivots = vec![0.0; row_len];
    for _ in 0..PIVOT_ROUNDS {
        pivots = best_pivots(&fit_rows(&pivots), &window, row_len, frame);
    }
    let mut fit = fit_rows(&pivots);
    // The biases flatter the fit too.
    fit.left = (fit.left * (rows as f64 / (rows - 1) as f64).powi(2)).min(1.0);
    Ok((fit.changed.len() >= MIN_ROWS_FOR_PIVOTS).then_some(Fit { pivots: Some(pivots), ..fit }))
}
