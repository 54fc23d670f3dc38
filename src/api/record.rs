//! Hands an assertion to the `closeup capture` that runs the test. `runner/native.rs` reads the record.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::inputs::{INPUTS, variable};
use crate::error::{Error, Result};
use crate::spec::{Criteria, Policy};
use crate::store::capture::Manifest;
use crate::store::tolerances;
use crate::tensor::{Tensor, Tile};

const ELEMENTS_PER_WRITE: usize = 1 << 20;

thread_local! {
    /// How many assertions the test on this thread has made at each file and line.
    static OCCURRENCES: RefCell<HashMap<(String, u32), u32>> = RefCell::default();
}

/// The folder for records, if closeup runs this test.
pub(super) fn staging() -> Option<PathBuf> {
    std::env::var_os("CLOSEUP_STAGING").filter(|folder| !folder.is_empty()).map(Into::into)
}

fn next_occurrence(origin: &Manifest) -> u32 {
    OCCURRENCES.with_borrow_mut(|counts| {
        let count = counts.entry((origin.file.clone(), origin.line)).or_default();
        std::mem::replace(count, *count + 1)
    })
}

/// The keys of a tolerance file. The runner may be in another folder than the test.
fn keys_of(criteria: &Criteria) -> Result<toml::Table> {
    let mut defaults = criteria.clone();
    defaults.setup.move_inputs(|input| std::path::absolute(input).unwrap_or_else(|_| input.into()));
    let mut keys: toml::Table =
        tolerances::to_text(&Policy { defaults, ..Policy::default() }).parse().map_err(Error::new)?;
    keys.remove("version");
    Ok(keys)
}

fn write_elements(tensor: &Tensor, out: &mut impl Write) -> Result<()> {
    for start in (0..tensor.len()).step_by(ELEMENTS_PER_WRITE) {
        let positions = start..tensor.len().min(start + ELEMENTS_PER_WRITE);
        let mut bytes = vec![0; positions.len() * tensor.dtype().size()];
        tensor.read(&Tile::whole(tensor.shape()), positions, &mut bytes)?;
        out.write_all(&bytes)?;
    }
    Ok(())
}

/// Tells the runner that something in its command can record.
fn log_start(staging: &Path) -> Result<()> {
    let log = staging.join("processes").join(std::process::id().to_string());
    if !log.exists() {
        File::options().create(true).append(true).open(log)?.write_all(b"{\"kind\":\"started\"}\n")?;
    }
    Ok(())
}

pub(super) fn write(
    staging: &Path,
    origin: &Manifest,
    criteria: &Criteria,
    sides: &[Tensor; 2],
    passed: bool,
) -> Result<()> {
    log_start(staging)?;
    let occurrence = next_occurrence(origin);
    if passed && variable::<String>("CLOSEUP_KEEP_PASSING").is_none() {
        return Ok(());
    }
    let side =
        |tensor: &Tensor, source| json!({"dtype": tensor.dtype(), "shape": tensor.shape(), "source": source});
    let line = json!({
        "native": 1,
        "run": variable::<usize>("CLOSEUP_RUN").unwrap_or(0),
        "macro": origin.function,
        "file": origin.file,
        "line": origin.line,
        "occurrence": occurrence,
        "name": origin.test,
        "parent": variable::<String>("CLOSEUP_TEST"),
        "failed": !passed,
        "shaken": INPUTS.get().shaken,
        "input_fraction_bits": INPUTS.get().fraction_bits,
        "criteria": keys_of(criteria)?,
        "objection": origin.objection.as_ref().filter(|_| !passed),
        "template": origin.call.template,
        "expected": side(&sides[0], &origin.call.expected),
        "actual": side(&sides[1], &origin.call.actual),
    });
    let draft = tempfile::Builder::new().prefix("rust-").rand_bytes(16).tempfile_in(staging.join("draft"))?;
    let mut out = BufWriter::new(draft.as_file());
    writeln!(out, "{line}")?;
    sides.iter().try_for_each(|side| write_elements(side, &mut out))?;
    out.flush()?;
    // A test may expect its panic, so the runner takes a failure only from a command that fails.
    let is_settled = passed || variable::<String>("CLOSEUP_EXPERIMENTS").is_some();
    let shelf = staging.join(if is_settled { "settled" } else { "raised" });
    Ok(std::fs::rename(draft.path(), shelf.join(draft.path().file_name().unwrap_or_default()))?)
}
