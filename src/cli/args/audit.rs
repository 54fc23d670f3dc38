//! The flags of `audit`.

use std::path::PathBuf;

use crate::choice::finite;
use crate::error::{Result, bail};

fn share(text: &str) -> Result<f64> {
    let share = match text.trim().strip_suffix('%') {
        Some(percentage) => finite(percentage.trim())? / 100.0,
        None => finite(text.trim())?,
    };
    if !(0.0..=1.0).contains(&share) {
        bail!("give a share of the tolerance from 0 to 1, or a percentage such as 80%");
    }
    Ok(share)
}

#[derive(clap::Args)]
pub(in crate::cli) struct AuditFlags {
    /// What `closeup capture --all` has recorded. Several folders are pooled
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Print the suggestions as a patch, for `git apply` or `patch -p1`
    #[arg(long, conflicts_with_all = ["json", "markdown"])]
    pub diff: bool,
    /// Exit 1 if an assertion uses more of its tolerance than this, as 80% or 0.8
    #[arg(long, value_name = "SHARE", value_parser = share, allow_hyphen_values = true)]
    pub max_used: Option<f64>,
    /// Print every row as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Print every row as Markdown, with the evidence for each change
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
}
