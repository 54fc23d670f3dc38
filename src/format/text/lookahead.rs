//! Tells, without consuming anything, what kind of bracketed text comes next.

use super::number;
use super::scanner::{LOOKAHEAD, is_line_end};

/// As deep as any array or JSON goes, with a call around each level.
pub(super) const MAX_NESTING: usize = 128;

/// More spaces than NumPy ever puts between the parts of a complex number.
const MAX_PADDING: usize = 255;

pub(super) fn closer_of(opener: u8) -> Option<u8> {
    match opener {
        b'[' => Some(b']'),
        b'{' => Some(b'}'),
        b'(' => Some(b')'),
        _ => None,
    }
}

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b',' | b';' | b':' | b'=' | b'[' | b']' | b'{' | b'}' | b'(' | b')' | b'"' | b'\'' | b'/')
        || byte.is_ascii_whitespace()
}

/// The word that `text` starts with, which may be empty.
#[inline]
pub(super) fn word(text: &[u8]) -> &[u8] {
    &text[..text.iter().take(LOOKAHEAD).take_while(|&&byte| !ends_word(byte)).count()]
}

/// The text of the number that `text` starts with, if it starts with one. It may have several words: NumPy
/// pads the parts of a complex number, Python puts them in parentheses, and Microsoft prints `nan(ind)`.
#[inline]
pub(super) fn number_text(text: &[u8]) -> &[u8] {
    let first = word(text);
    let rest = &text[first.len()..];
    if rest.starts_with(b"(") {
        let inner = word(&rest[1..]);
        let is_one_number = first.ends_with(b"nan") || first.is_empty() && inner.ends_with(b"j");
        if is_one_number && rest.get(1 + inner.len()) == Some(&b')') {
            return &text[..first.len() + inner.len() + 2];
        }
    }
    let padding = rest.iter().take(MAX_PADDING).take_while(|&&byte| byte == b' ').count();
    match word(&rest[padding..]) {
        imaginary @ [b'+' | b'-', .., b'j'] if !first.is_empty() && !first.ends_with(b"j") => {
            &text[..first.len() + padding + imaginary.len()]
        }
        _ => first,
    }
}

/// The length of the `tensor(` or `np.float32(` that `text` starts with, if it starts with a call.
pub(super) fn call_len(text: &[u8]) -> Option<usize> {
    let name = word(text);
    let is_call =
        name.first()?.is_ascii_alphabetic() && text.get(name.len()) == Some(&b'(') && name != b"nan";
    is_call.then_some(name.len() + 1)
}

/// Whether the `{` that `text` starts with opens an object, rather than a C initialiser.
pub(super) fn is_object(text: &[u8]) -> bool {
    let Some(inner) = text.strip_prefix(b"{").map(<[u8]>::trim_ascii_start) else { return false };
    matches!(inner, [b'"' | b'\'' | b'}', ..])
        || inner[word(inner).len()..].trim_ascii_start().starts_with(b":")
}

/// The number in quotes that `text` starts with, and its length. JSON has no other way to hold NaN.
pub(super) fn quoted_number(text: &[u8]) -> Option<(number::Number, usize)> {
    let inner = word(text.strip_prefix(b"\"")?);
    let number = number::parse(inner)?;
    (text.get(1 + inner.len()) == Some(&b'"')).then_some((number, inner.len() + 2))
}

/// What comes first inside some brackets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Innermost {
    /// A number, or something else that only an array would have there.
    Numeric,
    /// A string, an object or a printed array: the list holds things, not elements.
    Container,
    Word,
}

/// Looks through the brackets and calls that `text` starts with.
pub(super) fn innermost(mut text: &[u8]) -> Innermost {
    let mut is_in_list = false;
    let mut is_in_listed_call = false;
    for _ in 0..MAX_NESTING {
        text = text.trim_ascii_start();
        if number::parse(number_text(text)).is_some() || quoted_number(text).is_some() {
            return Innermost::Numeric;
        }
        if let Some(len) = call_len(text) {
            is_in_listed_call = is_in_list;
            text = &text[len..];
            continue;
        }
        match text {
            [b'"' | b'\'', ..] => return Innermost::Container,
            [b'[' | b'{' | b'(', ..] if is_object(text) || is_in_listed_call => return Innermost::Container,
            [b'[' | b'{' | b'(', rest @ ..] => text = rest,
            [] | [b']' | b'}' | b')' | b'/' | b'#' | b',', ..] | [b'.', b'.', b'.', ..] => {
                return Innermost::Numeric;
            }
            _ if matches!(word(text), b"null" | b"None") => return Innermost::Numeric,
            _ => return Innermost::Word,
        }
        is_in_list = true;
    }
    Innermost::Numeric
}

/// Where bracketed data starts in a line, and what the line calls it.
pub(super) struct Start {
    pub offset: usize,
    pub label: String,
}

/// The last name before a `=` or a `:`, as in `static const float expected[2][3]`.
fn label(before: &[u8]) -> String {
    let declarator = before.split(|&byte| byte == b'[').next().unwrap_or_default();
    let mut words = declarator.split(|&byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(&byte));
    String::from_utf8_lossy(words.rfind(|word| !word.is_empty()).unwrap_or_default()).into_owned()
}

/// Finds bracketed data that starts in the first line of `text`: at once, or after a label.
pub(super) fn start(text: &[u8]) -> Option<Start> {
    let holds_data = |text: &[u8]| innermost(text) != Innermost::Word;
    let is_bracketed = |text: &[u8]| matches!(text, [b'[' | b'{', ..]) || call_len(text).is_some();
    let is_tuple = text.starts_with(b"(") && number_text(text).is_empty();
    if (is_bracketed(text) || is_tuple) && holds_data(text) {
        return Some(Start { offset: 0, label: String::new() });
    }
    let line = text.iter().take(LOOKAHEAD).take_while(|&&byte| !is_line_end(byte));
    let mut after_signs = line.enumerate().filter(|(_, byte)| b"=:".contains(byte)).map(|(at, _)| at + 1);
    let offset = after_signs.find(|&offset| {
        let rest = text[offset..].trim_ascii_start();
        is_bracketed(rest) && holds_data(rest)
    })?;
    Some(Start { offset, label: label(&text[..offset]) })
}
