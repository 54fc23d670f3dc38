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

mod chart;
mod digits;
mod dock;
mod fit;
mod footer;
mod header;
mod heatmap;
mod help;
mod illustration;
mod legend;
mod map_panel;
mod names;
mod pen;
mod readout;
mod run_strip;
mod sidebar;
pub(super) mod table;
mod thresholds;

pub(super) use chart::{plot_in, plot_of_panel};
pub(super) use fit::{clipped, shortened, wrapped};
pub(super) use help::overflow as help_overflow;
pub(super) use legend::swatch;
pub(super) use map_panel::{draw_layer, draw_live};
pub(super) use names::abbreviated;
pub(super) use pen::{Pen, mark, paragraph, plain, styled};
pub(super) use thresholds::brief;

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
    let definition = app.definition();
    match pen.why_no_picture().filter(|_| definition.needs_elements) {
        Some(reason) => pen.message_panel(areas.view, &app.view.name(), &reason),
        None => (definition.draw)(&mut pen, areas.view),
    }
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
