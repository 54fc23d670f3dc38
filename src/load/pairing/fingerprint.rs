//! A few values of a tensor, at places that depend only on its number of elements.

use std::sync::Arc;

use crate::error::Result;
use crate::tensor::{Tensor, Tile, unravel};

/// Enough to tell related tensors from unrelated ones, even where half the values are zeros.
const SAMPLES: usize = 96;
/// Multiples of the golden ratio spread evenly, and fall in step with no row length.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_894_9;
/// These samples are compared first, and the rest only if they agree in [`UNRELATED_BITS`] or more.
const FIRST_LOOK: usize = 32;
/// Between the 1 bit of unrelated values and [`RELATED_BITS`], since a first look is rough.
const UNRELATED_BITS: f32 = 1.5;
/// Below this, the values say nothing about a pair.
pub(super) const RELATED_BITS: f32 = 2.0;
/// A tensor up to this size is sampled from memory.
const MAX_ELEMENTS_TO_HOLD: usize = 1 << 17;
/// Of an f32.
const FRACTION_BITS: u32 = 23;
/// Agreement is summed in 256ths of a bit.
const PART_BITS: u32 = 8;
/// Equal values agree in the whole of an f32's significand.
const MOST_AGREEING_BITS: i32 = 24;
/// Large enough to keep every real activation, and small enough that sums stay finite.
const LARGEST: f32 = 1e30;

/// The orders in which runtimes store the same values, for each number of axes.
const USUAL_ORDERS: &[&[usize]] = &[
    &[1, 0],
    &[0, 2, 1],
    &[1, 0, 2],
    &[1, 2, 0],
    &[2, 0, 1],
    &[0, 2, 3, 1],
    &[0, 3, 1, 2],
    &[0, 2, 1, 3],
    &[0, 1, 3, 2],
    &[0, 2, 3, 4, 1],
    &[0, 4, 1, 2, 3],
];

#[derive(Clone)]
pub(super) struct Fingerprint([f32; SAMPLES]);

impl Fingerprint {
    /// In C order.
    pub fn of(tensor: &Tensor) -> Result<Self> {
        let mut values = [0.0; SAMPLES];
        let len = tensor.len();
        for (nth, value) in values.iter_mut().enumerate().take(len) {
            let offset = if len <= SAMPLES {
                nth
            } else {
                ((nth as f64 * GOLDEN_RATIO).fract() * len as f64) as usize
            };
            let read = tensor.read_f64(&Tile::point(&unravel(offset, tensor.shape())), 0..1)?[0] as f32;
            *value = if read.is_nan() { LARGEST } else { read.clamp(-LARGEST, LARGEST) };
        }
        Ok(Self(values))
    }

    /// How many leading bits the two agree in, on average. Unrelated values give about 1.
    ///
    /// Each place counts alike, so that a few huge values decide nothing. Places where both are zero
    /// do not count.
    pub fn agreeing_bits(&self, other: &Self) -> f32 {
        // Nearly all pairs are unrelated, which a first look shows.
        match mean_agreeing_bits(&self.0[..FIRST_LOOK], &other.0[..FIRST_LOOK]) {
            bits if bits < UNRELATED_BITS => bits,
            _ => mean_agreeing_bits(&self.0, &other.0),
        }
    }
}

fn mean_agreeing_bits(own: &[f32], other: &[f32]) -> f32 {
    let mut total = 0;
    let mut counted = 0;
    for (own, other) in own.iter().zip(other) {
        // The bits of an f32 are close to its logarithm.
        let size = (own.abs() + other.abs()).to_bits() as i32;
        let gap = (own - other).abs().to_bits() as i32;
        total += ((size - gap) >> (FRACTION_BITS - PART_BITS)).min(MOST_AGREEING_BITS << PART_BITS);
        counted += i32::from(size != 0);
    }
    // Two tensors of zeros agree, but prove nothing.
    if counted == 0 { RELATED_BITS } else { total as f32 / (counted << PART_BITS) as f32 }
}

/// A small tensor is read once, which is quicker than a read for each sample of each layout.
pub(super) fn ready_to_sample<'a>(tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
    if tensor.len() > MAX_ELEMENTS_TO_HOLD {
        return Ok(tensor.clone());
    }
    let mut bytes = vec![0; tensor.len() * tensor.dtype().size()];
    tensor.read(&Tile::whole(tensor.shape()), 0..tensor.len(), &mut bytes)?;
    Ok(Tensor::stored(tensor.dtype(), tensor.shape(), Arc::new(bytes), 0))
}

/// The usual orders of `shape`'s axes that move some element, after the order that it has.
pub(super) fn orders_to_try(shape: &[usize]) -> Vec<Vec<usize>> {
    let long_axes =
        |order: &[usize]| order.iter().copied().filter(|&axis| shape[axis] > 1).collect::<Vec<_>>();
    let mut orders = vec![(0..shape.len()).collect::<Vec<_>>()];
    for order in USUAL_ORDERS.iter().filter(|order| order.len() == shape.len()) {
        if orders.iter().all(|known| long_axes(known) != long_axes(order)) {
            orders.push(order.to_vec());
        }
    }
    orders
}
