//! What users keep: tolerance files and capture folders. Both are versioned, and written atomically.

pub(crate) mod capture;
pub(crate) mod output;
pub(crate) mod tolerances;

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::error::{Error, Result, bail};
use crate::tensor::InputFile;

/// Room for an override for each of the most tensors that a comparison may have.
const MAX_TEXT_BYTES: u64 = 32 << 20;
/// That of any new file, before the umask. A temporary file would be its owner's alone.
const FILE_MODE: u32 = 0o666;

pub(crate) fn read_text(path: &Path) -> Result<String> {
    if InputFile::new(path)?.len() > MAX_TEXT_BYTES {
        bail!("larger than the limit of 32 MiB; is it the right file?");
    }
    Ok(std::fs::read_to_string(path)?)
}

/// An empty file beside `target`, with the permissions that `target` has or would get.
fn draft_of(target: &Path) -> Result<NamedTempFile> {
    if target.exists() && !target.is_file() {
        bail!("not a regular file; name a file to write");
    }
    let permissions = target.metadata().ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(Permissions::readonly) {
        bail!("it is read-only; make it writable, or name another file");
    }
    let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let draft =
        tempfile::Builder::new().permissions(PermissionsExt::from_mode(FILE_MODE)).tempfile_in(folder)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    Ok(draft)
}

/// Replaces `path` whole or not at all, and keeps its permissions.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let draft = draft_of(&target)?;
        let mut out = BufWriter::new(draft.as_file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        draft.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().map_err(|error: Error| error.about(format_args!("cannot write {}", path.display())))
}

pub(crate) fn write_text(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, |out| Ok(out.write_all(text.as_bytes())?))
}
