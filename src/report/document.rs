//! What a report says, apart from how it is printed. Every string in it may come from a user's file.

use std::fmt::Write;
use std::io;

use super::ink::Ink;
use crate::text::{joined, printable};

/// The column of labels, which holds the longest of them.
const LABEL_WIDTH: usize = 10;

#[derive(Clone, Copy)]
enum Tone {
    Plain,
    Warning,
    Verdict { is_good: bool },
}

enum Block {
    Title(String),
    Line(String),
    StrongLine(String),
    /// Starts what is said of one tensor or test.
    Heading {
        passed: Option<bool>,
        name: String,
        remark: String,
    },
    /// Without a label, it continues the item before it.
    Item {
        tone: Tone,
        label: String,
        text: String,
    },
    Code {
        label: &'static str,
        code: String,
    },
    /// The first row holds the titles.
    Table(Vec<Vec<String>>),
}

#[derive(Default)]
pub(super) struct Document(Vec<Block>);

impl Document {
    pub fn title(&mut self, text: impl Into<String>) {
        self.0.push(Block::Title(text.into()));
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.0.push(Block::Line(text.into()));
    }

    pub fn strong_line(&mut self, text: impl Into<String>) {
        self.0.push(Block::StrongLine(text.into()));
    }

    pub fn heading(&mut self, passed: Option<bool>, name: &str, remark: String) {
        self.0.push(Block::Heading { passed, name: name.into(), remark });
    }

    pub fn item(&mut self, label: &str, text: impl Into<String>) {
        self.0.push(Block::Item { tone: Tone::Plain, label: label.into(), text: text.into() });
    }

    pub fn warning(&mut self, text: String) {
        self.0.push(Block::Item { tone: Tone::Warning, label: "warning".into(), text });
    }

    /// An item whose label has the colour of a verdict.
    pub fn verdict(&mut self, is_good: bool, label: &str, text: impl Into<String>) {
        self.0.push(Block::Item { tone: Tone::Verdict { is_good }, label: label.into(), text: text.into() });
    }

    pub fn code(&mut self, label: &'static str, code: impl Into<String>) {
        self.0.push(Block::Code { label, code: code.into() });
    }

    /// A table without rows is left out.
    pub fn table<const N: usize>(&mut self, titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let rows: Vec<_> = [titles.map(String::from)].into_iter().chain(rows).map(Vec::from).collect();
        if rows.len() > 1 {
            self.0.push(Block::Table(rows));
        }
    }

    pub fn to_text(&self, ink: Ink) -> String {
        let mut out = String::new();
        self.0.iter().for_each(|block| block.write_text(&mut out, ink));
        out
    }

    /// Writes what it holds and forgets that, so that a long report is never whole in memory.
    pub fn flush_text(&mut self, out: &mut dyn io::Write, ink: Ink) -> io::Result<()> {
        out.write_all(std::mem::take(self).to_text(ink).as_bytes())
    }

    pub fn to_markdown(&self) -> String {
        let mut out = String::new();
        for blocks in self.0.chunk_by(|earlier, later| earlier.is_item() && later.is_item()) {
            if !out.is_empty() {
                out.push('\n');
            }
            blocks.iter().for_each(|block| block.write_markdown(&mut out));
        }
        out
    }
}

/// The columns of a table in text. They grow to fit, so that a long table can be written in pieces.
#[derive(Default)]
pub(super) struct Columns {
    widths: Vec<usize>,
}

impl Columns {
    pub fn write(&mut self, out: &mut String, rows: &[impl AsRef<[String]>]) {
        for row in rows.iter().map(AsRef::as_ref) {
            self.widths.resize(row.len(), 0);
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        for row in rows {
            out.push_str("  ");
            for (cell, width) in row.as_ref().iter().zip(&self.widths) {
                out.extend(["  ", cell]);
                out.extend(std::iter::repeat_n(' ', width - cell.chars().count()));
            }
            out.truncate(out.trim_end().len());
            out.push('\n');
        }
    }
}

fn write_item(out: &mut String, ink: Ink, tone: Tone, label: &str, text: &str) {
    let label = format_args!("{label:<LABEL_WIDTH$}");
    let label = match tone {
        Tone::Plain => ink.faint(label),
        Tone::Warning => ink.warning(label),
        Tone::Verdict { is_good } => ink.verdict(is_good, label),
    };
    _ = writeln!(out, "  {label} {}", printable(text));
}

/// Text that no Markdown renderer will take for markup, a link or a mention.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for c in printable(text).chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            // A zero-width space breaks up a mention here, and a link below.
            '@' => out.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '>' | '!' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out.replace("://", ":&#8203;//")
}

fn write_markdown_table(out: &mut String, rows: &[Vec<String>]) {
    for (nth, row) in rows.iter().enumerate() {
        _ = writeln!(out, "| {} |", joined(row.iter().map(|cell| escaped(cell)), " | "));
        if nth == 0 {
            _ = writeln!(out, "|{}", " --- |".repeat(row.len()));
        }
    }
}

impl Block {
    fn is_item(&self) -> bool {
        matches!(self, Self::Item { .. })
    }

    fn write_text(&self, out: &mut String, ink: Ink) {
        match self {
            Self::Line(text) => _ = writeln!(out, "{}", printable(text)),
            Self::Title(text) | Self::StrongLine(text) => {
                _ = writeln!(out, "{}", ink.strong(printable(text)))
            }
            Self::Heading { passed, name, remark } => {
                if let Some(passed) = *passed {
                    _ = write!(
                        out,
                        "{}  ",
                        ink.verdict(passed, if passed { "MATCHED  " } else { "UNMATCHED" })
                    );
                }
                _ = writeln!(out, "{}  {}", ink.strong(printable(name)), printable(remark));
            }
            Self::Item { tone, label, text } => write_item(out, ink, *tone, label, text),
            Self::Code { label, code } => write_item(out, ink, Tone::Plain, label, code),
            Self::Table(rows) => {
                let printable_row = |row: &Vec<String>| row.iter().map(|cell| printable(cell)).collect();
                Columns::default().write(out, &rows.iter().map(printable_row).collect::<Vec<Vec<_>>>());
            }
        }
    }

    fn write_markdown(&self, out: &mut String) {
        match self {
            Self::Title(text) => _ = writeln!(out, "## {}", escaped(text)),
            Self::Line(text) => _ = writeln!(out, "{}", escaped(text)),
            Self::StrongLine(text) => _ = writeln!(out, "**{}**", escaped(text)),
            Self::Heading { name, remark, .. } => {
                _ = writeln!(out, "### {}\n\n{}", escaped(name), escaped(remark));
            }
            Self::Item { label, text, .. } if label.is_empty() => _ = writeln!(out, "  {}", escaped(text)),
            Self::Item { label, text, .. } => {
                _ = writeln!(out, "- **{}:** {}", escaped(label.trim().trim_end_matches(':')), escaped(text));
            }
            Self::Code { code, .. } => {
                let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                let fence = "`".repeat(3.max(longest + 1));
                _ = writeln!(out, "{fence}\n{}\n{fence}", printable(code));
            }
            Self::Table(rows) => write_markdown_table(out, rows),
        }
    }
}
