//! Where things go. Drawing and scanning both need to know, so it depends on the state alone.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};

use super::action::View;
use super::app::App;
use crate::heatmap::Room;

/// From this many columns and rows the panels stand beside the view. Below that they go under it.
const SIDEBAR_FROM: (u16, u16) = (146, 34);
const SIDEBAR_WIDTH: u16 = 36;
/// A lower screen has no row to spare for the headline.
const HEADLINE_FROM: u16 = 20;
/// From this height a map's scale has rows of its own.
const LEGEND_FROM: u16 = 36;
/// The cells of a slider with its label.
const SLIDER_WIDTH: usize = 25;
/// A gap, the scale and its words.
const LEGEND_ROWS: u16 = 3;

pub(super) struct Areas {
    pub header: Rect,
    pub tabs: Rect,
    pub headline: Rect,
    pub runs: Rect,
    pub view: Rect,
    pub panels: Rect,
    pub has_sidebar: bool,
    pub footer: Rect,
}

/// What the lines under the view hold, apart from the one of error figures.
pub(super) struct DockRows {
    pub sliders_across: usize,
    sliders: usize,
    pub checks: usize,
    pub has_cursor: bool,
}

/// The parts of a map's panel, inside its border.
pub(super) struct MapAreas {
    pub top_ruler: Rect,
    pub left_ruler: Rect,
    pub picture: Rect,
    pub legend: Rect,
}

impl MapAreas {
    /// For a picture of `width` cells. What is left over goes to both sides.
    pub fn centred_on(mut self, width: u16) -> Self {
        let spare = self.picture.width.saturating_sub(width) / 2;
        for part in [&mut self.top_ruler, &mut self.picture, &mut self.legend] {
            part.x += spare;
            part.width = part.width.saturating_sub(spare);
        }
        self.left_ruler.x += spare;
        self
    }
}

impl App {
    pub fn dock_rows(&self) -> DockRows {
        let thresholds = self.shown_thresholds();
        let sliders_across = (usize::from(self.size.0) / SLIDER_WIDTH).clamp(1, thresholds.len().max(3));
        let limits = self.criteria().map_or(0, |criteria| {
            criteria.thresholds.given().filter(|(threshold, _)| threshold.is_optional()).count()
        });
        DockRows {
            sliders_across,
            sliders: thresholds.len().div_ceil(sliders_across).max(1),
            checks: 1 + limits.div_ceil((sliders_across / 2).max(2)),
            has_cursor: matches!(self.view, View::Map | View::Flips),
        }
    }

    pub fn areas(&self) -> Areas {
        let (width, height) = self.size;
        let has_sidebar = width >= SIDEBAR_FROM.0 && height >= SIDEBAR_FROM.1;
        let has_headline = height >= HEADLINE_FROM && self.view != View::Why;
        let has_runs = self.run_count() > 1 && !self.shows_audit();
        let rows =
            [Length(1), Length(1), Length(has_headline.into()), Length(has_runs.into()), Fill(1), Length(1)];
        let [header, tabs, headline, runs, body, footer] =
            Layout::vertical(rows).areas(Rect::new(0, 0, width, height));
        let [view, panels] = if has_sidebar {
            Layout::horizontal([Fill(1), Length(SIDEBAR_WIDTH)]).areas(body)
        } else {
            let DockRows { sliders, checks, has_cursor, .. } = self.dock_rows();
            let figures = usize::from(self.shows_figures);
            let cursor = if has_cursor { 1 + figures } else { 0 };
            let dock = (sliders + checks + figures + cursor) as u16;
            // On a low screen the view keeps three fifths.
            Layout::vertical([Fill(1), Length(dock.min(2 * body.height / 5))]).areas(body)
        };
        Areas { header, tabs, headline, runs, view, panels, has_sidebar, footer }
    }

    /// Two panels of one width.
    pub fn halves(&self) -> [Rect; 2] {
        let view = self.areas().view;
        let width = view.width / 2;
        [Rect { width, ..view }, Rect { x: view.x + width, width, ..view }]
    }

    /// The panels of the Map view, all of one size. Facets take the whole view, and a small matrix has
    /// its two panels one above the other where that leaves more room for its digits.
    pub fn map_panels(&self) -> Vec<Rect> {
        let view = self.areas().view;
        let halves = self.halves();
        let upper = Rect { height: view.height / 2, ..view };
        let number_width = |panel| self.shape().and_then(|_| self.viewport.number_width(self.room_in(panel)));
        match self.view {
            View::Map if self.viewport.facets.is_some() => vec![view],
            View::Map if number_width(upper) > number_width(halves[0]) => {
                vec![upper, Rect { y: upper.bottom(), ..upper }]
            }
            _ => halves.into(),
        }
    }

    /// The picture leaves room on its right and below for the density strips.
    pub fn map_areas(&self, panel: Rect) -> MapAreas {
        // Whichever axis gives the rows, its labels must fit. A lone axis labels them too, as it wraps.
        let longest = self.shape().into_iter().flatten().copied().max().unwrap_or(0);
        let ruler = longest.saturating_sub(1).to_string().len().max(2) as u16 + 1;
        let legend = if panel.height >= LEGEND_FROM { LEGEND_ROWS } else { 0 };
        let [top, middle, _, bottom] = Layout::vertical([Length(1), Fill(1), Length(1), Length(legend)])
            .areas(panel.inner(Margin::new(1, 1)));
        let [left_ruler, picture, _] = Layout::horizontal([Length(ruler), Fill(1), Length(2)]).areas(middle);
        let aligned =
            |area: Rect| Rect { x: picture.x, width: area.right().saturating_sub(picture.x), ..area };
        MapAreas { top_ruler: aligned(top), left_ruler, picture, legend: aligned(bottom) }
    }

    pub fn room_in(&self, panel: Rect) -> Room {
        let picture = self.map_areas(panel).picture;
        let cell = self.pixels.map_or(Room::TEXT_CELL, |pixels| pixels.cell);
        Room { cells: [picture.height, picture.width].map(usize::from), cell }
    }

    pub fn map_room(&self) -> Room {
        self.room_in(self.map_panels()[0])
    }
}
