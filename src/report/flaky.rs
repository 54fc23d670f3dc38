//! What `closeup flaky` prints: how often each test fails, why, and what to do.

use std::collections::BTreeMap;

use super::document::Document;
use super::ink::Ink;
use super::tuned::describe_catches;
use crate::analysis::describe_used;
use crate::analysis::tuning::{Advice, Proposal};
use crate::sort::Sort;
use crate::spec::{Answer, Experiment, describe_failing_seeds};
use crate::store::capture::{Capture, FailedTest, Invocation, Purpose};
use crate::suite::experiment::are_runs_one;
use crate::suite::{Audit, Patch, Pool, Row, Status};
use crate::text::{counted, grouped, joined, printable, sentence};

/// What the labels take of each line.
const INDENT: usize = 13;
const ONE_RUN: &str =
    "Every seed gave the same values: the test sets its own seed, or draws nothing that closeup can seed.";

pub(crate) struct FlakyReport<'a> {
    pub pool: &'a Pool,
    pub audit: &'a Audit,
    pub invocation: &'a Invocation,
    /// Gives the command that runs a test with a seed.
    pub repeat: &'a dyn Fn(&str, u64, Answer) -> String,
    /// The columns to fill.
    pub width: usize,
}

/// `10 noise, 2 fragile`
fn count_answers(answers: &[Answer]) -> String {
    let counts = Answer::ALL.map(|answer| (answers.iter().filter(|&&other| other == answer).count(), answer));
    let present = counts.into_iter().filter(|&(count, _)| count > 0);
    joined(present.map(|(count, answer)| format!("{} {answer}", grouped(count))), ", ")
}

impl FlakyReport<'_> {
    fn captures_of<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Capture> {
        let named = |name: &str| self.pool.captures.iter().find(|capture| capture.name == name);
        row.captures.iter().filter_map(move |share| named(&share.name))
    }

    /// `tone` says whether the label is a good verdict, a bad one, or none.
    fn paragraph(&self, document: &mut Document, tone: Option<bool>, label: &str, text: &str) {
        for (nth, line) in
            textwrap::wrap(&printable(text), self.width.saturating_sub(INDENT)).into_iter().enumerate()
        {
            match (nth, tone) {
                (0, Some(is_good)) => document.verdict(is_good, label, line),
                (0, None) => document.item(label, line),
                _ => document.item("", line),
            }
        }
    }

    /// How the new tolerance does on the seeds that had no part in choosing it.
    fn describe_held_out(&self, row: &Row, proposal: &Proposal) -> String {
        let mut has_failed: BTreeMap<_, bool> = BTreeMap::new();
        let runs = self.captures_of(row).flat_map(|capture| &capture.experiments);
        for run in runs.filter(|run| run.purpose == Purpose::HeldOut) {
            let used = run.usage.as_ref().map_or(f64::INFINITY, |usage| usage.used_under(proposal.bound));
            *has_failed.entry(run.seed).or_default() |= used > 1.0;
        }
        let failures = has_failed.values().filter(|&&has_failed| has_failed).count();
        let seeds = counted(has_failed.len(), "seed");
        match has_failed.len() {
            0 => "It has not been tried on other seeds".into(),
            _ => format!("It failed on {} of {seeds} that it was not tuned on", grouped(failures)),
        }
    }

    fn add_tolerance(&self, document: &mut Document, row: &Row, proposal: &Proposal) {
        let patch = Patch::of(&[(row, proposal.bound)]);
        let mut lines: Vec<_> = patch.added_lines().map(String::from).collect();
        if lines.is_empty() {
            let thresholds = row.criteria.with_all(proposal.bound.thresholds()).describe_thresholds();
            lines.push(row.statement_with(proposal.bound).unwrap_or(thresholds));
        }
        for (nth, line) in lines.into_iter().enumerate() {
            document.code(if nth == 0 { "change to" } else { "" }, line);
        }
        let catches = describe_catches(proposal.catches, proposal.bound);
        let text = format!("{}, and it still catches {catches}.", self.describe_held_out(row, proposal));
        self.paragraph(document, None, "", &text);
    }

    /// Why noise gets no tolerance.
    fn describe_refusal(row: &Row) -> String {
        match row.judgement.as_ref().and_then(|judgement| judgement.assessment.warning.as_ref()) {
            Some(warning) => sentence(warning.text.trim_end_matches('.')),
            None if row.bound().is_exact() => {
                "The assertion allows no error. Give it a tolerance, and run this again to tune that.".into()
            }
            None => {
                "closeup cannot tune this assertion's own numbers. `closeup tune` may offer others.".into()
            }
        }
    }

    fn add_diagnosis(&self, document: &mut Document, row: &Row, answer: Answer) {
        let Some(judgement) = &row.judgement else { return };
        let Some(diagnosis) = &judgement.diagnosis else { return };
        match diagnosis.findings.first() {
            Some(finding) if matches!(answer, Answer::Bug | Answer::Unknown) => {
                self.paragraph(document, None, "diagnosis", &format!("{} {}", finding.text, finding.next));
            }
            None if judgement.answer.is_none() => {
                let warning =
                    judgement.assessment.warning.as_ref().filter(|_| row.advice() == Some(Advice::Fix));
                let text = warning.map(|warning| sentence(&warning.text)).or(diagnosis.summary.clone());
                self.paragraph(document, None, "diagnosis", &text.unwrap_or_default());
            }
            _ => {}
        }
    }

    /// `12 more fail at this line: 10 noise, 2 fragile`
    fn describe_others(&self, row: &Row) -> Option<String> {
        let others = self.captures_of(row).skip(1).filter_map(|capture| capture.experiment.as_ref());
        let answers: Vec<_> = others.map(|experiment| experiment.answer).collect();
        let cases = counted(answers.len(), "other case");
        (!answers.is_empty()).then(|| format!("{cases} failed at this line: {}", count_answers(&answers)))
    }

    fn add_row(&self, document: &mut Document, row: &Row, capture: &Capture, experiment: &Experiment) {
        let Experiment { answer, seed, evidence, remedy, .. } = experiment;
        let test = &capture.manifest.test;
        let member = capture.manifest.member.as_ref().map(|member| format!(", member {member}"));
        document.heading(None, test, format!("at {}{}", row.place(), member.unwrap_or_default()));
        document.item("fails on", experiment.describe_failures());
        if are_runs_one(capture) {
            self.paragraph(document, None, "", ONE_RUN);
        }
        if let Some(others) = self.describe_others(row) {
            document.item("", others);
        }
        if let Some(seed) = seed {
            document.code("repeat", (self.repeat)(test, *seed, *answer));
        }
        self.paragraph(document, Some(*answer == Answer::Noise), &answer.to_string(), evidence);
        self.add_diagnosis(document, row, *answer);
        if let Some(remedy) = remedy {
            self.paragraph(document, None, "next", remedy);
        }
        match row.suggested() {
            Some(proposal) => self.add_tolerance(document, row, proposal),
            None if *answer == Answer::Noise => {
                self.paragraph(document, None, "next", &Self::describe_refusal(row))
            }
            None => {}
        }
    }

    fn add_missed(&self, document: &mut Document, failed: &FailedTest) {
        let place = failed.place.as_ref().map(|place| format!("at {place}"));
        document.heading(None, &failed.test, place.unwrap_or_default());
        document
            .item("fails on", describe_failing_seeds(failed.failures, failed.runs, &failed.failing_seeds));
        if let Some(&seed) = failed.failing_seeds.first() {
            document.code("repeat", (self.repeat)(&failed.test, seed, Answer::Unknown));
        }
        let reason =
            format!("Its failure could not be captured: {}.", failed.missed.as_deref().unwrap_or_default());
        self.paragraph(document, Some(false), "unknown", &reason);
    }

    fn add_green(&self, document: &mut Document) {
        let Invocation { tests, seeds, interrupted, .. } = self.invocation;
        let subject = if *tests == 0 { "the command".into() } else { counted(tests, "test") };
        let seeds = counted(seeds.unwrap_or(1), "seed");
        document.strong_line(match interrupted {
            true => "No run had failed when this was interrupted.".into(),
            false => format!("No run failed: {subject} passed on {seeds}."),
        });
        let Some(closest) = self.audit.rows.iter().max_by(|one, other| one.used.total_cmp(&other.used))
        else {
            return document
                .line("No comparison of arrays was seen, so there is no telling how close it came.");
        };
        let used = describe_used(closest.used);
        let text = format!("{} at {} used {used} of its tolerance.", closest.tests[0], closest.place());
        self.paragraph(document, None, "closest", &text);
        if self.captures_of(closest).take(1).any(are_runs_one) {
            self.paragraph(document, None, "", ONE_RUN);
        }
    }

    /// Each failing line with the capture that speaks for it, in the order of the source.
    fn failing(&self) -> Vec<(&Row, &Capture, &Experiment)> {
        let mut failing = Vec::new();
        for row in self.audit.rows.iter().filter(|row| row.status == Status::Failing) {
            let mut captures = self.captures_of(row);
            failing.extend(captures.find_map(|capture| Some((row, capture, capture.experiment.as_ref()?))));
        }
        // A tolerance that follows from the inputs makes a row of each seed. Those that were shaken speak for it.
        let is_shaken =
            |capture: &Capture| capture.experiments.iter().any(|run| run.purpose != Purpose::HeldOut);
        failing.order_by_key(|&(row, capture, _)| {
            (&row.file, row.line, &capture.manifest.test, !is_shaken(capture))
        });
        failing.dedup_by(|later, earlier| {
            later.0.place() == earlier.0.place()
                && later.1.manifest.test == earlier.1.manifest.test
                && !is_shaken(later.1)
        });
        failing
    }

    pub fn to_text(&self, ink: Ink) -> String {
        let mut document = Document::default();
        let failing = self.failing();
        for &(row, capture, experiment) in &failing {
            self.add_row(&mut document, row, capture, experiment);
            document.line("");
        }
        for failed in self.invocation.missed() {
            self.add_missed(&mut document, failed);
            document.line("");
        }
        let mut answers: Vec<_> = failing.iter().map(|(_, _, experiment)| experiment.answer).collect();
        answers.extend(self.invocation.missed().map(|_| Answer::Unknown));
        match answers.len() {
            0 => self.add_green(&mut document),
            1 => {}
            count => document.strong_line(format!(
                "{} fail: {}",
                counted(count, "assertion"),
                count_answers(&answers)
            )),
        }
        if self.invocation.interrupted && !answers.is_empty() {
            document.line("This was interrupted, so it rests on fewer runs than usual.");
        }
        document.to_text(ink)
    }
}
