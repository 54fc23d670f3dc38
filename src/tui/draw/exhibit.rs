//! The picture that proves a finding: a map, or a stack of charts.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};

use super::map_panel::MapPanel;
use super::pen::Pen;
use crate::heatmap::Exhibit;
use crate::heatmap::plot::Chart;

/// A chart needs this many rows, with its border and its labels.
const LEAST_CHART_HEIGHT: u16 = 6;

/// Where not all fit, the first and the last are kept.
fn draw_charts(pen: &mut Pen, area: Rect, charts: &[Chart], is_stale: bool) {
    let fitting = usize::from(area.height / LEAST_CHART_HEIGHT).max(1);
    let mut charts: Vec<_> = charts.iter().collect();
    while charts.len() > fitting {
        charts.remove(usize::from(fitting > 1));
    }
    let heights = charts.iter().map(|chart| Fill(if chart.has_bars() { 3 } else { 5 }));
    for (chart, &panel) in charts.iter().zip(Layout::vertical(heights).split(area).iter()) {
        pen.chart(panel, chart, is_stale, None);
    }
}

pub(in crate::tui) fn draw(pen: &mut Pen, area: Rect, exhibit: &Exhibit, is_stale: bool) {
    match exhibit {
        Exhibit::Charts(charts) => draw_charts(pen, area, charts, is_stale),
        Exhibit::Map(map) => {
            MapPanel::of_exhibit(map, &pen.remark(is_stale, map.remark.clone())).draw(pen, area);
        }
    }
}
