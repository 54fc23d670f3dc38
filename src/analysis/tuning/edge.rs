//! How far the thresholds are from where the verdict changes.

use super::search::{both, least, least_ratio};
use crate::analysis::Subject;
use crate::compare::Watch;
use crate::error::Result;
use crate::rule::{Form, Knob, Terms};
use crate::text::{grouped, rounded};

/// The edge along the threshold that matters most under the rule, with the others as they are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edge {
    pub knob: Knob,
    pub current: f64,
    /// For each run, the lowest round value at which its mismatches fit the budget, if there is one.
    pub needs: Vec<Option<f64>>,
}

pub(super) fn main_knob(terms: &Terms) -> Knob {
    match terms.form() {
        _ if terms.types.are_boolean() => Knob::Ratio,
        Form::Steps => Knob::Ulps,
        _ => Knob::Atol,
    }
}

impl Edge {
    /// There must be a run.
    pub fn of(runs: &[Subject], watch: &Watch) -> Result<Self> {
        Self::along(main_knob(&runs[0].terms), runs, watch)
    }

    fn along(knob: Knob, runs: &[Subject], watch: &Watch) -> Result<Self> {
        let need = |run: &Subject| {
            let need = match knob {
                Knob::Ratio => Some(least_ratio(&run.terms, run.mismatches(), run.pair.len())),
                _ => least(run, &[(run.terms.clone(), knob)], watch)?[0],
            };
            // A typed value may pass although it lies under the next round one.
            let passing = (run.mismatches() <= run.allowed()).then(|| run.terms.get(knob));
            Ok(need.into_iter().chain(passing).reduce(f64::min))
        };
        Ok(Self {
            knob,
            current: runs[0].terms.get(knob),
            needs: runs.iter().map(need).collect::<Result<_>>()?,
        })
    }

    /// What all the runs need.
    pub fn need(&self) -> Option<f64> {
        self.needs.iter().copied().fold(Some(0.0), both)
    }

    /// The one change that passes by the smallest factor: of this knob, or of rtol.
    pub fn nearest(runs: &[Subject], watch: &Watch) -> Result<Option<(Knob, f64)>> {
        let mut edges = vec![Self::of(runs, watch)?];
        if runs[0].terms.has_tolerances() {
            edges.push(Self::along(Knob::Rtol, runs, watch)?);
        }
        let moves =
            edges.iter().filter_map(|edge| Some((edge.knob, edge.need()?, edge.need()? / edge.current)));
        Ok(moves
            .min_by(|left, right| left.2.abs().total_cmp(&right.2.abs()))
            .map(|(knob, need, _)| (knob, need)))
    }

    /// `passes from atol 0.015`, and how far away that is.
    pub fn describe(&self) -> (String, Option<String>) {
        let Some(need) = self.need() else { return (format!("no {} passes", self.knob), None) };
        let times = |factor: f64| {
            if factor < 1e6 && factor > 100.0 { grouped(rounded(factor, 2)) } else { rounded(factor, 2) }
        };
        let distance = match need / self.current {
            _ if need == 0.0 || self.current == 0.0 => None,
            1.0 => Some("on the edge".into()),
            factor @ 1.0.. => Some(format!("{}× higher", times(factor))),
            factor => Some(format!("{}× to spare", times(1.0 / factor))),
        };
        (format!("passes from {} {}", self.knob, self.knob.show(need)), distance)
    }
}
