//! Mismatches from a tile boundary to the end of an axis, or along a border.

use super::zone::{Axis, MOST, confirm, spread_over};
use super::{Case, Finding};
use crate::analysis::sample::share;
use crate::error::Result;

const WIDEST_BORDER: usize = 4;

/// The start of the tail and the tile that ends before it.
fn boundary(axis: Axis, places: &[usize]) -> Option<(usize, usize)> {
    let early = *places.get((places.len() as f64 * (1.0 - MOST)) as usize)?;
    let starts = (2..usize::BITS - 1).rev().map(|shift| (early >> shift << shift, 1 << shift));
    starts.filter(|&(start, _)| start > 0).find(|&(start, tile)| {
        let len = axis.len - start;
        let inside = places.iter().filter_map(|place| place.checked_sub(start));
        let reaches_both_ends = inside.clone().next().is_some_and(|first| first <= len / 16)
            && places[places.len() - 1] + len / 16 + 1 >= axis.len;
        (len < tile || tile >= 8 && len <= start) && reaches_both_ends && spread_over(inside, len)
    })
}

fn border(case: &Case) -> Result<Option<Finding>> {
    let axes: Vec<_> = Axis::long(case.shape()).collect();
    for (pair, width) in axes.windows(2).flat_map(|pair| (1..=WIDEST_BORDER).map(move |width| (pair, width)))
    {
        let sides = |offset: usize| {
            let [columns, rows] = [0, 1].map(|at| (pair[at].place(offset), pair[at].len));
            [columns.0 < width, columns.0 + width >= columns.1, rows.0 < width, rows.0 + width >= rows.1]
        };
        // Corners belong to two sides, so they vouch for neither.
        let alone = |offset, side: usize| sides(offset) == std::array::from_fn(|other| other == side);
        let length = |side: usize| pair[1 - side / 2].len as f64 / (pair[0].len + pair[1].len) as f64;
        let hit = [0, 1, 2, 3]
            .map(|side| share(&case.marks, |mark| alone(mark.offset, side)) >= 0.1 * length(side));
        let interior = [0, 1].map(|at| {
            1.0 - (width * (usize::from(hit[2 * at]) + usize::from(hit[2 * at + 1]))) as f64
                / pair[at].len as f64
        });
        let holds = |offset| sides(offset).into_iter().zip(hit).any(|(on, hit)| on && hit);
        if hit.iter().filter(|&&hit| hit).count() >= 2 && interior.iter().all(|&share| share > 0.5) {
            let place = format!(
                "along the border of axes {} and {}, {width} wide",
                pair[1].number.unwrap_or(0),
                pair[0].number.unwrap_or(0)
            );
            if let Some(finding) = confirm(case, 1.0 - interior[0] * interior[1], holds, &place)? {
                return Ok(Some(Finding {
                    next: "Check the padding, and the bounds at the edges.".into(),
                    ..finding
                }));
            }
        }
    }
    Ok(None)
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    for axis in Axis::long_and_flat(case.shape()) {
        let Some((start, tile)) = boundary(axis, &axis.places(case)) else { continue };
        let (len, last) = (axis.len - start, axis.len - 1);
        // A tail of whole slices is the business of their own axis.
        if axis.number.is_none()
            && (len >= tile || Axis::long(case.shape()).next().is_some_and(|row| len.is_multiple_of(row.len)))
        {
            continue;
        }
        let range = if len == 1 {
            axis.name(&start.to_string(), false)
        } else {
            axis.name(&format!("{start} to {last}"), true)
        };
        let (place, next) = match len < tile {
            true => (format!("in {range}, after the last full tile of {tile}"), "Check the remainder loop."),
            false => (
                format!("in {range}, from a boundary of tiles of {tile} to the end"),
                "Check the bounds of the loop over tiles.",
            ),
        };
        if let Some(finding) =
            confirm(case, len as f64 / axis.len as f64, |offset| axis.place(offset) >= start, &place)?
        {
            return Ok(Some(Finding { next: next.into(), axis: axis.number, ..finding }));
        }
    }
    border(case)
}
