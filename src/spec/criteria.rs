//! What the user asked for, before any tensor's dtype fills in the rest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Call, MaskSource, Setup};
use crate::error::{Result, bail};
use crate::rule::{Custom, CustomRule, Preset, Rule, Threshold, Thresholds};
use crate::tensor::Slices;
use crate::text::joined;

/// The rule and thresholds to judge by. What is left unset takes the rule's default for the dtypes.
///
/// Values are checked when a comparison starts: a negative or NaN threshold, or one that the rule does
/// not have, is an [`Error`](crate::Error).
///
/// ```
/// use closeup::{Criteria, Rule};
///
/// let criteria = Criteria::new().rule(Rule::Torch).atol(1e-3).ratio(0.01);
/// # let _ = criteria;
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Criteria {
    pub(crate) rule: Option<Rule>,
    pub(crate) custom: Option<Custom>,
    pub(crate) preset: Option<Preset>,
    pub(crate) thresholds: Thresholds,
    pub(crate) equal_nan: Option<bool>,
    pub(crate) region: Option<String>,
    pub(crate) exact: Option<bool>,
    /// Why a captured assertion failed, where the values do not show it. It fails the tensor.
    pub(crate) objection: Option<String>,
    /// Set when a captured assertion failed under these very thresholds although the rule passes it.
    pub(crate) is_disputed: bool,
    /// The captured assertion that these criteria were read from.
    pub(crate) call: Option<Call>,
    pub(crate) setup: Setup,
    /// The file by which reports show a tensor that has no name. Overrides match it too.
    pub(crate) shown_as: Option<String>,
    /// A remark that a tolerance file carries above these criteria.
    pub(crate) comment: Option<String>,
}

impl Criteria {
    /// The `standard` rule with its defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives this harness's verdict.
    pub fn rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), custom: None, ..self }
    }

    /// Judges by the caller's own rule.
    pub fn custom(self, rule: impl CustomRule + 'static) -> Self {
        Self { custom: Some(Custom(Arc::new(rule))), rule: None, ..self }
    }

    /// Takes [`Rule::Nnapi`]'s thresholds from this preset.
    pub fn preset(self, preset: Preset) -> Self {
        Self { preset: Some(preset), ..self }
    }

    /// Sets the absolute tolerance.
    pub fn atol(self, atol: f64) -> Self {
        self.with(Threshold::Atol, atol)
    }

    /// Sets the relative tolerance.
    pub fn rtol(self, rtol: f64) -> Self {
        self.with(Threshold::Rtol, rtol)
    }

    /// Sets how many representable steps [`Rule::Ulp`] allows.
    pub fn ulps(self, ulps: u64) -> Self {
        self.with(Threshold::Ulps, ulps as f64)
    }

    /// Lets this share of the elements mismatch, from 0 to 1.
    pub fn ratio(self, ratio: f64) -> Self {
        self.with(Threshold::Ratio, ratio)
    }

    /// Lets this many elements mismatch.
    pub fn max_mismatches(self, count: u64) -> Self {
        self.with(Threshold::MaxMismatches, count as f64)
    }

    /// Says whether two NaNs match, whatever the rule would say.
    pub fn equal_nan(self, equal: bool) -> Self {
        Self { equal_nan: Some(equal), ..self }
    }

    /// Applies the rule within NumPy slices such as `"2:5,4:12"`. Outside them, actual must be zero.
    pub fn region(self, slices: &str) -> Self {
        Self { region: Some(slices.into()), ..self }
    }

    /// Makes any difference at all a hard failure.
    pub fn exact(self, exact: bool) -> Self {
        Self { exact: Some(exact), ..self }
    }

    /// Compares only where this input is non-zero. `"tril"` and `"triu"` keep that half of the last two axes.
    pub fn mask(mut self, input: impl Into<PathBuf>) -> Self {
        self.setup.mask = Some(MaskSource::from(input.into()));
        self
    }

    /// Measures errors against this input too: a reference that is more precise than expected.
    pub fn truth(mut self, input: impl Into<PathBuf>) -> Self {
        self.setup.truth = Some(input.into());
        self
    }

    /// Measures actual's errors beside those of this input: a run that is known to be good.
    pub fn baseline(mut self, input: impl Into<PathBuf>) -> Self {
        self.setup.baseline = Some(input.into());
        self
    }

    /// Takes the values for logits along this axis, which may be counted from the end.
    pub fn logits(mut self, axis: isize) -> Self {
        self.setup.logits = Some(axis);
        self
    }

    /// `name`, and whatever else the tensor that came with these criteria is called.
    pub(crate) fn names_with<'n>(&'n self, name: &'n str) -> Vec<&'n str> {
        let shown = self.shown_as.as_deref();
        let file_name = shown.and_then(|path| Path::new(path).file_name()?.to_str());
        [name].into_iter().chain(shown).chain(file_name).collect()
    }

    pub(crate) fn with(self, threshold: Threshold, value: f64) -> Self {
        Self { thresholds: self.thresholds.with(threshold, value), ..self }
    }

    /// These criteria, with `base` wherever they are silent.
    pub(crate) fn over(&self, base: &Self) -> Self {
        // A dispute is about one rule and its thresholds, and ends with them.
        let keeps_thresholds = self.rule.is_none() && self.thresholds.given().next().is_none();
        Self {
            rule: self.rule.or(base.rule),
            custom: self.custom.clone().or_else(|| base.custom.clone()),
            preset: self.preset.or(base.preset),
            thresholds: self.thresholds.or(base.thresholds),
            equal_nan: self.equal_nan.or(base.equal_nan),
            region: self.region.clone().or_else(|| base.region.clone()),
            exact: self.exact.or(base.exact),
            call: self.call.clone().or_else(|| base.call.clone()),
            setup: self.setup.over(&base.setup),
            shown_as: self.shown_as.clone().or_else(|| base.shown_as.clone()),
            comment: self.comment.clone().or_else(|| base.comment.clone()),
            objection: self.objection.clone().or_else(|| base.objection.clone()),
            is_disputed: self.is_disputed || (base.is_disputed && keeps_thresholds),
        }
    }

    pub(crate) fn slices(&self) -> Result<Option<Slices>> {
        self.region.as_deref().map(str::parse).transpose()
    }

    /// Refuses a value that is out of range, or that would be ignored under `rule`.
    pub(crate) fn validate(&self, rule: Rule) -> Result<()> {
        for (threshold, value) in self.thresholds.given() {
            threshold.validate(value)?;
            if self.custom.is_some() && threshold.judges_elements() {
                bail!("{threshold} means nothing under a custom rule; keep the threshold in the rule itself");
            }
            if !rule.has(threshold) {
                let rules = joined(Rule::ALL.iter().filter(|rule| rule.has(threshold)), ", ");
                let instead = match rule.harness().thresholds() {
                    [] => "leave it out".into(),
                    own => format!("use --{}", joined(own, " or --")),
                };
                bail!("--{threshold} means nothing under the {rule} rule; {instead}, or --rule {rules}");
            }
        }
        if self.preset.is_some() && rule != Rule::Nnapi {
            bail!("--preset means nothing under the {rule} rule; add --rule nnapi");
        }
        self.slices().map(drop)
    }

    /// Drops what `rule` has no use for.
    pub(crate) fn restricted_to(mut self, rule: Rule) -> Self {
        for threshold in Threshold::ALL.into_iter().filter(|&threshold| !rule.has(threshold)) {
            self.thresholds[threshold] = None;
        }
        self.preset = self.preset.filter(|_| rule == Rule::Nnapi);
        self
    }
}
