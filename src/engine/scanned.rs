//! One tensor in one run, scanned once and judged under its criteria.

use std::sync::Arc;

use crate::check::{Judged, Side, Signal, TensorReport, Warning, WarningKind, measure_beside};
use crate::error::{Error, Result};
use crate::load::{Entry, Uncompared};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{BoundsPlan, Stats};
use crate::spec::{Criteria, Policy};
use crate::tensor::Value;
use crate::text::{counted, joined, rounded};

#[derive(Clone)]
pub(crate) struct ScannedPair<'a> {
    pub entry: Arc<Entry<'a>>,
    /// What the policy says of this tensor.
    pub criteria: Criteria,
    /// The pair, or why there is none. A read that fails partway is such a reason.
    pub outcome: Result<Judged<'a>, Box<Uncompared<'a>>>,
    /// Actual against the baseline itself, for the layers of a model.
    pub(super) against_baseline: Option<Arc<Stats>>,
    /// Whether the policy asks for no verdict on finite values.
    pub(super) only_figures: bool,
}

/// Only a cancelled scan stops the whole comparison. Any other error belongs to one tensor.
fn kept_apart<'a>(judged: Result<Judged<'a>>) -> Result<Result<Judged<'a>, Box<Uncompared<'a>>>> {
    match judged {
        Err(error) if error.is_cancelled() => Err(error),
        judged => Ok(judged.map_err(Into::into)),
    }
}

impl<'a> ScannedPair<'a> {
    /// `plan` chooses the bounds to record for later recounts.
    pub fn scan(
        entry: &Entry<'a>,
        policy: &Policy,
        plan: impl FnOnce(&ResolvedCriteria) -> Option<BoundsPlan>,
        progress: &Progress,
    ) -> Result<Self> {
        progress.check()?;
        let criteria = policy.criteria(&entry.name, &entry.own);
        let outcome = match &entry.pair {
            Ok(pair) => {
                let resolved = pair.resolve(&criteria);
                let plan = plan(&resolved);
                kept_apart(Judged::measure(pair.clone(), resolved, plan, progress))?
            }
            Err(uncompared) => Err(uncompared.clone()),
        };
        let only_figures = policy.asks_only_for_figures();
        Ok(Self { entry: Arc::new(entry.clone()), criteria, outcome, against_baseline: None, only_figures })
    }

    pub(super) fn with_baseline_measured(self, progress: &Progress) -> Result<Self> {
        let Some(pair) = self.judged().map(|judged| &judged.pair) else { return Ok(self) };
        let Some(baseline) = &pair.baseline else { return Ok(self) };
        match measure_beside(pair, baseline, &pair.actual, progress) {
            Ok(stats) => Ok(Self { against_baseline: Some(Arc::new(stats)), ..self }),
            Err(error) => self.failed(error),
        }
    }

    /// This pair after a later read of it went wrong.
    pub fn failed(&self, error: Error) -> Result<Self> {
        Ok(Self { outcome: kept_apart(Err(error))?, ..self.clone() })
    }

    /// The same pair under another policy. The counts of `recent`, which is this pair under yet
    /// another, spare a scan where only a budget or a limit has changed.
    pub fn under(&self, policy: &Policy, recent: Option<&Self>, progress: &Progress) -> Result<Self> {
        progress.check()?;
        let criteria = policy.criteria(&self.entry.name, &self.entry.own);
        let Some(first) = self.judged() else { return Ok(Self { criteria, ..self.clone() }) };
        let resolved = first.pair.resolve(&criteria);
        let has_same_test = |recent: &&Judged| recent.criteria.element_test() == resolved.element_test();
        let start = recent.and_then(Self::judged).filter(has_same_test).unwrap_or(first);
        let outcome = kept_apart(start.under(resolved, progress))?;
        Ok(Self { criteria, outcome, only_figures: policy.asks_only_for_figures(), ..self.clone() })
    }

    pub fn judged(&self) -> Option<&Judged<'a>> {
        self.outcome.as_ref().ok()
    }

    /// Text rounds its numbers, and that alone may exceed a tight bound, or hide an error that does.
    pub(super) fn too_few_digits(&self) -> Option<Warning> {
        let judged = self.judged()?;
        let digits = judged.pair.digits?;
        let has_mismatches = judged.mismatches() > 0;
        let mut point = judged.stats.max_abs.clone()?;
        if !has_mismatches {
            // Any element may hide an error, so take one of a typical size.
            point.expected = Value::Float(judged.stats.rms_expected());
            point.actual = point.expected;
        }
        let size = point.expected.to_f64().abs().max(point.actual.to_f64().abs());
        let last_digit = 10_f64.powf(size.log10().floor() + 1.0 - f64::from(digits));
        let rounding = 0.5 * last_digit;
        (rounding > point.allowed(&judged.criteria)).then(|| {
            let effect = if has_mismatches { "move a value by" } else { "hide an error of" };
            let text = format!(
                "the text has {}, so printing alone can {effect} {}, which is past the bound; \
                 print more digits, or save .npy",
                counted(digits, "significant digit"),
                rounded(rounding, 1)
            );
            Warning::new(WarningKind::Digits, text)
        })
    }

    /// `report`, which is about this pair, with what only the entry knows.
    pub fn labelled(&self, mut report: TensorReport) -> TensorReport {
        let entry = &self.entry;
        report.warnings.extend(self.too_few_digits());
        let views =
            entry.own.setup.given().into_iter().filter(|(key, _)| matches!(*key, "reshape" | "permute"));
        let views = joined(views.map(|(key, value)| format!("{key} {value}")), ", ");
        TensorReport {
            name: entry.name.clone(),
            run: entry.run.clone(),
            origin: entry.origin.clone(),
            actual_name: entry.actual_name.clone(),
            pairing_is_guess: entry.is_guess,
            reordered: entry.reordered,
            paired_views: (!views.is_empty()).then_some(views),
            ..report
        }
    }

    fn signal(&self, judged: &Judged) -> Option<Signal> {
        // The error between values in different orders says nothing about how they were computed.
        if self.entry.reordered.is_some() {
            return None;
        }
        Some(Signal {
            has_baseline: self.against_baseline.is_some(),
            was_paired: self.entry.own.setup.actual.is_some(),
            ..Signal::of(&judged.pair, self.against_baseline.as_deref().unwrap_or(&judged.stats))?
        })
    }

    /// A tensor that nothing checked does not pass, unless no check was asked for at all.
    fn verdict(&self, judged: &Judged) -> TensorReport {
        let mut report = judged.report();
        if report.is_unchecked(&judged.criteria) {
            if self.only_figures {
                let text = "--rule none checks only NaN and Inf; give a limit too, such as --min-sqnr";
                report.warnings.push(Warning::new(WarningKind::Vacuous, text.into()));
            } else {
                report.fail_as_unchecked(&self.entry.name);
            }
        }
        report
    }

    pub fn report(&self) -> TensorReport {
        self.labelled(match &self.outcome {
            Ok(judged) => TensorReport { signal: self.signal(judged), ..self.verdict(judged) },
            Err(uncompared) => {
                let [expected, actual] = uncompared.sides.each_ref().map(|side| side.as_ref().map(Side::of));
                let reason = Some(uncompared.reason.clone());
                TensorReport {
                    status: uncompared.status,
                    reason,
                    expected,
                    actual,
                    ..TensorReport::default()
                }
            }
        })
    }
}
