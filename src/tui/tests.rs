//! The screen without a terminal: keys in, cells out.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use fastrand::Rng;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

use super::action::{Action, View};
use super::app::App;
use super::events::Message;
use super::keys::BINDINGS;
use super::theme::Theme;
use super::{Session, command};
use crate::format::open_one;
use crate::load::{Alignment, Comparison, Entry, Loader, Operands, Operator, Selection, pair_of};
use crate::progress::Progress;
use crate::scan::tests::{cases, tensor_of};
use crate::spec::Criteria;
use crate::spec::Policy;
use crate::tensor::{DType, Tensor};

type Load = Arc<super::session::Loader>;

struct Driver {
    app: App,
    inbox: Receiver<Message>,
}

fn data(path: &str) -> PathBuf {
    let folder =
        if path.starts_with("conv-bf16") || path.starts_with("greater") { "assets" } else { "tests/data" };
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(path)
}

fn files(paths: &[&str], alignment: Alignment) -> Load {
    let paths: Vec<_> = paths.iter().map(|path| data(path)).collect();
    Arc::new(move || {
        let (selection, policy) = (&Selection::default(), &Policy::default());
        Loader { alignment: &alignment, selection, policy, spill: Arc::default() }
            .load(&paths[0], &paths[1..])
    })
}

fn tensors(sides: Vec<(&'static str, [Tensor<'static>; 2])>) -> Load {
    let entry = |(name, sides): (&str, _)| Entry::new(name, "run", pair_of(sides));
    let entries: Vec<_> = sides.into_iter().map(entry).collect();
    Arc::new(move || Ok(Comparison { entries: entries.clone(), ..Comparison::default() }))
}

impl Driver {
    fn new(load: Load, theme: Theme, size: (u16, u16)) -> Self {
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
        let mut driver = Self { app: App::new(session, theme, size, outbox), inbox };
        driver.settle();
        driver
    }

    fn conv(theme: Theme, size: (u16, u16)) -> Self {
        Self::new(
            files(&["conv-bf16/expected.npy", "conv-bf16/actual.npy"], Alignment::default()),
            theme,
            size,
        )
    }

    fn settle(&mut self) {
        while self.app.scheduler.is_busy() {
            self.app.receive(
                self.inbox.recv_timeout(std::time::Duration::from_secs(60)).expect("a scan hangs or panics"),
            );
        }
    }

    fn press(&mut self, code: KeyCode) {
        self.app.receive(Message::Terminal(Event::Key(code.into())));
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.press(if key == '\n' {
                KeyCode::Enter
            } else if key == '\x1b' {
                KeyCode::Esc
            } else {
                KeyCode::Char(key)
            });
            self.settle();
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) {
        self.app.receive(Message::Terminal(Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })));
    }

    fn draw(&mut self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.app.size.0, self.app.size.1)).unwrap();
        let mut hotspots = Vec::new();
        terminal.draw(|frame| hotspots = super::draw::draw(&self.app, frame).hotspots).unwrap();
        self.app.hotspots = hotspots;
        terminal.backend().buffer().clone()
    }

    fn text(&mut self) -> String {
        let buffer = self.draw();
        let rows = buffer.content.chunks(buffer.area.width.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n")
            .collect()
    }

    #[track_caller]
    fn shows(&mut self, phrases: &[&str]) -> &mut Self {
        let text = self.text();
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in\n{text}"));
        self
    }

    /// The text, then a letter for each cell's foreground and background, then what the letters mean.
    fn snapshot(&mut self) -> String {
        let (buffer, mut out, mut colours) = (self.draw(), self.text(), Vec::new());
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

#[test]
fn each_view_looks_as_it_should() {
    let mut driver = Driver::conv(Theme::Indexed, (80, 24));
    for (number, view) in (1..).zip(View::ALL) {
        insta::assert_snapshot!(format!("{view:?}"), driver.keys(&number.to_string()).snapshot());
    }
    insta::assert_snapshot!("wide", Driver::conv(Theme::Indexed, (146, 34)).keys("AAAAAAAA").snapshot());
    insta::assert_snapshot!("mono", Driver::conv(Theme::Mono, (80, 24)).keys("AAAAAAAAA").text());
}

#[test]
fn thresholds_change_the_verdict_by_key_by_command_and_by_mouse() {
    let mut driver = Driver::conv(Theme::TrueColour, (120, 36));
    driver.shows(&["3,058 of 73,728 mismatch  FAIL", "passes from atol 0.015"]);
    driver
        .keys("AAAAAAAAA")
        .shows(&["atol 0.01 ", "FAIL"])
        .keys("A")
        .shows(&["atol 0.02 ", " 0 of 73,728 mismatch  PASS"]);
    driver
        .keys("u:ratio 5%\n")
        .shows(&["3,058 of 73,728 mismatch  PASS"])
        .keys("up")
        .shows(&["atol 0.015", "PASS"]);
    driver
        .keys("u:rule nnapi\n")
        .shows(&["✗ mse", "nnapi medium"])
        .keys(":ulps 3\n")
        .shows(&["ulps means nothing"]);
    driver.keys("u").draw();
    let slider = driver
        .app
        .hotspots
        .iter()
        .find(|(_, target)| matches!(target, super::app::Target::Slider(_)))
        .unwrap()
        .0;
    driver.mouse(MouseEventKind::Down(MouseButton::Left), (slider.right() - 1, slider.y));
    driver.shows(&["PENDING"]).settle();
    driver.shows(&["atol 100", "PASS"]);
}

#[test]
fn searches_land_on_the_right_elements() {
    let mut driver = Driver::conv(Theme::TrueColour, (120, 36));
    driver
        .shows(&["✗ mismatch"])
        .keys(":go 4396\n")
        .shows(&["At [0, 0, 45, 76]", "41.89295 0x42279261"])
        .keys("w")
        .shows(&["At [0, 1, 16, 67]", "✗ mismatch"]);
    driver
        .keys("nN")
        .shows(&["At [0, 1, 16, 67]"])
        .keys("3s\n")
        .shows(&["At [0, 0, 45, 76]", "Absolute error"]);
    driver.keys(":go 0,3,7,1\ns++++").shows(&["At [0, 3, 7, 1]", "[0, 3, y, x]", "pixel 1×1"]);
    driver.keys(":go 9,9\n").shows(&["[9, 9] is not an index"]);
}

#[test]
fn flips_open_first_and_are_explained_by_their_operands() {
    let [left, right] =
        ["greater/lhs.npy", "greater/rhs.npy"].map(|path| open_one(&data(path), &Arc::default()).unwrap());
    let alignment = Alignment {
        operands: Some(Operands { left, right, operator: Operator::Greater }),
        ..Alignment::default()
    };
    let mut driver = Driver::new(
        files(&["greater/expected.npy", "greater/actual.npy"], alignment),
        Theme::Indexed,
        (120, 36),
    );
    driver.shows(&[
        "46 flips, 0 allowed",
        "34 true→false, 12 false→true",
        "1 near tie, 45 unexplained",
        "FAIL",
    ]);
    driver
        .keys(":atol 2e-2\n")
        .shows(&["46 near ties, 0 unexplained", "FAIL"])
        .keys(":ratio 1e-3\n")
        .shows(&["PASS"]);
}

#[test]
fn a_model_opens_on_its_first_failing_layer() {
    let paths = ["samples/resnet18-onnxruntime/expected.npz", "samples/resnet18-onnxruntime/actual.npz"];
    let mut driver = Driver::new(files(&paths, Alignment::default()), Theme::Indexed, (80, 24));
    driver
        .shows(&["6 of 11 tensors fail", "first to fail: layer1.1", "[1,64,24,24]"])
        .keys("\n")
        .shows(&["48 of 36,864", "Absolute error"]);
    driver.keys("\x1b/4.\n").shows(&["1 of 2 matching 4."]).keys("AAA").shows(&["all 11 tensors pass"]);
    driver.keys("ug").shows(&["11 tensors each have their own", "all 11 tensors pass"]);
}

#[test]
fn a_what_if_is_marked_and_leaves_the_verdict_alone() {
    let load = files(&["cases/faults/expected0.npy", "cases/faults/permuted0.npy"], Alignment::default());
    let mut driver = Driver::new(load, Theme::Indexed, (100, 30));
    driver.keys(":atol 0.2\n5").shows(&["SYSTEMATIC", "read as NHWC, 0 of 4,920 mismatch"]);
    driver.keys("f").shows(&["WHAT-IF", "would pass", "FAIL"]);
    assert!(!driver.keys("\x1b").text().contains("WHAT-IF"));
}

#[test]
fn one_bad_element_in_millions_is_drawn() {
    let zeros = Tensor::scalar(0.0).broadcast(&[3000, 3000]).unwrap();
    let actual = Tensor::generated(&[3000, 3000], |tile| {
        Ok((0..tile.len()).map(|at| f32::from(tile.offset_of(at, &[3000, 3000]) == 4_001_234)).collect())
    });
    let mut driver = Driver::new(tensors(vec![("big", [zeros, actual])]), Theme::Mono, (80, 24));
    assert_eq!(
        driver
            .keys("HHK")
            .text()
            .lines()
            .skip(4)
            .take(12)
            .flat_map(str::chars)
            .filter(|c| "░▒▓█".contains(*c))
            .count(),
        2
    );
}

fn odd_comparisons() -> Vec<Load> {
    let pair = |dtype, shape: &[usize], value: fn(usize) -> (f64, f64)| {
        let (expected, actual): (Vec<_>, Vec<_>) = (0..shape.iter().product()).map(value).unzip();
        [tensor_of(dtype, shape, &expected), tensor_of(dtype, shape, &actual)]
    };
    let noisy = |at: usize| ((at as f64).sin(), (at as f64).sin() + 1e-4 * (at as f64 * 7.3).cos().powi(9));
    let mut all = vec![
        ("empty", pair(DType::F32, &[3, 0, 2], noisy)),
        ("0-d", pair(DType::F64, &[], noisy)),
        ("all NaN", pair(DType::F16, &[7, 5], |_| (f64::NAN, f64::NAN))),
        ("all \u{1b}[2J equal 名前", pair(DType::I64, &[40, 1, 9], |_| (3.0, 3.0))),
        ("rank 8", pair(DType::F32, &[2, 3, 1, 2, 3, 2, 2, 3], noisy)),
        ("long", pair(DType::F32, &[1, 30_011], noisy)),
        ("thin", pair(DType::Bool, &[2500, 3], |at| ((at % 3) as f64, (at % 301 % 3) as f64))),
        (
            "extreme",
            pair(DType::F64, &[9, 11], |at| {
                ([1e308, -1e308, 5e-324, f64::INFINITY, 0.0][at % 5], [-1e308, 1e-300, f64::NAN][at % 3])
            }),
        ),
        (
            "shapes",
            [pair(DType::F32, &[4, 6], noisy)[0].clone(), pair(DType::F32, &[6, 4], noisy)[1].clone()],
        ),
    ];
    let mut loads: Vec<_> = all.iter().map(|each| tensors(vec![each.clone()])).collect();
    loads.push(tensors(all.clone()));
    all.iter_mut().for_each(|(name, _)| *name = "runs");
    loads.push(tensors(all));
    loads.push(files(
        &["cases/faults/expected0.npy", "cases/faults/shifted0.npy", "cases/faults/scaled0.npy"],
        Alignment::default(),
    ));
    loads
}

#[test]
fn random_input_never_panics_and_the_verdict_is_always_that_of_check() {
    let keys = BINDINGS
        .iter()
        .flat_map(|binding| binding.keys)
        .filter(|(_, action)| !matches!(action, Action::Export(..) | Action::Quit));
    let keys: Vec<_> = keys.map(|(code, _)| *code).collect();
    let commands = [
        "atol 1e300",
        "rtol 1e-320",
        "tile 3x4",
        "argmax -1",
        "argmax 0",
        "threshold 0.5",
        "threshold off",
        "go 1",
        "bias off",
        "equal-nan off",
        "rule ulp",
    ];
    let [down, drag] = [MouseEventKind::Down, MouseEventKind::Drag].map(|kind| kind(MouseButton::Left));
    for (seed, load) in cases(24).zip(odd_comparisons().iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let mut driver = Driver::new(
            load.clone(),
            [Theme::Indexed, Theme::Mono, Theme::TrueColour][random.usize(..3)],
            (90, 30),
        );
        for _ in 0..250 {
            let (columns, rows) = driver.app.size;
            match random.u8(..20) {
                0 => {
                    let [columns, rows] = [200, 60]
                        .map(|most| if random.bool() { random.u16(1..12) } else { random.u16(1..most) });
                    driver.app.receive(Message::Terminal(Event::Resize(columns, rows)));
                }
                1 => driver.app.update(command::parse(commands[random.usize(..commands.len())]).unwrap()),
                2 if random.u8(..4) == 0 => [Message::InputsChanging, Message::InputsSettled]
                    .into_iter()
                    .for_each(|message| driver.app.receive(message)),
                3..7 => {
                    let kind = [down, down, drag, MouseEventKind::ScrollUp, MouseEventKind::ScrollDown]
                        [random.usize(..5)];
                    driver.mouse(kind, (random.u16(..=columns), random.u16(..=rows)));
                }
                7 => driver.press(KeyCode::Esc),
                _ => driver.press(keys[random.usize(..keys.len())]),
            }
            driver.app.refresh();
            if random.bool() {
                driver.settle();
            }
            let text = driver.text();
            assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "seed {seed}");
            let header = text.lines().next().unwrap_or_default();
            if let Some(verdicts) = driver.app.known.verdicts.current() {
                let checked =
                    crate::engine::check(&load().unwrap(), &driver.app.policy, &Progress::default()).unwrap();
                let counts = |report: &crate::Report| {
                    report.tensors.iter().map(|tensor| (tensor.passed, tensor.mismatches)).collect::<Vec<_>>()
                };
                assert_eq!(counts(&verdicts.report), counts(&checked), "seed {seed}");
                assert!(
                    driver.app.size.0 < 6
                        || driver.app.size.1 < 4
                        || header.ends_with(if checked.passed { "PASS" } else { "FAIL" }),
                    "seed {seed}:\n{text}"
                );
            } else {
                assert!(!header.ends_with("PASS") && !header.ends_with("FAIL"), "seed {seed}");
            }
        }
    }
}

#[test]
fn help_cuts_no_text_off() {
    let mut driver = Driver::conv(Theme::Mono, (120, 60));
    let texts: Vec<_> = BINDINGS
        .iter()
        .map(|binding| binding.help)
        .chain(command::EXAMPLES.iter().map(|example| example.1))
        .collect();
    driver.keys("?").shows(&texts);
}

#[test]
fn the_manual_lists_the_table_of_keys() {
    let mut tables = String::new();
    for group in BINDINGS.chunk_by(|left, right| left.group == right.group) {
        _ = write!(tables, "## {}\n\n| Keys | Action |\n| --- | --- |\n", group[0].group);
        group.iter().for_each(|binding| _ = writeln!(tables, "| `{}` | {} |", binding.label, binding.help));
        tables.push('\n');
    }
    tables.push_str("## Commands\n\n| Example | Action |\n| --- | --- |\n");
    for (example, meaning) in command::EXAMPLES {
        assert!(command::parse(example).is_ok(), "{example}");
        _ = writeln!(tables, "| `{example}` | {meaning} |");
    }
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md")).unwrap_or_default();
    assert!(manual.contains(&tables), "docs/keys.md should hold:\n{tables}");
}
