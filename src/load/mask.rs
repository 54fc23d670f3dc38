//! Masks, spread over a pair's shape.

use std::sync::Arc;

use crate::error::{Error, Result, bail, error};
use crate::tensor::{DType, Storage, Tensor, Tile};
use crate::text::{bracketed, joined};

/// Elements that are read at a time. A mask that is no larger is decoded once, not for each element.
const CHUNK: usize = 1 << 20;
/// Models add −Inf, their dtype's lowest value, or −10,000, which bf16 rounds to this.
const HIGHEST_ADDITIVE: f64 = -9984.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Half {
    Lower,
    Upper,
}

/// A boolean for each diagonal of a triangle. They are made as they are read, since an axis can be too
/// long for the memory.
struct Diagonals {
    half: Half,
    /// The offset of the main diagonal. Those below it come first.
    main: u64,
}

impl Storage for Diagonals {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let is_lower = self.half == Half::Lower;
        // The main diagonal belongs to either half.
        let edge = self.main + u64::from(is_lower);
        for (offset, out) in runs {
            let (below, above) = out.split_at_mut(out.len().min(edge.saturating_sub(offset) as usize));
            below.fill(is_lower.into());
            above.fill((!is_lower).into());
        }
        Ok(())
    }
}

/// True in one half of the last two axes, and on their diagonal.
pub(super) fn triangle(half: Half, shape: &[usize]) -> Result<Tensor<'static>> {
    let &[.., rows, _columns] = shape else {
        bail!("a triangle needs two axes, and the shape is {}", bracketed(shape));
    };
    // An element's truth depends only on column − row, so one byte stands for each diagonal.
    let diagonals = Diagonals { half, main: rows as u64 };
    let mut strides = vec![0; shape.len() - 2];
    strides.extend([-1, 1]);
    Ok(Tensor::stored(DType::Bool, shape, Arc::new(diagonals), rows as u64).with_strides(strides))
}

/// The mask's shape with axes of length 1 added, for each way in which it fits `shape`.
fn alignments(mask: &[usize], shape: &[usize]) -> Vec<Vec<usize>> {
    let Some(missing) = shape.len().checked_sub(mask.len()) else { return Vec::new() };
    let ones = vec![1; missing];
    let mut ways = vec![[mask, &ones].concat(), [&ones, mask].concat()];
    ways.dedup();
    ways.retain(|lens| lens.iter().zip(shape).all(|(&own, &wanted)| own == wanted || own == 1));
    ways
}

fn as_booleans(values: &Tensor<'static>) -> Result<Tensor<'static>> {
    if matches!(values.dtype(), DType::Bool | DType::U8 | DType::I8) {
        return values.reinterpreted(DType::Bool);
    }
    if values.len() > CHUNK {
        return Ok(Tensor::combined([values.clone()], DType::Bool, |[value]| f64::from(value != 0.0)));
    }
    let numbers = values.read_f64(&Tile::whole(values.shape()), 0..values.len())?;
    let bytes: Vec<u8> = numbers.into_iter().map(|value| u8::from(value != 0.0)).collect();
    Ok(Tensor::stored(DType::Bool, values.shape(), Arc::new(bytes), 0))
}

/// `mask` as booleans of `shape`, or `None` if it does not fit.
pub(super) fn spread(mask: &Tensor<'static>, shape: &[usize]) -> Result<Option<Tensor<'static>>> {
    let ways = alignments(mask.shape(), shape);
    let Some(way) = ways.first() else { return Ok(None) };
    if ways.len() > 1 {
        bail!(
            "the mask {} fits both the first and the last axes of {}; give it axes of length 1, as in {}",
            bracketed(mask.shape()),
            bracketed(shape),
            joined(ways.iter().map(|lens| bracketed(lens)), " or ")
        );
    }
    let booleans = as_booleans(&mask.reshaped(way)?)?;
    Ok(Some(if booleans.shape() == shape { booleans } else { booleans.broadcast(shape)? }))
}

/// Whether the first value that is not zero is hugely negative, as in a mask that is added to attention scores.
pub(super) fn is_additive(mask: &Tensor) -> Result<bool> {
    let whole = Tile::whole(mask.shape());
    let mut start = 0;
    while mask.dtype().is_float() && start < mask.len() {
        let end = mask.len().min(start + (start + 1).min(CHUNK));
        if let Some(value) = mask.read_f64(&whole, start..end)?.into_iter().find(|&value| value != 0.0) {
            return Ok(value <= HIGHEST_ADDITIVE);
        }
        start = end;
    }
    Ok(false)
}

pub(super) fn misfit(mask: &Tensor, shape: &[usize]) -> Error {
    let mask = bracketed(mask.shape());
    error!("the mask {mask} fits neither the first nor the last axes of {}", bracketed(shape))
}

/// Refuses a mask under which any two tensors would pass.
pub(super) fn require_something(mask: &Tensor) -> Result<()> {
    let whole = Tile::whole(mask.shape());
    let mut bytes = Vec::new();
    let mut start = 0;
    while start < mask.len() {
        // Most masks keep their very first elements, so the reads start small.
        bytes.resize((start + 1).min(CHUNK).min(mask.len() - start), 0);
        mask.read(&whole, start..start + bytes.len(), &mut bytes)?;
        if bytes.iter().any(|&byte| byte != 0) {
            return Ok(());
        }
        start += bytes.len();
    }
    if mask.len() > 0 {
        bail!("the mask leaves nothing to compare; non-zero means compared");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_keeps_its_diagonal_and_takes_no_room_for_a_long_axis() {
        let corner = |half| {
            let mask = triangle(half, &[2, 1 << 40]).unwrap();
            mask.read_bool(&Tile::whole(&[2, 3]), 0..6).unwrap()
        };
        assert_eq!(corner(Half::Lower), [true, false, false, true, true, false]);
        assert_eq!(corner(Half::Upper), [true, true, true, false, true, true]);
    }
}
