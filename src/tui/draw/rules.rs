//! The Rules view: this pair's verdict under every rule.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::pen::{Pen, plain};
use super::table;
use super::thresholds::brief;
use crate::check::{CheckKind, TensorReport, WarningKind};
use crate::report::text::verdict_word;
use crate::rule::ResolvedCriteria;
use crate::text::{grouped, joined};
use crate::tui::questions::rule_choices;

const TITLES: [(&str, u8); 6] =
    [("rule", 9), ("", 8), ("mismatches", 7), ("", 6), ("thresholds", 5), ("passes when", 1)];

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

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    let slot = &app.known.details.rules;
    let choices = rule_choices();
    let inside = pen.frame(
        area,
        "Under each rule",
        &pen.remark(slot.is_stale(), "with the thresholds you set".into()),
    );
    let Some((reports, asked)) =
        slot.latest().filter(|reports| reports.len() == choices.len()).zip(slot.question())
    else {
        return pen.excuse(inside, &pen.pending());
    };
    table::draw(pen, inside, &table::columns(&TITLES, None), choices.len(), |row| {
        let (rule, preset) = choices[row];
        let report = &reports[row];
        let pointer = if row == app.rule_row() { "●" } else { " " };
        let preset = preset.map(|preset| format!(" {preset}")).unwrap_or_default();
        vec![
            plain(&format!("{pointer} {rule}{preset}"), Style::new()),
            plain(
                verdict_word(report.passed),
                theme.unless_stale(slot.is_stale(), theme.verdict(report.passed).bold()),
            ),
            plain(&grouped(report.mismatches), theme.unless_stale(slot.is_stale(), Style::new())),
            plain(&remarks(report), theme.warning()),
            plain(&element_test(&asked.judged.pair.resolve(&asked.criteria[row])), theme.dim()),
            plain(rule.harness().formula(), theme.dim()),
        ]
    });
}
