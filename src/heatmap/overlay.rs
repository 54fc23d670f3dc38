//! Counts what fails under each pixel.

use super::grid::Grid;
use super::pooling::{add_each, fold_by_thread};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::{Block, BlockBits, Judge, Scan, SpansToJudge};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Overlay {
    pub mismatches: Vec<u64>,
    /// Empty without a region.
    pub(super) strays: Vec<u64>,
}

impl Overlay {
    pub(super) fn new(grid: &Grid, pair: &Pair) -> Self {
        let strays = if pair.region.is_some() { vec![0; grid.len()] } else { Vec::new() };
        Self { mismatches: vec![0; grid.len()], strays }
    }

    pub fn strays(&self, pixel: usize) -> u64 {
        self.strays.get(pixel).copied().unwrap_or(0)
    }

    pub(super) fn add_block(&mut self, grid: &Grid, block: &Block, failures: BlockBits) {
        grid.count(block, failures, &mut self.mismatches);
        grid.count(block, block.strays, &mut self.strays);
    }

    pub(super) fn merge(&mut self, other: Self) {
        add_each(&mut self.mismatches, &other.mismatches);
        add_each(&mut self.strays, &other.strays);
    }

    /// The overlay of `grid`, from that of the [turned](Grid::turned) one.
    pub(super) fn turned_back(self, grid: &Grid) -> Self {
        Self { mismatches: grid.turn_back(&self.mismatches), strays: grid.turn_back(&self.strays) }
    }

    /// Over all of `runs`, of which there must be one. Where the window is the whole tensor, it reads
    /// only what may fail.
    pub fn of(runs: &[JudgedPair], grid: &Grid, progress: &Progress) -> Result<Self> {
        if let Some(turned) = grid.turned() {
            return Ok(Self::of(runs, &turned, progress)?.turned_back(grid));
        }
        let mut all = Self::new(grid, &runs[0].pair);
        for run in runs.iter().filter(|run| run.mismatches() + run.stats.strays.count > 0) {
            let judge = Judge::new(&run.criteria);
            let is_whole = grid.window.extent == run.pair.shape() && run.pair.region.is_none();
            let to_judge = SpansToJudge::new(run.bounds.as_ref().filter(|_| is_whole), &judge);
            let wanted = |span| to_judge.include(span);
            let scan =
                Scan::window(&run.pair, grid.window.clone(), progress).spans(to_judge.span_len).only(&wanted);
            let visit =
                |overlay: &mut Self, block: &Block| overlay.add_block(grid, block, judge.failures(block));
            all.merge(fold_by_thread(&scan, grid.len(), || Self::new(grid, &run.pair), visit, Self::merge)?);
        }
        Ok(all)
    }
}
