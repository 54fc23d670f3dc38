//! Capture folders: the audit's table, and the experiment.

use super::driver::{Driver, captures};
use crate::tui::theme::Theme;

fn open(folders: &[&str]) -> Driver {
    Driver::new(captures(folders), Theme::Mono, (120, 36))
}

#[test]
fn a_green_suite_opens_on_its_audit_and_a_threshold_changes_one_row() {
    let mut driver = open(&["suite/green"]);
    driver.shows(&["2 loose", "test_mean", "ops.py:13", "PASS"]);
    driver.keys("/sum\n:atol 1e-9\n").shows(&[
        "● 1 changed",
        "1 failing",
        "1 loose",
        "atol 0.1 → 1e-9",
        "FAIL",
    ]);
    driver.keys("\n").shows(&["atol 1e-9", "4 mismatch"]).keys("\x1b\x1bu").shows(&["2 loose", "PASS"]);
    driver.keys("g").shows(&["Changed 2 of 2 rows"]).keys("\x1b").shows(&["● 2 changed", "2 ok"]);
    driver.keys("u").shows(&["● 1 changed"]).keys("u").lacks("changed");
}

#[test]
fn a_row_without_tensors_is_tuned_from_its_figures() {
    let mut driver = open(&["suite/green"]);
    driver.keys("/mean\n").shows(&["figures only", "atol 0.01"]);
    driver.keys(":atol 5e-8\n").shows(&["1 tight", "73%"]).keys("c").shows(&["atol=5e-8"]);
    driver.keys("\x1b\n").shows(&["What each run needs", "Passes on 1 run"]);
    driver.keys("1").shows(&["Only the figures"]);
}

#[test]
fn rows_are_grouped_by_cause_and_filtered_by_status() {
    let mut driver = open(&["suite/flaky", "suite/green"]);
    driver.shows(&["1 of 3 assertions, by risk", "9/12"]).keys("s").shows(&["bug ×1"]);
    driver.keys("g").shows(&["Changed 2 of 3 rows", "Left 1 row alone"]);
    driver.keys("\x1b/loose\n").shows(&["2 assertions matching loose"]).lacks("test_gelu");
}

#[test]
fn an_experiment_opens_on_its_answer_and_its_seeds_follow_the_threshold() {
    let mut driver = open(&["suite/flaky"]);
    driver.shows(&["BUG", "The error after a shake", "seed 7", "a bug to fix"]);
    driver.keys("g").shows(&["Fix it first"]);
    driver.keys("\x1bU").shows(&["What each seed needs", "Fails on 9 of 12 seeds: 0, 1, 2", "It catches"]);
    driver.keys("A").shows(&["Passes on 12 seeds", "fails 0 of 12"]);
    driver.keys(":atol 1e-3\n").shows(&["Fails on 12 of 12 seeds"]);
}

#[test]
fn the_header_counts_the_runs_that_the_table_does_unless_that_would_contradict_the_verdict() {
    open(&["suite/flaky", "suite/green"]).shows(&["9/12", "9 of 14 runs fail  FAIL"]);
    let mut driver = open(&["suite/green"]);
    driver.shows(&["all 2 runs pass  PASS"]);
    driver.keys("/mean\n:atol 1e-12\n:rtol 0\n").shows(&["1 failing", "the only kept run passes  PASS"]);
}
