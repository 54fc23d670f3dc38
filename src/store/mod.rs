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

fn read_text(path: &Path) -> Result<String> {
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
        let file = builder.permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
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
    let holds_tensors = |input: &Path| {
        input == target
            || target.starts_with(input)
                && !matches!(
                    target.extension().and_then(|ending| ending.to_str()),
                    Some("png" | "md" | "toml")
                )
    };
    if was_read(&target)
        || inputs.iter().flat_map(|input| input.canonicalize()).any(|input| holds_tensors(&input))
    {
        bail!("{} is an input, and inputs are never changed; write to another file", output.display());
    }
    Ok(())
}

pub(crate) fn write_text(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, |out| Ok(out.write_all(text.as_bytes())?))
}
