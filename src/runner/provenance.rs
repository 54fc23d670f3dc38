//! Where a capture comes from: the commit, the machine, and the tests' sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::store::capture::{Platform, source_hash};

fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_string())
}

/// Followed by `-dirty` if tracked files have been changed.
pub(super) fn commit() -> Option<String> {
    let commit = output_of("git", &["rev-parse", "--short=12", "HEAD"])?;
    // Without the first flag, Git would rewrite its index.
    let changes =
        output_of("git", &["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])?;
    Some(if changes.is_empty() { commit } else { format!("{commit}-dirty") })
}

fn processor() -> Option<String> {
    if cfg!(target_os = "macos") {
        return output_of("sysctl", &["-n", "machdep.cpu.brand_string"]);
    }
    let about = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = about.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_string())
}

/// Adds what the tests' processes did not say.
pub(super) fn with_machine(reported: Platform) -> Platform {
    let cores = std::thread::available_parallelism().ok().map(|cores| cores.get() as u32);
    Platform {
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        processor: processor(),
        threads: reported.threads.or(cores),
        ..reported
    }
}

/// `root` as seen from the current folder, so that a capture holds no more of a home's name than it must.
pub(super) fn relative_to_current_folder(root: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let shared = here.components().zip(root.components()).take_while(|(one, other)| one == other).count();
    let up = here.components().skip(shared).map(|_| Path::new(".."));
    let down = root.components().skip(shared).map(|part| Path::new(part.as_os_str()));
    Some(up.chain(down).collect::<PathBuf>()).filter(|path| path != Path::new("")).unwrap_or(".".into())
}

/// Build systems give the compiler whole paths, which would differ from one machine to the next. A file that lies
/// elsewhere keeps its whole path.
pub(super) fn without_current_folder(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    Path::new(file).strip_prefix(here).map_or(file.into(), |below| below.display().to_string())
}

/// The files that the tests ran from.
pub(super) struct Sources {
    root: PathBuf,
    started: SystemTime,
    hashes: HashMap<String, Option<String>>,
}

impl Sources {
    pub fn new(root: PathBuf, started: SystemTime) -> Self {
        Self { root, started, hashes: HashMap::new() }
    }

    /// A file that was edited while the tests ran has none, since it may not be what they ran.
    pub fn hash_of(&mut self, file: &str) -> Option<String> {
        let read = || {
            let path = self.root.join(file);
            let about = path.metadata().ok().filter(|about| about.is_file())?;
            about.modified().ok().filter(|&modified| modified <= self.started)?;
            Some(source_hash(&std::fs::read(path).ok()?))
        };
        self.hashes.entry(file.into()).or_insert_with(read).clone()
    }
}
