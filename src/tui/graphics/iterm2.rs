//! iTerm2's inline images: <https://iterm2.com/documentation-images.html>

use std::io::{self, Write};

use base64::prelude::*;
use ratatui::layout::Rect;

use super::indexed::Indexed;

/// Shows a PNG over `area`, from the cursor on.
pub(super) fn show(out: &mut impl Write, image: &Indexed, area: Rect) -> io::Result<()> {
    let png = image.to_png()?;
    let Rect { width, height, .. } = area;
    let keys = format!("inline=1;size={};width={width};height={height};preserveAspectRatio=0", png.len());
    write!(out, "\x1b]1337;File={keys}:{}\x07", BASE64_STANDARD.encode(png))
}
