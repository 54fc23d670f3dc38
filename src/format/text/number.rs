//! One number, as C, Python, Fortran, JSON and spreadsheets spell it.

use super::message::quoted;
use crate::tensor::Value;

/// What C and C++ may put after a literal. Longer ones come first.
const SUFFIXES: [&str; 12] = ["bf16", "f16", "f32", "f64", "ull", "llu", "ul", "lu", "ll", "u", "l", "f"];
/// No writer spells a number with more, even the 767 digits that an f64 can have exactly.
const MAX_NUMBER_BYTES: usize = 2048;
/// With this many digits, every f64 reads back exactly.
pub(super) const ROUND_TRIP_DIGITS: u32 = 17;
/// The complaint about an empty cell or element.
pub(super) const MISSING: &str = "a value is missing; write nan for it, if that is what it means";
const ELIDED: &str =
    "`...` stands for elements that were not printed; save the array with np.save or torch.save";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    pub value: Value,
    /// The significant digits as printed. Hexadecimal numbers are exact, and count as having all.
    pub digits: u32,
    pub is_hexadecimal_integer: bool,
}

impl Number {
    pub const NAN: Self = Self { value: Value::Float(f64::NAN), digits: 0, is_hexadecimal_integer: false };

    pub fn is_boolean(self) -> bool {
        matches!(self.value, Value::Bool(_))
    }

    fn exact(value: Value) -> Self {
        Self { value, digits: u32::MAX, is_hexadecimal_integer: false }
    }
}

pub(super) fn parse(word: &[u8]) -> Option<Number> {
    if word.len() > MAX_NUMBER_BYTES {
        return None;
    }
    let text = str::from_utf8(word).ok()?;
    decimal(text).or_else(|| unusual(text))
}

/// The float that `text` starts with, and its length.
#[inline]
pub(super) fn leading_float(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(&text[..text.len().min(MAX_NUMBER_BYTES)]).ok()
}

/// The number that is `spelled`, in which [`leading_float`] has found `float`.
#[inline]
pub(super) fn from_float(float: f64, spelled: &[u8]) -> Option<Number> {
    let (digits, is_integer) = significand(spelled);
    if is_integer || !float.is_finite() {
        return decimal(str::from_utf8(spelled).ok()?);
    }
    Some(Number { value: Value::Float(float), digits, is_hexadecimal_integer: false })
}

/// The number such as `-1.5e-3` that `text` starts with, and its length. Nearly all numbers are spelled so, and
/// this needs no search for their end.
#[inline]
pub(super) fn leading_plain(text: &[u8]) -> Option<(Number, usize)> {
    let (float, len) = leading_float(text)?;
    Some((from_float(float, &text[..len])?, len))
}

/// Whether it is an integer such as `010`, which C reads as octal, and which may be half of `1,010`.
pub(super) fn is_zero_padded(word: &[u8]) -> bool {
    let digits = word.strip_prefix(b"-").unwrap_or(word);
    matches!(digits, [b'0', _, ..]) && digits.iter().all(u8::is_ascii_digit)
}

/// Whether it may be one half of a number with a decimal comma, such as `-0,5` or `1,05`.
pub(super) fn may_be_half_of_one(word: &[u8]) -> bool {
    word == b"-0" || is_zero_padded(word)
}

/// Why `word` cannot stand among numbers, and what to do.
pub(super) fn complaint(word: &[u8]) -> String {
    match word {
        [] => MISSING.into(),
        _ if has_ellipsis(word) => ELIDED.into(),
        _ => {
            format!("{} is not a number; remove it, or put # before a line that holds no data", quoted(word))
        }
    }
}

/// Why a line that has both words and rows of numbers cannot be read, and what to do.
pub(super) fn complaint_about_line(line: &[u8]) -> String {
    if has_ellipsis(line) {
        return ELIDED.into();
    }
    format!(
        "{} holds numbers, but is no row or array; leave only the numbers, or put # before a line that holds no data",
        quoted(line.trim_ascii())
    )
}

pub(super) fn has_ellipsis(text: &[u8]) -> bool {
    text.windows(3).any(|bytes| bytes == b"...")
}

/// The significant digits of a decimal number, and whether it is spelled as an integer.
#[inline]
fn significand(text: &[u8]) -> (u32, bool) {
    let mut digits = 0;
    let mut has_started = false;
    let mut has_point = false;
    for &byte in text {
        if byte > b'9' {
            return (digits, false);
        }
        // No branch depends on the digits, which cannot be predicted. The signs and the point come before `0`.
        has_started |= byte > b'0';
        has_point |= byte == b'.';
        digits += u32::from(has_started & (byte >= b'0'));
    }
    (digits, !has_point)
}

fn decimal(text: &str) -> Option<Number> {
    let (digits, is_integer) = significand(text.as_bytes());
    let value = match is_integer.then(|| text.parse().ok()).flatten() {
        Some(int) => Value::Int(int),
        // Past the range of an f64, different numbers would all be read as Inf.
        None => Value::Float(text.parse().ok().filter(|float: &f64| float.is_finite() || digits == 0)?),
    };
    Some(Number { value, digits, is_hexadecimal_integer: false })
}

fn unusual(text: &str) -> Option<Number> {
    let text = text.to_ascii_lowercase().replace('\u{2212}', "-");
    let unsigned = text.trim_start_matches(['+', '-']);
    match text.as_str() {
        "true" | "false" => Some(Number { digits: 0, ..Number::exact(Value::Bool(text == "true")) }),
        // Microsoft's C library prints `-nan(ind)`.
        _ if unsigned.starts_with("nan(") && text.ends_with(')') => decimal("nan"),
        _ if unsigned.starts_with("0x") => hexadecimal(&text),
        _ if text.ends_with('j') || text.ends_with("j)") => complex(&text),
        _ => {
            let bare = SUFFIXES.iter().find_map(|suffix| text.strip_suffix(suffix));
            // Fortran marks a double's exponent with a D.
            decimal(&text.replace('d', "e")).or_else(|| decimal(bare?))
        }
    }
}

/// `1.5+2j`, with or without parentheses, or `2j`.
fn complex(text: &str) -> Option<Number> {
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
    // `np.savetxt` used to write `+-` before a negative imaginary part.
    let parts = inner.strip_suffix('j')?.replace("+-", "-");
    let split =
        parts.rmatch_indices(['+', '-']).map(|(at, _)| at).find(|&at| at > 0 && !parts[..at].ends_with('e'));
    let (re, im) = split.map_or(("0", parts.as_str()), |at| parts.split_at(at));
    let re = decimal(re.trim_end())?;
    let im = decimal(im)?;
    let value = Value::Complex { re: re.value.to_f64(), im: im.value.to_f64() };
    Some(Number { digits: re.digits.max(im.digits), ..Number::exact(value) })
}

/// `0x3c00`, or a float as `%a` prints it: `0x1.8p+3`.
fn hexadecimal(text: &str) -> Option<Number> {
    let (sign, unsigned) = text.split_once("0x")?;
    let sign = match sign {
        "" | "+" => 1,
        "-" => -1,
        _ => return None,
    };
    let from_hex = |digits: &str| u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    let Some((significand, exponent)) = unsigned.split_once('p') else {
        let magnitude = from_hex(unsigned.trim_end_matches(['u', 'l']))?;
        let value = Value::Int(sign * i128::from(magnitude));
        return Some(Number { is_hexadecimal_integer: sign > 0, ..Number::exact(value) });
    };
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let significand = from_hex(&format!("{whole}{fraction}"))? as f64;
    let exponent: i16 = exponent.trim_end_matches(['f', 'l']).parse().ok()?;
    let exponent = i32::from(exponent) - 4 * fraction.len() as i32;
    // In two steps, since a subnormal's power of two is itself too small for an f64.
    let magnitude = significand * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2);
    magnitude.is_finite().then(|| Number::exact(Value::Float(sign as f64 * magnitude)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_their_writers_meant_them() {
        for (text, value) in [
            ("+2", Value::Int(2)),
            ("18446744073709551615ULL", Value::Int(u64::MAX.into())),
            ("0xFFu", Value::Int(255)),
            ("1.", Value::Float(1.0)),
            ("-.5e-3", Value::Float(-0.0005)),
            ("1.5f", Value::Float(1.5)),
            ("1.5f16", Value::Float(1.5)),
            ("1.25D+02", Value::Float(125.0)),
            ("\u{2212}1.5", Value::Float(-1.5)),
            ("-INFINITY", Value::Float(f64::NEG_INFINITY)),
            ("Inf", Value::Float(f64::INFINITY)),
            ("-0x1.8p+3f", Value::Float(-12.0)),
            ("0x0.0000000000001p-1022", Value::Float(5e-324)),
            ("True", Value::Bool(true)),
            ("(1e+2-2.5e-1j)", Value::Complex { re: 100.0, im: -0.25 }),
            ("-2j", Value::Complex { re: 0.0, im: -2.0 }),
        ] {
            assert_eq!(parse(text.as_bytes()).map(|number| number.value), Some(value), "{text}");
        }
        assert!(parse(b"-nan(ind)").unwrap().value.is_nan());
        for text in
            ["", "-", ".", "f", "1e", "1e999", "1.2.3", "1-2", "--1", "0x", "0x+1", "j", "1_000", "5%", "N/A"]
        {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_plain_number_is_read_as_any_other() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut read = 0;
        for _ in 0..20_000 {
            let letters = (0..random.usize(..9)).filter_map(|_| random.choice(b"0001259..+-eE,f"));
            let text: Vec<u8> = letters.copied().collect();
            if let Some((number, len)) = leading_plain(&text) {
                assert_eq!(Some(number), parse(&text[..len]), "{}", text.escape_ascii());
                read += 1;
            }
        }
        assert!(read > 5000, "{read}");
    }

    #[test]
    fn significant_digits_leave_out_leading_zeros_and_the_exponent() {
        for (text, digits) in [("0.00120", 3), ("-9.9375", 5), ("1.50e+10", 3), ("0", 0)] {
            assert_eq!(parse(text.as_bytes()).unwrap().digits, digits, "{text}");
        }
    }
}
