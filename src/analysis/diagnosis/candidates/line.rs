//! A factor, an offset or both: one for the whole focus, or one for each slice.

use super::fit::{Fitter, Form, Line, Sums};
use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{SEVERAL_VALUES, TILE_SIDES, WORTH_JUDGING};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::{STANDS_OUT, SizedPoint, thinned};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{SampledPoint, quantile};
use crate::error::Result;
use crate::load::Pair;
use crate::text::{figure, rounded};

const FORMS: [Form; 3] = [Form::Factor, Form::Offset, Form::Both];

/// A factor, with enough digits to show how far from 1 it is.
pub(crate) fn show_factor(factor: f64) -> String {
    rounded(factor, 3 + (-(factor - 1.0).abs().log10()).clamp(0.0, 9.0) as usize)
}

fn parameters(form: Form) -> usize {
    if form == Form::Both { 2 } else { 1 }
}

/// A code at the limit of its type has lost its value, so no line goes through it.
fn is_informative(evidence: &Evidence) -> impl Fn(&&SizedPoint) -> bool {
    let range = range_of(evidence.rounding.dtype);
    let has_limits = evidence.rounding.is_whole && evidence.rounding.dtype.size() == 1;
    move |point| {
        !has_limits || [point.e, point.a].iter().all(|&value| range.start < value && value < range.end)
    }
}

fn correction(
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

pub(super) fn propose_one(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let points: Vec<_> = focus.probes.iter().filter(is_informative(evidence)).copied().collect();
    let fitter = Fitter::new(evidence);
    let propose = |form: Form| {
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
    Ok(FORMS.into_iter().filter(|_| !evidence.is_boolean()).filter_map(propose).collect())
}

/// The slices of one axis, or the cells that those make with runs of `width` indices of a second.
#[derive(Clone, Copy)]
struct Grouping {
    axis: Axis,
    second: Option<(Axis, usize)>,
}

impl Grouping {
    fn len(self) -> usize {
        self.axis.len * self.second.map_or(1, |(axis, width)| axis.len.div_ceil(width))
    }

    #[inline]
    fn group_of(self, offset: usize) -> usize {
        let second = self.second.map_or(0, |(axis, width)| axis.place(offset) / width);
        second * self.axis.len + self.axis.place(offset)
    }

    fn name_each(self, pair: &Pair) -> String {
        let first = self.axis.name_each(pair);
        match self.second {
            None => first,
            Some((axis, 1)) => format!("{first} and {}", axis.name_each(pair)),
            Some((_, width)) => format!("block of {width} in each {first}"),
        }
    }

    /// Finer groupings, for when this one explains a part of the error.
    fn refined(self, shape: &[usize]) -> Vec<Self> {
        let long = Axis::long(shape);
        let Some(&last) = long.last().filter(|last| !last.overlaps(self.axis)) else { return Vec::new() };
        let is_rows = self.axis.len * last.len == shape.iter().product::<usize>();
        let widths = if is_rows { &TILE_SIDES[..] } else { &[1] };
        let widths = widths.iter().filter(|&&width| width < last.len);
        widths.rev().map(|&width| Self { second: Some((last, width)), ..self }).collect()
    }
}

fn for_each_slice(
    grouping: Grouping,
    form: Form,
    lines: Vec<Line>,
    used: &[usize],
    evidence: &Evidence,
) -> Correction {
    let each = grouping.name_each(evidence.pair());
    let extremes = |term: fn(&Line) -> f64| {
        [0.0, 1.0].map(|end| quantile(used.iter().map(|&group| term(&lines[group])), end))
    };
    let [lowest, highest] = extremes(|line| 1.0 + line.gain).map(show_factor);
    let factors = format!("The fitted factors run from {lowest} to {highest}.");
    let [lowest, highest] = extremes(|line| line.offset).map(figure);
    let offsets = format!("The fitted offsets run from {lowest} to {highest}.");
    let (terms, detail, shared) = match form {
        Form::Factor => {
            ("times a factor", factors, "a norm and its epsilon, a sum that it is divided by, or a scale")
        }
        Form::Offset => ("plus an offset", offsets, "a bias, a mean or a zero point"),
        Form::Both => (
            "with a factor and an offset",
            format!("{factors} {offsets}"),
            "a mean and a variance, or a scale and a zero point",
        ),
    };
    let claim = format!("expected {terms} for each {each}");
    let next = format!("Check what the elements of each {each} share: {shared}.");
    let picture = if form == Form::Offset { Picture::Map } else { Picture::Ratio };
    correction(form, claim, &next, evidence, move |offset| lines[grouping.group_of(offset)])
        .fitting(used.len() * parameters(form))
        .with_detail(detail)
        .shown_by(picture, grouping.axis.number())
}

/// Adds the forms that may pay to `found`, and returns whether any explains more than chance would.
fn fit_slices(grouping: Grouping, evidence: &Evidence, focus: &Focus, found: &mut Vec<Correction>) -> bool {
    // A sample must leave several points in every slice, or some would get no line.
    let least_each = if evidence.is_whole() { 2 } else { 2 * SEVERAL_VALUES };
    if grouping.len() * least_each > evidence.points.len() {
        return false;
    }
    let fitter = Fitter::new(evidence);
    let mut groups = vec![Sums::default(); grouping.len()];
    for point in focus.points.iter().filter(is_informative(evidence)) {
        fitter.add(&mut groups[grouping.group_of(point.offset)], point);
    }
    if !evidence.is_whole() && focus.is_everything() && groups.iter().any(|sums| sums.count == 0.0) {
        return false;
    }
    let used: Vec<_> = (0..groups.len()).filter(|&group| groups[group].dd > 0.0).collect();
    let total = |term: fn(&Sums) -> f64| used.iter().map(|&group| term(&groups[group])).sum::<f64>();
    let (count, before, unaided) = (total(|sums| sums.count), total(|sums| sums.dd), total(Sums::unaided));
    let mut explains_some = false;
    for form in FORMS {
        let free = count - (used.len() * parameters(form)) as f64;
        let left: f64 = used.iter().map(|&group| fitter.line(&groups[group], form).1).sum();
        // Any line takes a share of the squares with it.
        let unbiased = left * count / free.max(0.0);
        explains_some |= unbiased < WORTH_JUDGING.sqrt() * before;
        if unbiased < WORTH_JUDGING * before && left < (1.0 - WORTH_JUDGING) * unaided {
            let lines = groups.iter().map(|sums| fitter.line(sums, form).0).collect();
            found.push(for_each_slice(grouping, form, lines, &used, evidence));
        }
    }
    explains_some
}

pub(super) fn propose_for_slices(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let shape = evidence.shape();
    let mut found = Vec::new();
    let mut finer = Vec::new();
    for axis in Axis::long(shape).into_iter().chain(Axis::merged(shape)).filter(|_| !evidence.is_boolean()) {
        let grouping = Grouping { axis, second: None };
        if fit_slices(grouping, evidence, focus, &mut found) {
            finer.extend(grouping.refined(shape));
        }
    }
    for grouping in finer {
        fit_slices(grouping, evidence, focus, &mut found);
    }
    Ok(found)
}
