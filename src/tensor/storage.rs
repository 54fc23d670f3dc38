//! Where a tensor's bytes live.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::error::{Error, Result, bail};

/// Bytes that can be read at any offset, from any thread.
pub(crate) trait Storage: Send + Sync {
    /// Fills each buffer from its byte offset.
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()>;

    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.read(&mut std::iter::once((offset, out)))
    }

    /// Checks the bytes against their checksum, if they have one, however few of them were read.
    fn verify(&self) -> Result<()> {
        Ok(())
    }
}

impl Storage for Vec<u8> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        for (offset, out) in runs {
            out.copy_from_slice(&self[offset as usize..][..out.len()]);
        }
        Ok(())
    }
}

impl Storage for File {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        for (offset, out) in runs {
            self.read_exact_at(out, offset)?;
        }
        Ok(())
    }
}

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

/// A file's device and inode, which all its names and links share.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    device: u64,
    inode: u64,
}

impl Identity {
    fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino() }
    }
}

/// The files that were read. Unset until [`record_reads`], so that a library's caller pays nothing.
static FILES_READ: OnceLock<Mutex<HashSet<Identity>>> = OnceLock::new();

fn files_read() -> Option<MutexGuard<'static, HashSet<Identity>>> {
    Some(FILES_READ.get()?.lock().unwrap_or_else(PoisonError::into_inner))
}

/// From now on, remembers every file that is opened as an [`InputFile`].
pub(crate) fn record_reads() {
    FILES_READ.get_or_init(Mutex::default);
}

/// Whether [`record_reads`] was called: the process is one comparison, which may load its inputs again.
pub(crate) fn is_recording_reads() -> bool {
    FILES_READ.get().is_some()
}

/// Whether the file at `path` was read, under any name, since [`record_reads`].
pub(crate) fn was_read(path: &Path) -> bool {
    let Ok(file) = std::fs::metadata(path) else { return false };
    files_read().is_some_and(|files| files.contains(&Identity::of(&file)))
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
        if let Some(mut files) = files_read() {
            files.insert(Identity::of(&metadata));
        }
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

    /// Runs `read` on the file, and gives an error in place of its result if the file is no longer this version.
    fn on_disk<T>(&self, stamp: Stamp, read: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        let file = File::open(&self.0.path)?;
        let result = read(&file);
        if Stamp::of(&file.metadata()?) != stamp {
            bail!("the file changed while it was being read; try again once it is written");
        }
        result
    }

    /// Runs `read` with an unbuffered cursor at the start of the file.
    pub fn with<T>(&self, read: impl FnOnce(&mut dyn ReadSeek) -> Result<T>) -> Result<T> {
        match &self.0.place {
            Place::Disk(stamp) => self.on_disk(*stamp, |mut file| read(&mut file)),
            Place::Copy(copy) => read(&mut CopyCursor { copy: copy.as_ref(), len: self.0.len, position: 0 }),
        }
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
        let result = match &self.0.place {
            Place::Copy(copy) => copy.read(runs),
            Place::Disk(stamp) => self.on_disk(*stamp, |file| {
                for (offset, out) in runs {
                    file.read_exact_at(out, offset)?;
                }
                Ok(())
            }),
        };
        result.map_err(|error| Error::io(&self.0.path, error))
    }
}

struct CopyCursor<'a> {
    copy: &'a dyn Storage,
    len: u64,
    position: u64,
}

impl Read for CopyCursor<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.len.saturating_sub(self.position).min(out.len() as u64) as usize;
        if count > 0 {
            self.copy.read_at(self.position, &mut out[..count]).map_err(io::Error::other)?;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for CopyCursor<'_> {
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
