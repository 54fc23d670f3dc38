//! Where the hook leaves its records until the command ends. The hook's side is `_capture/staging.py`.
//!
//! ```text
//! OUT/.unfinished-captures/
//!     ledger          the bytes of OUT's finished captures; its lock guards itself and each `used`
//!     RANDOM/         one for each `capture` that is running
//!         alive       locked for as long as that `capture` lives
//!         used        the bytes that its records have reserved
//!         processes/  the log of each Python process, named by its id
//!         draft/ held/ raised/ failed/ passed/ lost/      records, by what is known of them
//! ```

use std::fs::File;
use std::io::{ErrorKind, Result};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::TempDir;

use crate::store::capture::{UNFINISHED, bytes_under};

const LEDGER: &str = "ledger";
const ALIVE: &str = "alive";
const USED: &str = "used";
const PROCESSES: &str = "processes";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shelf {
    Draft,
    /// A comparison was false, which may be what the test wanted.
    Held,
    /// An assertion raised, and the test may have caught it.
    Raised,
    Failed,
    Passed,
    /// A passing run whose tensors are gone.
    Lost,
}

impl Shelf {
    const ALL: [Self; 6] = [Self::Draft, Self::Held, Self::Raised, Self::Failed, Self::Passed, Self::Lost];

    fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Held => "held",
            Self::Raised => "raised",
            Self::Failed => "failed",
            Self::Passed => "passed",
            Self::Lost => "lost",
        }
    }
}

/// A line of a process's log.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Event {
    Started,
    /// pytest or unittest runs here, and so failures will be reported.
    Runner,
    Failure(Failure),
    Warning {
        text: String,
    },
}

/// A test that failed.
#[derive(Deserialize)]
pub(super) struct Failure {
    pub test: String,
    /// `FILE:LINE`.
    pub place: Option<String>,
    /// What to say if it left no record.
    pub reason: String,
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|each| each.path()).collect();
    paths.sort();
    paths
}

fn open_to_lock(path: &Path) -> Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

/// Locks the ledger until the file is dropped.
fn lock_ledger(shared: &Path) -> Result<File> {
    // The last capture to end removes the folder, perhaps while this one waits for the lock.
    loop {
        std::fs::create_dir_all(shared)?;
        let ledger = match open_to_lock(&shared.join(LEDGER)) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            opened => opened?,
        };
        ledger.lock()?;
        if ledger.metadata()?.nlink() > 0 {
            return Ok(ledger);
        }
    }
}

/// Removes what killed captures left, and counts the finished ones anew. The ledger must be locked.
fn tidy(shared: &Path, out: &Path) -> Result<()> {
    for staging in entries(shared).iter().filter(|path| path.is_dir()) {
        if open_to_lock(&staging.join(ALIVE)).is_ok_and(|alive| alive.try_lock().is_ok()) {
            // A Python that outlived its capture may still be writing. The next capture tries again.
            _ = std::fs::remove_dir_all(staging);
        }
    }
    std::fs::write(shared.join(LEDGER), bytes_under(out).to_string())
}

pub(super) struct Staging {
    out: PathBuf,
    shared: PathBuf,
    own: TempDir,
    alive: File,
}

impl Staging {
    pub fn create(out: &Path) -> Result<Self> {
        std::fs::create_dir_all(out)?;
        // The tests may change their directory.
        let out = out.canonicalize()?;
        let shared = out.join(format!("{UNFINISHED}captures"));
        let _ledger = lock_ledger(&shared)?;
        tidy(&shared, &out)?;
        let own = tempfile::tempdir_in(&shared)?;
        let alive = open_to_lock(&own.path().join(ALIVE))?;
        alive.lock()?;
        for name in Shelf::ALL.map(Shelf::name).into_iter().chain([PROCESSES]) {
            std::fs::create_dir(own.path().join(name))?;
        }
        Ok(Self { out, shared, own, alive })
    }

    pub fn path(&self) -> &Path {
        self.own.path()
    }

    pub fn records(&self, shelf: Shelf) -> Vec<PathBuf> {
        entries(&self.path().join(shelf.name()))
    }

    /// The Python processes of this run, living or not.
    pub fn process_ids(&self) -> Vec<i32> {
        let logs = entries(&self.path().join(PROCESSES));
        logs.iter().filter_map(|log| log.file_name()?.to_str()?.parse().ok()).collect()
    }

    /// What has been logged since the last call.
    pub fn take_events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for log in entries(&self.path().join(PROCESSES)) {
            let text = std::fs::read_to_string(&log).unwrap_or_default();
            // A process that was killed may have left half a line.
            events.extend(text.lines().filter_map(|line| serde_json::from_str(line).ok()));
            _ = std::fs::remove_file(log);
        }
        events
    }

    /// Takes the comparisons that went wrong as the failure of a run that reported none.
    pub fn adopt_undecided(&self) -> Result<()> {
        let mut records = self.records(Shelf::Raised);
        if records.is_empty() {
            records = self.records(Shelf::Held);
        }
        for record in records {
            let name = record.file_name().unwrap_or_default();
            std::fs::rename(&record, self.path().join(Shelf::Failed.name()).join(name))?;
        }
        Ok(())
    }

    /// Gives the room of records that nothing was blamed on to the next run.
    pub fn drop_undecided(&self) -> Result<()> {
        let _ledger = lock_ledger(&self.shared)?;
        let counter = self.path().join(USED);
        let mut used: u64 = std::fs::read_to_string(&counter).unwrap_or_default().parse().unwrap_or(0);
        for record in [Shelf::Held, Shelf::Raised].into_iter().flat_map(|shelf| self.records(shelf)) {
            // A record's name ends with the room that it took.
            let size = record.to_string_lossy().rsplit('-').next().and_then(|size| size.parse().ok());
            used = used.saturating_sub(size.unwrap_or(0));
            std::fs::remove_dir_all(record)?;
        }
        std::fs::write(counter, used.to_string())
    }

    /// Lets `save` move the records out while no other capture counts or numbers its own, then cleans up.
    pub fn close<T>(self, save: impl FnOnce(&Self) -> T) -> Result<T> {
        let _ledger = lock_ledger(&self.shared)?;
        let saved = save(&self);
        drop(self.alive);
        drop(self.own);
        tidy(&self.shared, &self.out)?;
        let is_only_ledger_left = entries(&self.shared).len() == 1;
        if is_only_ledger_left {
            std::fs::remove_file(self.shared.join(LEDGER))?;
            // This fails, as it should, if another capture has just begun.
            _ = std::fs::remove_dir(&self.shared);
        }
        Ok(saved)
    }
}
