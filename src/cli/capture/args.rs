//! The flags of `closeup capture` and `closeup flaky`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedI64ValueParser;

use crate::choice::finite;
use crate::error::{Result, bail};
use crate::runner::{Request, Seeds};
use crate::store::capture::{DEFAULT_CAP, MAX_RUNS};

/// NumPy takes seeds of 32 bits, and the last seed must be one too.
const LAST_FIRST_SEED: i64 = i32::MAX as i64;
/// Each is 1,024 times the one before.
const PREFIXES: [&str; 5] = ["", "k", "m", "g", "t"];

fn size(text: &str) -> Result<u64> {
    let lower = text.trim().to_ascii_lowercase();
    let unit_start = lower.find(['k', 'm', 'g', 't', 'b']).unwrap_or(lower.len());
    let (number, unit) = lower.split_at(unit_start);
    let prefix = unit.trim_end_matches("ib").trim_end_matches('b');
    let power = PREFIXES.iter().position(|&known| known == prefix);
    match (finite(number), power) {
        (Ok(number @ 0.0..), Some(power)) => Ok((number * 1024_f64.powi(power as i32)) as u64),
        _ => bail!("give a size such as 500M or 2G"),
    }
}

fn count_of_runs() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=MAX_RUNS as i64)
}

/// What `capture` and `flaky` share.
#[derive(Args)]
struct Tests {
    /// The folder to add the captures to
    #[arg(long, value_name = "DIR", default_value = ".closeup")]
    out: PathBuf,
    /// The most that DIR may hold in all [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<u64>,
    /// The command, such as: pytest tests/test_conv.py -k fp16, or: ./kernels_test, or: cargo test
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Tests {
    /// For one run of the command, without a seed.
    fn request(&self) -> Request {
        Request {
            command: self.command.clone(),
            out: self.out.clone(),
            cap: self.max_size.unwrap_or(DEFAULT_CAP),
            repeat: 1,
            seeds: None,
            saves_all: false,
            notes_functions: false,
            experiments: false,
        }
    }
}

#[derive(Args)]
pub(in crate::cli) struct Capture {
    /// Record passing assertions too, for `closeup audit`
    #[arg(long)]
    all: bool,
    /// Note which functions each Python test calls, so that `closeup explain` can name those that the failures share
    #[arg(long)]
    functions: bool,
    /// Run each test with this many seeds, from 0 on
    #[arg(long, value_name = "N", value_parser = count_of_runs(), conflicts_with = "repeat")]
    seeds: Option<u32>,
    /// Run each test with this seed, or --seeds from it on
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u32).range(..=LAST_FIRST_SEED))]
    seed: Option<u32>,
    /// Run the command this many times, and keep passing runs too
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count_of_runs())]
    repeat: u32,
    #[command(flatten)]
    tests: Tests,
}

impl Capture {
    pub(super) fn request(&self) -> Request {
        let seeds = Seeds { first: self.seed.unwrap_or(0), count: self.seeds.unwrap_or(1) };
        Request {
            repeat: self.repeat,
            seeds: self.seeds.or(self.seed).map(|_| seeds),
            saves_all: self.all,
            notes_functions: self.functions,
            ..self.tests.request()
        }
    }
}

#[derive(Args)]
pub(in crate::cli) struct Flaky {
    /// Run each test with this many seeds
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = count_of_runs())]
    seeds: u32,
    #[command(flatten)]
    tests: Tests,
}

impl Flaky {
    pub fn request(&self) -> Request {
        let seeds = Seeds { first: 0, count: self.seeds };
        Request { seeds: Some(seeds), experiments: true, ..self.tests.request() }
    }
}
