//! NaN and Inf, and where they lie: by place, or by expected's value.

use super::by_value::Beyond;
use super::located::HOLDS_MOST;
use super::region::Region;
use super::search::{Cell, Search};
use super::selection::Tally;
use crate::analysis::diagnosis::errors::{SizedPoint, scan_for_points};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::Finding;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::error::Result;
use crate::text::{bracketed, counted, exact, grouped};

/// Whether one side has a NaN or an Inf that the other lacks.
fn disagree(e: f64, a: f64) -> bool {
    !(e.is_finite() && a.is_finite()) && e != a && !(e.is_nan() && a.is_nan())
}

fn marked_points(evidence: &Evidence) -> Result<Vec<SizedPoint>> {
    scan_for_points(evidence.pair(), evidence.progress, |found, block| {
        block.with_f64(|expected, actual| {
            block.each_offset(block.inside(), |at, offset| {
                let (e, a) = (expected[at], actual[at]);
                if disagree(e, a) {
                    found.add(SizedPoint { offset, e, a, per_unit: 0.0, weight: 1.0 });
                }
            });
        });
    })
}

fn region_of(marked: &[SizedPoint], evidence: &Evidence) -> Option<Region> {
    let cell = |point: &SizedPoint, marked| Cell {
        offset: point.offset,
        tally: Tally { all: point.weight, marked },
    };
    let finite = evidence.points.iter().map(|point| cell(point, 0.0));
    let cells: Vec<_> = finite.chain(marked.iter().map(|point| cell(point, point.weight))).collect();
    let region = Search::best(evidence.shape(), &cells)?.region;
    let held = marked.iter().filter(|point| region.holds(point.offset)).count();
    let portion = evidence.judged.stats.non_finite() as f64 / evidence.pair().compared() as f64;
    (held as f64 >= HOLDS_MOST * marked.len() as f64).then(|| region.plainest(portion, evidence.pair().len()))
}

pub(crate) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    let stats = &evidence.judged.stats;
    let Some(first) = stats.nan.first.into_iter().chain(stats.infinite.first).min() else {
        return on_both_sides(evidence);
    };
    let (pair, types) = (evidence.pair(), evidence.judged.criteria.types);
    let index = evidence.index(first);
    let point = pair.point(&index)?;
    let mut finding = Finding {
        text: format!("NaN or Inf disagrees in {}.", counted(stats.non_finite(), "element")),
        evidence: format!(
            "{} NaN and {} Inf; the first is at {}, where expected is {} and actual {}.",
            grouped(stats.nan.count),
            grouped(stats.infinite.count),
            bracketed(&index),
            point.expected.show(types.expected),
            point.actual.show(types.actual)
        ),
        next: "Look for a division by zero, an overflow, a root or a logarithm of a negative value, and then for \
               memory that was never written."
            .into(),
        cause: if stats.nan.count > 0 { "NaN" } else { "Inf" }.into(),
        index: Some(index),
        ..Finding::of(FindingKind::NonFinite)
    };
    let marked = marked_points(evidence)?;
    if let Some(beyond) = Beyond::of(&Vec::from_iter(&marked), &Vec::from_iter(&evidence.points)) {
        let count = grouped(evidence.count(|point| beyond.holds(point) && disagree(point.e, point.a))?);
        let all = counted(evidence.count(|point| beyond.holds(point))?, "element");
        finding.text += &format!(" That is {count} of the {all} {}.", beyond.name());
        finding.next =
            "An intermediate value overflows. Look for an exp without the maximum subtracted, a square, \
                        or a narrow type."
                .into();
    } else if let Some(region) = region_of(&marked, evidence) {
        let count = evidence.count(|point| disagree(point.e, point.a) && region.holds(point.offset))?;
        let which = if count == stats.non_finite() { "All".into() } else { grouped(count) };
        finding.text += &format!(" {which} of them lie {}.", region.name(pair));
        finding.next =
            "Check what that part shares: a sum of zero, as in a fully masked row, an overflow, or memory \
                        that was never written."
                .into();
        finding.axis = region.main_axis();
        finding.picture = region.picture(pair.shape());
    }
    if !point.expected.is_finite() {
        finding.next = "The first is in expected. Check the reference, and how both sides mask.".into();
    } else if let Some(format) =
        types.actual.float().filter(|format| point.expected.to_f64().abs() > format.max)
    {
        finding.next = format!(
            "Expected is past {}'s largest value, {}. Scale the values down, or keep them in a wider type.",
            types.actual,
            exact(format.max)
        );
    }
    Ok(Some(finding))
}

/// Some rules fail a NaN or an Inf that both sides have.
fn on_both_sides(evidence: &Evidence) -> Result<Option<Finding>> {
    let judged = &evidence.judged;
    if judged.is_all_finite() || judged.mismatches() == 0 {
        return Ok(None);
    }
    let count = evidence.count_mismatches(|point| !point.is_finite())?;
    Ok((count > 0).then(|| Finding {
        text: format!("Both sides have a NaN or an Inf at {}.", counted(count, "mismatch")),
        evidence: format!("The {} rule does not let those match.", judged.criteria.rule),
        next: "If they are meant to be there, mask them in the test, or give --equal-nan.".into(),
        cause: "NaN or Inf on both sides".into(),
        share: count as f64 / judged.mismatches() as f64,
        ..Finding::of(FindingKind::NonFinite)
    }))
}
