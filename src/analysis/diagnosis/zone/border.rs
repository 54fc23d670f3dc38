//! Errors along the edges of two neighbouring axes, as wrong padding leaves them.

use std::ops::Range;

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::sample::share;

/// Padding is seldom wider.
const WIDEST: usize = 4;
/// An edge is hit from this share of the errors that its length would give it.
const MIN_SHARE: f64 = 0.1;
/// A border must hold this share of the errors.
const MIN_HELD: f64 = 0.97;

/// The first or the last indices of an axis.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub axis: Axis,
    pub places: Range<usize>,
}

impl Edge {
    fn holds(&self, offset: usize) -> bool {
        self.places.contains(&self.axis.place(offset))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Border {
    pub axes: [Axis; 2],
    pub width: usize,
    /// At least two.
    pub edges: Vec<Edge>,
}

impl Border {
    /// The narrowest border that holds nearly all of `errors`.
    pub fn around(errors: &[SizedPoint], shape: &[usize]) -> Option<Self> {
        let axes = Axis::long(shape);
        let neighbours = axes.windows(2).rev().map(|pair| [pair[0], pair[1]]);
        let mut borders =
            neighbours.flat_map(|axes| (1..=WIDEST).filter_map(move |width| Self::hit(errors, axes, width)));
        borders.find(|border| share(errors, |point| border.holds(point.offset)) >= MIN_HELD)
    }

    fn hit(errors: &[SizedPoint], axes: [Axis; 2], width: usize) -> Option<Self> {
        if axes.iter().any(|axis| axis.len <= 4 * width) {
            return None;
        }
        let ends = |axis: Axis| [0..width, axis.len - width..axis.len].map(|places| Edge { axis, places });
        let all: Vec<_> = axes.into_iter().flat_map(ends).collect();
        let is_hit = |edge: &&Edge| {
            // A corner belongs to two edges, so it vouches for neither.
            let alone = |point: &SizedPoint| {
                edge.holds(point.offset) && all.iter().filter(|other| other.holds(point.offset)).count() == 1
            };
            let length = 1.0 - edge.axis.len as f64 / (axes[0].len + axes[1].len) as f64;
            share(errors, alone) >= MIN_SHARE * length
        };
        let edges: Vec<_> = all.iter().filter(is_hit).cloned().collect();
        (edges.len() >= 2).then_some(Self { axes, width, edges })
    }

    pub fn holds(&self, offset: usize) -> bool {
        self.edges.iter().any(|edge| edge.holds(offset))
    }

    pub fn portion(&self) -> f64 {
        let interior = |axis: &Axis| {
            let edges = self.edges.iter().filter(|edge| edge.axis == *axis).count();
            1.0 - (edges * self.width) as f64 / axis.len as f64
        };
        1.0 - self.axes.iter().map(interior).product::<f64>()
    }
}
