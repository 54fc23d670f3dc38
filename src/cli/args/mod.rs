//! The command line. Help, completions and the man page all come from here.

mod audit;
mod criteria;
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

const ABOUT: &str = "See where two tensors differ, whether it is noise or a bug, and which tolerance to use.

Examples:
  closeup expected.npy actual.npy                       open the heatmaps
  closeup check ref.pt out.bin --dtype f16 --atol 1e-3  verdict and figures, for CI
  closeup explain expected.npz actual.npz               noise or a bug, layer by layer
  closeup tune expected.npy run-*.npy --rule numpy      a tolerance for a flaky test
  closeup capture -- pytest tests/test_conv.py          save the tensors of failing tests";

/// The help for `-h`, which fits a terminal of 80×24.
const SHORT_HELP: &str = "\
See where two tensors differ, whether it is noise or a bug, and which
tolerance to use.

Usage:
  closeup         EXPECTED ACTUAL...  open the heatmaps
  closeup check   EXPECTED ACTUAL...  the verdict: exit 0 passed, 1 failed
  closeup explain EXPECTED ACTUAL...  noise or a bug, with the evidence
  closeup tune    EXPECTED ACTUAL...  a tolerance, as a line to paste
  closeup capture -- pytest TESTS     save the tensors of failing tests

An input is a file, a folder or FILE:NAME. Several ACTUALs are several runs.

Common options:
  --rule numpy|torch|...     give that harness's verdict
  --atol X  --rtol X         its tolerances
  --dtype f16 --shape 2x3    read raw bytes
  --mask INPUT               leave out padding
  --pair values              pair layers that have other names
  --baseline INPUT           measure against a run that is known to be good
  --json  --markdown         for CI

closeup --help lists every option.
";

const EXIT_CODES: &str = "Exit codes: 0 passed, 1 failed, 2 could not compare. Quitting the screen exits 0. \
`tune` exits 1 when no tolerance can pass, and `capture` passes on its command's code.";

#[derive(Parser)]
#[command(name = "closeup", version, about = ABOUT, after_help = EXIT_CODES, max_term_width = 110)]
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

/// Whether the user has typed `-h`, or nothing at all.
fn wants_short_help() -> bool {
    let mut words = std::env::args_os().skip(1).peekable();
    words.peek().is_none() || words.any(|word| word == "-h")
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
    let mut command = Cli::command();
    if wants_short_help() {
        command = command.override_help(SHORT_HELP);
        for name in ["check", "explain", "tune"] {
            command = command.mut_subcommand(name, |subcommand| subcommand.override_help(SHORT_HELP));
        }
    }
    let matches = command.try_get_matches().unwrap_or_else(|error| exit_with(error));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| exit_with(error));
    (cli, matches)
}
