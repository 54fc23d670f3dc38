//! How far the thresholds are from where the verdict changes.

use super::search::{both, least, least_ratio};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{Form, ResolvedCriteria, Threshold};
use crate::text::{grouped, rounded};

/// The edge along the threshold that matters most under the rule, with the others as they are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edge {
    pub threshold: Threshold,
    pub current: f64,
    /// For each run, the lowest round value at which its mismatches fit the budget, if there is one.
    pub needs: Vec<Option<f64>>,
}

pub(super) fn main_knob(criteria: &ResolvedCriteria) -> Threshold {
    match criteria.form() {
        _ if criteria.types.are_boolean() => Threshold::Ratio,
        Form::Steps => Threshold::Ulps,
        _ => Threshold::Atol,
    }
}

impl Edge {
    /// There must be a run.
    pub fn of(runs: &[JudgedPair], progress: &Progress) -> Result<Self> {
        Self::along(main_knob(&runs[0].criteria), runs, progress)
    }

    fn along(threshold: Threshold, runs: &[JudgedPair], progress: &Progress) -> Result<Self> {
        let need = |run: &JudgedPair| {
            let need = match threshold {
                Threshold::Ratio => Some(least_ratio(&run.criteria, run.mismatches(), run.pair.len())),
                _ => least(run, &[(run.criteria.clone(), threshold)], progress)?[0],
            };
            // A typed value may pass although it lies under the next round one.
            let passing = (run.mismatches() <= run.allowed()).then(|| run.criteria.get(threshold));
            Ok(need.into_iter().chain(passing).reduce(f64::min))
        };
        Ok(Self {
            threshold,
            current: runs[0].criteria.get(threshold),
            needs: runs.iter().map(need).collect::<Result<_>>()?,
        })
    }

    /// What all the runs need.
    pub fn need(&self) -> Option<f64> {
        self.needs.iter().copied().fold(Some(0.0), both)
    }

    /// The one change that passes by the smallest factor: of this threshold, or of rtol.
    pub fn nearest(runs: &[JudgedPair], progress: &Progress) -> Result<Option<(Threshold, f64)>> {
        let mut edges = vec![Self::of(runs, progress)?];
        if runs[0].criteria.has_tolerances() {
            edges.push(Self::along(Threshold::Rtol, runs, progress)?);
        }
        let moves =
            edges.iter().filter_map(|edge| Some((edge.threshold, edge.need()?, edge.need()? / edge.current)));
        Ok(moves
            .min_by(|left, right| left.2.abs().total_cmp(&right.2.abs()))
            .map(|(threshold, need, _)| (threshold, need)))
    }

    /// `passes from atol 0.015`, and how far away that is.
    pub fn describe(&self) -> (String, Option<String>) {
        let Some(need) = self.need() else { return (format!("no {} passes", self.threshold), None) };
        let times = |factor: f64| {
            if factor < 1e6 && factor > 100.0 { grouped(rounded(factor, 2)) } else { rounded(factor, 2) }
        };
        let distance = match need / self.current {
            _ if need == 0.0 || self.current == 0.0 => None,
            1.0 => Some("on the edge".into()),
            factor @ 1.0.. => Some(format!("{}× higher", times(factor))),
            factor => Some(format!("{}× to spare", times(1.0 / factor))),
        };
        (format!("passes from {} {}", self.threshold, self.threshold.show(need)), distance)
    }
}
