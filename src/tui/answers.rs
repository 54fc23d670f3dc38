//! The latest answer to each question that the screen asks.

use super::questions::*;
use super::scheduler::Slot;
use super::states::States;
use super::verdicts::{FirstScan, Load, Recount};
use crate::analysis::Explanation;
use crate::analysis::diagnosis::Diagnosis;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::Overlay;
use crate::load::Point;
use crate::rule::Ruling;
use crate::tensor::{DType, Value};

/// The element under the cursor. Each array holds expected, then actual.
pub(super) struct Readout {
    pub point: Point,
    pub bits: [u64; 2],
    /// The codes of quantised sides, each with its real value.
    pub codes: [Option<(Value, f64)>; 2],
    /// `None` outside the region.
    pub ruling: Option<Ruling>,
    pub is_masked: bool,
}

impl Readout {
    pub fn of(judged: &JudgedPair, index: &[usize]) -> Result<Self> {
        let pair = &judged.pair;
        let point = pair.point(index)?;
        let code = |side: usize| {
            let quantisation = pair.quantisation.as_ref()?;
            let codes = quantisation.codes[side].as_ref()?;
            let real = quantisation.dequantise(codes, DType::F64).get(index).ok()?.0;
            Some((codes.get(index).ok()?.0, real.to_f64()))
        };
        let ruling =
            pair.is_inside(index).then(|| judged.criteria.judge(point.expected, point.actual, point.step));
        Ok(Self {
            bits: [pair.expected.get(index)?.1, pair.actual.get(index)?.1],
            codes: [code(0), code(1)],
            ruling,
            is_masked: pair.is_masked(index)?,
            point,
        })
    }
}

/// The answers about the tensor in focus. They are dropped when another comes into focus.
#[derive(Default)]
pub(super) struct Details {
    pub pooled: Slot<PoolMap>,
    pub recounted_overlay: Slot<RecountedOverlay>,
    /// The slots of the views' own questions, and whatever else they keep about the tensor.
    pub states: States,
    pub edge: Slot<FindEdge>,
    pub why: Slot<Explain>,
    pub readout: Option<Readout>,
    /// Whether the pooled heat came with the overlay for the current thresholds.
    pub overlay_is_pooled: bool,
}

impl Details {
    pub fn explanation(&self) -> Option<&Explanation> {
        self.why.current().map(|explanation| &**explanation)
    }

    /// It may be that of earlier thresholds, which seldom differs and keeps the text from flickering.
    pub fn latest_explanation(&self) -> Option<&Explanation> {
        self.why.latest().map(|explanation| &**explanation)
    }

    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.latest_explanation().map(|explanation| &explanation.diagnosis)
    }

    /// The newest overlay that fits the pooled heat, and whether it is current.
    pub fn overlay(&self) -> Option<(&Overlay, bool)> {
        let pooled = self.pooled.latest()?;
        let fits = self.recounted_overlay.question().is_some_and(|asked| asked.grid == pooled.frame.grid);
        Some(match self.recounted_overlay.latest() {
            Some(overlay) if fits && !self.overlay_is_pooled => (overlay, !self.recounted_overlay.is_stale()),
            _ => (&pooled.overlay, self.overlay_is_pooled),
        })
    }
}

/// The answers about the whole comparison.
#[derive(Default)]
pub(super) struct Answers {
    pub loaded: Slot<Load>,
    pub first_scan: Slot<FirstScan>,
    pub verdicts: Slot<Recount>,
    pub what_if_scan: Slot<FirstScan>,
    pub what_if_verdicts: Slot<Recount>,
    pub export: Slot<Task>,
    pub task: Slot<Task>,
}
