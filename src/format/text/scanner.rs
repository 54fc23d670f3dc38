//! Reads text of any size through a window, so that parsers can look ahead without holding a whole line.

use std::fmt::Display;
use std::io::Read;

use super::message::error_at;
use super::skipped_text::SkippedText;
use crate::error::{Error, Result};

/// Parsers can always see this far ahead, unless the text ends sooner. It is the limit for a word or a cell.
pub(super) const LOOKAHEAD: usize = 64 << 10;
/// This much more is read, so that what is left of the window is seldom moved.
const SPARE: usize = 3 * LOOKAHEAD;

pub(super) struct Scanner<'a> {
    reader: &'a mut dyn Read,
    window: Vec<u8>,
    at: usize,
    /// The bytes before the window.
    passed: u64,
    is_exhausted: bool,
    line: u64,
    pub skipped: SkippedText,
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether a comment runs from the start of `text` to the end of the line.
#[inline]
pub(super) fn is_comment(text: &[u8]) -> bool {
    /// A spreadsheet's errors, and a macro, which may hold an array.
    const NO_COMMENTS: [&str; 8] =
        ["#N/A", "#NUM!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NULL!", "#define "];
    match text {
        // Output that is pasted from an issue comes between Markdown's fences.
        [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => true,
        [b'#', ..] => !NO_COMMENTS.iter().any(|word| text.starts_with(word.as_bytes())),
        _ => false,
    }
}

impl<'a> Scanner<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Result<Self> {
        let skipped = SkippedText::default();
        let mut scanner =
            Self { reader, window: Vec::new(), at: 0, passed: 0, is_exhausted: false, line: 1, skipped };
        scanner.look_ahead(LOOKAHEAD)?;
        Ok(scanner)
    }

    #[inline]
    pub fn ahead(&self) -> &[u8] {
        &self.window[self.at..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.window.get(self.at).copied()
    }

    /// The rest of this line, as far as the lookahead goes.
    pub fn rest_of_line(&self) -> &[u8] {
        let ahead = &self.ahead()[..self.ahead().len().min(LOOKAHEAD)];
        ahead.split(|&byte| is_line_end(byte)).next().unwrap_or_default()
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn offset(&self) -> u64 {
        self.passed + self.at as u64
    }

    pub fn error(&self, problem: impl Display) -> Error {
        error_at(self.line, problem)
    }

    #[cold]
    fn refill(&mut self, window_len: usize) -> Result<()> {
        self.window.drain(..self.at);
        self.passed += self.at as u64;
        self.at = 0;
        let room = window_len - self.window.len();
        self.is_exhausted = self.reader.take(room as u64).read_to_end(&mut self.window)? < room;
        Ok(())
    }

    /// Makes sure that `len` bytes are [ahead](Self::ahead), unless the text ends sooner.
    #[inline]
    pub fn look_ahead(&mut self, len: usize) -> Result<()> {
        if self.window.len() - self.at < len && !self.is_exhausted {
            self.refill(len + SPARE)
        } else {
            Ok(())
        }
    }

    /// Moves past `count` whole lines, which take `len` bytes.
    pub fn skip_lines(&mut self, count: usize, len: usize) -> Result<()> {
        self.line += count as u64;
        self.advance(len)
    }

    /// Moves past `count` bytes, none of which ends a line.
    #[inline]
    pub fn advance(&mut self, count: usize) -> Result<()> {
        self.at += count;
        self.look_ahead(LOOKAHEAD)
    }

    /// Moves past one byte of any kind. A line ends with LF, CR LF or CR.
    #[inline]
    pub fn step(&mut self) -> Result<()> {
        match self.ahead() {
            [] => return Ok(()),
            [b'\r', b'\n', ..] => {}
            [b'\r' | b'\n', ..] => self.line += 1,
            _ => {}
        }
        self.advance(1)
    }

    /// Moves past `byte`, if it comes next.
    #[inline]
    pub fn take(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.step()?;
        }
        Ok(is_next)
    }

    #[inline]
    pub fn skip_while(&mut self, mut is_skipped: impl FnMut(u8) -> bool) -> Result<()> {
        while self.peek().is_some_and(&mut is_skipped) {
            self.step()?;
        }
        Ok(())
    }

    /// Moves to the start of the next line.
    pub fn skip_line(&mut self) -> Result<()> {
        self.skip_while(|byte| !is_line_end(byte))?;
        self.take(b'\r')?;
        self.take(b'\n')?;
        Ok(())
    }

    pub fn is_at_comment(&self) -> bool {
        is_comment(self.ahead())
    }

    /// Moves past the comment that comes next, of either kind, and keeps account of its numbers.
    pub fn skip_comment(&mut self) -> Result<()> {
        if self.ahead().starts_with(b"/*") {
            return self.skip_block_comment();
        }
        let comment = self.rest_of_line().to_vec();
        self.skipped.add_comment(self.line, &comment);
        self.skip_line()
    }

    /// Moves past whitespace and comments.
    #[inline]
    pub fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace())?;
            if !self.is_at_comment() && !self.ahead().starts_with(b"/*") {
                return Ok(());
            }
            self.skip_comment()?;
        }
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        let first_line = self.line;
        let mut comment = Vec::new();
        self.advance(2)?;
        while !self.ahead().starts_with(b"*/") {
            let byte = self.peek().ok_or_else(|| error_at(first_line, "the comment is never closed"))?;
            if comment.len() < LOOKAHEAD {
                comment.push(if is_line_end(byte) { b' ' } else { byte });
            }
            self.step()?;
        }
        self.skipped.add_comment(first_line, &comment);
        self.advance(2)
    }
}
