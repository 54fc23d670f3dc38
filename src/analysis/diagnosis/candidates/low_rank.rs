//! The errors form a matrix of low rank, as the missing or extra terms of a matrix product do.

use super::fit::dot;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{MANY_VALUES, SEVERAL_VALUES};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::{SampledPoint, mean};
use crate::error::Result;
use crate::text::counted;

/// A little more than the 32 terms that a tile of a reduction has.
const MOST_RANK: usize = 40;
/// The terms must leave no more than one part in this many of the squared error.
const SHARP_FALL: f64 = 16.0;

/// Whether some rows point the same way more often than unrelated ones would.
fn rows_are_related(rows: &[Vec<f64>]) -> bool {
    let lengths: Vec<_> = rows.iter().map(|row| dot(row, row)).collect();
    let pairs = (0..rows.len()).flat_map(|first| (0..first).map(move |second| (first, second)));
    let cosines = pairs
        .map(|(first, second)| dot(&rows[first], &rows[second]).powi(2) / (lengths[first] * lengths[second]));
    mean(cosines.filter(|cosine| cosine.is_finite())) > 1.5 / rows[0].len() as f64
}

/// Takes the longest row's direction out of every row, and returns the squares that remain.
fn remove_longest(rows: &mut [Vec<f64>]) -> f64 {
    let lengths = rows.iter().map(|row| (row, dot(row, row)));
    let Some((longest, length)) = lengths.max_by(|left, right| left.1.total_cmp(&right.1)) else {
        return 0.0;
    };
    let longest = longest.clone();
    for row in rows.iter_mut() {
        let along = dot(row, &longest) / length;
        row.iter_mut().zip(&longest).for_each(|(value, longest)| *value -= along * longest);
    }
    rows.iter().map(|row| dot(row, row)).sum()
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let Some([_, columns]) = Axis::matrix(evidence.shape()) else { return Ok(Vec::new()) };
    let (width, height) = (columns.len, evidence.pair().len() / columns.len);
    if !evidence.is_whole()
        || evidence.is_boolean()
        || !focus.is_everything()
        || width.min(height) < SEVERAL_VALUES
    {
        return Ok(Vec::new());
    }
    let window = evidence.window()?;
    let largest = evidence.judged.stats.max_error();
    let error = |offset: usize| {
        Some((window.actual[offset] - window.expected[offset]) / largest).filter(|error| error.is_finite())
    };
    let row = |row: usize, len: usize| {
        (0..len).map(|column| error(row * width + column).unwrap_or(0.0)).collect::<Vec<_>>()
    };
    let trial =
        (0..height).step_by(height.div_ceil(MANY_VALUES)).map(|nth| row(nth, width.min(4 * MOST_RANK)));
    if !rows_are_related(&trial.collect::<Vec<_>>()) {
        return Ok(Vec::new());
    }
    let mut rows: Vec<_> = (0..height).map(|nth| row(nth, width)).collect();
    let mut before: f64 = rows.iter().map(|row| dot(row, row)).sum();
    let whole = before;
    let mut best = None;
    let mut steepest = 1.0;
    let most_rank = MOST_RANK.min(width.min(height) / 2);
    for rank in 1..=most_rank {
        let after = remove_longest(&mut rows);
        if before / after > steepest && whole / after > SHARP_FALL {
            (best, steepest) = (Some((rank, rows.concat())), before / after);
        }
        // Later terms take less, so even twice this one's pace would leave too much.
        let is_hopeless = after - 2.0 * (before - after) * (most_rank - rank) as f64 > whole / SHARP_FALL;
        if after <= f64::EPSILON * whole || is_hopeless {
            break;
        }
        before = after;
    }
    // The last term of a true rank takes far more than its share. Smooth data only fades.
    let Some((rank, left)) = best.filter(|_| steepest > 1.5) else { return Ok(Vec::new()) };
    // Smooth data has a low rank itself, and so has any error that follows it.
    let value = |e: &f64| if e.is_finite() { e / evidence.typical } else { 0.0 };
    let mut own: Vec<Vec<_>> =
        window.expected.chunks(width).map(|row| row.iter().map(value).collect()).collect();
    let own_whole: f64 = own.iter().map(|row| dot(row, row)).sum();
    let own_left = (0..rank).fold(own_whole, |_, _| remove_longest(&mut own));
    if own_left / own_whole <= dot(&left, &left) / whole {
        return Ok(Vec::new());
    }
    let predict = move |SampledPoint { offset, a, .. }| a - left[offset] * largest;
    let claim = format!("expected plus a matrix of rank {rank}");
    let next = format!(
        "In a matrix product, that is {} of the sum missing, extra or wrong. Check the end of the reduction: \
         its loop bound, its remainder and its mask.",
        counted(rank, "term")
    );
    Ok(vec![
        Correction::new(FindingKind::LowRank, claim, next, predict).fitting(rank * (width + height - rank)),
    ])
}
