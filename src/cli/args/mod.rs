//! The command line. Help, completions and the man page all come from here.

mod audit;
mod criteria;
mod help;
mod list;
mod numbers;
mod output;
mod reading;
mod setup;
mod tuning;

use std::path::PathBuf;

pub(super) use audit::AuditFlags;
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use criteria::CriteriaFlags;
pub(super) use numbers::ScaleAndZero;
use numbers::{DecisionFlags, QuantisationFlags};
pub(super) use output::Output;
use reading::Reading;
use setup::SetupFlags;
pub(super) use tuning::TuneFlags;

use super::capture::{Capture, Flaky};
use super::console::{TROUBLE, say};
use crate::text::{joined, printable};
use crate::tui::Graphics;

const EXIT_CODES: &str = "Exit codes: 0 passed, 1 failed, 2 could not compare. Quitting the screen exits 0. \
`tune` exits 1 when no tolerance can pass, and `capture` passes on its command's code.";

#[derive(Parser)]
#[command(name = "closeup", version, about, after_help = EXIT_CODES, max_term_width = 110)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
#[command(
    override_usage = "closeup [OPTIONS] EXPECTED ACTUAL...\n       closeup COMMAND [OPTIONS] EXPECTED ACTUAL..."
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub output: Output,
    #[arg(long, default_value_t, help_heading = "Screen")]
    #[arg(help = format!("How to draw pictures: {}", joined(Graphics::ALL, ", ")))]
    pub graphics: Graphics,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Print the verdict and statistics
    Check {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        output: Output,
    },
    /// As check, and say whether the errors are noise or a bug
    Explain {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        output: Output,
    },
    /// Find tolerances that pass, and a line to paste into the test
    Tune {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        tuning: TuneFlags,
    },
    /// Rerun a flaky test, and find out whether it is noise, a bug or a race
    Flaky(Flaky),
    /// Run tests or a script, and save the tensors of failing assertions
    Capture(Capture),
    /// Rank every tolerance in a captured suite, and print a patch for them
    Audit(AuditFlags),
    /// Print closeup.h, which hands the tensors of C and C++ tests to closeup
    Header,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args, Clone)]
#[command(args_override_self = true)]
pub(super) struct Inputs {
    /// The reference: a file, a folder, or FILE:NAME for one tensor. Or capture folders, which are pooled
    #[arg(required = true)]
    pub expected: Option<PathBuf>,
    /// What to compare with it. Several are several runs
    pub actual: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Criteria")]
    pub criteria: CriteriaFlags,
    #[command(flatten, next_help_heading = "Selection")]
    pub setup: SetupFlags,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: Reading,
    #[command(flatten, next_help_heading = "Quantisation")]
    pub quantisation: QuantisationFlags,
    #[command(flatten, next_help_heading = "Decisions")]
    pub decisions: DecisionFlags,
}

fn exit_with(error: clap::Error) -> ! {
    let is_help = matches!(
        error.kind(),
        ErrorKind::DisplayHelp
            | ErrorKind::DisplayVersion
            | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    );
    if is_help {
        error.exit();
    }
    // The message quotes what was typed, which a glob may have filled with a file's name.
    let message = joined(error.to_string().lines().map(printable), "\n");
    say(message.trim_start_matches("error: "));
    std::process::exit(TROUBLE.into())
}

/// Parses the arguments, or exits with help or a usage error.
pub(super) fn parse() -> (Cli, ArgMatches) {
    let mut command = Cli::command().override_help(help::JOBS);
    if std::env::args_os().any(|word| word == "-h") {
        for name in ["check", "explain", "tune"] {
            command =
                command.mut_subcommand(name, |subcommand| subcommand.override_help(help::COMMON_OPTIONS));
        }
    }
    let matches = command.try_get_matches().unwrap_or_else(|error| exit_with(error));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| exit_with(error));
    (cli, matches)
}
