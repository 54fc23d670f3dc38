//! Scans that find where the cursor goes next.

use std::ops::Range;

use crate::analysis::{Metric, next_match, worst};
use crate::check::JudgedPair;
use crate::scan::{Search, locate};
use crate::tensor::{Tile, ravel, unravel};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::questions::Task;

/// The searches that go once around the tensor from `here`, in the direction of `step`, for one element each.
fn around(here: usize, len: usize, step: isize) -> [Search; 2] {
    let backward = step < 0;
    let ranges = if backward { [0..here, here..len] } else { [here + 1..len, 0..here + 1] };
    ranges.map(|within| Search { within, backward, limit: 1 })
}

impl App {
    /// The pair under the current thresholds. Its counts may be stale, which searches do not mind.
    fn searchable(&self) -> Option<JudgedPair> {
        let judged = self.judged().filter(|_| self.has_cursor())?;
        Some(JudgedPair { criteria: self.criteria()?, ..judged.clone() })
    }

    /// Settles on the element of `tile` that is furthest past its bound, or if all match, that differs most.
    fn seek_worst_in(&mut self, tile: Option<Tile>) {
        self.task = self.searchable().zip(tile.filter(|tile| tile.len() > 1)).map(|(judged, tile)| {
            Task::new(move |progress| {
                let mut found = worst(&judged, tile.clone(), Metric::PastBound, 1, progress)?;
                if found.first().is_some_and(|found| !found.fails) {
                    found = worst(&judged, tile.clone(), Metric::Absolute, 1, progress)?;
                }
                Ok(found.into_iter().map(|found| Action::Settle(found.index)).collect())
            })
        });
    }

    /// A pixel shows its worst element, so the cursor goes to that one.
    pub fn seek_worst_in_pixel(&mut self) {
        if let Some(frame) = self.frame().filter(|_| self.argmax_axis().is_none()) {
            self.seek_worst_in(frame.grid.tile_around(&self.viewport.cursor));
        }
    }

    pub fn seek_worst_along(&mut self, axis: usize, indices: Range<usize>) {
        if !self.has_cursor() {
            return;
        }
        let mut tile = Tile::whole(&self.viewport.shape);
        tile.origin[axis] = indices.start;
        tile.extent[axis] = indices.len();
        self.seek_worst_in(Some(tile));
    }

    pub fn go_to_worst(&mut self, go: fn(Vec<usize>) -> Action) {
        self.task = self.searchable().map(|judged| {
            Task::new(move |progress| {
                let whole = Tile::whole(judged.pair.shape());
                Ok(vec![match worst(&judged, whole, Metric::PastBound, 1, progress)?.pop() {
                    Some(found) => go(found.index),
                    None => Action::Tell("The two sides are equal.".into()),
                }])
            })
        });
    }

    /// Steps that pile up while one search runs are taken together by the next.
    pub fn start_stepping(&mut self) {
        if self.task.is_some() || self.pending_steps == 0 {
            return;
        }
        let steps = std::mem::take(&mut self.pending_steps);
        let Some(judged) = self.searchable() else { return };
        let here = ravel(&self.viewport.cursor, judged.pair.shape());
        self.task = Some(Task::new(move |progress| {
            let mut found = Vec::new();
            for mut search in around(here, judged.pair.len(), steps) {
                search.limit = steps.unsigned_abs() - found.len();
                if search.limit > 0 {
                    let bounds = judged.bounds.as_ref();
                    found.extend(locate(&judged.pair, &judged.criteria, bounds, &search, progress)?);
                }
            }
            Ok(vec![match found.last() {
                Some(point) => Action::Go(unravel(point.offset, judged.pair.shape())),
                None => Action::Tell("Nothing mismatches.".into()),
            }])
        }));
    }

    pub fn step_match(&mut self, step: isize) {
        let Some(judged) = self.searchable() else { return };
        let here = ravel(&self.viewport.cursor, judged.pair.shape());
        self.task = Some(Task::new(move |progress| {
            for search in around(here, judged.pair.len(), step) {
                if let Some(offset) = next_match(&judged, &search, progress)? {
                    return Ok(vec![Action::Go(unravel(offset, judged.pair.shape()))]);
                }
            }
            Ok(vec![Action::Tell("Nothing matches.".into())])
        }));
    }
}
