//! The flags that choose what is printed.

use std::path::PathBuf;

use clap::Args;

const DEFAULT_LIMIT: usize = 1000;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(in crate::cli) struct Output {
    /// Print JSON, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Print Markdown, for a pull request or a CI job summary
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// List each mismatch. A non-zero integer in the environment variable VERBOSE does the same
    #[arg(short, long)]
    pub verbose: bool,
    /// The most mismatches to list for each tensor, or 0 for all [default: 1000]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Also draw the heatmaps of the tensor where the error enters, or the first that fails
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
}

impl Output {
    pub fn is_any_given(&self) -> bool {
        self.json || self.markdown || self.verbose || self.limit.is_some() || self.png.is_some()
    }

    pub fn is_verbose(&self) -> bool {
        let level = std::env::var("VERBOSE").ok().and_then(|text| text.trim().parse::<i128>().ok());
        self.verbose || level.is_some_and(|level| level != 0)
    }

    pub fn limit(&self) -> usize {
        match self.limit {
            None => DEFAULT_LIMIT,
            Some(0) => usize::MAX,
            Some(limit) => limit,
        }
    }
}
