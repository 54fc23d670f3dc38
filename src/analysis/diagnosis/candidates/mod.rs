//! One file for each way to predict actual from expected. A candidate only proposes, and the judge decides.
//! It may skip what plainly cannot pay, to save time.

mod clamp;
mod constant;
mod curve;
mod fit;
mod line;
mod low_rank;
mod moves;
mod neighbours;
pub(super) mod permuted;
mod reordered;
mod shifted;
mod slice_lines;
mod slices;
mod strides;
mod wrapped;

pub(super) use line::show_factor;

use super::correction::Correction;
use super::evidence::Evidence;
use super::focus::Focus;
use crate::error::Result;

type Propose = fn(&Evidence, &Focus) -> Result<Vec<Correction>>;

/// From the most specific to the most general. Of two that save about as much, the earlier wins.
pub(super) const CANDIDATES: &[Propose] = &[
    wrapped::propose,
    clamp::propose,
    constant::propose,
    line::propose,
    permuted::propose,
    shifted::propose,
    strides::propose,
    slices::propose,
    shifted::propose_exchange,
    reordered::propose,
    slice_lines::propose,
    neighbours::propose,
    curve::propose,
    line::propose_for_some,
    low_rank::propose,
];
