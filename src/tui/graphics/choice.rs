//! How pictures reach the terminal.

use std::fmt;
use std::str::FromStr;

use crate::choice::by_name;
use crate::error::Error;

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Graphics {
    /// Whatever the terminal says that it has.
    #[default]
    Auto,
    Kitty,
    Sixel,
    Iterm2,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tui) enum Protocol {
    Kitty,
    Sixel,
    Iterm2,
}

/// A terminal's way of showing images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tui) struct Pixels {
    pub protocol: Protocol,
    /// A cell's height and width.
    pub cell: [usize; 2],
    /// Whether a multiplexer stands before the terminal.
    pub is_multiplexed: bool,
}

impl Pixels {
    /// Whether images lie over the text. Otherwise they are part of their cells.
    pub fn are_overlaid(self) -> bool {
        self.protocol == Protocol::Kitty && !self.is_multiplexed
    }
}

/// Why the screen shows text where the user may expect images.
pub(in crate::tui) type Refusal = &'static str;

impl Graphics {
    pub const ALL: &[Self] = &[Self::Auto, Self::Kitty, Self::Sixel, Self::Iterm2, Self::Text];

    pub(in crate::tui) fn forced(self) -> Option<Protocol> {
        match self {
            Self::Kitty => Some(Protocol::Kitty),
            Self::Sixel => Some(Protocol::Sixel),
            Self::Iterm2 => Some(Protocol::Iterm2),
            Self::Auto | Self::Text => None,
        }
    }
}

impl fmt::Display for Graphics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Graphics {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "kind of graphics", text)
    }
}
