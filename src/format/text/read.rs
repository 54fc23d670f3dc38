//! From a text file to its members.

use std::io::{BufReader, Read};
use std::sync::Arc;

use super::document::Document;
use super::mentions::{self, Setting};
use super::scanner::{LOOKAHEAD, Scanner};
use super::skipped_text::SkippedText;
use super::{members, number, polygraphy, trtexec};
use crate::error::{Error, Result, bail};
use crate::format::contents::{Contents, place};
use crate::format::definition::has_ending;
use crate::format::skipped::{Skipped, SkippedKind};
use crate::format::spill::{Spill, Spool};
use crate::tensor::InputFile;

/// Endings that promise text. Such a file is never taken for raw bytes.
pub(in crate::format) const ENDINGS: &[&str] = &[".txt", ".csv", ".tsv", ".json"];

/// Endings that promise a table or a structure, so that any number in the file is data.
const DATA_ENDINGS: &[&str] = &[".csv", ".tsv", ".json"];
/// What test runners and assertions print.
const LOG_MARKS: [&str; 7] = [
    "AssertionError",
    "Mismatched elements",
    "Traceback (most recent call last)",
    "test session starts",
    "[ RUN      ]",
    "[  FAILED  ]",
    "panicked at",
];
const ESCAPE: u8 = 0x1b;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// The decoder for the UTF-16 that Windows tools write, if `head` starts with its mark.
fn utf16_order(head: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match head {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn as_utf8(file: &InputFile, spill: &Arc<Spill>) -> Result<InputFile> {
    let Some(unit_from) = utf16_order(&file.head(2)?) else { return Ok(file.clone()) };
    let mut spool = Spool::new(spill);
    file.with(|reader| {
        let mut reader = BufReader::new(reader);
        for _ in 0..file.len() / 2 {
            let mut unit = [0; 2];
            reader.read_exact(&mut unit)?;
            // Surrogates spell no part of a number.
            let character = char::from_u32(unit_from(unit).into()).unwrap_or(char::REPLACEMENT_CHARACTER);
            spool.push(character.encode_utf8(&mut [0; 4]).as_bytes())?;
        }
        Ok(())
    })?;
    spool.into_file(file.path())
}

fn is_binary(byte: u8) -> bool {
    byte.is_ascii_control() && !byte.is_ascii_whitespace() && byte != ESCAPE
}

/// The start of the file, if that is text.
fn head_as_text(file: &InputFile) -> Result<Option<String>> {
    let head = file.head(LOOKAHEAD)?;
    let text = match utf16_order(&head) {
        Some(unit_from) => {
            String::from_utf16_lossy(&head.as_chunks().0.iter().copied().map(unit_from).collect::<Vec<_>>())
        }
        None => String::from_utf8_lossy(&head).into_owned(),
    };
    // A title may be in another encoding, but bytes that are mostly not ASCII are data.
    let is_mostly_ascii = 4 * text.chars().filter(char::is_ascii).count() >= 3 * text.chars().count();
    Ok((is_mostly_ascii && !text.bytes().any(is_binary)).then_some(text))
}

pub(in crate::format) fn looks_like_text(file: &InputFile) -> Result<bool> {
    Ok(head_as_text(file)?.is_some())
}

/// Whether the file starts like text that has a number in it.
pub(in crate::format) fn looks_like_numbers(file: &InputFile) -> Result<bool> {
    let Some(text) = head_as_text(file)? else { return Ok(false) };
    let mut words = text.split(|c: char| c.is_whitespace() || "\u{feff},;:=|\"[]{}()".contains(c));
    Ok(words.any(|word| number::parse(word.as_bytes()).is_some() || word == polygraphy::CLASS))
}

/// Refuses the log of a test run, which is often the first thing that people have at hand.
pub(crate) fn refuse_log(file: &InputFile) -> Result<()> {
    // A runner sums up its failures at the end.
    let tail_len = file.len().min(LOOKAHEAD as u64);
    let ends = [file.head(LOOKAHEAD)?, file.bytes(file.len() - tail_len, tail_len as usize)?].concat();
    let text = String::from_utf8_lossy(&ends);
    if LOG_MARKS.iter().any(|mark| text.contains(mark)) {
        bail!(
            "a test's log holds too little to compare: only some of the values, with few digits; \
             run the test again as `closeup capture -- COMMAND`, such as `closeup capture -- pytest`"
        );
    }
    Ok(())
}

fn with_scanner<T>(file: &InputFile, read: impl FnOnce(Scanner) -> Result<T>) -> Result<T> {
    file.with(|reader| {
        let mut scanner = Scanner::new(reader)?;
        if scanner.ahead().starts_with(UTF8_MARK) {
            scanner.advance(UTF8_MARK.len())?;
        }
        read(scanner)
    })
}

/// Accounts for a text file in a folder that is not read as arrays. `refusal` is the reader's, if the file's
/// name says that it may be a dump. A log or a source file is not even tried.
pub(in crate::format) fn skip(
    file: &InputFile,
    refusal: Option<Error>,
    spill: &Arc<Spill>,
) -> Result<Vec<Skipped>> {
    let mut skipped = SkippedText::default();
    let mut is_elided = false;
    let mut is_binary = false;
    // In a log or a source file, numbers beside each other are mostly a date or a table of timings.
    let setting_of =
        |setting| if refusal.is_some() || setting == Setting::Array { setting } else { Setting::Alone };
    with_scanner(&as_utf8(file, spill)?, |mut scanner| {
        while scanner.peek().is_some() {
            let line = scanner.rest_of_line();
            skipped.add(scanner.line(), line, setting_of);
            is_elided |= number::has_ellipsis(line) && mentions::strongest(line) >= Some(Setting::Row);
            is_binary |= line.contains(&0);
            if line.is_empty() { scanner.step()? } else { scanner.advance(line.len())? }
        }
        Ok(())
    })?;

    let least_data = if has_ending(file.path(), DATA_ENDINGS) { Setting::Alone } else { Setting::Row };
    let Some(refusal) = refusal.filter(|_| is_binary || skipped.strongest() >= Some(least_data)) else {
        return Ok(skipped.parts(file).collect());
    };
    let part = Skipped::new(SkippedKind::Data, "", place(file, ""), refusal);
    // Equal text does not show that the elements which it leaves out are equal.
    Ok(vec![if is_elided { part } else { part.with_bytes_of(file) }])
}

fn read_arrays(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let mut document = Document::default();
    let skipped = with_scanner(file, |mut scanner| {
        if scanner.rest_of_line().contains(&0) {
            bail!("named as text, but it holds other bytes; name it .bin to read it as raw bytes");
        }
        document.read(&mut scanner, spill)?;
        Ok(scanner.skipped)
    })?;

    let root = document.take_root()?;
    let mut contents = match trtexec::read(file, &root)? {
        Some(contents) => contents,
        None if polygraphy::recognises(&root) => polygraphy::read(file, &root, spill)?,
        // In the two formats above, strings are syntax.
        None => {
            let mut contents = members::gather(file, root, spill)?;
            contents.skipped.extend(skipped.parts(file));
            contents
        }
    };
    contents.note_skipped(file.path(), "titles and headers", &document.titles);
    contents.notes.extend(document.notes.iter().map(|note| format!("{}: {note}", file.path().display())));
    Ok(contents)
}

pub(in crate::format) fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let file = &as_utf8(file, spill)?;
    refuse_log(file)?;
    read_arrays(file, spill)
}
