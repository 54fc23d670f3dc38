//! Images inside tmux, which answers a query for itself and not for the terminal around it.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::choice::{Protocol, Refusal};

const FIELDS: &str = "#{client_termtype}|#{allow-passthrough}|#{client_termfeatures}";
/// The first kitty that has Unicode placeholders.
const LEAST_KITTY: [u32; 2] = [0, 28];
const START_UP: Duration = Duration::from_millis(400);
const NO_PASSTHROUGH: &str = "For real pixels, run `tmux set -g allow-passthrough on` and start again.";

/// What tmux knows of the terminal that is attached to it.
pub(super) struct Client {
    has_placeholders: bool,
    has_passthrough: bool,
    has_sixel: bool,
}

/// `name` is the terminal's own, such as `kitty(0.35.2)`.
fn has_placeholders(name: &str) -> bool {
    match name.strip_prefix("kitty(") {
        Some(version) => version.split('.').map_while(|number| number.parse::<u32>().ok()).ge(LEAST_KITTY),
        None => name.starts_with("ghostty"),
    }
}

fn display(format: &str) -> Option<String> {
    let output = Command::new("tmux").args(["display-message", "-p", format]).stdin(Stdio::null()).output();
    String::from_utf8(output.ok()?.stdout).ok()
}

impl Client {
    pub fn parse(fields: &str) -> Option<Self> {
        let [name, passthrough, features] = fields.trim_end().split('|').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            has_placeholders: has_placeholders(name),
            // Before 3.3 there is no such option, and tmux always passes through.
            has_passthrough: !matches!(passthrough, "0" | "off"),
            has_sixel: features.split(',').any(|feature| feature == "sixel"),
        })
    }

    /// Asks the tmux that this program runs in. One that has just started may not know its terminal's name yet.
    pub fn ask() -> Option<Self> {
        let mut fields = display(FIELDS)?;
        if fields.starts_with('|') {
            std::thread::sleep(START_UP);
            fields = display(FIELDS)?;
        }
        Self::parse(&fields)
    }

    /// `keeps_sixels` says whether tmux itself was built with them.
    pub fn protocol(
        &self,
        forced: Option<Protocol>,
        keeps_sixels: bool,
    ) -> Result<Option<Protocol>, Refusal> {
        let shows_sixels = keeps_sixels && self.has_sixel;
        match forced {
            None | Some(Protocol::Kitty) if self.has_placeholders && self.has_passthrough => {
                Ok(Some(Protocol::Kitty))
            }
            None | Some(Protocol::Sixel) if shows_sixels => Ok(Some(Protocol::Sixel)),
            None | Some(Protocol::Kitty) if self.has_placeholders => Err(NO_PASSTHROUGH),
            None => Ok(None),
            Some(Protocol::Kitty) => Err("Showing text: in tmux, kitty's images need kitty 0.28 or Ghostty."),
            Some(Protocol::Sixel) => {
                Err("Showing text: this tmux, or the terminal around it, has no sixels.")
            }
            Some(Protocol::Iterm2) => Err("Showing text: tmux cannot keep iTerm2's images."),
        }
    }
}

/// An escape sequence that tmux hands on to its terminal unread.
pub(super) fn passed_through(sequence: &str) -> String {
    format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_tmux_and_its_terminal_can_do_is_chosen() {
        let choice =
            |fields, forced, keeps_sixels| Client::parse(fields).unwrap().protocol(forced, keeps_sixels);
        for fields in ["kitty(0.28.0)|on|RGB\n", "kitty(1.2.0)|1|", "ghostty 1.1.3|all|", "kitty(0.41.1)||"] {
            assert_eq!(choice(fields, None, true), Ok(Some(Protocol::Kitty)), "{fields}");
        }
        assert_eq!(choice("kitty(0.41.1)|off|", None, true), Err(NO_PASSTHROUGH));
        assert_eq!(choice("kitty(0.26.5)|on|", None, true), Ok(None));
        assert_eq!(choice("XTerm(379)|off|RGB,sixel", None, true), Ok(Some(Protocol::Sixel)));
        assert_eq!(choice("XTerm(379)|off|RGB,sixel", None, false), Ok(None));
        for forced in [Protocol::Kitty, Protocol::Sixel, Protocol::Iterm2] {
            assert!(choice("XTerm(379)|on|RGB", Some(forced), true).is_err());
        }
    }
}
