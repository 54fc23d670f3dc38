//! Scales and zero points, and the real values that they give to codes.

use fearless_simd::Level;

use super::resolve_axis;
use super::side::{ACTUAL, EXPECTED, opposite};
use crate::error::{Result, bail};
use crate::parallel::Parallel;
use crate::simd::dispatch;
use crate::tensor::{DType, Tensor, Tile};
use crate::text::{bracketed, exact, grouped};

/// Scales are checked this many at a time, since there can be one for each element.
const BATCH: usize = 1 << 15;
/// No format has smaller blocks, so a count of scales that implies them is a mistake.
const MIN_UNEVEN_BLOCK: usize = 8;

/// A scale and a zero point as the user gave them: one each, one for each index of an axis, or a tensor
/// of the codes' rank that has one for each element or block along every axis.
#[derive(Clone)]
pub(crate) struct Parameters {
    pub scale: Tensor<'static>,
    pub zero_point: Tensor<'static>,
    pub axis: Option<isize>,
}

/// The parameters of one pair, spread to its shape.
#[derive(Clone)]
pub(crate) struct Quantisation<'a> {
    pub scale: Tensor<'a>,
    pub zero_point: Tensor<'a>,
    /// For codes that are floats, whose steps grow with their size.
    pub float_steps: Option<Tensor<'a>>,
    /// No step lies outside these two.
    pub step_range: (f64, f64),
    /// Whether one side was turned into real values. Otherwise codes are compared with codes.
    pub dequantised: bool,
    /// The codes of expected and of actual, for a side that has them.
    pub codes: [Option<Tensor<'a>>; 2],
}

/// The lengths that `count` blocks along an axis of `len` can have. Either they divide it, or they are a
/// power of two long and the last is short, as in ONNX and the MX formats.
fn block_lens(len: usize, count: usize) -> Vec<usize> {
    let mut lens = Vec::new();
    if count == 0 || count > len {
        return lens;
    }
    if len.is_multiple_of(count) {
        lens.push(len / count);
    }
    let power = len.div_ceil(count).next_power_of_two();
    if power >= MIN_UNEVEN_BLOCK && !len.is_multiple_of(power) && len.div_ceil(power) == count {
        lens.push(power);
    }
    lens
}

/// Spreads `values`, of the same rank as `shape`, over their blocks. With an `only` axis, no other has blocks.
fn spread_blocks(values: &Tensor<'static>, shape: &[usize], only: Option<usize>) -> Result<Tensor<'static>> {
    let mut spread = values.clone();
    for (axis, (&count, &len)) in values.shape().iter().zip(shape).enumerate() {
        if count == len || count == 1 {
            continue;
        }
        let may_have_blocks = only.is_none_or(|only| only == axis);
        let block = match block_lens(len, count)[..] {
            [block] if may_have_blocks => block,
            [even, power] if may_have_blocks => bail!(
                "{count} values along axis {axis} of {} could be for blocks of {even}, or of {power} with a short last one; repeat them so that each element has its own",
                bracketed(shape)
            ),
            _ => bail!(
                "the shape {} does not fit {}: along axis {axis}, give 1 value, {len}, or one for each block of the quantised axis",
                bracketed(values.shape()),
                bracketed(shape)
            ),
        };
        spread = spread.repeated(axis, block)?;
        let mut without_overhang = Tile::whole(spread.shape());
        without_overhang.extent[axis] = len;
        spread = spread.cropped(&without_overhang);
    }
    spread.broadcast(shape)
}

/// The least and the greatest of `values`, ordered by their bits, which vectorises as floats do not. That
/// order is right for positive values, and any negative value or NaN ends up at one end of the range.
#[inline(always)]
fn range_by_bits(values: &[f64]) -> (f64, f64) {
    let bits = || values.iter().map(|value| value.to_bits() as i64);
    let low = bits().fold(i64::MAX, i64::min);
    let high = bits().fold(i64::MIN, i64::max);
    (f64::from_bits(low as u64), f64::from_bits(high as u64))
}

/// Which side holds the codes: an integer one, or else a float of 8 bits or fewer against a wider float.
fn coded_side(sides: &[Tensor; 2]) -> Option<usize> {
    let dtypes = sides.each_ref().map(Tensor::dtype);
    let is_small_against_wide =
        |side: usize| dtypes[side].is_small_float() && dtypes[opposite(side)].size() > 1;
    let integer_side = [ACTUAL, EXPECTED].into_iter().find(|&side| dtypes[side].is_integer());
    integer_side.or_else(|| [EXPECTED, ACTUAL].into_iter().find(|&side| is_small_against_wide(side)))
}

impl Parameters {
    /// Gives `values` to each element of codes of `shape`.
    fn spread(&self, values: &Tensor<'static>, shape: &[usize]) -> Result<Tensor<'static>> {
        if values.len() == 1 {
            return values.reshaped(&[])?.broadcast(shape);
        }
        let axis = self.axis.map(|axis| resolve_axis(axis, shape)).transpose()?;
        let is_list = values.shape().contains(&values.len());
        if let Some(axis) = axis.filter(|&axis| is_list && values.len() == shape[axis]) {
            let mut along_axis = vec![1; shape.len()];
            along_axis[axis] = values.len();
            return values.reshaped(&along_axis)?.broadcast(shape);
        }
        if values.shape().len() == shape.len() {
            return spread_blocks(values, shape, axis);
        }
        let count = grouped(values.len());
        match axis {
            Some(axis) => bail!(
                "there are {count} values, but axis {axis} of {} has {}; values for blocks need as many axes as the codes",
                bracketed(shape),
                shape[axis]
            ),
            None => bail!("there are {count} values for the shape {}; give --quant-axis", bracketed(shape)),
        }
    }

    /// The smallest and the largest scale.
    fn scale_range(&self) -> Result<(f64, f64)> {
        let whole = Tile::whole(self.scale.shape());
        let range_of_batch = |batch: usize| {
            let scales = self.scale.read_f64(&whole, batch * BATCH..whole.len().min((batch + 1) * BATCH))?;
            let (low, high) = dispatch!(Level::new(), _ => range_by_bits(&scales));
            let is_valid = |scale: &f64| *scale > 0.0 && scale.is_finite();
            if !is_valid(&low) || !is_valid(&high) {
                let first = scales.into_iter().find(|scale| !is_valid(scale)).unwrap_or(low);
                bail!("a scale must be above 0 and finite, not {}", exact(first));
            }
            Ok((low, high))
        };
        // Collected in order, so that the first bad scale is the one named.
        let ranges: Vec<Result<_>> = (0..whole.len().div_ceil(BATCH)).parallel_map(range_of_batch);
        self.scale.verify()?;
        let mut smallest = f64::INFINITY;
        let mut largest = 0.0_f64;
        for range in ranges {
            let (low, high) = range?;
            smallest = smallest.min(low);
            largest = largest.max(high);
        }
        Ok((smallest, largest))
    }

    /// The parameters for integer codes of `shape`.
    fn for_shape(&self, shape: &[usize]) -> Result<Quantisation<'static>> {
        self.zero_point.verify()?;
        Ok(Quantisation {
            scale: self.spread(&self.scale, shape).map_err(|error| error.about("--scale"))?,
            zero_point: self.spread(&self.zero_point, shape).map_err(|error| error.about("--zero-point"))?,
            float_steps: None,
            step_range: self.scale_range().map_err(|error| error.about("--scale"))?,
            dequantised: false,
            codes: [None, None],
        })
    }

    /// Slices both sides, and dequantises one of them if it alone holds codes. Gives `None` where
    /// neither does. `slice` takes a tensor of a side's whole shape.
    pub fn apply<'a>(
        &self,
        whole: &[Tensor<'a>; 2],
        slice: impl Fn(&Tensor<'a>) -> Result<Tensor<'a>>,
    ) -> Result<Option<([Tensor<'a>; 2], Quantisation<'a>)>> {
        let Some(coded) = coded_side(whole) else { return Ok(None) };
        let unsliced: Quantisation<'a> = self.for_shape(whole[coded].shape())?;
        let mut sides = [slice(&whole[EXPECTED])?, slice(&whole[ACTUAL])?];
        let codes = sides[coded].clone();
        let other = sides[opposite(coded)].dtype();
        let mut quantisation = Quantisation {
            scale: slice(&unsliced.scale)?,
            zero_point: slice(&unsliced.zero_point)?,
            dequantised: other.is_float(),
            codes: [EXPECTED, ACTUAL]
                .map(|side| (side == coded || other.is_integer()).then(|| sides[side].clone())),
            ..unsliced
        };
        if let Some(format) = codes.dtype().float() {
            let step = move |[code, scale]: [f64; 2]| format.step_at(code.abs().min(format.max)) * scale;
            quantisation.float_steps =
                Some(Tensor::combined([codes.clone(), quantisation.scale.clone()], DType::F64, step));
            quantisation.step_range.0 *= format.step_at(0.0);
            quantisation.step_range.1 *= format.step_at(format.max);
        }
        if quantisation.dequantised {
            let fits_f32 = other.fits_f32() && codes.dtype().fits_f32();
            sides[coded] = quantisation.dequantise(&codes, if fits_f32 { DType::F32 } else { DType::F64 });
        }
        Ok(Some((sides, quantisation)))
    }
}

impl<'a> Quantisation<'a> {
    /// `(code − zero point) · scale`, as f32 or f64.
    pub fn dequantise(&self, codes: &Tensor<'a>, dtype: DType) -> Tensor<'a> {
        let inputs = [codes.clone(), self.zero_point.clone(), self.scale.clone()];
        Tensor::combined(inputs, dtype, |[code, zero_point, scale]| (code - zero_point) * scale)
    }

    /// A truth or a baseline as real values if the pair holds those, and otherwise as codes.
    pub(super) fn in_units_of_pair(&self, tensor: Tensor<'a>) -> Result<Tensor<'a>> {
        let dtype = tensor.dtype();
        if !self.dequantised && !dtype.is_integer() {
            bail!("it holds real values, and both sides hold codes; give it as codes too");
        }
        let holds_codes =
            dtype.is_integer() || self.codes.iter().flatten().any(|codes| codes.dtype() == dtype);
        Ok(if self.dequantised && holds_codes { self.dequantise(&tensor, DType::F64) } else { tensor })
    }

    /// For each element, the real distance from its code to the next.
    pub fn steps(&self) -> &Tensor<'a> {
        self.float_steps.as_ref().unwrap_or(&self.scale)
    }

    pub fn is_uniform(&self) -> bool {
        self.step_range.0 == self.step_range.1
    }
}
