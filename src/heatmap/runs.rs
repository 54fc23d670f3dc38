//! What the runs of a flaky test have in common, element by element.

use std::sync::Arc;

use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::{Block, Judge, Scan};
use crate::tensor::{Tensor, Tile, ravel};

/// The place within `piece` of a block's element.
fn place_in(piece: &Tile, block: &Block, at: usize) -> usize {
    let position = block.positions.start + at;
    if block.tile == piece {
        return position;
    }
    let index = block.tile.index_of(position);
    let within: Vec<_> = index.iter().zip(&piece.origin).map(|(place, origin)| place - origin).collect();
    ravel(&within, &piece.extent)
}

fn fail_rates(runs: &[JudgedPair], piece: &Tile) -> Result<Vec<f32>> {
    let mut counts = vec![0_u32; piece.len()];
    let progress = Progress::default();
    for run in runs.iter().filter(|run| run.mismatches() > 0) {
        let judge = Judge::new(&run.criteria);
        let visit = |places: &mut Vec<usize>, block: &Block| {
            places.extend(judge.failures(block).iter().map(|at| place_in(piece, block, at)));
        };
        let scan = Scan::window(&run.pair, piece.clone(), &progress);
        for place in scan.fold(Vec::new, visit, |places, later| places.extend(later))? {
            counts[place] += 1;
        }
    }
    Ok(counts.into_iter().map(|count| count as f32 / runs.len() as f32).collect())
}

/// How far each element's error ranges between the runs.
///
/// It follows the error rather than the value, since each run may have its own expected.
fn spreads(runs: &[JudgedPair], piece: &Tile) -> Result<Vec<f32>> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); piece.len()];
    for run in runs {
        let [expected, actual] =
            [&run.pair.expected, &run.pair.actual].map(|side| side.read_f64(piece, 0..piece.len()));
        for ((low, high), (e, a)) in ranges.iter_mut().zip(expected?.into_iter().zip(actual?)) {
            *low = low.min(a - e);
            *high = high.max(a - e);
        }
    }
    Ok(ranges.into_iter().map(|(low, high)| (high - low).max(0.0) as f32).collect())
}

/// A pair of two derived tensors: the share of `runs` in which each element fails, and how far its
/// error ranges between them. The runs have one shape.
pub(super) fn across_runs(runs: &[JudgedPair]) -> Pair<'static> {
    let shared: Arc<[JudgedPair]> = runs.into();
    let [rates, spreads] = [fail_rates, spreads].map(|measure| {
        let runs = shared.clone();
        Tensor::generated(shared[0].pair.shape(), move |piece| measure(&runs, piece))
    });
    Pair { region: None, ..runs[0].pair.beside(rates, spreads) }
}
