//! The error is a smooth function of expected's value.

use super::fit::{Fitter, Form};
use crate::analysis::diagnosis::bits::{MANY_VALUES, SEVERAL_VALUES, WORTH_JUDGING};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::{SizedPoint, thinned};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::SampledPoint;
use crate::error::Result;

/// The curve is made of up to this many straight pieces, each fitted to as many points.
const MOST_PIECES: usize = 64;

fn by_value(mut points: Vec<SizedPoint>) -> Vec<SizedPoint> {
    points.sort_unstable_by(|left, right| left.e.total_cmp(&right.e));
    points
}

/// Whether points of nearly one value have nearly one error.
fn is_smooth(sorted: &[SizedPoint]) -> bool {
    let change = |pair: &[SizedPoint]| pair[0].in_units((pair[1].a - pair[1].e) - (pair[0].a - pair[0].e));
    let changes: f64 = sorted.windows(2).map(|pair| change(pair).powi(2)).sum();
    changes / 2.0 < WORTH_JUDGING * sorted.iter().map(|point| point.units().powi(2)).sum::<f64>()
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    // In a small part of the tensor, where says more than "some function" does.
    let is_local = focus.located.is_some_and(|located| located.is_plain() && located.portion < 0.5);
    if is_local
        || evidence.is_boolean()
        || focus.probes.len() < MANY_VALUES
        || !is_smooth(&by_value(focus.probes.clone()))
    {
        return Ok(Vec::new());
    }
    let points = by_value(thinned(&focus.points, MOST_PIECES.pow(2)));
    let fitter = Fitter::new(evidence);
    let pieces = points.chunks(points.len().isqrt().max(SEVERAL_VALUES));
    let (starts, lines): (Vec<_>, Vec<_>) =
        pieces.map(|piece| (piece[0].e, fitter.line(&fitter.sums(piece), Form::Both).0)).unzip();
    let parameters = 2 * lines.len();
    let predict = move |SampledPoint { e, .. }| {
        lines[starts.partition_point(|&start| start <= e).saturating_sub(1)].at(e)
    };
    let next = "The sides apply different functions to each value. Check which approximation each one uses, and \
                then its constants and its range of validity.";
    let worst = points.iter().max_by(|left, right| left.error().total_cmp(&right.error()));
    let correction =
        Correction::new(FindingKind::Curve, "a smooth function of expected's value", next, predict)
            .with_detail(worst.map(|point| evidence.example(point)).unwrap_or_default());
    Ok(vec![correction.fitting(parameters).shown_by(Picture::ErrorAgainstExpected, None)])
}
