//! What shows a finding: a map, or a stack of charts.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};

use super::map_panel::MapPanel;
use super::pen::Pen;
use crate::heatmap::{Chart, Illustration};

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

impl Pen<'_> {
    /// `cursor` is a pixel of a map to point at.
    pub fn illustration(
        &mut self,
        area: Rect,
        illustration: &Illustration,
        is_stale: bool,
        cursor: Option<usize>,
    ) {
        let map = match illustration {
            Illustration::Charts(charts) => return draw_charts(self, area, charts, is_stale),
            Illustration::Map(map) => map,
        };
        let panel = MapPanel {
            remark: &self.remark(is_stale, map.remark.clone()),
            pooled: &map.pooled,
            overlay: &map.pooled.overlay,
            picture: &map.picture,
            layer: 0,
            facet_name: &map.facet_name,
            annotations: &map.annotations,
            cursor,
        };
        panel.draw(self, area);
    }
}
