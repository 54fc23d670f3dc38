//! The content of the Checks, Error and cursor panels, apart from how it is laid out.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Pen, mark, plain};
use crate::analysis::Metric;
use crate::rule::Judgement;
use crate::tensor::{DType, Value};
use crate::text::near_one;
use crate::text::{bracketed, figure, grouped, joined, rounded};

/// A label and a value. Either may be empty.
pub(super) type Item = [Span<'static>; 2];

pub(super) struct Panel {
    pub title: String,
    pub items: Vec<Item>,
}

impl Pen<'_> {
    fn item(&self, label: &str, value: &str) -> Item {
        [plain(label, self.theme.dim()), plain(value, Style::new())]
    }

    fn sentence(&self, text: &str, style: Style) -> Item {
        [Span::default(), plain(text, style)]
    }

    /// How far the thresholds are from the edge.
    pub(super) fn edge(&self) -> Vec<Item> {
        let Some(edge) = self.app.known.details.edge.current() else {
            return self
                .app
                .judged()
                .map(|_| self.sentence("finding the edge…", self.theme.dim()))
                .into_iter()
                .collect();
        };
        let (place, distance) = edge.describe();
        [self.sentence(&place, self.theme.warning())]
            .into_iter()
            .chain(distance.map(|text| self.sentence(&format!("({text})"), self.theme.dim())))
            .collect()
    }

    pub(super) fn checks(&self) -> Panel {
        let (app, theme, mut items) = (self.app, self.theme, Vec::new());
        match app.focus().filter(|_| !app.is_focus_stale()).map(|focus| focus.report()) {
            None => items.push(self.sentence(&self.pending(), theme.warning())),
            Some(report) => {
                let line = |passed, name: &str, text: &str| {
                    [
                        plain(&format!("{} {name}", mark(passed)), theme.verdict(passed)),
                        plain(text, Style::new()),
                    ]
                };
                items.extend(report.reason.iter().map(|_| line(false, "not compared", "")));
                items.extend(report.checks.iter().map(|check| line(check.passed, &check.name, &check.text)));
                let (nan, inf) = (report.nan_disagreements, report.inf_disagreements);
                items.extend((nan + inf > 0).then(|| {
                    [
                        plain("× disagree", theme.warning()),
                        format!("{} NaN, {} Inf", grouped(nan), grouped(inf)).into(),
                    ]
                }));
                let audit = app
                    .known
                    .details
                    .why
                    .current()
                    .into_iter()
                    .flat_map(|why| why.iter())
                    .flat_map(|why| &why.warnings);
                let mut kinds: Vec<_> =
                    report.warnings.iter().chain(audit).map(|warning| warning.kind).collect();
                kinds.dedup();
                items.extend(kinds.into_iter().map(|kind| {
                    [plain(&format!("! {kind}"), theme.warning().bold()), plain("see Why", theme.dim())]
                }));
            }
        }
        Panel { title: "Checks".into(), items }
    }

    pub(super) fn errors(&self) -> Option<Panel> {
        let report = self.app.focus()?.report();
        let mut items = match report.flips {
            _ if report.reason.is_some() => return None,
            Some(flips) => vec![
                self.item("true→false", &grouped(flips.true_to_false)),
                self.item("false→true", &grouped(flips.false_to_true)),
            ],
            None => vec![
                self.item("max abs", &report.max_abs.value.rounded(4)),
                self.item("max rel", &report.max_rel.value.rounded(4)),
                self.item("RMS", &figure(report.rms_error)),
                self.item("SQNR", &format!("{} dB", rounded(report.sqnr_db, 3))),
                self.item("mean", &rounded(report.mean_error, 3)),
                self.item("cosine", &near_one(report.cosine)),
            ],
        };
        if let Some(ratios) = report.versus_first_run.filter(|_| report.flips.is_none()) {
            items.insert(
                1,
                self.item(
                    "vs run 1",
                    &format!("max {}×, RMS {}×", rounded(ratios.max_abs, 3), rounded(ratios.rms_error, 3)),
                ),
            );
        }
        report
            .max_steps
            .into_iter()
            .for_each(|steps| items.insert(1, self.item("max steps", &rounded(steps, 3))));
        Some(Panel { title: "Error".into(), items })
    }

    pub(super) fn cursor(&self) -> Option<Panel> {
        let (app, theme) = (self.app, self.theme);
        let (readout, criteria) = (app.known.details.readout.as_ref()?, app.criteria()?);
        let (point, types) = (&readout.point, criteria.types);
        let side = |label, nth: usize, value: Value, dtype: DType| {
            let text = match readout.codes[nth] {
                Some((code, real)) => format!("{}, code {code}", rounded(real, 6)),
                None => format!("{} 0x{:02$x}", value.show(dtype), readout.bits[nth], 2 * dtype.size()),
            };
            self.item(label, &text)
        };
        let mut items = vec![
            side("expected", 0, point.expected, types.expected),
            side("actual", 1, point.actual, types.actual),
        ];
        if !types.are_boolean() {
            let (relative, steps) = (Metric::relative_under(&criteria), Metric::Steps.at(point, &criteria));
            items.extend([
                self.item("abs", &point.abs().rounded(4)),
                self.item(
                    if relative == Metric::Symmetric { "sym rel" } else { "rel" },
                    &figure(relative.at(point, &criteria)),
                ),
                self.item(
                    if point.step.is_some() || types.are_whole() { "steps" } else { "ULPs" },
                    &rounded(steps, 3),
                ),
                self.item("allowed", &figure(point.allowed(&criteria))),
            ]);
        }
        let (passed, text) = match readout.judgement {
            None if point.actual.to_f64() == 0.0 => (true, "zero, outside the region"),
            None => (false, "stray, outside the region"),
            Some(Judgement::Unchecked(_)) => (true, "passed unchecked"),
            Some(judgement) => (!judgement.fails(), if judgement.fails() { "mismatch" } else { "matches" }),
        };
        items.extend(
            (!app.is_focus_stale())
                .then(|| self.sentence(&joined([mark(passed), text], " "), theme.verdict(passed))),
        );
        Some(Panel { title: format!("At {}", bracketed(&app.viewport.cursor)), items })
    }
}
