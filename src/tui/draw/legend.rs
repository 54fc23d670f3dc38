//! A map's colour scale and keys: under the picture where there is room, and otherwise in the border.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::pen::{Pen, styled};
use crate::heatmap::{Ramp, Shade, ShadedMap};
use crate::tui::action::View;
use crate::tui::theme::Theme;

/// Where one ramp shows the error alone, this says how to see the verdicts.
const OVERLAY_HINT: &str = " marks mismatches ";
const LONGEST_BAR: usize = 48;
/// The place on a ramp that stands for all of it.
const TYPICAL: f32 = 0.7;

pub(in crate::tui) fn swatch(theme: Theme, shade: Shade, glyph: &'static str) -> Span<'static> {
    match (shade, theme.colour(shade).filter(|_| theme != Theme::Mono)) {
        (Shade::NonFinite | Shade::Stray, _) => {
            Span::styled(Theme::glyph(shade).to_string(), theme.over(shade))
        }
        (Shade::Masked, _) | (_, None) => Span::styled(Theme::glyph(shade).to_string(), theme.dim()),
        (_, Some(colour)) => Span::styled(glyph, colour),
    }
}

fn shade_along(ramp: Ramp, at: usize, len: usize) -> Shade {
    ramp.at(at as f32 / (len.max(2) - 1) as f32)
}

/// The scale in one row. Two ramps share it, one above the other, as they share its values.
fn bar(theme: Theme, ramps: &[Ramp], len: usize) -> impl Iterator<Item = Span<'static>> {
    (0..len).map(move |at| {
        let [upper, lower] = [ramps[0], ramps[ramps.len() - 1]].map(|ramp| shade_along(ramp, at, len));
        match theme.colour(upper).zip(theme.colour(lower)).filter(|_| theme != Theme::Mono) {
            Some((top, bottom)) => Span::styled("▀", Style::new().fg(top).bg(bottom)),
            None => swatch(theme, lower, "█"),
        }
    })
}

/// In a border, one ramp takes only the lower half of its row, to stand clear of the strip above it.
fn slim_bar(theme: Theme, ramps: &[Ramp], len: usize) -> Vec<Span<'static>> {
    match ramps {
        [ramp] => (0..len).map(|at| swatch(theme, shade_along(*ramp, at, len), "▄")).collect(),
        _ => bar(theme, ramps, len).collect(),
    }
}

/// The rarest first, since those are the ones that need explaining.
fn keys(picture: &ShadedMap) -> Vec<(Shade, &'static str)> {
    let (usual, mut keys): (Vec<_>, Vec<_>) =
        picture.keys.iter().partition(|(shade, _)| *shade == Shade::Zero);
    if let Some((ramps, _)) = &picture.scale
        && let [matching, failing] = ramps[..]
    {
        keys.extend([(failing.at(TYPICAL), "mismatch"), (matching.at(TYPICAL), "match")]);
    }
    keys.extend(usual);
    keys
}

pub(super) fn draw(pen: &mut Pen, panel: Rect, below: Rect, picture: &ShadedMap) {
    let theme = pen.theme;
    let width = usize::from(panel.width).saturating_sub(2);
    let mut line = Line::from(" ");
    match &picture.scale {
        Some((ramps, labels)) if below.height >= 2 => {
            let len = usize::from(below.width).min(LONGEST_BAR);
            let middle = len.saturating_sub(labels.low.len() + labels.high.len());
            let words = format!("{}{:^middle$}{}", labels.low, format!("{} scale", labels.kind), labels.high);
            pen.line(below, (0, 0), Line::from_iter(bar(theme, ramps, len)));
            pen.line(below, (0, 1), styled(&words, theme.dim()));
        }
        Some((ramps, labels)) => {
            line.push_span(styled(&format!("{} ", labels.low), theme.dim()));
            line.extend(slim_bar(theme, ramps, width / 5));
            line.push_span(styled(&format!(" {} {} ", labels.high, labels.kind), theme.dim()));
            line.push_span(styled("─ ", theme.border()));
        }
        None => {}
    }
    for (shade, meaning) in keys(picture) {
        let key = [swatch(theme, shade, "■"), styled(&format!(" {meaning} "), theme.dim())];
        if line.width() + key[0].width() + key[1].width() > width {
            break;
        }
        line.extend(key);
    }
    let has_one_ramp = picture.scale.as_ref().is_some_and(|(ramps, _)| ramps == &[Ramp::Heat]);
    if has_one_ramp && pen.app.view == View::Map && line.width() + OVERLAY_HINT.len() < width {
        line.extend([styled("o", theme.accent()), styled(OVERLAY_HINT, theme.dim())]);
    }
    if line.width() > 1 {
        pen.bottom_line(panel, line);
    }
}
