//! The Rules view: this pair's verdict under every rule.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Pen, plain, table};
use crate::report::text::verdict_word;
use crate::text::{grouped, joined};
use crate::tui::questions::rule_choices;

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let (slot, theme, choices, in_force) =
        (&pen.app.known.details.rules, pen.theme, rule_choices(), pen.app.rule_row());
    let inside = pen.frame(
        area,
        "Under each rule",
        &pen.remark(slot.is_stale(), "with the thresholds you set".into()),
    );
    let Some(reports) = slot.latest().filter(|reports| reports.len() == choices.len()) else {
        return pen.excuse(inside, &pen.pending());
    };
    let columns = table::columns(
        &[("rule", 9), ("", 8), ("mismatches", 7), ("", 6), ("thresholds", 5), ("passes when", 1)],
        None,
    );
    table::draw(pen, inside, &columns, choices.len(), |row| {
        let ((rule, preset), report) = (choices[row], &reports[row]);
        let name = format!(
            "{} {rule}{}",
            if row == in_force { "●" } else { " " },
            joined(preset.map(|preset| format!(" {preset}")), "")
        );
        let failed = report
            .checks
            .iter()
            .skip(1)
            .filter(|check| !check.passed)
            .map(|check| format!("✗ {}", check.name));
        let blind = report
            .warnings
            .iter()
            .find(|warning| warning.kind == "blind-spot")
            .map(|warning| format!("! {}", warning.kind));
        let thresholds =
            report.criteria.iter().flat_map(|criteria| criteria.text.split(", ").skip(1).take(2));
        vec![
            plain(&name, Style::new()),
            plain(
                verdict_word(report.passed),
                theme.unless_stale(slot.is_stale(), theme.verdict(report.passed).bold()),
            ),
            plain(&grouped(report.mismatches), theme.unless_stale(slot.is_stale(), Style::new())),
            plain(&joined(failed.chain(blind), " "), theme.warning()),
            plain(&joined(thresholds, ", "), theme.dim()),
            plain(rule.harness().formula(), theme.dim()),
        ]
    });
}
