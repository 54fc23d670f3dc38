//! The screen, from a key to what a terminal shows.

use std::cell::Cell;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::bench::{Bench, CLOSEUP, F32, Measurement, median, peak_memory};
use crate::data::prepare;
use crate::pty::Terminal;

const SESSIONS: usize = 3;
const SIZE: (u16, u16) = (160, 48);
/// What a terminal answers that has kitty's graphics, and cells of 10×20 pixels.
const KITTY_REPLY: &str = "\x1b_Gi=31;OK\x1b\\\x1b[6;20;10t\x1b[?62c";
const IMAGE_COMMAND: &[u8] = b"\x1b_G";
/// Keys that are further apart than this do not count as held.
const PAUSE: Duration = Duration::from_millis(750);
/// The target for a view that needs a scan of its own, as for the first map.
const WHOLE_PICTURE: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum Drawing {
    Text,
    Images,
}

struct Timing {
    name: &'static str,
    target: f64,
    seconds: f64,
}

fn has_map(screen: &str) -> bool {
    screen.contains("pixel ") && screen.contains(" mismatch ") && !screen.contains("scanning")
}

fn has_prompt(screen: &str) -> bool {
    screen.contains("ratio 1%")
}

fn count_on(screen: &str) -> Option<u64> {
    screen.lines().next()?.split_once(" of ")?.0.rsplit(' ').next()?.replace(',', "").parse().ok()
}

/// The rulers and the pixel size, which change with the view.
fn view_of(screen: &str) -> String {
    screen.lines().skip(3).take(2).collect::<String>().replace('▾', " ")
}

struct Session {
    terminal: Terminal,
    timings: Vec<Timing>,
}

impl Session {
    fn record(&mut self, name: &'static str, target: f64, time: Duration) {
        self.timings.push(Timing { name, target, seconds: time.as_secs_f64() });
    }

    /// Waits for the work that goes on behind a finished picture.
    fn settle(&mut self) {
        self.terminal.wait_until(|screen| screen.contains("passes from") && !screen.contains("scanning"));
        sleep(PAUSE);
    }

    /// The time from `start` until the text is done, and the last image of that frame has come.
    fn finish(&mut self, start: Instant, is_done: impl Fn(&str) -> bool) -> Duration {
        self.terminal.wait_until(is_done);
        let time = Cell::new(start.elapsed());
        let seen = Cell::new(self.terminal.written.len());
        // The prompt is drawn only after those images.
        self.terminal.send(":");
        self.terminal.wait_until_state(|terminal| {
            let fresh = &terminal.written[seen.replace(terminal.written.len())..];
            if fresh.windows(IMAGE_COMMAND.len()).any(|bytes| bytes == IMAGE_COMMAND) {
                time.set(start.elapsed());
            }
            has_prompt(&terminal.text())
        });
        self.terminal.send("\x1b");
        self.terminal.wait_until(|screen| !has_prompt(screen));
        self.settle();
        time.get()
    }

    fn set_threshold(&mut self, keys: &str) -> Duration {
        let before = count_on(&self.terminal.text());
        let start = Instant::now();
        self.terminal.send(keys);
        self.terminal.wait_until(|screen| count_on(screen).is_some_and(|count| Some(count) != before));
        let time = start.elapsed();
        self.settle();
        time
    }

    fn change_map(&mut self, key: &str) -> Duration {
        let before = view_of(&self.terminal.text());
        let start = Instant::now();
        self.terminal.send(key);
        self.finish(start, |screen| has_map(screen) && view_of(screen) != before)
    }

    fn show(&mut self, key: &str, phrase: &str) -> Duration {
        let start = Instant::now();
        self.terminal.send(key);
        self.finish(start, |screen| screen.contains(phrase) && !screen.contains("scanning"))
    }

    fn open(bench: &Bench, drawing: Drawing) -> Self {
        let arguments: Vec<_> = F32.split(' ').chain(["--atol", "4.5e-6", "--rtol", "0"]).collect();
        let start = Instant::now();
        let mut terminal = Terminal::spawn(CLOSEUP, &arguments, &bench.folder, SIZE);
        // Its own reply says that it has no images.
        terminal.replies = drawing == Drawing::Text;
        terminal.wait_until(|screen| screen.contains("closeup"));
        if drawing == Drawing::Images {
            terminal.send(KITTY_REPLY);
        }
        let mut session = Self { terminal, timings: Vec::new() };
        session.record("first frame", 0.5, start.elapsed());
        let time = session.finish(start, has_map);
        session.record("complete map and verdict", WHOLE_PICTURE, time);
        let has_images = session.terminal.written.windows(3).any(|bytes| bytes == b"a=T");
        assert_eq!(has_images, drawing == Drawing::Images);
        session
    }

    fn time_thresholds(&mut self, bench: &Bench) {
        self.set_threshold(":atol 5e-6\r");
        let time = self.set_threshold(":atol 4.2e-6\r");
        self.record("threshold to verdict, under 1,000 mismatches", 0.1, time);
        let few = 1..1000 * (bench.size as u64).div_ceil(512 << 20);
        let screen = self.terminal.text();
        assert!(count_on(&screen).is_some_and(|count| few.contains(&count)), "{screen}");

        self.set_threshold(":atol 2e-7\r");
        let time = self.set_threshold("a");
        self.record("threshold to verdict, most failing", 1.5, time);
    }

    fn time_maps(&mut self) {
        let time = self.change_map("x");
        self.record("change of axes, most failing", 1.5, time);
        self.change_map("x");
        let time = self.change_map("+");
        self.record("first zoom, most failing", 1.5, time);
        for _ in 0..3 {
            self.change_map("+");
        }
        let time = self.change_map("+");
        self.record("zoom once zoomed in", 0.1, time);
        self.change_map("0");
    }

    fn time_views(&mut self) {
        for (name, key, phrase) in [
            ("fold", "F", "fold 32×32"),
            ("Values", "9", "Signed error against expected"),
            ("Axes", "8", "RMS error along axis 1"),
            ("Why, with its picture", "5", "M report"),
        ] {
            let time = self.show(key, phrase);
            self.record(name, WHOLE_PICTURE, time);
        }
    }
}

/// One session's timings, and its peak memory.
fn run_session(bench: &Bench, drawing: Drawing) -> (Vec<Timing>, Option<f64>) {
    let mut session = Session::open(bench, drawing);
    session.time_thresholds(bench);
    session.time_maps();
    session.time_views();
    let memory = session.terminal.child.process_id().and_then(peak_memory);
    session.terminal.send("q");
    assert_eq!(session.terminal.finish(), 0);
    (session.timings, memory)
}

pub fn measure(bench: &Bench) {
    prepare(bench, F32);
    for (drawing, label) in [(Drawing::Text, "screen"), (Drawing::Images, "images")] {
        let (units, sessions): (Vec<_>, Vec<_>) =
            (0..SESSIONS).map(|_| (bench.cat(F32), run_session(bench, drawing))).unzip();
        let unit_time = median(units);
        let peak = sessions.iter().filter_map(|(_, memory)| *memory).reduce(f64::max);
        for (row, Timing { name, target, .. }) in sessions[0].0.iter().enumerate() {
            Measurement {
                name: &format!("{label}: {name}"),
                time: median(sessions.iter().map(|(timings, _)| timings[row].seconds).collect()),
                unit_name: "cat",
                unit_time,
                target: Some(*target),
                memory: peak.filter(|_| name.starts_with("complete")),
            }
            .print();
        }
    }
}
