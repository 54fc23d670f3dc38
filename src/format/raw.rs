//! Raw bytes: little-endian, in C order, with the dtype and shape supplied from outside.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Result, bail};
use crate::tensor::{DType, InputFile, Storage, Tensor, checked_len, without_ones};
use crate::text::{bracketed, grouped};

/// The bytes that `len` elements of `bits` each take, with no gaps between them.
pub(super) fn bytes_for(len: usize, bits: u32) -> u64 {
    (len as u64 * u64::from(bits)).div_ceil(8)
}

/// The bytes that `len` elements take in a file, where 4-bit ones come two to a byte.
pub(super) fn packed_len(dtype: DType, len: usize) -> u64 {
    bytes_for(len, dtype.bits())
}

/// An unsigned integer of up to 8 bytes.
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Elements as files lay them out. The caller has checked that they fit.
pub(super) fn tensor(
    dtype: DType,
    shape: &[usize],
    storage: Arc<dyn Storage>,
    start: u64,
) -> Tensor<'static> {
    if dtype.is_nibble() {
        Tensor::nibbles(dtype, shape, storage, start)
    } else {
        Tensor::stored(dtype, shape, storage, start)
    }
}

/// What trtexec says in the name of a raw dump, such as `logits.output.1.1000.fp32.raw`.
pub(super) struct DumpName {
    pub tensor: String,
    pub is_input: bool,
    shape: Vec<usize>,
    dtype: DType,
}

impl DumpName {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let (rest, dtype) = name.trim_end_matches(".gz").strip_suffix(".raw")?.rsplit_once('.')?;
        let dtype = match dtype {
            "fp8" => DType::F8E4M3,
            name => name.parse().ok()?,
        };
        let mut parts: Vec<_> = rest.split('.').collect();
        let direction = parts.iter().rposition(|part| matches!(*part, "input" | "output"))?;
        let lens = parts.split_off(direction + 1);
        let shape = match lens[..] {
            [] => return None,
            [""] => Vec::new(),
            _ => lens.iter().map(|len| len.parse().ok()).collect::<Option<_>>()?,
        };
        let is_input = parts.pop() == Some("input");
        let tensor = parts.join(".");
        (!tensor.is_empty()).then_some(Self { tensor, is_input, shape, dtype })
    }
}

/// The dtype that a raw file's name gives.
pub(crate) fn named_dtype(file: &InputFile) -> Option<DType> {
    DumpName::of(file.path()).map(|dump| dump.dtype)
}

/// Reads `file` as a tensor. What is not given comes from its name, or else from `other`, in which case a
/// note that says so comes with the tensor.
pub(crate) fn read(
    file: &InputFile,
    mut dtype: Option<DType>,
    shape: Option<&[usize]>,
    other: Option<&Tensor>,
) -> Result<(Tensor<'static>, Option<String>)> {
    let path = file.path().display();
    let mut shape = shape.map(<[usize]>::to_vec);
    if let Some(dump) = DumpName::of(file.path()) {
        dtype = dtype.or(Some(dump.dtype));
        // A batch axis of 1 that only one side keeps is no reason to fail.
        let other_fits = other.is_some_and(|other| {
            other.shape() != dump.shape && without_ones(other.shape()) == without_ones(&dump.shape)
        });
        shape = shape.or((!other_fits).then_some(dump.shape));
    }
    let borrowed = match (dtype, &shape) {
        _ if other.is_none() => None,
        (None, None) => Some("dtype and shape"),
        (None, _) => Some("dtype"),
        (_, None) => Some("shape"),
        _ => None,
    };
    let Some(dtype) = dtype.or(other.map(Tensor::dtype)) else {
        bail!("{path}: not a format that closeup knows; to read it as raw bytes, give --dtype and --shape");
    };
    let flat = || vec![(8 * file.len() / u64::from(dtype.bits())) as usize];
    let shape = shape.or(other.map(|other| other.shape().to_vec())).unwrap_or_else(flat);
    let needed = packed_len(dtype, checked_len(&shape)?);
    let described = format!("{dtype} {}", bracketed(&shape));
    if needed != file.len() {
        let sizes =
            format!("it has {} bytes, but {described} takes {}", grouped(file.len()), grouped(needed));
        bail!("{path}: read as raw, {sizes}; check --dtype and --shape");
    }
    let note =
        borrowed.map(|what| format!("{path} was read as raw {described}, borrowing the other side's {what}"));
    Ok((tensor(dtype, &shape, Arc::new(file.clone()), 0), note))
}
