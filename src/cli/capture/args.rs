//! The flags of `closeup capture`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use crate::choice::finite;
use crate::error::{Result, bail};
use crate::store::capture::MAX_RUNS;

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

#[derive(Args)]
pub(in crate::cli) struct Capture {
    /// The folder for the captures. Earlier ones in it are kept
    #[arg(long, value_name = "DIR", default_value = ".closeup")]
    pub out: PathBuf,
    /// Run the command this many times, and keep passing runs too
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_RUNS as i64))]
    pub repeat: u32,
    /// The most that DIR may hold, earlier captures included [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_size: Option<u64>,
    /// The command, such as: pytest tests/test_conv.py -k fp16, or: python script.py
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}
