//! Running and timing commands, and printing the results.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

pub const CLOSEUP: &str = env!("CARGO_BIN_EXE_closeup");
/// The pair that most rows use. It passes.
pub const F32: &str = "f32-e.npy f32-a.npy";

pub struct Bench {
    pub folder: PathBuf,
    /// The bytes of each full-size file.
    pub size: usize,
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The most memory that a live process has held, in MiB. Only Linux tells.
pub fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / 1024.0)
}

/// One line of the table.
pub struct Measurement<'a> {
    pub name: &'a str,
    pub time: f64,
    pub unit_name: &'a str,
    pub unit_time: f64,
    pub target: Option<f64>,
    pub memory: Option<f64>,
}

impl Measurement<'_> {
    pub fn print(&self) {
        let Self { name, unit_name, .. } = self;
        let ratio = self.time / self.unit_time;
        let target = match self.target {
            Some(target) if ratio > target => format!("{target} ×, **missed**"),
            Some(target) => format!("{target} ×"),
            None => String::new(),
        };
        let memory = self.memory.map(|peak| format!("{peak:.0} MiB")).unwrap_or_default();
        println!("| {name} | {:.0} ms | {ratio:.2} × {unit_name} | {target} | {memory} |", 1e3 * self.time);
    }
}

impl Bench {
    pub fn new(mebibytes: usize) -> Self {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("ratios-{mebibytes}"));
        std::fs::create_dir_all(&folder).unwrap();
        Self { folder, size: mebibytes << 20 }
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.folder).stdout(Stdio::null());
        command
    }

    pub fn time(&self, program: &str, arguments: &str) -> f64 {
        seconds(|| {
            let status = self.command(program, arguments).status().unwrap();
            assert!(matches!(status.code(), Some(0 | 1)), "{program} {arguments} gave no verdict");
        })
    }

    pub fn cat(&self, files: &str) -> f64 {
        self.time("cat", files)
    }
}
