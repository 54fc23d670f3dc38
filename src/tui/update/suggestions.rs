//! Thresholds that a search finds: the nearest that pass, and those that `tune` would suggest.

use std::sync::Arc;

use rayon::prelude::*;

use super::errand;
use crate::analysis::Subject;
use crate::analysis::tuning::{Edge, Tuning, Wishes, tuned_policy};
use crate::compare::Watch;
use crate::error::Result;
use crate::rule::Terms;
use crate::text::{counted, grouped};
use crate::tui::action::{Action, View};
use crate::tui::app::App;

impl App {
    /// The runs in focus. Whoever uses them recounts under the terms, since their counts may be stale.
    fn runs_and_terms(&self) -> Vec<(Subject, Terms)> {
        let Some((focus, entry)) = self.focus().zip(self.steering_entry()) else { return Vec::new() };
        let criteria = self.policy.criteria(&entry.name, &entry.own);
        focus.alike().map(|(_, run)| (run.clone(), run.pair.terms(&criteria))).collect()
    }

    fn tune(&mut self, work: fn(&[Subject], &Watch) -> Result<Vec<Action>>) {
        let runs = self.runs_and_terms();
        self.errand = (!runs.is_empty()).then(|| {
            errand(move |watch| {
                work(
                    &runs
                        .iter()
                        .map(|(run, terms)| run.under(terms.clone(), watch))
                        .collect::<Result<Vec<_>, _>>()?,
                    watch,
                )
            })
        });
    }

    pub(super) fn jump_to_passing(&mut self) {
        self.tune(|runs, watch| {
            let mut actions = vec![match Edge::nearest(runs, watch)? {
                Some((knob, value)) => Action::Set(knob, Some(value)),
                None => Action::Complain(
                    "No tolerance passes: a NaN or an Inf mismatches under all of them.".into(),
                ),
            }];
            let failed =
                runs.iter().flat_map(|run| run.report().checks.split_off(1)).find(|check| !check.passed);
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
        self.tune(|runs, watch| {
            let suggestion = match Tuning::of(runs, Wishes::default(), watch)?.suggestion {
                Ok(suggestion) => suggestion,
                Err(reason) => return Ok(vec![Action::Complain(format!("No tolerance can pass: {reason}"))]),
            };
            let warnings = suggestion.warnings(&runs[Subject::worst_of(runs)], watch)?;
            let mut text: Vec<_> = warnings
                .iter()
                .map(|warning| format!("Warning, {}: {}", warning.kind, warning.text))
                .collect();
            text.push(format!("For this tensor: {}", suggestion.subject.terms.thresholds()));
            text.extend(
                suggestion
                    .reasons
                    .iter()
                    .cloned()
                    .chain(["These are set now: c copies them, and u goes back.".into()]),
            );
            Ok(suggestion
                .knobs
                .given()
                .map(|(knob, value)| Action::Set(knob, Some(value)))
                .chain([Action::Popup("Suggested", text)])
                .collect())
        });
    }

    /// Gives every tensor its own override, as `tune --write` does.
    fn suggest_for_all(&mut self) {
        let Some(judged) = self.known.verdicts.current().cloned() else {
            return self.deferred.push(Action::Suggest);
        };
        let policy = self.policy.clone();
        self.errand = Some(errand(move |watch| {
            let tuned = judged.loaded.names.par_iter().map(|entries| {
                let Ok(runs) =
                    judged.subjects[entries.clone()].iter().cloned().collect::<Result<Vec<_>, _>>()
                else {
                    return Ok(None);
                };
                let Ok(suggestion) = Tuning::of(&runs, Wishes::default(), watch)?.suggestion else {
                    return Ok(None);
                };
                let is_doubtful = !suggestion.warnings(&runs[Subject::worst_of(&runs)], watch)?.is_empty();
                Ok(Some((judged.report.tensors[entries.start].name.as_str(), suggestion, is_doubtful)))
            });
            let tuned: Vec<_> = tuned.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            let (doubtful, left) = (
                tuned.iter().filter(|(.., is_doubtful)| *is_doubtful),
                judged.loaded.names.len() - tuned.len(),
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
