//! Keeps the terminal's images in step with the screen, sending as little as it can.
//!
//! An image is cut into patches, and only those that changed are sent. While a key is held they are
//! paced, so that on a slow link the text never queues behind them.

use std::io::{self, Write};

use std::time::{Duration, Instant};

use crossterm::cursor::{MoveTo, RestorePosition, SavePosition};
use crossterm::queue;
use ratatui::layout::Rect;

use super::choice::{Pixels, Protocol};
use super::indexed::Indexed;
use super::{iterm2, kitty, placeholders, sixel};
use crate::heatmap::Raster;
use crate::heatmap::palette::Dot;
use crate::sort::Sort;

/// A patch's height in cells.
const PATCH_ROWS: u16 = 3;
/// A patch's width in pixels. xterm crops an image at 1,000.
const PATCH_WIDTH: usize = 960;
/// Inputs that follow one another within this time are a held key, or a drag.
const REPEAT: Duration = Duration::from_millis(150);
/// A held key first repeats within this time. Only the next repeat tells that from a second press, so a
/// large image waits for it.
const FIRST_REPEAT: Duration = Duration::from_millis(700);
const NEXT_REPEAT: Duration = Duration::from_millis(60);
/// What takes no longer than this at the pace is sent at once, such as a move of the cursor.
const BURST: Duration = Duration::from_millis(50);
/// Bytes a second while a key is held: half of a link of 10 Mbit/s.
const PACE: f64 = 625_000.0;
/// tmux drops what is passed through while its pane is hidden, and does not say when it is shown again.
/// So the first key after a pause of this length sends every image anew.
const LONG_PAUSE: Duration = Duration::from_secs(3);

/// A raster that covers whole cells.
#[derive(Clone, PartialEq)]
pub(in crate::tui) struct Image {
    pub area: Rect,
    pub raster: Raster,
}

impl Image {
    fn patches(&self, Pixels { protocol, cell, is_multiplexed }: Pixels) -> Vec<Self> {
        // tmux keeps only a few sixel images, and forgets the oldest.
        let rows = if is_multiplexed && protocol == Protocol::Sixel { self.area.height } else { PATCH_ROWS };
        let columns = (PATCH_WIDTH / cell[1]).max(1);
        let mut patches = Vec::new();
        for y in (self.area.top()..self.area.bottom()).step_by(rows.into()) {
            for x in (self.area.left()..self.area.right()).step_by(columns) {
                let area = Rect::new(x, y, columns as u16, rows).intersection(self.area);
                let dots = |side: usize, skipped: u16, len: u16| {
                    usize::from(skipped) * cell[side]..usize::from(skipped + len) * cell[side]
                };
                let own = [dots(0, y - self.area.y, area.height), dots(1, x - self.area.x, area.width)];
                patches.push(Self { area, raster: self.raster.cropped(own) });
            }
        }
        patches
    }

    fn has_same_gaps(&self, other: &Self) -> bool {
        let is_gap = |dot: &Dot| *dot == Dot::BLANK;
        self.raster.dots.iter().map(is_gap).eq(other.raster.dots.iter().map(is_gap))
    }
}

struct Shown {
    patch: Image,
    /// Later patches have higher ones.
    number: u32,
    may_be_lost: bool,
}

pub(in crate::tui) struct ImageSender {
    pub pixels: Pixels,
    shown: Vec<Shown>,
    /// The patches that are still to be sent, the most overdue last.
    waiting: Vec<Image>,
    last_number: u32,
    last_input: Option<Instant>,
    /// Until when a key counts as held.
    held_until: Option<Instant>,
    /// When the link will have carried what was sent, at the pace.
    free_at: Option<Instant>,
}

impl ImageSender {
    pub fn new(pixels: Pixels) -> Self {
        Self {
            pixels,
            shown: Vec::new(),
            waiting: Vec::new(),
            last_number: 0,
            last_input: None,
            held_until: None,
            free_at: None,
        }
    }

    pub fn note_input(&mut self, now: Instant) {
        match self.last_input.replace(now).map(|last| now - last) {
            Some(gap) if gap < REPEAT => self.held_until = Some(now + REPEAT),
            Some(gap) if gap < FIRST_REPEAT => self.held_until = Some(now + NEXT_REPEAT),
            Some(gap) if gap < LONG_PAUSE => {}
            _ if self.uses_placeholders() => self.shown.iter_mut().for_each(|shown| shown.may_be_lost = true),
            _ => {}
        }
    }

    fn uses_placeholders(&self) -> bool {
        self.pixels.protocol == Protocol::Kitty && self.pixels.is_multiplexed
    }

    /// What kitty calls the patch of that number.
    fn id_of(&self, number: u32) -> u32 {
        if self.uses_placeholders() { placeholders::id_of(number) } else { number }
    }

    fn next_number(&mut self) -> u32 {
        loop {
            self.last_number = self.last_number.checked_add(1).unwrap_or(1);
            let id = self.id_of(self.last_number);
            if self.shown.iter().all(|shown| self.id_of(shown.number) != id) {
                return self.last_number;
            }
        }
    }

    pub fn is_behind(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Frees an image that the terminal keeps apart from its cells.
    fn delete(&self, out: &mut impl Write, shown: &Shown) -> io::Result<()> {
        let id = self.id_of(shown.number);
        match self.pixels.protocol {
            Protocol::Kitty if self.pixels.is_multiplexed => placeholders::delete(out, id),
            Protocol::Kitty => out.write_all(kitty::deletion(id).as_bytes()),
            Protocol::Sixel | Protocol::Iterm2 => Ok(()),
        }
    }

    fn remove(&self, out: &mut impl Write, shown: &Shown) -> io::Result<()> {
        self.delete(out, shown)?;
        if self.pixels.are_overlaid() {
            return Ok(());
        }
        for row in shown.patch.area.rows() {
            queue!(out, MoveTo(row.x, row.y))?;
            write!(out, "\x1b[0m{:1$}", "", usize::from(row.width))?;
        }
        Ok(())
    }

    /// Takes note of the next frame's images, and removes those that it lacks. That blanks their cells,
    /// so it must come before the frame's text.
    pub fn prepare(&mut self, out: &mut impl Write, images: &[Image]) -> io::Result<()> {
        self.waiting = images.iter().flat_map(|image| image.patches(self.pixels)).collect();
        for shown in std::mem::take(&mut self.shown) {
            match self.waiting.iter().any(|patch| patch.area == shown.patch.area) {
                true => self.shown.push(shown),
                false => self.remove(out, &shown)?,
            }
        }
        let shown_at = |area: Rect| self.shown.iter().find(|shown| shown.patch.area == area);
        self.waiting.retain(|patch| {
            shown_at(patch.area).is_none_or(|shown| shown.may_be_lost || shown.patch != *patch)
        });
        self.waiting.order_by_key(|patch| shown_at(patch.area).map(|shown| shown.number));
        self.waiting.reverse();
        Ok(())
    }

    fn show(&mut self, out: &mut impl Write, patch: Image) -> io::Result<()> {
        let number = self.next_number();
        let older = self.shown.iter().position(|shown| shown.patch.area == patch.area);
        let older = older.map(|place| self.shown.swap_remove(place));
        let protocol = self.pixels.protocol;
        if let Some(older) = &older
            && protocol == Protocol::Sixel
            && !older.patch.has_same_gaps(&patch)
        {
            self.remove(out, older)?;
        }
        let id = self.id_of(number);
        queue!(out, MoveTo(patch.area.x, patch.area.y))?;
        let image = Indexed::of(&patch.raster);
        match protocol {
            Protocol::Kitty if self.pixels.is_multiplexed => placeholders::show(out, &image, patch.area, id)?,
            Protocol::Kitty => kitty::show(out, &image, patch.area, id)?,
            Protocol::Sixel => sixel::show(out, &image)?,
            Protocol::Iterm2 => iterm2::show(out, &image, patch.area)?,
        }
        // Removing the older one last leaves no moment without a picture.
        if let Some(older) = older {
            self.delete(out, &older)?;
        }
        self.shown.push(Shown { patch, number, may_be_lost: false });
        Ok(())
    }

    /// Sends the waiting patches: all of them, or while a key is held, as many as the pace allows.
    pub fn send(&mut self, out: &mut impl Write, now: Instant) -> io::Result<()> {
        let is_held = self.held_until.is_some_and(|until| now < until);
        while !is_held || self.free_at.is_none_or(|free_at| free_at <= now + BURST) {
            let Some(patch) = self.waiting.pop() else { break };
            let mut bytes = Vec::new();
            queue!(bytes, SavePosition)?;
            self.show(&mut bytes, patch)?;
            queue!(bytes, RestorePosition)?;
            out.write_all(&bytes)?;
            let start = self.free_at.map_or(now, |free_at| free_at.max(now));
            self.free_at = is_held.then(|| start + Duration::from_secs_f64(bytes.len() as f64 / PACE));
        }
        out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heatmap::{Ramp, Shade};

    const CELL: [usize; 2] = [20, 10];

    fn noise(seed: u64) -> Image {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut raster = Raster::filled([24 * CELL[0], 50 * CELL[1]], Shade::Zero);
        raster.dots.fill_with(|| Dot::of(Ramp::Heat.at(random.f32())));
        Image { area: Rect::new(4, 3, 50, 24), raster }
    }

    fn frame(sender: &mut ImageSender, images: &[Image], now: Instant) -> String {
        let mut out = Vec::new();
        sender.prepare(&mut out, images).and_then(|()| sender.send(&mut out, now)).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn only_what_changed_is_sent_and_no_image_outlives_its_view() {
        let mut sender =
            ImageSender::new(Pixels { protocol: Protocol::Kitty, cell: CELL, is_multiplexed: false });
        let mut image = noise(0);
        let now = Instant::now();
        assert_eq!(frame(&mut sender, std::slice::from_ref(&image), now).matches("a=T").count(), 8);
        assert_eq!(frame(&mut sender, std::slice::from_ref(&image), now), "");
        image.raster.spot([100, 100], 5, Shade::Stray);
        let changed = frame(&mut sender, &[image], now);
        assert_eq!([changed.matches("a=T").count(), changed.matches("a=d").count()], [1, 1]);
        assert_eq!(frame(&mut sender, &[], now).matches("a=d").count(), 8);
    }

    #[test]
    fn in_tmux_every_command_is_passed_through_and_every_cell_is_a_placeholder() {
        let mut sender =
            ImageSender::new(Pixels { protocol: Protocol::Kitty, cell: CELL, is_multiplexed: true });
        let now = Instant::now();
        let sent = frame(&mut sender, &[noise(0)], now);
        assert_eq!(sent.matches("\x1b_G").count(), sent.matches("\x1bPtmux;\x1b\x1b_G").count());
        assert_eq!([sent.matches("U=1").count(), sent.matches('\u{10eeee}').count()], [8, 50 * 24]);
        sender.note_input(now + LONG_PAUSE);
        let again = frame(&mut sender, &[noise(0)], now + LONG_PAUSE);
        assert_eq!([again.matches("U=1").count(), again.matches("a=d").count()], [8, 8]);
    }

    #[test]
    fn the_first_repeat_of_a_held_key_does_not_fill_the_link() {
        let mut sender =
            ImageSender::new(Pixels { protocol: Protocol::Sixel, cell: CELL, is_multiplexed: false });
        let start = Instant::now();
        let repeat = start + Duration::from_millis(400);
        sender.note_input(start);
        let whole = frame(&mut sender, &[noise(0)], start).len();
        sender.note_input(repeat);
        assert!(frame(&mut sender, &[noise(1)], repeat).len() < whole / 3);
        frame(&mut sender, &[noise(1)], repeat + NEXT_REPEAT);
        assert!(!sender.is_behind());
    }

    #[test]
    fn a_held_key_leaves_half_of_a_slow_link_free_and_the_picture_then_catches_up() {
        for protocol in [Protocol::Kitty, Protocol::Sixel, Protocol::Iterm2] {
            let mut sender = ImageSender::new(Pixels { protocol, cell: CELL, is_multiplexed: false });
            let images = [noise(0), noise(1), noise(2)];
            let start = Instant::now();
            let at = |press: u32| start + press * Duration::from_millis(33);
            sender.note_input(start);
            let mut sent = 0;
            for press in 1..=30 {
                sender.note_input(at(press));
                sent += frame(&mut sender, &images[press as usize % 3..][..1], at(press)).len();
            }
            assert!((300_000..750_000).contains(&sent), "{protocol:?} sent {sent} bytes in a second");
            frame(&mut sender, &images[..1], at(40));
            assert!(!sender.is_behind() && frame(&mut sender, &images[..1], at(41)).is_empty());
        }
    }
}
