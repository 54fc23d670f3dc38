//! NumPy's `.npy`, versions 1 to 3, with the types that ml_dtypes adds. A file may hold several arrays,
//! one after another.

use std::io::{SeekFrom, Write};
use std::sync::Arc;

use super::contents::{Contents, Member, Stored};
use super::definition::Format;
use super::npy_header::{self, Description, Header, MAGIC};
use crate::error::{Result, bail};
use crate::tensor::{DType, InputFile, Storage, Tensor, Tile, checked_len, decode};
use crate::text::{bracketed, grouped};

const ELEMENTS_PER_WRITE: usize = 1 << 20;

pub(super) const FORMAT: Format = Format {
    name: "a .npy file",
    endings: &[".npy"],
    marked: Some(|head| head.starts_with(MAGIC)),
    read: |file, _| read(file),
};

/// Each type with the code that NumPy writes for it, then the others that NumPy reads.
const CODES: &[(DType, &[&str])] = &[
    (DType::F64, &["f8", "d", "float"]),
    (DType::F32, &["f4", "f", "single"]),
    (DType::F16, &["f2", "e"]),
    (DType::Bf16, &["V2"]),
    (DType::F8E5M2, &["f1"]),
    (DType::C64, &["c8", "F"]),
    (DType::C128, &["c16", "D", "complex"]),
    (DType::I8, &["i1", "b"]),
    (DType::I16, &["i2", "h"]),
    (DType::I32, &["i4", "i"]),
    (DType::I64, &["i8", "q", "l", "int"]),
    (DType::U8, &["u1", "B"]),
    (DType::U16, &["u2", "H"]),
    (DType::U32, &["u4", "I"]),
    (DType::U64, &["u8", "Q", "L"]),
    (DType::Bool, &["b1", "?"]),
];
/// ml_dtypes gives this code to all its other types of 8 bits or fewer.
const UNTYPED_BYTE: &str = "V1";

impl Description {
    fn code(&self) -> &str {
        self.descriptor.strip_prefix(['<', '>', '|', '=']).unwrap_or(&self.descriptor)
    }

    pub fn holds_strings(&self) -> bool {
        self.code().starts_with(['U', 'S'])
    }

    pub fn holds_objects(&self) -> bool {
        self.code().starts_with('O')
    }

    fn dtype(&self) -> Result<DType> {
        let code = self.code();
        if code == UNTYPED_BYTE {
            return Ok(DType::U8);
        }
        if let Some(&(dtype, _)) = CODES.iter().find(|(_, codes)| codes.contains(&code)) {
            return Ok(dtype);
        }
        // Only whole words are names: closeup's `f16` is NumPy's code for a long double.
        let is_name = code.bytes().take_while(u8::is_ascii_alphabetic).count() > 2;
        if is_name && let Ok(dtype) = code.parse() {
            return Ok(dtype);
        }
        let advice = match code {
            "f12" | "f16" | "g" => "it is a long double, not a half; save it as float64",
            "c24" | "c32" | "G" => "save it as complex128",
            _ if self.holds_objects() => "it holds pickled objects; save the arrays with np.savez instead",
            _ => "save floats, integers or booleans",
        };
        bail!("the dtype `{:.40}` is not supported: {advice}", self.descriptor)
    }

    pub fn data_len(&self) -> Result<u64> {
        Ok((checked_len(&self.shape)? * self.dtype()?.size()) as u64)
    }

    /// The array, whose data are the `len` bytes of `storage` from `start`.
    pub fn tensor(&self, storage: Arc<dyn Storage>, start: u64, len: u64) -> Result<Stored> {
        let dtype = self.dtype()?;
        let needed = self.data_len()?;
        if needed != len {
            let cause = if needed > len { "the file is truncated" } else { "the file is damaged" };
            let array = format!("{dtype} {}", bracketed(&self.shape));
            bail!("{array} takes {} bytes, but {} follow the header: {cause}", grouped(needed), grouped(len));
        }
        let mut tensor = if self.is_fortran {
            let axes: Vec<_> = (0..self.shape.len()).rev().collect();
            let stored_shape: Vec<_> = self.shape.iter().rev().copied().collect();
            Tensor::stored(dtype, &stored_shape, storage, start).permuted(&axes)?
        } else {
            Tensor::stored(dtype, &self.shape, storage, start)
        };
        if self.descriptor.starts_with('>') {
            tensor = tensor.byte_swapped();
        }
        Ok(if self.code() == UNTYPED_BYTE { Stored::Untyped(tensor) } else { Stored::Typed(tensor) })
    }
}

/// Reads the array that starts at `position`, and gives where it ends.
fn read_array(file: &InputFile, position: u64) -> Result<(Stored, u64)> {
    let Header { description, len } = file.with(|reader| {
        reader.seek(SeekFrom::Start(position))?;
        npy_header::read(reader)
    })?;
    let start = position + len;
    let mut end = start + description.data_len()?;
    let next_array_follows = end < file.len() && file.bytes(end, MAGIC.len()).is_ok_and(|next| next == MAGIC);
    if !next_array_follows {
        end = file.len();
    }
    Ok((description.tensor(Arc::new(file.clone()), start, end - start)?, end))
}

fn read(file: &InputFile) -> Result<Contents> {
    let (first, mut position) = read_array(file, 0)?;
    if position == file.len() {
        return Ok(Contents::lone(first));
    }
    let mut contents = Contents::in_order();
    contents.push(Member::new("0", Ok(first)))?;
    while position < file.len() {
        let name = contents.members.len().to_string();
        let (array, end) =
            read_array(file, position).map_err(|error| error.about(format_args!("array {name}")))?;
        contents.push(Member::new(name, Ok(array)))?;
        position = end;
    }
    Ok(contents)
}

/// Writes `tensor` as a `.npy`. A type without a code of its own is widened to one that holds its values.
pub(crate) fn write(tensor: &Tensor, out: &mut dyn Write) -> Result<()> {
    let dtype = tensor.dtype();
    let written = match dtype {
        DType::I4 => DType::I8,
        DType::U4 => DType::U8,
        _ => dtype,
    };
    let Some((_, codes)) = CODES.iter().find(|(known, _)| *known == written) else {
        return write(&Tensor::combined([tensor.clone()], DType::F32, |[value]| value), out);
    };
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    out.write_all(&npy_header::bytes(&format!("{order}{}", codes[0]), tensor.shape()))?;
    let whole = Tile::whole(tensor.shape());
    for start in (0..tensor.len()).step_by(ELEMENTS_PER_WRITE) {
        let positions = start..tensor.len().min(start + ELEMENTS_PER_WRITE);
        let mut bytes = vec![0; positions.len() * dtype.size()];
        tensor.read(&whole, positions, &mut bytes)?;
        if dtype == DType::I4 {
            for byte in &mut bytes {
                *byte = decode::signed_nibble(*byte) as u8;
            }
        }
        out.write_all(&bytes)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn every_dtype_is_written_with_its_values() {
        for dtype in DType::all() {
            let bytes = (0..6 * dtype.size() as u8).map(|at| (at * 2 + 3) % 16).collect::<Vec<_>>();
            let tensor = Tensor::stored(dtype, &[2, 3], Arc::new(bytes), 0);
            let mut written = Vec::new();
            write(&tensor, &mut written).unwrap();
            let len = written.len() as u64;
            let contents = read(&InputFile::copied(Path::new("x"), Arc::new(written), len)).unwrap();
            let Ok(Stored::Typed(again)) = &contents.members[0].tensor else {
                panic!("{dtype} lost its type")
            };
            for index in [[0, 0], [0, 2], [1, 1], [1, 2]] {
                assert_eq!(again.get(&index).unwrap().0, tensor.get(&index).unwrap().0, "{dtype}");
            }
        }
    }
}
