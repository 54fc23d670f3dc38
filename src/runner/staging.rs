//! Where the tests leave their records until they are saved. The hook's side is `_capture/staging.py`.
//!
//! ```text
//! OUT/.unfinished-captures/
//!     turn            locked by the capture that is counting or numbering OUT's folders
//!     RANDOM/         one for each `capture` that is running
//!         alive       locked for as long as that `capture` lives
//!         processes/  the log of each process, named by its id
//!         draft/ false/ raised/ failed/ settled/ taken/     records, by what is known of them
//! ```

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Result, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::event::Event;
use crate::sort::Sort;
use crate::store::capture::UNFINISHED;

const TURN: &str = "turn";
const ALIVE: &str = "alive";
const PROCESSES: &str = "processes";

/// Still being written.
const DRAFT: &str = "draft";
/// A comparison was false, which may be what the test wanted.
const FALSE: &str = "false";
/// An assertion raised, and the test may have caught it.
const RAISED: &str = "raised";
const FAILED: &str = "failed";
/// A passing run, or any run of an experiment.
const SETTLED: &str = "settled";
/// The binary has read it.
const TAKEN: &str = "taken";

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|each| each.path()).collect();
    paths.order_by(Ord::cmp);
    paths
}

fn open_to_lock(path: &Path) -> Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

/// Other captures into the folder wait until the file is dropped.
fn take_turn(shared: &Path) -> Result<File> {
    // The last capture to end removes the folder, perhaps while this one waits for the lock.
    loop {
        std::fs::create_dir_all(shared)?;
        let turn = match open_to_lock(&shared.join(TURN)) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            opened => opened?,
        };
        turn.lock()?;
        if turn.metadata()?.nlink() > 0 {
            return Ok(turn);
        }
    }
}

/// Removes what killed captures left. It must be this capture's turn.
fn tidy(shared: &Path) {
    for staging in entries(shared).iter().filter(|path| path.is_dir()) {
        if open_to_lock(&staging.join(ALIVE)).is_ok_and(|alive| alive.try_lock().is_ok()) {
            // A process that outlived its capture may still be writing. The next capture tries again.
            _ = std::fs::remove_dir_all(staging);
        }
    }
}

/// The whole lines of a log from `start` on. Its process may be in the middle of another.
fn lines_from(log: &Path, start: u64) -> Result<Vec<u8>> {
    let mut file = File::open(log)?;
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
    Ok(bytes)
}

pub(super) struct Staging {
    shared: PathBuf,
    own: TempDir,
    alive: File,
    /// How many bytes of each log have been read.
    read: HashMap<PathBuf, u64>,
}

impl Staging {
    pub fn create(out: &Path) -> Result<Self> {
        std::fs::create_dir_all(out)?;
        // The tests may change their directory.
        let shared = out.canonicalize()?.join(format!("{UNFINISHED}captures"));
        let _turn = take_turn(&shared)?;
        tidy(&shared);
        let own = tempfile::tempdir_in(&shared)?;
        let alive = open_to_lock(&own.path().join(ALIVE))?;
        alive.lock()?;
        for name in [PROCESSES, DRAFT, FALSE, RAISED, FAILED, SETTLED, TAKEN] {
            std::fs::create_dir(own.path().join(name))?;
        }
        Ok(Self { shared, own, alive, read: HashMap::new() })
    }

    pub fn path(&self) -> &Path {
        self.own.path()
    }

    fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        entries(&self.path().join(folder))
    }

    fn move_to(&self, folder: &str, record: &Path) -> Result<PathBuf> {
        let moved = self.path().join(folder).join(record.file_name().unwrap_or_default());
        std::fs::rename(record, &moved).map(|()| moved)
    }

    /// The processes of this start that have logged, living or not.
    pub fn process_ids(&self) -> Vec<i32> {
        let logs = self.files_in(PROCESSES);
        logs.iter().filter_map(|log| log.file_name()?.to_str()?.parse().ok()).collect()
    }

    /// What has been logged since the last call.
    pub fn new_events(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for log in self.files_in(PROCESSES) {
            let read = self.read.entry(log.clone()).or_default();
            let lines = lines_from(&log, *read).unwrap_or_default();
            *read += lines.len() as u64;
            events.extend(
                lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()),
            );
        }
        events
    }

    /// The records that have been decided since the last call.
    pub fn take_records(&self) -> Vec<PathBuf> {
        let decided = [FAILED, SETTLED].into_iter().flat_map(|folder| self.files_in(folder));
        decided.filter_map(|record| self.move_to(TAKEN, &record).ok()).collect()
    }

    /// Takes the comparisons that went wrong as the failure of a run that reported none.
    pub fn fail_undecided(&self) -> Result<()> {
        let mut records = self.files_in(RAISED);
        if records.is_empty() {
            records = self.files_in(FALSE);
        }
        records.iter().try_for_each(|record| self.move_to(FAILED, record).map(drop))
    }

    /// Removes the logs of a command that has ended, and the records that nothing was blamed on.
    pub fn clear(&mut self) {
        self.read.clear();
        for file in [PROCESSES, FALSE, RAISED].into_iter().flat_map(|folder| self.files_in(folder)) {
            _ = std::fs::remove_file(file);
        }
    }

    pub fn take_turn(&self) -> Result<File> {
        take_turn(&self.shared)
    }

    pub fn remove(self) -> Result<()> {
        let _turn = self.take_turn()?;
        drop(self.alive);
        drop(self.own);
        tidy(&self.shared);
        if entries(&self.shared).iter().all(|path| path.is_file()) {
            std::fs::remove_file(self.shared.join(TURN))?;
            // This fails, as it should, if another capture has just begun.
            _ = std::fs::remove_dir(&self.shared);
        }
        Ok(())
    }
}
