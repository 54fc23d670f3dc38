//! The flags that decide a verdict. There is one for each threshold.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use crate::check::limited_check;
use crate::rule::{Domain, Preset, Rule, Threshold, Thresholds};
use crate::spec::{Criteria, Pattern};
use crate::tensor::Slices;
use crate::text::joined;

#[derive(Clone, Default)]
pub(in crate::cli) struct ThresholdFlags(Thresholds);

fn help(threshold: Threshold) -> &'static str {
    match threshold {
        Threshold::Atol => "Absolute tolerance [default: by rule and dtype]",
        Threshold::Rtol => "Relative tolerance [default: by rule and dtype]",
        Threshold::Ulps => "Representable steps that the ulp rule allows [default: 4]",
        Threshold::Ratio => "Share of the elements that may mismatch, as 0.01 or 1%",
        Threshold::MaxMismatches => "Number of elements that may mismatch",
        limit => limited_check(limit).map_or("", |check| check.help()),
    }
}

fn flag(threshold: Threshold) -> Arg {
    let value_name = match threshold.domain() {
        Domain::Whole => "N",
        Domain::Decibels => "DB",
        _ => "X",
    };
    Arg::new(threshold.name())
        .long(threshold.name())
        .help(help(threshold))
        .help_heading(if threshold.is_optional() { "Checks" } else { "Criteria" })
        .value_name(value_name)
        .value_parser(move |text: &str| threshold.parse(text))
        .allow_hyphen_values(true)
}

impl Args for ThresholdFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Threshold::ALL.map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ThresholdFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for threshold in Threshold::ALL {
            self.0[threshold] = matches.get_one(threshold.name()).copied().or(self.0[threshold]);
        }
        Ok(())
    }
}

#[derive(Args, Clone)]
pub(in crate::cli) struct CriteriaFlags {
    #[arg(long, help = format!("Whose verdict to give: {} [default: standard]", joined(Rule::ALL, ", ")))]
    pub rule: Option<Rule>,
    #[arg(long, help = format!("nnapi's thresholds: {} [default: medium]", joined(Preset::ALL, ", ")))]
    pub preset: Option<Preset>,
    #[command(flatten)]
    pub thresholds: ThresholdFlags,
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

impl CriteriaFlags {
    pub fn criteria(&self) -> Criteria {
        Criteria {
            rule: self.rule,
            preset: self.preset,
            thresholds: self.thresholds.0,
            equal_nan: (self.equal_nan || self.no_equal_nan).then_some(self.equal_nan),
            region: self.region.as_ref().map(ToString::to_string),
            ..Criteria::new()
        }
    }
}
