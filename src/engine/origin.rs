//! Where a model's error enters.
//!
//! Rounding lowers the SQNR a little in every layer. A bug lowers it at once, far below anything before,
//! and the layers after it stay about as low. Those that do inherit its error.

use std::collections::HashSet;

use crate::check::{ErrorEntry, Report, Role, Signal};
use crate::sort::Sort;
use crate::text::{counted, rounded};

/// Nearly six times the error of the worst earlier layer. Correct layers of real models lose up to 10 dB.
const JUMP_DB: f64 = 15.0;
/// Cancellation can sink one correct tensor, but later ones recover. If none inherits it, a jump must be this large.
const LONE_JUMP_DB: f64 = 50.0;
/// A later layer inherits the error if it has lost this much.
const HEIR_DB: f64 = JUMP_DB / 2.0;
/// It must also be about as wrong as the entry. A residual stream dilutes a branch's error, by less than this.
const AS_WRONG_DB: f64 = 30.0;
/// A few parallel branches, such as query, key and value, may lie between a tensor and the first that inherits its error.
const NEAR_LAYERS: usize = 6;
/// What 8-bit arithmetic still reaches.
const FAIR_DB: f64 = 20.0;
/// What f16 and TF32 arithmetic reach.
const HALF_PRECISION_DB: f64 = 54.0;
/// Error accumulates if the SQNR falls this far over the whole model.
const ACCUMULATION_DB: f64 = 3.0;

/// One compared tensor of a run.
#[derive(Clone, Copy)]
struct Layer {
    /// Its place in the report.
    place: usize,
    passed: bool,
    signal: Signal,
}

impl Layer {
    /// The SQNR that a correct layer would have, after earlier ones whose lowest is `before`.
    fn due_db(&self, before: f64) -> f64 {
        before.min(self.signal.rounding_db)
    }
}

struct Jump {
    /// Its place among the layers.
    at: usize,
    before_db: f64,
    /// Of several jumps, the heaviest is the entry.
    weight: f64,
    /// The report's places of the later tensors that carry its error.
    inheriting: Vec<usize>,
}

/// Each layer at which the error jumps, in order.
fn jumps(layers: &[Layer]) -> impl Iterator<Item = Jump> {
    let mut lowest = f64::INFINITY;
    let last_failure = layers.iter().rposition(|layer| !layer.passed).unwrap_or(0);
    layers.iter().enumerate().filter_map(move |(at, layer)| {
        let before_db = lowest;
        let due = layer.due_db(before_db);
        // The first layer that differs from the baseline is the entry, however little it differs.
        let leaves_baseline = layer.signal.has_baseline
            && at > 0
            && before_db == f64::INFINITY
            && layer.signal.sqnr_db < f64::INFINITY;
        let drop = due - layer.signal.sqnr_db;
        if !(leaves_baseline || drop >= JUMP_DB) {
            lowest = lowest.min(layer.signal.sqnr_db);
            return None;
        }
        let inherits = |later: &&Layer| {
            if leaves_baseline {
                later.signal.sqnr_db < f64::INFINITY
            } else {
                let as_wrong_db = layer.signal.sqnr_db.max(0.0) + AS_WRONG_DB;
                later.signal.sqnr_db < as_wrong_db.min(later.due_db(before_db) - HEIR_DB)
            }
        };
        let later = &layers[at + 1..];
        // Only the nearest tensors can vouch for it: a far one may have an error of its own.
        let is_inherited = later.iter().take(NEAR_LAYERS).any(|later| inherits(&later));
        let stands_alone = later.is_empty() || (drop >= LONE_JUMP_DB && !layer.signal.was_paired);
        let explains_failure = (is_inherited || stands_alone) && at <= last_failure;
        if !leaves_baseline && !explains_failure {
            return None;
        }
        lowest = layer.signal.sqnr_db;
        let weight = match at {
            _ if leaves_baseline => f64::INFINITY,
            // A fair first tensor shows the port's precision rather than a fault.
            0 if layer.signal.sqnr_db >= FAIR_DB => 0.0,
            // Below 0 dB nothing is left to lose, so a NaN does not outweigh the bug that led to it.
            _ => due - layer.signal.sqnr_db.max(0.0),
        };
        Some(Jump {
            at,
            before_db,
            weight,
            inheriting: later.iter().filter(inherits).map(|later| later.place).collect(),
        })
    })
}

impl Jump {
    /// A port that computes in f16 and stores f32 loses its bits in its first product, which only an
    /// embedding and a norm precede.
    fn shows_precision(&self, layers: &[Layer]) -> bool {
        let signal = layers[self.at].signal;
        let is_at_start = self.at < NEAR_LAYERS && 4 * self.at < layers.len();
        is_at_start && signal.sqnr_db >= HALF_PRECISION_DB && !signal.has_baseline
    }
}

pub(super) fn decibels(sqnr_db: f64) -> String {
    match sqnr_db {
        f64::INFINITY => "equal".into(),
        f64::NEG_INFINITY => "NaN, Inf or no signal".into(),
        // Adding 0 turns −0 into 0.
        _ => format!("{} dB", rounded(sqnr_db.round() + 0.0, 4)),
    }
}

fn describe(jump: &Jump, layers: &[Layer], report: &Report) -> String {
    let layer = &layers[jump.at];
    let label = &report.labels()[layer.place];
    let against = if layer.signal.has_baseline { " against the baseline" } else { "" };
    if jump.at == 0 {
        return format!("at the first tensor, {label}, with {}{against}", decibels(layer.signal.sqnr_db));
    }
    format!("at {label}, from {} to {}{against}", decibels(jump.before_db), decibels(layer.signal.sqnr_db))
}

fn mark_entry(report: &mut Report, layers: &[Layer], jump: &Jump, others: &[Jump]) {
    let layer = &layers[jump.at];
    let mut lead = format!("the error enters {}; ", describe(jump, layers, report));
    lead += &match jump.inheriting.len() {
        0 => "no later tensor inherits it".into(),
        1 => "1 later tensor inherits it".into(),
        count => format!("{} inherit it", counted(count, "later tensor")),
    };
    if let Some(other) = others.first() {
        lead += &format!("; it also jumps {}", describe(other, layers, report));
    }
    report.lead = Some(lead);
    for &later in &jump.inheriting {
        report.tensors[later].role = Role::Inherits;
    }
    for other in others {
        report.tensors[layers[other.at].place].role = Role::None;
    }
    let tensor = &mut report.tensors[layer.place];
    tensor.role = Role::Entry;
    report.entry = Some(ErrorEntry {
        name: tensor.name.clone(),
        run: tensor.run.clone(),
        sqnr_before_db: jump.before_db,
        sqnr_db: layer.signal.sqnr_db,
        inherited: jump.inheriting.len() as u64,
    });
}

/// What to say of a run whose only jump shows its precision.
fn describe_precision(jump: &Jump, layers: &[Layer], report: &Report) -> String {
    let start = &layers[jump.at];
    format!(
        "no layer stands out: from {} on, the port keeps about {}, as with narrower arithmetic; \
         if that is meant, give --precision",
        report.labels()[start.place],
        decibels(start.signal.sqnr_db)
    )
}

/// What to say of a run in which the error does not jump, where it grows at all.
fn describe_accumulation(layers: &[Layer]) -> Option<String> {
    let inexact: Vec<_> =
        layers.iter().map(|layer| layer.signal.sqnr_db).filter(|&sqnr_db| sqnr_db < f64::INFINITY).collect();
    let first = *inexact.first()?;
    let lowest = inexact.iter().copied().fold(first, f64::min);
    let mut before = f64::INFINITY;
    for layer in layers {
        if layer.due_db(before) - layer.signal.sqnr_db >= JUMP_DB {
            // This one stands out, although no later tensor bears it out.
            return None;
        }
        before = before.min(layer.signal.sqnr_db);
    }
    if first - lowest < ACCUMULATION_DB {
        return None;
    }
    Some(format!(
        "no layer stands out: the error only accumulates, from {} to {}",
        decibels(first),
        decibels(lowest)
    ))
}

/// Figures against a baseline cannot be set beside the others, so where there are any, only they count.
fn layers_of(report: &Report, run: &str) -> Vec<Layer> {
    let mut layers = Vec::new();
    for (place, tensor) in report.tensors.iter().enumerate() {
        if tensor.run == run
            && let Some(signal) = tensor.signal
        {
            layers.push(Layer { place, passed: tensor.passed, signal });
        }
    }
    if layers.iter().any(|layer| layer.signal.has_baseline) {
        layers.retain(|layer| layer.signal.has_baseline);
    }
    layers
}

/// Gives a failed `report` its entry, from the first run that has one.
pub(super) fn trace(report: &mut Report) {
    let mut seen = HashSet::new();
    let failed = report.tensors.iter().filter(|tensor| !tensor.passed);
    let runs: Vec<_> =
        failed.map(|tensor| tensor.run.clone()).filter(|run| seen.insert(run.clone())).collect();
    for run in runs {
        let layers = layers_of(report, &run);
        if layers.len() < 2 {
            continue;
        }
        let mut jumps = jumps(&layers).peekable();
        let start = jumps.next_if(|jump| jump.shows_precision(&layers));
        let mut jumps: Vec<_> = jumps.collect();
        jumps.order_by(|left, right| right.weight.total_cmp(&left.weight));
        if let Some((entry, others)) = jumps.split_first() {
            return mark_entry(report, &layers, entry, others);
        }
        if report.lead.is_none() {
            report.lead = match start {
                Some(jump) => Some(describe_precision(&jump, &layers, report)),
                None => describe_accumulation(&layers),
            };
        }
    }
}
