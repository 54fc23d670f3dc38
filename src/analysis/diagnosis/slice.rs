//! Mismatches confined to a few batches, heads, channels, rows or columns.

use super::zone::{Axis, MOST, confirm};
use super::{Case, Finding};
use crate::error::Result;
use crate::text::joined;

const MOST_INDICES: usize = 8;

/// A few indices of an axis, or one band of them.
struct Confinement {
    axis: Axis,
    indices: Vec<usize>,
    is_band: bool,
}

impl Confinement {
    fn of(axis: Axis, places: &[usize]) -> Option<Self> {
        let groups: Vec<_> = places.chunk_by(|left, right| left == right).collect();
        let top = groups.iter().map(|group| group.len()).max()?;
        let hot = groups.iter().filter(|group| 20 * group.len() > top);
        let (indices, held): (Vec<_>, Vec<_>) = hot.map(|group| (group[0], group.len())).unzip();
        let held: usize = held.iter().sum();
        let width = indices[indices.len() - 1] - indices[0] + 1;
        let is_band = indices.len() > 2 && (width == indices.len() || indices.len() > MOST_INDICES);
        let confinement = Self { axis, indices, is_band };
        let (portion, choices) = (confinement.portion(), if is_band { 2 } else { confinement.indices.len() });
        // Against the number of ways in which so many indices could have been chosen.
        let surprise = held as f64 * -portion.ln() - choices as f64 * (axis.len as f64).ln();
        (held as f64 >= MOST * places.len() as f64 && portion <= 0.5 && held >= 4 * choices && surprise > 6.0)
            .then_some(confinement)
    }

    fn span(&self) -> std::ops::RangeInclusive<usize> {
        self.indices[0]..=self.indices[self.indices.len() - 1]
    }

    fn portion(&self) -> f64 {
        (if self.is_band { self.span().end() - self.span().start() + 1 } else { self.indices.len() }) as f64
            / self.axis.len as f64
    }

    fn holds(&self, offset: usize) -> bool {
        let place = self.axis.place(offset);
        if self.is_band { self.span().contains(&place) } else { self.indices.contains(&place) }
    }

    fn name(&self) -> String {
        let indices = if self.is_band {
            format!("{} to {}", self.span().start(), self.span().end())
        } else {
            joined(&self.indices, ", ")
        };
        self.axis.name(&indices, self.indices.len() > 1)
    }
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let mut found: Vec<_> =
        Axis::long(case.shape()).filter_map(|axis| Confinement::of(axis, &axis.places(case))).collect();
    found.reverse();
    let Some(first) = found.first() else { return Ok(None) };
    let place = format!("in {}", joined(found.iter().map(Confinement::name), " and "));
    let (portion, holds) = (found.iter().map(Confinement::portion).product(), |offset| {
        found.iter().all(|each| each.holds(offset))
    });
    Ok(confirm(case, portion, holds, &place)?.map(|finding| Finding {
        next: "Check what that slice alone uses: its stride, weights, scale or thread.".into(),
        axis: first.axis.number,
        ..finding
    }))
}
