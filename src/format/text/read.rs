//! From a text file to its members.

use std::io::{BufReader, Read};
use std::sync::Arc;

use super::document::Document;
use super::scanner::{LOOKAHEAD, Scanner, quoted};
use super::{lookahead, members, number, polygraphy, trtexec};
use crate::error::{Result, bail};
use crate::format::contents::{Contents, Member};
use crate::format::spill::{Spill, Spool};
use crate::tensor::InputFile;

/// Endings that promise text. Such a file is never taken for raw bytes.
pub(in crate::format) const ENDINGS: &[&str] = &[".txt", ".csv", ".tsv", ".json"];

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
    byte.is_ascii_control() && !byte.is_ascii_whitespace()
}

/// Whether the file starts like text that has a number in it.
pub(in crate::format) fn looks_like_numbers(file: &InputFile) -> Result<bool> {
    let head = file.head(LOOKAHEAD)?;
    let text = match utf16_order(&head) {
        Some(unit_from) => {
            String::from_utf16_lossy(&head.as_chunks().0.iter().copied().map(unit_from).collect::<Vec<_>>())
        }
        None => String::from_utf8_lossy(&head).into_owned(),
    };
    // A title may be in another encoding, but bytes that are mostly not ASCII are data.
    let is_mostly_ascii = 4 * text.chars().filter(char::is_ascii).count() > 3 * text.chars().count();
    let mut words = text.split(|c: char| c.is_whitespace() || "\u{feff},;:=|\"[]{}()".contains(c));
    let has_number = words.any(|word| number::parse(word.as_bytes()).is_some() || word == polygraphy::CLASS);
    Ok(is_mostly_ascii && has_number && !text.bytes().any(is_binary))
}

/// Whether a line that was skipped gives a value, as `loss: 0.5` does and `Layer 3` does not.
fn states_a_number(line: &[u8]) -> bool {
    let mut values = line.split(|byte| b":=".contains(byte)).skip(1);
    values.any(|value| number::parse(lookahead::word(value.trim_ascii_start())).is_some())
}

/// Notes what was skipped around the numbers. A title that gives a value counts as left out.
fn note_titles(document: &Document, file: &InputFile, contents: &mut Contents) {
    for title in document.titles.iter().filter(|title| states_a_number(&title.text)) {
        contents.leave_out(file, "", format_args!("line {}, {}", title.line, quoted(&title.text)));
    }
    let mut skipped: Vec<_> = document.titles.iter().map(|title| quoted(&title.text)).collect();
    if document.has_index {
        skipped.push("the first column, which counts the rows".into());
    }
    contents.note_skipped(file.path(), "titles and headers (numbers pair by position)", &skipped);
}

/// A file whose data is damaged gives one member, which holds the error. Other text is an error itself.
pub(in crate::format) fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let file = &as_utf8(file, spill)?;
    let mut document = Document::default();
    let outcome = file.with(|reader| {
        let mut scanner = Scanner::new(reader)?;
        if scanner.rest_of_line().contains(&0) {
            bail!("named as text, but it holds other bytes; name it .bin to read it as raw bytes");
        }
        if scanner.ahead().starts_with(UTF8_MARK) {
            scanner.advance(UTF8_MARK.len())?;
        }
        document.read(&mut scanner, spill)
    });
    match outcome {
        Err(error) if document.has_data => {
            return Ok(Contents { members: vec![Member::of(file, "", Err(error))], ..Contents::default() });
        }
        outcome => outcome?,
    }

    let root = document.take_root()?;
    let mut contents = match trtexec::read(file, &root)? {
        Some(contents) => contents,
        None if polygraphy::recognises(&root) => polygraphy::read(file, &root, spill)?,
        None => members::gather(file, root, spill)?,
    };
    note_titles(&document, file, &mut contents);
    Ok(contents)
}
