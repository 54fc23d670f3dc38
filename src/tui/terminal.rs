//! Takes the terminal over, and gives it back whatever happens.

use std::io::{self, BufWriter, Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, terminal};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use rustix::process::{Signal, getpgrp, getsid, kill_current_process_group};

use super::action::Action;
use super::app::App;
use super::draw::draw;
use super::events::{Message, watch_terminal};
use super::graphics::{DELETE_KITTY_IMAGES, ImageSender, Probe};
use super::guard::Guard;
use crate::error::{Error, Result};

/// A whole frame goes out in one write.
const FRAME_BYTES: usize = 1 << 18;
/// The exit code that Rust itself gives a panic.
const PANIC_CODE: i32 = 101;
/// How long leaving waits for the terminal's replies, which the shell would otherwise take for typing.
const REPLY_WAIT: Duration = Duration::from_secs(3);

/// Whether the terminal is in raw mode. It is static so that the panic hook can see it.
static TAKEN: AtomicBool = AtomicBool::new(false);
/// kitty's images must be deleted on leaving. Those of the other protocols go with their cells.
static HAS_KITTY_IMAGES: AtomicBool = AtomicBool::new(false);
static GUARD: Mutex<Option<Guard>> = Mutex::new(None);

type Canvas = Terminal<CrosstermBackend<BufWriter<Stdout>>>;

fn set_guard(guard: Option<Guard>) {
    if let Ok(mut own) = GUARD.lock() {
        *own = guard;
    }
}

/// The text that undoes what [`take`] writes.
fn restoring() -> String {
    let mut text = Vec::new();
    _ = execute!(
        text,
        DisableBracketedPaste,
        DisableMouseCapture,
        Clear(ClearType::All),
        LeaveAlternateScreen,
        cursor::Show
    );
    String::from_utf8_lossy(&text).into_owned()
}

/// Some terminals print a `query` that they do not know, so the screen is cleared after it.
fn take(query: &str) -> io::Result<Canvas> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, SeqCst);
    set_guard(Guard::start(&restoring()));
    execute!(
        stdout(),
        EnterAlternateScreen,
        Print(query),
        Clear(ClearType::All),
        EnableMouseCapture,
        EnableBracketedPaste
    )?;
    Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, stdout())))
}

fn give_back() {
    if HAS_KITTY_IMAGES.swap(false, SeqCst) {
        _ = execute!(stdout(), Print(DELETE_KITTY_IMAGES));
    }
    if TAKEN.swap(false, SeqCst) {
        _ = execute!(stdout(), Print(restoring()));
        _ = terminal::disable_raw_mode();
        set_guard(None);
    }
}

pub(super) struct Screen {
    /// It is never dropped: on a lost terminal, its destructor would panic while complaining.
    canvas: ManuallyDrop<Canvas>,
    images: Option<ImageSender>,
    /// The app's count of keys and mouse movements at the last frame.
    event_count: u64,
    /// The terminal's size at the last frame.
    size: Rect,
    /// It closes once the terminal has replied.
    replies: Receiver<()>,
}

impl Screen {
    pub fn enter(probe: Probe, outbox: Sender<Message>) -> Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // The panic may be a worker's, and the screen must not carry on without it.
            std::process::exit(PANIC_CODE);
        }));
        let canvas = take(probe.query()).map_err(|error| {
            give_back();
            Error::from(error).about("cannot use the terminal; try `closeup check`")
        })?;
        Ok(Self {
            canvas: ManuallyDrop::new(canvas),
            images: None,
            event_count: 0,
            size: Default::default(),
            replies: watch_terminal(probe, outbox),
        })
    }

    fn leave(&mut self) {
        _ = self.replies.recv_timeout(REPLY_WAIT);
        if let Some(mut sender) = self.images.take() {
            _ = sender.prepare(&mut stdout(), &[]);
        }
        give_back();
    }

    pub fn has_images_to_send(&self) -> bool {
        self.images.as_ref().is_some_and(ImageSender::is_behind)
    }

    /// Stops the whole job, as the terminal would: a shell takes over only once a wrapper script has
    /// stopped too.
    fn suspend(&mut self, app: &mut App) -> io::Result<()> {
        if getsid(None) == Ok(getpgrp()) {
            app.update(Action::Tell("There is no shell here to go back to.".into()));
            return Ok(());
        }
        self.leave();
        // One signal stops all at once. With two, a quick `fg` could come between them.
        kill_current_process_group(Signal::STOP)?;
        *self.canvas = take("")?;
        app.size = terminal::size()?;
        app.refresh();
        Ok(())
    }

    fn draw(&mut self, app: &mut App) -> io::Result<()> {
        if let Some(pixels) = app.pixels {
            let sender = self.images.get_or_insert_with(|| ImageSender::new(pixels));
            sender.pixels = pixels;
            HAS_KITTY_IMAGES.store(pixels.are_overlaid(), SeqCst);
            for _ in std::mem::replace(&mut self.event_count, app.event_count)..app.event_count {
                sender.note_input(Instant::now());
            }
        }
        self.canvas.try_draw(|frame| -> io::Result<()> {
            let drawn = draw(app, frame);
            app.hotspots = drawn.hotspots;
            let Some(sender) = &mut self.images else { return Ok(()) };
            // A resize has cleared the screen, and the images with it.
            if std::mem::replace(&mut self.size, frame.area()) != frame.area() {
                sender.prepare(&mut stdout(), &[])?;
            }
            sender.prepare(&mut stdout(), &drawn.images)
        })?;
        match &mut self.images {
            Some(sender) => sender.send(&mut stdout(), Instant::now()),
            None => Ok(()),
        }
    }

    /// Does what the app has asked of the terminal, and draws it.
    pub fn serve(&mut self, app: &mut App) -> Result<()> {
        let mut serve = || -> io::Result<()> {
            if std::mem::take(&mut app.wants_suspend) {
                self.suspend(app)?;
            }
            if let Some(text) = app.to_copy.take() {
                execute!(stdout(), CopyToClipboard::to_clipboard_from(text))?;
            }
            self.draw(app)
        };
        serve().map_err(|error| Error::from(error).about("the terminal was lost"))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.leave();
    }
}
