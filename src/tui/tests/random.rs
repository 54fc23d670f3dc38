//! Random keys, clicks and sizes, on odd tensors.

use crossterm::event::{Event, KeyCode, MouseButton, MouseEventKind};
use fastrand::Rng;

use super::driver::{Driver, Load, captures, faulty, files, runs, tensors};
use crate::load::{Alignment, Pair};
use crate::progress::Progress;
use crate::scan::tests::{cases, tensor_of};
use crate::tensor::{DType, Tensor};
use crate::tui::action::{Action, View};
use crate::tui::command;
use crate::tui::events::Message;
use crate::tui::theme::Theme;
use crate::tui::views::key_groups;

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
    loads.push(captures(&["suite/flaky", "suite/green"]));
    let plain = faulty(&[3, 5, 40], |index, value| value + index[0] as f64);
    let mask = tensor_of(DType::Bool, &[5, 1], &[1.0, 1.0, 0.0, 1.0, 0.0]).broadcast(&[3, 5, 40]).ok();
    let axes = Some(["batch", "token", "vocab"].map(String::from).into());
    let complex = |side: &Tensor<'static>| Tensor::from_parts(side.clone(), plain.expected.clone());
    loads.push(runs(vec![Pair::new(complex(&plain.expected), complex(&plain.actual))]));
    loads.push(runs(vec![Pair { mask, axes, logits: Some(2), ..plain }]));
    loads
}

#[test]
fn random_input_never_panics_and_the_verdict_is_always_that_of_check() {
    let keys = key_groups()
        .into_iter()
        .flat_map(|(_, bindings)| bindings)
        .flat_map(|binding| binding.keys)
        .filter(|(_, action)| !matches!(action, Action::Export(..) | Action::Quit));
    let keys: Vec<_> = keys
        .map(|(code, _)| *code)
        .chain(View::ALL.map(|view| KeyCode::Char(view.definition().key)))
        .collect();
    let commands = [
        "atol 1e300",
        "rtol 1e-320",
        "tile 3x4",
        "argmax -1",
        "argmax 0",
        "threshold 0.5",
        "threshold off",
        "go 1",
        "fold 3x5",
        "min-cosine 0.99",
        "rule none",
        "bias off",
        "equal-nan off",
        "rule ulp",
    ];
    let [down, drag] = [MouseEventKind::Down, MouseEventKind::Drag].map(|kind| kind(MouseButton::Left));
    for (seed, load) in cases(30).zip(odd_comparisons().iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let mut driver = Driver::new(
            load.clone(),
            [Theme::Indexed, Theme::Mono, Theme::TrueColour][random.usize(..3)],
            (90, 30),
        );
        if random.bool() {
            driver = driver.with_pixels([6, 3]);
        }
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
            let buffer = driver.draw();
            let mut covered = driver.images.iter().flat_map(|image| image.area.positions());
            assert!(
                covered.all(|cell| buffer[cell].symbol() == " "),
                "seed {seed}: text under an image\n{text}"
            );
            let header = text.lines().next().unwrap_or_default();
            if let Some(verdicts) = driver.app.answers.verdicts.current() {
                let checked = crate::engine::check(
                    &load(None, &Progress::default()).unwrap().comparison,
                    &driver.app.policy,
                    &Progress::default(),
                )
                .unwrap();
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
