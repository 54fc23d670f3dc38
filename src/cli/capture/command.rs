//! The steps of `closeup capture`, in order.

use std::process::Command;

use super::args::Capture;
use super::hook;
use super::runs::Runs;
use super::staging::Staging;
use super::summary::Summary;
use super::supervisor::Supervisor;
use crate::cli::console::say;
use crate::error::{Error, Result, error};
use crate::store::capture::DEFAULT_CAP;

pub(in crate::cli) fn run(arguments: &Capture) -> Result<u8> {
    let out = &arguments.out;
    let program = &arguments.command[0];
    // From here to the end, a signal waits for the captures to be saved.
    let mut supervisor = Supervisor::new()?;
    let mut command = Command::new(program);
    let hook_folder = tempfile::tempdir()?;
    hook::install(hook_folder.path(), &mut command)?;

    let is_new = !out.exists();
    let staging = Staging::create(out)
        .map_err(|error| Error::io(out, error).about("cannot save captures; give another --out"))?;
    command
        .args(&arguments.command[1..])
        .env("CLOSEUP_STAGING", staging.path())
        .env("CLOSEUP_CAP", arguments.max_size.unwrap_or(DEFAULT_CAP).to_string())
        .env("CLOSEUP_KEEP_PASSING", if arguments.repeat > 1 { "1" } else { "" })
        // This capture may itself be run by a test under another.
        .env_remove("CLOSEUP_TEST");

    let mut runs = Runs::new(&staging, &mut supervisor);
    let ran = match arguments.repeat {
        1 => runs.once(&mut command).map(drop),
        times => runs.repeat(&mut command, times),
    };
    let code = runs.failures.first().copied().unwrap_or(0);
    let events = runs.events;

    let saved = staging.close(|staging| Summary::save(staging, out, events, code));
    if ran.is_ok() {
        match saved {
            Ok(summary) => summary.announce(arguments),
            Err(error) => say(format_args!("warning: the captures could not be saved: {error}")),
        }
    }
    if is_new {
        // This fails, as it should, unless the folder is still empty.
        _ = std::fs::remove_dir(out);
    }
    ran.map_err(|cause| error!("cannot run `{}`: {cause}; is it installed and on PATH?", program.display()))?;
    Ok(code)
}
