//! Real pixels, where the terminal has them: finding out whether it does, and sending it images.

mod choice;
mod early_input;
mod indexed;
mod iterm2;
mod kitty;
mod probe;
mod sender;
mod sixel;

pub(crate) use choice::Graphics;
pub(super) use choice::{Pixels, Protocol};
pub(super) use kitty::DELETE_ALL as DELETE_KITTY_IMAGES;
pub(super) use probe::{LateReplies, QUERY, measured_cell, read_replies};
pub(super) use sender::{Image, ImageSender};
