//! safetensors: a JSON header, then the tensors' bytes.

use std::sync::Arc;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::contents::{Contents, Member, Stored};
use super::definition::Format;
use super::raw;
use crate::error::{Result, bail, error};
use crate::sort::Sort;
use crate::tensor::{DType, InputFile, checked_len};
use crate::text::{grouped, natural_order};

/// The header's length comes first.
const LENGTH_BYTES: u64 = 8;
/// The format's own limit.
pub(super) const MAX_HEADER_BYTES: u64 = 100_000_000;

pub(super) const FORMAT: Format = Format {
    name: "a safetensors file",
    endings: &[".safetensors"],
    // The format has no signature, but its header is a JSON object of under 4 GiB.
    marked: Some(|head| match head {
        [_, _, _, _, 0, 0, 0, 0, b'{', rest @ ..] => matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]),
        _ => false,
    }),
    read: |file, _| read(file),
};

fn read(file: &InputFile) -> Result<Contents> {
    let header_len = raw::little_endian(&file.bytes(0, LENGTH_BYTES as usize)?);
    if header_len > MAX_HEADER_BYTES.min(file.len() - LENGTH_BYTES) {
        bail!("the header claims {} bytes; the file is truncated or damaged", grouped(header_len));
    }
    let header: Metadata = serde_json::from_slice(&file.bytes(LENGTH_BYTES, header_len as usize)?)
        .map_err(|cause| error!("the safetensors header is damaged ({cause}); save it again"))?;
    let data_start = LENGTH_BYTES + header_len;
    if file.len() - data_start != header.data_len() as u64 {
        let needed = grouped(header.data_len());
        let present = grouped(file.len() - data_start);
        bail!(
            "the tensors take {needed} bytes, but {present} follow the header; the file is truncated or damaged"
        );
    }
    // Writers sort the data by dtype, so the file's order says nothing about the model's.
    let mut tensors: Vec<_> = header.tensors().into_iter().collect();
    tensors.order_by(|(left, _), (right, _)| natural_order(left, right));
    let mut contents = Contents::default();
    for (name, info) in tensors {
        contents.push(Member::of(file, &name, tensor(file, data_start, info)))?;
    }
    Ok(contents)
}

fn tensor(file: &InputFile, data_start: u64, info: &TensorInfo) -> Result<Stored> {
    let dtype = match info.dtype {
        Dtype::F8_E4M3 => DType::F8E4M3,
        Dtype::F8_E5M2 => DType::F8E5M2,
        Dtype::F8_E4M3FNUZ => DType::F8E4M3Fnuz,
        Dtype::F8_E5M2FNUZ => DType::F8E5M2Fnuz,
        Dtype::F8_E8M0 => DType::E8M0,
        Dtype::F4 => DType::F4E2M1,
        other => format!("{other:?}").parse().map_err(|_| error!("the dtype {other:?} is not supported"))?,
    };
    checked_len(&info.shape)?;
    let start = data_start + info.data_offsets.0 as u64;
    Ok(Stored::Typed(raw::tensor(dtype, &info.shape, Arc::new(file.clone()), start)))
}
