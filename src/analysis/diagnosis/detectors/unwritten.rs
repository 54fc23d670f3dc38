//! A run of zeros, or of one constant, in actual.

use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::{is_nearly_all, odd_step, quantile, share};
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{bracketed, grouped};

/// Flushing to zero also gives one value, but nearer to the right one than this share of a typical value.
const FAR_OFF: f64 = 0.02;
/// A shorter run is a few outliers.
const SHORTEST_RUN: f64 = 4.0;
/// A run must be this much less likely than chance, as a natural logarithm.
const MIN_SURPRISE: f64 = 10.0;
/// However often expected has the value, it is taken as no more than this share, so that some run is
/// long enough.
const MOST_COMMON: f64 = 0.9;
/// About this many elements have the run around them measured, and this share of those must be long enough.
const PROBES: usize = 32;
const MIN_IN_RUNS: f64 = 0.8;
/// A value fills a zone if it is more than this share of it.
const FILLS: f64 = 0.99;

/// How many elements around `offset`, in memory order, hold the same value. It looks `reach` each way.
fn run_around(evidence: &Evidence, offset: usize, reach: usize) -> Result<usize> {
    let actual = &evidence.pair().actual;
    let start = offset.saturating_sub(reach);
    let values = actual.read_f64(&Tile::whole(actual.shape()), start..actual.len().min(offset + reach))?;
    let (before, after) = values.split_at(offset - start);
    let same = |value: &&f64| **value == after[0];
    Ok(before.iter().rev().take_while(same).count() + after.iter().take_while(same).count())
}

fn lie_in_runs(evidence: &Evidence, held: &[&SizedPoint], value: f64) -> Result<bool> {
    // Where expected often has this value too, short runs of it happen by chance.
    let common = share(&evidence.points, |point| point.e == value).min(MOST_COMMON);
    let needed = (MIN_SURPRISE / -common.ln()).max(SHORTEST_RUN) as usize;
    let probes = held.iter().step_by(odd_step(held.len(), PROBES));
    let runs = probes.map(|probe| run_around(evidence, probe.offset, needed)).collect::<Result<Vec<_>>>()?;
    let gap = needed * evidence.large.weight.ceil() as usize;
    let neighbours = held.windows(2).filter(|pair| pair[1].offset - pair[0].offset <= gap).count();
    Ok(share(runs, |run| run >= needed) >= MIN_IN_RUNS && 2 * neighbours >= held.len())
}

/// `earliest` is the first of the large errors that hold `value`.
fn report(earliest: &SizedPoint, value: f64, evidence: &Evidence) -> Result<Finding> {
    let is_all = evidence.sampled_mismatches()?.iter().all(|mismatch| mismatch.a == value);
    let first_mismatch = evidence.judged.tally.mismatches.first.filter(|_| is_all);
    let first = first_mismatch.map_or(earliest.offset, |first| first.min(earliest.offset));
    let stored = evidence.pair().point(&evidence.index(earliest.offset))?.actual;
    let shown = stored.show(evidence.judged.criteria.types.actual);
    Ok(Finding {
        text: format!(
            "{} the one value {shown} in actual, in runs.",
            evidence.subject(|mismatch| mismatch.a == value)?.with_verb("holds", "hold")
        ),
        evidence: format!(
            "They start at {}, flat offset {}.",
            bracketed(&evidence.index(first)),
            grouped(first)
        ),
        next: "Check that the kernel writes that part: loop bounds, launch size, and a missing copy or sync."
            .into(),
        cause: format!("stretches left at {shown}"),
        index: Some(evidence.index(first)),
        share: evidence.share_of_error(|point| point.a == value),
        ..Finding::of(FindingKind::Unwritten)
    })
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let is_far_off = |point: &&SizedPoint| point.error() > FAR_OFF * evidence.typical;
    let far: Vec<_> = if evidence.is_boolean() {
        evidence.large.points.iter().collect()
    } else {
        evidence.wrong().filter(is_far_off).collect()
    };
    let value = quantile(far.iter().map(|point| point.a), 0.5);
    let held: Vec<_> = far.iter().copied().filter(|point| point.a == value).collect();
    if held.len() < 2 || !is_nearly_all(held.len(), far.len()) {
        return Ok(Detection::Nothing);
    }
    // One constant in place of another is a factor or an offset.
    if value != 0.0 && !evidence.is_boolean() && held.iter().all(|point| point.e == held[0].e) {
        return Ok(Detection::Nothing);
    }
    let fills_zone = evidence.clear_zone().is_some_and(|zone| {
        share(evidence.points.iter().filter(|point| zone.holds(point.offset)), |point| point.a == value)
            > FILLS
    });
    let fills_all = evidence.points.iter().all(|point| point.a == value);
    if !(fills_zone || fills_all || lie_in_runs(evidence, &held, value)?) {
        return Ok(Detection::Nothing);
    }
    Ok(report(held[0], value, evidence)?.into())
}
