//! Expected beside actual, as numbers with the digits that differ marked.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::fit::clipped;
use super::heatmap::box_of;
use super::pen::{Pen, styled};
use crate::heatmap::{Ink, Overlay, Pooled};
use crate::load::Point;
use crate::rule::Types;
use crate::tensor::Value;
use crate::tui::theme::Theme;

/// Sizes in this range are written without an exponent.
const PLAIN_SIZES: std::ops::Range<f64> = 1e-3..1e6;

/// A number of this many cells gives one up to stand clear of its neighbour.
const ROOMY: usize = 11;

/// The decimal digits that tell apart any two values of the wider type.
fn useful_digits(types: Types) -> usize {
    let bits = types.expected.significand_bits().max(types.actual.significand_bits());
    (f64::from(bits) * 2_f64.log10()).ceil() as usize + 1
}

/// Both values in one notation, so that their digits line up, and with as many as fit `width`.
fn aligned(values: [Value; 2], most_digits: usize, width: usize) -> [String; 2] {
    let fits = |texts: &[String; 2]| texts.iter().all(|text| text.len() <= width);
    let numbers = values.map(Value::to_f64);
    let is_whole = values.iter().all(|value| value.integer().is_some());
    let in_full = values.map(|value| value.to_string());
    let size = numbers.iter().map(|number| number.abs()).filter(|size| size.is_finite()).fold(0.0, f64::max);
    if (is_whole || size == 0.0) && fits(&in_full) {
        return in_full;
    }
    let whole_digits = size.log10().floor() as isize + 1;
    let fixed = |digits: usize| {
        let decimals = digits.saturating_add_signed(-whole_digits);
        numbers.map(|number| format!("{number:.decimals$}"))
    };
    let scientific = |digits: usize| numbers.map(|number| format!("{number:.*e}", digits - 1));
    let most = (1..=most_digits.max(2)).rev();
    if PLAIN_SIZES.contains(&size)
        && let Some(texts) = most.clone().map(fixed).find(fits)
    {
        return texts;
    }
    most.map(scientific).find(fits).unwrap_or_else(|| scientific(1))
}

/// One side's text, split where it starts to differ from the other's.
fn split(point: &Point, side: usize, most_digits: usize, width: usize) -> (String, String) {
    let texts = aligned([point.expected, point.actual], most_digits, width);
    let [expected, actual] = texts.map(|text| format!("{:>width$}", clipped(&text, width)));
    let common = expected.chars().zip(actual.chars()).take_while(|(left, right)| left == right).count();
    let own = if side == 0 { expected } else { actual };
    let differs_unseen = common == width && point.abs().to_f64() > 0.0;
    match differs_unseen {
        true => (own.chars().take(width.saturating_sub(1)).collect(), "…".into()),
        false => (own.chars().take(common).collect(), own.chars().skip(common).collect()),
    }
}

fn marked(theme: Theme, fails: bool) -> Style {
    match (theme, fails) {
        (Theme::Mono, true) => Style::new().reversed(),
        (Theme::Mono, false) => Style::new().underlined(),
        (_, true) => theme.ink(Ink::Failing).bold(),
        (_, false) => theme.ink(Ink::Passing),
    }
}

pub(super) fn legend(theme: Theme) -> Line<'static> {
    let [failing, passing] = [true, false].map(|fails| styled("123", marked(theme, fails)));
    let words = |text| styled(text, theme.dim());
    Line::from_iter([" ".into(), failing, words(" mismatch "), passing, words(" within tolerance ")])
}

/// `side` is 0 for expected and 1 for actual.
pub(super) fn draw(
    pen: &mut Pen,
    area: Rect,
    pooled: &Pooled,
    overlay: &Overlay,
    side: usize,
    cursor: Option<usize>,
) {
    let Some((elements, criteria)) = pooled.elements.as_ref().zip(pen.app.criteria()) else { return };
    for (pixel, point) in elements.iter().enumerate() {
        let own = box_of(area, &pooled.frame, pixel);
        let width = usize::from(own.width).saturating_sub(1);
        let margin = usize::from(width >= ROOMY);
        let word = |text: &str, style| Line::from(styled(&format!("{text:>width$}"), style));
        let mut line = match point {
            None if overlay.strays(pixel) > 0 => word("stray", marked(pen.theme, true)),
            None => word("╱╱╱", pen.theme.border()),
            Some(point) => {
                let (same, differing) = split(point, side, useful_digits(criteria.types), width - margin);
                let digits = differing.trim_start();
                let same = format!("{:margin$}{same}{}", "", &differing[..differing.len() - digits.len()]);
                let style = marked(pen.theme, overlay.mismatches[pixel] > 0);
                Line::from_iter([same.into(), styled(digits, style)])
            }
        };
        if cursor == Some(pixel) {
            line.push_span(styled("◂", pen.theme.accent().bold()));
        }
        pen.line(own, (0, 0), line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_marked_from_the_first_that_differs() {
        let actual =
            |expected, actual, width| split(&Point { offset: 0, expected, actual, step: None }, 1, 9, width);
        let floats = |expected, found, width| actual(Value::Float(expected), Value::Float(found), width);
        assert_eq!(floats(1.5, 1.503, 7), ("1.50".into(), "300".into()));
        assert_eq!(floats(0.25, -0.25, 6), ("".into(), "-0.250".into()));
        assert_eq!(floats(1.0, 1.000_000_1, 5), ("1.00".into(), "…".into()));
        assert_eq!(floats(2.5e-9, 2.5e-9, 7), ("2.50e-9".into(), "".into()));
        let huge = |last: i128| Value::Int((1 << 60) + last);
        assert_eq!(actual(huge(0), huge(1), 19), ("115292150460684697".into(), "7".into()));
    }
}
