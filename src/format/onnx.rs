//! ONNX `TensorProto`, read straight from the wire format so that its data can stay on disk.

use std::io::{BufRead, BufReader, Read, Seek};
use std::sync::Arc;

use super::{Contents, Format, Stored};
use crate::error::{Result, bail, error};
use crate::tensor::{DType, InputFile, MAX_RANK, Tensor, checked_len};
use crate::text::{bracketed, grouped};

pub(super) const FORMAT: Format =
    Format { name: "an ONNX tensor", endings: &[".pb", ".onnx"], marked: None, read: |file, _| read(file) };

// Field numbers of TensorProto.
const DIMS: u64 = 1;
const DATA_TYPE: u64 = 2;
const SEGMENT: u64 = 3;
const FLOAT_DATA: u64 = 4;
const INT32_DATA: u64 = 5;
const INT64_DATA: u64 = 7;
const RAW_DATA: u64 = 9;
const DOUBLE_DATA: u64 = 10;
const UINT64_DATA: u64 = 11;
const EXTERNAL_DATA: u64 = 13;

const NOT_A_TENSOR: &str =
    "not an ONNX TensorProto, or a damaged one; save one with onnx.numpy_helper.from_array";

/// The dtype for a `data_type`, and the typed field that may hold its elements.
fn element_type(code: u64) -> Result<(DType, u64)> {
    Ok(match code {
        0 => bail!("{NOT_A_TENSOR}"),
        1 => (DType::F32, FLOAT_DATA),
        2 => (DType::U8, INT32_DATA),
        3 => (DType::I8, INT32_DATA),
        4 => (DType::U16, INT32_DATA),
        5 => (DType::I16, INT32_DATA),
        6 => (DType::I32, INT32_DATA),
        7 => (DType::I64, INT64_DATA),
        9 => (DType::Bool, INT32_DATA),
        10 => (DType::F16, INT32_DATA),
        11 => (DType::F64, DOUBLE_DATA),
        12 => (DType::U32, UINT64_DATA),
        13 => (DType::U64, UINT64_DATA),
        16 => (DType::Bf16, INT32_DATA),
        17 => (DType::F8E4M3, INT32_DATA),
        19 => (DType::F8E5M2, INT32_DATA),
        _ => bail!("the ONNX dtype number {code} is not supported; save floats, integers or booleans"),
    })
}

fn varint(reader: &mut impl Read) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let mut byte = [0];
        reader.read_exact(&mut byte)?;
        value |= u64::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok(value);
        }
    }
    bail!("{NOT_A_TENSOR}")
}

/// Calls `visit` with each field's number, position and payload. A packed list and a single element look
/// alike this way: both are a payload of elements.
fn fields(
    file: &InputFile,
    mut visit: impl FnMut(u64, u64, &mut std::io::Take<&mut dyn BufRead>) -> Result<()>,
) -> Result<()> {
    file.with(|handle| {
        let mut reader = BufReader::new(handle);
        let mut position = 0;
        while position < file.len() {
            let mut head = reader.by_ref().take(u64::MAX);
            let key = varint(&mut head)?;
            let (len, rewind) = match (key & 7, head.limit()) {
                (0, before) => varint(&mut head).map(|_| (before - head.limit(), before - head.limit()))?,
                (1, _) => (8, 0),
                (2, _) => (varint(&mut head)?, 0),
                (5, _) => (4, 0),
                _ => bail!("{NOT_A_TENSOR}"),
            };
            position += u64::MAX - head.limit() - rewind;
            if len > file.len().saturating_sub(position) {
                bail!("truncated, or {NOT_A_TENSOR}");
            }
            reader.seek_relative(-(rewind as i64))?;
            let mut payload = (&mut reader as &mut dyn BufRead).take(len);
            visit(key >> 3, position, &mut payload)?;
            let unread = payload.limit();
            Seek::seek_relative(&mut reader, unread as i64)?;
            position += len;
        }
        Ok(())
    })
}

fn read(file: &InputFile) -> Result<Contents> {
    if super::ends_with(file.path(), ".onnx") {
        bail!("an ONNX model, not a tensor; save its outputs as .pb or .npy files");
    }
    let (mut shape, mut code, mut raw) = (Vec::new(), 0, None);
    fields(file, |number, position, payload| {
        match number {
            DIMS => {
                while payload.limit() > 0 && shape.len() <= MAX_RANK {
                    shape.push(varint(payload)? as usize);
                }
            }
            DATA_TYPE => code = varint(payload).map_err(|_| error!("{NOT_A_TENSOR}"))?,
            RAW_DATA if payload.limit() > 0 => raw = Some((position, payload.limit())),
            SEGMENT | EXTERNAL_DATA => bail!("its data is external or segmented; save the tensor whole"),
            _ => {}
        }
        Ok(())
    })?;
    let (dtype, typed_field) = element_type(code)?;
    let needed = (checked_len(&shape)? * dtype.size()) as u64;

    let mut bytes = Vec::new();
    if raw.is_none() {
        fields(file, |number, position, payload| {
            match number {
                _ if number != typed_field => {}
                FLOAT_DATA | DOUBLE_DATA if payload.limit() == needed && raw.is_none() => {
                    raw = Some((position, needed))
                }
                FLOAT_DATA | DOUBLE_DATA => drop(payload.read_to_end(&mut bytes)?),
                _ => {
                    while payload.limit() > 0 && bytes.len() as u64 <= needed {
                        bytes.extend(&varint(payload)?.to_le_bytes()[..dtype.size()]);
                    }
                }
            }
            Ok(())
        })?;
    }
    let present = raw.map_or(0, |(_, len)| len) + bytes.len() as u64;
    if present != needed {
        let (shape, needed, present) = (bracketed(&shape), grouped(needed), grouped(present));
        bail!(
            "{dtype} {shape} takes {needed} bytes, but the tensor holds {present}; it is truncated or damaged"
        );
    }
    Ok(Contents::lone(Stored::Typed(match raw {
        Some((start, _)) => Tensor::stored(dtype, &shape, Arc::new(file.clone()), start),
        None => Tensor::stored(dtype, &shape, Arc::new(bytes), 0),
    })))
}
