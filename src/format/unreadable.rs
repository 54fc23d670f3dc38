//! Formats that closeup knows of but cannot read. Taken for raw bytes, they would be misread in silence.

use std::path::Path;

use super::definition::{RAW_ENDINGS, has_ending};
use crate::error::{Result, bail};

/// A name that promises raw bytes outweighs a shorter mark, which may occur in them by chance.
const MIN_MARK_BYTES_IN_RAW: usize = 6;

pub(super) struct Known {
    name: &'static str,
    advice: &'static str,
    endings: &'static [&'static str],
    /// Each has four bytes at least, so that raw data seldom starts with one by chance.
    marks: &'static [&'static [u8]],
    /// Whether the format is made for numbers, unlike an archive or a picture.
    pub holds_numbers: bool,
}

const SAVE_AS_NPY: &str = "load it in Python and save its arrays with np.save or np.savez";
const UNPACK: &str = "unpack it first, or pipe it in";
const SAVE_OUTPUTS: &str = "save its outputs as .npy files";

const fn numeric(
    name: &'static str,
    endings: &'static [&'static str],
    marks: &'static [&'static [u8]],
    advice: &'static str,
) -> Known {
    Known { name, advice, endings, marks, holds_numbers: true }
}

const fn other(
    name: &'static str,
    endings: &'static [&'static str],
    marks: &'static [&'static [u8]],
    advice: &'static str,
) -> Known {
    Known { name, advice, endings, marks, holds_numbers: false }
}

/// PyTorch's magic number, after the start of a pickle of protocol 2 or 3, or its frame in 4 or 5.
const OLD_PYTORCH_MARKS: &[&[u8]] = &[
    b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46",
    b"\x80\x03\x8a\x0a\x6c\xfc\x9c\x46",
    b"\x80\x04\x95\x0d\0\0\0\0\0\0\0\x8a\x0a\x6c\xfc\x9c\x46",
    b"\x80\x05\x95\x0d\0\0\0\0\0\0\0\x8a\x0a\x6c\xfc\x9c\x46",
];

const KNOWN: &[Known] = &[
    numeric(
        "PyTorch's old non-zip format",
        &[],
        OLD_PYTORCH_MARKS,
        "re-save it: torch.save(torch.load(PATH), NEW_PATH)",
    ),
    numeric("a MATLAB file", &[".mat"], &[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"], SAVE_AS_NPY),
    numeric("a Python pickle", &[".pkl", ".pickle", ".joblib"], &[], SAVE_AS_NPY),
    numeric("a Parquet table", &[".parquet"], &[b"PAR1\x15"], SAVE_AS_NPY),
    numeric("an Arrow table", &[".arrow", ".feather"], &[b"ARROW1\0\0"], SAVE_AS_NPY),
    numeric("a classic netCDF file", &[".nc"], &[b"CDF\x01\0", b"CDF\x02\0", b"CDF\x05\0"], SAVE_AS_NPY),
    numeric("a TensorFlow record file", &[".tfrecord", ".tfrecords"], &[], SAVE_AS_NPY),
    numeric("a MessagePack file", &[".msgpack"], &[], SAVE_AS_NPY),
    numeric("an old Excel workbook", &[".xls"], &[], "save the sheet as CSV"),
    numeric("an ONNX model", &[".onnx", ".ort"], &[], "save its outputs as .pb or .npy files"),
    numeric("a TensorFlow Lite or Circle model", &[".tflite", ".circle"], &[], SAVE_OUTPUTS),
    numeric("an ExecuTorch program", &[".pte"], &[], SAVE_OUTPUTS),
    numeric("a TensorRT engine", &[".engine", ".plan"], &[], SAVE_OUTPUTS),
    other("a tar archive", &[".tar", ".tgz"], &[], "unpack it and give the folder"),
    other("a Zstandard file", &[".zst"], &[b"\x28\xb5\x2f\xfd"], UNPACK),
    other("an xz file", &[".xz"], &[b"\xfd7zXZ\0"], UNPACK),
    other("a bzip2 file", &[".bz2"], &[b"BZh91AY&SY"], UNPACK),
    other("a 7-Zip archive", &[".7z"], &[b"7z\xbc\xaf\x27\x1c"], UNPACK),
    other("a compiled program", &[], &[b"\x7fELF"], SAVE_OUTPUTS),
    other("a PNG picture", &[".png"], &[b"\x89PNG\r\n\x1a\n"], SAVE_AS_NPY),
    other("a JPEG picture", &[".jpg", ".jpeg"], &[], SAVE_AS_NPY),
    other("a WAV recording", &[".wav"], &[], SAVE_AS_NPY),
];

impl Known {
    pub fn refusal(&self) -> String {
        format!("{}, which closeup cannot read; {}", self.name, self.advice)
    }
}

pub(super) fn recognise(path: &Path, head: &[u8]) -> Option<&'static Known> {
    let shortest_mark = if has_ending(path, RAW_ENDINGS) { MIN_MARK_BYTES_IN_RAW } else { 0 };
    let fits = |mark: &&[u8]| mark.len() >= shortest_mark && head.starts_with(mark);
    let marked = KNOWN.iter().find(|known| known.marks.iter().any(fits));
    marked.or_else(|| KNOWN.iter().find(|known| has_ending(path, known.endings)))
}

/// A clone without Git LFS has a few lines of text in place of each large file.
pub(super) fn refuse_lfs_pointer(head: &[u8]) -> Result<()> {
    if head.starts_with(b"version https://git-lfs") {
        bail!("a Git LFS pointer; run `git lfs pull`");
    }
    Ok(())
}
