//! The right values in another axis order.

use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding, WhatIf};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::what_if::{LEFT_BY_MOVE, MOVE_GAIN, MoveTrial, outcome, verify};
use crate::analysis::sample::{Sample, mean};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::spec::Criteria;
use crate::tensor::{Tensor, unravel};
use crate::text::{bracketed, joined};

/// Up to this many long axes, every order is tried. Beyond it, moving one axis and reversing all are.
const MAX_SEARCHED_RANK: usize = 5;
/// Between unequal shapes, a reading is scanned if its probes are off by no more than this share of the
/// spread.
const MOST_PROBE_ERROR: f64 = 0.2;

/// Orders of the axes that leave those of length 1 where they are.
fn orders(shape: &[usize]) -> Vec<Vec<usize>> {
    let long: Vec<_> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    let mut orders = vec![long.clone()];
    let most_moves = if long.len() <= MAX_SEARCHED_RANK { long.len() } else { 1 };
    for _ in 0..most_moves {
        for order in orders.clone() {
            for (from, to) in (0..long.len()).flat_map(|from| (0..long.len()).map(move |to| (from, to))) {
                let mut moved = order.clone();
                let axis = moved.remove(from);
                moved.insert(to, axis);
                if !orders.contains(&moved) {
                    orders.push(moved);
                }
            }
        }
    }
    orders.push(long.iter().copied().rev().collect());
    let whole = |order: Vec<usize>| {
        let mut all: Vec<_> = (0..shape.len()).collect();
        long.iter().zip(order).for_each(|(&place, axis)| all[place] = axis);
        all
    };
    orders.into_iter().map(whole).collect()
}

struct Reading {
    actual: Tensor<'static>,
    label: String,
    /// The flags that give this view, if some do.
    flags: Option<String>,
}

/// The ways to read `actual` as a tensor of `shape`.
fn readings(shape: &[usize], actual: &Tensor<'static>) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for order in orders(shape) {
        let stored: Vec<_> = order.iter().map(|&axis| shape[axis]).collect();
        let mut back: Vec<_> = (0..order.len()).collect();
        back.sort_by_key(|&place| order[place]);
        let label = match order[..] {
            [0, 2, 3, 1] => "read as NHWC".into(),
            [0, 3, 1, 2] => "read as NCHW".into(),
            _ if order.is_sorted() => format!("reshaped to {}", bracketed(shape)),
            _ => format!("read as {} and transposed to {}", bracketed(&stored), bracketed(shape)),
        };
        let reshape = (stored != actual.shape()).then(|| format!("--reshape {}", joined(&stored, ",")));
        let permute = (!order.is_sorted()).then(|| format!("--permute {}", joined(&back, ",")));
        let flags = Some(joined(reshape.into_iter().chain(permute), " "));
        readings.push(Reading { actual: actual.reshaped(&stored)?.permuted(&back)?, label, flags });
    }
    // The opposite slip: the data was reshaped where it should have been left, and then transposed.
    for order in orders(actual.shape()) {
        let label = format!("transposed by {} and reshaped", joined(&order, ","));
        readings.push(Reading { actual: actual.permuted(&order)?.reshaped(shape)?, label, flags: None });
    }
    Ok(readings)
}

fn best_reading(shape: &[usize], actual: &Tensor<'static>, mut trial: MoveTrial) -> Result<Option<Reading>> {
    let mut best = None;
    for reading in readings(shape, actual)? {
        if trial.is_best(|offset| Ok(Some(reading.actual.get(&unravel(offset, shape))?.0.to_f64())))? {
            best = Some(reading);
        }
    }
    Ok(best)
}

fn with_sentences(finding: Finding, flags: Option<String>) -> Finding {
    let rest = flags.map(|flags| format!(" To compare the values alone, give {flags}.")).unwrap_or_default();
    Finding {
        text: "Actual holds the right values in another axis order.".into(),
        next: format!("Check the layout that each side assumes.{rest}"),
        cause: "another axis order".into(),
        ..finding
    }
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let pair = evidence.pair();
    let Some(trial) = MoveTrial::of(evidence) else { return Ok(Detection::Nothing) };
    let Some(Reading { actual, label, flags }) = best_reading(pair.shape(), &pair.actual, trial)? else {
        return Ok(Detection::Nothing);
    };
    let what_if = WhatIf { label, pair: pair.with_actual(actual) };
    let finding = verify(evidence, FindingKind::Permuted, what_if, MOVE_GAIN)?;
    Ok(finding.map(|finding| with_sentences(finding, flags)).into())
}

/// The same search where the shapes differ, so that there are no errors to go by.
pub(in crate::analysis::diagnosis) fn across_shapes(
    expected: &Tensor<'static>,
    actual: &Tensor<'static>,
    criteria: &Criteria,
    progress: &Progress,
) -> Result<Option<Finding>> {
    if expected.len() != actual.len() || expected.len() == 0 {
        return Ok(None);
    }
    let spots = Sample::of(&Pair::new(expected.clone(), expected.clone()), progress)?.spots;
    let centre = mean(spots.iter().map(|spot| spot.e));
    let spread = mean(spots.iter().map(|spot| (spot.e - centre).abs()));
    // A value near the mean is matched by any other.
    let telling = spots.iter().filter(|spot| (spot.e - centre).abs() >= spread / 2.0);
    let telling: Vec<_> =
        telling.map(|spot| SizedPoint { offset: spot.offset, e: spot.e, a: spot.a, per_unit: 0.0 }).collect();
    let trial = MoveTrial::new(&telling, MOST_PROBE_ERROR * spread);
    let Some(Reading { actual, label, flags }) = best_reading(expected.shape(), actual, trial)? else {
        return Ok(None);
    };
    let what_if = WhatIf { label, pair: Pair::new(expected.clone(), actual) };
    let after = JudgedPair::first_scan(what_if.pair.clone(), what_if.pair.resolve(criteria), None, progress)?;
    let evidence = format!("Verified: {}.", outcome(&what_if, &after));
    let finding = Finding { evidence, what_if: Some(what_if), ..Finding::of(FindingKind::Permuted) };
    Ok((after.stats.rms_error() <= LEFT_BY_MOVE * spread).then(|| with_sentences(finding, flags)))
}
