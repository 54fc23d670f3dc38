//! kitty's graphics protocol: <https://sw.kovidgoyal.net/kitty/graphics-protocol/>

use std::io::{self, Write};

use base64::prelude::*;
use ratatui::layout::Rect;

use super::indexed::Indexed;

/// The protocol's limit on the payload of one command.
const CHUNK: usize = 4096;
pub(in crate::tui) const DELETE_ALL: &str = "\x1b_Ga=d,d=A,q=2\x1b\\";

/// Shows a PNG over `area`, from the cursor on. `C=1` keeps the cursor, and `q=2` asks for no reply.
pub(super) fn show(out: &mut impl Write, image: &Indexed, area: Rect, id: u32) -> io::Result<()> {
    let payload = BASE64_STANDARD.encode(image.to_png()?);
    let mut keys = format!("a=T,f=100,i={id},c={},r={},C=1,", area.width, area.height);
    let mut chunks = payload.as_bytes().chunks(CHUNK).peekable();
    while let Some(chunk) = chunks.next() {
        let more = u8::from(chunks.peek().is_some());
        write!(out, "\x1b_G{}q=2,m={more};", std::mem::take(&mut keys))?;
        out.write_all(chunk)?;
        out.write_all(b"\x1b\\")?;
    }
    Ok(())
}

pub(super) fn delete(out: &mut impl Write, id: u32) -> io::Result<()> {
    write!(out, "\x1b_Ga=d,d=I,i={id},q=2\x1b\\")
}
