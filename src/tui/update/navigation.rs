//! Moving about a map.

use super::task;
use crate::analysis::{Metric, worst};
use crate::check::JudgedPair;
use crate::load::Point;
use crate::scan::{Search, locate};
use crate::tensor::{Tile, ravel, unravel};
use crate::text::bracketed;
use crate::tui::action::{Action, View};
use crate::tui::app::App;

impl App {
    /// The shape, if it has elements to stand on.
    fn walkable_shape(&self) -> Option<Vec<usize>> {
        self.shape.clone().filter(|shape| {
            !shape.contains(&0) && self.judged().is_some_and(|judged| judged.pair.shape() == shape)
        })
    }

    /// The pair under the thresholds of now. Its counts may be stale, which searches do not mind.
    fn searchable(&self) -> Option<JudgedPair> {
        self.walkable_shape()?;
        Some(JudgedPair { criteria: self.criteria()?, ..self.judged()?.clone() })
    }

    pub(super) fn show(&mut self, view: View) {
        (self.view, self.came_from) = (view, None);
        self.rows[View::Rules as usize] = self.rule_row();
        self.keep_cursor_in_view(false);
    }

    pub(super) fn keep_cursor_in_view(&mut self, centre: bool) {
        if let Some(shape) = self.walkable_shape() {
            self.viewport.follow(&shape, self.map_room(), centre);
        }
    }

    /// A pixel shows its worst element, so the cursor goes to that one.
    pub(super) fn seek_worst_in_pixel(&mut self) {
        let Some((judged, frame)) =
            self.searchable().zip(self.frame()).filter(|_| self.argmax_axis().is_none())
        else {
            return;
        };
        let tile = frame.grid.pixel_of(&self.viewport.cursor).map(|pixel| frame.grid.tile_of(pixel));
        self.task = tile.filter(|tile| tile.len() > 1).map(|tile| {
            task(move |progress| {
                let mut found = worst(&judged, tile.clone(), Metric::PastBound, 1, progress)?;
                if found.first().is_some_and(|found| !found.fails) {
                    found = worst(&judged, tile.clone(), Metric::Absolute, 1, progress)?;
                }
                Ok(found.into_iter().map(|found| Action::Settle(found.index)).collect())
            })
        });
    }

    pub(super) fn move_cursor(&mut self, by: [isize; 2], scrolling: bool) {
        if let Some(shape) = self.walkable_shape() {
            self.cursor_is_unmoved = false;
            self.viewport.step(&shape, self.map_room(), by, scrolling);
            self.seek_worst_in_pixel();
        }
    }

    pub(super) fn zoom(&mut self, step: isize) {
        let Some(shape) = self.walkable_shape() else { return };
        let deepest = self.viewport.deepest_zoom(&shape, self.map_room());
        self.viewport.zoom = self.viewport.zoom.min(deepest).saturating_add_signed(step).min(deepest);
        self.keep_cursor_in_view(true);
    }

    /// Returns whether the tensor has that index.
    pub(super) fn place_cursor(&mut self, index: Vec<usize>) -> bool {
        let inside = |shape: Vec<usize>| {
            index.len() == shape.len() && index.iter().zip(shape).all(|(&place, len)| place < len)
        };
        let fits = self.walkable_shape().is_some_and(inside);
        if fits {
            let is_shown = self.frame().is_some_and(|frame| {
                frame.grid.window.origin.len() == index.len() && frame.grid.pixel_of(&index).is_some()
            });
            (self.viewport.cursor, self.cursor_is_unmoved) = (index, false);
            self.keep_cursor_in_view(!is_shown);
        }
        fits
    }

    pub(super) fn go(&mut self, index: Vec<usize>) {
        let Some(shape) = self.walkable_shape() else { return };
        let index = match index[..] {
            [offset] if offset < shape.iter().product() => unravel(offset, &shape),
            _ => index,
        };
        self.task = None;
        if !self.place_cursor(index.clone()) {
            self.update(Action::Complain(format!(
                "{} is not an index of the shape {}",
                bracketed(&index),
                bracketed(&shape)
            )));
        } else if !matches!(self.view, View::Map | View::Flips) {
            (self.came_from, self.view) = (Some(self.view), View::Map);
        }
    }

    pub(super) fn step_mismatch(&mut self, step: isize) {
        match self.view {
            View::Tensors => self.step_tensor(step, true),
            View::Flips if self.usable_derivation().is_some() => {
                self.select_row(self.selected_row().saturating_add_signed(step))
            }
            _ => self.pending_steps += step,
        }
    }

    /// Steps that pile up while one search runs are taken together by the next.
    pub(in crate::tui) fn start_stepping(&mut self) {
        if self.task.is_some() || self.pending_steps == 0 {
            return;
        }
        let steps = std::mem::take(&mut self.pending_steps);
        let Some(judged) = self.searchable() else { return };
        let (here, len, backward) =
            (ravel(&self.viewport.cursor, judged.pair.shape()), judged.pair.len(), steps < 0);
        self.task = Some(task(move |progress| {
            let (mut found, wanted) = (Vec::new(), steps.unsigned_abs());
            for within in if backward { [0..here, here..len] } else { [here + 1..len, 0..here + 1] } {
                if found.len() < wanted {
                    let search = Search { within, backward, limit: wanted - found.len() };
                    found.extend(locate(
                        &judged.pair,
                        &judged.criteria,
                        judged.bounds.as_ref(),
                        &search,
                        progress,
                    )?);
                }
            }
            let go = |point: &Point| Action::Go(unravel(point.offset, judged.pair.shape()));
            Ok(vec![found.last().map_or(Action::Tell("Nothing mismatches.".into()), go)])
        }));
    }

    pub(in crate::tui) fn go_to_worst(&mut self, go: fn(Vec<usize>) -> Action) {
        self.task = self.searchable().map(|judged| {
            task(move |progress| {
                let found =
                    worst(&judged, Tile::whole(judged.pair.shape()), Metric::PastBound, 1, progress)?.pop();
                Ok(vec![
                    found.map_or(Action::Tell("The two sides are equal.".into()), |found| go(found.index)),
                ])
            })
        });
    }

    /// Shows `axis` on a side. If the other side had it, the two swap.
    pub(super) fn put_axis(&mut self, side: usize, axis: usize) {
        let axes = &mut self.viewport.axes;
        if axes[1 - side] == Some(axis) {
            axes[1 - side] = axes[side];
        }
        axes[side] = Some(axis);
        self.zoom(isize::MIN);
    }

    pub(super) fn step_axis(&mut self, side: usize) {
        let (Some(shape), [Some(_), Some(_)]) = (self.walkable_shape(), self.viewport.axes) else {
            return self.update(Action::Tell("This tensor has no other axis to show.".into()));
        };
        let now = self.viewport.axes[side].unwrap_or(0);
        let others = (1..shape.len()).map(|step| (now + step) % shape.len()).filter(|&axis| shape[axis] > 1);
        let free = others.clone().find(|&axis| !self.viewport.axes.contains(&Some(axis)));
        free.or(others.clone().next()).into_iter().for_each(|axis| self.put_axis(side, axis));
    }

    /// Runs through every slice of the other axes in order, with the pooled view between the last and the first.
    pub(super) fn step_slice(&mut self, step: isize) {
        let Some(shape) = self.walkable_shape() else { return };
        let others: Vec<_> =
            (0..shape.len()).filter(|&axis| !self.viewport.axes.contains(&Some(axis))).collect();
        let [lens, places] = [&shape, &self.viewport.cursor]
            .map(|all| others.iter().map(|&axis| all[axis]).collect::<Vec<_>>());
        let count: usize = lens.iter().product();
        if count == 1 {
            return self.update(Action::Tell("This tensor has only one slice.".into()));
        }
        let next =
            super::cycled(if self.viewport.sliced { ravel(&places, &lens) } else { count }, step, count + 1);
        self.viewport.sliced = next < count;
        if self.viewport.sliced {
            others
                .into_iter()
                .zip(unravel(next, &lens))
                .for_each(|(axis, place)| self.viewport.cursor[axis] = place);
        }
        self.seek_worst_in_pixel();
    }
}
