//! Raw bytes: little-endian, in C order, with the dtype and shape supplied from outside.

use std::sync::Arc;

use crate::error::{Result, bail};
use crate::tensor::{DType, InputFile, Tensor, checked_len};
use crate::text::{bracketed, grouped};

/// Reads `file` as a tensor, taking what is not given from `other`. The sentence says how it was read.
pub(crate) fn read(
    file: &InputFile,
    dtype: Option<DType>,
    shape: Option<&[usize]>,
    other: Option<&Tensor>,
) -> Result<(Tensor<'static>, Option<String>)> {
    let path = file.path().display();
    let borrowed = match (dtype, shape) {
        _ if other.is_none() => None,
        (None, None) => Some("dtype and shape"),
        (None, _) => Some("dtype"),
        (_, None) => Some("shape"),
        _ => None,
    };
    let Some(dtype) = dtype.or(other.map(Tensor::dtype)) else {
        bail!("{path}: not a format that closeup knows; to read it as raw bytes, give --dtype and --shape");
    };
    let flat = [file.len() as usize / dtype.size()];
    let shape = shape.or(other.map(Tensor::shape)).unwrap_or(&flat);
    let (needed, described) = (checked_len(shape)? * dtype.size(), format!("{dtype} {}", bracketed(shape)));
    if needed as u64 != file.len() {
        let (present, needed) = (grouped(file.len()), grouped(needed));
        bail!(
            "{path}: read as raw, it has {present} bytes, but {described} takes {needed}; check --dtype and --shape"
        );
    }
    let note =
        borrowed.map(|what| format!("{path} was read as raw {described}, borrowing the other side's {what}"));
    Ok((Tensor::stored(dtype, shape, Arc::new(file.clone()), 0), note))
}
