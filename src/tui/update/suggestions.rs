//! Thresholds that a search finds: the nearest that pass, and those that `tune` would suggest.

use std::sync::Arc;

use crate::analysis::tuning::{Advice, Edge, Force, Placement, TuneOptions, Tuned, Withheld, advised_policy};
use crate::check::{JudgedPair, Report};
use crate::engine::{ScannedPair, Tuner};
use crate::error::Result;
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::spec::Policy;
use crate::text::{counted, grouped};
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::questions::Task;

fn nearest_pass(runs: &[ScannedPair<'static>], progress: &Progress) -> Result<Vec<Action>> {
    let runs: Vec<JudgedPair> = runs.iter().filter_map(ScannedPair::judged).cloned().collect();
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let nearest = Edge::nearest(&runs, progress)?;
    let mut actions = vec![match nearest {
        Some((threshold, value)) => Action::Set(threshold, Some(value)),
        None => Action::Complain("No tolerance passes: a NaN or an Inf mismatches under all of them.".into()),
    }];
    let moved = nearest.map_or("", |(threshold, _)| threshold.name());
    let failed =
        runs.iter().find_map(|run| run.report().other_failures().find(|check| check.name != moved).cloned());
    if let Some(check) = failed {
        actions.push(Action::Complain(format!("The {} check still fails: {}", check.name, check.text)));
    }
    Ok(actions)
}

fn is_bug(tuned: &Tuned) -> bool {
    tuned.withheld(Force::No) == Some(Withheld::Bug)
}

fn suggestion(tuned: &Tuned) -> Vec<Action> {
    if is_bug(tuned) {
        let mut text = vec![
            "No tolerance is suggested, since it would cover what looks like a bug.".into(),
            tuned.describe_bug(),
        ];
        text.extend(tuned.first_finding().map(|finding| finding.next.clone()));
        let evidence =
            if tuned.inherits_from.is_some() { "6 shows the layers" } else { "5 shows the evidence" };
        text.push(format!("{evidence}. If the difference is meant, p jumps to a tolerance that passes."));
        return vec![Action::Popup("Fix it first", text)];
    }
    if let Some(why) = tuned.withheld(Force::No) {
        return vec![Action::Complain(format!("Nothing is suggested: {why}."))];
    }
    let suggestion = match &tuned.tuning.suggestion {
        Ok(suggestion) => suggestion,
        Err(reason) => return vec![Action::Complain(format!("No tolerance can pass: {reason}"))],
    };
    let mut text: Vec<_> =
        tuned.warnings.iter().map(|warning| format!("Warning, {}: {}", warning.kind, warning.text)).collect();
    text.push(format!("For this tensor: {}", suggestion.criteria.describe_thresholds()));
    text.extend(suggestion.reasons.iter().cloned());
    text.push("These are set now: c copies them, and u goes back.".into());
    let settings =
        suggestion.thresholds.given().map(|(threshold, value)| Action::Set(threshold, Some(value)));
    settings.chain([Action::Popup("Suggested", text)]).collect()
}

/// What became of the names of a comparison. The report has one tensor for each.
fn describe_all(report: &Report, tuned: &[Tuned]) -> Vec<String> {
    let names_where = |test: fn(&Tuned) -> bool| -> Vec<&str> {
        let all = report.tensors.iter().zip(tuned);
        all.filter(|(_, tuned)| test(tuned)).map(|(tensor, _)| tensor.name.as_str()).collect()
    };
    let offered = names_where(|tuned| tuned.offered(Force::No).is_some());
    let bugs = names_where(is_bug);
    let doubtful =
        names_where(|tuned| tuned.offered(Force::No).is_some() && tuned.advice() == Advice::Doubtful);
    let mut text = Vec::new();
    if let Some(first) = bugs.first() {
        let tensors = counted(bugs.len(), "tensor");
        text.push(format!("Left as they were, for what looks like a bug: {tensors}, starting with {first}."));
    }
    if let Some(first) = doubtful.first() {
        let count = grouped(doubtful.len());
        text.push(format!("Warning: {count} may hide a bug, starting with {first}. Read their Why."));
    }
    let tensors = counted(offered.len(), "tensor");
    text.push(format!("{tensors} each have their own thresholds now. W saves them, and u goes back."));
    let left = tuned.len() - offered.len() - bugs.len();
    if left > 0 {
        text.push(format!("No tolerance suits the other {}.", grouped(left)));
    }
    text
}

/// Gives every tensor its own override, as `tune --write` does.
fn suggestions_for_all(report: &Report, tuned: &[Tuned], policy: &Policy) -> Vec<Action> {
    let names: Vec<_> = report.tensors.iter().map(|tensor| tensor.name.as_str()).zip(tuned).collect();
    let advised = advised_policy(policy, &names, Placement::Overrides, Force::No);
    vec![Action::Adopt(Arc::new(advised)), Action::Popup("Suggested", describe_all(report, tuned))]
}

impl App {
    /// The runs in focus are recounted first, since their counts may be stale.
    pub fn jump_to_passing(&mut self) {
        let Some(focus) = self.focus() else { return };
        let first = focus.entries().start;
        let runs: Vec<_> =
            focus.alike().map(|(nth, _)| focus.verdicts.scanned[first + nth].clone()).collect();
        let policy = self.policy.clone();
        self.task = (!runs.is_empty()).then(|| {
            Task::new(move |progress| {
                let recounted = runs.iter().map(|run| run.under(&policy, None, progress));
                nearest_pass(&recounted.collect::<Result<Vec<_>>>()?, progress)
            })
        });
    }

    /// For the tensor in focus, or in the Tensors view for them all. They are recounted first too.
    pub fn suggest(&mut self) {
        if let Some(row) = self.assertion().filter(|_| self.has_only_figures()) {
            return self.suggest_for_rows(&[row]);
        }
        let is_for_all = self.view == View::Tensors;
        let Some(focus) = (if is_for_all { self.real_focus() } else { self.focus() }) else {
            return self.deferred.push(Action::Suggest);
        };
        let verdicts = focus.verdicts.clone();
        let name = focus.name;
        // What the audit knows of a test holds under the thresholds that it started with.
        let policy = match verdicts.loaded.suite {
            Some(_) => Arc::new(self.session.policy.clone()),
            None => self.policy.clone(),
        };
        self.task = Some(Task::new(move |progress| {
            let comparison = &verdicts.loaded.comparison;
            let pairs =
                verdicts.scanned.iter().try_parallel_map(|pair| pair.under(&policy, None, progress))?;
            let pooled =
                verdicts.loaded.suite.as_ref().map(|suite| suite.audit.by_name()).unwrap_or_default();
            let tuner = Tuner { options: TuneOptions::default(), pooled: &pooled, progress };
            if is_for_all {
                let (report, tuned) = tuner.tune_all(comparison, |nth| Ok(pairs[nth].clone()))?;
                Ok(suggestions_for_all(&report, &tuned, &policy))
            } else {
                Ok(suggestion(&tuner.tune_name(comparison, &pairs, name)?))
            }
        }));
    }
}
