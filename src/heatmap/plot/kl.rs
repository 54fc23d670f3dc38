//! The KL divergence along one sequence of positions.

use super::axis::Axis;
use super::chart::{Chart, Mark};
use crate::check::logits::Position;
use crate::error::Result;
use crate::heatmap::palette::Ink;
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::tensor::{Tensor, Tile};

/// No chart is wider than this many dots, so more positions share a point, which shows their highest.
const MOST_POINTS: usize = 2048;

/// `kl` has one long axis, and NaN where a position is masked. `worst` says where the likeliest entry changed.
pub(crate) fn kl_line(kl: &Tensor, worst: &[Position], progress: &Progress) -> Result<Chart> {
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
    let mut chart = Chart::new("KL by position", Axis::Indices { start: 0, end: len }, y);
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
