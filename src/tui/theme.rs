//! Colours, for terminals with millions, with 256, and with none.
//!
//! Text keeps the terminal's own foreground and background, and accents are mid-tones, so that light
//! and dark themes both stay readable.

use ratatui::style::{Color, Style};

use crate::heatmap::palette::{Ramp, Rgb};
use crate::heatmap::picture::Shade;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Theme {
    TrueColour,
    Indexed,
    Mono,
}

/// The nearest colour of the 6×6×6 cube.
fn cube(colour: Rgb) -> u8 {
    let [red, green, blue] = colour.map(|level| if level < 48 { 0 } else { (level.max(75) - 35) / 40 });
    16 + 36 * red + 6 * green + blue
}

fn pick<T: Copy>(choices: &[T], level: f32) -> T {
    choices[((level * choices.len() as f32) as usize).min(choices.len() - 1)]
}

impl Theme {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        match variable("COLORTERM").as_str() {
            _ if !variable("NO_COLOR").is_empty() => Self::Mono,
            "truecolor" | "24bit" => Self::TrueColour,
            _ => Self::Indexed,
        }
    }

    fn ink(self, index: u8) -> Style {
        if self == Self::Mono { Style::new() } else { Style::new().fg(Color::Indexed(index)) }
    }

    pub fn dim(self) -> Style {
        self.ink(244)
    }

    pub fn border(self) -> Style {
        self.ink(241)
    }

    pub fn accent(self) -> Style {
        self.ink(33)
    }

    pub fn warning(self) -> Style {
        self.ink(172)
    }

    pub fn verdict(self, passed: bool) -> Style {
        self.ink(if passed { 36 } else { 203 })
    }

    /// The style of a figure, which is dimmed while a newer one is awaited.
    pub fn unless_stale(self, stale: bool, style: Style) -> Style {
        if stale { self.dim().dim() } else { style }
    }

    pub fn rgb(self, colour: Rgb) -> Color {
        match self {
            Self::TrueColour => Color::Rgb(colour[0], colour[1], colour[2]),
            Self::Indexed => Color::Indexed(cube(colour)),
            Self::Mono => Color::Reset,
        }
    }

    /// The cube has few dark colours, so there the ramps are chosen by hand.
    pub fn colour(self, shade: Shade) -> Option<Color> {
        let indices: &[u8] = match (self, shade) {
            (Self::Indexed, Shade::Level(Ramp::Matching, _)) => &[17, 24, 24, 25, 31, 67, 74, 110, 153],
            (Self::Indexed, Shade::Level(Ramp::Failing, _)) => &[130, 166, 202, 208, 214, 220, 221, 228],
            (Self::Indexed, Shade::Level(Ramp::Crowded, _)) => &[52, 94, 94, 130, 130, 172, 214, 221, 229],
            (Self::Indexed, Shade::Level(Ramp::Diverging, _)) => {
                &[189, 183, 141, 98, 54, 236, 22, 28, 71, 114, 194]
            }
            _ => return shade.colour().map(|colour| self.rgb(colour)),
        };
        let Shade::Level(_, level) = shade else { return None };
        Some(Color::Indexed(pick(indices, level)))
    }

    /// What stands for a shade without colour. Mismatches are blocks, and matches lighter marks.
    pub fn glyph(shade: Shade) -> char {
        match shade {
            Shade::Outside => ' ',
            Shade::Zero | Shade::Flip([false, false]) => '·',
            Shade::Level(Ramp::Failing | Ramp::Crowded, level) => pick(&['░', '▒', '▓', '█'], level),
            Shade::Level(Ramp::Diverging, level) => pick(&['═', '─', '-', '.', '+', '┼', '╬'], level),
            Shade::Level(_, level) => pick(&['.', ':', '-', '=', '*', '#'], level),
            Shade::Flip([true, false]) => '▼',
            Shade::Flip([false, true]) => '▲',
            Shade::Flip([true, true]) => '◆',
            Shade::NonFinite => '×',
            Shade::Stray => '!',
        }
    }
}
