//! Asks the terminal whether it shows images.
//!
//! The screen does not wait for the answer. Until it is in, the terminal is read here and not by
//! crossterm, which would drop some replies and take the others for keys.

use std::fs::File;
use std::io::{IsTerminal, stdin};
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyModifiers};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::choice::{Pixels, Protocol, Refusal};
use super::early_input::event_of;
use super::host::{Host, Probe};
use super::tmux::Client;

/// Long enough for a terminal that is still starting up, at the far end of a slow link.
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest pause within a reply.
const REPLY_PAUSE: Duration = Duration::from_millis(250);
/// The bytes of one sequence come together, so an Escape with nothing after it for this long is the key.
const ESCAPE_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_REPLY: usize = 256;
/// A picture with two ramps needs this many.
const LEAST_SIXEL_COLOURS: usize = 96;
/// For a terminal that does not tell.
const USUAL_CELL: [usize; 2] = [20, 10];
const ESCAPE: u8 = 0x1b;
/// The device attribute of a terminal that shows sixels.
const SIXEL_ATTRIBUTE: usize = 4;
const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

#[derive(Default)]
struct Replies {
    has_kitty: bool,
    has_sixel: bool,
    sixel_colours: Option<usize>,
    name: String,
    cell: Option<[usize; 2]>,
    is_complete: bool,
}

fn plausible(cell: [usize; 2]) -> Option<[usize; 2]> {
    cell.iter().all(|side| (4..=128).contains(side)).then_some(cell)
}

/// A cell's height and width, from the size of the window.
pub(in crate::tui) fn measured_cell() -> Option<[usize; 2]> {
    let size = crossterm::terminal::window_size().ok()?;
    plausible([size.height.checked_div(size.rows)?.into(), size.width.checked_div(size.columns)?.into()])
}

impl Replies {
    /// Returns whether the sequence was a reply.
    fn take(&mut self, sequence: &str) -> bool {
        let numbers = |prefix, end| -> Option<Vec<usize>> {
            let list = sequence.strip_prefix(prefix)?.strip_suffix(end)?;
            Some(list.split(';').filter_map(|number| number.parse().ok()).collect())
        };
        if let Some(reply) = sequence.strip_prefix("\x1b_G") {
            self.has_kitty = reply.contains(";OK");
        } else if let Some(name) = sequence.strip_prefix("\x1bP>|") {
            self.name = name.to_lowercase();
        } else if let Some(&[height, width]) = numbers("\x1b[6;", 't').as_deref() {
            self.cell = plausible([height, width]);
        } else if let Some(&[0, colours]) = numbers("\x1b[?1;", 'S').as_deref() {
            self.sixel_colours = Some(colours);
        } else if let Some(attributes) = numbers("\x1b[?", 'c') {
            // The first number is the terminal's class.
            self.has_sixel = attributes.iter().skip(1).any(|&attribute| attribute == SIXEL_ATTRIBUTE);
            self.is_complete = true;
        } else {
            return false;
        }
        true
    }

    fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.name.starts_with(name))
    }

    fn protocol_of_terminal(&self, knows_cell: bool) -> Option<Protocol> {
        let has_colours = self.sixel_colours.is_none_or(|colours| colours >= LEAST_SIXEL_COLOURS);
        match self.has_kitty {
            _ if self.is_named(&["iterm2", "wezterm"]) => Some(Protocol::Iterm2),
            true => Some(Protocol::Kitty),
            // The other two are scaled to their cells. Sixels are not, so they need the true size.
            false => (self.has_sixel && has_colours && knows_cell).then_some(Protocol::Sixel),
        }
    }

    /// Where the terminal around a multiplexer is unknown, the user's word is taken for it.
    fn protocol_of_multiplexer(&self, forced: Option<Protocol>) -> Result<Option<Protocol>, Refusal> {
        match forced {
            None => Ok(None),
            Some(Protocol::Kitty) if self.is_named(&["tmux"]) => Ok(forced),
            Some(Protocol::Sixel) if self.has_sixel => Ok(forced),
            Some(_) => Err("Showing text: this multiplexer cannot keep such images."),
        }
    }

    fn pixels(&self, probe: Probe, measured_cell: Option<[usize; 2]>) -> Result<Option<Pixels>, Refusal> {
        let cell = self.cell.or(measured_cell);
        let forced = probe.graphics.forced();
        let is_tmux = self.is_named(&["tmux"]);
        let is_multiplexed = is_tmux || probe.host != Host::Terminal;
        let client = (is_tmux && probe.host == Host::Tmux).then(Client::ask).flatten();
        let protocol = match client {
            Some(client) => client.protocol(forced, self.has_sixel && cell.is_some())?,
            None if is_multiplexed => self.protocol_of_multiplexer(forced)?,
            None => forced.or(self.protocol_of_terminal(cell.is_some())),
        };
        Ok(protocol.map(|protocol| Pixels { protocol, cell: cell.unwrap_or(USUAL_CELL), is_multiplexed }))
    }
}

/// The next byte, unless `wait` runs out.
fn next_byte(terminal: &OwnedFd, wait: Duration) -> Option<u8> {
    let timeout = Timespec::try_from(wait).ok()?;
    let mut waited = [PollFd::new(terminal, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut waited, Some(&timeout))).ok()?;
    let mut byte = [0];
    let is_ready = waited[0].revents().contains(PollFlags::IN);
    (is_ready && rustix::io::read(terminal, &mut byte) == Ok(1)).then_some(byte[0])
}

/// Whether the bytes make a whole escape sequence, or a whole character of UTF-8.
fn is_whole(sequence: &[u8]) -> bool {
    match sequence {
        [ESCAPE, b'[', .., last] => (b'@'..=b'~').contains(last),
        [ESCAPE, b'_' | b'P', rest @ ..] => rest.ends_with(b"\x1b\\"),
        [ESCAPE] | [ESCAPE, b'[' | b'O'] => false,
        _ => str::from_utf8(sequence).is_ok() || sequence.len() >= 4,
    }
}

/// One character, or one escape sequence.
fn next_sequence(terminal: &OwnedFd, deadline: Instant) -> Option<String> {
    let mut bytes = vec![next_byte(terminal, deadline.saturating_duration_since(Instant::now()))?];
    while !is_whole(&bytes) && bytes.len() < LONGEST_REPLY {
        let pause = if bytes.len() == 1 { ESCAPE_PAUSE } else { REPLY_PAUSE };
        let Some(byte) = next_byte(terminal, pause) else {
            break;
        };
        bytes.push(byte);
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads the replies to the probe's query, and hands on what is typed meanwhile.
pub(in crate::tui) fn read_replies(
    probe: Probe,
    mut hand_on: impl FnMut(Event),
) -> Result<Option<Pixels>, Refusal> {
    let terminal = match stdin().is_terminal() {
        true => stdin().as_fd().try_clone_to_owned(),
        false => File::open("/dev/tty").map(OwnedFd::from),
    };
    let mut replies = Replies::default();
    let mut pasted: Option<String> = None;
    let mut deadline = Instant::now() + REPLY_TIMEOUT;
    while let Ok(terminal) = &terminal
        && (!replies.is_complete || pasted.is_some())
        && let Some(sequence) = next_sequence(terminal, deadline)
    {
        match (sequence.as_str(), &mut pasted) {
            (PASTE_START, _) => pasted = Some(String::new()),
            (PASTE_END, _) => hand_on(Event::Paste(pasted.take().unwrap_or_default())),
            _ if replies.take(&sequence) => {}
            // The rest of a paste must not be left for crossterm, which would take it for keys.
            (_, Some(text)) => {
                text.push_str(&sequence);
                deadline = Instant::now() + REPLY_TIMEOUT;
            }
            (_, None) => event_of(&sequence).into_iter().for_each(&mut hand_on),
        }
    }
    replies.pixels(probe, measured_cell())
}

/// Drops the replies that come after [`read_replies`] has given up. crossterm reads them as keys, from
/// Alt-_ or Alt-P up to Alt-\.
#[derive(Default)]
pub(in crate::tui) struct LateReplies {
    /// When the last key of an unfinished reply came.
    open_at: Option<Instant>,
}

impl LateReplies {
    pub fn is_part_of_one(&mut self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        let with_alt = key.code.as_char().filter(|_| key.modifiers.contains(KeyModifiers::ALT));
        let is_open = self.open_at.is_some_and(|at| at.elapsed() < REPLY_PAUSE);
        let is_part = is_open || matches!(with_alt, Some('_' | 'P'));
        self.open_at = (is_part && with_alt != Some('\\')).then(Instant::now);
        is_part
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::graphics::Graphics;

    fn choice(graphics: Graphics, sequences: &[&str]) -> Option<(Protocol, [usize; 2])> {
        let mut replies = Replies::default();
        for sequence in sequences {
            assert!(is_whole(sequence.as_bytes()) && replies.take(sequence), "{sequence:?}");
        }
        replies
            .pixels(Probe { host: Host::Terminal, graphics }, None)
            .ok()?
            .map(|pixels| (pixels.protocol, pixels.cell))
    }

    #[test]
    fn the_replies_choose_the_protocol() {
        let [kitty, cell, sixel] = ["\x1b_Gi=31;OK\x1b\\", "\x1b[6;17;8t", "\x1b[?63;1;2;4;6c"];
        let auto = |sequences: &[&str]| choice(Graphics::Auto, sequences);
        assert_eq!(auto(&[kitty, cell, "\x1b[?62;c"]), Some((Protocol::Kitty, [17, 8])));
        assert_eq!(auto(&[cell, "\x1b[?1;0;256S", sixel]), Some((Protocol::Sixel, [17, 8])));
        assert_eq!(auto(&["\x1bP>|iTerm2 3.5.0\x1b\\", sixel]), Some((Protocol::Iterm2, USUAL_CELL)));
        assert_eq!(auto(&[cell, "\x1b[?1;0;16S", sixel]), None, "too few colours");
        assert_eq!(auto(&[sixel]), None, "no cell size");
        assert_eq!(auto(&["\x1bP>|tmux 3.5\x1b\\", cell, sixel]), None);
        assert_eq!(auto(&[cell, "\x1b[?4;6c"]), None, "a VT132 has no sixels");
        assert_eq!(choice(Graphics::Iterm2, &["\x1bP>|tmux 3.5\x1b\\"]), None);
        assert_eq!(choice(Graphics::Sixel, &[]), Some((Protocol::Sixel, USUAL_CELL)));
    }
}
