//! The content of the Checks, Error and cursor panels, apart from how it is laid out.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::pen::{Pen, mark, styled};
use crate::analysis::Metric;
use crate::analysis::tuning::{Advice, Assessment, Edge};
use crate::check::{CheckKind, TensorReport};
use crate::rule::{ResolvedCriteria, Ruling};
use crate::sort::Sort;
use crate::tensor::{DType, Value};
use crate::text::{bracketed, figure, grouped, near_one, rounded};
use crate::tui::answers::Readout;

/// A label and a value. Either may be empty.
#[derive(Clone)]
pub(super) struct Item {
    pub label: Span<'static>,
    pub value: Span<'static>,
    /// What follows the value where there is room.
    pub extra: Span<'static>,
}

impl Item {
    fn sentence(text: &str, style: Style) -> Self {
        Self { label: Span::default(), value: styled(text, style), extra: Span::default() }
    }

    fn labelled(label: &str, style: Style, value: &str) -> Self {
        Self { label: styled(label, style), ..Self::sentence(value, Style::new()) }
    }

    /// As much as fits `width`: without the extra, and then with only the label's initial.
    pub fn fitted(self, width: usize) -> Line<'static> {
        let Self { mut label, value, extra } = self;
        let gap = Span::from(if label.width() > 0 && value.width() > 0 { " " } else { "" });
        let needed = label.width() + gap.width() + value.width();
        if needed > width && label.content.starts_with(char::is_alphabetic) && value.width() > 0 {
            label.content = label.content.chars().take(1).collect();
        }
        let extra = (extra.width() > 0 && needed + extra.width() < width).then(|| [" ".into(), extra]);
        [label, gap, value].into_iter().chain(extra.into_iter().flatten()).collect()
    }
}

/// What is under the cursor.
pub(super) struct Cursor {
    pub title: String,
    pub sides: [Item; 2],
    /// `None` while it is being recounted.
    pub verdict: Option<Item>,
    pub errors: Vec<Item>,
}

impl Pen<'_> {
    fn item(&self, label: &str, value: &str) -> Item {
        Item::labelled(label, self.theme.dim(), value)
    }

    /// How far the thresholds are from the edge. A tolerance that would cover a bug is not offered.
    pub(super) fn edge(&self) -> Option<Item> {
        let details = &self.app.details;
        self.app.judged()?;

        let report = self.app.focus()?.report();
        let passes = report.passed;
        // Where only another check fails, no tolerance would help.
        let is_beside_the_point = |edge: &Edge| {
            !passes && !edge.threshold.is_optional() && report.mismatches <= report.allowed_mismatches
        };
        let of_experiment = self.app.experiment().and(self.app.live_row()).and_then(|live| live.row.advice());
        let of_diagnosis = details.diagnosis().map(|diagnosis| Assessment::of(diagnosis).advice);
        let (text, style, extra) = match (details.edge.current(), of_experiment.or(of_diagnosis)) {
            (_, Some(Advice::Fix)) => {
                let text =
                    if passes { "passes, but looks like a bug" } else { "a bug to fix, not to tolerate" };
                (text.into(), self.theme.verdict(false), Some("5 says why".into()))
            }
            (Some(edge), _) if is_beside_the_point(edge) => return None,
            (Some(edge), Some(Advice::Doubtful)) => {
                (edge.describe().0, self.theme.dim(), Some("may hide a bug".into()))
            }
            (Some(edge), Some(Advice::Loosen)) => {
                (edge.describe().0, self.theme.warning(), edge.describe().1)
            }
            _ => ("finding the edge…".into(), self.theme.dim(), None),
        };
        let extra = extra.map(|text| styled(&format!("({text})"), self.theme.dim())).unwrap_or_default();
        Some(Item { extra, ..Item::sentence(&text, style) })
    }

    /// Those that fail come first.
    pub(super) fn checks(&self) -> Vec<Item> {
        let Self { app, theme, .. } = *self;
        if app.has_only_figures() {
            return vec![Item::sentence("figures only, no tensors", theme.dim())];
        }
        let Some(report) = app.counted_focus().map(|focus| focus.report()) else {
            return vec![Item::sentence(&self.pending(), theme.warning())];
        };
        let mut items = Vec::new();
        if report.reason.is_some() {
            items.push(Item::labelled("✗ not compared", theme.verdict(false), ""));
        }
        let mut checks: Vec<_> = report.checks.iter().collect();
        checks.order_by_key(|check| check.passed);
        for check in checks {
            let text = match check.kind {
                // Right after its label, `3,058, 0 allowed` would read as one number.
                CheckKind::Budget => {
                    format!("{} ({} allowed)", grouped(report.mismatches), grouped(report.allowed_mismatches))
                }
                _ => check.text.clone(),
            };
            let label = format!("{} {}", mark(check.passed), check.name);
            items.push(Item::labelled(&label, theme.verdict(check.passed), &text));
        }
        if report.nan_disagreements + report.inf_disagreements > 0 {
            let [nan, inf] = [report.nan_disagreements, report.inf_disagreements].map(grouped);
            let counts = format!("{nan} NaN, {inf} Inf");
            items.push(Item::labelled("× disagree", theme.warning(), &counts));
        }
        items.extend(self.warnings(report));
        items
    }

    /// Only their kinds, since the Why view has their text.
    fn warnings(&self, report: &TensorReport) -> Vec<Item> {
        let Self { app, theme, .. } = *self;
        let mut items = Vec::new();
        let explained = app.details.explanation().into_iter().flat_map(|explanation| &explanation.warnings);
        let mut kinds: Vec<_> = report.warnings.iter().chain(explained).map(|warning| warning.kind).collect();
        kinds.dedup();
        for kind in kinds {
            let label = styled(&format!("! {kind}"), theme.warning().bold());
            items.push(Item { label, ..Item::sentence("see Why", theme.dim()) });
        }
        let left_out = app.real_focus().map_or(0, |focus| focus.verdicts.report.left_out.len());
        if left_out > 0 {
            let text = format!("{}, see Why", grouped(left_out));
            items.push(Item::labelled("! left out", theme.warning().bold(), &text));
        }
        items
    }

    /// The most telling first.
    pub(super) fn errors(&self) -> Vec<Item> {
        let Some(focus) = self.app.focus().filter(|focus| focus.report().reason.is_none()) else {
            return Vec::new();
        };
        let report = focus.report();
        let mut items = match report.flips {
            Some(flips) => vec![
                self.item("true→false", &grouped(flips.true_to_false)),
                self.item("false→true", &grouped(flips.false_to_true)),
            ],
            None => vec![
                self.item("max abs", &report.max_abs.value.rounded(4)),
                match report.max_steps {
                    Some(steps) => self.item("max steps", &rounded(steps, 3)),
                    None => self.item("max rel", &report.max_rel.value.rounded(4)),
                },
                self.item("RMS", &figure(report.rms_error)),
                self.item("SQNR", &format!("{} dB", rounded(report.sqnr_db, 3))),
                self.item("mean", &rounded(report.mean_error, 3)),
                self.item("cosine", &near_one(report.cosine)),
            ],
        };
        if report.masked > 0 {
            items.insert(items.len().min(3), self.item("masked", &grouped(report.masked)));
        }
        if let Some(ratios) = report.versus_first_run.filter(|_| report.flips.is_none()) {
            let [max, rms] = [ratios.max_abs, ratios.rms_error].map(|ratio| rounded(ratio, 3));
            items.push(self.item("vs run 1", &format!("max {max}×, RMS {rms}×")));
        }
        items
    }

    /// `side` is 0 for expected and 1 for actual.
    fn side(&self, readout: &Readout, side: usize, value: Value, dtype: DType) -> Item {
        let (text, extra) = match readout.codes[side] {
            Some((code, real)) => (format!("{}, code {code}", rounded(real, 6)), String::new()),
            None if dtype.is_complex() => (value.rounded(6), String::new()),
            None => (value.show(dtype), format!("0x{:01$x}", readout.bits[side], dtype.bits() as usize / 4)),
        };
        Item { extra: styled(&extra, self.theme.dim()), ..self.item(["expected", "actual"][side], &text) }
    }

    fn errors_at(&self, readout: &Readout, criteria: &ResolvedCriteria) -> Vec<Item> {
        let point = &readout.point;
        let at = |metric: Metric| metric.at(point, criteria);
        let relative = Metric::relative_under(criteria);
        let mut items = vec![
            self.item("abs", &point.abs().rounded(4)),
            self.item(if relative == Metric::Symmetric { "sym rel" } else { "rel" }, &figure(at(relative))),
        ];
        if criteria.types.are_complex() {
            items.push(self.item("phase", &format!("{} rad", rounded(at(Metric::Phase), 3))));
            items.push(self.item("magnitude", &rounded(at(Metric::Magnitude), 3)));
        } else {
            let unit = if point.step.is_some() || criteria.types.are_whole() { "steps" } else { "ULPs" };
            items.push(self.item(unit, &rounded(at(Metric::Steps), 3)));
        }
        items.push(self.item("allowed", &figure(point.allowed(criteria))));
        items
    }

    pub(super) fn cursor(&self) -> Option<Cursor> {
        let app = self.app;
        let readout = app.details.readout.as_ref()?;
        let criteria = app.criteria()?;
        let point = &readout.point;
        let (passed, text) = match readout.ruling {
            _ if readout.is_masked => (true, "masked"),
            None if point.actual.to_f64() == 0.0 => (true, "zero outside"),
            None => (false, "stray outside"),
            Some(Ruling::Unchecked(_)) => (true, "unchecked"),
            Some(ruling) if ruling.fails() => (false, "mismatch"),
            Some(_) => (true, "matches"),
        };
        let style = self.theme.verdict(passed);
        let verdict = Item { label: styled(mark(passed), style), ..Item::sentence(text, style) };
        let types = criteria.types;
        Some(Cursor {
            title: format!("At {}", bracketed(&app.viewport.cursor)),
            sides: [
                self.side(readout, 0, point.expected, types.expected),
                self.side(readout, 1, point.actual, types.actual),
            ],
            verdict: (!app.is_focus_stale()).then_some(verdict),
            errors: if types.are_boolean() { Vec::new() } else { self.errors_at(readout, &criteria) },
        })
    }
}
