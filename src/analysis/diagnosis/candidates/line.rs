//! A factor, an offset or both, for the whole focus.

use super::fit::{Fitter, Form, Line};
use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::bits::{MANY_VALUES, SEVERAL_VALUES, WORTH_JUDGING};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::{STANDS_OUT, SizedPoint, level_of, thinned};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{SampledPoint, quantile};
use crate::error::Result;
use crate::text::{figure, rounded};

pub(super) const FORMS: [Form; 3] = [Form::Factor, Form::Offset, Form::Both];

/// A factor, with enough digits to show how far from 1 it is.
pub(crate) fn show_factor(factor: f64) -> String {
    rounded(factor, 3 + (-(factor - 1.0).abs().log10()).clamp(0.0, 9.0) as usize)
}

pub(super) fn parameters(form: Form) -> usize {
    if form == Form::Both { 2 } else { 1 }
}

/// A code at the limit of its type has lost its value, so no line goes through it.
pub(super) fn is_informative(evidence: &Evidence) -> impl Fn(&&SizedPoint) -> bool {
    let range = range_of(evidence.rounding.dtype);
    let has_limits = evidence.rounding.is_whole && evidence.rounding.dtype.size() == 1;
    move |point| {
        !has_limits || [point.e, point.a].iter().all(|&value| range.start < value && value < range.end)
    }
}

pub(super) fn correction(
    form: Form,
    claim: String,
    next: &str,
    evidence: &Evidence,
    line_at: impl Fn(usize) -> Line + Send + Sync + 'static,
) -> Correction {
    let kind = if form == Form::Offset { FindingKind::Offset } else { FindingKind::Scaled };
    let range = range_of(evidence.judged.criteria.types.actual);
    let predict = move |point: SampledPoint| line_at(point.offset).at(point.e).clamp(range.start, range.end);
    Correction::new(kind, claim, next, predict)
}

/// Of the lines through one or two points, the one that most points are near, refitted to those points.
/// Up to half of them may be wrong in another way.
fn robust_line(points: &[SizedPoint], form: Form, fitter: Fitter) -> Option<Line> {
    let trial = thinned(points, SEVERAL_VALUES.pow(2));
    let left = |line: Line, point: &SizedPoint| point.in_units(point.a - line.at(point.e));
    let anchors = thinned(&trial, SEVERAL_VALUES);
    let through = |nth: usize| {
        let ends = [&anchors[nth], &anchors[(nth + anchors.len() / 2) % anchors.len()]];
        fitter.line(&fitter.sums(ends.into_iter().take(parameters(form))), form).0
    };
    let starts = (0..anchors.len()).map(through).chain([fitter.line(&fitter.sums(points), form).0]);
    let (start, median) = starts
        .map(|line| (line, quantile(trial.iter().map(|point| left(line, point)), 0.5)))
        .min_by(|(_, left), (_, right)| left.total_cmp(right))?;
    let near = fitter.sums(points.iter().filter(|point| left(start, point) <= STANDS_OUT * median.max(0.5)));
    let (line, squares) = fitter.line(&near, form);
    (squares < WORTH_JUDGING * near.dd).then_some(line)
}

fn describe(line: Line, form: Form, evidence: &Evidence) -> String {
    let scaled = format!("{} × expected", show_factor(1.0 + line.gain));
    let added = format!("{} {}", if line.offset < 0.0 { "−" } else { "+" }, figure(line.offset.abs()));
    match form {
        Form::Factor => scaled,
        Form::Offset => format!("expected {added}"),
        Form::Both if evidence.rounding.is_whole => {
            format!("{scaled} about a zero point of {}", (-line.offset / line.gain).round() + 0.0)
        }
        Form::Both => format!("{scaled} {added}"),
    }
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let points: Vec<_> = focus.probes.iter().filter(is_informative(evidence)).copied().collect();
    let fitter = Fitter::new(evidence);
    let fit = |form: Form| {
        let line = robust_line(&points, form, fitter)?;
        let next = match form {
            Form::Offset => {
                "Look for a term that is missing or added twice: a bias, a zero point, an index from 1."
            }
            _ => {
                "Look for a scale that is missing or applied twice, a divisor such as n − 1, or another unit."
            }
        };
        let found = correction(form, describe(line, form, evidence), next, evidence, move |_| line);
        Some(found.fitting(parameters(form)).shown_by(Picture::ActualAgainstExpected, None))
    };
    Ok(FORMS.into_iter().filter(|_| !evidence.is_boolean()).filter_map(fit).collect())
}

/// One line for scattered wrong elements, as where a branch is taken the other way.
pub(super) fn propose_for_some(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let is_scattered = focus.located.is_none() && !focus.is_everything();
    // Any line would fit errors that are only a few times what a fit may leave.
    let margin = if evidence.rounding.is_whole { 1.0 } else { STANDS_OUT };
    let is_beyond_rounding = level_of(&focus.wrong) > margin * evidence.rounding.peak_reach();
    if !is_scattered || !is_beyond_rounding || focus.points.len() < MANY_VALUES {
        return Ok(Vec::new());
    }
    let where_it_fits = |line: Correction| {
        let are_close = evidence.closeness();
        let predict = move |point: SampledPoint| match (line.predict)(point) {
            value if are_close(point.a, value) && !are_close(point.a, point.e) => value,
            _ => f64::NAN,
        };
        let next = "Look at the inputs there: the sides treat a sign, a tie or a range in different ways.";
        let correction = Correction::new(line.finding.kind, line.claim, next, predict);
        correction.fitting(line.parameters).if_it_fits_most(focus)
    };
    Ok(propose(evidence, focus)?.into_iter().filter_map(where_it_fits).collect())
}
