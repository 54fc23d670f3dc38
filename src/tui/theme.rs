//! Colours, for terminals with millions, with 256, and with none.
//!
//! Text keeps the terminal's own foreground and background, and accents are mid-tones, so that light
//! and dark themes both stay readable.

use ratatui::style::{Color, Style};

use crate::analysis::diagnosis::Nature;
use crate::heatmap::palette::{Ink, Ramp, Rgb, Shade, TOP_LEVEL};
use crate::spec::Answer;

/// Ten times the brightness from which black text reads better than white.
const LIGHT: u32 = 1250;
/// The accents, as indices among the 256 colours.
const GREY: u8 = 244;
const DARK_GREY: u8 = 241;
const BLUE: u8 = 33;
const AMBER: u8 = 172;
const GREEN: u8 = 36;
const RED: u8 = 203;
/// These two are the same in every theme, unlike the first sixteen colours.
const BLACK: u8 = 16;
const WHITE: u8 = 231;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Theme {
    TrueColour,
    Indexed,
    Mono,
}

/// The nearest colour of the 6×6×6 cube, which starts at index 16. Its levels are 0, 95, and then 40 apart.
fn cube(colour: Rgb) -> u8 {
    let [red, green, blue] = colour.map(|level| if level < 48 { 0 } else { (level.max(75) - 35) / 40 });
    16 + 36 * red + 6 * green + blue
}

fn pick<T: Copy>(choices: &[T], level: u8) -> T {
    choices[usize::from(level) * choices.len() / (usize::from(TOP_LEVEL) + 1)]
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

    fn indexed(self, index: u8) -> Style {
        if self == Self::Mono { Style::new() } else { Style::new().fg(Color::Indexed(index)) }
    }

    pub fn dim(self) -> Style {
        self.indexed(GREY)
    }

    pub fn border(self) -> Style {
        self.indexed(DARK_GREY)
    }

    pub fn accent(self) -> Style {
        self.indexed(BLUE)
    }

    pub fn warning(self) -> Style {
        self.indexed(AMBER)
    }

    pub fn verdict(self, passed: bool) -> Style {
        self.indexed(if passed { GREEN } else { RED })
    }

    pub fn nature(self, nature: Nature) -> Style {
        match nature {
            Nature::Systematic => self.verdict(false),
            Nature::Noise => self.verdict(true),
            Nature::Unknown => self.warning(),
        }
    }

    pub fn answer(self, answer: Answer) -> Style {
        match answer {
            Answer::Bug | Answer::Race => self.verdict(false),
            Answer::Noise => self.verdict(true),
            Answer::Lossy | Answer::Fragile | Answer::Unknown => self.warning(),
        }
    }

    /// The style of a chart's marks. The brightest is the terminal's own, to show on a light theme too.
    pub fn ink(self, ink: Ink) -> Style {
        if ink == Ink::Bright { Style::new() } else { Style::new().fg(self.rgb(ink.colour())) }
    }

    /// The style of text that stands on a shade.
    pub fn over(self, shade: Shade) -> Style {
        if self == Self::Mono {
            return Style::reset();
        }
        let (Some(colour), Some([red, green, blue])) = (self.colour(shade), shade.colour()) else {
            return Style::reset();
        };
        let is_light = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue) > LIGHT;
        Style::reset().bg(colour).fg(Color::Indexed(if is_light { BLACK } else { WHITE }))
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
            (Self::Indexed, Shade::Level(Ramp::Heat, _)) => {
                &[17, 53, 54, 90, 126, 162, 168, 204, 209, 216, 223, 229]
            }
            (Self::Indexed, Shade::Level(Ramp::Muted, _)) => &[52, 88, 94, 130, 136],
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
            Shade::Blank | Shade::Outside => ' ',
            Shade::Masked => '╱',
            Shade::Ink(_) => 'o',
            Shade::Zero | Shade::Flip([false, false]) => '·',
            Shade::Level(Ramp::Failing | Ramp::Heat | Ramp::Muted, level) => {
                pick(&['░', '▒', '▓', '█'], level)
            }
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
