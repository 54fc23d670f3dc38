//! Shortens a tensor's name by what it shares with the others, and never by what tells it apart.

use std::cmp::Reverse;

use super::fit::shortened;
use crate::sort::Sort;
use crate::text::printable;

const SEPARATORS: [char; 5] = ['.', '/', '_', ':', '-'];

/// A word of a name, with the separator after it.
struct Word<'a> {
    text: &'a str,
    /// How many of the other names agree with this one up to the end of this word.
    shared_with: usize,
    /// How many first differ from it here.
    differing: usize,
    is_kept: bool,
}

fn words_of<'a>(name: &'a str, all: &[&str]) -> Vec<Word<'a>> {
    let common_lens: Vec<_> = all
        .iter()
        .filter(|other| **other != name)
        .map(|other| name.bytes().zip(other.bytes()).take_while(|(own, other)| own == other).count())
        .collect();
    let mut end = 0;
    let word = |text: &'a str| {
        let own = end..end + text.len();
        end = own.end;
        let shared_with = common_lens.iter().filter(|&&len| len >= own.end).count();
        let differing = common_lens.iter().filter(|len| own.contains(len)).count();
        Word { text, shared_with, differing, is_kept: true }
    };
    name.split_inclusive(SEPARATORS).map(word).collect()
}

fn spelled(words: &[Word]) -> String {
    let runs = words.chunk_by(|left, right| !left.is_kept && !right.is_kept);
    runs.map(|run| if run[0].is_kept { run[0].text } else { "…" }).collect()
}

/// `name` in at most `width` characters, among `all` the names.
pub(in crate::tui) fn abbreviated(name: &str, all: &[&str], width: usize) -> String {
    if name.chars().count() <= width {
        return printable(name);
    }
    let mut words = words_of(name, all);
    // Numbers and the last word stay longest, and then the words where a name differs from its like.
    let mut order: Vec<_> = (0..words.len().saturating_sub(1)).collect();
    order.order_by_key(|&nth| {
        let Word { text, shared_with, differing, .. } = words[nth];
        let tells_apart = differing > 0 && 2 * shared_with < all.len();
        (tells_apart && text.contains(|c: char| c.is_ascii_digit()), tells_apart, Reverse(shared_with))
    });
    for nth in order {
        if spelled(&words).chars().count() <= width {
            break;
        }
        words[nth].is_kept = false;
    }
    shortened(&spelled(&words), width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_names_share_goes_first() {
        let ends = [
            "attention.self.query",
            "attention.output.dense",
            "attention.output.LayerNorm",
            "output.dense",
            "output.LayerNorm",
        ];
        let mut names = vec!["embeddings.LayerNorm".to_string()];
        names.extend((0..12).flat_map(|layer| ends.map(|end| format!("encoder.layer.{layer}.{end}"))));
        let all: Vec<_> = names.iter().map(String::as_str).collect();
        let name = "encoder.layer.3.attention.output.LayerNorm";
        assert_eq!(abbreviated(name, &all, 42), name);
        assert_eq!(abbreviated(name, &all, 30), "…3.attention.output.LayerNorm");
        let short: std::collections::HashSet<_> =
            all.iter().map(|name| abbreviated(name, &all, 30)).collect();
        assert_eq!(short.len(), all.len());
        assert!((1..42).all(|width| abbreviated(name, &all, width).chars().count() <= width));
    }
}
