//! ONNX's element types.

use std::io::{BufReader, Read, SeekFrom};
use std::sync::Arc;

use super::wire::malformed;
use crate::error::{Result, bail};
use crate::format::raw;
use crate::format::spill::{Spill, Spool};
use crate::tensor::{DType, InputFile, Tensor, power_of_two};

// TensorProto's typed fields, which may hold the elements instead of `raw_data`.
pub(super) const FLOAT_DATA: u64 = 4;
const INT32_DATA: u64 = 5;
const INT64_DATA: u64 = 7;
pub(super) const DOUBLE_DATA: u64 = 10;
const UINT64_DATA: u64 = 11;

#[derive(Clone, Copy)]
pub(super) enum Element {
    Native(DType),
    // closeup has none of these, and reads them as a wider type that holds their values.
    Uint2,
    Int2,
    Float6 { fraction_bits: u32 },
}

impl Element {
    /// The type for a `data_type`.
    pub fn numbered(code: u64) -> Result<Self> {
        Ok(Self::Native(match code {
            0 => return Err(malformed()),
            1 => DType::F32,
            2 => DType::U8,
            3 => DType::I8,
            4 => DType::U16,
            5 => DType::I16,
            6 => DType::I32,
            7 => DType::I64,
            8 => bail!("the dtype is strings; save floats, integers or booleans"),
            9 => DType::Bool,
            10 => DType::F16,
            11 => DType::F64,
            12 => DType::U32,
            13 => DType::U64,
            14 => DType::C64,
            15 => DType::C128,
            16 => DType::Bf16,
            17 => DType::F8E4M3,
            18 => DType::F8E4M3Fnuz,
            19 => DType::F8E5M2,
            20 => DType::F8E5M2Fnuz,
            21 => DType::U4,
            22 => DType::I4,
            23 => DType::F4E2M1,
            24 => DType::E8M0,
            25 => return Ok(Self::Uint2),
            26 => return Ok(Self::Int2),
            27 => return Ok(Self::Float6 { fraction_bits: 3 }),
            28 => return Ok(Self::Float6 { fraction_bits: 2 }),
            _ => bail!("the ONNX dtype number {code} is not supported; save floats, integers or booleans"),
        }))
    }

    pub fn dtype(self) -> DType {
        match self {
            Self::Native(dtype) => dtype,
            Self::Uint2 => DType::U8,
            Self::Int2 => DType::I8,
            Self::Float6 { .. } => DType::F32,
        }
    }

    /// The bits of one element in `raw_data`.
    pub fn raw_bits(self) -> u32 {
        match self {
            Self::Native(dtype) => dtype.bits(),
            Self::Uint2 | Self::Int2 => 2,
            Self::Float6 { .. } => 6,
        }
    }

    /// The bits of one element in its typed field, where 6-bit floats are not packed.
    pub fn typed_bits(self) -> u32 {
        if matches!(self, Self::Float6 { .. }) { 8 } else { self.raw_bits() }
    }

    pub fn typed_field(self) -> u64 {
        match self {
            Self::Native(DType::F32 | DType::C64) => FLOAT_DATA,
            Self::Native(DType::F64 | DType::C128) => DOUBLE_DATA,
            Self::Native(DType::I64) => INT64_DATA,
            Self::Native(DType::U32 | DType::U64) => UINT64_DATA,
            _ => INT32_DATA,
        }
    }

    /// The tensor whose elements take `bits` each from byte `start` of `data`. The caller has checked that they fit.
    pub fn tensor(
        self,
        shape: &[usize],
        data: &InputFile,
        start: u64,
        bits: u32,
        spill: &Arc<Spill>,
    ) -> Result<Tensor<'static>> {
        if let Self::Native(dtype) = self {
            return Ok(raw::tensor(dtype, shape, Arc::new(data.clone()), start));
        }
        let mut widened = Spool::new(spill);
        data.with(|cursor| {
            cursor.seek(SeekFrom::Start(start))?;
            let mut reader = BufReader::new(cursor);
            // The elements are one stream of bits, from the lowest of each byte.
            let mut pending = 0_u16;
            let mut pending_bits = 0;
            for _ in 0..shape.iter().product::<usize>() {
                if pending_bits < bits {
                    let mut byte = [0];
                    reader.read_exact(&mut byte)?;
                    pending |= u16::from(byte[0]) << pending_bits;
                    pending_bits += 8;
                }
                self.push_widened(pending as u8, &mut widened)?;
                pending >>= bits;
                pending_bits -= bits;
            }
            Ok(())
        })?;
        Ok(Tensor::stored(self.dtype(), shape, widened.finish()?, 0))
    }

    /// Writes the element in the low bits of `code`.
    fn push_widened(self, code: u8, out: &mut Spool) -> Result<()> {
        match self {
            Self::Float6 { fraction_bits } => out.push(&float6(code, fraction_bits).to_le_bytes()),
            Self::Int2 => out.push(&(((code << 6) as i8) >> 6).to_le_bytes()),
            Self::Uint2 | Self::Native(_) => out.push(&[code & 0b11]),
        }
    }
}

/// A sign, an exponent and a fraction in six bits. There is no Inf and no NaN.
fn float6(code: u8, fraction_bits: u32) -> f32 {
    let exponent = (code & 0b1_1111) >> fraction_bits;
    let fraction = code & ((1 << fraction_bits) - 1);
    let significand = exponent.min(1) << fraction_bits | fraction;
    let bias = (1 << (4 - fraction_bits)) - 1;
    let magnitude =
        f64::from(significand) * power_of_two(i32::from(exponent.max(1)) - bias - fraction_bits as i32);
    if code & 0b10_0000 == 0 { magnitude as f32 } else { -magnitude as f32 }
}
