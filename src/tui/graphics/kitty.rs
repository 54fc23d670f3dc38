//! kitty's graphics protocol: <https://sw.kovidgoyal.net/kitty/graphics-protocol/>

use std::io::{self, Write};

use base64::prelude::*;
use ratatui::layout::Rect;

use super::indexed::Indexed;

/// The protocol's limit on the payload of one command.
const CHUNK: usize = 4096;
pub(in crate::tui) const DELETE_ALL: &str = "\x1b_Ga=d,d=A,q=2\x1b\\";

/// The commands that send a PNG and size it to `area`. `q=2` asks for no reply.
pub(super) fn transmission(image: &Indexed, area: Rect, id: u32, placing: &str) -> io::Result<Vec<String>> {
    let payload = BASE64_STANDARD.encode(image.to_png()?);
    let mut keys = format!("a=T,f=100,i={id},c={},r={},{placing},", area.width, area.height);
    let command = |start: usize| {
        let end = payload.len().min(start + CHUNK);
        let more = u8::from(end < payload.len());
        format!("\x1b_G{}q=2,m={more};{}\x1b\\", std::mem::take(&mut keys), &payload[start..end])
    };
    Ok((0..payload.len()).step_by(CHUNK).map(command).collect())
}

pub(super) fn deletion(id: u32) -> String {
    format!("\x1b_Ga=d,d=I,i={id},q=2\x1b\\")
}

/// Shows a PNG over `area`, from the cursor on. `C=1` keeps the cursor where it is.
pub(super) fn show(out: &mut impl Write, image: &Indexed, area: Rect, id: u32) -> io::Result<()> {
    out.write_all(transmission(image, area, id, "C=1")?.concat().as_bytes())
}
