//! Everything that a key, a click or a typed command can ask for.

use std::path::PathBuf;
use std::sync::Arc;

use crate::load::Derivation;
use crate::rule::{Preset, Rule, Threshold};
use crate::spec::{NewShape, Policy};
use crate::store::output::OutputKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum View {
    Map,
    Flips,
    Worst,
    Tolerance,
    Why,
    Tensors,
    Rules,
    Axes,
    Values,
    Runs,
    Logits,
}

impl View {
    pub const ALL: [Self; 11] = [
        Self::Map,
        Self::Flips,
        Self::Worst,
        Self::Tolerance,
        Self::Why,
        Self::Tensors,
        Self::Rules,
        Self::Axes,
        Self::Values,
        Self::Runs,
        Self::Logits,
    ];

    pub fn name(self) -> String {
        format!("{self:?}")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Prompt {
    Command,
    Filter,
}

/// What `App::update` carries out.
///
/// A step is 1 for forward, up or in, and -1 for the other way. Pairs are rows, then columns.
#[derive(Clone, PartialEq)]
pub(crate) enum Action {
    Quit,
    Suspend,
    Help,
    Back,
    Type(Prompt),
    Show(View),
    StepView(isize),
    ToggleFigures,
    Tell(String),
    Complain(String),
    /// A title and its paragraphs.
    Popup(&'static str, Vec<String>),

    Adjust(Threshold, isize),
    /// Adjusts the limit of a check that has no keys of its own.
    AdjustLimit(isize),
    Set(Threshold, Option<f64>),
    SetRule(Rule, Option<Preset>),
    StepRule(isize),
    SetEqualNan(bool),
    Reset,
    JumpToPassing,
    Suggest,
    /// Replaces all the thresholds at once.
    Adopt(Arc<Policy>),
    Copy,
    Derive(Option<Derivation>),
    Reshape(Option<NewShape>),

    Move([isize; 2]),
    Page([isize; 2]),
    Zoom(isize),
    Fit,
    Go(Vec<usize>),
    /// As `Go`, within the pixel that the cursor is on already.
    Settle(Vec<usize>),
    StepMismatch(isize),
    StepMatch(isize),
    GoToWorst,
    /// Changes the axis of the rows (0) or of the columns (1).
    StepAxis(usize),
    StepSlice(isize),
    ToggleSlicing,
    StepFacets,
    ToggleFold,
    SetFold(Option<[usize; 2]>),
    TogglePooling,
    StepMetric,
    StepOverlay,
    SetTile(Option<[usize; 2]>),

    SelectRow(usize),
    /// A row that is a chart, and a place along it from 0 to 1.
    PointAlongRow(usize, f64),
    Open,
    Sort,
    WhatIf,
    StepTensor(isize),
    SelectTensor(usize),
    StepRun(isize),
    /// `None` is the worst of all.
    SelectRun(Option<usize>),
    Export(OutputKind, Option<PathBuf>),
}

impl Action {
    /// For a movement: how far it goes down and across, where a page is `page` steps.
    pub fn distance(&self, page: isize) -> Option<[isize; 2]> {
        match *self {
            Self::Move(by) => Some(by),
            Self::Page(by) => Some(by.map(|step| step * page)),
            _ => None,
        }
    }
}
