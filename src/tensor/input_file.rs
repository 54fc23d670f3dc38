//! One version of a file that is read, or a copy that stands for one.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Storage;
use super::files_read::note_read;
use crate::error::{Error, Result, bail};

/// Tells one version of a file from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    inode: u64,
    len: u64,
    /// In seconds and nanoseconds.
    modified: (i64, i64),
    /// `cp -p` and `rsync -t` put the modification time back, but cannot put this back.
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            len: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// A cursor in an [`InputFile`].
pub(crate) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

enum Place {
    /// It is opened for each read, since a folder can hold more files than a process has descriptors, and
    /// never mapped, since a rerun that truncates a mapped file would kill the process.
    Disk(Stamp),
    /// A copy of what came through a pipe or a decompressor.
    Copy(Arc<dyn Storage>),
}

/// One version of a file. Each tensor in the file has a clone of it, so that is one pointer.
#[derive(Clone)]
pub(crate) struct InputFile(Arc<Version>);

struct Version {
    path: PathBuf,
    len: u64,
    place: Place,
}

impl InputFile {
    pub fn new(path: &Path) -> Result<Self> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            bail!("not a regular file; save the data to a file first");
        }
        note_read(&metadata);
        let place = Place::Disk(Stamp::of(&metadata));
        Ok(Self(Arc::new(Version { path: path.into(), len: metadata.len(), place })))
    }

    /// The first `len` bytes of `copy`, under the name `path`.
    pub fn copied(path: &Path, copy: Arc<dyn Storage>, len: u64) -> Self {
        Self(Arc::new(Version { path: path.into(), len, place: Place::Copy(copy) }))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub fn len(&self) -> u64 {
        self.0.len
    }

    /// Runs `read` on the bytes, and gives an error in place of its result if the file is no longer this version.
    fn with_storage<T>(&self, read: impl FnOnce(&dyn Storage) -> Result<T>) -> Result<T> {
        let stamp = match &self.0.place {
            Place::Disk(stamp) => *stamp,
            Place::Copy(copy) => return read(copy.as_ref()),
        };
        let file = File::open(&self.0.path)?;
        let result = read(&file);
        if Stamp::of(&file.metadata()?) != stamp {
            bail!("the file changed while it was being read; try again once it is written");
        }
        result
    }

    /// Runs `read` with an unbuffered cursor at the start of the file.
    pub fn with<T>(&self, read: impl FnOnce(&mut dyn ReadSeek) -> Result<T>) -> Result<T> {
        self.with_storage(|storage| read(&mut Cursor { storage, len: self.0.len, position: 0 }))
    }

    /// `len` bytes from `offset`. Unlike [`Storage::read`], it leaves naming the file to the caller.
    pub fn bytes(&self, offset: u64, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        self.with(|cursor| {
            cursor.seek(SeekFrom::Start(offset))?;
            Ok(cursor.read_exact(&mut bytes)?)
        })?;
        Ok(bytes)
    }

    /// The first `len` bytes, or all of a shorter file.
    pub fn head(&self, len: usize) -> Result<Vec<u8>> {
        self.bytes(0, self.0.len.min(len as u64) as usize)
    }
}

impl Storage for InputFile {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        self.with_storage(|storage| storage.read(runs)).map_err(|error| Error::io(&self.0.path, error))
    }
}

/// Seeking it takes no system call.
struct Cursor<'a> {
    storage: &'a dyn Storage,
    len: u64,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.len.saturating_sub(self.position).min(out.len() as u64) as usize;
        if count > 0 {
            self.storage.read_at(self.position, &mut out[..count]).map_err(io::Error::other)?;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.len.checked_add_signed(step),
        };
        self.position = position.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
