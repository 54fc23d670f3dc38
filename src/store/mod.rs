//! What users keep: tolerance files and capture folders. Both are versioned, and written atomically.

pub(crate) mod capture;
pub(crate) mod tolerances;

use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, bail};
use crate::tensor::{InputFile, was_read};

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

/// Replaces `path` whole or not at all.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        if path.exists() && !path.is_file() {
            bail!("not a regular file; name a file to write");
        }
        let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        let file = builder.permissions(PermissionsExt::from_mode(FILE_MODE)).tempfile_in(folder)?;
        let mut out = BufWriter::new(file.as_file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        file.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().map_err(|error: Error| error.about(format_args!("cannot write {}", path.display())))
}

/// Refuses to replace a file that has been read, or that would be read as part of `inputs`.
pub(crate) fn refuse_inputs(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let ending = target.extension().and_then(|ending| ending.to_str());
    let may_hold_tensors = !matches!(ending, Some("png" | "md" | "toml"));
    let covers_target = |input: PathBuf| input == target || (may_hold_tensors && target.starts_with(input));
    if was_read(&target) || inputs.iter().flat_map(|input| input.canonicalize()).any(covers_target) {
        bail!("{} is an input, and inputs are never changed; write to another file", output.display());
    }
    Ok(())
}

pub(crate) fn write_text(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, |out| Ok(out.write_all(text.as_bytes())?))
}
