//! Real pixels, where the terminal has them: finding out whether it does, and sending it images.

mod choice;
mod early_input;
mod host;
mod indexed;
mod iterm2;
mod kitty;
mod placeholders;
mod probe;
mod sender;
mod sixel;
mod tmux;

pub(crate) use choice::Graphics;
#[cfg(test)]
pub(super) use choice::Protocol;
pub(super) use choice::{Pixels, Refusal};
pub(super) use host::Probe;
pub(super) use kitty::DELETE_ALL as DELETE_KITTY_IMAGES;
pub(super) use probe::{LateReplies, measured_cell, read_replies};
pub(super) use sender::{Image, ImageSender};
