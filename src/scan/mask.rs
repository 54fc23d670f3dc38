//! `--mask`: where it is false, nothing is compared.

use std::ops::BitAnd;

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x64};

use super::BlockBits;
use crate::simd::dispatch;

#[inline(always)]
fn zero_bytes<S: Simd>(simd: S, mask: &[u8]) -> BlockBits {
    let mut zeros = BlockBits::EMPTY;
    for (word, bytes) in zeros.0.iter_mut().zip(mask.as_chunks::<64>().0) {
        *word = u8x64::from_slice(simd, bytes).simd_eq(0).to_bitmask();
    }
    zeros
}

/// `Word` is a signed integer of an element's size.
#[inline(always)]
fn blank_words<Word: Pod + From<i8> + BitAnd<Output = Word>>(mask: &[u8], side: &mut [u8]) {
    for (word, &compared) in cast_slice_mut::<u8, Word>(side).iter_mut().zip(mask) {
        let all_ones_if_compared = -i8::from(compared != 0);
        *word = *word & Word::from(all_ones_if_compared);
    }
}

#[inline(always)]
fn blank_side(mask: &[u8], side: &mut [u8]) {
    match side.len() / mask.len() {
        1 => blank_words::<i8>(mask, side),
        2 => blank_words::<i16>(mask, side),
        4 => blank_words::<i32>(mask, side),
        8 => blank_words::<i64>(mask, side),
        _ => blank_words::<i128>(mask, side),
    }
}

/// Zeroes both sides of a block where `mask` is zero, so that no later step needs to know about it, and
/// returns those elements. The mask's padding is not zero.
pub(super) fn blank(level: Level, mask: &[u8], sides: &mut [&mut [u8]; 2]) -> BlockBits {
    let masked = dispatch!(level, simd => zero_bytes(simd, mask));
    if !masked.is_empty() {
        for side in sides {
            dispatch!(level, _ => blank_side(mask, side));
        }
    }
    masked
}
