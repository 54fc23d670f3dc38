//! NumPy's `.npy`, versions 1 to 3, with the types that ml_dtypes adds.

use std::io::{Read, Write};
use std::sync::Arc;

use ndarray_npy::npy::header::{Header, Layout};

use super::{Contents, Format, Stored};
use crate::error::{Result, bail, error};
use crate::tensor::{DType, Storage, Tensor, Tile, checked_len};
use crate::text::{bracketed, grouped};

const MAGIC: &[u8] = b"\x93NUMPY";
/// A header for 64 axes takes under 2 KiB; the rest is room for padding to a page.
const MAX_HEADER_BYTES: usize = 1 << 16;
const MAX_HEADER_TEXT: usize = 2048;

pub(super) const FORMAT: Format = Format {
    name: "a .npy file",
    endings: &[".npy"],
    marked: Some(|head| head.starts_with(MAGIC)),
    read: |file, _| {
        let tensor = file.with(|reader| read(reader, file.len(), Arc::new(file.clone()), 0))?;
        Ok(Contents::lone(tensor))
    },
};

/// NumPy's code for each type, without the byte order.
fn type_code(dtype: DType) -> String {
    match dtype {
        DType::Bf16 => "V2".into(),
        DType::F8E4M3 => "V1".into(),
        DType::Bool => "b1".into(),
        _ if dtype.is_float() => format!("f{}", dtype.size()),
        _ => format!("{:.1}{}", dtype, dtype.size()),
    }
}

/// Reads the header, but only after checking what its parser would trust: its length and nesting.
fn read_header(mut reader: impl Read) -> Result<(Header, u64)> {
    let mut bytes = vec![0; 12];
    reader.read_exact(&mut bytes)?;
    let (text_start, text_len) = match bytes[..] {
        _ if !bytes.starts_with(MAGIC) => bail!("not in the .npy format"),
        [.., 1, _, a, b, _, _] => (10, u16::from_le_bytes([a, b]).into()),
        [.., 2 | 3, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => bail!(".npy version {} is not supported; versions 1 to 3 are", bytes[6]),
    };
    if !(2..=MAX_HEADER_BYTES).contains(&text_len) {
        bail!("the header claims {} bytes, and the limit is 65,536; the file is damaged", grouped(text_len));
    }
    bytes.resize(text_start + text_len, 0);
    reader.read_exact(&mut bytes[12..])?;
    let text = bytes[text_start..].trim_ascii();
    if text.contains(&b'[') {
        bail!("the dtype is a record with fields; save one numeric field on its own");
    }
    if text.len() > MAX_HEADER_TEXT || text.iter().filter(|byte| b"({".contains(byte)).count() > 2 {
        bail!("the header is too long or too deeply nested to describe a plain array; the file is damaged");
    }
    let header = Header::from_reader(&mut &bytes[..])
        .map_err(|_| error!("the .npy header is damaged; save it again"))?;
    Ok((header, bytes.len() as u64))
}

/// Reads a `.npy` of `len` bytes, which `reader` yields and `storage` holds from `start`.
pub(super) fn read(reader: impl Read, len: u64, storage: Arc<dyn Storage>, start: u64) -> Result<Stored> {
    let (header, header_len) = read_header(reader)?;
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let code = descriptor.strip_prefix(['<', '>', '|', '=']).unwrap_or(descriptor);
    let Some(dtype) = DType::all().find(|&dtype| type_code(dtype) == code) else {
        let advice = match code.as_bytes() {
            [b'c', ..] => "save the real and imaginary parts as floats",
            [b'f', ..] => "it is a long double, not a half; save it as float64",
            [b'O', ..] => "it holds pickled objects; save the arrays with np.savez instead",
            _ => "save floats, integers or booleans",
        };
        bail!("the dtype `{descriptor}` is not supported: {advice}");
    };

    let (needed, present) =
        ((checked_len(&header.shape)? * dtype.size()) as u64, len.saturating_sub(header_len));
    if needed != present {
        let cause =
            if needed > present { "the file is truncated" } else { "were several arrays saved to it?" };
        let (shape, needed, present) = (bracketed(&header.shape), grouped(needed), grouped(present));
        bail!("{dtype} {shape} takes {needed} bytes, but {present} follow the header: {cause}");
    }

    let mut axes: Vec<_> = (0..header.shape.len()).collect();
    if header.layout.is_fortran() {
        axes.reverse();
    }
    let stored_shape: Vec<_> = axes.iter().map(|&axis| header.shape[axis]).collect();
    let tensor = Tensor::stored(dtype, &stored_shape, storage, start + header_len).permuted(&axes)?;
    let tensor = if descriptor.starts_with('>') { tensor.byte_swapped() } else { tensor };
    // Several 8-bit types share `V1`.
    Ok(if dtype == DType::F8E4M3 { Stored::Untyped(tensor) } else { Stored::Typed(tensor) })
}

/// Writes `tensor` as a `.npy`. e4m3 has no code of its own, so it is written as the f32 that equals it.
pub(crate) fn write(tensor: &Tensor, out: &mut dyn Write) -> Result<()> {
    if tensor.dtype() == DType::F8E4M3 {
        return write(&Tensor::combined([tensor.clone()], DType::F32, |[value]| value), out);
    }
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    let descriptor = format!("'{order}{}'", type_code(tensor.dtype()));
    let type_descriptor = descriptor.parse().map_err(|error| error!("{error}"))?;
    let header = Header { type_descriptor, layout: Layout::Standard, shape: tensor.shape().to_vec() };
    out.write_all(&header.to_bytes().map_err(|error| error!("{error}"))?)?;
    let (whole, batch) = (Tile::whole(tensor.shape()), 1 << 20);
    for start in (0..tensor.len()).step_by(batch) {
        let positions = start..tensor.len().min(start + batch);
        let mut bytes = vec![0; positions.len() * tensor.dtype().size()];
        tensor.read(&whole, positions, &mut bytes)?;
        out.write_all(&bytes)?;
    }
    Ok(())
}
