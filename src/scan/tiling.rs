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
    /// Whether a side asked for tiles that are larger than the usual ones.
    pub oversized: bool,
}

/// Lengthens `unit` along the axes of `order` until it holds runs of `run_len` elements in that order.
fn fit_runs(unit: &mut [usize], order: &[usize], run_len: usize, window: &Tile) {
    let mut run = 1;
    for &axis in order {
        unit[axis] = unit[axis].max((run_len / run).min(window.extent[axis]));
        run *= unit[axis];
        if unit[axis] < window.extent[axis] {
            break;
        }
    }
}

/// Lengthens `unit` along the axes of `order` until it holds about `elements`.
fn fill(unit: &mut [usize], order: &[usize], elements: usize, window: &Tile) {
    for &axis in order {
        let others = unit.iter().product::<usize>() / unit[axis];
        unit[axis] = unit[axis].max((elements / others).min(window.extent[axis]));
        if unit[axis] < window.extent[axis] {
            break;
        }
    }
}

impl Tiling {
    pub fn new(pair: &Pair, window: Tile) -> Self {
        let sides = [&pair.expected, &pair.actual];
        let orders = sides.map(|side| side.axes_by_density());
        let mut unit = vec![1; window.extent.len()];
        let usual_len = if orders[0] == orders[1] {
            // One-byte elements get half the bytes, so that small tensors still spread over the cores.
            TILE_BYTES / sides[0].dtype().size().max(sides[1].dtype().size()).max(2)
        } else {
            for order in &orders {
                fit_runs(&mut unit, order, CROSSED_RUN, &window);
            }
            CROSSED_RUN * CROSSED_RUN
        };
        let wanted_len = sides[0].wanted_tile_len().max(sides[1].wanted_tile_len());
        fill(&mut unit, &orders[0], usual_len.max(wanted_len), &window);

        let counts = window.extent.iter().zip(&unit).map(|(len, &unit)| len.div_ceil(unit)).collect();
        let is_c_order = |order: &Vec<usize>| order.is_sorted_by(|left, right| left > right);
        let plain = orders.iter().all(is_c_order) && wanted_len == 0;
        Self { window, unit, counts, plain, oversized: wanted_len > usual_len }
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
