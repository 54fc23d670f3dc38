//! The Python that runs inside the user's command, and the environment that makes Python load it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

const PLUGIN: &str = "closeup_capture";
/// Under this name, the package cannot hide a `closeup` that the tests import.
const PACKAGE: &str = "_closeup";

macro_rules! sources {
    ($folder:literal: $($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../python/", $folder, "/", $name)))),*]
    };
}

const STARTUP: &[(&str, &str)] = &sources!("startup": "closeup_capture.py", "sitecustomize.py");
const MODULES: &[(&str, &str)] = &sources!("closeup":
    "_npy.py",
    "_capture/__init__.py",
    "_capture/blame.py",
    "_capture/calls.py",
    "_capture/comparison.py",
    "_capture/disk.py",
    "_capture/draws.py",
    "_capture/evaluate.py",
    "_capture/events.py",
    "_capture/failures.py",
    "_capture/functions.py",
    "_capture/guess.py",
    "_capture/guess_again.py",
    "_capture/hook.py",
    "_capture/imports.py",
    "_capture/inputs.py",
    "_capture/machine.py",
    "_capture/members.py",
    "_capture/proxy.py",
    "_capture/pytest_plugin.py",
    "_capture/pytest_reruns.py",
    "_capture/read_numpy.py",
    "_capture/read_others.py",
    "_capture/read_torch.py",
    "_capture/recorder.py",
    "_capture/records.py",
    "_capture/result_use.py",
    "_capture/runners.py",
    "_capture/scope.py",
    "_capture/seeding.py",
    "_capture/shakes.py",
    "_capture/source.py",
    "_capture/spelling.py",
    "_capture/stack.py",
    "_capture/staging.py",
    "_capture/targets.py",
    "_capture/thread_flag.py",
    "_capture/tolerances.py",
    "_capture/trials.py",
    "_capture/unittest_reruns.py",
);

fn write(folder: &Path, name: &str, text: &str) -> std::io::Result<()> {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
    std::fs::write(path, text)
}

fn prepended(variable: &str, first: impl AsRef<OsStr>, separator: &str) -> OsString {
    let mut value = first.as_ref().to_owned();
    if let Some(rest) = std::env::var_os(variable).filter(|rest| !rest.is_empty()) {
        value.push(separator);
        value.push(rest);
    }
    value
}

pub(super) fn write_into(folder: &Path) -> std::io::Result<()> {
    for (name, text) in STARTUP {
        write(folder, name, text)?;
    }
    let package = folder.join(PACKAGE);
    write(&package, "__init__.py", "")?;
    for (name, text) in MODULES {
        write(&package, name, text)?;
    }

    // pytest finds the plugin as it would an installed one. Should the command replace PYTHONPATH, pytest
    // then runs without it, where a plugin that was asked for by name would stop the run.
    let version = env!("CARGO_PKG_VERSION");
    let about = folder.join(format!("{PLUGIN}-{version}.dist-info"));
    write(
        &about,
        "METADATA",
        &format!("Metadata-Version: 2.1\nName: closeup-capture\nVersion: {version}\n"),
    )?;
    write(&about, "entry_points.txt", &format!("[pytest11]\n{PLUGIN} = {PLUGIN}\n"))
}

/// Has every Python that `command` starts load the hook from `folder`.
pub(super) fn load_from(folder: &Path, command: &mut Command) {
    command.env("PYTHONPATH", prepended("PYTHONPATH", folder, ":"));
    if std::env::var_os("PYTEST_DISABLE_PLUGIN_AUTOLOAD").is_some_and(|value| !value.is_empty()) {
        command.env("PYTEST_PLUGINS", prepended("PYTEST_PLUGINS", PLUGIN, ","));
    }
}
