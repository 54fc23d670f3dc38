//! Inputs that can only be read from start to end: standard input, pipes and gzip. Each is copied first.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, IsTerminal, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::bufread::MultiGzDecoder;

use super::definition::{GZIP_ENDING, RAW_ENDINGS, has_ending};
use super::spill::{Spill, Spool};
use crate::error::{Result, bail, error};
use crate::tensor::{InputFile, is_recording_reads};

/// gzip's signature, and deflate, its only method.
const GZIP_MARK: &[u8] = b"\x1f\x8b\x08";

/// A pipe gives its bytes once, but a command may name it twice, and the screen loads its inputs again.
static DRAINED: Mutex<BTreeMap<PathBuf, InputFile>> = Mutex::new(BTreeMap::new());

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Opens a file, a pipe or `-` for reading at any offset.
pub(super) fn open(path: &Path, spill: &Arc<Spill>) -> Result<InputFile> {
    if is_standard_input(path) {
        if std::io::stdin().is_terminal() {
            bail!("standard input is a terminal; pipe the data in, or name a file");
        }
        // If it is redirected from a file, this marks that file as one that no output may replace.
        _ = InputFile::new(Path::new("/dev/stdin"));
        return drain(path, spill, || Ok(std::io::stdin()));
    }
    if std::fs::metadata(path)?.file_type().is_fifo() {
        return drain(path, spill, || File::open(path));
    }
    InputFile::new(path)
}

fn drain<R: Read>(
    path: &Path,
    spill: &Arc<Spill>,
    open: impl FnOnce() -> std::io::Result<R>,
) -> Result<InputFile> {
    let copy = || Spool::of(open()?, spill)?.into_file(path);
    if !is_recording_reads() {
        return copy();
    }
    let mut drained = DRAINED.lock().unwrap_or_else(PoisonError::into_inner);
    if !drained.contains_key(path) {
        drained.insert(path.into(), copy()?);
    }
    Ok(drained[path].clone())
}

/// What a gzip file holds, or any other file as it is.
pub(super) fn decompressed(file: InputFile, spill: &Arc<Spill>) -> Result<InputFile> {
    let is_named = has_ending(file.path(), &[GZIP_ENDING]);
    // Raw bytes may start like gzip by chance.
    let is_raw = has_ending(file.path(), RAW_ENDINGS) && !is_named;
    if is_raw || file.head(GZIP_MARK.len())? != GZIP_MARK {
        return Ok(file);
    }
    file.with(|packed| {
        let spool = Spool::of(MultiGzDecoder::new(BufReader::new(packed)), spill);
        spool.map_err(|cause| error!("cannot decompress the gzip data: {cause}"))?.into_file(file.path())
    })
}
