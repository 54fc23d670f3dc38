//! Measures closeup against `cat` of the same files. `docs/performance.md` has the method.
//!
//! `cargo bench` runs everything, and `cargo bench -- WORD` the groups whose name has that word.

mod bench;
mod data;
mod headless;
#[path = "../../tests/cli/pty.rs"]
mod pty;
mod python;
mod row;
mod screen;
mod workloads;

use bench::Bench;

const DEFAULT_MEBIBYTES: usize = 512;

type Group = (&'static str, fn(&Bench));

const GROUPS: [Group; 10] = [
    ("check", headless::check),
    ("cold", headless::cold),
    ("dtypes", headless::dtypes_and_layouts),
    ("rules", headless::rules),
    ("containers", headless::containers),
    ("extras", headless::extras),
    ("analyses", headless::analyses),
    ("workloads", workloads::measure),
    ("screen", screen::measure),
    ("python", python::measure),
];

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mebibytes = match std::env::var("CLOSEUP_BENCH_MIB") {
        Ok(text) => text.parse().expect("a number of MiB"),
        Err(_) => DEFAULT_MEBIBYTES,
    };
    let bench = Bench::new(mebibytes);
    println!("| Work | Time | Ratio | Target | Peak memory |\n| --- | --: | --- | --- | --: |");
    for (name, run) in GROUPS {
        if name.contains(&filter) {
            run(&bench);
        }
    }
}
