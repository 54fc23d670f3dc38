//! Gathers numbers that come one by one, and without a dtype, into a tensor: from text, or from Python.

use std::sync::Arc;

use super::spill::{Spill, Spool};
use crate::error::Result;
use crate::tensor::{DType, Storage, Tensor, Value};

/// Numbers are copied this many at a time.
pub(super) const BATCH: usize = 1 << 14;

/// The narrowest of bool, i64, u64, f64 and c128 that holds every number so far.
pub(super) struct NumberList {
    spill: Arc<Spill>,
    spool: Spool,
    dtype: DType,
    len: usize,
    has_negative: bool,
    /// Whether an integer had to become an f64 that does not equal it.
    pub lost_digits: bool,
}

impl NumberList {
    pub fn new(spill: &Arc<Spill>) -> Self {
        let spool = Spool::new(spill);
        Self {
            spill: spill.clone(),
            spool,
            dtype: DType::Bool,
            len: 0,
            has_negative: false,
            lost_digits: false,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    fn dtype_with(&self, value: Value) -> DType {
        match (self.dtype, value) {
            (DType::C128, _) | (_, Value::Complex { .. }) => DType::C128,
            (DType::F64, _) | (_, Value::Float(_)) => DType::F64,
            (dtype, Value::Bool(_)) => dtype,
            (DType::Bool | DType::I64, Value::Int(int)) if i64::try_from(int).is_ok() => DType::I64,
            (_, Value::Int(int)) if u64::try_from(int).is_ok() && !self.has_negative => DType::U64,
            (_, Value::Int(_)) => DType::F64,
        }
    }

    #[inline]
    pub fn push(&mut self, value: Value) -> Result<()> {
        let dtype = self.dtype_with(value);
        if dtype != self.dtype {
            self.widen(dtype)?;
        }
        self.has_negative |= matches!(value, Value::Int(..0));
        self.len += 1;
        self.write(value)
    }

    /// Adds numbers that are of the list's dtype already, which is i64 or f64. They are little-endian.
    pub fn extend(&mut self, words: &[[u8; 8]]) -> Result<()> {
        let is_negative = |&word| i64::from_le_bytes(word) < 0;
        self.has_negative = self.has_negative || self.dtype == DType::I64 && words.iter().any(is_negative);
        self.len += words.len();
        self.spool.push(words.as_flattened())
    }

    #[inline]
    fn write(&mut self, value: Value) -> Result<()> {
        if let (DType::F64 | DType::C128, Value::Int(int)) = (self.dtype, value) {
            self.lost_digits |= value.to_f64() as i128 != int;
        }
        match self.dtype {
            DType::F64 => self.spool.push(&value.to_f64().to_le_bytes()),
            DType::C128 => {
                self.spool.push(&value.parts().re.to_le_bytes())?;
                self.spool.push(&value.parts().im.to_le_bytes())
            }
            dtype => {
                let int = value.integer().unwrap_or_default();
                self.spool.push(&int.to_le_bytes()[..dtype.size()])
            }
        }
    }

    /// Writes the numbers so far again. Each dtype is wider than the last, so this happens four times at most.
    #[cold]
    fn widen(&mut self, dtype: DType) -> Result<()> {
        let narrow = std::mem::replace(&mut self.spool, Spool::new(&self.spill)).finish()?;
        let narrow = Tensor::stored(self.dtype, &[self.len], narrow, 0);
        self.dtype = dtype;
        for_each_value(&narrow, |value| self.write(value))
    }

    /// The caller has checked that `shape` has as many elements as the list.
    pub fn finish(self, shape: &[usize]) -> Result<Tensor<'static>> {
        let dtype = if self.len == 0 { DType::F64 } else { self.dtype };
        Ok(Tensor::stored(dtype, shape, self.spool.finish()?, 0))
    }
}

/// Visits a tensor's elements in C order.
pub(super) fn for_each_value(tensor: &Tensor, mut visit: impl FnMut(Value) -> Result<()>) -> Result<()> {
    let dtype = tensor.dtype();
    let mut bytes = Vec::new();
    for start in (0..tensor.len()).step_by(BATCH) {
        let count = BATCH.min(tensor.len() - start);
        bytes.resize(count * dtype.size(), 0);
        tensor.read_at((start * dtype.size()) as u64, &mut bytes)?;
        for at in 0..count {
            visit(Value::read(dtype, &bytes, at))?;
        }
    }
    Ok(())
}

/// Why a list with [`NumberList::lost_digits`] is not wholly compared.
pub(super) const LOST_DIGITS: &str = "the last digits of integers that had to be read as f64";
