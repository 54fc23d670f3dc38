//! A run of zeros, or of one constant, in actual.

use super::{Case, Finding};
use crate::analysis::sample::{quantile, share};
use crate::error::Result;
use crate::tensor::{Tile, Value};
use crate::text::{bracketed, grouped};

/// How many elements around `offset`, in memory order, hold the same value. It looks `reach` each way.
fn run_around(case: &Case, offset: usize, reach: usize) -> Result<usize> {
    let actual = &case.judged.pair.actual;
    let start = offset.saturating_sub(reach);
    let values = actual.read_f64(&Tile::whole(actual.shape()), start..actual.len().min(offset + reach))?;
    let (before, after) = values.split_at(offset - start);
    let same = |value: &&f64| **value == after[0];
    Ok(before.iter().rev().take_while(same).count() + after.iter().take_while(same).count())
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let step = if case.is_boolean() { 0.0 } else { case.step_at(case.scale) };
    // A tight tolerance marks the noise as well, which says nothing either way.
    let gross: Vec<_> =
        case.marks.iter().filter(|mark| mark.error() > (0.02 * case.scale).max(1.5 * step)).collect();
    let value = quantile(gross.iter().map(|mark| mark.a), 0.5);
    let held: Vec<_> = case.marks.iter().filter(|mark| mark.a == value).collect();
    // Flushing to zero and saturating also give one value, but near the right one.
    let far_off = quantile(held.iter().map(|mark| mark.error()), 0.5) > 0.02 * case.scale;
    if case.is_faint || held.len() < 4 || share(gross, |mark| mark.a == value) < 0.9 || !far_off {
        return Ok(None);
    }
    // Where expected often has this value too, short runs of it happen by chance.
    let common = share(&case.sample.spots, |spot| spot.e == value);
    let needed = (10.0 / -common.min(0.9).ln()).max(4.0) as usize;
    let probes = held.iter().step_by((held.len() / 32) | 1);
    let runs = probes.map(|probe| run_around(case, probe.offset, needed)).collect::<Result<Vec<_>>>()?;
    let consecutive = held
        .windows(2)
        .filter(|pair| pair[1].offset.abs_diff(pair[0].offset) <= needed * case.weight() as usize);
    if share(runs, |run| run >= needed) < 0.8 || 2 * consecutive.count() < held.len() {
        return Ok(None);
    }
    let first = held
        .iter()
        .map(|mark| mark.offset)
        .min()
        .into_iter()
        .chain(case.judged.tally.mismatches.first.filter(|_| held.len() == case.marks.len()))
        .min();
    let (first, dtype) = (first.unwrap_or(0), case.judged.criteria.types.actual);
    let shown = case
        .judged
        .pair
        .point(&case.index(held[0].offset))
        .map_or(Value::Float(value), |point| point.actual)
        .show(dtype);
    Ok(Some(Finding {
        text: format!(
            "{} hold the one value {shown} in actual, in runs.",
            case.portion(case.count(|spot| spot.a == value)?)
        ),
        evidence: format!("They start at {}, flat offset {}.", bracketed(&case.index(first)), grouped(first)),
        next: "Check that the kernel writes that part: loop bounds, launch size, and a missing copy or sync."
            .into(),
        index: Some(case.index(first)),
        ..Finding::default()
    }))
}
