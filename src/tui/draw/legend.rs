//! A map's colour scale and keys: under the picture where there is room, and otherwise in the border.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Pen, heatmap, plain};
use crate::heatmap::palette::Ramp;
use crate::heatmap::picture::{Picture, Shade};
use crate::tui::theme::Theme;

pub(super) fn swatch(theme: Theme, shade: Shade, glyph: &'static str) -> Span<'static> {
    match (shade, theme.colour(shade).filter(|_| theme != Theme::Mono)) {
        (Shade::NonFinite | Shade::Stray, _) => {
            Span::styled(Theme::glyph(shade).to_string(), heatmap::over(theme, Some(shade)))
        }
        (_, Some(colour)) => Span::styled(glyph, colour),
        (_, None) => Span::styled(Theme::glyph(shade).to_string(), theme.dim()),
    }
}

/// The scale in one row. Two ramps share it, one above the other, as they share its values.
fn bar(theme: Theme, ramps: &[Ramp], len: usize) -> impl Iterator<Item = Span<'static>> {
    (0..len).map(move |at| {
        let shade =
            |ramp: usize| Shade::Level(ramps[ramp.min(ramps.len() - 1)], at as f32 / (len.max(2) - 1) as f32);
        match theme.colour(shade(0)).zip(theme.colour(shade(1))).filter(|_| theme != Theme::Mono) {
            Some((top, bottom)) => Span::styled("▀", Style::new().fg(top).bg(bottom)),
            None => swatch(theme, shade(1), "█"),
        }
    })
}

/// The rarest first, since those are the ones that need explaining.
fn keys(theme: Theme, picture: &Picture) -> Vec<[Span<'static>; 2]> {
    let ramps = picture.scale.iter().map(|(ramps, _)| ramps).filter(|ramps| ramps.len() > 1);
    let ramps = ramps.flat_map(|ramps| {
        [(Shade::Level(ramps[1], 0.7), "mismatch"), (Shade::Level(ramps[0], 0.7), "match")]
    });
    let (rare, usual): (Vec<_>, Vec<_>) =
        picture.keys.iter().copied().partition(|(shade, _)| matches!(shade, Shade::NonFinite | Shade::Stray));
    let all = rare.into_iter().chain(ramps).chain(usual);
    all.map(|(shade, name)| [swatch(theme, shade, "■"), plain(&format!(" {name} "), theme.dim())]).collect()
}

pub(super) fn draw(pen: &mut Pen, panel: Rect, below: Rect, picture: &Picture) {
    let (theme, border) = (pen.theme, panel.inner(Margin::new(1, 0)));
    let (mut line, width) = (Line::from(" "), usize::from(border.width));
    match &picture.scale {
        Some((ramps, [low, kind, high])) if below.height >= 2 => {
            let (len, top) = (usize::from(below.width).min(48), usize::from(below.height > 2));
            let (middle, kind) =
                (len.saturating_sub(low.chars().count() + high.chars().count()), format!("{kind} scale"));
            pen.line(below, (0, top), Line::from_iter(bar(theme, ramps, len)));
            pen.line(below, (0, top + 1), plain(&format!("{low}{kind:^middle$}{high}"), theme.dim()));
        }
        Some((ramps, [low, kind, high])) => {
            line.push_span(plain(&format!("{low} "), theme.dim()));
            line.extend(bar(theme, ramps, width / 5));
            line.push_span(plain(&format!(" {high} {kind} "), theme.dim()));
        }
        None => {}
    }
    for key in keys(theme, picture) {
        if line.width() + key[0].width() + key[1].width() > width {
            break;
        }
        line.extend(key);
    }
    if line.width() > 1 {
        pen.line(border, (0, usize::from(panel.height).saturating_sub(1)), line);
    }
}
