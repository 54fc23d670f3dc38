//! Errors that fill a few aligned blocks of the last two axes.

use std::ops::Range;

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::tensor::{Tile, unravel};

/// Sides of up to 2 to this power are tried. Larger tiles are found as neighbours that touch.
const LARGEST_SIDE: u32 = 7;
/// A smaller block is a few outliers that happen to touch.
const MIN_AREA: usize = 16;
/// A block needs this many errors to count, and on average twice as many.
const MIN_ERRORS: usize = 3;
/// More blocks than this are scattered errors.
const MOST_TILES: usize = 64;
/// The blocks must hold this percentage of the errors.
const MIN_HELD_PERCENT: usize = 97;
/// A grid covers the errors tightly if its area is within this percentage of the smallest.
const TIGHT_PERCENT: usize = 110;

/// Which matrix of the tensor, and which row and column of blocks in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    matrix: usize,
    row: usize,
    column: usize,
}

#[derive(Clone, Debug)]
struct Grid {
    rows: Axis,
    columns: Axis,
    height: usize,
    width: usize,
}

impl Grid {
    fn cell(&self, offset: usize) -> Cell {
        let matrix = offset / (self.rows.stride * self.rows.len);
        Cell {
            matrix,
            row: self.rows.place(offset) / self.height,
            column: self.columns.place(offset) / self.width,
        }
    }

    fn block(&self, Cell { matrix, row, column }: Cell) -> Block {
        Block {
            matrix,
            rows: row * self.height..self.rows.len.min((row + 1) * self.height),
            columns: column * self.width..self.columns.len.min((column + 1) * self.width),
        }
    }
}

#[derive(Clone, Debug)]
struct Block {
    matrix: usize,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl Block {
    fn area(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// Takes in `other`, if it continues this block to the right or below.
    fn absorb(&mut self, other: &Self) -> bool {
        let is_beside = self.rows == other.rows && self.columns.end == other.columns.start;
        let is_below = self.columns == other.columns && self.rows.end == other.rows.start;
        let touches = self.matrix == other.matrix && (is_beside || is_below);
        if touches {
            self.rows.end = other.rows.end;
            self.columns.end = other.columns.end;
        }
        touches
    }
}

fn merged(blocks: Vec<Block>) -> Vec<Block> {
    let mut merged: Vec<Block> = Vec::new();
    for block in blocks {
        if !merged.iter_mut().rev().any(|earlier| earlier.absorb(&block)) {
            merged.push(block);
        }
    }
    merged
}

#[derive(Clone, Debug)]
pub(crate) struct Tiles {
    grid: Grid,
    /// Ascending.
    cells: Vec<Cell>,
    area: usize,
}

impl Tiles {
    /// The coarsest blocks that cover `errors` about as tightly as any.
    pub fn around(errors: &[SizedPoint], shape: &[usize]) -> Option<Self> {
        let [rows, columns] = Axis::matrix(shape)?;
        let sides =
            |axis: Axis| (1..=LARGEST_SIDE).map(|power| 1 << power).filter(move |&side| side < axis.len);
        let grids = sides(rows)
            .flat_map(|height| sides(columns).map(move |width| Grid { rows, columns, height, width }));
        let found: Vec<_> = grids
            .filter(|grid| grid.height * grid.width >= MIN_AREA)
            .filter_map(|grid| Self::on(grid, errors))
            .collect();
        let tightest = found.iter().map(|tiles| tiles.area).min()?;
        let tight = found.into_iter().filter(|tiles| 100 * tiles.area <= TIGHT_PERCENT * tightest);
        tight.min_by_key(|tiles| tiles.cells.len()).filter(|tiles| tiles.blocks().len() <= MOST_TILES)
    }

    fn on(grid: Grid, errors: &[SizedPoint]) -> Option<Self> {
        let mut hits: Vec<_> = errors.iter().map(|point| grid.cell(point.offset)).collect();
        hits.sort_unstable();
        let full: Vec<_> = hits.chunk_by(Cell::eq).filter(|run| run.len() >= MIN_ERRORS).collect();
        let held: usize = full.iter().map(|run| run.len()).sum();
        if 100 * held < MIN_HELD_PERCENT * errors.len() || held < 2 * MIN_ERRORS * full.len() {
            return None;
        }
        let cells: Vec<_> = full.iter().map(|run| run[0]).collect();
        let area = cells.iter().map(|&cell| grid.block(cell).area()).sum();
        Some(Self { grid, cells, area })
    }

    pub fn holds(&self, offset: usize) -> bool {
        self.cells.binary_search(&self.grid.cell(offset)).is_ok()
    }

    pub fn area(&self) -> usize {
        self.area
    }

    fn blocks(&self) -> Vec<Block> {
        // The first pass joins blocks along rows, and the second joins those rows.
        merged(merged(self.cells.iter().map(|&cell| self.grid.block(cell)).collect()))
    }

    /// The blocks, with those that touch joined.
    pub fn boxes(&self, shape: &[usize]) -> Vec<Tile> {
        let Grid { rows, columns, .. } = self.grid;
        let tile = |block: Block| {
            let first = (block.matrix * rows.len + block.rows.start) * rows.stride
                + block.columns.start * columns.stride;
            let mut tile = Tile::point(&unravel(first, shape));
            for (axis, len) in [(rows, block.rows.len()), (columns, block.columns.len())] {
                if let Some(number) = axis.number() {
                    tile.extent[number] = len;
                }
            }
            tile
        };
        self.blocks().into_iter().map(tile).collect()
    }
}
