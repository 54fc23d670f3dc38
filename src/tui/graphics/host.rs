//! What the screen runs in: a terminal, or a multiplexer that stands before one.

use super::choice::Graphics;

/// Asks about kitty's protocol, the terminal's name, its cell's size and its sixel colours. Last come the
/// device attributes, which every terminal answers, so that the end of the replies is known.
const QUERY: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[>q\x1b[16t\x1b[?1;1;0S\x1b[c";
/// A multiplexer would take the question about kitty's protocol for the pane's title.
const MULTIPLEXER_QUERY: &str = "\x1b[>q\x1b[16t\x1b[c";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tui) enum Host {
    Terminal,
    /// A tmux on this machine, which can be asked about the terminal around it.
    Tmux,
    /// A tmux at the other end of SSH, GNU screen or Zellij. Nothing is known of the terminal around it.
    OtherMultiplexer,
}

/// How to find out about images.
#[derive(Clone, Copy)]
pub(in crate::tui) struct Probe {
    pub host: Host,
    pub graphics: Graphics,
}

impl Probe {
    pub fn from_environment(graphics: Graphics) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let is_set = |name| !variable(name).is_empty();
        let is_kind = |kinds: [&str; 2]| kinds.iter().any(|kind| variable("TERM").starts_with(kind));
        let host = if is_set("TMUX") {
            Host::Tmux
        } else if is_kind(["tmux", "screen"]) || is_set("STY") || is_set("ZELLIJ") {
            Host::OtherMultiplexer
        } else {
            Host::Terminal
        };
        let is_ruled_out = host == Host::OtherMultiplexer || is_kind(["linux", "dumb"]) || is_set("NO_COLOR");
        let graphics = if graphics == Graphics::Auto && is_ruled_out { Graphics::Text } else { graphics };
        Self { host, graphics }
    }

    /// What to write to the terminal. It is empty where there is nothing to find out.
    pub fn query(self) -> &'static str {
        match self.host {
            _ if self.graphics == Graphics::Text => "",
            Host::Terminal => QUERY,
            Host::Tmux | Host::OtherMultiplexer => MULTIPLEXER_QUERY,
        }
    }
}
