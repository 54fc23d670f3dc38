//! The tolerance file of `--config`: a version, default criteria, and overrides by name.

use std::fmt::Write;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, bail, error};
use crate::rule::{Rule, Threshold};
use crate::spec::Criteria;
use crate::spec::{Override, Pattern, Policy};
use crate::text::{exact, joined};

const VERSION: &str = "1";

fn number_text(value: &DeValue) -> Option<String> {
    match value {
        DeValue::Integer(whole) => Some(
            u64::from_str_radix(whole.as_str(), whole.radix())
                .map_or_else(|_| whole.to_string(), |n| n.to_string()),
        ),
        DeValue::Float(real) => Some(real.as_str().into()),
        _ => value.as_str().map(Into::into),
    }
}

fn set(criteria: &mut Criteria, key: &str, value: &DeValue) -> Result<()> {
    let text = || value.as_str().ok_or_else(|| error!("{key} must be text in quotes"));
    let truth = || value.as_bool().ok_or_else(|| error!("{key} must be true or false"));
    match (key, Threshold::ALL.into_iter().find(|threshold| threshold.to_string() == key)) {
        (_, Some(threshold)) => {
            let number = number_text(value).ok_or_else(|| error!("{key} must be a number"))?;
            criteria.thresholds[threshold] = Some(threshold.parse(&number)?);
        }
        ("rule", _) => criteria.rule = Some(text()?.parse()?),
        ("preset", _) => criteria.preset = Some(text()?.parse()?),
        ("equal-nan", _) => criteria.equal_nan = Some(truth()?),
        ("exact", _) => criteria.exact = Some(truth()?),
        ("region", _) => {
            criteria.region = Some(text()?.into());
            criteria.slices()?;
        }
        _ => bail!(
            "unknown key `{key}`; the keys are rule, preset, {}, equal-nan, region, exact, and match or name in an [[override]]",
            joined(Threshold::ALL, ", ")
        ),
    }
    Ok(())
}

struct Parser<'a> {
    text: &'a str,
}

impl Parser<'_> {
    fn at(&self, offset: usize, error: Error) -> Error {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        error.about(format_args!("line {line}"))
    }

    /// The criteria of a table. `other` takes the keys that are its own, and says whether it did.
    fn criteria(
        &self,
        table: &DeTable,
        rule: Rule,
        mut other: impl FnMut(&str, &DeValue) -> Result<bool>,
    ) -> Result<Criteria> {
        let mut entries: Vec<_> = table.iter().collect();
        // The rule comes first, so that a key which it has no use for is reported on its own line.
        entries.sort_by_key(|(key, _)| (!key.get_ref().eq_ignore_ascii_case("rule"), key.span().start));
        let (mut criteria, mut seen) = (Criteria::new(), Vec::new());
        for (key, value) in entries {
            let name = key.get_ref().to_ascii_lowercase().replace('_', "-");
            let mut take = || {
                if seen.contains(&name) {
                    bail!("{name} is given twice; keep one");
                }
                if !other(&name, value.get_ref())? {
                    set(&mut criteria, &name, value.get_ref())?;
                }
                criteria.validate(criteria.rule.unwrap_or(rule))
            };
            take().map_err(|error| self.at(key.span().start, error))?;
            seen.push(name);
        }
        Ok(criteria)
    }

    fn one_override(&self, item: &Spanned<DeValue>, rule: Rule) -> Result<Override> {
        let incomplete = || {
            self.at(
                item.span().start,
                error!("an [[override]] needs one `match = \"GLOB\"` or `name = \"NAME\"`"),
            )
        };
        let mut patterns = Vec::new();
        let criteria =
            self.criteria(item.get_ref().as_table().ok_or_else(incomplete)?, rule, |key, value| {
                match (key, value.as_str()) {
                    ("match", Some(glob)) => patterns.push(Pattern::new(glob)?),
                    ("name", Some(name)) => patterns.push(Pattern::literal(name)),
                    ("match" | "name", None) => bail!("{key} must be text in quotes"),
                    _ => return Ok(false),
                }
                Ok(true)
            })?;
        let [pattern] = patterns.try_into().map_err(|_| incomplete())?;
        Ok(Override { pattern, criteria })
    }
}

pub(crate) fn parse(text: &str) -> Result<Policy> {
    let parser = Parser { text };
    let table = DeTable::parse(text).map_err(|cause| {
        parser.at(cause.span().map_or(0, |span| span.start), error!("not valid TOML: {}", cause.message()))
    })?;
    let find = |wanted| table.get_ref().iter().find(|(key, _)| key.get_ref().eq_ignore_ascii_case(wanted));
    let version = find("version").map(|(key, value)| (key.span().start, number_text(value.get_ref())));
    if let Some((offset, _)) = version.as_ref().filter(|(_, version)| version.as_deref() != Some(VERSION)) {
        return Err(parser.at(*offset, error!("this closeup reads version {VERSION} only; upgrade it")));
    }
    let defaults = parser.criteria(table.get_ref(), Rule::default(), |key, value| match key {
        "override" if !value.is_array() => {
            bail!("write each override under [[override]], in double brackets")
        }
        _ => Ok(matches!(key, "version" | "override")),
    })?;
    if version.is_none() {
        bail!("the version is missing; start the file with `version = {VERSION}`");
    }
    let items = find("override").and_then(|(_, items)| items.get_ref().as_array()).into_iter().flatten();
    let overrides = items.map(|item| parser.one_override(item, defaults.rule.unwrap_or_default()));
    Ok(Policy { overrides: overrides.collect::<Result<_>>()?, defaults, ..Policy::default() })
}

pub(crate) fn read(path: &Path) -> Result<Policy> {
    super::read_text(path).and_then(|text| parse(&text)).map_err(|error| Error::io(path, error))
}

fn quoted(text: &str) -> toml::Value {
    toml::Value::String(text.into())
}

fn write_criteria(out: &mut String, criteria: &Criteria) {
    let mut line = |key: &dyn std::fmt::Display, value: Option<String>| {
        value.into_iter().for_each(|value| _ = writeln!(out, "{key} = {value}"));
    };
    line(&"rule", criteria.rule.map(|rule| format!("\"{rule}\"")));
    line(&"preset", criteria.preset.map(|preset| format!("\"{preset}\"")));
    criteria.thresholds.given().for_each(|(threshold, value)| line(&threshold, Some(exact(value))));
    line(&"equal-nan", criteria.equal_nan.map(|equal| equal.to_string()));
    line(&"region", criteria.region.as_deref().map(|region| quoted(region).to_string()));
    line(&"exact", criteria.exact.map(|exact| exact.to_string()));
}

/// A file that judges as `policy` does, flags included.
pub(crate) fn to_text(policy: &Policy) -> String {
    let defaults = policy.flags.over(&policy.defaults);
    let rule = defaults.rule.unwrap_or_default();
    let mut out = format!("version = {VERSION}\n");
    write_criteria(&mut out, &defaults.restricted_to(rule));
    let exact =
        |pattern: &Pattern| Override { pattern: pattern.clone(), criteria: Criteria::new().exact(true) };
    for Override { pattern, criteria } in
        policy.overrides.iter().cloned().chain(policy.exact.iter().map(exact))
    {
        let key = if pattern.is_glob() { "match" } else { "name" };
        _ = writeln!(out, "\n[[override]]\n{key} = {}", quoted(&pattern.text));
        write_criteria(&mut out, &criteria.clone().restricted_to(criteria.rule.unwrap_or(rule)));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back_the_same() {
        let defaults = Criteria::new().rule(Rule::Torch).atol(1e-5).ratio(0.29).max_mismatches(7_000_000);
        let overrides =
            [Pattern::new("layer[12].*").unwrap(), Pattern::literal("odd[*]\"\n\u{1b}name")].map(|pattern| {
                Override { pattern, criteria: Criteria::new().rule(Rule::Ulp).ulps(3).region("1:,2") }
            });
        let policy = Policy { defaults, overrides: overrides.into_iter().collect(), ..Policy::default() };
        assert_eq!(parse(&to_text(&policy)), Ok(policy));
    }

    #[test]
    fn a_file_may_be_typed_in_other_ways() {
        let clean = parse("version = 1\nmax-mismatches = 1000\nratio = 0.01\nrule = \"numpy\"");
        let typed = "\u{feff}Version = 1\r\nmax_mismatches = 1_000\r\nratio = '1%'\r\nRULE = 'NumPy'\r\n";
        assert_eq!(parse(typed).unwrap(), clean.unwrap());
    }

    #[test]
    fn each_mistake_is_reported_with_its_line() {
        for (text, message) in [
            ("version = 1\n\natoll = 1", "line 3: unknown key `atoll`"),
            ("version = 2\nnew = 1", "line 1: this closeup reads version 1"),
            ("atol = 1", "the version is missing"),
            ("version = 1\natol = -1", "line 2: atol must be 0 or more"),
            ("version = 1\natol = 1\nrule = 'ulp'", "line 2: --atol means nothing under the ulp rule"),
            ("version = 1\n[[override]]\natol = 1", "line 2: an [[override]] needs"),
            ("version = 1\n[[override]]\nname = 'a'\nrtl = 1", "line 4: unknown key `rtl`"),
            ("version = 1\natol = 1\nATOL = 2", "line 3: atol is given twice"),
            ("version = 1\natol = 0,1", "line 2: not valid TOML"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
