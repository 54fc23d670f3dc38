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
}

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

    /// Text, where asking is no use. A multiplexer answers for itself and not for the terminal around
    /// it, and `NO_COLOR` rules pictures out.
    pub(in crate::tui) fn in_environment(self) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let is_set = |name| !variable(name).is_empty();
        let is_plain =
            ["tmux", "screen", "linux", "dumb"].iter().any(|name| variable("TERM").starts_with(name));
        let is_ruled_out = is_plain || ["TMUX", "STY", "ZELLIJ", "NO_COLOR"].into_iter().any(is_set);
        if self == Self::Auto && is_ruled_out { Self::Text } else { self }
    }
}

impl fmt::Display for Graphics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Kitty => "kitty",
            Self::Sixel => "sixel",
            Self::Iterm2 => "iterm2",
            Self::Text => "text",
        })
    }
}

impl FromStr for Graphics {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "kind of graphics", text)
    }
}
