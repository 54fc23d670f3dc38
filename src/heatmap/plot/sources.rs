//! Values that were moved along one axis: the index that each came from, against the one that it landed at.

use super::axis::Axis;
use super::chart::{Chart, Mark};
use crate::analysis::diagnosis::Move;
use crate::heatmap::labels::axis_label;
use crate::heatmap::palette::Ink;
use crate::load::Pair;

/// `None` unless all of `moves` go along one axis.
pub(crate) fn sources_chart(pair: &Pair, moves: &[Move]) -> Option<Chart> {
    let is_moved_along =
        |&axis: &usize| moves.iter().any(|each| each.from.origin.get(axis) != each.to.origin.get(axis));
    let [axis] = (0..pair.shape().len()).filter(is_moved_along).collect::<Vec<_>>()[..] else { return None };
    let spans: Vec<_> = moves.iter().map(|each| [each.to.range(axis), each.from.range(axis)]).collect();
    let start = spans.iter().flatten().map(|span| span.start).min()?;
    let end = spans.iter().flatten().map(|span| span.end).max()?;
    let indices = Axis::Indices { start, end };
    let name = axis_label(pair, axis);

    let mut chart = Chart::new(format!("Where values came from along {name}"), indices, indices);
    chart.keys = vec![(Ink::Failing, "expected's index, by actual's"), (Ink::Guide, "in place")];
    chart.marks.push((Mark::Line([start as f64; 2], [end as f64; 2]), Ink::Guide));
    for [to, from] in spans {
        // Each is a level stroke across the index that it landed at, so that a single one shows.
        let first = [to.start as f64, from.start as f64 + 0.5];
        let last = [to.end as f64, from.end as f64 - 0.5];
        chart.marks.push((Mark::Line(first, last), Ink::Failing));
    }
    Some(chart)
}
