//! The Tensors view: every name with its verdict, under a chart of the error along the layers.

mod layers;
mod listing;
mod natures;

use crossterm::event::KeyCode::Char;
use layers::NotableLayers;
use listing::{ListedTensor, TensorOrder};
use natures::Natures;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::definition::{DEFAULTS, Definition, Hint};
use crate::analysis::diagnosis::Nature;
use crate::check::{Role, TensorReport};
use crate::load::Status;
use crate::store::output::OutputKind;
use crate::text::{bracketed, grouped, joined, rounded};
use crate::tui::action::{Action, Prompt, View};
use crate::tui::app::App;
use crate::tui::cycle::advance;
use crate::tui::draw::{Pen, mark, plain, styled, table};
use crate::tui::keys::bindings;
use crate::tui::verdicts::Verdicts;

const TITLES: [(&str, u8); 9] = [
    ("", 9),
    ("name", 8),
    ("shape", 2),
    ("dtype", 1),
    ("mismatches", 7),
    ("max abs", 3),
    ("SQNR", 5),
    ("nature", 6),
    ("", 6),
];
const NAME_COLUMN: usize = 1;
/// A lower view has no room for the chart.
const LEAST_HEIGHT: u16 = 12;
const TALLEST_CHART: u16 = 18;
/// The list's border and its headings.
const LIST_FRAME_ROWS: usize = 3;

pub(super) const VIEW: Definition = Definition {
    key: '6',
    summary: "every layer of a model, or assertion of a suite",
    has_tab: |app| {
        app.answers.loaded.latest().is_some_and(|loaded| loaded.names.len() > 1 || loaded.suite.is_some())
    },
    needs_elements: false,
    keys: &[bindings! { "s", [Char('s') => Action::Sort], "sort in the next order"; }],
    hints,
    act,
    ask,
    draw,
    row_count: |app| app.listed_tensors().len(),
    selected_row: |app| app.place_among(&app.listed_tensors()).unwrap_or(0),
    ..DEFAULTS
};

fn hints(_: &App) -> Vec<Hint> {
    vec![
        (Action::Open, "open"),
        (Action::StepMismatch(1), "next"),
        (Action::Sort, "sort"),
        (Action::Type(Prompt::Filter), "filter"),
        (Action::Suggest, "suggest"),
        (Action::Export(OutputKind::Tolerances, None), "write file"),
    ]
}

fn act(app: &mut App, action: &Action) -> bool {
    match *action {
        Action::SelectRow(row) => {
            let listed = app.listed_tensors();
            if let Some(chosen) = listed.get(row).or(listed.last()) {
                app.focus_on(chosen.name);
            }
        }
        Action::Sort => advance(app.choices.get_mut(), &TensorOrder::ALL),
        Action::StepMismatch(step) => app.step_tensor(step, |tensor| !tensor.passed),
        Action::StepMatch(step) => app.step_tensor(step, |tensor| tensor.passed),
        Action::Back if app.what_if.is_none() && !app.filter.is_empty() => app.set_filter(""),
        Action::Open => open(app),
        _ => return false,
    }
    true
}

pub(super) fn open(app: &mut App) {
    app.go_on_to(match app.judged() {
        None => View::Why,
        Some(judged) if judged.criteria.types.are_boolean() => View::Flips,
        Some(_) => View::Map,
    });
}

fn ask(app: &mut App) {
    app.ask_for_edge();
    app.ask_why();
    let Some(verdicts) = app.answers.verdicts.current().cloned() else {
        return;
    };
    let listed = app.listed_tensors();
    let page =
        table::page(panels(app, &verdicts)[1].inner(Margin::new(1, 1)), app.selected_row(), listed.len());
    let entries = listed[page].iter().map(|listed| listed.entry);
    let wanted = entries.filter(|&entry| has_own_nature(&verdicts.report.tensors[entry]));
    app.choices.get_mut::<Natures>().ask(&mut app.scheduler, &verdicts, wanted);
}

/// Whether a diagnosis of the tensor would be about the tensor itself.
fn has_own_nature(tensor: &TensorReport) -> bool {
    let differs = tensor.sqnr_db != f64::INFINITY || !tensor.passed;
    let is_inherited = !matches!(tensor.role, Role::None | Role::Entry);
    tensor.reason.is_none() && differs && tensor.reordered.is_none() && !is_inherited
}

fn nature(app: &App, tensor: &TensorReport, entry: usize) -> Span<'static> {
    let theme = app.theme;
    let brief = app.choices.get::<Natures>().of(entry).filter(|_| has_own_nature(tensor));
    match (brief, tensor.role) {
        (Some(brief), _) => {
            let bug =
                brief.kind.filter(|_| brief.nature == Nature::Systematic).map(|kind| format!("bug: {kind}"));
            styled(&bug.unwrap_or(brief.nature.to_string()), theme.nature(brief.nature))
        }
        _ if tensor.pairing_is_guess => {
            styled(&format!("guess: {}", tensor.actual_name.as_deref().unwrap_or_default()), theme.warning())
        }
        _ if tensor.reordered.is_some() => styled("reordered", theme.warning()),
        (None, Role::None | Role::Entry) => Span::default(),
        (None, _) => styled("inherited", theme.dim()),
    }
}

fn row(app: &App, verdicts: &Verdicts, listed: ListedTensor, notable: &NotableLayers) -> Vec<Span<'static>> {
    let theme = app.theme;
    let tensor = &verdicts.report.tensors[listed.entry];
    let unless_stale = |style| theme.unless_stale(app.answers.verdicts.is_stale(), style);
    let runs = &verdicts.report.tensors[verdicts.loaded.names[listed.name].clone()];
    let failing = match runs.len() {
        1 => String::new(),
        count => format!(" {}/{count}", runs.iter().filter(|run| !run.passed).count()),
    };
    let side = tensor.actual.as_ref().or(tensor.expected.as_ref());
    let mut dtypes: Vec<_> = tensor.expected.iter().chain(&tensor.actual).map(|side| side.dtype).collect();
    dtypes.dedup();
    let only = |word: &str| [word.into(), String::new(), String::new()];
    let [mismatches, max_error, sqnr] = match tensor.status {
        Status::Compared => [
            grouped(tensor.mismatches),
            tensor.max_abs.value.rounded(3),
            format!("{} dB", rounded(tensor.sqnr_db, 3)),
        ],
        Status::ShapeMismatch => only("shapes differ"),
        Status::Missing => only("missing"),
        _ => only("unreadable"),
    };
    vec![
        styled(&format!("{}{failing}", mark(tensor.passed)), unless_stale(theme.verdict(tensor.passed))),
        plain(&tensor.name),
        styled(&side.map(|side| bracketed(&side.shape).replace(' ', "")).unwrap_or_default(), theme.dim()),
        styled(&joined(dtypes, "/"), theme.dim()),
        styled(&mismatches, unless_stale(if tensor.passed { Style::new() } else { theme.verdict(false) })),
        max_error.into(),
        sqnr.into(),
        nature(app, tensor, listed.entry),
        styled(notable.describe(listed.name), unless_stale(theme.warning())),
    ]
}

/// Two fifths of the view, or more where a short list leaves room.
fn chart_height(area: Rect, layers: usize) -> u16 {
    let list_height = u16::try_from(layers + LIST_FRAME_ROWS).unwrap_or(u16::MAX);
    let least = 2 * area.height / 5;
    area.height.saturating_sub(list_height).clamp(least, TALLEST_CHART.max(least))
}

/// The chart, which is empty where there is no model or no room, and the list.
fn panels(app: &App, verdicts: &Verdicts) -> [Rect; 2] {
    let area = app.areas().view;
    let has_chart = verdicts.loaded.comparison.is_model() && area.height >= LEAST_HEIGHT;
    let height = if has_chart { chart_height(area, verdicts.loaded.names.len()) } else { 0 };
    Layout::vertical([Length(height), Fill(1)]).areas(area)
}

fn draw(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let Some(verdicts) = app.answers.verdicts.latest() else { return pen.pending_panel(area, "Tensors") };

    let worst_runs =
        (0..verdicts.loaded.names.len()).map(|name| &verdicts.report.tensors[verdicts.worst_run(name)]);
    let layers: Vec<_> = worst_runs.collect();
    let has_order = verdicts.loaded.comparison.is_model();
    let first_failing =
        layers.iter().position(|tensor| !tensor.passed && tensor.reason.is_none()).filter(|_| has_order);
    let entry = verdicts.report.tensors.iter().position(|tensor| tensor.role == Role::Entry);
    let notable = NotableLayers { entry: entry.map(|entry| verdicts.loaded.name_of(entry)), first_failing };

    let [upper, lower] = panels(app, verdicts);
    if !upper.is_empty() {
        layers::draw(pen, upper, &layers, &notable);
    }

    let listed = app.listed_tensors();
    let order: TensorOrder = *app.choices.get();
    let (order_name, sorted_by) = order.names();
    let mut remark = app.describe_place(&grouped(listed.len()));
    if has_order || order != TensorOrder::Running {
        remark += &format!(", by {order_name}");
    }
    let inside = pen.frame(lower, "Tensors", &pen.remark(app.answers.verdicts.is_stale(), remark));
    let names: Vec<_> = layers.iter().map(|tensor| tensor.name.as_str()).collect();
    let mut columns = table::columns(&TITLES, sorted_by);
    columns[NAME_COLUMN].names = Some(&names);
    table::draw(pen, inside, &columns, listed.len(), &|nth| row(app, verdicts, listed[nth], &notable));
}
