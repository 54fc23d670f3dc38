//! The frame of every JSON report.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};

use crate::check::{ErrorEntry, Report, TensorReport};
use crate::engine::{Cause, DetailedReport};
use crate::text::is_unprintable;

#[derive(Serialize)]
pub(super) struct Document<'a, T> {
    schema: u32,
    passed: bool,
    entry: &'a Option<ErrorEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    causes: Option<&'a [Cause]>,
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

impl<'a, T: Serialize> Document<'a, T> {
    /// `extras` holds further fields for each tensor.
    pub fn new(report: &'a Report, extras: impl IntoIterator<Item = T>) -> Self {
        Self {
            schema: report.schema,
            passed: report.passed,
            entry: &report.entry,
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

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(
            &mut *out,
            TerminalSafe(PrettyFormatter::new()),
        ))?;
        writeln!(out)
    }

    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("reports have only text for keys");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl DetailedReport {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        Document { causes: self.causes.as_deref(), ..Document::new(&self.report, &self.extras) }.write(out)
    }
}
