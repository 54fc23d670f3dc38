//! Clicks, drags and the wheel, against the hotspots of the last frame.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::analysis::round_values::{RoundValues, stops};
use crate::rule::Threshold;
use crate::tui::action::{Action, View};
use crate::tui::app::{App, Mode, Target};

/// The lines of help that a notch of the wheel scrolls.
const WHEEL_LINES: isize = 3;
/// The powers of ten that the plane's rtol runs between.
const PLANE_RTOLS: (i32, i32) = (-7, 0);

/// How far along `len` cells from `start` a cell lies, from 0 to 1.
fn along(at: u16, start: u16, len: u16) -> f64 {
    (f64::from(at.saturating_sub(start)) / f64::from(len.saturating_sub(1).max(1))).min(1.0)
}

/// The stop at a share of the way from the first to the last.
fn stop_at(share: f64, stops: &[f64]) -> f64 {
    stops[(share * (stops.len() - 1) as f64).round() as usize]
}

impl App {
    fn pick_pixel(&mut self, area: Rect, (x, y): (u16, u16)) {
        let Some(frame) = self.frame().filter(|_| self.argmax_axis().is_none()) else { return };
        let pixels = frame.pixels_under([y - area.y, x - area.x].map(usize::from));
        // A cell holds several pixels. One that mismatches is the one that was aimed at.
        let overlay = self.known.details.overlay().map(|(overlay, _)| &overlay.mismatches);
        let fails =
            |pixel: &&usize| overlay.and_then(|counts| counts.get(**pixel)).is_some_and(|&count| count > 0);
        if let Some(&pixel) = pixels.iter().find(fails).or(pixels.first()) {
            self.place_cursor(frame.grid.tile_of(pixel).origin);
            self.seek_worst_in_pixel();
        }
    }

    fn slide(&mut self, area: Rect, target: &Target, (x, y): (u16, u16)) {
        let across = along(x, area.x, area.width);
        match (target, self.criteria()) {
            (&Target::Slider(threshold), Some(criteria)) => {
                self.set_threshold(
                    threshold,
                    Some(stop_at(across, &self.slider_stops(threshold, &criteria))),
                );
            }
            (&Target::Plane(axis), Some(_)) => {
                let up = 1.0 - along(y, area.y, area.height);
                let atol = if up == 0.0 { 0.0 } else { RoundValues::REAL.ceiling(axis.value(up)) };
                let rtols: Vec<_> = [0.0].into_iter().chain(stops(PLANE_RTOLS.0, PLANE_RTOLS.1)).collect();
                self.set_threshold(Threshold::Atol, Some(atol));
                self.set_threshold(Threshold::Rtol, Some(stop_at(across, &rtols)));
            }
            (&Target::Profile(row), _) if self.view == View::Axes => {
                self.select_row(row);
                self.move_along_profile(|_, bins| (across * bins as f64) as usize);
            }
            _ => {}
        }
    }

    /// Pans by as many whole pixels as the mouse has covered, and returns whether that was any.
    fn drag_map(&mut self, from: (u16, u16), to: (u16, u16)) -> bool {
        let Some(frame) = self.frame() else { return false };
        let cells = [from.1 as isize - to.1 as isize, from.0 as isize - to.0 as isize];
        let pixels =
            |side: usize| frame.place_at(side, cells[side].unsigned_abs() * frame.cell[side]) as isize;
        let by = [0, 1].map(|side| pixels(side) * cells[side].signum());
        self.pan(by);
        by != [0, 0]
    }

    fn click(&mut self, area: Rect, target: Target, at: (u16, u16)) {
        self.notice = None;
        self.drag = Some((area, target.clone(), at));
        match target {
            Target::Action(Action::SelectRow(row)) if row == self.selected_row() => self.open(),
            Target::Action(action) => self.update(action),
            Target::Map => self.pick_pixel(area, at),
            _ => self.slide(area, &target, at),
        }
    }

    pub(super) fn point(&mut self, mouse: MouseEvent) {
        let at = (mouse.column, mouse.row);
        let under = self.hotspots.iter().rfind(|(area, _)| area.contains(Position::from(at))).cloned();
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => 1,
            MouseEventKind::ScrollDown => -1,
            _ => 0,
        };
        match (mouse.kind, under, &self.mode) {
            (_, _, &Mode::Help(scroll)) if wheel != 0 => self.scroll_help(scroll, -WHEEL_LINES * wheel),
            (MouseEventKind::Down(_), _, Mode::Help(_) | Mode::Popup(..)) => self.mode = Mode::Normal,
            (MouseEventKind::Down(MouseButton::Left), Some((area, target)), _) => {
                self.click(area, target, at)
            }
            (MouseEventKind::Drag(MouseButton::Left), ..) => match self.drag.clone() {
                Some((area, Target::Map, from)) if self.drag_map(from, at) => {
                    self.drag = Some((area, Target::Map, at))
                }
                Some((area, target, _)) => self.slide(area, &target, at),
                None => {}
            },
            (MouseEventKind::Up(_), ..) => self.drag = None,
            _ if wheel == 0 => {}
            (_, Some((area, Target::Map)), _) => {
                self.pick_pixel(area, at);
                self.zoom(wheel);
            }
            (_, Some((_, Target::Slider(threshold))), _) => self.adjust(threshold, wheel),
            _ if self.view != View::Map => self.move_by([-wheel, 0], 1),
            _ => {}
        }
    }
}
