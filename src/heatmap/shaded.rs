//! Pooled values as shades. The screen and the PNG both draw these.

use super::frame::Frame;
use super::overlay::Overlay;
use super::palette::{Ink, Ramp, Shade, TOP_LEVEL};
use super::pooled::Pooled;
use super::scale::{Labels, Scale};
use crate::analysis::Metric;
use crate::load::Pair;

/// In a map of fewer pixels, each can be seen for itself.
const FEW_PIXELS: usize = 64;
/// Up to this share of the pixels, mismatches stand out as points in a hue of their own.
const SPARSE: f64 = 0.15;
/// More than that hide the pattern of the errors if neighbours differ in their verdict, both down and across, at least
/// this part as often as they would by chance.
const SPECKLED: f64 = 0.4;
/// Where this share of the pixels mismatch, a second hue has nothing left to point out.
const NEARLY_ALL: f64 = 0.9;

/// Where most elements mismatch, a pixel is partly right if this share of its own match, and this many
/// times the share in the whole map.
const PARTLY: f64 = 0.25;
const ABOVE_USUAL: f64 = 2.0;
const RIGHT: Shade = Shade::Ink(Ink::Passing);
const PARTLY_RIGHT: Shade = Shade::Level(Ramp::Matching, TOP_LEVEL / 3);

/// How mismatches are shown.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Marking {
    /// In a hue of their own, unless they fill the map.
    On,
    Alone,
    Off,
}

pub(crate) struct ShadedMap {
    pub title: &'static str,
    /// By pixel.
    pub shades: Vec<Shade>,
    /// Where pixels have room to show them.
    pub values: Option<Vec<f64>>,
    /// The ramps in use: one, or one for matches and one for mismatches.
    pub scale: Option<(Vec<Ramp>, Labels)>,
    /// The other shades that appear, with their meanings.
    pub keys: Vec<(Shade, &'static str)>,
}

fn failing_share(counts: &[u64]) -> f64 {
    counts.iter().filter(|&&count| count > 0).count() as f64 / counts.len() as f64
}

fn fills_the_map(counts: &[u64]) -> bool {
    counts.len() >= FEW_PIXELS && failing_share(counts) > NEARLY_ALL
}

/// Whether matches and mismatches alternate all over a facet, whose rows have `across` pixels.
fn is_speckled(counts: &[u64], across: usize) -> bool {
    let share_of_changes = |apart: usize| {
        let neighbours = counts.iter().zip(&counts[apart.min(counts.len())..]);
        neighbours.filter(|(own, other)| (**own > 0) != (**other > 0)).count() as f64 / counts.len() as f64
    };
    let failing = failing_share(counts);
    if counts.len() < FEW_PIXELS || failing <= SPARSE {
        return false;
    }
    let by_chance = 2.0 * failing * (1.0 - failing);
    share_of_changes(1).min(share_of_changes(across)) > SPECKLED * by_chance
}

/// Whether mismatches fill the map, or are scattered all over one of its facets.
fn is_all_over(overlay: &Overlay, frame: &Frame) -> bool {
    let counts = &overlay.mismatches;
    if fills_the_map(counts) {
        return true;
    }
    let mut facets = counts.chunks(frame.grid.facet_len());
    facets.any(|facet| failing_share(facet) <= NEARLY_ALL && is_speckled(facet, frame.size[1]))
}

/// Where nearly every pixel and most elements mismatch, what is right tells more than what is wrong. Gives
/// the shade of each pixel that stands out by its matches.
fn right_pixels(pooled: &Pooled, overlay: &Overlay) -> Option<Vec<Option<Shade>>> {
    let counts = &overlay.mismatches;
    if !fills_the_map(counts) {
        return None;
    }
    let compared = pooled.compared();
    let matching_share = |wrong: u64, all: u64| 1.0 - wrong as f64 / all as f64;
    let usual = matching_share(counts.iter().sum(), compared.iter().sum());
    let least = PARTLY.max(ABOVE_USUAL * usual);
    let shade = |(&wrong, &all): (&u64, &u64)| match wrong {
        0 => Some(RIGHT),
        _ => (matching_share(wrong, all) >= least).then_some(PARTLY_RIGHT),
    };
    (least < 1.0).then(|| counts.iter().zip(&compared).map(shade).collect())
}

/// `shade` gives that of each pixel that is compared and holds no stray.
fn shades_of(pooled: &Pooled, overlay: &Overlay, shade: impl Fn(usize) -> Shade) -> Vec<Shade> {
    let mut shades: Vec<_> = (0..pooled.frame.grid.len()).map(shade).collect();
    for (shade, _) in shades.iter_mut().zip(&pooled.heat.compared).filter(|(_, count)| **count == 0) {
        *shade = pooled.left_out;
    }
    for (shade, _) in shades.iter_mut().zip(&overlay.strays).filter(|(_, count)| **count > 0) {
        *shade = Shade::Stray;
    }
    shades
}

impl ShadedMap {
    fn with_keys(mut self, keys: &[(Shade, &'static str)]) -> Self {
        let rare = [(Shade::NonFinite, "NaN/Inf"), (Shade::Stray, "stray"), (Shade::Masked, "masked")];
        let all = rare.into_iter().chain(keys.iter().copied());
        self.keys.extend(all.filter(|(shade, _)| self.shades.contains(shade)));
        self
    }

    pub fn of_metric(pooled: &Pooled, overlay: &Overlay, layer: usize, marking: Marking) -> Self {
        let metric = pooled.metrics[layer];
        let scale = pooled.scales[layer];
        let is_unjudged = pooled.metrics[0] == Metric::FailRate || pooled.is_derived;
        let hides_matches = marking == Marking::Alone && !is_unjudged;
        let marks_verdicts = marking == Marking::On && !is_unjudged && matches!(scale, Scale::Log { .. });
        let right = marks_verdicts.then(|| right_pixels(pooled, overlay)).flatten();
        let ramps = match (scale, marking) {
            _ if right.is_some() => vec![Ramp::Muted],
            (Scale::Signed { .. } | Scale::AroundOne { .. }, _) => vec![Ramp::Diverging],
            _ if metric == Metric::FailRate => vec![Ramp::Failing],
            (Scale::Linear { .. }, _) => vec![Ramp::Values],
            _ if hides_matches => vec![Ramp::Failing],
            (_, Marking::On) if !is_unjudged && !is_all_over(overlay, &pooled.frame) => {
                vec![Ramp::Matching, Ramp::Failing]
            }
            _ => vec![Ramp::Heat],
        };
        let is_muted = right.is_some();
        let values = &pooled.heat.layers[layer][..];
        let levels = &pooled.levels[layer][..];
        let mismatches = &overlay.mismatches[..];
        let [matching, failing] = [ramps[0], ramps[ramps.len() - 1]];
        let shows_zeros = Metric::SIDES.contains(&metric);
        let shades = shades_of(pooled, overlay, move |pixel| {
            let fails = mismatches[pixel] > 0;
            match (values[pixel], right.as_ref().and_then(|right| right[pixel])) {
                _ if !fails && hides_matches => Shade::Zero,
                (value, _) if value.is_nan() => Shade::NonFinite,
                (_, Some(shade)) => shade,
                (0.0, _) if !fails && !shows_zeros => Shade::Zero,
                _ => Shade::Level(if fails { failing } else { matching }, levels[pixel]),
            }
        });
        let zero = match (hides_matches, is_unjudged) {
            (true, _) => "match",
            (false, true) => "none",
            (false, false) => "exact",
        };
        // A ratio is pooled by how far it is from 1.
        let shown = |value: &f64| if metric == Metric::Ratio { value + 1.0 } else { *value };
        let picture = Self {
            title: pooled.title(layer),
            shades,
            values: pooled.frame.is_readable.then(|| values.iter().map(shown).collect()),
            scale: Some((ramps, scale.labels())),
            keys: Vec::new(),
        };
        match is_muted {
            true => picture.with_keys(&[(RIGHT, "right"), (PARTLY_RIGHT, "partly right")]),
            false => picture.with_keys(&[(Shade::Zero, zero)]),
        }
    }

    /// The metrics that a flip map of `pair` needs.
    pub fn flip_metrics(pair: &Pair) -> [Metric; 2] {
        if pair.types().are_boolean() { [Metric::Fell, Metric::Rose] } else { [Metric::SignFlip; 2] }
    }

    pub fn of_flips(pooled: &Pooled, overlay: &Overlay) -> Self {
        let is_raised = |layer: usize, pixel: usize| pooled.heat.layers[layer][pixel] > 0.0;
        let shades = shades_of(pooled, overlay, |pixel| {
            let first = if pooled.is_boolean { is_raised(0, pixel) } else { overlay.mismatches[pixel] > 0 };
            match [first, is_raised(1, pixel)] {
                [false, false] => Shade::Zero,
                kinds => Shade::Flip(kinds),
            }
        });
        let [first, second] = match (pooled.is_boolean, pooled.is_derived) {
            (true, _) => ["true→false", "false→true"],
            (false, true) => ["changed", ""],
            (false, false) => ["mismatch", "sign flip"],
        };
        let keys = [([true, false], first), ([false, true], second), ([true, true], "both")]
            .map(|(kinds, name)| (Shade::Flip(kinds), name));
        Self { title: "Flips", shades, values: None, scale: None, keys: Vec::new() }.with_keys(&keys)
    }
}
