//! Which thresholds are on screen, and the values that their keys and sliders stop at.

use super::action::{Action, View};
use super::app::App;
use super::keys::label_of;
use crate::analysis::round_values::stops;
use crate::check::limited_check;
use crate::rule::{Domain, Limit, ResolvedCriteria, Threshold};
use crate::tensor::DType;
use crate::text::rounded;

/// From noise as large as the signal to beyond the precision of f32, in steps of about a third of a bit.
const DECIBELS: std::ops::RangeInclusive<i32> = 0..=160;
const DECIBEL_STEP: usize = 2;
/// A correlation's stops come within this many decades of 1.
const NINES: i32 = 9;

/// The powers of ten between which a threshold has stops. Below them is 0.
#[derive(Clone, Copy)]
pub(super) struct Decades {
    pub low: i32,
    pub high: i32,
}

impl Decades {
    /// From the lowest up.
    pub fn stops(self) -> Vec<f64> {
        [0.0].into_iter().chain(stops(self.low, self.high)).collect()
    }
}

/// The stops of a figure that is best at 1, or in decibels. Any other runs up from 0 by decades.
pub(super) fn fixed_stops(threshold: Threshold) -> Option<Vec<f64>> {
    match (threshold.domain(), threshold.limit()) {
        (Domain::Decibels, _) => Some(DECIBELS.step_by(DECIBEL_STEP).map(f64::from).collect()),
        (Domain::Correlation | Domain::Share, Limit::AtLeast) => {
            // Through text, so that 1 − 0.002 is the number that 0.998 is.
            let under_one = |gap: f64| rounded(1.0 - gap, NINES as usize + 1).parse().unwrap_or(0.0);
            Some(stops(-NINES, 0).rev().map(under_one).chain([1.0]).collect())
        }
        _ => None,
    }
}

impl App {
    pub fn slider_decades(&self, threshold: Threshold, criteria: &ResolvedCriteria) -> Decades {
        let pair = self.shown_entry().and_then(|entry| entry.pair.as_ref().ok());
        let digits = pair.map_or(0, |pair| pair.len()).max(10).ilog10() as i32;
        let types = criteria.types;
        let is_wide = matches!(types.narrower(), DType::F64 | DType::C128);
        let (low, high) = match threshold {
            Threshold::Atol | Threshold::MaxError if types.are_whole() && !types.are_boolean() => (0, 4),
            Threshold::Atol | Threshold::MaxError | Threshold::Bias => (if is_wide { -16 } else { -9 }, 2),
            Threshold::Rtol => (if is_wide { -16 } else { -7 }, 0),
            Threshold::Ulps => (0, 7),
            Threshold::Ratio => (-digits - 1, 0),
            Threshold::MaxMismatches => (0, digits + 1),
            Threshold::MaxRmsRatio | Threshold::MaxPeakRatio => (-1, 3),
            _ => (if is_wide { -32 } else { -16 }, 2),
        };
        Decades { low, high }
    }

    /// From the lowest up.
    pub fn slider_stops(&self, threshold: Threshold, criteria: &ResolvedCriteria) -> Vec<f64> {
        fixed_stops(threshold).unwrap_or_else(|| self.slider_decades(threshold, criteria).stops())
    }

    /// The flags that a limit needs, if the tensor in focus lacks them.
    pub fn lacks_for(&self, threshold: Threshold) -> Option<&'static str> {
        let requirement = limited_check(threshold)?.requires()?;
        let pair = self.shown_entry()?.pair.as_ref().ok()?;
        (!requirement.is_met_by(pair)).then(|| requirement.flags())
    }

    /// The thresholds of the element test and the ratio, and then any other that is set. The Rules view
    /// adds those that have keys.
    pub fn shown_thresholds(&self) -> Vec<Threshold> {
        let Some(criteria) = self.criteria() else { return Vec::new() };
        let has_margins = self.shown_entry().is_some_and(|entry| entry.decision.is_some());
        let is_shown = |&threshold: &Threshold| match threshold {
            _ if self.view == View::Rules && has_keys(threshold) => criteria.rule.has(threshold),
            Threshold::Ratio => true,
            Threshold::MaxMismatches => criteria.get(threshold) > 0.0,
            _ if threshold.judges_elements() && criteria.types.are_boolean() && !has_margins => false,
            _ => criteria.thresholds[threshold].is_some(),
        };
        Threshold::ALL.into_iter().filter(is_shown).collect()
    }

    /// The limit that `d` and `D` move.
    pub fn chosen_limit(&self) -> Option<Threshold> {
        let criteria = self.criteria()?;
        let mut candidates = self.last_limit.iter().chain(Threshold::LIMITS).copied();
        candidates.find(|&threshold| !has_keys(threshold) && criteria.thresholds[threshold].is_some())
    }
}

/// Whether a pair of keys moves this threshold. ULPs borrow those of atol.
pub(super) fn has_keys(threshold: Threshold) -> bool {
    threshold == Threshold::Ulps || label_of(&Action::Adjust(threshold, 1)).is_some()
}
