//! The flags of `tune`.

use std::path::PathBuf;

use crate::analysis::tuning::Force;
use crate::choice::finite;
use crate::error::{Result, bail};

/// A larger factor is a slip of the hand.
const MAX_MARGIN: f64 = 1e6;

fn margin(text: &str) -> Result<f64> {
    let factor = match text.trim().strip_suffix('%') {
        Some(percentage) => 1.0 + finite(percentage)? / 100.0,
        None => finite(text.trim().trim_end_matches(['x', 'X', '×']))?,
    };
    if (1.0..=MAX_MARGIN).contains(&factor) {
        Ok(factor)
    } else {
        bail!("give a factor of 1 or more, such as 1.5, or a percentage such as 50%")
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tuning")]
pub(in crate::cli) struct TuneFlags {
    /// Headroom above what the runs need, as 1.5 or 50% [default: from the tail of their needs]
    #[arg(long, value_name = "FACTOR", value_parser = margin, allow_hyphen_values = true)]
    pub margin: Option<f64>,
    /// Save the suggestions as a tolerance file, for --config
    #[arg(long, value_name = "FILE")]
    pub write: Option<PathBuf>,
    /// Offer a tolerance, and --write it, even where it would cover a bug, pass zeros or replace an exact assertion
    #[arg(long)]
    force: bool,
}

impl TuneFlags {
    pub fn force(&self) -> Force {
        if self.force { Force::Yes } else { Force::No }
    }
}
