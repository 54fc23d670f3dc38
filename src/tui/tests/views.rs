//! The views, and the keys that change thresholds or move about.

use std::sync::Arc;

use crossterm::event::{Event, MouseButton, MouseEventKind};

use super::driver::{Driver, data, faulty, files, tensors};
use crate::format::open_one;
use crate::load::{Alignment, Operands, Operator};
use crate::tensor::Tensor;
use crate::tui::action::View;
use crate::tui::events::Message;
use crate::tui::theme::Theme;

#[test]
fn each_view_looks_as_it_should() {
    let mut driver = Driver::conv(Theme::Indexed, (80, 24));
    for (number, view) in (1..=9).zip(View::ALL).filter(|(_, view)| *view != View::Why) {
        insta::assert_snapshot!(format!("{view:?}"), driver.keys(&number.to_string()).snapshot());
    }
    insta::assert_snapshot!("wide", Driver::conv(Theme::Indexed, (146, 34)).keys("AAAAAAAA").snapshot());
    insta::assert_snapshot!(
        "mono",
        Driver::conv(Theme::Mono, (80, 24)).keys("AAAAAAAAA").snapshot().split("\n\n.").next().unwrap()
    );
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
        .find(|(_, target)| matches!(target, crate::tui::app::Target::Slider(_)))
        .unwrap()
        .0;
    driver.mouse(MouseEventKind::Down(MouseButton::Left), (slider.right() - 1, slider.y));
    driver.shows(&["PENDING"]).settle();
    driver.shows(&["atol 100", "PASS"]);
}

#[test]
fn a_typed_shape_is_given_to_both_sides_and_one_that_does_not_fit_is_refused() {
    let mut driver = Driver::conv(Theme::Mono, (120, 36));
    driver.keys(":reshape 8,-1\n").shows(&["[8, 9216]", "3,058 of 73,728"]);
    driver.keys(":reshape 7,-1\n").shows(&["does not hold 73,728 elements", "[8, 9216]"]);
    driver.keys(":reshape off\n").shows(&["[1, 8, 96, 96]"]);
}

#[test]
fn searches_land_on_the_right_elements() {
    let mut driver = Driver::conv(Theme::TrueColour, (120, 36));
    driver
        .keys("#")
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
        "Set atol to tell the near ties.",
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
        .shows(&["6 of 11 tensors fail", "▲layer1.1", "only accumulates", "◂ first", "[1,64,24,24]"])
        .keys("\n")
        .shows(&["48 of 36,864", "Absolute error"]);
    driver.keys("\x1b/4.\n").shows(&["1 of 2 matching 4."]).keys("AAA").shows(&["all 11 tensors pass"]);
    driver.keys("ug").shows(&["11 tensors each have their own", "all 11 tensors pass"]);
}

#[test]
fn a_what_if_is_marked_and_leaves_the_verdict_alone() {
    let load = files(&["cases/faults/expected0.npy", "cases/faults/permuted0.npy"], Alignment::default());
    let mut driver = Driver::new(load, Theme::Indexed, (100, 30));
    driver.keys(":atol 0.2\n5").shows(&["SYSTEMATIC", "NHWC"]);
    driver.keys("f").shows(&["WHAT-IF", "would pass", "FAIL"]);
    assert!(!driver.keys("\x1b").text().contains("WHAT-IF"));
}

#[test]
fn one_bad_element_in_millions_is_drawn() {
    let zeros = Tensor::scalar(0.0).broadcast(&[1500, 1500]).unwrap();
    let actual = Tensor::generated(&[1500, 1500], |tile| {
        Ok((0..tile.len()).map(|at| f32::from(tile.offset_of(at, &[1500, 1500]) == 1_001_234)).collect())
    });
    let mut driver =
        Driver::new(tensors(vec![("big", [zeros, actual])]), Theme::Mono, (80, 24)).with_both_maps();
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

#[test]
fn each_limit_is_live() {
    let mut driver = Driver::conv(Theme::Mono, (120, 36));
    driver
        .keys("D")
        .shows(&["Set a limit first"])
        .keys(":rule none\n:min-sqnr 54\n")
        .shows(&["d D sqnr 54", "PASS"]);
    driver.keys("D").shows(&["d D sqnr 56", "✗ min-sqnr", "FAIL"]).keys("d").shows(&["PASS"]);
    driver.keys(":min-cosine 0.999998\n").shows(&["PASS"]).keys("D").shows(&["cosine 0.999999", "FAIL"]);
    driver.keys(":max-kl 1\n").shows(&["max-kl needs --logits AXIS"]);
}

#[test]
fn pasted_text_is_never_keys() {
    let mut driver = Driver::conv(Theme::Mono, (120, 36));
    let paste =
        |driver: &mut Driver, text: &str| driver.app.receive(Message::Terminal(Event::Paste(text.into())));
    paste(&mut driver, "AAA PMWX q");
    assert!(driver.app.exit.is_none() && driver.app.exports.is_empty());
    driver.shows(&["atol 1e-5", "Pasted text is ignored"]).keys(":");
    paste(&mut driver, "atol 0.5\nq\n");
    driver.shows(&[":atol 0.5", "FAIL"]).keys("\n").shows(&["PASS"]);
}

#[test]
fn figures_keep_their_places_as_the_cursor_moves() {
    for width in [80, 120] {
        let mut driver = Driver::conv(Theme::Mono, (width, 36));
        driver.keys("#");
        let mut places = std::collections::HashSet::new();
        for key in "nnlljw".chars() {
            let text = driver.keys(&key.to_string()).text();
            let place = |word| {
                text.lines()
                    .enumerate()
                    .find_map(|(row, line)| Some((row, line[..line.find(word)?].chars().count())))
            };
            places.insert(["RMS ", " expected ", "  actual ", "ULPs "].map(|word| place(word).unwrap()));
        }
        assert_eq!(places.len(), 1, "{places:?}");
    }
}

#[test]
fn numbers_and_names_are_readable() {
    let mut driver = Driver::conv(Theme::Mono, (120, 36));
    driver
        .keys("7")
        .shows(&["rtol ≈1.2e-7"])
        .keys("c")
        .shows(&["Line to paste", "hold Shift"])
        .lacks("Copied");
    let names = [
        "encoder.layer.3.attention.output.LayerNorm.weight.grad",
        "encoder.layer.4.attention.output.LayerNorm.weight.grad",
    ];
    let pair = faulty(&[4, 4], |_, value| value);
    let load = tensors(names.map(|name| (name, [pair.expected.clone(), pair.actual.clone()])).into());
    Driver::new(load, Theme::Mono, (120, 36)).shows(&names);
}
