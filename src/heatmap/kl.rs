//! The KL divergence at each position of a pair of logits.

use super::frame::Room;
use super::illustration::{Illustration, MapIllustration};
use super::palette::{Ink, Shade};
use super::plot::{Axis, Chart, Mark};
use super::pooled::Pooled;
use super::shaded::{Marking, ShadedMap};
use super::viewport::Viewport;
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::check::logits::{Position, kl_by_position};
use crate::error::Result;
use crate::load::Pair;

use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::tensor::{Tensor, Tile};

/// No chart is wider than this many dots, so more positions share a point, which shows their highest.
const MOST_POINTS: usize = 2048;
/// A pixel keeps its largest value, so a masked position is pooled as 0, and a true KL of 0 as this.
const LEAST_KL: f32 = f32::MIN_POSITIVE;
const TITLE: &str = "KL by position";

/// `kl` has one long axis, and NaN where a position is masked. `worst` says where the likeliest entry changed.
fn line(kl: &Tensor, worst: &[Position], progress: &Progress) -> Result<Chart> {
    let whole = Tile::whole(kl.shape());
    let len = whole.len();
    let span = len.div_ceil(MOST_POINTS).max(1);
    let point_from = |start: usize| {
        progress.check()?;
        let end = len.min(start + span);
        let mut highest = f64::NAN;
        for piece in whole.pieces(start..end) {
            highest = kl.read_f64(&piece, 0..piece.len())?.into_iter().fold(highest, f64::max);
        }
        Ok([(start + end) as f64 / 2.0, highest])
    };
    let points = (0..len).step_by(span).try_parallel_map(point_from)?;

    let y = Axis::up_to(points.iter().map(|&[_, kl]| kl));
    let mut chart = Chart::new(TITLE, Axis::Indices { start: 0, end: len }, y);
    chart.remark = "nats".into();
    chart.keys = vec![(Ink::Failing, "the likeliest changed")];
    for stretch in points.split(|[_, kl]| kl.is_nan()) {
        chart.marks.extend(stretch.iter().map(|&point| (Mark::Point(point), Ink::Passing)));
        chart.marks.extend(stretch.windows(2).map(|ends| (Mark::Line(ends[0], ends[1]), Ink::Passing)));
    }
    let changed = worst.iter().filter(|position| position.expected_top != position.actual_top);
    chart.marks.extend(changed.map(|own| (Mark::Point([own.offset as f64 + 0.5, own.kl]), Ink::Failing)));
    Ok(chart)
}

fn map(judged: &JudgedPair, kl: Tensor<'static>, room: Room, progress: &Progress) -> Result<MapIllustration> {
    let shape = kl.shape().to_vec();
    let kl = Tensor::generated(&shape, move |tile| {
        let shown = |kl: f64| if kl.is_nan() { 0.0 } else { (kl as f32).max(LEAST_KL) };
        Ok(kl.read_f64(tile, 0..tile.len())?.into_iter().map(shown).collect())
    });
    let pair = Pair::new(kl.zeros_like(), kl);
    let frame = Viewport::new(&shape, None).frame(room);
    let runs = std::slice::from_ref(judged);
    let mut pooled = Pooled::of(runs, Some(&pair), frame, [Metric::Absolute; 2], progress)?;
    pooled.overlay.mismatches.fill(0);

    let mut picture = ShadedMap::of_metric(&pooled, &pooled.overlay, 0, Marking::Off);
    picture.title = TITLE;
    for shade in picture.shades.iter_mut().filter(|shade| **shade == Shade::Zero) {
        *shade = Shade::Masked;
    }
    for key in picture.keys.iter_mut().filter(|(shade, _)| *shade == Shade::Zero) {
        *key = (Shade::Masked, "masked");
    }
    for value in picture.values.iter_mut().flatten().filter(|value| **value == f64::from(LEAST_KL)) {
        *value = 0.0;
    }
    let remark = format!("nats, {}", pooled.frame.describe());
    Ok(MapIllustration { pooled, picture, remark, facet_name: String::new(), annotations: Vec::new() })
}

impl Illustration {
    /// For logits along `axis`: a line, or for several sequences a map.
    pub fn of_kl(judged: &JudgedPair, axis: usize, room: Room, progress: &Progress) -> Result<Self> {
        let kl = kl_by_position(&judged.pair, axis)?;
        if kl.shape().iter().filter(|&&len| len > 1).count() > 1 {
            return Ok(Self::Map(Box::new(map(judged, kl, room, progress)?)));
        }
        let worst = judged.logits.as_ref().map_or(&[][..], |logits| &logits.worst);
        Ok(Self::Charts(vec![line(&kl, worst, progress)?]))
    }
}
