//! Actual as a mix of neighbouring values: moved by a fraction of a place, smoother, or sharper.

use std::sync::Arc;

use super::fit::dot;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{MANY_VALUES, SEVERAL_VALUES, WORTH_JUDGING};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::{Evidence, Window};
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::SampledPoint;
use crate::error::Result;
use crate::load::Pair;
use crate::text::{joined, rounded};

/// An axis is named if a term along it alone explains this share of the squared error.
const NOTABLE: f64 = 0.05;

/// A figure of the values around an element, in proportion to which it may be wrong.
#[derive(Clone, Copy)]
enum Term {
    /// The element itself, which a plain factor weighs.
    Value,
    Slope(Axis),
    /// The slope times the distance from the middle, as a stretch gives.
    Stretch(Axis),
    /// How far the values at this distance each way lie above the element.
    Bend(Axis, usize),
    /// The bend along one axis of the bend along another.
    Corner(Axis, Axis),
}

/// The offsets `distance` places before and after, which stop at the edges.
fn beside(offset: usize, axis: Axis, distance: usize) -> [usize; 2] {
    let place = axis.place(offset);
    [offset - distance.min(place) * axis.stride, offset + distance.min(axis.len - 1 - place) * axis.stride]
}

impl Term {
    fn at(self, values: &[f64], offset: usize) -> f64 {
        let figure = match self {
            Self::Value => values[offset],
            Self::Slope(axis) => {
                let [before, after] = beside(offset, axis, 1);
                (values[after] - values[before]) / 2.0
            }
            Self::Stretch(axis) => {
                Self::Slope(axis).at(values, offset) * (axis.place(offset) as f64 / axis.len as f64 - 0.5)
            }
            Self::Bend(axis, distance) => {
                let [before, after] = beside(offset, axis, distance);
                values[before] + values[after] - 2.0 * values[offset]
            }
            Self::Corner(first, second) => {
                let bend = |offset| Self::Bend(second, 1).at(values, offset);
                let [before, after] = beside(offset, first, 1);
                bend(before) + bend(after) - 2.0 * bend(offset)
            }
        };
        if figure.is_finite() { figure } else { 0.0 }
    }
}

/// Whose values the terms are figures of.
#[derive(Clone, Copy)]
enum Source {
    Expected,
    Actual,
    /// The mean of the two.
    Both,
}

impl Source {
    fn figure(self, term: Term, window: &Window, offset: usize) -> f64 {
        match self {
            // A plain factor is one of expected, and actual's value would give the error away.
            Self::Both if matches!(term, Term::Value) => term.at(&window.expected, offset),
            Self::Expected => term.at(&window.expected, offset),
            Self::Actual => term.at(&window.actual, offset),
            Self::Both => term.at(&window.expected, offset).midpoint(term.at(&window.actual, offset)),
        }
    }
}

/// The error as a weighted sum of terms.
struct Mix {
    source: Source,
    terms: Vec<(Term, f64)>,
    /// The share of the squared error that it leaves.
    left: f64,
}

impl Mix {
    /// Least squares on the probes, by elimination in the normal equations.
    fn fit(terms: &[Term], source: Source, window: &Window, probes: &[SizedPoint]) -> Self {
        let probes = || probes.iter();
        let mut columns: Vec<Vec<f64>> = terms
            .iter()
            .map(|term| {
                probes().map(|point| source.figure(*term, window, point.offset) * point.per_unit).collect()
            })
            .collect();
        columns.push(probes().map(|point| (point.a - point.e) * point.per_unit).collect());
        let mut rows: Vec<Vec<f64>> =
            columns.iter().map(|left| columns.iter().map(|right| dot(left, right)).collect()).collect();
        let last = terms.len();
        let before = rows[last][last];
        for pivot in 0..last {
            let own = rows[pivot].clone();
            // A term that the others already give gets no weight.
            let is_new = own[pivot] > f64::EPSILON.sqrt() * dot(&columns[pivot], &columns[pivot]);
            let own: Vec<_> = own.iter().map(|value| if is_new { value / own[pivot] } else { 0.0 }).collect();
            for row in &mut rows {
                let factor = row[pivot];
                row.iter_mut().zip(&own).for_each(|(value, own)| *value -= factor * own);
            }
            rows[pivot] = own;
        }
        let terms = terms.iter().zip(&rows).map(|(&term, row)| (term, row[last])).collect();
        Self { source, terms, left: rows[last][last] / before }
    }

    fn correction(self, kind: FindingKind, claim: String, next: &str, window: Arc<Window>) -> Correction {
        let parameters = self.terms.len();
        let predict = move |SampledPoint { offset, e, .. }| {
            let terms = self.terms.iter();
            e + terms.map(|&(term, weight)| weight * self.source.figure(term, &window, offset)).sum::<f64>()
        };
        Correction { is_approximate: true, ..Correction::new(kind, claim, next, predict).fitting(parameters) }
    }
}

/// Fits terms to the errors of one focus.
struct Mixer<'a> {
    window: Arc<Window>,
    probes: &'a [SizedPoint],
    pair: &'a Pair<'a>,
    /// The share of the squared error that a plain factor leaves.
    plain: f64,
}

impl Mixer<'_> {
    fn fit(&self, terms: &[Term], source: Source) -> Mix {
        Mix::fit(terms, source, &self.window, self.probes)
    }

    /// The weight of a term on its own, if it explains a notable share of what a plain factor leaves.
    fn weight_alone(&self, term: Term, source: Source) -> Option<f64> {
        let mix = self.fit(&[term, Term::Value], source);
        (mix.left < (1.0 - NOTABLE) * self.plain).then_some(mix.terms[0].1)
    }

    /// The slope halfway between the sides gives their difference best.
    fn shifted(&self, axes: &[Axis]) -> Option<Correction> {
        let mut clauses = Vec::new();
        for &axis in axes {
            let name = axis.name(self.pair);
            if let Some(weight) = self.weight_alone(Term::Slope(axis), Source::Both) {
                let direction = if weight < 0.0 { "later" } else { "earlier" };
                let distance = rounded(weight.abs(), 2);
                clauses.push(format!("moved about {distance} of a place {direction} along {name}"));
            }
            if self.weight_alone(Term::Stretch(axis), Source::Both).is_some() {
                clauses.push(format!("stretched along {name}"));
            }
        }
        let terms: Vec<_> = axes.iter().flat_map(|&axis| [Term::Slope(axis), Term::Stretch(axis)]).collect();
        let mix = (!clauses.is_empty()).then(|| self.fit(&terms, Source::Both))?;
        let next = "Check where each side puts its samples: a half-pixel offset, whether corners are aligned, and \
                    how coordinates are rounded.";
        let claim = format!("expected, {}", joined(clauses, " and "));
        (mix.left < self.plain)
            .then(|| mix.correction(FindingKind::Shifted, claim, next, self.window.clone()))
    }

    fn filtered(&self, axes: &[Axis]) -> Option<Correction> {
        let bend = |&axis: &Axis| {
            let weight = self.weight_alone(Term::Bend(axis, 1), Source::Expected)?;
            // Noise bends the side that has it, and so gives the two sides weights of opposite sign.
            let in_actual = self.fit(&[Term::Bend(axis, 1)], Source::Actual).terms[0].1;
            (weight * in_actual > 0.0).then_some((axis, weight))
        };
        let bent: Vec<_> = axes.iter().filter_map(bend).collect();
        let is_smoother = bent.first()?.1 > 0.0;
        let mut terms: Vec<_> =
            bent.iter().flat_map(|&(axis, _)| [Term::Bend(axis, 1), Term::Bend(axis, 2)]).collect();
        terms.extend(bent.windows(2).map(|pair| Term::Corner(pair[0].0, pair[1].0)));
        // Smoothing loses detail, so the smoother side follows from the other, and not the reverse.
        let sharper = if is_smoother { Source::Expected } else { Source::Actual };
        let mix = self.fit(&terms, sharper);
        // Bends hold the value itself, so they can pass for a factor.
        // Along one axis of several, most data is related to its neighbours, so that takes a closer fit.
        let most_left = if bent.len() < axes.len().min(2) { 1.0 - WORTH_JUDGING } else { WORTH_JUDGING };
        if mix.left > most_left * self.fit(&[Term::Value], sharper).left {
            return None;
        }

        let names = joined(bent.iter().map(|(axis, _)| axis.name(self.pair)), " and ");
        let claim =
            format!("expected, made {} along {names}", if is_smoother { "smoother" } else { "sharper" });
        let next = "Check the filter that each side resamples with: antialiasing, the kind of interpolation, and \
                    the width and coefficients of its window.";
        Some(mix.correction(FindingKind::Filtered, claim, next, self.window.clone()))
    }
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let mut axes = Axis::long(evidence.shape());
    axes.retain(|axis| axis.len >= SEVERAL_VALUES);
    if !evidence.is_whole() || evidence.is_boolean() || focus.probes.len() < 2 * MANY_VALUES {
        return Ok(Vec::new());
    }
    let window = evidence.window()?;
    let probes = &focus.probes_for_squares();
    let plain = Mix::fit(&[Term::Value], Source::Expected, &window, probes).left;
    let mixer = Mixer { window, probes, pair: evidence.pair(), plain };
    Ok(mixer.shifted(&axes).into_iter().chain(mixer.filtered(&axes)).collect())
}
