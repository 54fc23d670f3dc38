//! What a check with a limit has to say about itself.

use std::ops::RangeInclusive;

use crate::check::{Check, CheckKind, Measurements};
use crate::load::Pair;
use crate::rule::{Limit, ResolvedCriteria, Threshold};
use crate::scan::Stats;
use crate::text::{counted, exact, figure, rounded};

/// From one digit more than a figure usually has, to all that an f64 holds.
const FURTHER_DIGITS: RangeInclusive<usize> = 5..=17;

/// What a pair needs in order to have some figure.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Requirement {
    References,
    Logits,
}

impl Requirement {
    pub fn is_met_by(self, pair: &Pair) -> bool {
        match self {
            Self::References => pair.truth.is_some() || pair.baseline.is_some(),
            Self::Logits => pair.logits.is_some(),
        }
    }

    /// As the user would give it.
    pub fn flags(self) -> &'static str {
        match self {
            Self::References => "--truth or --baseline",
            Self::Logits => "--logits AXIS",
        }
    }
}

fn is_within(threshold: Threshold, value: f64, limit: f64) -> bool {
    match threshold.limit() {
        Limit::AtMost => value.abs() <= limit,
        Limit::AtLeast => value >= limit,
    }
}

/// `shown` is a failing `value`, rounded. Where that would read as a pass, it gets more digits.
fn visibly_failing(shown: String, threshold: Threshold, value: f64, limit: f64) -> String {
    let reads_as_pass = |text: &str| text.parse().is_ok_and(|number| is_within(threshold, number, limit));
    if !reads_as_pass(&shown) {
        return shown;
    }
    FURTHER_DIGITS.map(|digits| rounded(value, digits)).find(|text| !reads_as_pass(text)).unwrap_or(shown)
}

pub(crate) trait LimitedCheck: Sync {
    /// The line of `--help`.
    fn help(&self) -> &'static str;

    /// The figure to hold to the limit, or `None` where the pair has no such figure.
    fn figure(&self, measured: &Measurements) -> Option<f64>;

    fn requires(&self) -> Option<Requirement> {
        None
    }

    /// The statistics that say whether NaN and Inf agree, and whether the two sides are equal.
    fn stats<'m>(&self, measured: &'m Measurements) -> &'m Stats {
        &measured.stats
    }

    fn show(&self, value: f64) -> String {
        figure(value)
    }

    /// A NaN or an Inf that disagrees fails the check. An undefined figure passes only equal sides.
    fn judge(
        &self,
        threshold: Threshold,
        limit: f64,
        measured: &Measurements,
        _: &ResolvedCriteria,
    ) -> Option<Check> {
        let Some(value) = self.figure(measured) else {
            // Not every tensor holds logits. But one that the references lack must not pass unchecked.
            let text = "the truth or the baseline lacks this tensor".into();
            let failed = Check { text, ..Check::limited(threshold, f64::NAN, limit, false) };
            return (self.requires() == Some(Requirement::References)).then_some(failed);
        };
        let stats = self.stats(measured);
        let bound = match threshold.limit() {
            Limit::AtMost => "limit",
            Limit::AtLeast => "at least",
        };
        let (passed, shown) = if stats.non_finite() > 0 {
            (false, format!("NaN or Inf disagrees in {}", counted(stats.non_finite(), "element")))
        } else if is_within(threshold, value, limit) {
            (true, self.show(value))
        } else if !value.is_nan() {
            (false, visibly_failing(self.show(value), threshold, value, limit))
        } else if stats.sums.differing == 0 {
            (true, "undefined, but the sides are equal".into())
        } else {
            (false, "undefined, and the sides differ".into())
        };
        Some(Check {
            text: format!("{shown}, {bound} {}", exact(limit)),
            ..Check::limited(threshold, value, limit, passed)
        })
    }
}

impl Check {
    pub(super) fn limited(threshold: Threshold, value: f64, limit: f64, passed: bool) -> Self {
        let shown =
            if passed { figure(value) } else { visibly_failing(figure(value), threshold, value, limit) };
        let text = format!("{shown}, limit {}", exact(limit));
        Self { name: threshold.to_string(), value, limit, passed, text, kind: CheckKind::Limited(threshold) }
    }
}
