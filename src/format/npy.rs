//! NumPy's `.npy`, versions 1 to 3, with the types that ml_dtypes adds. A file may hold several arrays,
//! one after another.

use std::io::{Read, SeekFrom, Write};
use std::sync::Arc;

use ndarray_npy::npy::header::{Header, Layout};

use super::contents::{Contents, Member, Stored};
use super::definition::Format;
use crate::error::{Result, bail, error};
use crate::tensor::{DType, InputFile, Storage, Tensor, Tile, checked_len, decode};
use crate::text::{bracketed, grouped};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The magic, the version and the longer kind of length.
const PREFIX_BYTES: usize = 12;
/// A header for 64 axes takes under 2 KiB; the rest is room for padding to a page.
const MAX_HEADER_BYTES: usize = 1 << 16;
const MAX_HEADER_TEXT: usize = 2048;
/// A plain array's header has one dict, and one tuple in it.
const MAX_HEADER_BRACKETS: usize = 2;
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

/// What NumPy says about an array, in a header or in a pickle.
#[derive(Clone)]
pub(crate) struct Description {
    /// The byte order, if any, and the type's code or name.
    pub descriptor: String,
    pub shape: Vec<usize>,
    pub is_fortran: bool,
}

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
        let mut axes: Vec<_> = (0..self.shape.len()).collect();
        if self.is_fortran {
            axes.reverse();
        }
        let stored_shape: Vec<_> = axes.iter().map(|&axis| self.shape[axis]).collect();
        let mut tensor = Tensor::stored(dtype, &stored_shape, storage, start).permuted(&axes)?;
        if self.descriptor.starts_with('>') {
            tensor = tensor.byte_swapped();
        }
        Ok(if self.code() == UNTYPED_BYTE { Stored::Untyped(tensor) } else { Stored::Typed(tensor) })
    }
}

/// Checks what the header's parser would trust: the text's length and its nesting.
fn check_header_text(text: &[u8]) -> Result<()> {
    if text.contains(&b'[') {
        bail!("the dtype is a record with fields; save one numeric field on its own");
    }
    let brackets = text.iter().filter(|byte| b"({".contains(byte)).count();
    if text.len() > MAX_HEADER_TEXT || brackets > MAX_HEADER_BRACKETS {
        bail!("the header is too long or too deeply nested to describe a plain array; the file is damaged");
    }
    Ok(())
}

/// Python 2 wrote long integers as `4L`.
fn blank_long_suffixes(text: &mut [u8]) {
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
}

/// Reads a header, and makes it safe to [`describe`].
pub(super) fn read_header(mut reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = vec![0; PREFIX_BYTES];
    reader.read_exact(&mut bytes)?;
    // After the magic come the major and minor versions, and the text's length in 2 bytes or in 4.
    let (text_start, text_len) = match bytes[..] {
        _ if !bytes.starts_with(MAGIC) => bail!("not in the .npy format"),
        [.., 1, _, a, b, _, _] => (PREFIX_BYTES - 2, u16::from_le_bytes([a, b]).into()),
        [.., 2 | 3, _, a, b, c, d] => (PREFIX_BYTES, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => bail!(".npy version {} is not supported; versions 1 to 3 are", bytes[MAGIC.len()]),
    };
    if !(2..=MAX_HEADER_BYTES).contains(&text_len) {
        bail!("the header claims {} bytes, and the limit is 65,536; the file is damaged", grouped(text_len));
    }
    bytes.resize(text_start + text_len, 0);
    reader.read_exact(&mut bytes[PREFIX_BYTES..])?;
    check_header_text(bytes[text_start..].trim_ascii())?;
    blank_long_suffixes(&mut bytes[text_start..]);
    Ok(bytes)
}

/// Parses what [`read_header`] gave.
pub(super) fn describe(mut header: &[u8]) -> Result<Description> {
    let header =
        Header::from_reader(&mut header).map_err(|_| error!("the .npy header is damaged; save it again"))?;
    let descriptor = header.type_descriptor.as_string().cloned().unwrap_or_default();
    Ok(Description { descriptor, shape: header.shape, is_fortran: header.layout.is_fortran() })
}

/// Reads the array that starts at `position`, and gives where it ends.
fn read_array(file: &InputFile, position: u64) -> Result<(Stored, u64)> {
    let header = file.with(|reader| {
        reader.seek(SeekFrom::Start(position))?;
        read_header(reader)
    })?;
    let description = describe(&header)?;
    let start = position + header.len() as u64;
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
    let type_descriptor = format!("'{order}{}'", codes[0]).parse().map_err(|error| error!("{error}"))?;
    let header = Header { type_descriptor, layout: Layout::Standard, shape: tensor.shape().to_vec() };
    out.write_all(&header.to_bytes().map_err(|error| error!("{error}"))?)?;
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
