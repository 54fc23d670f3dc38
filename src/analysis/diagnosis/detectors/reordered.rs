//! Each row holds the same values in another order, as ties in a sort leave them.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::{SizedPoint, thinned};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{bracketed, counted};

/// Up to this many lines with errors are sorted.
const LINES: usize = 32;
/// A line is read whole.
const LONGEST_LINE: usize = 1 << 18;
/// Sorting hides any error that is near the noise, so a witness is off by this many times the tolerance.
const FAR_OFF: f64 = 8.0;
/// Sorting must bring two lines this many times nearer than it brings any two of one distribution.
const BEYOND_CHANCE: f64 = 8.0;

const ADVICE: &str = "A sort or a top-k may order ties either way: compare the values that the indices select, or sort both sides.";

/// Whether both sides hold the same values along `axis`, through `index`.
fn has_same_values(evidence: &Evidence, index: &[usize], axis: usize) -> Result<bool> {
    let mut line = Tile::point(index);
    line.origin[axis] = 0;
    line.extent[axis] = evidence.shape()[axis];
    let mut expected = evidence.pair().expected.read_f64(&line, 0..line.len())?;
    let mut actual = evidence.pair().actual.read_f64(&line, 0..line.len())?;
    let distance = |expected: &[f64], actual: &[f64]| {
        expected.iter().zip(actual).map(|(e, a)| (a - e).abs()).filter(|error| error.is_finite()).sum::<f64>()
    };
    let before = distance(&expected, &actual);
    expected.sort_unstable_by(f64::total_cmp);
    actual.sort_unstable_by(f64::total_cmp);
    let are_close = expected
        .iter()
        .zip(&actual)
        .all(|(&e, &a)| e.total_cmp(&a).is_eq() || (a - e).abs() <= evidence.tolerance_at(e));
    // Any two long rows of one distribution look alike once they are sorted.
    let sorted_by_chance = before / (line.len() as f64).sqrt();
    let noise = line.len() as f64 * evidence.background * evidence.rounding.unit(evidence.typical);
    let is_noise =
        evidence.background <= evidence.rounding.reach && distance(&expected, &actual) <= 2.0 * noise;
    Ok(are_close && (is_noise || distance(&expected, &actual) < sorted_by_chance / BEYOND_CHANCE))
}

fn witnesses(evidence: &Evidence) -> Vec<SizedPoint> {
    // Indices that trade places may differ by just one, where rounding could too.
    let may_be_indices = evidence.judged.criteria.types.both(|dtype| dtype.is_integer() && dtype.size() >= 4);
    if may_be_indices {
        return thinned(&evidence.large.points, LINES);
    }
    let mut witnesses = evidence.witnesses(LINES);
    witnesses.retain(|point| point.error() > FAR_OFF * evidence.tolerance_at(point.e));
    witnesses
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let witnesses = witnesses(evidence);
    if witnesses.len() < 2 {
        return Ok(Detection::Nothing);
    }
    'axes: for axis in Axis::long(evidence.shape()).into_iter().rev().filter(|axis| axis.len <= LONGEST_LINE)
    {
        let Some(number) = axis.number() else { continue };
        let mut starts: Vec<_> =
            witnesses.iter().map(|point| point.offset - axis.place(point.offset) * axis.stride).collect();
        starts.sort_unstable();
        starts.dedup();
        for &start in &starts {
            if !has_same_values(evidence, &evidence.index(start), number)? {
                continue 'axes;
            }
        }
        let name = axis.name(evidence.pair());
        let index = evidence.index(witnesses[0].offset);
        return Ok(Finding {
            text: format!("Along {name}, both sides hold the same values in another order."),
            evidence: format!(
                "Sorting makes them agree in {} with errors, as at {}.",
                counted(starts.len(), "sampled line"),
                bracketed(&index)
            ),
            next: ADVICE.into(),
            cause: format!("reordered along {name}"),
            index: Some(index),
            axis: Some(number),
            ..Finding::of(FindingKind::Reordered)
        }
        .into());
    }
    Ok(Detection::Nothing)
}
