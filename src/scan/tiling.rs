//! Cuts a window of a pair into tiles that both sides can read quickly.

use crate::load::Pair;
use crate::tensor::{Tile, unravel};

/// Both sides of such a tile stay in a core's cache.
const TILE_BYTES: usize = 256 << 10;
/// Where the layouts differ, a tile needs runs this long in both, or system calls dominate.
const CROSSED_RUN: usize = 512;

pub(crate) struct Tiling {
    window: Tile,
    /// The extent of every tile that is not at an edge.
    unit: Vec<usize>,
    counts: Vec<usize>,
    /// Whether each tile is one run of elements on both sides.
    pub plain: bool,
}

impl Tiling {
    pub fn new(pair: &Pair, window: Tile) -> Self {
        let orders = [pair.expected.axes_by_density(), pair.actual.axes_by_density()];
        let plain = orders.iter().all(|order| order.is_sorted_by(|left, right| left > right));
        let mut unit = vec![1; window.extent.len()];
        let mut elements = TILE_BYTES / pair.expected.dtype().size().max(pair.actual.dtype().size()).max(2);
        if orders[0] != orders[1] {
            elements = CROSSED_RUN * CROSSED_RUN;
            for order in &orders {
                let mut run = 1;
                for &axis in order {
                    unit[axis] = unit[axis].max((CROSSED_RUN / run).min(window.extent[axis]));
                    run *= unit[axis];
                    if unit[axis] < window.extent[axis] {
                        break;
                    }
                }
            }
        }
        for &axis in &orders[0] {
            let others = unit.iter().product::<usize>() / unit[axis];
            unit[axis] = unit[axis].max((elements / others).min(window.extent[axis]));
            if unit[axis] < window.extent[axis] {
                break;
            }
        }
        let counts = window.extent.iter().zip(&unit).map(|(len, &unit)| len.div_ceil(unit)).collect();
        Self { window, unit, counts, plain }
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    pub fn largest_tile(&self) -> usize {
        self.unit.iter().product()
    }

    /// Tiles are numbered by their first element, in C order.
    pub fn tile(&self, number: usize) -> Tile {
        let mut tile = Tile { origin: unravel(number, &self.counts), extent: self.unit.clone() };
        for (axis, unit) in self.unit.iter().enumerate() {
            tile.origin[axis] = self.window.origin[axis] + tile.origin[axis] * unit;
            tile.extent[axis] = tile.extent[axis].min(self.window.range(axis).end - tile.origin[axis]);
        }
        tile
    }
}
