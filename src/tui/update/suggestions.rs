//! Thresholds that a search finds: the nearest that pass, and those that `tune` would suggest.

use std::sync::Arc;

use rayon::prelude::*;

use super::task;
use crate::analysis::tuning::{Edge, TuneOptions, Tuning, tuned_policy};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::text::{counted, grouped};
use crate::tui::action::{Action, View};
use crate::tui::app::App;

impl App {
    /// The runs in focus. Whoever uses them recounts under the criteria, since their counts may be stale.
    fn runs_and_terms(&self) -> Vec<(JudgedPair, ResolvedCriteria)> {
        let Some((focus, entry)) = self.focus().zip(self.steering_entry()) else { return Vec::new() };
        let criteria = self.policy.criteria(&entry.name, &entry.own);
        focus.alike().map(|(_, run)| (run.clone(), run.pair.resolve(&criteria))).collect()
    }

    fn tune(&mut self, work: fn(&[JudgedPair], &Progress) -> Result<Vec<Action>>) {
        let runs = self.runs_and_terms();
        self.task = (!runs.is_empty()).then(|| {
            task(move |progress| {
                work(
                    &runs
                        .iter()
                        .map(|(run, criteria)| run.under(criteria.clone(), progress))
                        .collect::<Result<Vec<_>, _>>()?,
                    progress,
                )
            })
        });
    }

    pub(super) fn jump_to_passing(&mut self) {
        self.tune(|runs, progress| {
            let mut actions = vec![match Edge::nearest(runs, progress)? {
                Some((threshold, value)) => Action::Set(threshold, Some(value)),
                None => Action::Complain(
                    "No tolerance passes: a NaN or an Inf mismatches under all of them.".into(),
                ),
            }];
            let failed = runs.iter().flat_map(|run| run.report().other_failures().next().cloned()).next();
            actions.extend(failed.map(|check| {
                Action::Complain(format!("The {} check still fails: {}", check.name, check.text))
            }));
            Ok(actions)
        });
    }

    pub(super) fn suggest(&mut self) {
        if self.view == View::Tensors {
            return self.suggest_for_all();
        }
        self.tune(|runs, progress| {
            let suggestion = match Tuning::of(runs, TuneOptions::default(), progress)?.suggestion {
                Ok(suggestion) => suggestion,
                Err(reason) => return Ok(vec![Action::Complain(format!("No tolerance can pass: {reason}"))]),
            };
            let warnings = suggestion.warnings(&runs[JudgedPair::worst_of(runs)], progress)?;
            let mut text: Vec<_> = warnings
                .iter()
                .map(|warning| format!("Warning, {}: {}", warning.kind, warning.text))
                .collect();
            text.push(format!("For this tensor: {}", suggestion.judged.criteria.describe_thresholds()));
            text.extend(
                suggestion
                    .reasons
                    .iter()
                    .cloned()
                    .chain(["These are set now: c copies them, and u goes back.".into()]),
            );
            Ok(suggestion
                .thresholds
                .given()
                .map(|(threshold, value)| Action::Set(threshold, Some(value)))
                .chain([Action::Popup("Suggested", text)])
                .collect())
        });
    }

    /// Gives every tensor its own override, as `tune --write` does.
    fn suggest_for_all(&mut self) {
        let Some(verdicts) = self.known.verdicts.current().cloned() else {
            return self.deferred.push(Action::Suggest);
        };
        let policy = self.policy.clone();
        self.task = Some(task(move |progress| {
            let tuned = verdicts.loaded.names.par_iter().map(|entries| {
                let Ok(runs) = verdicts.pairs[entries.clone()].iter().cloned().collect::<Result<Vec<_>, _>>()
                else {
                    return Ok(None);
                };
                let Ok(suggestion) = Tuning::of(&runs, TuneOptions::default(), progress)?.suggestion else {
                    return Ok(None);
                };
                let is_doubtful =
                    !suggestion.warnings(&runs[JudgedPair::worst_of(&runs)], progress)?.is_empty();
                Ok(Some((verdicts.report.tensors[entries.start].name.as_str(), suggestion, is_doubtful)))
            });
            let tuned: Vec<_> = tuned.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            let (doubtful, left) = (
                tuned.iter().filter(|(.., is_doubtful)| *is_doubtful),
                verdicts.loaded.names.len() - tuned.len(),
            );
            let warning = doubtful.clone().next().map(|(name, ..)| {
                format!(
                    "Warning: {} may hide a bug, starting with {name}. Read their Why.",
                    grouped(doubtful.count())
                )
            });
            let mut text = Vec::from_iter(warning);
            text.push(format!(
                "{} each have their own thresholds now. W saves them, and u goes back.",
                counted(tuned.len(), "tensor")
            ));
            text.extend((left > 0).then(|| format!("No tolerance can pass the other {}.", grouped(left))));
            let found: Vec<_> = tuned.iter().map(|(name, suggestion, _)| (*name, suggestion)).collect();
            Ok(vec![
                Action::Adopt(Arc::new(tuned_policy(&policy, &found, false))),
                Action::Popup("Suggested", text),
            ])
        }));
    }
}
