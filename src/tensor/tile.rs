//! Boxes of indices, and the arithmetic between indices and flat offsets.

use std::ops::Range;

/// The index of a flat C-order offset.
pub(crate) fn unravel(mut offset: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (place, &len) in index.iter_mut().zip(shape).rev() {
        *place = offset % len.max(1);
        offset /= len.max(1);
    }
    index
}

/// The flat C-order offset of an index.
pub(crate) fn ravel(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |offset, (place, len)| offset * len + place)
}

/// Steps `index` to the next one in C order. Returns false when it wraps around to all zeros.
pub(crate) fn advance(index: &mut [usize], shape: &[usize]) -> bool {
    for (place, &len) in index.iter_mut().zip(shape).rev() {
        *place += 1;
        if *place < len {
            return true;
        }
        *place = 0;
    }
    false
}

/// `shape` without its axes of length 1, which have no effect on the order of the elements.
pub(crate) fn without_ones(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&len| len != 1).collect()
}

pub(crate) fn c_strides(shape: &[usize]) -> Vec<isize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect()
}

/// A box within a tensor. Its elements are counted in its own C order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    pub origin: Vec<usize>,
    pub extent: Vec<usize>,
}

impl Tile {
    pub fn whole(shape: &[usize]) -> Self {
        Self { origin: vec![0; shape.len()], extent: shape.to_vec() }
    }

    pub fn point(index: &[usize]) -> Self {
        Self { origin: index.to_vec(), extent: vec![1; index.len()] }
    }

    pub fn len(&self) -> usize {
        self.extent.iter().product()
    }

    pub fn range(&self, axis: usize) -> Range<usize> {
        self.origin[axis]..self.origin[axis] + self.extent[axis]
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        (0..self.origin.len()).all(|axis| {
            self.origin[axis] < other.range(axis).end && other.origin[axis] < self.range(axis).end
        })
    }

    /// The tensor index of the tile's element number `position`.
    pub fn index_of(&self, position: usize) -> Vec<usize> {
        let mut index = unravel(position, &self.extent);
        for (place, origin) in index.iter_mut().zip(&self.origin) {
            *place += origin;
        }
        index
    }

    /// The flat offset, in a tensor of `shape`, of the tile's element number `position`.
    pub fn offset_of(&self, mut position: usize, shape: &[usize]) -> usize {
        let mut offset = 0;
        let mut stride = 1;
        for axis in (0..shape.len()).rev() {
            offset += (self.origin[axis] + position % self.extent[axis]) * stride;
            position /= self.extent[axis];
            stride *= shape[axis];
        }
        offset
    }

    /// The few boxes that hold exactly the elements at `positions`, in order.
    pub fn pieces(&self, positions: Range<usize>) -> Vec<Self> {
        let mut pieces = Vec::new();
        let mut at = positions.start;
        while at < positions.end {
            let mut piece = Self::point(&self.index_of(at));
            for axis in (0..self.extent.len()).rev() {
                let room = self.range(axis).end - piece.origin[axis];
                piece.extent[axis] = room.min((positions.end - at) / piece.len());
                if piece.extent[axis] < self.extent[axis] {
                    break;
                }
            }
            at += piece.len();
            pieces.push(piece);
        }
        pieces
    }

    /// Calls `visit` for each stretch of `positions` within which the axes before `depth` stay fixed,
    /// with the index along those axes, the stretch's start within its row, and its positions.
    #[inline(always)]
    pub fn rows(
        &self,
        depth: usize,
        positions: Range<usize>,
        mut visit: impl FnMut(&[usize], usize, Range<usize>),
    ) {
        let row_len: usize = self.extent[depth..].iter().product();
        let mut index = [0; super::MAX_RANK];
        let mut row = positions.start / row_len;
        let mut within = positions.start % row_len;
        for axis in (0..depth).rev() {
            index[axis] = self.origin[axis] + row % self.extent[axis];
            row /= self.extent[axis];
        }
        let mut at = positions.start;
        while at < positions.end {
            let end = positions.end.min(at + row_len - within);
            visit(&index[..depth], within, at..end);
            at = end;
            within = 0;
            for axis in (0..depth).rev() {
                index[axis] += 1;
                if index[axis] < self.origin[axis] + self.extent[axis] {
                    break;
                }
                index[axis] = self.origin[axis];
            }
        }
    }
}
