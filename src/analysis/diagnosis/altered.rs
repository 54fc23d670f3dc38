//! Pairs that differ from another in their expected or their mask. Their elements are computed as they
//! are read.

use std::ops::Range;
use std::sync::Arc;

use crate::analysis::sample::SampledPoint;
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{DType, Storage, Tensor, Tile};

/// The elements of a tensor, computed for a range of flat offsets at a time.
struct ByOffset<F> {
    dtype: DType,
    values: F,
}

impl<F: Fn(Range<usize>) -> Result<Vec<f64>> + Send + Sync> Storage for ByOffset<F> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let size = self.dtype.size();
        for (start, out) in runs {
            let first = start as usize / size;
            let values = (self.values)(first..first + out.len() / size)?;
            for (bytes, value) in out.chunks_exact_mut(size).zip(values) {
                match self.dtype {
                    DType::F64 => bytes.copy_from_slice(&value.to_le_bytes()),
                    DType::F32 => bytes.copy_from_slice(&(value as f32).to_le_bytes()),
                    _ => bytes[0] = u8::from(value != 0.0),
                }
            }
        }
        Ok(())
    }
}

/// `dtype` is f64, f32 or bool.
fn by_offset(
    shape: &[usize],
    dtype: DType,
    values: impl Fn(Range<usize>) -> Result<Vec<f64>> + Send + Sync + 'static,
) -> Tensor<'static> {
    Tensor::stored(dtype, shape, Arc::new(ByOffset { dtype, values }), 0)
}

/// The pair with other values for expected, rounded as expected's are. Where `predict` gives NaN, expected
/// stays. Actual keeps its dtype, and with it the size of its steps.
pub(super) fn with_expected(
    pair: &Pair<'static>,
    predict: impl Fn(SampledPoint) -> f64 + Send + Sync + 'static,
) -> Pair<'static> {
    let types = pair.types();
    let range = range_of(types.actual);
    let (expected, actual) = (pair.expected.clone(), pair.actual.clone());
    let whole = Tile::whole(pair.shape());
    let rounded = move |offsets: Range<usize>| {
        let mut values = expected.read_f64(&whole, offsets.clone())?;
        let actuals = actual.read_f64(&whole, offsets.clone())?;
        for ((e, a), offset) in values.iter_mut().zip(actuals).zip(offsets) {
            let predicted = predict(SampledPoint { offset, e: *e, a });
            if predicted.is_finite() {
                *e = predicted;
            }
        }
        match types.expected.float() {
            None => values.iter_mut().for_each(|value| *value = value.round().clamp(range.start, range.end)),
            Some(format) if types.expected.size() < 4 => {
                values.iter_mut().for_each(|value| *value = format.round(*value));
            }
            Some(_) => {}
        }
        Ok(values)
    };
    let dtype = if types.both(DType::fits_f32) { DType::F32 } else { DType::F64 };
    Pair { expected: by_offset(pair.shape(), dtype, rounded), ..pair.clone() }
}

/// The pair with the offsets that pass `test` masked.
pub(super) fn without(
    pair: &Pair<'static>,
    test: impl Fn(usize) -> bool + Send + Sync + 'static,
) -> Pair<'static> {
    let kept = by_offset(pair.shape(), DType::Bool, move |offsets| {
        Ok(offsets.map(|offset| f64::from(!test(offset))).collect())
    });
    let mask = match pair.mask.clone() {
        Some(mask) => Tensor::combined([mask, kept], DType::Bool, |[mask, kept]| mask * kept),
        None => kept,
    };
    Pair { mask: Some(mask), ..pair.clone() }
}

/// A box of each side, as a pair of its own.
pub(super) fn cropped(pair: &Pair<'static>, expected: &Tile, actual: &Tile) -> Pair<'static> {
    Pair {
        mask: pair.mask.as_ref().map(|mask| mask.cropped(expected)),
        axes: pair.axes.clone(),
        ..Pair::new(pair.expected.cropped(expected), pair.actual.cropped(actual))
    }
}

/// From the lowest to the highest value of a type, both included.
pub(super) fn range_of(dtype: DType) -> Range<f64> {
    let top = 2_f64.powi(dtype.significand_bits() as i32);
    match dtype.float() {
        Some(format) => -format.max..format.max,
        None if dtype.is_signed_integer() => -top..top - 1.0,
        None => 0.0..top - 1.0,
    }
}
