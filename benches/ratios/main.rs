//! Measures closeup against `cat` of the same files. `docs/performance.md` has the method.
//!
//! `cargo bench` runs everything, and `cargo bench -- WORD` the groups whose name has that word.

mod data;
mod headless;
#[path = "../../tests/cli/pty.rs"]
mod pty;
mod screen;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

const CLOSEUP: &str = env!("CARGO_BIN_EXE_closeup");
const ROUNDS: usize = 7;

struct Bench {
    folder: PathBuf,
    /// The bytes of each file.
    size: usize,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The most memory that a live process has held, in MiB. Only Linux tells.
fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

fn print_row(name: &str, time: f64, ratio: f64, unit: &str, target: Option<f64>, memory: Option<f64>) {
    let target =
        target.map(|target| format!("{target} ×{}", if ratio > target { ", **missed**" } else { "" }));
    let memory = memory.map(|peak| format!("{peak:.0} MiB")).unwrap_or_default();
    println!(
        "| {name} | {:.0} ms | {ratio:.2} × {unit} | {} | {memory} |",
        1e3 * time,
        target.unwrap_or_default()
    );
}

impl Bench {
    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.folder).stdout(Stdio::null());
        command
    }

    fn time(&self, program: &str, arguments: &str) -> f64 {
        seconds(|| {
            assert!(
                matches!(self.command(program, arguments).status().unwrap().code(), Some(0 | 1)),
                "{arguments}"
            )
        })
    }

    fn cat(&self, files: &str) -> f64 {
        self.time("cat", files)
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mebibytes =
        std::env::var("CLOSEUP_BENCH_MIB").map_or(512, |text| text.parse().expect("a number of MiB"));
    let bench = Bench {
        folder: PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("ratios-{mebibytes}")),
        size: mebibytes << 20,
    };
    std::fs::create_dir_all(&bench.folder).unwrap();
    type Group = (&'static str, fn(&Bench));
    let groups: [Group; 7] = [
        ("check", headless::check),
        ("dtypes", headless::dtypes_and_layouts),
        ("rules", headless::rules),
        ("containers", headless::containers),
        ("analyses", headless::analyses),
        ("screen", screen::measure),
        ("python", headless::python),
    ];
    println!("| Work | Time | Ratio | Target | Peak memory |\n| --- | --: | --- | --- | --: |");
    groups.iter().filter(|(name, _)| name.contains(&filter)).for_each(|(_, run)| run(&bench));
}
