//! An error matrix of small rank, as when a matrix product gains or loses a few of its terms.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::{GROSS, SizedPoint};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::error::Result;
use crate::text::{counted, rounded};

/// The rank is taken of so many rows and columns.
const SIDE: usize = 96;
/// A smaller matrix has a small rank whatever it holds.
const MIN_SIDE: usize = 4;
/// No higher rank is sought.
const HIGHEST_RANK: usize = 40;
/// The last direction that counts leaves an RMS this many times smaller than the one before it.
const MIN_DROP: f64 = 3.0;
/// Where more than rounding is left, the drop must be this steep.
const STEEP_DROP: f64 = 8.0;
/// The search gives up if more than `HOPELESS` remains after this many directions.
const TRIAL_RANK: usize = 8;
const HOPELESS: f64 = 0.96;
/// Expected must keep this many times what the error keeps, or it has a small rank itself.
const MIN_CONTRAST: f64 = 4.0;

const ADVICE: &str = "Check the end of the reduction: a remainder of K that is dropped, added twice, or loaded without a mask.";

struct Matrix {
    values: Vec<f64>,
    columns: usize,
}

impl Matrix {
    /// Rows and columns are scaled to one size, so that a few large ones do not pass for a small rank.
    fn of(rows: &[&[SizedPoint]], value: impl Fn(&SizedPoint) -> f64) -> Self {
        let columns = rows[0].len().min(SIDE);
        let finite = |point: &SizedPoint| Some(value(point)).filter(|value| value.is_finite()).unwrap_or(0.0);
        let mut values: Vec<_> = rows.iter().flat_map(|row| row[..columns].iter().map(finite)).collect();
        let mut squares = vec![f64::MIN_POSITIVE; columns];
        for row in values.chunks(columns) {
            squares.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        let sizes: Vec<_> = squares.into_iter().map(f64::sqrt).collect();
        for row in values.chunks_mut(columns) {
            row.iter_mut().zip(&sizes).for_each(|(value, size)| *value /= size);
            let size = dot(row, row).sqrt().max(f64::MIN_POSITIVE);
            row.iter_mut().for_each(|value| *value /= size);
        }
        Self { values, columns }
    }

    /// What remains of the RMS after each direction is removed, as a share of what a matrix of full rank
    /// would keep. Each direction is the longest row that is left.
    fn remainders(mut self, most: usize) -> Vec<f64> {
        let rows = self.values.len() / self.columns;
        let mut lengths: Vec<_> = self.values.chunks(self.columns).map(|row| dot(row, row)).collect();
        let total: f64 = lengths.iter().sum();
        let mut remainders = vec![1.0];
        for rank in 1..=most {
            let longest =
                (0..rows).max_by(|&left, &right| lengths[left].total_cmp(&lengths[right])).unwrap_or(0);
            let direction = self.values[longest * self.columns..][..self.columns].to_vec();
            let length = lengths[longest].max(f64::MIN_POSITIVE);
            for (row, own) in self.values.chunks_mut(self.columns).zip(&mut lengths) {
                let along = dot(row, &direction) / length;
                row.iter_mut().zip(&direction).for_each(|(value, part)| *value -= along * part);
                *own = dot(row, row);
            }
            let full = ((rows - rank) * (self.columns - rank)) as f64 / (rows * self.columns) as f64;
            remainders.push((lengths.iter().sum::<f64>() / total / full).sqrt());
            if rank == TRIAL_RANK && remainders[rank] > HOPELESS {
                break;
            }
        }
        remainders
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let rounding = &evidence.rounding;
    // Errors in a few rows or columns have a small rank too.
    if evidence.level < 2.0 * rounding.reach || evidence.background < rounding.reach {
        return Ok(Detection::Nothing);
    }
    let window = evidence.window()?;
    let Some([matrix_rows, columns]) = Axis::matrix(&window.tile.extent) else {
        return Ok(Detection::Nothing);
    };
    // The matrices of a batch have their own operands, so they are mixed only if they are too small alone.
    let count = if matrix_rows.len >= SIDE / 4 { matrix_rows.len.min(SIDE) } else { SIDE };
    let rows: Vec<_> = window.points.chunks(columns.len).take(count).collect();
    let side = rows.len().min(columns.len).min(SIDE);
    if side < MIN_SIDE {
        return Ok(Detection::Nothing);
    }
    let errors = Matrix::of(&rows, |point| (point.a - point.e) / evidence.typical);
    let remainders = errors.remainders((side / 2).min(HIGHEST_RANK));
    let ends_at = |&rank: &usize| {
        let drop = remainders[rank - 1] / remainders[rank];
        // Removing directions one by one gathers the noise of each.
        let leaves_rounding = remainders[rank] * evidence.level <= rounding.peak_reach();
        (leaves_rounding && drop >= MIN_DROP) || (drop >= STEEP_DROP && evidence.relative() > GROSS / 2.0)
    };
    let Some(rank) = (1..remainders.len()).find(ends_at) else { return Ok(Detection::Nothing) };
    // Anything that is done to a matrix of small rank leaves an error of small rank.
    let of_expected = Matrix::of(&rows, |point| point.e / evidence.typical).remainders(rank);
    if of_expected[of_expected.len() - 1] < MIN_CONTRAST * remainders[rank] {
        return Ok(Detection::Nothing);
    }
    Ok(Finding {
        text: format!(
            "The error is a matrix of rank {rank}, as if every sum had gained or lost {}.",
            counted(rank, "term")
        ),
        evidence: format!(
            "In {}×{} of its elements, removing {} leaves {}% of the RMS error.",
            rows.len(),
            columns.len.min(SIDE),
            counted(rank, "direction"),
            rounded(100.0 * remainders[rank], 2)
        ),
        next: ADVICE.into(),
        cause: format!("an error of rank {rank}"),
        share: 1.0 - remainders[rank].powi(2),
        ..Finding::of(FindingKind::LowRank)
    }
    .into())
}
