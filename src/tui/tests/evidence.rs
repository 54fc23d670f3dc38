//! The pictures that make a bug plain.

use super::driver::{Driver, faulty, runs, tensors};
use crate::analysis::diagnosis::Move;
use crate::heatmap::{Ink, Mark, Marking, Points, Profile, Ramp, Shade, ShadedMap, sources_chart, trace};
use crate::load::Pair;
use crate::scan::tests::tensor_of;
use crate::tensor::{DType, Tensor, Tile};
use crate::tui::theme::Theme;

const SIZE: (u16, u16) = (120, 36);
const CELL: [usize; 2] = [20, 10];

fn open(pair: Pair<'static>) -> Driver {
    Driver::of_pair(pair, Theme::TrueColour, SIZE)
}

/// The first of the maps on screen.
fn picture(driver: &Driver) -> ShadedMap {
    let details = &driver.app.details;
    ShadedMap::of_metric(details.pooled.current().unwrap(), details.overlay().unwrap().0, 0, Marking::On)
}

fn one_bad_head() -> Pair<'static> {
    let pair = faulty(&[2, 8, 24, 16], |index, value| if index[..2] == [1, 5] { value + 1.0 } else { value });
    Pair { axes: Some(["batch", "head", "token", "dim"].map(String::from).into()), ..pair }
}

#[test]
fn images_show_each_element_and_a_lone_mismatch_stays_visible() {
    let lone = faulty(&[400, 500], |index, value| value + if index == [123, 456] { 1.0 } else { 1e-6 });
    let mut driver = open(lone).with_pixels(CELL);
    driver.keys(":go 0,0\n").shows(&["pixel 1×1"]);
    let failing = driver.images[0].raster.dots.iter().filter(|dot| dot.shade().marks_failure()).count();
    assert!((25..50).contains(&failing), "{failing} dots");
    driver.keys("?").draw();
    assert!(driver.images.is_empty(), "help is under an image");
    driver.keys("\x1b3").draw();
    assert!(driver.images.is_empty(), "an image outlived its view");
}

#[test]
fn text_fills_the_panel() {
    for size in [(80, 24), SIZE, (200, 55)] {
        let driver = Driver::conv(Theme::TrueColour, size);
        let drawn = driver.app.frame().unwrap().dots();
        let room = driver.app.map_room().dots();
        assert!(
            (0..2).all(|side| drawn[side] <= room[side] && 10 * drawn[side] >= 9 * room[side]),
            "{size:?}"
        );
    }
}

#[test]
fn scattered_mismatches_get_one_ramp_and_sparse_or_solid_ones_two() {
    let ramps = |driver: &Driver| picture(driver).scale.unwrap().0;
    let mut driver = Driver::conv(Theme::TrueColour, SIZE);
    assert_eq!(ramps(&driver), [Ramp::Heat]);
    assert_eq!(ramps(driver.keys(":atol 0.01\n")), [Ramp::Matching, Ramp::Failing]);
    let half = faulty(&[64, 64], |index, value| if index[0] < 40 { 0.0 } else { value });
    assert_eq!(ramps(&open(half)), [Ramp::Matching, Ramp::Failing]);
}

#[test]
fn the_map_opens_on_the_axes_that_tell_and_facets_show_each_head() {
    let mut driver = open(one_bad_head());
    driver.shows(&["[batch y, head x, token max, dim max]"]);
    driver.keys("S").shows(&["[batch max, head each, token y, dim x]", "head 0", "head 7"]);
    let shades = picture(&driver).shades;
    let failing: Vec<_> = shades
        .chunks(shades.len() / 8)
        .map(|facet| facet.iter().any(|shade| shade.marks_failure()))
        .collect();
    assert_eq!(failing, [false, false, false, false, false, true, false, false]);
    driver.keys("S").shows(&["batch each"]).keys("S").shows(&["[batch max, head max, token y, dim x]"]);
    driver.keys("3").shows(&["batch,head,token,dim"]);
}

#[test]
fn the_axes_view_gives_each_index_its_figures_and_enter_goes_there() {
    let mut driver = open(one_bad_head());
    driver.keys("8").shows(&["RMS error along batch", "Mismatches in % along dim", "batch at 1: 12.5%"]);
    driver.keys("j").shows(&["head at 5: 0.707", "head at 5: 50%"]).keys("h").shows(&["head at 4: 0%"]);
    driver.keys("ljj\n").shows(&["✗ At [1, 5, "]);
}

#[test]
fn a_fold_shows_one_bad_row_in_eight() {
    let mut driver =
        open(faulty(&[512, 256], |index, value| if index[0] % 8 == 3 { value + 0.5 } else { value }));
    assert!(picture(&driver).shades.iter().all(|&shade| shade != Shade::Zero));
    driver.keys(":fold 16\n").shows(&["fold 16×16, mean"]);
    let shades = picture(&driver).shades;
    let bad_rows: Vec<_> = (0..16).filter(|row| shades[16 * row] != Shade::Zero).collect();
    assert_eq!(bad_rows, [3, 11]);
    driver.keys("F").lacks("fold 16").keys("~").shows(&[", mean"]);
    assert!(
        driver.app.details.pooled.current().unwrap().heat.layers[0]
            .iter()
            .all(|mean| (mean - 0.0625).abs() < 1e-6)
    );
}

#[test]
fn the_next_match_is_found_in_both_directions() {
    let right = [[0, 7], [200, 9], [299, 299]];
    let mut driver =
        open(faulty(
            &[300, 300],
            |index, value| if right.contains(&[index[0], index[1]]) { value } else { 9.0 },
        ));
    driver
        .keys(":go 0,8\n>")
        .shows(&["At [200, 9]"])
        .keys(">>")
        .shows(&["At [0, 7]"])
        .keys("<")
        .shows(&["At [299, 299]"]);
    open(faulty(&[9], |_, _| 9.0)).keys(">").shows(&["Nothing matches"]);
}

#[test]
fn values_are_shown_as_points_ratios_lines_and_digits() {
    let mut driver = open(faulty(&[64, 64], |_, value| 2.0 * value)).with_both_maps();
    driver
        .keys("mmmm")
        .shows(&["Actual ÷ expected"])
        .keys("9")
        .shows(&["Actual against expected", "Signed error against expected"]);
    let points = Points::of(driver.app.judged().unwrap(), &Default::default()).unwrap();
    let charts = [points.actual_chart(), points.error_chart()];
    assert!((charts[0].y.value(1.0) - 4.0).abs() < 0.3 && (charts[1].y.value(1.0) - 2.0).abs() < 0.2);
    open(faulty(&[5000], |_, value| value.min(1.5))).shows(&["Expected and actual", "Signed error"]);

    let small = |values: &[f64]| tensor_of(DType::F32, &[2, 2], values);
    let mut driver = open(Pair::new(small(&[1.5, 2.25, 3.0, 4.0]), small(&[1.5, 2.2578125, 3.0, 4.0])));
    driver.shows(&["Expected", "2.25000000", "Actual", "2.25781250"]);
    let marked = driver.app.theme.ink(Ink::Failing).fg;
    let buffer = driver.draw();
    let digits: String =
        buffer.content.iter().filter(|cell| Some(cell.fg) == marked).map(|cell| cell.symbol()).collect();
    assert!(digits.starts_with("000000781250"), "{digits}");
    driver.keys("m").shows(&["Actual ÷ expected"]);
}

#[test]
fn a_number_that_stands_for_several_elements_is_one_that_fails() {
    let side = |values: &[f64]| {
        tensor_of(DType::F32, &[2, 2, 2], &[&values[..1], &[0.0; 3], &values[1..], &[0.0; 3]].concat())
    };
    let mut driver = open(Pair::new(side(&[1000.0, 1.0]), side(&[1002.0, 1.5])));
    driver
        .keys(":go 0,1,1\n")
        .shows(&["1002.0000"])
        .keys(":rtol 0.01\n")
        .shows(&["1.5000000"])
        .lacks("1002.0000");
}

#[test]
fn why_shows_each_finding_beside_its_picture_and_a_bug_gets_no_tolerance() {
    let mut driver =
        open(faulty(&[256, 64], |index, value| if index[0] % 8 == 3 { value + value.cos() } else { value }));
    driver.shows(&["systematic, periodic", "a bug to fix"]).lacks("passes from");
    driver.keys("5").shows(&["periodic", "Absolute error"]);
    driver.keys("g").shows(&["Fix it first", "periodic", "atol 1e-5"]);
    let vague = faulty(&[64, 64], |index, value| {
        value + 1e-3 * fastrand::Rng::with_seed((64 * index[0] + index[1]) as u64).f64() - 5e-4
    });
    open(vague).keys("5").shows(&["RMS error along axis 0", "Signed error against expected"]);
}

#[test]
fn several_runs_open_on_their_needs_which_follow_the_threshold() {
    let run = |nth: usize| {
        faulty(&[32, 32], |index, value| {
            value + if index == [nth, 2 * nth] { 0.1 * (nth + 1) as f64 } else { 0.0 }
        })
    };
    let mut driver = Driver::new(runs((0..6).map(run).collect()), Theme::TrueColour, SIZE);
    driver.shows(&[
        "What each run needs",
        "line: atol 1e-5",
        "Share of runs failing",
        "errors move",
        "fails 6 of 6",
    ]);
    driver.keys(":atol 0.35\n").shows(&["line: atol 0.35", "fails 3 of 6"]);
    assert_eq!(picture(&driver).shades.iter().filter(|shade| shade.marks_failure()).count(), 3);
}

#[test]
fn masked_elements_are_drawn_as_masked_and_logits_get_their_own_view() {
    let shape = [2, 4, 30];
    let pair = faulty(&shape, |index, value| if index[1] == 3 || index == [1, 2, 17] { 9.0 } else { value });
    let mask = tensor_of(DType::Bool, &[4, 1], &[1.0, 1.0, 1.0, 0.0]).broadcast(&shape).ok();
    let mut driver = open(Pair { mask, logits: Some(2), ..pair });
    driver.shows(&["KL by position", "masked", "Worst positions", "[1, 2]", "→17", "top-1 agrees in 83.3%"]);
    driver.keys("\n").shows(&["At [1, 2, ", "╱ masked"]).keys(":go 0,3,0\n#").shows(&["✓ masked"]);
    assert!(picture(&driver).shades[3 * 30..].iter().all(|&shade| shade == Shade::Masked));
}

#[test]
fn complex_numbers_show_both_parts_and_the_errors_of_magnitude_and_phase() {
    let [zeros, twos] = [0.0, 2.0].map(|value| tensor_of(DType::F32, &[20, 20], &[value; 400]));
    let mut driver =
        open(Pair::new(Tensor::from_parts(twos.clone(), zeros.clone()), Tensor::from_parts(zeros, twos)));
    driver
        .keys("#")
        .shows(&["expected 2+0", "actual 0+2", "phase 1.57 rad"])
        .keys("m")
        .shows(&["Error of magnitude", "Error of phase"]);
    let layers = &driver.app.details.pooled.current().unwrap().heat.layers;
    assert_eq!([layers[0][0], layers[1][0]], [0.0, std::f32::consts::FRAC_PI_2.into()]);
}

#[test]
fn a_layer_that_inherits_a_bug_gets_no_tolerance_on_its_own_either() {
    let layer = |name, size: f64| {
        let pair = faulty(&[600], |index, value| value + size * (index[0] as f64 * 1e6).sin().powi(3));
        (name, [pair.expected, pair.actual])
    };
    let scaled = faulty(&[600], |_, value| 1.001 * value);
    let layers = vec![
        layer("a", 1e-7),
        layer("b", 1e-7),
        ("c", [scaled.expected, scaled.actual]),
        layer("d", 1e-4),
        layer("e", 1e-4),
    ];
    let mut driver = Driver::new(tensors(layers), Theme::TrueColour, SIZE);
    driver.keys("}1g").shows(&["Fix it first", "enters at c"]);
}

#[test]
fn a_small_matrix_takes_the_layout_that_shows_its_differing_digits() {
    let sides = [0.123_456_7, 0.123_456_9].map(|value| tensor_of(DType::F32, &[6, 6], &[value; 36]));
    let [expected, actual] = sides;
    let text = open(Pair::new(expected, actual)).text();
    assert!(text.matches("0.123456").count() >= 72, "{text}");
}

#[test]
fn on_a_small_screen_why_keeps_its_answer_and_speckled_facets_have_one_ramp() {
    let mut driver = Driver::conv(Theme::TrueColour, (80, 24));
    driver.keys("5").shows(&["NOISE", "Next:"]).keys("1S");
    assert_eq!(picture(&driver).scale.unwrap().0, [Ramp::Heat]);
}

#[test]
fn the_map_opens_beside_the_picture_of_the_cause_and_one_key_brings_the_relative_map() {
    let mut driver = open(faulty(&[64, 64], |_, value| 2.0 * value));
    driver.shows(&["Absolute error", "against expected", "m relative map"]).lacks("Relative error");
    driver.keys("m").shows(&["Absolute error", "Relative error"]);
    driver.keys("mmmmm").shows(&["against expected"]).keys("+").shows(&["Relative error"]);
    Driver::conv(Theme::TrueColour, SIZE).shows(&["Absolute error", "Relative error"]);
}

#[test]
fn where_nearly_everything_is_wrong_the_map_shows_what_is_right() {
    let mut driver = open(faulty(&[16, 32], |index, value| if index[1] < 31 { value + 1.0 } else { value }));
    driver.shows(&["■ right"]);
    for (pixel, shade) in picture(&driver).shades.into_iter().enumerate() {
        assert_eq!(shade == Shade::Ink(Ink::Passing), pixel % 32 == 31);
        assert_eq!(matches!(shade, Shade::Level(Ramp::Muted, _)), pixel % 32 < 31);
    }
}

#[test]
fn an_image_with_its_channels_last_opens_on_its_height_and_width() {
    let one_channel = |index: &[usize], value| if index[index.len() - 1] == 1 { value + 1.0 } else { value };
    open(faulty(&[40, 30, 3], one_channel)).shows(&["[y, x, max]"]);
    open(faulty(&[1, 14, 14, 32], |_, value| -value)).shows(&["[0, y, x, max]"]);
    open(faulty(&[1, 14, 14, 32], one_channel)).shows(&["[0, max, y, x]"]);
    open(faulty(&[1, 3, 40, 30], |_, value| value)).shows(&["[0, max, y, x]"]);
}

#[test]
fn values_outside_the_range_of_f32_keep_their_sizes() {
    for size in [1e-200, 1e200] {
        let expected: Vec<_> = (1..=4096).map(|at| size * f64::from(at)).collect();
        let actual: Vec<_> = expected.iter().map(|value| 3.0 * value).collect();
        let pair = |shape: &[usize]| {
            Pair::new(tensor_of(DType::F64, shape, &expected), tensor_of(DType::F64, shape, &actual))
        };
        let mut driver = open(pair(&[64, 64]));
        let largest = crate::text::rounded(8192.0 * size, 2);
        driver.shows(&[&largest]).lacks("NaN");
        let shades = picture(&driver).shades;
        assert_ne!(shades[0], shades[shades.len() - 1]);

        let line = open(pair(&[4096]));
        let judged = line.app.judged().unwrap();
        let [_, errors] = trace(judged, Tile::whole(&[4096]), 0, &Default::default()).unwrap();
        assert!((errors.y.value(1.0) / (8192.0 * size) - 1.0).abs() < 0.1);
        let profiles = Profile::of_each_axis(judged, &Default::default()).unwrap();
        assert!((profiles[0].rms(4095) / (8192.0 * size) - 1.0).abs() < 1e-5);
    }
}

#[test]
fn rows_that_moved_are_drawn_by_where_they_came_from() {
    let row = |index| Tile { origin: vec![index, 0], extent: vec![1, 8] };
    let moves: Vec<_> = (1..8).map(|index| Move { from: row(2 * index), to: row(index) }).collect();
    let pair = faulty(&[16, 8], |_, value| value);
    let chart = sources_chart(&pair, &moves).unwrap();
    assert_eq!(chart.title, "Where values came from along axis 0");
    assert!(chart.marks.contains(&(Mark::Line([3.0, 6.5], [4.0, 6.5]), Ink::Failing)));
    let diagonal = Move { from: row(0), to: Tile { origin: vec![1, 1], extent: vec![1, 7] } };
    assert!(sources_chart(&pair, &[diagonal]).is_none());
}

#[test]
fn the_kl_of_one_sequence_is_a_line() {
    let pair = faulty(&[1, 30, 50], |index, value| if index[1..] == [20, 7] { 9.0 } else { value });
    open(Pair { logits: Some(2), ..pair })
        .shows(&["KL by position", "■ the likeliest changed", "▲"])
        .lacks("pixel");
}
