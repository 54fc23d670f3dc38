//! Colour in a terminal's text.

use std::fmt::Display;

/// Whether to colour. The colours are ANSI's own, which every theme keeps readable.
#[derive(Clone, Copy)]
pub(crate) struct Ink(pub bool);

/// ANSI's codes for each style.
const BOLD: &str = "1";
const FAINT: &str = "2";
const BOLD_RED: &str = "1;31";
const BOLD_GREEN: &str = "1;32";
const BOLD_YELLOW: &str = "1;33";

impl Ink {
    pub const COLOURED: Self = Self(true);
    pub const PLAIN: Self = Self(false);

    fn paint(self, code: &str, text: impl Display) -> String {
        if self.0 { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_string() }
    }

    pub fn verdict(self, passed: bool, text: impl Display) -> String {
        self.paint(if passed { BOLD_GREEN } else { BOLD_RED }, text)
    }

    pub fn strong(self, text: impl Display) -> String {
        self.paint(BOLD, text)
    }

    pub fn faint(self, text: impl Display) -> String {
        self.paint(FAINT, text)
    }

    pub fn warning(self, text: impl Display) -> String {
        self.paint(BOLD_YELLOW, text)
    }
}
