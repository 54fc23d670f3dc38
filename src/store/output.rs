//! Decides whether a file that the user asked for may take the place of one that exists.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{capture, read_text, tolerances};
use crate::error::{Result, bail, error};
use crate::format::npy_header;
use crate::tensor::was_read;

const PNG_MARK: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OutputKind {
    Png,
    Markdown,
    Tolerances,
    Npy,
    Patch,
}

fn starts_with(path: &Path, mark: &[u8]) -> Result<bool> {
    let mut head = Vec::new();
    File::open(path)?.take(mark.len() as u64).read_to_end(&mut head)?;
    Ok(head == mark)
}

fn require_tolerances(path: &Path) -> Result<()> {
    let text = read_text(path).map_err(|_| error!("it is no tolerance file"))?;
    tolerances::parse(&text).map(drop).map_err(|cause| error!("it is no tolerance file ({cause})"))
}

impl OutputKind {
    /// Gives the reason, unless the file at `path` is of this kind.
    fn require_of(self, path: &Path) -> Result<()> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        match self {
            // `mktemp` leaves an empty file.
            _ if path.metadata()?.len() == 0 => Ok(()),
            Self::Png if !starts_with(path, PNG_MARK)? => bail!("it is no PNG picture"),
            Self::Npy if !starts_with(path, npy_header::MAGIC)? => bail!("it is no .npy file"),
            Self::Markdown if ending != "md" => bail!("it is no Markdown file"),
            Self::Patch if ending != "patch" && ending != "diff" => bail!("it is no patch"),
            Self::Tolerances => require_tolerances(path),
            Self::Png | Self::Npy | Self::Markdown | Self::Patch => Ok(()),
        }
    }

    /// Refuses to replace a file of another kind, one that has been read, or one that is part of `inputs`.
    pub fn refuse_to_destroy(self, output: &Path, inputs: &[PathBuf]) -> Result<()> {
        let Some(target) = output.canonicalize().ok().filter(|target| target.is_file()) else {
            return Ok(());
        };
        let covers_target =
            |input: PathBuf| input == target || self == Self::Npy && target.starts_with(input);
        let is_input =
            was_read(&target) || inputs.iter().flat_map(|input| input.canonicalize()).any(covers_target);
        let shown = output.display();
        match self.require_of(output) {
            // Updating the file of `--config` is how tolerances are tuned again.
            Ok(()) if self == Self::Tolerances && !capture::holds(&target) => Ok(()),
            _ if is_input => {
                bail!("{shown} is an input, and inputs are never changed; write to another file")
            }
            Err(cause) => {
                bail!("{shown} would be overwritten, but {cause}; name another file, or delete it first")
            }
            Ok(()) => Ok(()),
        }
    }
}
