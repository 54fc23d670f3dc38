//! Tells, without consuming anything, what kind of bracketed text comes next.

use super::number;
use super::scanner::{LOOKAHEAD, is_comment, is_line_end};
use crate::tensor::DType;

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

/// `text` without the whitespace and the comments that it starts with.
fn after_comments(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        let len = match text {
            [b'/', b'*', ..] => text.windows(2).position(|bytes| bytes == b"*/").map(|at| at + 2),
            _ if is_comment(text) => text.iter().position(|&byte| is_line_end(byte)),
            _ => return text,
        };
        text = &text[len.unwrap_or(text.len())..];
    }
}

/// Looks through the brackets and calls that `text` starts with.
pub(super) fn innermost(mut text: &[u8]) -> Innermost {
    let mut is_in_list = false;
    let mut is_in_listed_call = false;
    for _ in 0..MAX_NESTING {
        text = after_comments(text);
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
            [] | [b']' | b'}' | b')' | b'#' | b',', ..] | [b'.', b'.', b'.', ..] => {
                return Innermost::Numeric;
            }
            _ if matches!(word(text), b"null" | b"None") => return Innermost::Numeric,
            _ => return Innermost::Word,
        }
        is_in_list = true;
    }
    Innermost::Numeric
}

/// Where bracketed data starts in a line, and what the words before it say.
pub(super) struct Start {
    pub offset: usize,
    /// The last name outside brackets, as `y` in `static const float y[2][N] =`.
    pub label: String,
    /// The signed integer type that C declares it as.
    pub signed_type: Option<DType>,
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.".contains(&byte)
}

impl Start {
    pub fn after(words: &[u8]) -> Self {
        let pieces = words.split_inclusive(|&byte| byte == b']');
        let outside = pieces.flat_map(|piece| piece.split(|&byte| byte == b'[').next());
        let names: Vec<_> = outside
            .flat_map(|piece| piece.split(|&byte| !is_in_name(byte)))
            .filter(|word| word.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_'))
            .map(String::from_utf8_lossy)
            .collect();
        let signed_type = match &names.iter().map(AsRef::as_ref).collect::<Vec<&str>>()[..] {
            [.., "int8_t", _] | [.., "signed", "char", _] => Some(DType::I8),
            [.., "int16_t", _] => Some(DType::I16),
            [.., "int32_t", _] => Some(DType::I32),
            [.., "int64_t", _] => Some(DType::I64),
            _ => None,
        };
        let label = names.last().map(ToString::to_string).unwrap_or_default();
        Self { offset: words.len(), label, signed_type }
    }
}

/// Whether the brackets that `rest` of a line starts with are part of a label, as in `y[2]`, `f()`,
/// `[12:00:01]` and `[3] out`. They look like an array only from their start.
fn is_part_of_label(rest: &[u8], follows_name: bool) -> bool {
    let is_closer = |byte: &u8| b"]})".contains(byte);
    let Some(end) = rest.iter().position(is_closer) else { return false };
    let inner = rest[..end].rsplit(|&byte| closer_of(byte).is_some()).next().unwrap_or_default().trim_ascii();
    if inner.iter().all(u8::is_ascii_digit) {
        let next = rest[end..].iter().find(|byte| !is_closer(byte) && !byte.is_ascii_whitespace());
        let is_empty_call = inner.is_empty() && rest[end] == b')';
        return follows_name || is_empty_call || next.is_some_and(|byte| !b",;[/#".contains(byte));
    }
    let first = inner.split(|byte| b", \t".contains(byte)).next().unwrap_or_default();
    inner[0].is_ascii_digit() && number::parse(first).is_none()
}

/// Finds the first bracketed data that starts in the first `line_len` bytes of `text`.
pub(super) fn start(text: &[u8], line_len: usize) -> Option<Start> {
    let line = &text[..line_len];
    let indent = line.len() - line.trim_ascii_start().len();
    let starts_data = |&at: &usize| {
        let rest = &text[at..];
        let follows_name = line[..at].last().is_some_and(|&byte| is_in_name(byte) || byte == b']');
        let is_bracketed = match rest {
            [b'[' | b'{', ..] => true,
            // After words, parentheses mostly hold a remark or a shape.
            [b'(', inner @ ..] if at > indent => {
                !follows_name && (inner.starts_with(b"[") || call_len(inner).is_some())
            }
            [b'(', ..] => number_text(rest).is_empty(),
            _ => line[..at].last().is_none_or(|&byte| ends_word(byte)) && call_len(rest).is_some(),
        };
        is_bracketed
            && match innermost(rest) {
                Innermost::Container => true,
                Innermost::Numeric => !is_part_of_label(&line[at..], follows_name && rest[0] == b'['),
                Innermost::Word => false,
            }
    };
    Some(Start::after(&line[..(indent..line.len()).find(starts_data)?]))
}
