//! Draws the state, and changes none of it. One file for each part that the views share.
//!
//! ```text
//! closeup  expected.npy f32  actual.npy bf16       3,058 of 73,728 mismatch  FAIL   header
//! 1 Map  2 Flips  3 Worst  4 Tolerance  5 Why  6 Tensors  7 Rules  8 Axes          tabs
//! periodic  Every 8th row is wrong.                                                headline
//! fails 6 of 20  ✓▂✗▆✓▃                                                            strip of runs
//! ╭ Absolute error ───╮╭ Relative error ───╮╭ Thresholds ─╮
//! │ the view          ││                   │╭ Checks ─────╮   panels: beside the view,
//! │                   ││                   │╭ Error ──────╮   or on a small screen
//! ╰───────────────────╯╰───────────────────╯╭ At [0, 3] ──╮   docked under it
//! hjkl move   + - zoom   ? help                                                     footer
//! ```

pub(super) mod chart;
mod digits;
mod dock;
pub(super) mod exhibit;
pub(super) mod fit;
mod footer;
mod header;
mod heatmap;
mod help;
pub(super) mod legend;
pub(super) mod map_panel;
pub(super) mod names;
pub(super) mod pen;
mod readout;
mod run_strip;
mod sidebar;
pub(super) mod table;
pub(super) mod thresholds;

pub(super) use help::overflow as help_overflow;
use pen::Pen;
use ratatui::layout::Rect;

use super::app::{App, Hotspots, Mode};
use super::graphics::Image;

/// What a frame holds apart from its text.
#[derive(Default)]
pub(super) struct Drawn {
    /// What the mouse can act on.
    pub hotspots: Hotspots,
    pub images: Vec<Image>,
}

pub(super) fn draw(app: &App, frame: &mut ratatui::Frame) -> Drawn {
    let areas = app.areas();
    let whole = frame.area();
    let buffer = frame.buffer_mut();
    let mut pen = Pen { app, theme: app.theme, buffer, hotspots: Vec::new(), images: Vec::new() };
    let view = app.view.definition();
    let draw_view = if view.needs_elements && pen.obstacle().is_some() { draw_obstacle } else { view.draw };
    draw_view(&mut pen, areas.view);
    if areas.has_sidebar {
        sidebar::draw(&mut pen, areas.panels)
    } else {
        dock::draw(&mut pen, areas.panels)
    }
    run_strip::draw(&mut pen, areas.runs);
    header::draw(&mut pen, &areas);
    let caret = footer::draw(&mut pen, areas.footer);
    match &app.mode {
        Mode::Help => help::draw_first_page(&mut pen, whole),
        Mode::AllKeys(scroll) => help::draw_all_keys(&mut pen, whole, *scroll),
        Mode::Popup(title, paragraphs) => help::popup(&mut pen, whole, title, paragraphs),
        Mode::Normal | Mode::Typing(..) => {}
    }
    let drawn = Drawn { hotspots: pen.hotspots, images: pen.images };
    if let Some(caret) = caret {
        frame.set_cursor_position(caret);
    }
    drawn
}

fn draw_obstacle(pen: &mut Pen, area: Rect) {
    let inside = pen.frame(area, &pen.app.view.name(), "");
    pen.excuse(inside, &pen.obstacle().unwrap_or_default());
}
