//! One subcommand, timed in turn with its unit.

use std::time::{Duration, Instant};

use crate::bench::{Bench, CLOSEUP, Measurement, median, peak_memory};
use crate::data::{files_in, prepare};

const ROUNDS: usize = 7;
/// With fewer, one slow run would be the median.
const LEAST_ROUNDS: usize = 3;
/// A slow row stops early, so that the whole table takes minutes.
const TIME_PER_ROW: Duration = Duration::from_secs(4);

/// What a row's time is divided by.
#[derive(Clone, Copy)]
pub enum Unit<'a> {
    /// `cat` of the row's files.
    Cat,
    /// The same, with both reading from the disk.
    ColdCat,
    /// Another run of closeup.
    Run { name: &'a str, arguments: &'a str },
}

/// Drops `files` from the page cache. It needs GNU dd, but no privileges.
fn evict(bench: &Bench, files: &[&str]) -> bool {
    files.iter().all(|file| {
        let status = bench.command("dd", &format!("if={file} iflag=nocache count=0 status=none")).status();
        status.is_ok_and(|status| status.success())
    })
}

/// Runs closeup once, which also brings its files into the page cache.
fn memory_of(bench: &Bench, arguments: &str) -> Option<f64> {
    let mut child = bench.command(CLOSEUP, arguments).spawn().unwrap();
    let mut memory = None;
    while child.try_wait().unwrap().is_none() {
        memory = peak_memory(child.id()).or(memory);
        std::thread::sleep(Duration::from_millis(1));
    }
    memory
}

pub fn row(bench: &Bench, name: &str, arguments: &str, unit: Unit, target: Option<f64>) {
    prepare(bench, arguments);
    let files: Vec<_> = files_in(arguments).collect();
    let (unit_name, unit_program, unit_arguments) = match unit {
        Unit::Cat => ("cat", "cat", files.join(" ")),
        Unit::ColdCat => ("cold cat", "cat", files.join(" ")),
        Unit::Run { name, arguments } => (name, CLOSEUP, arguments.into()),
    };
    prepare(bench, &unit_arguments);
    let memory = memory_of(bench, arguments);
    let time = |program, arguments| {
        let is_ready = !matches!(unit, Unit::ColdCat) || evict(bench, &files);
        is_ready.then(|| bench.time(program, arguments))
    };

    let mut times = Vec::new();
    let mut unit_times = Vec::new();
    let start = Instant::now();
    while times.len() < LEAST_ROUNDS || times.len() < ROUNDS && start.elapsed() < TIME_PER_ROW {
        let Some((unit_time, time)) = time(unit_program, &unit_arguments).zip(time(CLOSEUP, arguments))
        else {
            return println!("| {name} | needs GNU dd | | | |");
        };
        unit_times.push(unit_time);
        times.push(time);
    }
    Measurement { name, time: median(times), unit_name, unit_time: median(unit_times), target, memory }
        .print();
}
