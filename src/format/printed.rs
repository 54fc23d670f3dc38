//! Numbers that were read from text. Unlike bytes, they keep their values under another dtype.

use std::sync::Arc;

use super::numbers::{BATCH, for_each_value};
use super::spill::{Spill, Spool};
use crate::error::{Result, bail};
use crate::tensor::{DType, Storage, Tensor, Value, decode, unravel};
use crate::text::bracketed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    Decimal,
    /// Every number is a hexadecimal integer, which is how C spells bit patterns.
    Hexadecimal,
    Mixed,
}

#[derive(Clone)]
pub(crate) struct Printed {
    /// Of bool, i64, u64, f64 or c128.
    pub tensor: Tensor<'static>,
    /// The most significant digits of any number, unless that is enough for an f64 or they are integers.
    pub digits: Option<u32>,
    pub notation: Notation,
    /// The signed integer type that a C declaration gives.
    pub(super) declared: Option<DType>,
    /// The names of a table's columns, where its header has several.
    pub columns: Option<Arc<[String]>>,
    pub(super) spill: Arc<Spill>,
}

impl Printed {
    /// The signed type whose bits hexadecimal numbers are: the declared one, or else the `other` side's.
    pub fn signed_type(&self, other: Option<DType>) -> Option<DType> {
        let dtype = self.declared.or(other).filter(|dtype| dtype.is_signed_integer());
        dtype.filter(|_| self.notation == Notation::Hexadecimal)
    }

    /// The table with its columns in another order. `order` holds the old place of each.
    pub fn with_columns(&self, order: &[usize]) -> Result<Self> {
        let dtype = self.tensor.dtype();
        let mut spool = Spool::new(&self.spill);
        let row_bytes = order.len() * dtype.size();
        let all_bytes = self.tensor.len() * dtype.size();
        let batch_bytes = BATCH.next_multiple_of(row_bytes);
        for start in (0..all_bytes).step_by(batch_bytes) {
            let mut rows = vec![0; batch_bytes.min(all_bytes - start)];
            self.tensor.read_at(start as u64, &mut rows)?;
            for row in rows.chunks(row_bytes) {
                order
                    .iter()
                    .try_for_each(|place| spool.push(&row[place * dtype.size()..][..dtype.size()]))?;
            }
        }
        Ok(Self { tensor: Tensor::stored(dtype, self.tensor.shape(), spool.finish()?, 0), ..self.clone() })
    }

    /// The numbers as `dtype`. Floats are rounded, but a number that the type cannot hold is an error.
    pub fn converted(&self, dtype: DType) -> Result<Tensor<'static>> {
        if self.notation == Notation::Mixed && dtype.is_float() {
            bail!(
                "it mixes decimal numbers with hexadecimal ones, which would be the bits of {dtype}; remove one kind"
            );
        }
        if dtype == self.tensor.dtype() {
            return Ok(self.tensor.clone());
        }
        let mut spool = Spool::new(&self.spill);
        let mut position = 0;
        for_each_value(&self.tensor, |value| {
            let bits = match self.notation {
                Notation::Hexadecimal => bit_pattern(value, dtype),
                Notation::Decimal | Notation::Mixed => encode(value, dtype),
            };
            let Some(bits) = bits else {
                let index = bracketed(&unravel(position, self.tensor.shape()));
                bail!("{value} at {index} is not a value of {dtype}; give another dtype, or none");
            };
            position += 1;
            spool.push(&bits.to_le_bytes()[..dtype.size()])
        })?;
        Ok(Tensor::stored(dtype, self.tensor.shape(), spool.finish()?, 0))
    }
}

fn bit_pattern(value: Value, dtype: DType) -> Option<u128> {
    u128::try_from(value.integer()?).ok().filter(|bits| !dtype.is_complex() && bits >> dtype.bits() == 0)
}

/// The bits of the element of `dtype` that stands for `value`.
fn encode(value: Value, dtype: DType) -> Option<u128> {
    if dtype.is_complex() {
        let part = dtype.part();
        let re = encode(Value::Float(value.parts().re), part)?;
        let im = encode(Value::Float(value.parts().im), part)?;
        return Some(im << part.bits() | re);
    }
    match value {
        Value::Complex { .. } => None,
        _ if dtype.is_float() => encode_float(value, dtype),
        Value::Float(float) if float.fract() == 0.0 => encode_integer(float as i128, dtype),
        _ => encode_integer(value.integer()?, dtype),
    }
}

fn encode_integer(int: i128, dtype: DType) -> Option<u128> {
    let end = 1 << dtype.significand_bits();
    let start = if dtype.is_signed_integer() { -end } else { 0 };
    (start..end).contains(&int).then(|| int as u128 & ((1 << dtype.bits()) - 1))
}

fn encode_float(value: Value, dtype: DType) -> Option<u128> {
    let rounded = value.round_to(dtype.float()?);
    if value.is_finite() && !rounded.is_finite() {
        return None;
    }
    Some(match dtype {
        DType::F64 => rounded.to_bits().into(),
        DType::F32 => (rounded as f32).to_bits().into(),
        DType::F16 => half::f16::from_f64(rounded).to_bits().into(),
        DType::Bf16 => half::bf16::from_f64(rounded).to_bits().into(),
        _ => {
            let is_it = |&known: &f32| f64::from(known) == rounded || known.is_nan() && rounded.is_nan();
            decode::small_float_values(dtype)[..1 << dtype.bits()].iter().position(is_it)? as u128
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_of_every_dtype_is_encoded_as_itself() {
        let mut random = fastrand::Rng::with_seed(0);
        for dtype in DType::all() {
            for _ in 0..2000 {
                let used_bits = if dtype.is_nibble() { 0xf } else { 0xff };
                let bytes = random.u128(..).to_le_bytes().map(|byte| byte & used_bits);
                let value = Value::read(dtype, &bytes, 0);
                let again = Value::read(dtype, &encode(value, dtype).unwrap().to_le_bytes(), 0);
                assert!(again == value || again.is_nan() && value.is_nan(), "{value} as {dtype}");
            }
        }
    }

    #[test]
    fn what_a_dtype_cannot_hold_is_refused() {
        for (value, dtype) in [
            (Value::Int(32768), DType::I16),
            (Value::Int(-1), DType::U64),
            (Value::Int(8), DType::I4),
            (Value::Int(2), DType::Bool),
            (Value::Float(0.5), DType::I32),
            (Value::Float(f64::NAN), DType::I32),
            (Value::Float(f64::INFINITY), DType::I64),
            (Value::Float(1e5), DType::F16),
            (Value::Float(f64::INFINITY), DType::F8E4M3),
            (Value::Complex { re: 1.0, im: 1.0 }, DType::F64),
        ] {
            assert_eq!(encode(value, dtype), None, "{value} as {dtype}");
        }
    }
}
