//! Clicks, drags and the wheel, against the hotspots of the last frame.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::analysis::round_values::{RoundValues, stops};
use crate::rule::Threshold;
use crate::tui::action::{Action, View};
use crate::tui::app::{App, Mode, Target};

/// How far along `len` cells from `start` a cell lies, from 0 to 1.
fn along(at: u16, start: u16, len: u16) -> f64 {
    (f64::from(at.saturating_sub(start)) / f64::from(len.saturating_sub(1).max(1))).min(1.0)
}

/// The stop at a share of the way from 0 to `10^high`.
fn stop_at(share: f64, (low, high): (i32, i32)) -> f64 {
    let all: Vec<_> = [0.0].into_iter().chain(stops(low, high)).collect();
    all[(share * (all.len() - 1) as f64).round() as usize]
}

impl App {
    fn pick_pixel(&mut self, area: Rect, (x, y): (u16, u16)) {
        let Some(frame) = self.frame().filter(|_| self.argmax_axis().is_none()) else { return };
        let dot = [2 * usize::from(y - area.y), usize::from(x - area.x)];
        let pixels = [dot, [dot[0] + 1, dot[1]]].map(|dot| frame.pixel_at(dot));
        // A cell holds two pixels. The one that mismatches is the one that was aimed at.
        let overlay = self.known.details.overlay().map(|(overlay, _)| &overlay.mismatches);
        let fails =
            |pixel: &usize| overlay.and_then(|counts| counts.get(*pixel)).is_some_and(|&count| count > 0);
        if let Some(pixel) = pixels.into_iter().flatten().find(fails).or(pixels[0]) {
            self.place_cursor(frame.grid.tile_of(pixel).origin);
            self.seek_worst_in_pixel();
        }
    }

    fn slide(&mut self, area: Rect, target: &Target, (x, y): (u16, u16)) {
        match (target, self.criteria()) {
            (&Target::Slider(threshold), Some(criteria)) => {
                self.set_threshold(
                    threshold,
                    Some(stop_at(along(x, area.x, area.width), self.slider_decades(threshold, &criteria))),
                );
            }
            (&Target::Plane(low, high), Some(_)) => {
                let up = 1.0 - along(y, area.y, area.height);
                self.set_threshold(
                    Threshold::Atol,
                    Some(if up == 0.0 {
                        0.0
                    } else {
                        RoundValues::REAL.ceiling(10_f64.powf(low + up * (high - low)))
                    }),
                );
                self.set_threshold(Threshold::Rtol, Some(stop_at(along(x, area.x, area.width), (-7, 0))));
            }
            _ => {}
        }
    }

    /// Pans by as many whole pixels as the mouse has covered, and returns whether that was any.
    fn pan(&mut self, from: (u16, u16), to: (u16, u16)) -> bool {
        let Some(frame) = self.frame() else { return false };
        let dots = [2 * (from.1 as isize - to.1 as isize), from.0 as isize - to.0 as isize];
        let by =
            [0, 1].map(|side| frame.place_at(side, dots[side].unsigned_abs()) as isize * dots[side].signum());
        self.move_cursor(by, true);
        by != [0, 0]
    }

    pub(super) fn point(&mut self, mouse: MouseEvent) {
        let at = (mouse.column, mouse.row);
        let under = self.hotspots.iter().rfind(|(area, _)| area.contains(Position::from(at))).cloned();
        let wheel = isize::from(mouse.kind == MouseEventKind::ScrollUp)
            - isize::from(mouse.kind == MouseEventKind::ScrollDown);
        match (mouse.kind, under, &self.mode) {
            (_, _, &Mode::Help(scroll)) if wheel != 0 => self.scroll_help(scroll, -3 * wheel),
            (MouseEventKind::Down(_), _, Mode::Help(_) | Mode::Popup(..)) => self.mode = Mode::Normal,
            (MouseEventKind::Down(MouseButton::Left), Some((area, target)), _) => {
                (self.notice, self.drag) = (None, Some((area, target.clone(), at)));
                match target {
                    Target::Action(Action::SelectRow(row)) if row == self.selected_row() => self.open(),
                    Target::Action(action) => self.update(action),
                    Target::Map => self.pick_pixel(area, at),
                    _ => self.slide(area, &target, at),
                }
            }
            (MouseEventKind::Drag(MouseButton::Left), ..) => match self.drag.clone() {
                Some((area, Target::Map, from)) if self.pan(from, at) => {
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
