//! Clicks, drags and the wheel, against the hotspots of the last frame.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::analysis::round_values::RoundValues;
use crate::rule::Threshold;
use crate::tui::action::{Action, View};
use crate::tui::app::{App, Drag, Mode, Target};
use crate::tui::stops::Decades;

/// The lines of help that a notch of the wheel scrolls.
const WHEEL_LINES: isize = 3;
/// The powers of ten that the plane's rtol runs between.
const PLANE_RTOLS: Decades = Decades { low: -7, high: 0 };

/// How far along `len` cells from `start` a cell lies, from 0 to 1.
fn along(at: u16, start: u16, len: u16) -> f64 {
    (f64::from(at.saturating_sub(start)) / f64::from(len.saturating_sub(1).max(1))).min(1.0)
}

/// The stop at a share of the way from the first to the last.
fn stop_at(share: f64, stops: &[f64]) -> f64 {
    stops[(share * (stops.len() - 1) as f64).round() as usize]
}

impl App {
    fn pick_pixel(&mut self, area: Rect, Position { x, y }: Position) {
        let Some(frame) = self.frame().filter(|_| self.argmax_axis().is_none()) else { return };
        let pixels = frame.pixels_under([y - area.y, x - area.x].map(usize::from));
        // A cell holds several pixels. One that mismatches is the one that was aimed at.
        let overlay = self.details.overlay().map(|(overlay, _)| &overlay.mismatches);
        let fails =
            |pixel: &&usize| overlay.and_then(|counts| counts.get(**pixel)).is_some_and(|&count| count > 0);
        if let Some(&pixel) = pixels.iter().find(fails).or(pixels.first()) {
            self.place_cursor(frame.grid.tile_of(pixel).origin);
            self.seek_worst_in_pixel();
        }
    }

    fn slide(&mut self, area: Rect, target: &Target, Position { x, y }: Position) {
        let across = along(x, area.x, area.width);
        match (target, self.criteria()) {
            (&Target::Slider(threshold), Some(criteria)) => {
                let value = stop_at(across, &self.slider_stops(threshold, &criteria));
                self.set_threshold(threshold, Some(value));
            }
            (&Target::Plane(axis), Some(_)) => {
                let up = 1.0 - along(y, area.y, area.height);
                let atol = if up == 0.0 { 0.0 } else { RoundValues::REAL.ceiling(axis.value(up)) };
                self.set_threshold(Threshold::Atol, Some(atol));
                self.set_threshold(Threshold::Rtol, Some(stop_at(across, &PLANE_RTOLS.stops())));
            }
            (&Target::AlongRow(row), _) => self.update(Action::PointAlongRow(row, across)),
            _ => {}
        }
    }

    /// Pans by as many whole pixels as the mouse has covered, and returns whether that was any.
    fn drag_map(&mut self, from: Position, to: Position) -> bool {
        let Some(frame) = self.frame() else { return false };
        let cells = [from.y as isize - to.y as isize, from.x as isize - to.x as isize];
        let pixels =
            |side: usize| frame.place_at(side, cells[side].unsigned_abs() * frame.cell[side]) as isize;
        let by = [0, 1].map(|side| pixels(side) * cells[side].signum());
        self.pan(by);
        by != [0, 0]
    }

    fn click(&mut self, area: Rect, target: Target, at: Position) {
        self.notice = None;
        self.drag = Some(Drag { area, target: target.clone(), from: at });
        match target {
            Target::Action(Action::SelectRow(row)) if row == self.selected_row() => self.update(Action::Open),
            Target::Action(action) => self.update(action),
            Target::Map => self.pick_pixel(area, at),
            _ => self.slide(area, &target, at),
        }
    }

    fn drag_to(&mut self, at: Position) {
        let Some(drag) = self.drag.clone() else { return };
        if drag.target != Target::Map {
            self.slide(drag.area, &drag.target, at);
        } else if self.drag_map(drag.from, at) {
            self.drag = Some(Drag { from: at, ..drag });
        }
    }

    /// A `notch` is 1 for up and -1 for down.
    fn turn_wheel(&mut self, notch: isize, at: Position) {
        if let Mode::Help | Mode::AllKeys(_) = self.mode {
            return self.scroll_help(-WHEEL_LINES * notch);
        }
        match self.hotspot_at(at) {
            Some((area, Target::Map)) => {
                self.pick_pixel(area, at);
                self.zoom(notch);
            }
            Some((_, Target::Slider(threshold))) => self.adjust(threshold, notch),
            _ if self.view != View::Map => self.update(Action::Move([-notch, 0])),
            _ => {}
        }
    }

    /// Of several, the one that was drawn last.
    fn hotspot_at(&self, at: Position) -> Option<(Rect, Target)> {
        self.hotspots.iter().rfind(|(area, _)| area.contains(at)).cloned()
    }

    pub fn use_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let is_covered = matches!(self.mode, Mode::Help | Mode::AllKeys(_) | Mode::Popup(..));
        match mouse.kind {
            MouseEventKind::Down(_) if is_covered => self.mode = Mode::Normal,
            MouseEventKind::Down(MouseButton::Left) => {
                if let Some((area, target)) = self.hotspot_at(at) {
                    self.click(area, target, at);
                }
            }
            MouseEventKind::Drag(MouseButton::Left) => self.drag_to(at),
            MouseEventKind::Up(_) => self.drag = None,
            MouseEventKind::ScrollUp => self.turn_wheel(1, at),
            MouseEventKind::ScrollDown => self.turn_wheel(-1, at),
            _ => {}
        }
    }
}
