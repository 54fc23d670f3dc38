//! The records of `closeup.h` and of Rust's `assert_close!`.
//!
//! Users keep old copies of both, so what version 1 has must go on working: this record, the events that the
//! header logs, the `CLOSEUP_` variables that both read, and the folders `draft`, `raised`, `settled` and
//! `processes`. A new field must be optional.

use serde::Deserialize;

use super::provenance::without_current_folder;
use super::record::{Member, Record, Side};
use crate::error::{Error, Result, bail};
use crate::spec::{Call, Language};
use crate::tensor::power_of_two;

/// Every version of the record starts so.
pub(super) const MARK: &[u8] = b"{\"native\":";
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    native: u32,
}

#[derive(Deserialize)]
struct NativeSide {
    dtype: String,
    shape: Vec<usize>,
    source: String,
}

#[derive(Deserialize)]
struct Native {
    run: usize,
    r#macro: String,
    file: String,
    line: u32,
    occurrence: u32,
    /// The Python test that started the process, after a key and a space.
    parent: Option<String>,
    googletest: Option<String>,
    /// What the caller calls its test or its case.
    name: Option<String>,
    failed: bool,
    shaken: u64,
    input_fraction_bits: Option<u8>,
    /// The header says what was checked in flags, and Rust in the keys of a tolerance file.
    flags: Option<String>,
    #[serde(default)]
    criteria: toml::Table,
    objection: Option<String>,
    template: Option<String>,
    expected: NativeSide,
    actual: NativeSide,
}

/// Flags such as `--rule none --max-nmse=1e-7 --no-equal-nan`, as the keys of a tolerance file.
fn keys_of(flags: &str) -> Result<toml::Table> {
    let mut keys = toml::Table::new();
    keys.insert("rule".into(), "standard".into());
    let mut words = flags.split([' ', '=']).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        let Some(key) = word.strip_prefix("--") else {
            bail!("`{flags}` is not a list of flags, such as --atol 1e-3");
        };
        match (words.next_if(|word| !word.starts_with("--")), key.strip_prefix("no-")) {
            (Some(value), _) => keys.insert(key.into(), value.into()),
            (None, Some(negated)) => keys.insert(negated.into(), false.into()),
            (None, None) => keys.insert(key.into(), true.into()),
        };
    }
    Ok(keys)
}

impl Native {
    fn call(&self) -> Call {
        let [actual, expected] = [&self.actual.source, &self.expected.source];
        let takes_tolerances = matches!(self.r#macro.as_str(), "EXPECT_CLOSE" | "ASSERT_CLOSE");
        let statement = format!("{}({actual}, {expected}, {{atol}}, {{rtol}});", self.r#macro);
        Call {
            language: if self.flags.is_some() { Language::Cpp } else { Language::Rust },
            template: self.template.clone().or(takes_tolerances.then_some(statement)),
            actual: Some(actual.clone()),
            expected: Some(expected.clone()),
            ..Call::default()
        }
    }

    fn into_record(self) -> Record {
        let call = self.call();
        let file = without_current_folder(&self.file);
        let parent = self.parent.as_ref().and_then(|parent| Some(parent.split_once(' ')?.1.to_string()));
        let is_of_googletest = self.googletest.is_some();
        let (test, case) = match parent.or(self.googletest) {
            Some(test) => (test, self.name),
            None => (self.name.unwrap_or(file.clone()), None),
        };
        let criteria = self.flags.as_deref().map_or(Ok(self.criteria), keys_of);
        let problem = criteria.as_ref().err().map(Error::to_string);
        let side = |NativeSide { dtype, shape, .. }| Side { dtype, shape, is_named: true };
        let member = Member {
            member: case,
            failed: Some(self.failed),
            objection: self.objection,
            criteria: criteria.unwrap_or_default(),
            call,
            sides: [side(self.expected), side(self.actual)],
        };
        Record {
            test,
            function: self.r#macro,
            file,
            line: self.line,
            helper: None,
            guess: false,
            occurrence: self.occurrence,
            run: self.run,
            seed: None,
            shaken: self.shaken,
            input_step: self.input_fraction_bits.map(|bits| power_of_two(-i32::from(bits))),
            failed: self.failed,
            members: vec![member],
            problem,
            is_of_googletest,
        }
    }
}

/// Reads the line that starts a record's file.
pub(super) fn parse(line: &[u8]) -> Result<Record> {
    // A compiler passes on whatever bytes a source file has.
    let line = String::from_utf8_lossy(line);
    let Versioned { native } = serde_json::from_str(&line).map_err(Error::new)?;
    if native > VERSION {
        bail!("it is from a newer closeup.h or closeup crate; upgrade closeup");
    }
    Ok(serde_json::from_str::<Native>(&line).map_err(Error::new)?.into_record())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rule::Threshold;

    /// As the first closeup.h wrote it. Never change this line.
    const VERSION_1: &str = r#"{"native":1,"run":3,"line":7,"occurrence":2,"failed":true,"shaken":1,"input_fraction_bits":7,"macro":"ASSERT_CLOSE","file":"a.cc","googletest":"Gemm.Tail","flags":"--atol 0.5 --rtol 0 --no-equal-nan","expected":{"shape":[2],"dtype":"f32","source":"ref"},"actual":{"shape":[2],"dtype":"bf16","source":"out"}}"#;

    #[test]
    fn the_first_version_is_read_and_a_later_one_is_refused() {
        let record = parse(VERSION_1.as_bytes()).unwrap();
        assert_eq!((record.test.as_str(), record.run, record.occurrence), ("Gemm.Tail", 3, 2));
        assert_eq!(record.input_step, Some(1.0 / 128.0));
        let criteria = record.members[0].criteria().unwrap();
        assert_eq!((criteria.thresholds[Threshold::Atol], criteria.equal_nan), (Some(0.5), Some(false)));
        assert_eq!(
            record.members[0].call.template.as_deref(),
            Some("ASSERT_CLOSE(out, ref, {atol}, {rtol});")
        );
        assert!(parse(b"{\"native\":2}").is_err_and(|error| error.to_string().contains("upgrade")));
    }

    #[test]
    fn flags_may_have_an_equals_sign_and_other_words_are_refused() {
        assert_eq!(
            keys_of(" --rule=none  --min-sqnr -3").unwrap(),
            toml::toml!(rule = "none" min-sqnr = "-3")
        );
        assert!(keys_of("nmse < 1e-7").is_err());
    }
}
