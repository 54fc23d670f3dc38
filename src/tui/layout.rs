//! Where things go. Drawing and scanning both need to know, so it depends on the state alone.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};

use super::action::View;
use super::app::App;

/// From this size the panels stand beside the view. Below it they are a few dense lines under it.
const SIDEBAR_FROM: (u16, u16) = (146, 34);
const SIDEBAR_WIDTH: u16 = 36;

pub(super) struct Areas {
    pub header: Rect,
    pub tabs: Rect,
    pub runs: Rect,
    pub view: Rect,
    pub panels: Rect,
    pub has_sidebar: bool,
    pub footer: Rect,
}

/// The parts of a map's panel, inside its border.
pub(super) struct MapAreas {
    pub top_ruler: Rect,
    pub left_ruler: Rect,
    pub picture: Rect,
}

impl App {
    pub fn areas(&self) -> Areas {
        let (width, height) = self.size;
        let has_sidebar = width >= SIDEBAR_FROM.0 && height >= SIDEBAR_FROM.1;
        let rows = [Length(1), Length(1), Length(u16::from(self.run_count() > 1)), Fill(1), Length(1)];
        let [header, tabs, runs, body, footer] = Layout::vertical(rows).areas(Rect::new(0, 0, width, height));
        let dock = match self.view {
            View::Map | View::Flips => 5,
            View::Rules => 6,
            _ => 3,
        };
        let [view, panels] = match has_sidebar {
            true => Layout::horizontal([Fill(1), Length(SIDEBAR_WIDTH)]).areas(body),
            false => Layout::vertical([Fill(1), Length(dock.min(body.height / 3))]).areas(body),
        };
        Areas { header, tabs, runs, view, panels, has_sidebar, footer }
    }

    /// Two panels of one width.
    pub fn halves(&self) -> [Rect; 2] {
        let view = self.areas().view;
        let width = view.width / 2;
        [Rect { width, ..view }, Rect { x: view.x + width, width, ..view }]
    }

    /// The picture leaves room on its right and below for the density strips.
    pub fn map_areas(&self, panel: Rect) -> MapAreas {
        let labelled = self.viewport.axes[0]
            .or(self.viewport.axes[1])
            .zip(self.shape.as_ref())
            .map_or(0, |(axis, shape)| shape[axis]);
        let ruler = labelled.saturating_sub(1).to_string().len().max(2) as u16 + 1;
        let legend = if panel.height >= 36 { 2 } else { 0 };
        let [top, middle, _, _] = Layout::vertical([Length(1), Fill(1), Length(1), Length(legend)])
            .areas(panel.inner(Margin::new(1, 1)));
        let columns = Layout::horizontal([Length(ruler), Fill(1), Length(2)]);
        let [left_ruler, picture, _] = columns.areas(middle);
        let under = |area: Rect| Rect { x: picture.x, width: area.right().saturating_sub(picture.x), ..area };
        MapAreas { top_ruler: under(top), left_ruler, picture }
    }

    /// A map's room in dots: rows, then columns.
    pub fn map_room(&self) -> [usize; 2] {
        let picture = self.map_areas(self.halves()[0]).picture;
        [2 * usize::from(picture.height), picture.width.into()].map(|dots| dots.max(1))
    }
}
