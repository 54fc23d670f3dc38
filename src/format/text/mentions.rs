//! The numbers in text that is not read as an array, and whether they look like data.

use super::number;

/// How a number stands in its line, from the least like data to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Setting {
    /// Among words: `Layer 3`, `loss: 0.5`, `12:00:01`.
    Alone,
    /// Whole numbers in parentheses, which are mostly a shape: `(3, 4)`.
    Tuple,
    /// Beside another number, or in a cell of its own, in a line that has words too: `m is 1 2`, `oops,2`.
    Row,
    /// In a bracketed list, in a line without words, or given to an element: `x[0] = 1.5`.
    Array,
}

pub(super) struct Mention<'a> {
    pub text: &'a [u8],
    pub setting: Setting,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Number,
    /// It starts with a digit, as a time or `3ms` does.
    Numeral,
    Tuple,
    /// `[3]`, directly after a name.
    Subscript,
    Word,
    Opener,
    Closer,
    /// What stands between the cells of a table.
    Separator,
    /// `=` or `:`.
    Sign,
}

struct Token<'a> {
    class: Class,
    text: &'a [u8],
}

fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b",;|=:()[]{}\"'".contains(&byte)
}

/// The length of `text` up to and with `closer`, if only digits and `others` come before that.
fn enclosed_digits(text: &[u8], others: &[u8], closer: u8) -> Option<usize> {
    let inner = text[1..].iter().take_while(|byte| byte.is_ascii_digit() || others.contains(byte)).count();
    (inner > 0 && text.get(1 + inner) == Some(&closer)).then_some(inner + 2)
}

fn word(text: &[u8]) -> (Class, usize) {
    let len = text.iter().take_while(|&&byte| !ends_word(byte)).count();
    let (word, rest) = text.split_at(len);
    let starts_with_digit = word[0].is_ascii_digit();
    if starts_with_digit && matches!(rest, [b':', b'0'..=b'9', b'0'..=b'9', b':', ..]) {
        // A time of day is one word, with the comma before its milliseconds.
        let time = rest.iter().take_while(|byte| byte.is_ascii_digit() || b":.,".contains(byte));
        return (Class::Numeral, len + time.count());
    }
    match number::parse(word) {
        Some(number) if !number.is_boolean() => (Class::Number, len),
        _ if starts_with_digit => (Class::Numeral, len),
        _ => (Class::Word, len),
    }
}

fn tokens(line: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while let rest @ [first, ..] = &line[at..] {
        let follows_name =
            line[..at].last().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b']');
        let (class, len) = match first {
            b'[' => match enclosed_digits(rest, b"", b']').filter(|_| follows_name) {
                Some(len) => (Some(Class::Subscript), len),
                None => (Some(Class::Opener), 1),
            },
            b'(' => match enclosed_digits(rest, b", ", b')').filter(|&len| rest[..len].contains(&b',')) {
                Some(len) => (Some(Class::Tuple), len),
                None => (None, 1),
            },
            b'{' => (Some(Class::Opener), 1),
            b']' | b'}' => (Some(Class::Closer), 1),
            b',' | b';' | b'|' | b'\t' => (Some(Class::Separator), 1),
            b'=' | b':' => (Some(Class::Sign), 1),
            &byte if ends_word(byte) => (None, 1),
            _ => {
                let (class, len) = word(rest);
                (Some(class), len)
            }
        };
        tokens.extend(class.map(|class| Token { class, text: &rest[..len] }));
        at += len;
    }
    tokens
}

/// Whether the number between these neighbours is one of several values. `None` is an end of the line.
fn is_in_row(before: [Option<Class>; 2], after: [Option<Class>; 2]) -> bool {
    use Class::{Closer, Number, Opener, Separator};
    let has_neighbour =
        |side: [Option<Class>; 2]| matches!(side, [Some(Number), _] | [Some(Separator), Some(Number)]);
    let is_cell = matches!(
        (before[0], after[0]),
        (None | Some(Opener | Separator), Some(Separator)) | (Some(Separator), None | Some(Closer))
    );
    is_cell || has_neighbour(before) || has_neighbour(after)
}

/// Every number in `line`.
pub(super) fn mentions(line: &[u8]) -> Vec<Mention<'_>> {
    let has_digits = |text: &[u8]| text.iter().any(u8::is_ascii_digit);
    let tokens = if has_digits(line) { tokens(line) } else { Vec::new() };
    // `nan` and `inf` are words, unless a line has other numbers too.
    if !tokens.iter().any(|token| token.class != Class::Word && has_digits(token.text)) {
        return Vec::new();
    }
    let class_at = |at: Option<usize>| Some(tokens.get(at?)?.class);
    let is_word = |token: &Token| match token.class {
        Class::Word => token.text.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()),
        class => class == Class::Numeral,
    };
    let has_words = tokens.iter().any(is_word);
    // A list may have been opened on an earlier line.
    let first_bracket = tokens.iter().find(|token| matches!(token.class, Class::Opener | Class::Closer));
    let mut is_in_brackets = first_bracket.is_some_and(|token| token.class == Class::Closer);

    let mut mentions = Vec::new();
    for (at, &Token { class, text }) in tokens.iter().enumerate() {
        let before = [1, 2].map(|step| class_at(at.checked_sub(step)));
        let after = [1, 2].map(|step| class_at(Some(at + step)));
        let is_element = before == [Some(Class::Sign), Some(Class::Subscript)];
        let is_only_item = [before[0], after[0]] == [Some(Class::Opener), Some(Class::Closer)];
        let setting = match class {
            Class::Number if is_only_item && !text.contains(&b'.') => Setting::Alone,
            Class::Number if !has_words || is_element || is_only_item => Setting::Array,
            Class::Number if is_in_row(before, after) && is_in_brackets => Setting::Array,
            Class::Number if is_in_row(before, after) => Setting::Row,
            Class::Number | Class::Numeral => Setting::Alone,
            Class::Tuple => Setting::Tuple,
            Class::Opener | Class::Closer => {
                is_in_brackets = class == Class::Opener;
                continue;
            }
            Class::Subscript | Class::Word | Class::Separator | Class::Sign => continue,
        };
        mentions.push(Mention { text, setting });
    }
    mentions
}

/// The setting of the number in `line` that is most like data.
pub(super) fn strongest(line: &[u8]) -> Option<Setting> {
    mentions(line).iter().map(|mention| mention.setting).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_as_much_like_data_as_its_numbers_are() {
        let alone =
            ["Layer 3", "loss: 0.5", "[2026-01-02 12:00:01,123] INFO", "[1] see", "took 3ms", "3 x 4"];
        let arrays = ["  1.0e+03 *", "b = {-MAX, 5}", "x[0] = 1.5", "y [0.5] V", "3., 4.], dtype=float32)"];
        for (setting, lines) in [
            (None, &["true,pred", "x1,inf", "const int8_t b[3][4] =", "[rank0] layer1.conv2"][..]),
            (Some(Setting::Alone), &alone),
            (Some(Setting::Tuple), &["out: (3, 4)", "shape=(12,)"]),
            (Some(Setting::Row), &["m is 5 8", "oops,2", "mean\t0.5", "out (1.5, 2.5)", "[INFO] got 1 nan"]),
            (Some(Setting::Array), &arrays),
        ] {
            for line in lines {
                assert_eq!(strongest(line.as_bytes()), setting, "{line}");
            }
        }
    }
}
