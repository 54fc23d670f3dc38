//! Runs any flags on a small pair, through the whole pipeline.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches};

use super::args::{Cli, Command};
use super::options::Options;
use crate::analysis::tuning::TuneOptions;
use crate::engine::{self, Depth, DetailedReport, Examination, Recounts, Tuner};
use crate::error::{Result, bail, error};
use crate::format::npy;
use crate::progress::Progress;
use crate::report::text::Ink;
use crate::report::tuned::TunedReport;
use crate::store::write_atomically;
use crate::tensor::{DType, Tensor};

const SHAPE: [usize; 3] = [2, 3, 8];

fn save_sample(path: &Path, dtype: DType, salt: u8) {
    let len = SHAPE.iter().product::<usize>() * dtype.size();
    let bytes: Vec<_> = (0..len).map(|at| (at * 37 % 61) as u8 + salt * u8::from(at % 5 == 0)).collect();
    let tensor = Tensor::stored(dtype, &SHAPE, std::sync::Arc::new(bytes), 0);
    write_atomically(path, |out| npy::write(&tensor, out)).expect("room in the temporary folder");
}

/// The flags of `tune`, without their dashes.
pub fn flag_names() -> Vec<String> {
    let cli = Cli::command();
    let tune = cli.find_subcommand("tune").expect("it is a subcommand");
    tune.get_arguments().filter_map(|flag| flag.get_long()).map(Into::into).collect()
}

/// The words for a flag and its value. One that takes a path gets `sample`, so that no other file is read.
fn words_of(tune: &clap::Command, line: &str, sample: &Path) -> Vec<OsString> {
    let (name, value) = line.split_once(' ').unwrap_or((line, ""));
    let Some(flag) = tune.get_arguments().find(|flag| flag.get_long() == Some(name)) else {
        return Vec::new();
    };
    let is_path = flag.get_value_parser().type_id() == TypeId::of::<PathBuf>();
    let names_no_file = value.parse::<f64>().is_ok() || ["tril", "triu"].contains(&value);
    let value: OsString = if is_path && !names_no_file { sample.into() } else { value.into() };
    let count = match flag.get_num_args() {
        Some(range) => range.min_values(),
        None => usize::from(flag.get_action().takes_values()),
    };
    [format!("--{name}").into()].into_iter().chain(vec![value; count]).collect()
}

fn run(words: Vec<OsString>) -> Result<()> {
    let refused = |cause: clap::Error| error!("{cause}");
    let matches = Cli::command().try_get_matches_from(words).map_err(refused)?;
    let Some(Command::Tune { inputs, output, tuning }) =
        Cli::from_arg_matches(&matches).map_err(refused)?.command
    else {
        bail!("another subcommand");
    };
    let options = Options::new(inputs, matches.subcommand_matches("tune").expect("it was given"))?;
    let comparison = options.load(None)?;
    let progress = &Progress::default();
    let tune_options = TuneOptions { margin: tuning.margin, ..TuneOptions::default() };
    let pairs = engine::scan_all(&comparison, &options.policy, Recounts::Tuning(tune_options), progress)?;

    let examination = Examination { depth: Depth::Diagnosis, lists_mismatches: true, limit: output.limit() };
    let detailed = DetailedReport::of(&comparison, &pairs, examination, progress)?;
    detailed.write_text(&mut std::io::sink(), Ink::COLOURED, true)?;
    let mut json = Vec::new();
    detailed.write_json(&mut json)?;
    serde_json::from_slice::<serde_json::Value>(&json).expect("the report is JSON");

    let tuner = Tuner { options: tune_options, pooled: &Default::default(), progress };
    let (report, tuned) = tuner.tune_all(&comparison, |nth| Ok(pairs[nth].clone()))?;
    TunedReport::new(&comparison, report, tuned, tuning.force()).write_text(
        &mut std::io::sink(),
        Ink::COLOURED,
        true,
    )?;
    Ok(())
}

/// Reads each line of `text` as a flag's name and its value. The first two may instead name the dtypes.
/// Returns whether they led to a verdict.
pub fn flags(text: &str) -> bool {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let sides = ["expected.npy", "actual.npy"].map(|name| folder.path().join(name));
    let mut dtypes = text.lines().map(|line| line.parse().unwrap_or(DType::F32));
    for (salt, path) in (0..).zip(&sides) {
        save_sample(path, dtypes.next().unwrap_or(DType::F32), salt);
    }
    let cli = Cli::command();
    let tune = cli.find_subcommand("tune").expect("it is a subcommand");
    let start = ["closeup".into(), "tune".into(), sides[0].clone().into(), sides[1].clone().into()];
    let given = text.lines().flat_map(|line| words_of(tune, line, &sides[0]));
    run(start.into_iter().chain(given).collect()).is_ok()
}
