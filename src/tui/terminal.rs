//! Takes the terminal over, and gives it back whatever happens.

use std::io::{BufWriter, Stdout, stdout};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, terminal};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::App;
use crate::error::{Error, Result};

static TAKEN: AtomicBool = AtomicBool::new(false);

type Canvas = Terminal<CrosstermBackend<BufWriter<Stdout>>>;

fn take() -> std::io::Result<Canvas> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, SeqCst);
    execute!(stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableMouseCapture)?;
    Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 18, stdout())))
}

fn give_back() {
    if TAKEN.swap(false, SeqCst) {
        _ = execute!(stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}

/// The canvas is never dropped: on a lost terminal, its destructor would panic while complaining.
pub(super) struct Screen(std::mem::ManuallyDrop<Canvas>);

impl Screen {
    pub fn enter() -> Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // The panic may be a worker's, and the screen must not carry on without it.
            std::process::exit(101);
        }));
        let canvas = take().inspect_err(|_| give_back());
        Ok(Self(std::mem::ManuallyDrop::new(
            canvas
                .map_err(|error| Error::from(error).about("cannot use the terminal; try `closeup check`"))?,
        )))
    }

    /// Does what the app has asked of the terminal, and draws it.
    pub fn serve(&mut self, app: &mut App) -> Result<()> {
        let mut serve = || -> std::io::Result<()> {
            if std::mem::take(&mut app.wants_suspend) {
                give_back();
                signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP)?;
                *self.0 = take()?;
                app.size = terminal::size()?;
                app.refresh();
            }
            if let Some(text) = app.to_copy.take() {
                execute!(stdout(), CopyToClipboard::to_clipboard_from(text))?;
            }
            let mut hotspots = Vec::new();
            self.0.draw(|frame| hotspots = super::draw::draw(app, frame))?;
            app.hotspots = hotspots;
            Ok(())
        };
        serve().map_err(|error| Error::from(error).about("the terminal was lost"))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
