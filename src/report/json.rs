//! The frame of every JSON report.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};
use serde_json::{Map, Value};

use crate::check::{ErrorEntry, Report, TensorReport};
use crate::engine::{Cause, DetailedReport};
use crate::rule::{Threshold, Thresholds};
use crate::spec::Recording;
use crate::tensor;
use crate::text::is_unprintable;

#[derive(Serialize)]
pub(super) struct Frame<'a, T> {
    schema: u32,
    passed: bool,
    entry: &'a Option<ErrorEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capture: Option<&'a Recording>,
    #[serde(skip_serializing_if = "Option::is_none")]
    causes: Option<Vec<Cause>>,
    tensors: Vec<Extended<'a, T>>,
    notes: &'a [String],
    left_out: &'a [String],
}

#[derive(Serialize)]
struct Extended<'a, T> {
    #[serde(flatten)]
    tensor: &'a TensorReport,
    #[serde(flatten)]
    extra: T,
}

/// Pretty JSON that also escapes the controls which JSON allows and a terminal would obey.
struct TerminalSafe(PrettyFormatter<'static>);

macro_rules! as_pretty {
    ($($method:ident($($argument:ident: $kind:ty)?)),*) => {
        $(fn $method<W: Write + ?Sized>(&mut self, out: &mut W $(, $argument: $kind)?) -> io::Result<()> {
            self.0.$method(out $(, $argument)?)
        })*
    };
}

impl Formatter for TerminalSafe {
    as_pretty!(
        begin_array(), end_array(), begin_array_value(first: bool), end_array_value(),
        begin_object(), end_object(), begin_object_key(first: bool), begin_object_value(), end_object_value()
    );

    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|&(_, c)| is_unprintable(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

impl<'a, T: Serialize> Frame<'a, T> {
    /// `extras` holds further fields for each tensor.
    pub fn new(report: &'a Report, extras: impl IntoIterator<Item = T>) -> Self {
        Self {
            schema: report.schema,
            passed: report.passed,
            entry: &report.entry,
            capture: report.recording.as_ref(),
            causes: None,
            tensors: report
                .tensors
                .iter()
                .zip(extras)
                .map(|(tensor, extra)| Extended { tensor, extra })
                .collect(),
            notes: &report.notes,
            left_out: &report.left_out,
        }
    }
}

fn write_json(report: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let formatter = TerminalSafe(PrettyFormatter::new());
    report.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, formatter))?;
    writeln!(out)
}

pub(super) fn to_json(report: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    write_json(report, &mut bytes).expect("reports have only text for keys");
    String::from_utf8(bytes).expect("JSON is text")
}

/// Thresholds under the names of their flags, so that they can all be given to `check`.
pub(super) fn threshold_values(thresholds: Thresholds) -> Map<String, Value> {
    let mut values = Map::new();
    for (threshold, value) in thresholds.given() {
        let value = match value {
            0.0 if threshold == Threshold::MaxMismatches => continue,
            _ if threshold.is_whole() => (value as u64).into(),
            // This spells out an infinite limit, as the rest of the JSON does.
            _ => serde_json::json!(tensor::Value::Float(value)),
        };
        values.insert(threshold.identifier(), value);
    }
    values
}

impl DetailedReport {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(&Frame { causes: self.causes(), ..Frame::new(&self.report, &self.extras) }, out)
    }
}
