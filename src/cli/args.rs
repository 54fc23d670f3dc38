//! The command line. Help, completions and the man page all come from here.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::capture::Capture;
use crate::choice::finite;
use crate::error::{Result, bail};
use crate::load::Operator;
use crate::rule::{Preset, Rule, Threshold};
use crate::spec::Pattern;
use crate::tensor::{DType, Slices, parse_list};
use crate::text::{joined, printable};

const ABOUT: &str = "See where two tensors differ, whether it is noise or a bug, and which tolerance to use.

Examples:
  closeup expected.npy actual.npy                       open the heatmaps
  closeup check ref.pt out.bin --dtype f16 --atol 1e-3  verdict and figures, for CI
  closeup explain expected.npz actual.npz               noise or a bug, layer by layer
  closeup tune expected.npy run-*.npy --rule numpy      a tolerance for a flaky test
  closeup capture -- pytest tests/test_conv.py          save the tensors of failing tests";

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
        tuning: Tuning,
    },
    /// Run pytest, and save the tensors of failing NumPy and PyTorch assertions
    Capture(Capture),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

fn threshold(threshold: Threshold) -> impl Fn(&str) -> Result<f64> + Clone {
    move |text| threshold.parse(text)
}

/// Wrapped, so that clap takes a list as one value.
#[derive(Clone)]
pub(super) struct List<T>(pub Vec<T>);

fn list<T: std::str::FromStr>(text: &str) -> Result<List<T>> {
    parse_list(text).map(List)
}

fn new_shape(text: &str) -> Result<List<isize>> {
    let lens = list::<isize>(text)?;
    match lens.0.iter().filter(|&&len| len < 0).collect::<Vec<_>>()[..] {
        [] | [-1] => Ok(lens),
        _ => bail!("one length at most may be -1, and none lower"),
    }
}

fn scale_and_zero(text: &str) -> Result<(f64, f64)> {
    match text.split(',').map(finite).collect::<Result<Vec<_>>>()?[..] {
        [scale, zero] if scale > 0.0 => Ok((scale, zero)),
        _ => bail!("give a scale above 0 and a zero point, such as 0.05,128"),
    }
}

fn margin(text: &str) -> Result<f64> {
    let factor = match text.trim().strip_suffix('%') {
        Some(percentage) => 1.0 + finite(percentage)? / 100.0,
        None => finite(text.trim().trim_end_matches(['x', 'X', '×']))?,
    };
    if (1.0..=1e6).contains(&factor) {
        Ok(factor)
    } else {
        bail!("give a factor of 1 or more, such as 1.5, or a percentage such as 50%")
    }
}

#[derive(Args, Clone)]
#[command(args_override_self = true)]
pub(super) struct Inputs {
    /// The reference: a file, a folder, or FILE:NAME for one tensor. Or a capture folder, alone
    #[arg(required = true)]
    pub expected: Option<PathBuf>,
    /// What to compare with it. Several are several runs
    pub actual: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Criteria")]
    pub criteria: CriteriaFlags,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: Reading,
    #[command(flatten, next_help_heading = "Quantisation")]
    pub quantisation: QuantisationFlags,
    #[command(flatten, next_help_heading = "Decisions")]
    pub decisions: DecisionFlags,
}

#[derive(Args, Clone)]
pub(super) struct CriteriaFlags {
    #[arg(long, help = format!("Whose verdict to give: {} [default: standard]", joined(Rule::ALL, ", ")))]
    pub rule: Option<Rule>,
    #[arg(long, help = format!("nnapi's thresholds: {} [default: medium]", joined(Preset::ALL, ", ")))]
    pub preset: Option<Preset>,
    /// Absolute tolerance [default: by rule and dtype]
    #[arg(long, value_name = "X", value_parser = threshold(Threshold::Atol), allow_hyphen_values = true)]
    pub atol: Option<f64>,
    /// Relative tolerance [default: by rule and dtype]
    #[arg(long, value_name = "X", value_parser = threshold(Threshold::Rtol), allow_hyphen_values = true)]
    pub rtol: Option<f64>,
    /// Representable steps that the ulp rule allows [default: 4]
    #[arg(long, value_name = "N", value_parser = threshold(Threshold::Ulps), allow_hyphen_values = true)]
    pub ulps: Option<f64>,
    /// Share of the elements that may mismatch, as 0.01 or 1%
    #[arg(long, value_name = "X", value_parser = threshold(Threshold::Ratio), allow_hyphen_values = true)]
    pub ratio: Option<f64>,
    /// Number of elements that may mismatch
    #[arg(long, value_name = "N", value_parser = threshold(Threshold::MaxMismatches), allow_hyphen_values = true)]
    pub max_mismatches: Option<f64>,
    /// Cap on the absolute error, which no budget excuses
    #[arg(long, value_name = "X", value_parser = threshold(Threshold::MaxError), allow_hyphen_values = true)]
    pub max_error: Option<f64>,
    /// Limit on the size of the mean residual, which for floats is (a - e) / max(1, |e|)
    #[arg(long, value_name = "X", value_parser = threshold(Threshold::Bias), allow_hyphen_values = true)]
    pub bias: Option<f64>,
    /// Limit on the mean squared residual
    #[arg(long, value_name = "X", value_parser = threshold(Threshold::Mse), allow_hyphen_values = true)]
    pub mse: Option<f64>,
    /// Two NaNs match
    #[arg(long, overrides_with = "no_equal_nan")]
    pub equal_nan: bool,
    /// Two NaNs mismatch
    #[arg(long)]
    pub no_equal_nan: bool,
    /// Apply the rule within NumPy slices such as 2:5,4:12. Outside them, actual must be zero
    #[arg(long, value_name = "SLICES", allow_hyphen_values = true)]
    pub region: Option<Slices>,
    /// Tensors in which any difference is a hard failure. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = Pattern::new)]
    pub exact: Vec<Pattern>,
    /// A tolerance file. Flags override its defaults
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args, Clone)]
pub(super) struct Reading {
    #[arg(long, help = format!("Element type of raw files: {}", joined(DType::all(), " ")))]
    pub dtype: Option<DType>,
    /// Element type of expected alone. It reinterprets bits, such as bf16 saved as u16
    #[arg(long, value_name = "DTYPE")]
    pub expected_dtype: Option<DType>,
    /// Element type of actual alone
    #[arg(long, value_name = "DTYPE")]
    pub actual_dtype: Option<DType>,
    /// Shape of raw files, as 2,3 or 2x3 [default: the other side's]
    #[arg(long, value_parser = list::<usize>)]
    pub shape: Option<List<usize>>,
    /// Compare only the tensors with matching names. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = Pattern::new)]
    pub only: Vec<Pattern>,
    /// Leave out the tensors with matching names. May be repeated
    #[arg(long, value_name = "GLOB", value_parser = Pattern::new)]
    pub ignore: Vec<Pattern>,
    /// Reshape actual. One length may be -1
    #[arg(long, value_name = "SHAPE", value_parser = new_shape, allow_hyphen_values = true, help_heading = "Views")]
    pub reshape: Option<List<isize>>,
    /// Then reorder actual's axes, as np.transpose does: 0,3,1,2
    #[arg(long, value_name = "AXES", value_parser = list::<usize>, help_heading = "Views")]
    pub permute: Option<List<usize>>,
    /// Then take NumPy slices of both sides: 0,:,:100
    #[arg(long, value_name = "SLICES", allow_hyphen_values = true, help_heading = "Views")]
    pub slice: Option<Slices>,
}

#[derive(Args, Clone)]
pub(super) struct QuantisationFlags {
    /// Scale of integer codes: a number, or a tensor input
    #[arg(long, value_name = "X|INPUT", allow_hyphen_values = true)]
    pub scale: Option<PathBuf>,
    /// Their zero point: a number, or a tensor input [default: 0]
    #[arg(long, value_name = "X|INPUT", requires = "scale", allow_hyphen_values = true)]
    pub zero_point: Option<PathBuf>,
    /// The axis that has one scale for each index
    #[arg(long, value_name = "AXIS", requires = "scale", allow_hyphen_values = true)]
    pub quant_axis: Option<isize>,
}

#[derive(Args, Clone)]
pub(super) struct DecisionFlags {
    /// The reference operands of a boolean output, which give each flip a margin
    #[arg(long, num_args = 2, value_names = ["LHS", "RHS"], requires = "op", action = clap::ArgAction::Set)]
    pub operands: Vec<PathBuf>,
    #[arg(long, requires = "operands", help = format!("Their operator: {}", joined(Operator::ALL, ", ")))]
    pub op: Option<Operator>,
    /// Dequantise LHS
    #[arg(long, value_name = "SCALE,ZERO", requires = "operands", value_parser = scale_and_zero)]
    pub lhs_quant: Option<(f64, f64)>,
    /// Dequantise RHS
    #[arg(long, value_name = "SCALE,ZERO", requires = "operands", value_parser = scale_and_zero)]
    pub rhs_quant: Option<(f64, f64)>,
    /// Also report which elements crossed this threshold
    #[arg(long, value_name = "X", value_parser = finite, allow_hyphen_values = true, conflicts_with_all = ["operands", "argmax"])]
    pub threshold: Option<f64>,
    /// Also report where the argmax over this axis changed
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, conflicts_with = "operands")]
    pub argmax: Option<isize>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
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
    /// Also draw the heatmaps of the first tensor that fails
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
}

impl Output {
    pub fn is_any_given(&self) -> bool {
        self.json || self.markdown || self.verbose || self.limit.is_some() || self.png.is_some()
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
            || std::env::var("VERBOSE")
                .is_ok_and(|level| level.trim().parse::<i128>().is_ok_and(|level| level != 0))
    }

    pub fn limit(&self) -> usize {
        Some(self.limit.unwrap_or(1000)).filter(|&limit| limit > 0).unwrap_or(usize::MAX)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Tuning")]
pub(super) struct Tuning {
    /// Headroom above what the runs need, as 1.5 or 50% [default: from the spread between runs]
    #[arg(long, value_name = "FACTOR", value_parser = margin, allow_hyphen_values = true)]
    pub margin: Option<f64>,
    /// Save the suggestions as a tolerance file, for --config
    #[arg(long, value_name = "FILE")]
    pub write: Option<PathBuf>,
}

/// Parses the arguments, or exits with help or a usage error.
pub(super) fn parse() -> (Cli, ArgMatches) {
    let parsed =
        Cli::command().try_get_matches().and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    parsed.unwrap_or_else(|error| {
        if matches!(
            error.kind(),
            ErrorKind::DisplayHelp
                | ErrorKind::DisplayVersion
                | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        ) {
            error.exit();
        }
        // The message quotes what was typed, which a glob may have filled with a file's name.
        let message = joined(error.to_string().lines().map(printable), "\n");
        super::say(message.trim_start_matches("error: "));
        std::process::exit(super::TROUBLE.into())
    })
}
