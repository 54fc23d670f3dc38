//! Pooled values as shades. The screen and the PNG both draw these.

use super::palette::{self, Ramp, Rgb};
use crate::analysis::{Metric, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::{Frame, Heat, Overlay, Source, across_runs};
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::spec::Criteria;
use crate::tensor::Pick;
use crate::text::rounded;

/// How mismatches are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Marking {
    #[default]
    On,
    Alone,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shade {
    /// Outside the region.
    Outside,
    /// No error at all, or nothing to show.
    Zero,
    Level(Ramp, f32),
    /// Which of a flip map's two kinds lie under the pixel.
    Flip([bool; 2]),
    NonFinite,
    Stray,
}

impl Shade {
    /// `None` lets the background show.
    pub fn colour(self) -> Option<Rgb> {
        match self {
            Self::Outside | Self::Zero | Self::Flip([false, false]) => None,
            Self::Level(ramp, level) => Some(ramp.colour(level)),
            Self::Flip([true, false]) => Some(palette::ORANGE),
            Self::Flip([false, true]) => Some(palette::BLUE),
            Self::Flip([true, true]) => Some(palette::BOTH),
            Self::NonFinite => Some(palette::NON_FINITE),
            Self::Stray => Some(palette::STRAY),
        }
    }
}

/// One pass over the elements in a frame.
pub(crate) struct Pooled {
    pub frame: Frame,
    pub metrics: [Metric; 2],
    pub heat: Heat,
    pub overlay: Overlay,
    region: Option<Vec<Pick>>,
    dequantised: bool,
    boolean: bool,
    /// Whether the pair holds derived decisions.
    derived: bool,
}

impl Pooled {
    /// Keeps the worst of `runs`, which have one shape. `instead` is drawn in place of their own pairs.
    pub fn of(
        runs: &[JudgedPair],
        instead: Option<&Pair<'static>>,
        frame: Frame,
        metrics: [Metric; 2],
        progress: &Progress,
    ) -> Result<Self> {
        let derived = (metrics[0] == Metric::FailRate).then(|| across_runs(runs));
        let pair = instead.or(derived.as_ref()).unwrap_or(&runs[0].pair);
        let exact: ResolvedCriteria = pair.resolve(&Criteria::new());
        let (heat, overlay) = match instead.or(derived.as_ref()) {
            Some(pair) => Heat::of(
                [Source { pair, criteria: &exact, all_finite: false, judged: instead.is_some() }],
                &frame.grid,
                metrics,
                progress,
            )?,
            None => {
                // Block bounds find a few mismatches sooner than judging every element would.
                let are_few = |run: &JudgedPair| {
                    run.bounds.is_some() && run.mismatches() < (run.pair.len() >> 14) as u64
                };
                let apart = frame.grid.window.extent == pair.shape()
                    && pair.region.is_none()
                    && runs.iter().all(are_few);
                let sources = runs.iter().map(|run| Source {
                    pair: &run.pair,
                    criteria: &run.criteria,
                    all_finite: run.is_all_finite(),
                    judged: !apart && run.mismatches() > 0,
                });
                let (heat, overlay) = Heat::of(sources, &frame.grid, metrics, progress)?;
                (heat, if apart { Overlay::of(runs, &frame.grid, progress)? } else { overlay })
            }
        };
        let (region, dequantised, boolean) =
            (pair.region.clone(), pair.dequantised().is_some(), pair.types().are_boolean());
        Ok(Self { frame, metrics, heat, overlay, region, dequantised, boolean, derived: instead.is_some() })
    }

    fn is_outside(&self, pixel: usize) -> bool {
        let Some(picks) = &self.region else { return false };
        let tile = self.frame.grid.tile_of(pixel);
        picks.iter().enumerate().any(|(axis, pick)| {
            let (own, hull) = (tile.range(axis), pick.hull());
            !(own.start.max(hull.start)..own.end.min(hull.end)).any(|place| pick.contains(place))
        })
    }

    fn shades(&self, overlay: &Overlay, shade: impl Fn(usize) -> Shade) -> Vec<Shade> {
        let shade = |pixel: usize| match overlay.strays[pixel] {
            1.. => Shade::Stray,
            0 if self.is_outside(pixel) => Shade::Outside,
            0 => shade(pixel),
        };
        (0..self.frame.grid.len()).map(shade).collect()
    }

    /// For each row and each column of pixels, the share of its elements that fail, against the highest.
    pub fn densities(&self, overlay: &Overlay) -> [Vec<f32>; 2] {
        let across = self.frame.size[1];
        let mut sums = self.frame.size.map(|len| vec![(0.0, 0.0); len]);
        for pixel in 0..self.frame.grid.len() {
            let (failing, all) = (
                (overlay.mismatches[pixel] + overlay.strays[pixel]) as f32,
                self.frame.grid.tile_of(pixel).len() as f32,
            );
            for (side, place) in [pixel / across, pixel % across].into_iter().enumerate() {
                sums[side][place] = (sums[side][place].0 + failing, sums[side][place].1 + all);
            }
        }
        sums.map(|sums| {
            let highest = sums.iter().map(|(failing, all)| failing / all).fold(f32::MIN_POSITIVE, f32::max);
            sums.iter().map(|(failing, all)| failing / all / highest).collect()
        })
    }
}

/// From values to levels between 0 and 1.
#[derive(Clone, Copy)]
enum Scale {
    Log(f32, f32),
    /// Logarithmic on both sides of zero.
    Signed(f32, f32),
    Linear(f32, f32),
}

impl Scale {
    fn of(pooled: &Pooled, layer: usize) -> Self {
        let sizes = || pooled.heat.values(layer).map(f32::abs).filter(|size| size.is_finite() && *size > 0.0);
        let high = sizes().reduce(f32::max).unwrap_or(1.0);
        // A few tiny errors must not spend the colours that the rest need.
        let low = (quantile(sizes().map(f64::from), 0.02) as f32)
            .max(high / 1e9)
            .min(high / 10.0)
            .max(f32::from_bits(1));
        match pooled.metrics[layer] {
            Metric::Signed => Self::Signed(low, high),
            Metric::FailRate => Self::Linear(0.0, 1.0),
            Metric::Expected | Metric::Actual => {
                let both =
                    || pooled.heat.values(0).chain(pooled.heat.values(1)).filter(|value| value.is_finite());
                Self::Linear(both().reduce(f32::min).unwrap_or(0.0), both().reduce(f32::max).unwrap_or(0.0))
            }
            _ => Self::Log(low, high),
        }
    }

    fn level(self, value: f32) -> f32 {
        let along = |from: f32, to: f32, value: f32| {
            if to > from { ((value - from) / (to - from)).clamp(0.0, 1.0) } else { 0.5 }
        };
        match self {
            Self::Log(low, high) => along(low.ln(), high.ln(), value.ln()),
            Self::Signed(low, high) => {
                0.5 + (0.1 + 0.4 * Self::Log(low, high).level(value.abs())).copysign(value)
            }
            Self::Linear(low, high) => along(low / 2.0, high / 2.0, value / 2.0),
        }
    }

    fn labels(self) -> [String; 3] {
        let (low, kind, high) = match self {
            Self::Log(low, high) => (low, "log", high),
            Self::Signed(_, high) => (-high, "± log", high),
            Self::Linear(low, high) => (low, "linear", high),
        };
        [rounded(low.into(), 2), kind.into(), rounded(high.into(), 2)]
    }
}

pub(crate) struct Picture {
    pub title: &'static str,
    /// By pixel.
    pub shades: Vec<Shade>,
    pub values: Option<Vec<f32>>,
    /// The ramps in use, and the scale's low end, kind and high end.
    pub scale: Option<(Vec<Ramp>, [String; 3])>,
    /// The other shades that appear, with their meanings.
    pub keys: Vec<(Shade, &'static str)>,
}

impl Picture {
    fn with_keys(mut self, keys: &[(Shade, &'static str)]) -> Self {
        let all = keys.iter().copied().chain([(Shade::NonFinite, "NaN/Inf"), (Shade::Stray, "stray")]);
        self.keys.extend(all.filter(|(shade, _)| self.shades.contains(shade)));
        self
    }

    pub fn of_metric(pooled: &Pooled, overlay: &Overlay, layer: usize, marking: Marking) -> Self {
        let (metric, scale) = (pooled.metrics[layer], Scale::of(pooled, layer));
        let across_runs = pooled.metrics[0] == Metric::FailRate;
        let is_crowded = 3 * overlay.mismatches.iter().filter(|&&count| count > 0).count()
            > overlay.mismatches.len().max(64);
        let ramps = match (scale, marking) {
            (Scale::Signed(..), _) => vec![Ramp::Diverging],
            _ if metric == Metric::FailRate => vec![Ramp::Failing],
            (Scale::Linear(..), _) | (_, Marking::Off) => vec![Ramp::Plain],
            _ if across_runs => vec![Ramp::Plain],
            (_, Marking::Alone) => vec![Ramp::Failing],
            (_, Marking::On) => vec![Ramp::Matching, if is_crowded { Ramp::Crowded } else { Ramp::Failing }],
        };
        let shades = pooled.shades(overlay, |pixel| {
            let (value, fails) = (pooled.heat.value(layer, pixel), overlay.mismatches[pixel] > 0);
            match value {
                _ if !fails && marking == Marking::Alone && !across_runs => Shade::Zero,
                _ if value.is_nan() => Shade::NonFinite,
                0.0 if !fails && !matches!(metric, Metric::Expected | Metric::Actual) => Shade::Zero,
                _ => Shade::Level(ramps[usize::from(fails).min(ramps.len() - 1)], scale.level(value)),
            }
        });
        let zero = if marking == Marking::Alone {
            "match"
        } else if across_runs {
            "none"
        } else {
            "exact"
        };
        let (title, values) = (metric.title(pooled.dequantised), Some(pooled.heat.values(layer).collect()));
        Self { title, shades, values, scale: Some((ramps, scale.labels())), keys: Vec::new() }
            .with_keys(&[(Shade::Zero, zero)])
    }

    /// The metrics that a flip map of `pair` needs.
    pub fn flip_metrics(pair: &Pair) -> [Metric; 2] {
        if pair.types().are_boolean() { [Metric::Fell, Metric::Rose] } else { [Metric::SignFlip; 2] }
    }

    pub fn of_flips(pooled: &Pooled, overlay: &Overlay) -> Self {
        let raised = |layer, pixel| pooled.heat.value(layer, pixel) > 0.0;
        let shades = pooled.shades(overlay, |pixel| {
            match [
                if pooled.boolean { raised(0, pixel) } else { overlay.mismatches[pixel] > 0 },
                raised(1, pixel),
            ] {
                [false, false] => Shade::Zero,
                kinds => Shade::Flip(kinds),
            }
        });
        let [first, second] = match (pooled.boolean, pooled.derived) {
            (true, _) => ["true→false", "false→true"],
            (false, true) => ["changed", ""],
            (false, false) => ["mismatch", "sign flip"],
        };
        let keys = [([true, false], first), ([false, true], second), ([true, true], "both")]
            .map(|(kinds, name)| (Shade::Flip(kinds), name));
        Self { title: "Flips", shades, values: None, scale: None, keys: Vec::new() }.with_keys(&keys)
    }
}
