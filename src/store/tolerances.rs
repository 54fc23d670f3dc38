//! The tolerance file of `--config`: a version, default criteria, and overrides by name.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, bail, error};
use crate::rule::{Rule, Threshold};
use crate::sort::Sort;
use crate::spec::{Criteria, Override, PairBy, Pattern, Policy, Setup};
use crate::text::{exact, joined, printable};

const VERSION: &str = "1";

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
        mut other: impl FnMut(&str, &DeValue) -> Result<bool>,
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
        let criteria = self.criteria(table, rule, |key, value| {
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
    let defaults = parser.criteria(table.get_ref(), Rule::default(), |key, value| match key {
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

fn with_inputs_moved(mut policy: Policy, moved: impl Fn(&Path) -> PathBuf) -> Policy {
    policy.flags.setup.move_inputs(&moved);
    policy.defaults.setup.move_inputs(&moved);
    for each in policy.overrides.iter_mut() {
        each.criteria.setup.move_inputs(&moved);
    }
    policy
}

/// Paths in the file start from its folder, so that it works from anywhere.
pub(crate) fn read(path: &Path) -> Result<Policy> {
    let policy =
        super::read_text(path).and_then(|text| parse(&text)).map_err(|error| Error::io(path, error))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    Ok(Policy { file: path.canonicalize().ok(), ..with_inputs_moved(policy, |input| folder.join(input)) })
}

/// `policy`, with its paths as the file at `path` would spell them.
pub(super) fn relative_to(path: &Path, policy: &Policy) -> Policy {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut folder = absolute(path);
    folder.pop();
    with_inputs_moved(policy.clone(), |input| {
        let input = absolute(input);
        input.strip_prefix(&folder).unwrap_or(&input).into()
    })
}

/// Saves a new file that judges as `policy` does.
pub(crate) fn write(path: &Path, policy: &Policy) -> Result<()> {
    super::write_text(path, &to_text(&relative_to(path, policy)))
}

/// `policy` as a file holds it, with its flags among the defaults. Views that were given as flags stay flags:
/// a slice that was meant for one look must not narrow every later check.
pub(super) fn as_saved(policy: &Policy) -> Policy {
    let flags = Criteria { setup: policy.flags.setup.clone().without_views(), ..policy.flags.clone() };
    let defaults = flags.over(&policy.defaults);
    let rule = defaults.rule.unwrap_or_default();
    let is_saved = |pattern: &Pattern| {
        let last = policy.overrides.iter().rfind(|each| each.pattern == *pattern);
        last.is_some_and(|each| each.criteria.exact == Some(true))
    };
    let exact_names = policy
        .exact
        .iter()
        .filter(|pattern| !is_saved(pattern))
        .map(|pattern| Override { pattern: pattern.clone(), criteria: Criteria::new().exact(true) });
    let overrides =
        policy.overrides.iter().cloned().chain(exact_names).map(|Override { pattern, criteria }| {
            let own_rule = criteria.rule.unwrap_or(rule);
            Override { pattern, criteria: criteria.restricted_to(own_rule) }
        });
    Policy {
        defaults: defaults.restricted_to(rule),
        overrides: overrides.collect(),
        pair_by: policy.pair_by,
        ..Policy::default()
    }
}

/// A key, and its value in TOML.
pub(super) type Setting = (&'static str, String);

fn quoted(text: &str) -> String {
    toml::Value::String(text.into()).to_string()
}

fn settings(leading: Setting, criteria: &Criteria) -> Vec<Setting> {
    let mut keys = vec![leading];
    keys.extend(criteria.rule.map(|rule| ("rule", quoted(&rule.to_string()))));
    keys.extend(criteria.preset.map(|preset| ("preset", quoted(&preset.to_string()))));
    keys.extend(criteria.thresholds.given().map(|(threshold, value)| (threshold.name(), exact(value))));
    keys.extend(criteria.equal_nan.map(|equal| ("equal-nan", equal.to_string())));
    keys.extend(criteria.region.as_deref().map(|region| ("region", quoted(region))));
    keys.extend(criteria.exact.map(|exact| ("exact", exact.to_string())));
    keys.extend(criteria.setup.given().into_iter().map(|(key, text)| (key, quoted(&text))));
    keys
}

/// What stands above the first override.
pub(super) fn top_settings(policy: &Policy) -> Vec<Setting> {
    let mut keys = settings(("version", VERSION.into()), &policy.defaults);
    if policy.pair_by != PairBy::Names {
        keys.insert(1, ("pair", quoted(&policy.pair_by.to_string())));
    }
    keys
}

pub(super) fn override_settings(Override { pattern, criteria }: &Override) -> Vec<Setting> {
    settings((if pattern.is_glob() { "match" } else { "name" }, quoted(&pattern.text)), criteria)
}

/// The comment of `criteria` follows the first setting, which says what the table is about.
fn write_table(out: &mut String, settings: &[Setting], criteria: &Criteria) {
    for (place, (key, value)) in settings.iter().enumerate() {
        _ = writeln!(out, "{key} = {value}");
        for line in criteria.comment.iter().filter(|_| place == 0).flat_map(|comment| comment.lines()) {
            _ = writeln!(out, "# {}", printable(line));
        }
    }
}

/// A file that judges as `policy` does, flags included.
pub(crate) fn to_text(policy: &Policy) -> String {
    let policy = as_saved(policy);
    let mut out = String::new();
    write_table(&mut out, &top_settings(&policy), &policy.defaults);
    for each in policy.overrides.iter() {
        out += "\n[[override]]\n";
        write_table(&mut out, &override_settings(each), &each.criteria);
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
    fn every_setting_reads_back_the_same() {
        let text = "version = 1\npair = 'order'\n[[override]]\nname = 'a'\nactual = 'b'\nreshape = [3, -1]\n\
                    permute = '1,0'\nslice = '::2, 1'\nmask = 'TRIL'\ntruth = 't.npy'\nbaseline = 'b.npz:x'\n\
                    logits = -1\naxes = ['row', 'column']\nprecision = 'tf32'";
        let policy = parse(text).unwrap();
        assert_eq!(policy.overrides[0].criteria.setup.given().len(), Setup::KEYS.len());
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
