//! The index of the largest element along an axis. As in NumPy, the first index wins a tie and the first
//! NaN beats everything.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use rayon::prelude::*;

use super::{Buffer, DType, Source, Tensor, Tile, decode};
use crate::error::{Result, bail};
use crate::simd::dispatch;
use crate::text::bracketed;

/// Elements are read this many at a time, so that they stay in the second-level cache.
const READ_LEN: usize = 1 << 16;
/// They are ranked this many at a time, so that the ranks stay in the first-level cache.
const RANK_LEN: usize = 1 << 11;
/// One task covers about this many elements. A few long lines are a small tile, but work for every core.
const TASK_LEN: usize = 1 << 20;
/// Where lines run across memory, a task takes up to this many neighbours, so that its reads are long.
const NEIGHBOURS: usize = 1 << 12;

/// An integer with the order of the value. −0 ties with 0, and NaN is above everything.
#[inline(always)]
fn float_rank(value: f64) -> i64 {
    let size = value.abs().to_bits() as i64;
    let signed = if value < 0.0 { -size } else { size };
    if value.is_nan() { i64::MAX } else { signed }
}

#[inline(always)]
fn rank(dtype: DType, bytes: &[u8], ranks: &mut [i64]) {
    match dtype {
        DType::I64 => ranks.copy_from_slice(cast_slice(bytes)),
        DType::U64 => {
            for (rank, value) in ranks.iter_mut().zip(cast_slice::<u8, i64>(bytes)) {
                *rank = value ^ i64::MIN;
            }
        }
        _ => {
            decode::to_f64(Level::new(), dtype, bytes, cast_slice_mut(ranks));
            for rank in ranks {
                *rank = float_rank(f64::from_bits(*rank as u64));
            }
        }
    }
}

/// The best of each line so far, while the elements of a box arrive in C order.
struct Contest {
    line_len: usize,
    /// How many lines are interleaved: the elements of the axes after the lines' own.
    width: usize,
    ranks: Vec<i64>,
    places: Vec<i64>,
    /// Where the next element belongs: the first of the interleaved lines, its place along them, and which it is.
    first_line: usize,
    place: usize,
    lane: usize,
}

impl Contest {
    #[inline(always)]
    fn enter(&mut self, mut ranks: &[i64]) {
        while !ranks.is_empty() {
            let taken = if self.width == 1 { self.enter_along(ranks) } else { self.enter_across(ranks) };
            ranks = &ranks[taken..];
            if self.place == self.line_len {
                self.place = 0;
                self.first_line += self.width;
            }
        }
    }

    /// Takes the elements up to the end of the current line, and returns how many.
    #[inline(always)]
    fn enter_along(&mut self, ranks: &[i64]) -> usize {
        let ranks = &ranks[..ranks.len().min(self.line_len - self.place)];
        let highest = ranks.iter().copied().fold(i64::MIN, i64::max);
        if highest > self.ranks[self.first_line] {
            let before = ranks.iter().take_while(|&&rank| rank < highest).count();
            self.ranks[self.first_line] = highest;
            self.places[self.first_line] = (self.place + before) as i64;
        }
        self.place += ranks.len();
        ranks.len()
    }

    /// Takes one element for each of the remaining interleaved lines, and returns how many.
    #[inline(always)]
    fn enter_across(&mut self, ranks: &[i64]) -> usize {
        let len = ranks.len().min(self.width - self.lane);
        let lines = self.first_line + self.lane..self.first_line + self.lane + len;
        let best = self.ranks[lines.clone()].iter_mut().zip(&mut self.places[lines]);
        for ((best, place), &rank) in best.zip(ranks) {
            *place = if rank > *best { self.place as i64 } else { *place };
            *best = rank.max(*best);
        }
        self.lane += len;
        if self.lane == self.width {
            self.lane = 0;
            self.place += 1;
        }
        len
    }
}

/// The elements that may win.
struct Eligible<'a> {
    /// Booleans of the input's shape.
    mask: Tensor<'a>,
    /// The first eligible place of each line. It wins unless some element is above the lowest rank.
    first: Tensor<'a>,
}

/// Gives the lowest rank to each element whose byte of the mask is 0.
#[inline(always)]
fn demote_masked(mask: &[u8], ranks: &mut [i64]) {
    for (rank, &kept) in ranks.iter_mut().zip(mask) {
        *rank = if kept == 0 { i64::MIN } else { *rank };
    }
}

struct Argmax<'a> {
    input: Tensor<'a>,
    axis: usize,
    eligible: Option<Eligible<'a>>,
}

impl Argmax<'_> {
    fn winners(&self, piece: &Tile) -> Result<Vec<i64>> {
        let dtype = self.input.dtype();
        let line_len = self.input.shape()[self.axis];
        let mut lines = piece.clone();
        lines.origin.insert(self.axis, 0);
        lines.extent.insert(self.axis, line_len);
        let mut contest = Contest {
            line_len,
            width: piece.extent[self.axis..].iter().product(),
            ranks: vec![i64::MIN; piece.len()],
            places: vec![0; piece.len()],
            first_line: 0,
            place: 0,
            lane: 0,
        };
        if let Some(eligible) = &self.eligible {
            eligible.first.read(piece, 0..piece.len(), cast_slice_mut(&mut contest.places))?;
        }
        let mut buffer = Buffer::reused();
        let mut mask = Vec::new();
        let mut ranks = vec![0; RANK_LEN.min(lines.len())];
        for start in (0..lines.len()).step_by(READ_LEN) {
            let positions = start..lines.len().min(start + READ_LEN);
            if let Some(eligible) = &self.eligible {
                mask.resize(positions.len(), 0);
                eligible.mask.read(&lines, positions.clone(), &mut mask)?;
            }
            let mut masks = mask.chunks(RANK_LEN);
            let bytes = buffer.slice_mut(positions.len() * dtype.size());
            self.input.read(&lines, positions, bytes)?;
            for bytes in bytes.chunks(RANK_LEN * dtype.size()) {
                let ranks = &mut ranks[..bytes.len() / dtype.size()];
                let mask = masks.next().unwrap_or_default();
                dispatch!(Level::new(), _ => {
                    rank(dtype, bytes, ranks);
                    demote_masked(mask, ranks);
                    contest.enter(ranks);
                });
            }
        }
        buffer.release();
        Ok(contest.places)
    }
}

impl Source for Argmax<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        let width: usize = tile.extent[self.axis..].iter().product();
        let lines_per_task =
            TASK_LEN.div_ceil(self.input.shape()[self.axis]).next_multiple_of(width.min(NEIGHBOURS));
        let tasks = out.as_chunks_mut().0.par_chunks_mut(lines_per_task).enumerate();
        tasks.try_for_each(|(task, out)| {
            let start = positions.start + task * lines_per_task;
            let pieces = tile.pieces(start..start + out.len());
            let mut targets = out.iter_mut();
            for piece in pieces {
                for (place, target) in self.winners(&piece)?.into_iter().zip(&mut targets) {
                    *target = place.to_ne_bytes();
                }
            }
            Ok(())
        })
    }

    fn strides(&self) -> Option<&[isize]> {
        None
    }

    fn verify(&self) -> Result<()> {
        self.input.verify()?;
        self.eligible.as_ref().map_or(Ok(()), |eligible| eligible.mask.verify())
    }
}

impl Tensor<'_> {
    /// The index of the largest element along `axis`, which the result lacks.
    pub fn argmax(&self, axis: usize) -> Result<Self> {
        self.argmax_among(None, axis)
    }

    /// As [`Self::argmax`], among the elements that `mask` keeps. A line that has none gives 0.
    pub fn argmax_among(&self, mask: Option<&Self>, axis: usize) -> Result<Self> {
        if self.shape().get(axis).is_none_or(|&len| len == 0) {
            bail!("the shape {} has no elements along an axis {axis}", bracketed(self.shape()));
        }
        if self.dtype().is_complex() {
            bail!("complex numbers have no order, so {} has no argmax", self.dtype());
        }
        let mut shape = self.shape().to_vec();
        shape.remove(axis);
        let eligible = match mask {
            Some(mask) => Some(Eligible { mask: mask.clone(), first: mask.argmax(axis)? }),
            None => None,
        };
        Ok(Self::computed(DType::I64, &shape, Argmax { input: self.clone(), axis, eligible }))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, Axis, array};

    use super::*;

    fn argmax(tensor: &Tensor, axis: usize) -> Vec<f64> {
        let winners = tensor.argmax(axis).unwrap();
        winners.read_f64(&Tile::whole(winners.shape()), 0..winners.len()).unwrap()
    }

    #[test]
    fn the_first_largest_or_the_first_nan_wins_along_any_axis() {
        let mut random = fastrand::Rng::with_seed(0);
        let values = [f32::NEG_INFINITY, -1.0, -0.0, 0.0];
        for shape in [(3, 5, 7), (2, 9000, 5), (130, 3, 3000)] {
            let array = Array3::from_shape_simple_fn(shape, || match random.u16(..4000) {
                0 => -f32::NAN,
                1..9 => random.f32(),
                _ => values[random.usize(..values.len())],
            });
            let tensor = Tensor::from_array(array.view()).unwrap();
            for axis in 0..3 {
                let wanted = array.lanes(Axis(axis)).into_iter().map(|line| {
                    let wins = |best: usize, at: usize| {
                        line[at] > line[best] || line[at].is_nan() && !line[best].is_nan()
                    };
                    (0..line.len()).fold(0, |best, at| if wins(best, at) { at } else { best }) as f64
                });
                assert!(wanted.eq(argmax(&tensor, axis)), "{shape:?} along {axis}");
            }
        }
    }

    #[test]
    fn wide_integers_keep_every_digit() {
        let signed = array![[i64::MIN, i64::MIN], [(1 << 60), (1 << 60) + 1]];
        assert_eq!(argmax(&Tensor::from_array(signed.view()).unwrap(), 1), [0.0, 1.0]);
        let unsigned = array![[5, u64::MAX - 1, u64::MAX]];
        assert_eq!(argmax(&Tensor::from_array(unsigned.view()).unwrap(), 1), [2.0]);
    }
}
