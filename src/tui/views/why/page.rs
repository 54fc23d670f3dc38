//! The text of the Why view: the experiment, the findings, the warnings and the notes.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::report::audit::describe_bounds;
use crate::spec::Experiment;
use crate::tui::app::App;
use crate::tui::draw::{Pen, styled, wrapped};
use crate::tui::focus::Focus;

const MOST_NOTES: usize = 8;
const SYSTEMATIC: &str = "The errors follow a pattern. Look for the cause before you loosen a tolerance.";

pub(super) struct PageLine {
    /// The finding that it belongs to.
    pub finding: Option<usize>,
    pub line: Line<'static>,
}

struct Page<'a> {
    app: &'a App,
    width: usize,
    lines: Vec<PageLine>,
    /// The finding that is being written.
    finding: Option<usize>,
}

fn badge(word: &str, style: Style) -> Span<'static> {
    styled(&format!(" {} ", word.to_uppercase()), style)
}

pub(super) fn nature_badge(app: &App, nature: Nature) -> Span<'static> {
    let style = app.theme.nature(nature).reversed().bold();
    badge(&nature.to_string(), app.theme.unless_stale(app.details.why.is_stale(), style))
}

impl Page<'_> {
    /// The text runs on from its label.
    fn add(&mut self, label: Span<'static>, text: &str, style: Style) {
        let gap = if label.width() == 0 { "" } else { " " };
        // The label is wrapped as one word of its own width, and put back afterwards.
        let stand_in = "_".repeat(label.width());
        for (nth, line) in wrapped(&format!("{stand_in}{gap}{text}"), self.width).iter().enumerate() {
            let line = match line.strip_prefix(&stand_in).filter(|_| nth == 0) {
                Some(rest) => Line::from_iter([label.clone(), styled(rest, style)]),
                None => styled(line, style).into(),
            };
            self.lines.push(PageLine { finding: self.finding, line });
        }
    }

    /// The same, after a blank line.
    fn add_apart(&mut self, label: Span<'static>, text: &str, style: Style) {
        if !self.lines.is_empty() {
            self.lines.push(PageLine { finding: None, line: Line::default() });
        }
        self.add(label, text, style);
    }

    fn add_warning(&mut self, label: &str, text: &str) {
        self.add_apart(styled(label, self.app.theme.warning().bold()), text, Style::new());
    }

    fn add_experiment(&mut self, experiment: &Experiment) {
        let theme = self.app.theme;
        let style = theme.answer(experiment.answer).reversed().bold();
        self.add(badge(&experiment.answer.to_string(), style), &experiment.evidence, Style::new());
        let suggestion = self.app.live_row().and_then(|live| {
            let change = describe_bounds(live.row.bound(), live.row.suggested()?.bound);
            Some(format!("g suggests {change}, and C saves that as a patch."))
        });
        if let Some(next) = experiment.remedy.or(suggestion.as_deref()) {
            self.add(styled("Next:", theme.dim()), next, Style::new());
        }
        let failures = format!("{}.", experiment.describe_failures());
        self.add_apart(styled("The test failed on", theme.dim()), &failures, Style::new());
    }

    fn add_diagnosis(&mut self, diagnosis: &Diagnosis) {
        let app = self.app;
        let theme = app.theme;
        let style = theme.unless_stale(app.details.why.is_stale(), Style::new());
        // An experiment that has an answer outranks the diagnosis.
        if app.decided_experiment().is_none() {
            let usual = if diagnosis.nature == Nature::Systematic { SYSTEMATIC } else { "" };
            let summary = diagnosis.summary.as_deref().unwrap_or(usual);
            self.add_apart(nature_badge(app, diagnosis.nature), summary, style);
        }
        for (nth, finding) in diagnosis.findings.iter().enumerate() {
            self.finding = Some(nth);
            let pointer = if nth == app.selected_row() { "▸" } else { "·" };
            let label = styled(&format!("{pointer} {}", finding.kind), theme.accent().bold());
            self.add_apart(label, &finding.text, style.bold());
            self.add(styled("Evidence:", theme.dim()), &finding.evidence, style);
            self.add(styled("Next:", theme.dim()), &finding.next, style);
            if finding.what_if.is_some() {
                self.add(styled("f", theme.accent()), "shows what would remain.", theme.dim());
            }
        }
        self.finding = None;
    }

    /// What is said of the whole comparison.
    fn add_notes(&mut self, focus: Focus) {
        let dim = self.app.theme.dim();
        let report = &focus.verdicts.report;
        for test in report.recording.iter().flat_map(|recording| &recording.missed).take(MOST_NOTES) {
            self.add_warning("Not captured:", &test.describe());
        }
        for left_out in report.left_out.iter().take(MOST_NOTES) {
            self.add_warning("Left out:", left_out);
        }
        let shows_all = focus.verdicts.loaded.names.len() == 1 || report.notes.len() < MOST_NOTES / 2;
        let is_shown = |note: &&String| shows_all || note.starts_with(&focus.report().name);
        for note in report.notes.iter().filter(is_shown).take(MOST_NOTES) {
            self.add_apart(styled("Note:", dim), note, dim);
        }
    }
}

pub(super) fn lines_of(pen: &Pen, focus: Focus, width: usize) -> Vec<PageLine> {
    let Pen { app, theme, .. } = *pen;
    let mut page = Page { app, width, lines: Vec::new(), finding: None };
    if let Some(reason) = &focus.report().reason {
        page.add(styled("Not compared:", theme.verdict(false).bold()), reason, Style::new());
    }
    if let Some(experiment) = app.experiment() {
        page.add_experiment(experiment);
    }
    let explanation = app.details.latest_explanation();
    match explanation {
        Some(explanation) => page.add_diagnosis(&explanation.diagnosis),
        None => page.add(Span::default(), &pen.pending(), theme.dim()),
    }
    let explained = explanation.into_iter().flat_map(|explanation| &explanation.warnings);
    for warning in focus.report().warnings.iter().chain(explained) {
        page.add_warning(&format!("! {}", warning.kind), &warning.text);
    }
    page.add_notes(focus);
    page.lines
}
