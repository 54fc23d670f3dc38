//! A factor, an offset or both, for each slice or for each block of a row.

use super::fit::{Fitter, Form, Line, Sums};
use super::line::{FORMS, correction, is_informative, parameters, show_factor};
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{SEVERAL_VALUES, TILE_SIDES, WORTH_JUDGING};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::{SizedPoint, thinned};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::quantile;
use crate::error::Result;
use crate::load::Pair;
use crate::text::figure;

/// The slices of one axis, or the cells that those make with runs of `width` indices of a second.
#[derive(Clone, Copy)]
struct Grouping {
    axis: Axis,
    second: Option<(Axis, usize)>,
    /// How many indices early the runs start.
    early: usize,
}

impl Grouping {
    fn len(self) -> usize {
        self.axis.len * self.second.map_or(1, |(axis, width)| (axis.len + self.early).div_ceil(width))
    }

    #[inline]
    fn group_of(self, offset: usize) -> usize {
        let second = self.second.map_or(0, |(axis, width)| (axis.place(offset) + self.early) / width);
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

/// The lines of one grouping.
struct Fit {
    /// The least share of the squared error that any form leaves.
    left: f64,
    /// The forms that may pay.
    corrections: Vec<Correction>,
}

fn fit(grouping: Grouping, points: &[SizedPoint], evidence: &Evidence) -> Fit {
    let fitter = Fitter::new(evidence);
    let mut groups = vec![Sums::default(); grouping.len()];
    for point in points.iter().filter(is_informative(evidence)) {
        fitter.add(&mut groups[grouping.group_of(point.offset)], point);
    }
    let used: Vec<_> = (0..groups.len()).filter(|&group| groups[group].dd > 0.0).collect();
    let total = |term: fn(&Sums) -> f64| used.iter().map(|&group| term(&groups[group])).sum::<f64>();
    let (count, before, unaided) = (total(|sums| sums.count), total(|sums| sums.dd), total(Sums::unaided));
    // A slice that a sample missed would get no line.
    let has_gaps = !evidence.is_whole()
        && points.len() == evidence.points.len()
        && groups.iter().any(|sums| sums.count == 0.0);
    let mut fit = Fit { left: 1.0, corrections: Vec::new() };
    for form in FORMS {
        let free = count - (used.len() * parameters(form)) as f64;
        let left: f64 = used.iter().map(|&group| fitter.line(&groups[group], form).1).sum();
        // Any line takes a share of the squares with it.
        let unbiased = left / before * count / free.max(0.0);
        fit.left = fit.left.min(unbiased);
        if unbiased < WORTH_JUDGING && left < (1.0 - WORTH_JUDGING) * unaided && !has_gaps {
            let lines = groups.iter().map(|sums| fitter.line(sums, form).0).collect();
            fit.corrections.push(for_each_slice(grouping, form, lines, &used, evidence));
        }
    }
    fit
}

/// Smooth errors fit any narrow blocks. Real blocks fit far worse when they start half a block early.
fn for_finer(grouping: Grouping, evidence: &Evidence, focus: &Focus) -> Vec<Correction> {
    let own = fit(grouping, &focus.points, evidence);
    let early = grouping.second.map_or(0, |(_, width)| width / 2);
    let displaced = || fit(Grouping { early, ..grouping }, &focus.points, evidence);
    if own.corrections.is_empty() || early == 0 || own.left < WORTH_JUDGING * displaced().left {
        own.corrections
    } else {
        Vec::new()
    }
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let shape = evidence.shape();
    // A sample must leave several points in every slice.
    let least_each = if evidence.is_whole() { 2 } else { 2 * SEVERAL_VALUES };
    let has_enough = |grouping: &Grouping| grouping.len() * least_each <= evidence.points.len();
    let (mut found, mut finer) = (Vec::new(), Vec::new());
    for axis in Axis::long(shape).into_iter().chain(Axis::merged(shape)) {
        let grouping = Grouping { axis, second: None, early: 0 };
        if evidence.is_boolean() || !has_enough(&grouping) {
            continue;
        }
        // Several points in each slice show whether it is worth taking all.
        let some = thinned(&focus.points, evidence.probes.len().max(SEVERAL_VALUES * axis.len));
        if fit(grouping, &some, evidence).left < WORTH_JUDGING.sqrt() {
            found.extend(fit(grouping, &focus.points, evidence).corrections);
            finer.extend(grouping.refined(shape).into_iter().filter(has_enough));
        }
    }
    found.extend(finer.into_iter().flat_map(|grouping| for_finer(grouping, evidence, focus)));
    Ok(found)
}
