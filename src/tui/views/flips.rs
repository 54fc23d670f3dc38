//! The Flips view: where decisions changed, a list of them, and their margins.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::definition::{DEFAULTS, Definition};
use super::map::{MAP_KEYS, PIXELS_IN_PAGE};
use crate::analysis::Metric;
use crate::analysis::flips::Changes;
use crate::engine::Decisions;
use crate::error::error;
use crate::heatmap::{Axis, Chart, Occurrences, ShadedMap};
use crate::load::{Decision, Derivation};
use crate::tensor::Value;
use crate::text::{bracketed, counted, grouped, rounded};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::draw::{Pen, draw_live, styled, table};
use crate::tui::questions::{LIST_LEN, question};
use crate::tui::scheduler::Same;
use crate::tui::verdicts::Verdicts;

/// Below the first width the list uses its shortest words, and from the second it shows values in full.
const NARROW: u16 = 56;
const WIDE: u16 = 70;
/// From this height a blank line stands between the summary and the list.
const GAP_FROM: u16 = 13;
/// A lower panel has no room for the histogram under the list.
const HISTOGRAM_FROM: u16 = 14;
/// The histogram takes a third of the panel, within these bounds.
const HISTOGRAM_HEIGHTS: [u16; 2] = [6, 12];
const MOST_DECADES: f64 = 8.0;

pub(super) const VIEW: Definition = Definition {
    key: '2',
    summary: "the decisions that changed, and their margins",
    has_tab,
    keys: &[MAP_KEYS],
    hints: |app| [vec![(Action::Open, "open")], app.map_hints()].concat(),
    act,
    ask,
    draw,
    metrics: Some(|app| {
        app.judged().map_or([Metric::SignFlip; 2], |judged| ShadedMap::flip_metrics(&judged.pair))
    }),
    row_count: |app| app.slot::<FlipList>().latest().map_or(0, |found| found.changes.flips.len()),
    index_in_row,
    ..DEFAULTS
};

/// The decisions that changed.
pub(in crate::tui) struct FoundFlips {
    /// How the decisions were made, if that is known.
    pub decision: Option<Decision<'static>>,
    pub changes: Changes,
}

question!(
    /// Without decisions, it lists the mismatches.
    FlipList { verdicts: Same<Verdicts>, entry: usize, derivation: Option<Derivation> } -> FoundFlips,
    |this, progress| {
        let scanned = this.verdicts.0.scanned[this.entry].deriving(this.derivation);
        let judged = scanned.judged().ok_or_else(|| error!("this tensor was not compared"))?;
        let decision = scanned.entry.decision.clone();
        let changes = Changes::of(&judged.pair, decision.as_ref(), &judged.criteria, LIST_LEN, progress)?;
        Ok(FoundFlips { decision, changes })
    }
);

impl App {
    /// Answers once this view has been shown.
    pub fn widest_flip_margin(&self) -> Option<f64> {
        self.slot::<FlipList>().latest()?.changes.widest.as_ref()?.margin
    }
}

fn has_tab(app: &App) -> bool {
    let has_decisions = app.focus().is_some_and(|focus| focus.loaded_entry().decision.is_some());
    has_decisions || app.is_boolean() || app.derivation.is_some()
}

fn ask(app: &mut App) {
    app.ask_for_map();
    let question = app.counted().and(app.focus()).map(|focus| FlipList {
        verdicts: Same(focus.verdicts.clone()),
        entry: focus.entry,
        derivation: app.usable_derivation(),
    });
    let found = app.ask(question);
    // The list and the cursor should start on the same flip.
    if found.is_some() && std::mem::take(&mut app.cursor_is_unmoved) {
        app.deferred.push(Action::SelectRow(0));
    }
}

fn index_in_row(app: &App, row: usize) -> Option<Vec<usize>> {
    let flip = app.slot::<FlipList>().latest()?.changes.flips.get(row)?;
    let mut index = flip.index.clone();
    if let Some(axis) = app.argmax_axis().filter(|&axis| axis <= index.len()) {
        index.insert(axis, flip.expected.to_f64() as usize);
    }
    Some(index)
}

fn act(app: &mut App, action: &Action) -> bool {
    match (action, action.distance(PIXELS_IN_PAGE)) {
        (_, Some(by @ [0, _])) => app.move_cursor(by),
        (&Action::StepMismatch(step), _) if app.usable_derivation().is_some() => app.step_row(step),
        _ => return false,
    }
    true
}

fn summary(pen: &Pen, decision: Option<&Decision>, changes: &Changes) -> Vec<Line<'static>> {
    let theme = pen.theme;
    let Some(report) = pen.app.focus().map(|focus| focus.report()) else { return Vec::new() };
    let budget = |noun| {
        format!("{}, {} allowed", counted(report.mismatches, noun), grouped(report.allowed_mismatches))
    };
    let (count, detail) = match (report.flips, decision) {
        (Some(flips), _) => {
            let [fell, rose] = [flips.true_to_false, flips.false_to_true].map(grouped);
            (budget("flip"), format!("{fell} true→false, {rose} false→true"))
        }
        (None, Some(decision)) => {
            let decisions = counted(changes.decisions, "decision");
            (format!("{} of {decisions} changed", grouped(changes.changed)), Decisions::source_of(decision))
        }
        (None, None) => {
            let pooled = pen.app.details.pooled.current();
            let signs =
                pooled.map(|pooled| format!("{} on the map", counted(pooled.heat.sign_flips, "sign flip")));
            (budget("mismatch"), signs.unwrap_or_default())
        }
    };
    let mut lines = vec![Line::from(styled(&count, Style::new().bold())), detail.into()];
    if changes.has_margins && !changes.has_stated_error {
        lines.push(styled("Set atol to tell the near ties.", theme.dim()).into());
    } else if changes.has_margins {
        let near_ties = format!("{}, ", counted(changes.near_ties, "near tie"));
        let unexplained = format!("{} unexplained", grouped(changes.unexplained));
        let style = theme.verdict(changes.unexplained == 0);
        lines.push(Line::from_iter([near_ties.into(), styled(&unexplained, style)]));
    } else if decision.is_some() {
        lines.push(styled("The operands do not give expected.", theme.warning()).into());
    }
    lines
}

fn margins(pen: &mut Pen, area: Rect, changes: &Changes) {
    let middle = |bin: i32| 10_f64.powf((f64::from(bin) + 0.5) / Changes::BINS_PER_DECADE);
    let atol = pen.app.criteria().map(|criteria| criteria.atol());
    let axis = Axis::decades(changes.histogram.keys().map(|&bin| middle(bin)).chain(atol), MOST_DECADES);
    let counts = changes.histogram.iter().flat_map(|(&bin, &[near_ties, unexplained])| {
        let value = middle(bin);
        [
            Occurrences { value, count: near_ties as f64, fails: false },
            Occurrences { value, count: unexplained as f64, fails: changes.has_stated_error },
        ]
    });
    let mut chart = Chart::histogram("Flips by margin", axis, pen.bins_in(area), counts);
    if changes.has_stated_error {
        chart.remark = "blue: near ties".into();
    }
    pen.chart(area, &chart, false, None);
}

fn list(pen: &mut Pen, area: Rect, changes: &Changes) {
    let theme = pen.theme;
    let types = pen.app.judged().map(|judged| judged.criteria.types);
    let index = pen.app.index_title();
    let margin = changes.has_margins.then_some("margin");
    let titles = [(index.as_str(), 5), ("e→a", 3), (margin.unwrap_or_default(), 4), ("", 2), ("", 1)];
    let columns = table::columns(&titles, margin);
    table::draw(pen, area, &columns, changes.flips.len(), &|row| {
        let flip = &changes.flips[row];
        let values = types.map(|types| match flip.expected {
            Value::Bool(was) if area.width < NARROW => if was { "T→F" } else { "F→T" }.into(),
            _ if area.width < WIDE => format!("{} → {}", flip.expected.rounded(3), flip.actual.rounded(3)),
            _ => format!("{} → {}", flip.expected.show(types.expected), flip.actual.show(types.actual)),
        });
        let kind = flip.margin.map_or("", |_| match (area.width, flip.near_tie) {
            (..NARROW, true) => "near",
            (_, false) if !flip.is_unexplained => "",
            (..NARROW, false) => "wide",
            (_, true) => "near tie",
            _ => "unexplained",
        });
        let tie = flip.tie.map(|side| format!("tied in {side}")).unwrap_or_default();
        vec![
            bracketed(&flip.index).replace(' ', if area.width < NARROW { "" } else { " " }).into(),
            values.unwrap_or_default().into(),
            flip.margin.map(|margin| rounded(margin, 3)).unwrap_or_default().into(),
            styled(kind, theme.verdict(flip.near_tie)),
            styled(&tie, theme.dim()),
        ]
    });
}

fn draw(pen: &mut Pen, _: Rect) {
    let [left, right] = pen.app.halves();
    let slot = pen.app.slot::<FlipList>();
    draw_live(pen, left, "Flips", pen.app.describe_map().join(" "), 0, &ShadedMap::of_flips);
    let Some((decision, changes)) = slot.latest().map(|found| (found.decision.as_ref(), &found.changes))
    else {
        return pen.pending_panel(right, "List");
    };
    let has_histogram = changes.has_margins && changes.changed > 0 && right.height >= HISTOGRAM_FROM;
    let plot_height =
        if has_histogram { (right.height / 3).clamp(HISTOGRAM_HEIGHTS[0], HISTOGRAM_HEIGHTS[1]) } else { 0 };
    let [upper, lower] = Layout::vertical([Fill(1), Length(plot_height)]).areas(right);
    let shown = if changes.flips.len() as u64 == changes.changed {
        String::new()
    } else {
        format!("{} of them", grouped(changes.flips.len()))
    };
    let inside = pen.frame(upper, "List", &pen.remark(slot.is_stale(), shown));
    let lines = if slot.is_stale() {
        vec![styled(&pen.pending(), pen.theme.warning()).into(), Line::default()]
    } else {
        summary(pen, decision, changes)
    };
    let gap = u16::from(inside.height >= GAP_FROM);
    let [head, rest] = Layout::vertical([Length(lines.len() as u16 + gap), Fill(1)]).areas(inside);
    pen.lines(head.inner(Margin::new(1, 0)), lines);
    if changes.changed > 0 {
        list(pen, rest, changes);
    }
    if has_histogram {
        margins(pen, lower, changes);
    }
}
