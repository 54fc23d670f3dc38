//! The screen, from a key to what a terminal shows.

use std::thread::sleep;
use std::time::Duration;

use crate::bench::{Bench, CLOSEUP, F32, Measurement, median, peak_memory, seconds};
use crate::data::prepare;
use crate::pty::Terminal;

const SESSIONS: usize = 3;

fn is_finished(screen: &str) -> bool {
    screen.contains("pixel ") && screen.contains(" mismatch ") && !screen.contains("scanning")
}

fn count_on(screen: &str) -> Option<u64> {
    screen.lines().next()?.split_once(" of ")?.0.rsplit(' ').next()?.replace(',', "").parse().ok()
}

/// The rulers and the pixel size, which change with the view.
fn view_of(screen: &str) -> String {
    screen.lines().skip(2).take(2).collect::<String>().replace('▾', " ")
}

fn settle(terminal: &mut Terminal) {
    terminal.wait_until(|screen| is_finished(screen) && screen.contains("passes from"));
    sleep(Duration::from_millis(100));
}

fn to_verdict(terminal: &mut Terminal, key: &str) -> f64 {
    let before = count_on(&terminal.text());
    let time = seconds(|| {
        terminal.send(key);
        terminal.wait_until(|screen| count_on(screen).is_some_and(|count| Some(count) != before));
    });
    settle(terminal);
    time
}

fn to_map(terminal: &mut Terminal, key: &str) -> f64 {
    let before = view_of(&terminal.text());
    let time = seconds(|| {
        terminal.send(key);
        terminal.wait_until(|screen| is_finished(screen) && view_of(screen) != before);
    });
    settle(terminal);
    time
}

/// One session's times, in the order of the rows, and its peak memory.
fn session(bench: &Bench) -> (Vec<f64>, Option<f64>) {
    let arguments: Vec<_> = F32.split(' ').chain(["--atol", "4.5e-6", "--rtol", "0"]).collect();
    let mut started = None;
    let first = seconds(|| {
        let terminal = started.insert(Terminal::spawn(CLOSEUP, &arguments, &bench.folder, (160, 48)));
        terminal.wait_until(|screen| screen.contains("closeup"));
    });
    let terminal = &mut started.unwrap();
    let mut times = vec![first, first + seconds(|| terminal.wait_until(is_finished))];
    settle(terminal);
    to_verdict(terminal, ":atol 5e-6\r");
    times.push(to_verdict(terminal, ":atol 4.2e-6\r"));
    assert!(
        count_on(&terminal.text())
            .is_some_and(|count| count > 0 && count < 1000 * (bench.size as u64).div_ceil(512 << 20)),
        "{}",
        terminal.text()
    );
    to_verdict(terminal, ":atol 2e-7\r");
    times.push(to_verdict(terminal, "a"));
    times.push(to_map(terminal, "x"));
    to_map(terminal, "x");
    times.push(to_map(terminal, "+"));
    for _ in 0..3 {
        to_map(terminal, "+");
    }
    times.push(to_map(terminal, "+"));
    let memory = terminal.child.process_id().and_then(peak_memory);
    terminal.send("q");
    assert_eq!(terminal.finish(), 0);
    (times, memory)
}

pub fn measure(bench: &Bench) {
    prepare(bench, F32);
    let (units, sessions): (Vec<_>, Vec<_>) = (0..SESSIONS).map(|_| (bench.cat(F32), session(bench))).unzip();
    let rows = [
        ("first frame", 0.5),
        ("complete map and verdict", 3.0),
        ("threshold to verdict, under 1,000 mismatches", 0.1),
        ("threshold to verdict, most failing", 1.5),
        ("change of axes, most failing", 1.5),
        ("first zoom, most failing", 1.5),
        ("zoom once zoomed in", 0.1),
    ];
    let unit_time = median(units);
    let peak = sessions.iter().filter_map(|(_, memory)| *memory).reduce(f64::max);
    for (row, (name, target)) in rows.into_iter().enumerate() {
        let time = median(sessions.iter().map(|(times, _)| times[row]).collect());
        let memory = peak.filter(|_| name.starts_with("complete"));
        Measurement {
            name: &format!("screen: {name}"),
            time,
            unit_name: "cat",
            unit_time,
            target: Some(target),
            memory,
        }
        .print();
    }
}
