//! Each row holds the right values in an order of its own, or the whole tensor does.

use super::moves::FOUND;
use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::{Evidence, Window};
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::{SampledPoint, mean, rms};
use crate::error::Result;

fn by_rising_value(offsets: &[usize], values: &[f64]) -> Vec<usize> {
    let mut offsets = offsets.to_vec();
    offsets.sort_by(|&left, &right| values[left].total_cmp(&values[right]));
    offsets
}

/// Each offset of a run along `axis` with its value from expected, if the sides hold the same values there.
fn matched(window: &Window, start: usize, axis: Axis, evidence: &Evidence) -> Option<Vec<(usize, f64)>> {
    let are_close = evidence.closeness();
    // In a long row, the values that stayed in place would offer a match for anything.
    let has_moved = |&offset: &usize| {
        let (e, a) = (window.expected[offset], window.actual[offset]);
        (a - e).is_finite() && !are_close(e, e + (a - e) / FOUND.sqrt())
    };
    let offsets: Vec<_> = (0..axis.len).map(|place| start + place * axis.stride).filter(has_moved).collect();
    // Sorted values are near each other even in unrelated runs, but only the same values have the same sums.
    let keeps_sum = |power: i32| {
        let term = |values: &[f64], offset: usize| (values[offset] / evidence.typical).powi(power);
        let changes =
            offsets.iter().map(|&offset| term(&window.actual, offset) - term(&window.expected, offset));
        mean(changes.clone()).abs() * (offsets.len() as f64).sqrt() <= FOUND * rms(changes)
    };
    if axis.span == Span::Flat && !(keeps_sum(1) && keeps_sum(2)) {
        return None;
    }
    let sources =
        by_rising_value(&offsets, &window.expected).into_iter().map(|offset| window.expected[offset]);
    let pairs: Vec<_> = by_rising_value(&offsets, &window.actual).into_iter().zip(sources).collect();
    pairs.iter().all(|&(offset, e)| are_close(e, window.actual[offset])).then_some(pairs)
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let are_close = evidence.closeness();
    // Sorting also takes some of any noise away.
    let has_moved = focus.wrong.iter().any(|point| !are_close(point.e, point.e + FOUND * point.error()));
    if !evidence.is_whole() || evidence.is_boolean() || !has_moved || !focus.has_large_errors(evidence) {
        return Ok(Vec::new());
    }
    let window = evidence.window()?;
    for axis in Axis::long(evidence.shape()).into_iter().rev().chain([Axis::flat(evidence.shape())]) {
        let start_of = |point: &SizedPoint| point.offset - axis.place(point.offset) * axis.stride;
        let mut wrong_runs: Vec<_> = focus.wrong.iter().map(start_of).collect();
        wrong_runs.dedup();
        if !wrong_runs.into_iter().all(|start| matched(&window, start, axis, evidence).is_some()) {
            continue;
        }
        let mut predicted = vec![f64::NAN; window.actual.len()];
        let starts = (0..predicted.len()).filter(|&offset| axis.place(offset) == 0);
        for (offset, value) in starts.filter_map(|start| matched(&window, start, axis, evidence)).flatten() {
            predicted[offset] = value;
        }
        let (kind, claim, next) = match axis.span {
            Span::Flat => (
                FindingKind::Moved,
                "expected with its values in other places".into(),
                "Check how an axis is split or merged, and in which order: a reshape, a shuffle or a blocked layout.",
            ),
            _ => (
                FindingKind::Reordered,
                format!("expected in another order along {}", axis.name(evidence.pair())),
                "If the order is free, as among ties in a sort or a top-k, sort both sides before comparing. If \
                 not, check the sort's key and whether it is stable.",
            ),
        };
        let predict = move |point: SampledPoint| predicted[point.offset];
        // Saying each row's order takes bits too, so that one order for all the rows wins where it fits.
        let error_bits = mean(focus.probes.iter().map(|point| evidence.bits(point.units())));
        let choice_bits = focus.points.len() as f64 * error_bits / 3.0;
        return Ok(vec![Correction::new(kind, claim, next, predict).choosing(choice_bits)]);
    }
    Ok(Vec::new())
}
