//! The Rules view: this pair's verdict under every rule.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::definition::{DEFAULTS, Definition};
use crate::check::{CheckKind, JudgedPair, TensorReport, WarningKind, verdict};
use crate::report::text::verdict_word;
use crate::rule::{ResolvedCriteria, Threshold};
use crate::scan::recount;
use crate::spec::Criteria;
use crate::text::{grouped, joined};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::draw::{Pen, brief, plain, styled, table};
use crate::tui::questions::question;
use crate::tui::rule_choices::{describe_rule, rule_choices};

const TITLES: [(&str, u8); 6] =
    [("rule", 9), ("", 8), ("mismatches", 7), ("", 6), ("thresholds", 5), ("passes when", 1)];

pub(super) const VIEW: Definition = Definition {
    key: '7',
    summary: "the verdict under each rule",
    has_tab: |app| app.has_numeric_errors(),
    hints: |_| {
        vec![
            (Action::StepRule(1), "next rule"),
            (Action::Reset, "undo"),
            (Action::Open, "use"),
            (Action::Copy, "copy"),
        ]
    },
    act,
    ask,
    draw,
    row_count: |_| rule_choices().len(),
    ..DEFAULTS
};

question!(
    /// The verdict under each of `criteria`.
    UnderEachRule { judged: JudgedPair, criteria: Vec<Criteria> } -> Vec<TensorReport>,
    |this, progress| {
        let pair = &this.judged.pair;
        // Some rules limit the bias or the MSE. Setting such a limit makes the scan measure them.
        let with_residuals = this.judged.under(this.judged.criteria.with(Threshold::Bias, 0.0), progress)?;
        let all_criteria: Vec<_> = this.criteria.iter().map(|criteria| pair.resolve(criteria)).collect();
        let tallies = recount(pair, &all_criteria, this.judged.bounds.as_ref(), progress)?;
        Ok(all_criteria.iter().zip(&tallies).map(|(criteria, tally)| verdict(&with_residuals, criteria, tally)).collect())
    }
);

fn act(app: &mut App, action: &Action) -> bool {
    if *action != Action::Open {
        return false;
    }
    let (rule, preset) = rule_choices()[app.selected_row()];
    app.set_rule(rule, preset);
    true
}

/// What switching to each rule would judge by.
fn criteria_under_each_rule(app: &App) -> Vec<Criteria> {
    let Some(entry) = app.shown_entry() else { return Vec::new() };
    let now = app.rule_row();
    let under = |(row, (rule, preset))| match row == now {
        true => app.policy.criteria(&entry.name, &entry.own),
        false => app.with_rule(rule, preset).criteria(&entry.name, &entry.own),
    };
    rule_choices().into_iter().enumerate().map(under).collect()
}

fn ask(app: &mut App) {
    let question = app
        .counted()
        .map(|judged| UnderEachRule { judged: judged.clone(), criteria: criteria_under_each_rule(app) });
    app.ask(question);
}

/// The checks that fail apart from the count, and whether the rule has a blind spot here.
fn remarks(report: &TensorReport) -> String {
    let failed = report.checks.iter().filter(|check| !check.passed && check.kind != CheckKind::Budget);
    let blind = report.warnings.iter().find(|warning| warning.is(WarningKind::BlindSpot));
    let failed = failed.map(|check| format!("✗ {}", check.name));
    joined(failed.chain(blind.map(|warning| format!("! {}", warning.kind))), " ")
}

fn element_test(criteria: &ResolvedCriteria) -> String {
    let own = criteria.thresholds.given().filter(|(threshold, _)| threshold.judges_elements());
    joined(own.map(|(threshold, value)| format!("{threshold} {}", brief(threshold, value))), ", ")
}

fn draw(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    let slot = app.slot::<UnderEachRule>();
    let choices = rule_choices();
    let remark = pen.remark(slot.is_stale(), "with the thresholds you set".into());
    let inside = pen.frame(area, "Under each rule", &remark);
    let unless_stale = |style| theme.unless_stale(slot.is_stale(), style);
    let Some((reports, asked)) =
        slot.latest().filter(|reports| reports.len() == choices.len()).zip(slot.question())
    else {
        return pen.message(inside, &pen.pending());
    };
    table::draw(pen, inside, &table::columns(&TITLES, None), choices.len(), &|row| {
        let (rule, preset) = choices[row];
        let report = &reports[row];
        let pointer = if row == app.rule_row() { "●" } else { " " };
        vec![
            plain(&format!("{pointer} {}", describe_rule(rule, preset))),
            styled(verdict_word(report.passed), unless_stale(theme.verdict(report.passed).bold())),
            styled(&grouped(report.mismatches), unless_stale(Style::new())),
            styled(&remarks(report), theme.warning()),
            styled(&element_test(&asked.judged.pair.resolve(&asked.criteria[row])), theme.dim()),
            styled(rule.harness().formula(), theme.dim()),
        ]
    });
}
