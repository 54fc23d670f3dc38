//! Feeds the screen messages, and reads what it draws.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

use crate::load::{Alignment, Comparison, Entry, Loader, Pair, Selection, pair_of};
use crate::scan::tests::tensor_of;
use crate::spec::Policy;
use crate::suite::{Audit, Pool};
use crate::tensor::{DType, Tensor, unravel};
use crate::tui::app::App;
use crate::tui::draw::{Drawn, draw};
use crate::tui::events::Message;
use crate::tui::graphics::{Image, Pixels, Protocol};
use crate::tui::session::{Opened, Session};
use crate::tui::suite::Suite;
use crate::tui::theme::Theme;

pub(super) type Load = Arc<crate::tui::session::Open>;

pub(super) struct Driver {
    pub app: App,
    /// Those of the last frame.
    pub images: Vec<Image>,
    pub inbox: Receiver<Message>,
}

pub(super) fn data(path: &str) -> PathBuf {
    let folder =
        if path.starts_with("conv-bf16") || path.starts_with("greater") { "assets" } else { "tests/data" };
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(path)
}

pub(super) fn opened(comparison: Comparison<'static>) -> Opened {
    Opened { comparison, suite: None }
}

pub(super) fn files(paths: &[&str], alignment: Alignment) -> Load {
    let paths: Vec<_> = paths.iter().map(|path| data(path)).collect();
    Arc::new(move |shape, _| {
        let mut policy = Policy::default();
        policy.flags.setup.reshape = shape;
        let (selection, policy) = (&Selection::default(), &policy);
        Loader { alignment: &alignment, selection, policy, spill: Arc::default() }
            .load(&paths[0], &paths[1..])
            .map(opened)
    })
}

pub(super) fn captures(folders: &[&str]) -> Load {
    let paths: Vec<_> = folders.iter().map(|folder| data(folder)).collect();
    Arc::new(move |_, progress| {
        let pool = Pool::open(&paths)?;
        let comparison = Loader::with_defaults(&Policy::default(), |loader| pool.load(loader))?;
        let audit = Audit::of(&pool, None, progress)?;
        Ok(Opened { comparison, suite: Some(Suite::new(pool, audit)) })
    })
}

pub(super) fn tensors(sides: Vec<(&'static str, [Tensor<'static>; 2])>) -> Load {
    let entry = |(name, sides): (&str, _)| Entry::new(name, "run", pair_of(sides));
    let entries: Vec<_> = sides.into_iter().map(entry).collect();
    Arc::new(move |_, _| Ok(opened(Comparison { entries: entries.clone(), ..Comparison::default() })))
}

pub(super) fn runs(pairs: Vec<Pair<'static>>) -> Load {
    let entries =
        pairs.into_iter().enumerate().map(|(nth, pair)| Entry::new("out", &format!("run{nth}"), Ok(pair)));
    let entries: Vec<_> = entries.collect();
    Arc::new(move |_, _| {
        Ok(opened(Comparison { entries: entries.clone(), is_unnamed: true, ..Comparison::default() }))
    })
}

/// Seeded values around 0 as expected, and as actual what `fault` makes of each, given its index.
pub(super) fn faulty(shape: &[usize], fault: impl Fn(&[usize], f64) -> f64) -> Pair<'static> {
    let mut random = fastrand::Rng::with_seed(7);
    let expected: Vec<_> = (0..shape.iter().product()).map(|_| f64::from(4.0 * random.f32() - 2.0)).collect();
    let actual: Vec<_> =
        expected.iter().enumerate().map(|(at, &value)| fault(&unravel(at, shape), value)).collect();
    Pair::new(tensor_of(DType::F32, shape, &expected), tensor_of(DType::F32, shape, &actual))
}

impl Driver {
    pub(super) fn new(load: Load, theme: Theme, size: (u16, u16)) -> Self {
        let (labels, (outbox, inbox)) = (["expected", "actual"].map(|label| Some(label.into())), channel());
        let reproduce = Arc::new(|_: &Policy, _| String::new());
        let session = Session {
            load,
            reproduce,
            policy: Policy::default(),
            derivation: None,
            paths: Vec::new(),
            labels,
        };
        let mut driver = Self { app: App::new(session, theme, size, outbox), images: Vec::new(), inbox };
        driver.settle();
        driver
    }

    pub(super) fn conv(theme: Theme, size: (u16, u16)) -> Self {
        let load = files(&["conv-bf16/expected.npy", "conv-bf16/actual.npy"], Alignment::default());
        Self::new(load, theme, size)
    }

    pub(super) fn of_pair(pair: Pair<'static>, theme: Theme, size: (u16, u16)) -> Self {
        Self::new(runs(vec![pair]), theme, size)
    }

    /// As in a terminal that shows images.
    pub(super) fn with_pixels(mut self, cell: [usize; 2]) -> Self {
        self.app.receive(Message::Pixels(Pixels { protocol: Protocol::Kitty, cell, is_multiplexed: false }));
        self.settle();
        self
    }

    /// Puts the relative map in place of a finding's picture.
    pub(super) fn with_both_maps(mut self) -> Self {
        if self.text().contains("m relative map") {
            self.keys("m");
        }
        self
    }

    #[track_caller]
    pub(super) fn lacks(&mut self, phrase: &str) -> &mut Self {
        let text = self.text();
        assert!(!text.contains(phrase), "`{phrase}` in\n{text}");
        self
    }

    pub(super) fn settle(&mut self) {
        while self.app.scheduler.is_busy() {
            self.app.receive(
                self.inbox.recv_timeout(std::time::Duration::from_secs(60)).expect("a scan hangs or panics"),
            );
        }
    }

    pub(super) fn press(&mut self, code: KeyCode) {
        self.app.receive(Message::Terminal(Event::Key(code.into())));
    }

    pub(super) fn keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.press(match key {
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                _ => KeyCode::Char(key),
            });
            self.settle();
        }
        self
    }

    pub(super) fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) {
        let mouse = MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE };
        self.app.receive(Message::Terminal(Event::Mouse(mouse)));
    }

    pub(super) fn draw(&mut self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.app.size.0, self.app.size.1)).unwrap();
        let mut drawn = Drawn::default();
        terminal.draw(|frame| drawn = draw(&self.app, frame)).unwrap();
        self.app.hotspots = drawn.hotspots;
        self.images = drawn.images;
        terminal.backend().buffer().clone()
    }

    pub(super) fn text(&mut self) -> String {
        Self::text_of(&self.draw())
    }

    fn text_of(buffer: &Buffer) -> String {
        let rows = buffer.content.chunks(buffer.area.width.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n")
            .collect()
    }

    #[track_caller]
    pub(super) fn shows(&mut self, phrases: &[&str]) -> &mut Self {
        let text = self.text();
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in\n{text}"));
        self
    }

    /// The text, then a letter for each cell's foreground and background, then what the letters mean.
    /// The headline is left out, since its words are the diagnosis's.
    pub(super) fn snapshot(&mut self) -> String {
        let mut buffer = self.draw();
        self.app.areas().headline.positions().for_each(|cell| buffer[cell].reset());
        let (mut out, mut colours) = (Self::text_of(&buffer), Vec::new());
        for layer in 0..2 {
            for row in buffer.content.chunks(buffer.area.width.into()) {
                out.push('\n');
                for colour in row.iter().map(|cell| [cell.fg, cell.bg][layer]) {
                    if !colours.contains(&colour) {
                        colours.push(colour);
                    }
                    out.extend(('.'..).nth(colours.iter().position(|&known| known == colour).unwrap()));
                }
            }
            out.push('\n');
        }
        colours.iter().zip('.'..).for_each(|(colour, letter)| _ = write!(out, "{letter}={colour} "));
        out
    }
}
