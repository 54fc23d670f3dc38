//! Keeps account of the numbers in text that is skipped: titles, labels, comments, strings and whole files.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::mentions::{Mention, Setting, mentions};
use super::message::quoted;
use crate::format::contents::place;
use crate::format::skipped::{Skipped, SkippedKind};
use crate::sort::Sort;
use crate::tensor::InputFile;
use crate::text::grouped;

/// What `--ignore` calls the numbers in a file's skipped text.
const NAME: &str = "text";

/// The lines that hold numbers in one setting.
struct Lines {
    /// The number of the first, and its start.
    first: String,
    has_more: bool,
    numbers: DefaultHasher,
}

#[derive(Default)]
pub(super) struct SkippedText {
    by_setting: BTreeMap<Setting, Lines>,
}

impl SkippedText {
    /// Records the numbers in `text`, each in the setting that `setting_of` gives for its own.
    pub fn add(&mut self, line: u64, text: &[u8], setting_of: impl Fn(Setting) -> Setting) {
        let mut mentions = mentions(text);
        mentions.order_by_key(|mention| setting_of(mention.setting));
        let are_alike =
            |left: &Mention, right: &Mention| setting_of(left.setting) == setting_of(right.setting);
        for alike in mentions.chunk_by(are_alike) {
            let new = || Lines {
                first: format!("line {}, {}", grouped(line), quoted(text.trim_ascii())),
                has_more: false,
                numbers: DefaultHasher::new(),
            };
            let lines = self.by_setting.entry(setting_of(alike[0].setting));
            let lines = lines.and_modify(|lines| lines.has_more = true).or_insert_with(new);
            alike.iter().for_each(|mention| mention.text.hash(&mut lines.numbers));
        }
    }

    /// Whatever a comment holds, its writer has said that it is no data.
    pub fn add_comment(&mut self, line: u64, text: &[u8]) {
        self.add(line, text, |_| Setting::Alone);
    }

    pub fn strongest(&self) -> Option<Setting> {
        self.by_setting.keys().next_back().copied()
    }

    /// A part for each setting. Numbers that do not stand alone may be data.
    pub fn parts(&self, file: &InputFile) -> impl Iterator<Item = Skipped> {
        let place = place(file, "");
        self.by_setting.iter().map(move |(&setting, lines)| {
            let why = format!("{}{}", lines.first, if lines.has_more { ", and later lines" } else { "" });
            let part = match setting {
                Setting::Alone => Skipped::new(SkippedKind::Accompanying, NAME, &place, why),
                _ => Skipped::new(SkippedKind::PossibleData, NAME, &place, why + " may hold data"),
            };
            let digest = lines.numbers.finish();
            part.with_digest(move || Ok(digest))
        })
    }
}
