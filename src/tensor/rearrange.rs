//! A strided copy in memory.

use super::advance;

/// A transposing copy writes strips of this many columns, so that the lines it reads stay in the cache.
const STRIP: usize = 32;

/// One axis of a copy, with its stride on each side, in elements.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub len: usize,
    pub from: isize,
    pub to: usize,
}

impl Axis {
    const UNIT: Self = Self { len: 1, from: 1, to: 1 };

    /// How far its last element lies from its first, on the side that is read.
    pub fn reach(self) -> usize {
        self.from.unsigned_abs() * (self.len - 1)
    }
}

/// Copies the box that `axes` describe, from element `first` of `from`. The axes are sorted from the one
/// that is densest there.
pub(super) fn rearrange(element_size: usize, from: &[u8], first: usize, axes: Vec<Axis>, to: &mut [u8]) {
    match element_size {
        1 => copy_box::<1>(from, first, axes, to),
        2 => copy_box::<2>(from, first, axes, to),
        4 => copy_box::<4>(from, first, axes, to),
        8 => copy_box::<8>(from, first, axes, to),
        _ => copy_box::<16>(from, first, axes, to),
    }
}

fn copy_box<const SIZE: usize>(from: &[u8], first: usize, mut axes: Vec<Axis>, to: &mut [u8]) {
    let from = from.as_chunks::<SIZE>().0;
    let to = to.as_chunks_mut::<SIZE>().0;
    // The axes that are densest on each side make a plane, and are walked together.
    let columns = axes.iter().position(|axis| axis.to == 1).map_or(Axis::UNIT, |at| axes.remove(at));
    let rows = if axes.is_empty() { Axis::UNIT } else { axes.remove(0) };
    axes.reverse();
    let lens: Vec<_> = axes.iter().map(|axis| axis.len).collect();
    let mut index = vec![0; axes.len()];
    loop {
        let source: isize = axes.iter().zip(&index).map(|(axis, &place)| axis.from * place as isize).sum();
        let target: usize = axes.iter().zip(&index).map(|(axis, place)| axis.to * place).sum();
        copy_plane(from, first as isize + source, rows, columns, &mut to[target..]);
        if !advance(&mut index, &lens) {
            return;
        }
    }
}

fn copy_plane<T: Copy>(from: &[T], first: isize, rows: Axis, columns: Axis, to: &mut [T]) {
    let strip = if matches!(columns.from, 0 | 1) { columns.len } else { STRIP };
    for column in (0..columns.len).step_by(strip) {
        let width = strip.min(columns.len - column);
        for row in 0..rows.len {
            let source = (first + rows.from * row as isize + columns.from * column as isize) as usize;
            let target = &mut to[rows.to * row + column..][..width];
            match columns.from {
                0 => target.fill(from[source]),
                1 => target.copy_from_slice(&from[source..][..width]),
                stride => {
                    for (place, element) in target.iter_mut().enumerate() {
                        *element = from[source.wrapping_add_signed(stride * place as isize)];
                    }
                }
            }
        }
    }
}
