//! Heatmaps as a PNG, with axes, colour scales, thresholds, the verdict and the first finding.

mod canvas;
mod figure;
mod panels;

pub(crate) use figure::{Figure, save_first};
