//! A threshold with its keys, its value and its slider.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Pen, plain};
use crate::rule::{Knob, Terms};
use crate::text::rounded;
use crate::tui::app::Target;
use crate::tui::keys::label_of;

/// The thresholds of the element test and the ratio, and then any other that is set.
pub(super) fn in_use(terms: &Terms, has_margins: bool) -> Vec<Knob> {
    let shown = |&knob: &Knob| match knob {
        Knob::Ratio => true,
        Knob::MaxMismatches => terms.get(knob) > 0.0,
        _ if knob.judges_elements() && terms.types.are_boolean() => {
            has_margins && terms.knobs[knob].is_some()
        }
        _ => terms.knobs[knob].is_some(),
    };
    Knob::ALL.into_iter().filter(shown).collect()
}

/// Draws on the first row of `area`. With `name_width` the names line up, one under another.
pub(super) fn slider(pen: &mut Pen, area: Rect, knob: Knob, terms: &Terms, name_width: usize) {
    let (theme, value) = (pen.theme, terms.knobs[knob].filter(|value| value.is_finite()));
    let text = match value {
        None => "off".into(),
        Some(_) if knob == Knob::Atol && terms.smallest_step.is_some() => "1 step".into(),
        Some(value) if knob.show(value).len() > 7 => format!("≈{}", rounded(value, 2)),
        Some(value) => knob.show(value),
    };
    let name = match knob {
        Knob::MaxMismatches => "count".into(),
        Knob::MaxError => "cap".into(),
        _ => knob.to_string(),
    };
    let label = [
        plain(&format!("{} ", label_of(knob)), theme.accent()),
        plain(&format!("{name:<name_width$} "), Style::new()),
        plain(&format!("{text:<7} "), Style::new().bold()),
    ];
    let start = label.iter().map(|span| span.width()).sum::<usize>();
    pen.line(area, (0, 0), Vec::from(label));
    let (len, (low, high)) =
        (usize::from(area.width).saturating_sub(start), pen.app.knob_decades(knob, terms));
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
    pen.hotspot(Rect::new(area.x + start as u16, area.y, len as u16, 1), Target::Slider(knob));
}
