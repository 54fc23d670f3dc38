//! Reads the file of one record.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::native;
use super::record::{Record, Side};
use crate::error::{Error, Result, bail};
use crate::format::Stored;
use crate::format::npy_header::Description;
use crate::tensor::{DType, Storage, Tensor, checked_len};

/// Arrays up to this size are read at once, and larger ones piece by piece.
const MOST_BYTES_IN_MEMORY: u64 = 1 << 20;

/// Expected and actual of each member.
pub(super) type Tensors = Vec<[Tensor<'static>; 2]>;

/// The tensor that the `unread` bytes of `storage` start with.
fn take_tensor(side: &Side, storage: &Arc<dyn Storage>, unread: &mut Range<u64>) -> Result<Tensor<'static>> {
    let mut take = |len: u64| {
        let start = unread.start;
        if len > unread.end - start {
            bail!("it is truncated");
        }
        unread.start += len;
        Ok(start)
    };
    if side.is_named {
        let dtype: DType = side.dtype.parse()?;
        let start = take((checked_len(&side.shape)? * dtype.size()) as u64)?;
        return Ok(Tensor::stored(dtype, &side.shape, storage.clone(), start));
    }
    let array = Description { descriptor: side.dtype.clone(), shape: side.shape.clone(), is_fortran: false };
    let len = array.data_len()?;
    match array.tensor(storage.clone(), take(len)?, len)? {
        Stored::Typed(tensor) => Ok(tensor),
        _ => bail!("its type `{}` is not known; convert it to float32", side.dtype),
    }
}

/// A record with a `problem` has no tensors.
pub(super) fn read(path: &Path) -> Result<(Record, Tensors)> {
    let file = File::open(path)?;
    let len = file.metadata()?.len();
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    let record = if line.starts_with(native::MARK) {
        native::parse(&line)?
    } else {
        serde_json::from_slice(&line).map_err(Error::new)?
    };
    if record.problem.is_some() {
        return Ok((record, Vec::new()));
    }
    let (storage, mut unread): (Arc<dyn Storage>, _) = if len <= MOST_BYTES_IN_MEMORY {
        let mut bytes = Vec::with_capacity(len as usize);
        let end = reader.read_to_end(&mut bytes)? as u64;
        (Arc::new(bytes), 0..end)
    } else {
        (Arc::new(reader.into_inner()), line.len() as u64..len)
    };
    let mut tensors = Vec::new();
    for member in &record.members {
        let [expected, actual] = member.sides.each_ref().map(|side| take_tensor(side, &storage, &mut unread));
        tensors.push([expected?, actual?]);
    }
    Ok((record, tensors))
}
