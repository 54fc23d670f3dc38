//! Whole rows, columns or slices with the other sign.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::diagnosis::zone::{Selection, Stripe};
use crate::analysis::sample::share;
use crate::error::Result;

/// So many wrong elements are looked at.
const WITNESSES: usize = 256;
/// This share of them must be negated.
const MOST: f64 = 0.95;
/// Free signs come from solvers, whose values agree less well than rounding alone would leave them.
const SOLVER_ERROR: f64 = 1e-3;
/// A longer axis leaves too few sampled points in each slice.
const MOST_SLICES: usize = 1 << 16;
/// With less than this share of the signs kept, everything is negated, which is a factor of −1.
const FEWEST_KEPT: f64 = 0.01;
/// Slices are negated throughout if no more than one vote in this many goes against its slice.
const VOTES_PER_DISSENT: usize = 20;
/// Negating must bring a value this many times nearer, which it does not for one near zero.
const MIN_GAIN: f64 = 8.0;

const ADVICE: &str = "Signs of eigenvectors and of QR or SVD factors are free: fix them before you compare. \
                      Otherwise check a rotation's or a transform's direction.";

/// The slices of `axis` that are negated throughout, if all the others are not negated anywhere.
fn whole_slices(evidence: &Evidence, axis: Axis, is_negated: impl Fn(f64, f64) -> bool) -> Option<Stripe> {
    #[derive(Clone, Copy, Default)]
    struct Votes {
        negated: usize,
        kept: usize,
    }
    let mut votes = vec![Votes::default(); axis.len];
    evidence.each_weighted(|point, _| {
        let votes = &mut votes[axis.place(point.offset)];
        if is_negated(point.e, point.a) {
            votes.negated += 1;
        } else if point.e.abs() > 2.0 * evidence.tolerance_at(point.e) {
            votes.kept += 1;
        }
    });
    let dissent: usize = votes.iter().map(|votes| votes.negated.min(votes.kept)).sum();
    let negated: usize = votes.iter().map(|votes| votes.negated).sum();
    let indices: Vec<_> = (0..axis.len).filter(|&place| votes[place].negated > votes[place].kept).collect();
    let is_whole =
        VOTES_PER_DISSENT * dissent <= negated && negated >= 2 * indices.len() && !indices.is_empty();
    is_whole.then_some(Stripe { axis, selection: Selection::Indices(indices), is_surprising: true })
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let witnesses = evidence.witnesses(WITNESSES);
    let errors = &evidence.errors;
    let is_negated = |e: f64, a: f64| {
        let tolerance = errors.tolerance_at(e).max(SOLVER_ERROR * errors.typical);
        (a + e).abs() <= tolerance.min((a - e).abs() / MIN_GAIN) && e != 0.0
    };
    let is_everywhere = share(&evidence.probes, |point| point.a * point.e > 0.0) < FEWEST_KEPT;
    if witnesses.len() < 2 || is_everywhere || share(&witnesses, |point| is_negated(point.e, point.a)) < MOST
    {
        return Ok(Detection::Nothing);
    }
    let shape = evidence.shape();
    let axes = Axis::long(shape);
    let rows = Axis::matrix(shape).and_then(|[rows, _]| Some(Axis::up_to(shape, rows.number()?)));
    let mut axes = axes.into_iter().rev().chain(rows).filter(|axis| axis.len <= MOST_SLICES);
    let slices = axes.find_map(|axis| whole_slices(evidence, axis, is_negated));

    let subject = evidence.subject(|mismatch| is_negated(mismatch.e, mismatch.a))?;
    let first = witnesses.iter().find(|point| is_negated(point.e, point.a)).unwrap_or(&witnesses[0]);
    let index = evidence.index(first.offset);
    let example = evidence.example(first);
    let finding = Finding {
        text: format!("{} the right size and the other sign.", subject.with_verb("has", "have")),
        evidence: example.clone(),
        next: ADVICE.into(),
        index: Some(index),
        share: evidence.share_of_error(|point| is_negated(point.e, point.a)),
        picture: Picture::ActualAgainstExpected,
        ..Finding::of(FindingKind::Negated)
    };
    let Some(slices) = slices else { return Ok(finding.into()) };
    Ok(Finding {
        text: format!("Actual has the other sign throughout {}.", slices.name(evidence.pair())),
        evidence: format!("{} {example}", finding.text),
        cause: format!("negated along {}", slices.axis.name(evidence.pair())),
        axis: slices.axis.number(),
        picture: Picture::Ratio,
        ..finding
    }
    .into())
}
