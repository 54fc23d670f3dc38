//! `closeup capture`: runs the user's command with a pytest plugin that saves assertions' tensors.
//!
//! The plugin only drops records into a staging folder. [`records`] turns them into capture folders.

mod args;
mod records;

pub(super) use args::Capture;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::reproduce::quoted;
use super::{progress, say};
use crate::error::{Error, Result, error};
use crate::store::capture::{DEFAULT_CAP, UNFINISHED, bytes_under, next_batch};
use crate::text::{counted, printable};

const MODULE: &str = "closeup_capture";

/// Installs the plugin as a package would. Should the command replace PYTHONPATH, pytest then runs
/// without it, where a plugin that was asked for by name would stop the run.
fn install_plugin(folder: &Path) -> std::io::Result<()> {
    let (version, about) =
        (env!("CARGO_PKG_VERSION"), folder.join(format!("{MODULE}-{}.dist-info", env!("CARGO_PKG_VERSION"))));
    std::fs::create_dir_all(&about)?;
    std::fs::write(
        about.join("METADATA"),
        format!("Metadata-Version: 2.1\nName: closeup-capture\nVersion: {version}\n"),
    )?;
    std::fs::write(about.join("entry_points.txt"), format!("[pytest11]\n{MODULE} = {MODULE}\n"))?;
    std::fs::write(folder.join(format!("{MODULE}.py")), include_str!("closeup_capture.py"))
}

fn prepended(variable: &str, first: impl Into<OsString>, separator: &str) -> OsString {
    let mut value = first.into();
    std::env::var_os(variable)
        .filter(|rest| !rest.is_empty())
        .into_iter()
        .for_each(|rest| value.extend([separator.into(), rest]));
    value
}

fn prepare(arguments: &Capture, staging: &Path, plugin: &Path, room: u64) -> Command {
    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]).env("PYTHONPATH", prepended("PYTHONPATH", plugin, ":"));
    command.env("CLOSEUP_STAGING", staging).env("CLOSEUP_ROOM", room.to_string());
    command.env("CLOSEUP_KEEP_PASSING", if arguments.repeat > 1 { "1" } else { "" });
    if std::env::var_os("PYTEST_DISABLE_PLUGIN_AUTOLOAD").is_some_and(|value| !value.is_empty()) {
        command.env("PYTEST_PLUGINS", prepended("PYTEST_PLUGINS", MODULE, ","));
    }
    command
}

fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Runs the command with its output held back, shows the first failure's, and returns that one's code.
fn repeat(command: &mut Command, times: u32, interrupted: &AtomicBool) -> std::io::Result<u8> {
    let (bar, mut failures, mut runs) =
        (progress::bar(times.into(), "run {pos} of {len} {bar:30} {msg}"), Vec::new(), 0);
    while runs < times && !interrupted.load(Relaxed) {
        bar.tick();
        let mut log = tempfile::tempfile()?;
        let status = command
            .env("CLOSEUP_RUN", runs.to_string())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .status()?;
        if !status.success() && failures.is_empty() {
            std::io::Seek::rewind(&mut log)?;
            bar.suspend(|| _ = std::io::copy(&mut log, &mut std::io::stdout()));
        }
        failures.extend(Some(exit_code(status)).filter(|&code| code != 0));
        runs += 1;
        bar.set_message(format!("{} failed", failures.len()));
        bar.inc(1);
        if bar.is_hidden() {
            say(format_args!(
                "run {runs} of {times}: {}",
                if status.success() { "passed" } else { "failed" }
            ));
        }
    }
    bar.finish_and_clear();
    say(format_args!("{} of {} failed", failures.len(), counted(runs, "run")));
    Ok(failures.first().copied().unwrap_or(0))
}

fn announce(arguments: &Capture, folders: &[std::path::PathBuf], batch: u64) {
    let target = match folders {
        [] => return say("nothing was captured: no assert_allclose, assert_close or allclose failed"),
        [only] => quoted(only.as_os_str()),
        _ if batch == 1 => quoted(arguments.out.as_os_str()),
        _ => format!("{} --only '{batch:03}-*'", quoted(arguments.out.as_os_str())),
    };
    let subcommand = if arguments.repeat > 1 { "tune " } else { "" };
    say(format_args!(
        "captured {}. Next, run:\n  closeup {subcommand}{target}",
        counted(folders.len(), "assertion")
    ));
}

pub(super) fn run(arguments: &Capture) -> Result<u8> {
    let out = &arguments.out;
    let is_new = !out.exists();
    let staging = std::fs::create_dir_all(out)
        .and_then(|()| tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(out.canonicalize()?));
    let staging =
        staging.map_err(|error| Error::io(out, error).about("cannot save captures; give another --out"))?;
    let plugin = tempfile::tempdir()?;
    install_plugin(plugin.path())?;
    let cap = arguments.max_size.unwrap_or(DEFAULT_CAP);
    let mut command =
        prepare(arguments, staging.path(), plugin.path(), cap.saturating_sub(bytes_under(out)?));

    // Ctrl-C reaches the command too. What it has saved by then is worth keeping.
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone())?;
    let code = match arguments.repeat {
        1 => command.status().map(exit_code),
        times => repeat(&mut command, times, &interrupted),
    };
    let batch = next_batch(out);
    match records::finish(staging.path(), (out, batch)) {
        _ if code.is_err() => {}
        Ok(None) => say("nothing was captured: the command never ran pytest, or it replaced PYTHONPATH"),
        Ok(Some(finished)) => {
            finished.warnings.iter().for_each(|warning| say(format_args!("warning: {}", printable(warning))));
            announce(arguments, &finished.folders, batch);
        }
        Err(error) => say(format_args!("warning: the captures could not be saved: {error}")),
    }
    drop(staging);
    if is_new {
        // This fails, as it should, unless the folder is still empty.
        _ = std::fs::remove_dir(out);
    }
    code.map_err(|cause| {
        error!("cannot run `{}`: {cause}; is it installed and on PATH?", arguments.command[0].display())
    })
}
