//! A few values of a tensor, at places that depend only on its number of elements.

use crate::error::Result;
use crate::tensor::{Tensor, Tile, c_strides, unravel};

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
/// A tensor up to this size is read whole, which is quicker than a read for each sample of each layout.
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
pub(super) struct Fingerprint {
    values: [f32; SAMPLES],
    /// How many of them are samples. The rest are zeros.
    count: usize,
}

/// A value that sums and comparisons can take.
pub(super) fn tamed(value: f64) -> f32 {
    if value.is_nan() { LARGEST } else { (value as f32).clamp(-LARGEST, LARGEST) }
}

impl Fingerprint {
    /// Samples `len` values, which `value_at` gives by their offsets.
    pub fn of(len: usize, value_at: impl Fn(usize) -> Result<f64>) -> Result<Self> {
        let mut values = [0.0; SAMPLES];
        let mut share = 0.0;
        for (nth, value) in values.iter_mut().enumerate().take(len) {
            let offset = if len <= SAMPLES { nth } else { (share * len as f64) as usize };
            *value = tamed(value_at(offset)?);
            share += if share + GOLDEN_RATIO < 1.0 { GOLDEN_RATIO } else { GOLDEN_RATIO - 1.0 };
        }
        Ok(Self { values, count: len.min(SAMPLES) })
    }

    /// The samples of `tensor` with its axes in each of `orders`.
    pub fn of_each(tensor: &Tensor, orders: &[Vec<usize>]) -> Result<Vec<Self>> {
        let len = tensor.len();
        if len > MAX_ELEMENTS_TO_HOLD {
            let from_file = |order: &Vec<usize>| {
                let view = tensor.permuted(order)?;
                Self::of(len, |offset| {
                    Ok(view.read_f64(&Tile::point(&unravel(offset, view.shape())), 0..1)?[0])
                })
            };
            return orders.iter().map(from_file).collect();
        }
        let values = tensor.read_f64(&Tile::whole(tensor.shape()), 0..len)?;
        let strides = c_strides(tensor.shape());
        let from_memory = |order: &Vec<usize>| {
            if order.is_sorted() {
                return Self::of(len, |offset| Ok(values[offset]));
            }
            Self::of(len, |mut offset| {
                let mut stored_at = 0;
                for &axis in order.iter().rev() {
                    stored_at += offset % tensor.shape()[axis] * strides[axis] as usize;
                    offset /= tensor.shape()[axis];
                }
                Ok(values[stored_at])
            })
        };
        orders.iter().map(from_memory).collect()
    }

    pub fn samples(&self) -> &[f32] {
        &self.values[..self.count]
    }

    /// How many leading bits the two agree in, on average. Unrelated values give about 1.
    ///
    /// Each place counts alike, so that a few huge values decide nothing. Places where both are zero
    /// do not count.
    pub fn agreeing_bits(&self, other: &Self) -> f32 {
        // Nearly all pairs are unrelated, which a first look shows.
        match mean_agreeing_bits(&self.values[..FIRST_LOOK], &other.values[..FIRST_LOOK]) {
            bits if bits < UNRELATED_BITS => bits,
            _ => mean_agreeing_bits(&self.values, &other.values),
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
