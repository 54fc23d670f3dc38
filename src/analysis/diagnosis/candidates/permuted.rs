//! The right values in another axis order.

use super::moves::{is_promising, moved};
use crate::analysis::diagnosis::bits::{MANY_VALUES, to_choose};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::GROSS;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Finding, WhatIf};
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::recount::outcome;
use crate::analysis::sample::{Sample, mean};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::sort::Sort;
use crate::spec::Criteria;
use crate::tensor::{Tensor, c_strides, unravel};
use crate::text::{bracketed, joined};

/// Up to this many long axes, every order is tried. Beyond it, moving one axis and reversing all are.
const MAX_SEARCHED_RANK: usize = 5;
const CLAIM: &str = "expected in another axis order";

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

fn in_order<T: Copy>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&place| items[place]).collect()
}

fn inverse(order: &[usize]) -> Vec<usize> {
    let mut back: Vec<_> = (0..order.len()).collect();
    back.order_by_key(|&place| order[place]);
    back
}

/// One way in which actual may hold a tensor of expected's shape.
#[derive(Clone)]
struct Reading {
    order: Vec<usize>,
    /// Whether actual was transposed last. Otherwise it was transposed first, and then reshaped.
    is_transposed_last: bool,
    /// Actual's elements in memory order are those of a tensor of this shape, with these strides in expected.
    lens: Vec<usize>,
    strides: Vec<isize>,
}

impl Reading {
    fn all(shape: &[usize], actual: &[usize]) -> Vec<Self> {
        let first = orders(shape).into_iter().map(|order| Self {
            lens: in_order(shape, &order),
            strides: in_order(&c_strides(shape), &order),
            is_transposed_last: false,
            order,
        });
        let last = orders(actual).into_iter().map(|order| Self {
            lens: actual.to_vec(),
            strides: in_order(&c_strides(&in_order(actual, &order)), &inverse(&order)),
            is_transposed_last: true,
            order,
        });
        first.chain(last).collect()
    }

    /// Where expected has the value that actual holds at `offset`.
    fn source(&self, mut offset: usize) -> usize {
        let mut source = 0;
        for (len, &stride) in self.lens.iter().zip(&self.strides).rev() {
            source += offset % len * stride as usize;
            offset /= len;
        }
        source
    }

    /// Actual with this undone, what was done, and the advice.
    fn undo(&self, actual: &Tensor<'static>, shape: &[usize]) -> Result<(Tensor<'static>, String, String)> {
        let Self { order, lens, .. } = self;
        let advice = "Check the layout that each side assumes.";
        if self.is_transposed_last {
            let label = format!("transposed by {} and reshaped", joined(order, ","));
            return Ok((actual.permuted(order)?.reshaped(shape)?, label, advice.into()));
        }
        let label = match order[..] {
            [0, 2, 3, 1] => "read as NHWC".into(),
            [0, 3, 1, 2] => "read as NCHW".into(),
            _ if order.is_sorted() => format!("reshaped to {}", bracketed(shape)),
            _ => format!("read as {} and transposed to {}", bracketed(lens), bracketed(shape)),
        };
        let back = inverse(order);
        let reshape = (lens != actual.shape()).then(|| format!("--reshape {}", joined(lens, ",")));
        let permute = (!order.is_sorted()).then(|| format!("--permute {}", joined(&back, ",")));
        let flags = joined(reshape.into_iter().chain(permute), " ");
        let next = format!("{advice} To compare the values alone, give {flags}.");
        Ok((actual.reshaped(lens)?.permuted(&back)?, label, next))
    }
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let mut found = Vec::new();
    if !focus.has_large_errors(evidence) {
        return Ok(found);
    }
    let pair = evidence.pair();
    let readings = Reading::all(pair.shape(), pair.shape());
    let choice_bits = to_choose(readings.len());
    for reading in readings {
        if is_promising(evidence, focus, |offset| Some(reading.source(offset)))? {
            let (actual, label, next) = reading.undo(&pair.actual, pair.shape())?;
            let source = move |offset| Some(reading.source(offset));
            let correction =
                moved(FindingKind::Permuted, CLAIM, &next, evidence, source)?.choosing(choice_bits);
            found.push(Correction {
                view: Some(WhatIf { label, pair: pair.with_actual(actual) }),
                ..correction
            });
        }
    }
    Ok(found)
}

/// The same search where the shapes differ, so that there are no errors to go by.
pub(crate) fn across_shapes(
    expected: &Tensor<'static>,
    actual: &Tensor<'static>,
    criteria: &Criteria,
    progress: &Progress,
) -> Result<Option<Finding>> {
    if expected.len() != actual.len() || expected.len() == 0 {
        return Ok(None);
    }
    let mut probes = Sample::of(&Pair::new(actual.clone(), actual.clone()), progress)?.spots;
    let centre = mean(probes.iter().map(|probe| probe.a));
    let spread = mean(probes.iter().map(|probe| (probe.a - centre).abs()));
    // A value near the mean is matched by any other.
    probes.retain(|probe| (probe.a - centre).abs() >= spread / 2.0);
    let mut best = None;
    let mut least = f64::INFINITY;
    for reading in Reading::all(expected.shape(), actual.shape()) {
        let mut error = 0.0;
        for probe in probes.iter().step_by((probes.len() / (2 * MANY_VALUES)) | 1) {
            let source = unravel(reading.source(probe.offset), expected.shape());
            error += (expected.get(&source)?.0.to_f64() - probe.a).abs();
        }
        if error < least {
            (best, least) = (Some(reading), error);
        }
    }
    let Some(reading) = best else { return Ok(None) };
    let (actual, label, next) = reading.undo(actual, expected.shape())?;
    let what_if = WhatIf { label, pair: Pair::new(expected.clone(), actual) };
    let after = JudgedPair::first_scan(what_if.pair.clone(), what_if.pair.resolve(criteria), None, progress)?;
    let (roughly, verb) = if after.mismatches() == 0 { ("", "Verified") } else { ("roughly ", "Recounted") };
    Ok((after.stats.rms_error() <= 2.0 * GROSS * spread).then(|| Finding {
        text: format!("Actual is {roughly}{CLAIM}."),
        evidence: format!("{verb}: {}.", outcome(&what_if, &after)),
        next,
        cause: CLAIM.into(),
        what_if: Some(what_if),
        ..Finding::of(FindingKind::Permuted)
    }))
}
