//! A threshold with its keys, its value and its slider.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Pen, plain};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::text::rounded;
use crate::tui::app::Target;
use crate::tui::keys::label_of;

/// The thresholds of the element test and the ratio, and then any other that is set.
pub(super) fn in_use(criteria: &ResolvedCriteria, has_margins: bool) -> Vec<Threshold> {
    let shown = |&threshold: &Threshold| match threshold {
        Threshold::Ratio => true,
        Threshold::MaxMismatches => criteria.get(threshold) > 0.0,
        _ if threshold.judges_elements() && criteria.types.are_boolean() => {
            has_margins && criteria.thresholds[threshold].is_some()
        }
        _ => criteria.thresholds[threshold].is_some(),
    };
    Threshold::ALL.into_iter().filter(shown).collect()
}

/// Draws on the first row of `area`. With `name_width` the names line up, one under another.
pub(super) fn slider(
    pen: &mut Pen,
    area: Rect,
    threshold: Threshold,
    criteria: &ResolvedCriteria,
    name_width: usize,
) {
    let (theme, value) = (pen.theme, criteria.thresholds[threshold].filter(|value| value.is_finite()));
    let text = match value {
        None => "off".into(),
        Some(_) if threshold == Threshold::Atol && criteria.smallest_step.is_some() => "1 step".into(),
        Some(value) if threshold.show(value).len() > 7 => format!("≈{}", rounded(value, 2)),
        Some(value) => threshold.show(value),
    };
    let name = match threshold {
        Threshold::MaxMismatches => "count".into(),
        Threshold::MaxError => "cap".into(),
        _ => threshold.to_string(),
    };
    let label = [
        plain(&format!("{} ", label_of(threshold)), theme.accent()),
        plain(&format!("{name:<name_width$} "), Style::new()),
        plain(&format!("{text:<7} "), Style::new().bold()),
    ];
    let start = label.iter().map(|span| span.width()).sum::<usize>();
    pen.line(area, (0, 0), Vec::from(label));
    let (len, (low, high)) =
        (usize::from(area.width).saturating_sub(start), pen.app.slider_decades(threshold, criteria));
    if len < 4 || area.is_empty() {
        return;
    }
    // The first cell is 0, which a logarithm never reaches.
    let stop =
        |value: f64| if value == 0.0 { 0.0 } else { (3.0 * (value.log10() - f64::from(low))).max(0.0) + 1.0 };
    let knob_at = value.map(|value| {
        ((stop(value) / f64::from(3 * (high - low) + 1)).min(1.0) * (len - 1) as f64).round() as usize
    });
    for at in 0..len {
        let (glyph, style) = match knob_at.map(|knob_at| at.cmp(&knob_at)) {
            Some(std::cmp::Ordering::Less) => ('━', theme.accent()),
            Some(std::cmp::Ordering::Equal) => ('●', theme.accent()),
            _ => ('─', theme.border()),
        };
        pen.cell(area, (start + at, 0), glyph, style);
    }
    pen.hotspot(Rect::new(area.x + start as u16, area.y, len as u16, 1), Target::Slider(threshold));
}
