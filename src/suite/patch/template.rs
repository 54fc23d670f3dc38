//! Finds the tolerances of a call in C, C++ or Rust, by matching its template against the source.

use crate::spec::{Argument, Setting};

/// What is left of `text` after any white space and comments.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        text = text.split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// The argument that `text` starts with.
fn first_argument(text: &str) -> &str {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        let starts_comment = text[at..].starts_with("//") || text[at..].starts_with("/*");
        match c {
            _ if depth == 0 && (starts_comment || matches!(c, ',' | ')')) => return text[..at].trim_end(),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    text
}

/// The line, from 1, and the byte in it.
fn place_of(source: &str, offset: usize) -> (usize, usize) {
    let before = &source[..offset];
    (before.matches('\n').count() + 1, offset - before.rfind('\n').map_or(0, |end| end + 1))
}

/// The arguments in the holes, if the call at `start` has the template's words up to its last hole.
fn match_at(mut template: &str, source: &str, start: usize) -> Option<Vec<Argument>> {
    let mut rest = &source[start..];
    let mut arguments = Vec::new();
    let holes = Setting::ALL.map(|setting| (setting, setting.hole()));
    while holes.iter().any(|(_, hole)| template.contains(hole)) {
        template = template.trim_start();
        rest = skip_blanks(rest);
        let (in_template, in_source) = match holes.iter().find(|(_, hole)| template.starts_with(hole)) {
            Some((setting, hole)) => {
                let text = first_argument(rest);
                let at = Some(place_of(source, source.len() - rest.len()));
                let keyword = hole.trim_matches(['{', '}']).into();
                arguments.push(Argument { keyword, sets: *setting, text: Some(text.into()), at });
                (hole.len(), text.len())
            }
            None => {
                let letter = template.chars().next().filter(|&letter| rest.starts_with(letter))?;
                (letter.len_utf8(), letter.len_utf8())
            }
        };
        template = &template[in_template..];
        rest = &rest[in_source..];
    }
    Some(arguments)
}

/// The arguments of the one statement on `line` that matches `template`. Compilers differ on which line of
/// a long statement they name.
pub(super) fn arguments(template: &str, source: &str, line: usize) -> Option<Vec<Argument>> {
    let path = template.split_once('(')?.0;
    let name = path.rsplit("::").next()?;
    let template = &template[path.len() - name.len()..];
    let holds_line = |&start: &usize| {
        let end = source[start..].find(';').map_or(source.len(), |length| start + length);
        (place_of(source, start).0..=place_of(source, end).0).contains(&line)
    };
    let starts = source.match_indices(name.trim_end()).map(|(start, _)| start);
    let line_end: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
    let starts: Vec<_> = starts.take_while(|&start| start < line_end).collect();
    let mut found =
        starts.into_iter().rev().take_while(holds_line).filter_map(|at| match_at(template, source, at));
    found.next().filter(|_| found.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(template: &str, source: &str, line: usize) -> Option<Vec<String>> {
        Some(arguments(template, source, line)?.into_iter().flat_map(|argument| argument.text).collect())
    }

    #[test]
    fn a_macro_is_found_from_any_of_its_lines() {
        let source = "EXPECT_CLOSE(view(a, {m, n}), e, 1, 2);\n\
                      EXPECT_CLOSE(view(a, {m,n}), e, // why\n  /*atol=*/1e-5f,\n  tol(1, 2));\n";
        let template = "EXPECT_CLOSE(view(a, {m, n}), e, {atol}, {rtol})";
        for line in 2..=4 {
            assert_eq!(texts(template, source, line).unwrap(), ["1e-5f", "tol(1, 2)"]);
        }
        assert_eq!(arguments(template, source, 2).unwrap()[0].at, Some((3, 11)));
        assert_eq!(texts("EXPECT_CLOSE(b, e, {atol}, {rtol})", source, 1), None);
    }

    #[test]
    fn a_rust_macro_is_found_with_or_without_its_path() {
        let source = "assert_close!(\n    out,\n    want,\n    atol = 1e-3,\n);\n";
        assert_eq!(texts("closeup::assert_close!(out, want, atol = {atol});", source, 1).unwrap(), ["1e-3"]);
    }

    #[test]
    fn two_alike_on_one_line_cannot_be_told_apart() {
        assert_eq!(texts("F(a, {atol})", "F(a, 1); F(a, 2);", 1), None);
    }
}
