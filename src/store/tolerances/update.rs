//! Saves tolerances into a file that may exist already. Its comments, its spelling and its other entries stay.

use std::collections::HashMap;
use std::path::Path;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value};

use super::file::{read, relative_to, write};
use super::parse::usual_spelling;
use super::text::{KeyValue, as_saved, override_settings, top_settings};
use crate::analysis::tuning::is_remark;
use crate::error::{Error, Result};
use crate::sort::Sort;
use crate::spec::{Criteria, Override, Overrides, PairBy, Pattern, Policy};
use crate::store::{read_text, write_text};
use crate::text::printable;

/// The keys that say what a table is about. A tuning's remarks follow them.
const LEADING_KEYS: [&str; 3] = ["version", "name", "match"];

/// Tells the overrides of one list apart: by their pattern, and by how many before them have it too.
type Identity<'a> = (&'a str, bool, usize);

fn identity(pattern: &Pattern) -> (&str, bool) {
    (&pattern.text, pattern.is_glob())
}

fn identities(overrides: &[Override]) -> Vec<Identity<'_>> {
    let mut counts = HashMap::new();
    let numbered = overrides.iter().map(|each| {
        let (text, is_glob) = identity(&each.pattern);
        let count = counts.entry((text, is_glob)).or_insert(0);
        *count += 1;
        (text, is_glob, *count)
    });
    numbered.collect()
}

/// `policy`, with `saved` wherever it is silent.
fn over_saved(policy: &Policy, saved: &Policy) -> Policy {
    let mut merged = policy.clone();
    merged.defaults = policy.defaults.over(&saved.defaults);
    let stated = policy.flags.over(&policy.defaults);
    if stated.rule.is_none() && stated.validate(saved.defaults.rule.unwrap_or_default()).is_err() {
        merged.defaults.rule = Some(Default::default());
    }
    if policy.pair_by == PairBy::Names {
        merged.pair_by = saved.pair_by;
    }

    let places: HashMap<_, _> =
        policy.overrides.iter().enumerate().map(|(place, each)| (identity(&each.pattern), place)).collect();
    let mut others = Vec::new();
    for old in saved.overrides.iter().rev() {
        match places.get(&identity(&old.pattern)) {
            Some(&place) => {
                merged.overrides[place].criteria = merged.overrides[place].criteria.over(&old.criteria);
            }
            None => others.push(old.clone()),
        }
    }
    merged.overrides.splice(0..0, others.into_iter().rev());
    merged
}

/// Whether every tensor meets the same overrides in the same order.
fn judge_alike(left: &Overrides, right: &Overrides) -> bool {
    let is_glob = |each: &&Override| each.pattern.is_glob();
    let mut names = left.iter().filter(|each| !is_glob(each)).map(|each| &each.pattern.text);
    left.iter().filter(is_glob).eq(right.iter().filter(is_glob))
        && names.all(|name| left.matching(name).eq(right.matching(name)))
}

/// The `new` overrides, each with its place among the `old`. They keep their old order if that changes nothing.
fn arranged<'a>(new: &'a Overrides, old: &Overrides) -> Vec<(&'a Override, Option<usize>)> {
    let places: HashMap<_, _> = identities(old).into_iter().zip(0..).collect();
    let old_places = identities(new).into_iter().map(|identity| places.get(&identity).copied());
    let in_new_order: Vec<_> = new.iter().zip(old_places).collect();
    let mut in_old_order = in_new_order.clone();
    in_old_order.order_by_key(|(_, place)| place.unwrap_or(usize::MAX));
    let reordered = in_old_order.iter().map(|&(each, _)| each.clone()).collect();
    if judge_alike(new, &reordered) { in_old_order } else { in_new_order }
}

/// `text` without the comments that directly follow a leading key, and those comments for each table.
/// TOML's parser would tie them to whatever comes next, which may be another table.
fn split_off_remarks(text: &str) -> (String, Vec<Vec<&str>>) {
    let mut rest = String::new();
    let mut remarks = vec![Vec::new()];
    let mut follows_leading_key = false;
    for line in text.split_inclusive('\n') {
        if let Some(own) = remarks.last_mut().filter(|_| follows_leading_key && line.starts_with('#')) {
            own.push(line.trim_end());
            continue;
        }
        if line.trim_start().starts_with("[[") {
            remarks.push(Vec::new());
        }
        let key = line.split('=').next().unwrap_or_default().trim();
        follows_leading_key = LEADING_KEYS.contains(&usual_spelling(key).as_str());
        rest += line;
    }
    (rest, remarks)
}

/// The key `wanted`, as `table` spells it.
fn key_in(table: &Table, wanted: &str) -> Option<String> {
    table.iter().map(|(key, _)| key).find(|key| usual_spelling(key) == wanted).map(Into::into)
}

fn value_of<'a>(table: &'a mut Table, wanted: &str) -> Option<&'a mut Value> {
    let key = key_in(table, wanted)?;
    table.get_mut(&key)?.as_value_mut()
}

/// Turns the `old` settings of `table` into the `new` ones, and touches no other.
fn edit(table: &mut Table, old: &[KeyValue], new: &[KeyValue]) -> Result<()> {
    for (removed, _) in old.iter().filter(|(key, _)| new.iter().all(|(other, _)| other != key)) {
        key_in(table, removed).and_then(|key| table.remove(&key));
    }
    for (key, text) in new.iter().filter(|setting| !old.contains(setting)) {
        let mut value: Value = text.parse().map_err(Error::new)?;
        match value_of(table, key) {
            Some(old_value) => {
                *value.decor_mut() = old_value.decor().clone();
                *old_value = value;
            }
            None => _ = table.insert(key, Item::Value(value)),
        }
    }
    Ok(())
}

/// Puts the `saved` comments back after the leading key. Where the criteria change, so do a tuning's remarks.
fn add_remarks(table: &mut Table, saved: &[&str], old: Option<&Criteria>, new: &Criteria) {
    let new_lines = new.comment.iter().flat_map(|comment| comment.lines());
    let new_lines: Vec<_> = new_lines.map(|line| format!("# {}", printable(line))).collect();
    let is_outdated = |line: &str| old != Some(new) && line.strip_prefix("# ").is_some_and(is_remark);
    let kept =
        saved.iter().copied().filter(|line| !is_outdated(line) && !new_lines.iter().any(|new| new == line));

    let key = LEADING_KEYS.into_iter().find(|key| key_in(table, key).is_some());
    let Some(value) = key.and_then(|key| value_of(table, key)) else { return };
    let mut suffix = value.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default().to_owned();
    for line in kept.chain(new_lines.iter().map(String::as_str)) {
        suffix += &format!("\n{line}");
    }
    value.decor_mut().set_suffix(suffix);
}

/// `text`, which says `old`, changed as little as it takes to say `new`.
fn updated(text: &str, old: &Policy, new: &Policy) -> Result<String> {
    let (text, remarks) = split_off_remarks(text);
    let mut document: DocumentMut = text.parse().map_err(Error::new)?;
    edit(&mut document, &top_settings(old), &top_settings(new))?;
    add_remarks(&mut document, &remarks[0], Some(&old.defaults), &new.defaults);

    let key = key_in(&document, "override").unwrap_or_else(|| "override".into());
    let old_tables =
        document.remove(&key).and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
    let mut tables = ArrayOfTables::new();
    for (position, (each, place)) in (1..).zip(arranged(&new.overrides, &old.overrides)) {
        let before = place.map(|place| &old.overrides[place]);
        let mut table = place.and_then(|place| old_tables.get(place)).cloned().unwrap_or_default();
        if place.is_none() {
            // A comment that ended the file is not about the new override.
            let ending = document.trailing().as_str().unwrap_or_default().trim_end();
            let gap = if ending.is_empty() { "\n" } else { "\n\n" };
            table.decor_mut().set_prefix(format!("{ending}{gap}"));
            document.set_trailing("");
        }
        let old_settings = before.map(override_settings).unwrap_or_default();
        edit(&mut table, &old_settings, &override_settings(each))?;
        let saved = place.and_then(|place| remarks.get(place + 1)).map_or(&[][..], Vec::as_slice);
        add_remarks(&mut table, saved, before.map(|before| &before.criteria), &each.criteria);
        table.set_position(Some(position));
        tables.push(table);
    }
    document.insert(&key, Item::ArrayOfTables(tables));
    Ok(document.to_string())
}

/// A tolerance file that is about to be written.
pub(crate) struct ToleranceFile<'a> {
    path: &'a Path,
    /// Empty for a new file.
    text: String,
}

impl<'a> ToleranceFile<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let text = if path.is_file() { read_text(path) } else { Ok(String::new()) };
        Ok(Self { path, text: text.map_err(|error| Error::io(path, error))? })
    }

    /// `policy`, with whatever else the file says. That is the policy to change and save.
    pub fn merged_with(&self, policy: &Policy) -> Result<Policy> {
        if self.text.is_empty() {
            return Ok(policy.clone());
        }
        let saved = read(self.path)?;
        let mut merged = if saved.file == policy.file { policy.clone() } else { over_saved(policy, &saved) };
        // An override whose thresholds the new rule lacks keeps the rule that they were meant for.
        let rule = merged.flags.over(&merged.defaults).rule.unwrap_or_default();
        for Override { criteria, .. } in merged.overrides.iter_mut() {
            if criteria.rule.is_none() && criteria.validate(rule).is_err() {
                criteria.rule = Some(saved.defaults.rule.unwrap_or_default());
            }
        }
        Ok(merged)
    }

    /// Makes the file judge as `policy` does.
    pub fn save(&self, policy: &Policy) -> Result<()> {
        if self.text.is_empty() {
            return write(self.path, policy);
        }
        let old = relative_to(self.path, &read(self.path)?);
        let new = as_saved(&relative_to(self.path, policy));
        let mut text = updated(&self.text, &old, &new)?;
        if self.text.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        write_text(self.path, &text)
    }
}
