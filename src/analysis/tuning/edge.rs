//! How far the thresholds are from where the verdict changes.

use super::limits::{limit_for, looser, shortfall};
use super::search::{least, least_ratio};
use crate::check::{CheckKind, JudgedPair, fixed_checks};
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{Domain, Form, Limit, ResolvedCriteria, Rule, Threshold};
use crate::text::{grouped, rounded};

/// The figure to go by where there is neither an element test nor a check. Unlike a cosine, it sees a
/// wrong scale.
pub(super) const DEFAULT_LIMIT: Threshold = Threshold::MinSqnr;

/// The edge along one threshold, with the others as they are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edge {
    pub threshold: Threshold,
    pub current: f64,
    /// For each run, the tightest round value that it passes at, if there is one.
    pub needs: Vec<Option<f64>>,
}

/// The threshold that lets more elements pass. The rule `none` has none.
pub(super) fn element_threshold(criteria: &ResolvedCriteria) -> Option<Threshold> {
    match criteria.form() {
        _ if criteria.types.are_boolean() => Some(Threshold::Ratio),
        _ if criteria.rule == Rule::None => None,
        Form::Steps => Some(Threshold::Ulps),
        _ => Some(Threshold::Atol),
    }
}

fn passes_as_it_is(threshold: Threshold, run: &JudgedPair) -> bool {
    if !threshold.is_optional() {
        return run.mismatches() <= run.allowed();
    }
    let checks = fixed_checks(run, &run.criteria);
    checks.iter().any(|check| check.kind == CheckKind::Limited(threshold) && check.passed)
}

fn round_need(threshold: Threshold, run: &JudgedPair, progress: &Progress) -> Result<Option<f64>> {
    Ok(match threshold {
        Threshold::Ratio => Some(least_ratio(run)),
        Threshold::MaxMismatches => Some(run.mismatches() as f64),
        _ if threshold.judges_elements() => {
            least(run, threshold, std::slice::from_ref(&run.criteria), None, progress)?[0]
        }
        _ if run.stats.non_finite() > 0 => None,
        _ => shortfall(threshold, run).map(|shortfall| limit_for(threshold, shortfall)),
    })
}

impl Edge {
    /// The edge along the threshold that matters most under the rule. There must be a run.
    pub fn of(runs: &[JudgedPair], progress: &Progress) -> Result<Self> {
        let criteria = &runs[0].criteria;
        let limits =
            || Threshold::LIMITS.iter().copied().filter(|&limit| criteria.thresholds[limit].is_some());
        let threshold = element_threshold(criteria)
            .or_else(|| limits().find(|&limit| runs.iter().any(|run| !passes_as_it_is(limit, run))))
            .or_else(|| limits().next());
        Self::along(threshold.unwrap_or(DEFAULT_LIMIT), runs, progress)
    }

    /// The edge along any threshold. That of a check's limit reads no data.
    pub fn along(threshold: Threshold, runs: &[JudgedPair], progress: &Progress) -> Result<Self> {
        let mut needs = Vec::new();
        for run in runs {
            let need = round_need(threshold, run, progress)?;
            // A typed value may pass although it is tighter than the next round one.
            let current = run.criteria.get(threshold);
            let is_tighter = need.is_none_or(|need| looser(threshold, need, current) == need);
            needs.push(if is_tighter && passes_as_it_is(threshold, run) { Some(current) } else { need });
        }
        Ok(Self { threshold, current: runs[0].criteria.get(threshold), needs })
    }

    /// What all the runs need.
    pub fn need(&self) -> Option<f64> {
        let needs: Vec<_> = self.needs.iter().copied().collect::<Option<_>>()?;
        needs.into_iter().reduce(|left, right| looser(self.threshold, left, right))
    }

    /// The one change that passes by the smallest factor: of the main threshold, or of rtol.
    pub fn nearest(runs: &[JudgedPair], progress: &Progress) -> Result<Option<(Threshold, f64)>> {
        let mut edges = vec![Self::of(runs, progress)?];
        if runs[0].criteria.has_tolerances() {
            edges.push(Self::along(Threshold::Rtol, runs, progress)?);
        }
        let factor = |(edge, need): &(&Self, f64)| (need / edge.current).abs();
        let changes = edges.iter().filter_map(|edge| Some((edge, edge.need()?)));
        let nearest = changes.min_by(|left, right| factor(left).total_cmp(&factor(right)));
        Ok(nearest.map(|(edge, need)| (edge.threshold, need)))
    }

    /// `passes from atol 0.015`, and how far away that is.
    pub fn describe(&self) -> (String, Option<String>) {
        let Some(need) = self.need() else { return (format!("no {} passes", self.threshold), None) };
        let shown = self.threshold.show(need);
        match self.threshold.limit() {
            Limit::AtMost => (format!("passes from {} {shown}", self.threshold), self.factor_to(need)),
            Limit::AtLeast => (format!("passes up to {} {shown}", self.threshold), self.decibels_to(need)),
        }
    }

    fn factor_to(&self, need: f64) -> Option<String> {
        let times = |factor: f64| {
            if factor < 1e6 && factor > 100.0 { grouped(rounded(factor, 2)) } else { rounded(factor, 2) }
        };
        match need / self.current {
            _ if need == 0.0 || self.current == 0.0 => None,
            1.0 => Some("on the edge".into()),
            factor @ 1.0.. => Some(format!("{}× higher", times(factor))),
            factor => Some(format!("{}× to spare", times(1.0 / factor))),
        }
    }

    fn decibels_to(&self, need: f64) -> Option<String> {
        match need - self.current {
            _ if self.threshold.domain() != Domain::Decibels || self.current == 0.0 || need.is_infinite() => {
                None
            }
            0.0 => Some("on the edge".into()),
            spare @ 0.0.. => Some(format!("{} dB to spare", rounded(spare, 3))),
            spare => Some(format!("{} dB lower", rounded(-spare, 3))),
        }
    }
}
