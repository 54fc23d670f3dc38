//! How numbers, indices and users' names are written, in every layer's sentences.

use std::cmp::Ordering;
use std::fmt::{self, Display, Write};

/// Room for any number, and for most shapes.
const SHORT_TEXT_BYTES: usize = 24;

/// As `format!`, which starts without room and so allocates several times for one number.
fn short(text: fmt::Arguments) -> String {
    let mut out = String::with_capacity(SHORT_TEXT_BYTES);
    _ = out.write_fmt(text);
    out
}

/// Whether a terminal would obey it, or it would reorder the text around it.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes what is unprintable.
pub(crate) fn printable(text: &str) -> String {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut out = String::new();
    for c in text.chars() {
        if is_unprintable(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// `1234567` as `1,234,567`.
pub(crate) fn grouped(count: impl Display) -> String {
    let digits = count.to_string();
    let mut out = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// `1 run`, `2 runs`, `3 mismatches`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    let ending = match noun {
        _ if count == "1" => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

pub(crate) fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let mut out = String::new();
    for (place, item) in items.into_iter().enumerate() {
        if place > 0 {
            out.push_str(separator);
        }
        _ = write!(out, "{item}");
    }
    out
}

/// A clause with a capital letter and a full stop.
pub(crate) fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// A shape or an index: `[1, 8, 96]`.
pub(crate) fn bracketed(items: &[usize]) -> String {
    short(format_args!("{items:?}"))
}

/// The shortest text that reads back as the same number.
pub(crate) fn exact(value: f64) -> String {
    match value.abs() {
        _ if value.is_nan() => "nan".into(),
        0.0 | 0.01..1e6 => short(format_args!("{value}")),
        _ => short(format_args!("{value:e}")),
    }
}

/// A finite number as a float literal, which Python, Rust and C++ all read alike.
pub(crate) fn float_literal(value: f64) -> String {
    let text = exact(value);
    if text.contains(['.', 'e']) { text } else { text + ".0" }
}

/// The nearest number of `digits` significant digits.
pub(crate) fn to_digits(value: f64, digits: usize) -> f64 {
    by_scaling(value, digits).unwrap_or_else(|| by_printing(value, digits))
}

fn by_printing(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Far quicker than printing, which a long listing feels. `None` where its own rounding could matter.
fn by_scaling(value: f64, digits: usize) -> Option<f64> {
    const MOST_DIGITS: usize = 9;
    /// The highest power of ten that a u64 holds. An f64 holds it exactly too.
    const MOST_DECIMALS: f64 = 19.0;
    const NEAR_A_TIE: f64 = 1e-4;

    let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
    if digits > MOST_DIGITS || !(0.0..=MOST_DECIMALS).contains(&decimals) {
        return None;
    }
    let scale = 10_u64.pow(decimals as u32) as f64;
    let scaled = value * scale;
    ((scaled.abs().fract() - 0.5).abs() > NEAR_A_TIE).then(|| scaled.round() / scale)
}

/// As [`measurement`], with the fewest digits that tell `value` from any other f32.
pub(crate) fn single_precision(value: f32) -> String {
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        short(format_args!("{value}"))
    } else {
        short(format_args!("{value:e}"))
    }
}

/// A measurement, to `digits` significant digits.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    measurement(to_digits(value, digits))
}

/// A measurement that has been rounded already.
pub(crate) fn measurement(value: f64) -> String {
    if (1e-3..0.01).contains(&f64::abs(value)) { short(format_args!("{value}")) } else { exact(value) }
}

/// A measurement, to four significant digits.
pub(crate) fn figure(value: f64) -> String {
    rounded(value, 4)
}

/// A cosine or a correlation, with enough digits to show how far from 1 it is.
pub(crate) fn near_one(value: f64) -> String {
    // A longer row of nines cannot be counted at a glance.
    const MOST_NINES: f64 = 7.0;
    const SMALLEST_GAP: f64 = 1e-7;
    const GAP_DIGITS: usize = 2;

    let gap = 1.0 - value;
    if gap > 0.0 && gap < SMALLEST_GAP {
        return format!("1 - {}", rounded(gap, GAP_DIGITS));
    }
    let nines = (-gap.log10()).clamp(1.0, MOST_NINES).ceil() as usize;
    rounded(value, nines + GAP_DIGITS)
}

/// A share that never reads 0% or 100% unless it is.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    match rounded(100.0 * part as f64 / whole.max(1) as f64, 3) {
        text if text == "100" && part < whole => ">99.9%".into(),
        text => format!("{text}%"),
    }
}

/// As [`percent`], for a `share` from 0 to 1.
pub(crate) fn as_percent(share: f64) -> String {
    // More parts than a tensor has positions, so that one changed position never reads as 100%.
    const PARTS: u64 = 1_000_000_000_000;
    percent((share * PARTS as f64).round() as u64, PARTS)
}

/// Orders names so that `layer2` comes before `layer10`.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    /// Each run of digits, led by its length so that a shorter number is smaller. Words follow all numbers.
    fn pieces(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|piece| {
            if !piece[0].is_ascii_digit() {
                return (usize::MAX, piece);
            }
            let digits = &piece[piece.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits)
        })
    }
    pieces(left).cmp(pieces(right)).then_with(|| left.cmp(right))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_never_reads_as_zero_percent() {
        assert_eq!(percent(1, 100_000_000), "1e-6%");
        assert_eq!(percent(99_999, 100_000), ">99.9%");
        assert_eq!(percent(3058, 73_728), "4.15%");
        assert_eq!(as_percent(2_999_999.0 / 3e6), ">99.9%");
        assert_eq!(as_percent(1.0), "100%");
    }

    #[test]
    fn scaling_rounds_as_printing_does() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..20_000 {
            let round = f64::from(random.i32(-2000..2000)) * 10_f64.powi(random.i32(-20..9));
            let value = [round, round.next_down(), round * random.f64()][random.usize(..3)];
            let digits = random.usize(1..12);
            assert_eq!(to_digits(value, digits), by_printing(value, digits), "{value} to {digits}");
        }
    }

    #[test]
    fn names_sort_by_their_numbers() {
        let mut names = ["layer10", "layer2.b", "layer2.a", "head", "layer02"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["head", "layer02", "layer2.a", "layer2.b", "layer10"]);
    }

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}é\u{202e}"), "a\\u{1b}[2J\\n\\u{9b}é\\u{202e}");
    }
}
