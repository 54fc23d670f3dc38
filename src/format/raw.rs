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

/// What the user says of a raw file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Given<'a> {
    pub dtype: Option<DType>,
    pub shape: Option<&'a [usize]>,
    /// The elements from the start of one row to the next, if the file is larger than its shape.
    pub row_stride: Option<usize>,
}

/// The number of rows along the last axis, and their length.
fn rows_of(shape: &[usize]) -> (usize, usize) {
    shape.split_last().map_or((1, 1), |(&len, leading)| (leading.iter().product(), len))
}

/// A tensor whose rows start `stride` elements apart. The last one need not be padded.
fn with_padded_rows(
    file: &InputFile,
    dtype: DType,
    shape: &[usize],
    stride: usize,
) -> Result<Tensor<'static>> {
    let (rows, row_len) = rows_of(shape);
    if stride < row_len {
        bail!("--row-stride {stride} is shorter than a row of {}", bracketed(shape));
    }
    let padded_len = checked_len(&[rows, stride])?;
    let sizes = [padded_len, padded_len.saturating_sub(stride - row_len)].map(|len| packed_len(dtype, len));
    if !sizes.contains(&file.len()) {
        bail!(
            "it has {} bytes, but {dtype} {} with --row-stride {stride} takes {}; the stride counts elements",
            grouped(file.len()),
            bracketed(shape),
            grouped(sizes[0])
        );
    }
    let dense = tensor(dtype, &[rows, row_len], Arc::new(file.clone()), 0);
    dense.with_strides(vec![stride as isize, 1]).reshaped(shape)
}

/// A clause on the stride that would account for the size of `file`, or nothing.
fn stride_hint(file: &InputFile, dtype: DType, shape: &[usize]) -> String {
    let (rows, row_len) = rows_of(shape);
    let stride = (8 * file.len() / u64::from(dtype.bits())) as usize / rows.max(1);
    let fits = rows > 1 && stride > row_len && packed_len(dtype, rows * stride) == file.len();
    if fits { format!(", or give --row-stride {stride} if its rows are padded") } else { String::new() }
}

/// Reads `file` as a tensor. What is not given comes from its name, or else from `other`, with a note.
pub(crate) fn read(
    file: &InputFile,
    given: Given,
    other: Option<&Tensor>,
    notes: &mut Vec<String>,
) -> Result<Tensor<'static>> {
    let path = file.path().display();
    let mut dtype = given.dtype;
    let mut shape = given.shape.map(<[usize]>::to_vec);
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
    if given.row_stride.is_some() && shape.is_none() && other.is_none() {
        bail!("{path}: --row-stride needs --shape, to know where a row's padding starts");
    }
    let flat = || vec![(8 * file.len() / u64::from(dtype.bits())) as usize];
    let shape = shape.or(other.map(|other| other.shape().to_vec())).unwrap_or_else(flat);
    let needed = packed_len(dtype, checked_len(&shape)?);
    let described = format!("{dtype} {}", bracketed(&shape));
    notes.extend(
        borrowed.map(|what| format!("{path} was read as raw {described}, borrowing the other side's {what}")),
    );
    if needed == file.len() {
        return Ok(tensor(dtype, &shape, Arc::new(file.clone()), 0));
    }
    let Some(stride) = given.row_stride else {
        let sizes =
            format!("it has {} bytes, but {described} takes {}", grouped(file.len()), grouped(needed));
        bail!("{path}: read as raw, {sizes}; check --dtype and --shape{}", stride_hint(file, dtype, &shape));
    };
    notes.push(format!("{path} was read with a row stride of {stride}, and its padding is not compared"));
    with_padded_rows(file, dtype, &shape, stride).map_err(|error| error.about(path))
}
