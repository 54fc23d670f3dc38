//! Whole rows, columns or other slices that hold another slice's values.

use super::moves::{FOUND, moved};
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{SEVERAL_VALUES, to_choose};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::{Evidence, WINDOW_ROW_LEN, Window};
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{MOST_DRAWN, Move, Picture};
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::joined;

/// Compares the slices of one axis at a few places.
struct Matcher<'a> {
    axis: Axis,
    window: &'a Window,
    /// Offsets in the first slice, beside which some slice is wrong.
    places: Vec<usize>,
}

impl Matcher<'_> {
    /// How far actual's slice `to` is from expected's slice `from`. It gives up beyond `limit`.
    fn distance(&self, to: usize, from: usize, limit: f64) -> f64 {
        let mut sum = 0.0;
        for place in &self.places {
            let actual = self.window.actual[place + to * self.axis.stride];
            // A value that is not compared is NaN, and adds nothing.
            sum += (actual - self.window.expected[place + from * self.axis.stride]).abs().max(0.0);
            if sum >= limit {
                break;
            }
        }
        sum
    }

    /// The other slice of expected that actual's slice `to` holds, if there is one.
    fn source(&self, to: usize) -> Option<usize> {
        let mut limit = FOUND * self.distance(to, to, f64::INFINITY);
        let mut best = None;
        for from in 0..self.axis.len {
            let distance = self.distance(to, from, limit);
            if distance < limit {
                (best, limit) = (Some(from), distance);
            }
        }
        best
    }
}

fn picture(moves: &[(usize, usize)], axis: Axis, shape: &[usize]) -> Picture {
    let Some(number) = axis.number().filter(|&number| Axis::of(shape, number) == axis) else {
        return Picture::Map;
    };
    let slice = |place| {
        let mut tile = Tile::whole(shape);
        (tile.origin[number], tile.extent[number]) = (place, 1);
        tile
    };
    Picture::Moves(
        moves.iter().take(MOST_DRAWN).map(|&(to, from)| Move { from: slice(from), to: slice(to) }).collect(),
    )
}

fn along(axis: Axis, evidence: &Evidence, focus: &Focus) -> Result<Option<Correction>> {
    let window = evidence.window()?;
    let mut places: Vec<_> =
        focus.wrong.iter().map(|point| point.offset - axis.place(point.offset) * axis.stride).collect();
    places.sort_unstable();
    places.dedup();
    // A slice of one or two values matches another by chance.
    if places.len() <= 2 {
        return Ok(None);
    }
    let matcher = Matcher { axis, window: &window, places };
    let trials = focus.wrong.iter().step_by(focus.wrong.len().div_ceil(SEVERAL_VALUES));
    if 4 * trials.clone().filter_map(|point| matcher.source(axis.place(point.offset))).count()
        < trials.count()
    {
        return Ok(None);
    }
    let sources: Vec<_> = (0..axis.len).map(|to| matcher.source(to)).collect();
    let moves: Vec<_> = sources.iter().enumerate().filter_map(|(to, from)| Some((to, (*from)?))).collect();

    let pair = evidence.pair();
    let examples = moves
        .iter()
        .take(3)
        .map(|&(to, from)| format!("{} matches {}", axis.name_one(pair, to), axis.name_one(pair, from)));
    let detail = format!("From actual to expected, {}.", joined(examples, ", "));
    let claim = match moves[..] {
        [(_, first), _, ..] if moves.iter().all(|&(_, from)| from == first) => {
            format!("expected with {} repeated", axis.name_one(pair, first))
        }
        _ => format!("expected, rearranged along {}", axis.name(pair)),
    };
    let next = "Check the index along that axis: its stride, an interleaving or a gather, and then a copy onto itself.";
    let source = move |offset: usize| {
        let to = axis.place(offset);
        Some(offset - to * axis.stride + sources[to]? * axis.stride)
    };
    let correction = moved(FindingKind::Moved, &claim, next, evidence, source)?.with_detail(detail);
    let choice_bits = moves.len() as f64 * to_choose(axis.len);
    Ok(Some(correction.choosing(choice_bits).shown_by(picture(&moves, axis, pair.shape()), axis.number())))
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let mut found = Vec::new();
    if evidence.is_whole() && focus.has_large_errors(evidence) {
        let shape = evidence.shape();
        // Every slice is compared with every other.
        for axis in
            Axis::long(shape).into_iter().chain(Axis::merged(shape)).filter(|axis| axis.len <= WINDOW_ROW_LEN)
        {
            found.extend(along(axis, evidence, focus)?);
        }
    }
    Ok(found)
}
