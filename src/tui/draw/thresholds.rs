//! A threshold with its keys, its value and its slider.

use std::cmp::Ordering;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::pen::{Pen, plain, styled};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::text::rounded;
use crate::tui::action::Action;
use crate::tui::app::Target;
use crate::tui::keys::label_of;

const VALUE_WIDTH: usize = 7;
/// A shorter slider cannot be aimed at.
const SHORTEST: usize = 4;

/// A value as it was typed, or rounded if that is long. One just under 1 is never rounded, or it would read as 1.
pub(in crate::tui) fn brief(threshold: Threshold, value: f64) -> String {
    match threshold.show(value) {
        text if text.len() <= VALUE_WIDTH || (0.999..1.0).contains(&value) => text,
        _ => format!("≈{}", rounded(value, 2)),
    }
}

fn short_name(threshold: Threshold) -> &'static str {
    match threshold {
        Threshold::MaxMismatches => "count",
        Threshold::MaxError => "cap",
        _ => threshold.name().trim_start_matches("min-").trim_start_matches("max-"),
    }
}

pub(super) fn widest_name(thresholds: &[Threshold]) -> usize {
    thresholds.iter().map(|&threshold| short_name(threshold).len()).max().unwrap_or(0)
}

fn keys_of(pen: &Pen, threshold: Threshold) -> &'static str {
    let keyed = if threshold == Threshold::Ulps { Threshold::Atol } else { threshold };
    let own = label_of(&Action::Adjust(keyed, 1));
    let shared = label_of(&Action::AdjustLimit(1)).filter(|_| pen.app.chosen_limit() == Some(threshold));
    own.or(shared).unwrap_or("   ")
}

/// Draws on the first row of `area`. With `name_width` the names line up, one under another.
pub(super) fn slider(
    pen: &mut Pen,
    area: Rect,
    threshold: Threshold,
    criteria: &ResolvedCriteria,
    name_width: usize,
) {
    let theme = pen.theme;
    let value = criteria.thresholds[threshold].filter(|value| value.is_finite());
    let text = match value {
        None => "off".into(),
        Some(_) if threshold == Threshold::Atol && criteria.smallest_step.is_some() => "1 step".into(),
        Some(value) => brief(threshold, value),
    };
    let label = Line::from_iter([
        styled(&format!("{} ", keys_of(pen, threshold)), theme.accent()),
        plain(&format!("{:<name_width$} ", short_name(threshold))),
        styled(&format!("{text:<VALUE_WIDTH$} "), Style::new().bold()),
    ]);
    let start = label.width();
    pen.line(area, (0, 0), label);
    let len = usize::from(area.width).saturating_sub(start);
    if len < SHORTEST || area.is_empty() {
        return;
    }
    let stops = pen.app.slider_stops(threshold, criteria);
    let knob = value.map(|value| {
        let stop = stops.partition_point(|&stop| stop < value).min(stops.len() - 1);
        (stop as f64 / (stops.len() - 1) as f64 * (len - 1) as f64).round() as usize
    });
    for at in 0..len {
        let (glyph, style) = match knob.map(|knob| at.cmp(&knob)) {
            Some(Ordering::Less) => ('━', theme.accent()),
            Some(Ordering::Equal) => ('●', theme.accent()),
            _ => ('─', theme.border()),
        };
        pen.cell(area, (start + at, 0), glyph, style);
    }
    pen.hotspot(Rect::new(area.x + start as u16, area.y, len as u16, 1), Target::Slider(threshold));
}
