//! Reads the text of a tolerance file, and gives the line of each mistake.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, bail, error};
use crate::rule::{Rule, Threshold};
use crate::sort::Sort;
use crate::spec::{Criteria, Override, PairBy, Pattern, Policy, Setup};
use crate::text::joined;

pub(super) const VERSION: &str = "1";

/// A key may be in any letter case, and have `_` for `-`.
pub(super) fn usual_spelling(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "-")
}

/// A number as it would be typed after its flag. It may be in quotes, as a percentage must be.
fn number_text(value: &DeValue) -> Option<String> {
    match value {
        DeValue::Integer(whole) => match u64::from_str_radix(whole.as_str(), whole.radix()) {
            Ok(number) => Some(number.to_string()),
            Err(_) => Some(whole.to_string()),
        },
        DeValue::Float(real) => Some(real.as_str().into()),
        _ => value.as_str().map(Into::into),
    }
}

/// A setting as it would be typed after its flag. A list may be an array.
fn setting_text(value: &DeValue) -> Option<String> {
    let Some(items) = value.as_array() else { return number_text(value) };
    let items: Option<Vec<_>> = items.iter().map(|item| number_text(item.get_ref())).collect();
    Some(joined(items?, ","))
}

fn set(criteria: &mut Criteria, key: &str, value: &DeValue) -> Result<()> {
    let text = || value.as_str().ok_or_else(|| error!("{key} must be text in quotes"));
    let truth = || value.as_bool().ok_or_else(|| error!("{key} must be true or false"));
    if let Some(threshold) = Threshold::ALL.into_iter().find(|threshold| threshold.name() == key) {
        let number = number_text(value).ok_or_else(|| error!("{key} must be a number"))?;
        criteria.thresholds[threshold] = Some(threshold.parse(&number)?);
        return Ok(());
    }
    match key {
        "rule" => criteria.rule = Some(text()?.parse()?),
        "preset" => criteria.preset = Some(text()?.parse()?),
        "equal-nan" => criteria.equal_nan = Some(truth()?),
        "exact" => criteria.exact = Some(truth()?),
        "region" => {
            criteria.region = Some(text()?.into());
            criteria.slices()?;
        }
        _ if Setup::KEYS.contains(&key) => {
            let text = setting_text(value).ok_or_else(|| error!("{key} must be text in quotes"))?;
            criteria.setup.set(key, &text)?;
        }
        _ => bail!(
            "unknown key `{key}`; the keys are rule, preset, {}, equal-nan, region, exact, {}, \
             pair, and match or name in an [[override]]",
            joined(Threshold::ALL, ", "),
            joined(Setup::KEYS, ", ")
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
        other: &mut dyn FnMut(&str, &DeValue) -> Result<bool>,
    ) -> Result<Criteria> {
        let mut entries: Vec<_> = table.iter().collect();
        // The rule comes first, so that a key which it has no use for is reported on its own line.
        entries.order_by_key(|(key, _)| (!key.get_ref().eq_ignore_ascii_case("rule"), key.span().start));
        let mut criteria = Criteria::new();
        let mut seen = Vec::new();
        for (key, value) in entries {
            let name = usual_spelling(key.get_ref());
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
        let table = item.get_ref().as_table().ok_or_else(incomplete)?;
        let mut patterns = Vec::new();
        let criteria = self.criteria(table, rule, &mut |key, value| {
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
    let version = find("version");
    if let Some((key, value)) = version
        && number_text(value.get_ref()).as_deref() != Some(VERSION)
    {
        return Err(
            parser.at(key.span().start, error!("this closeup reads version {VERSION} only; upgrade it"))
        );
    }
    let mut pair_by = PairBy::default();
    let defaults = parser.criteria(table.get_ref(), Rule::default(), &mut |key, value| match key {
        "override" if !value.is_array() => {
            bail!("write each override under [[override]], in double brackets")
        }
        "actual" => bail!("actual names one tensor's counterpart; put it in an [[override]]"),
        "pair" => {
            pair_by = value.as_str().ok_or_else(|| error!("pair must be text in quotes"))?.parse()?;
            Ok(true)
        }
        _ => Ok(matches!(key, "version" | "override")),
    })?;
    if version.is_none() {
        bail!("the version is missing; start the file with `version = {VERSION}`");
    }
    let items = find("override").and_then(|(_, items)| items.get_ref().as_array()).into_iter().flatten();
    let overrides = items.map(|item| parser.one_override(item, defaults.rule.unwrap_or_default()));
    Ok(Policy { overrides: overrides.collect::<Result<_>>()?, defaults, pair_by, ..Policy::default() })
}
