//! Applies messages and actions to the state. It never waits for a scan.

mod export;
mod lists;
mod mouse;
mod navigation;
mod suggestions;
pub(super) mod thresholds;

use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind};
use tui_input::backend::crossterm::EventHandler;

use super::action::{Action, Prompt, View};
use super::app::{App, Mode};
use super::events::Message;
use super::questions::Task;
use super::scheduler::Same;
use super::{command, keys};
use crate::error::Result;
use crate::heatmap::picture::Marking;
use crate::progress::Progress;
use crate::rule::Threshold;

fn task(work: impl Fn(&Progress) -> Result<Vec<Action>> + Send + Sync + 'static) -> Task {
    Task { work: Same(Arc::new(work)) }
}

/// `place + step`, wrapping around within `len`.
fn cycled(place: usize, step: isize, len: usize) -> usize {
    (place as isize + step).rem_euclid(len.max(1) as isize) as usize
}

impl App {
    pub(super) fn receive(&mut self, message: Message) {
        match message {
            Message::Terminal(Event::Key(key)) if key.kind != KeyEventKind::Release => self.press(key),
            Message::Terminal(Event::Mouse(mouse)) => self.point(mouse),
            Message::Terminal(Event::Resize(columns, rows)) => {
                self.size = (columns, rows);
                self.keep_cursor_in_view(false);
            }
            Message::Terminal(_) | Message::Answered => {}
            Message::InputsChanging => {
                self.inputs_changing = true;
                self.leave_what_if();
            }
            Message::InputsSettled => {
                (self.inputs_changing, self.inputs_version) = (false, self.inputs_version + 1);
                self.update(Action::Tell("Reloaded: an input changed on disk.".into()));
            }
            Message::Suspend => self.update(Action::Suspend),
            Message::Terminate(code) => self.exit = Some(Ok(code)),
        }
        self.refresh();
    }

    fn press(&mut self, key: KeyEvent) {
        self.notice = None;
        if let Some(action) = keys::control_action(key) {
            return self.update(action);
        }
        let action = keys::action_for(key, self.view);
        match (std::mem::take(&mut self.mode), key.code, action) {
            (Mode::Typing(Prompt::Filter, _), KeyCode::Esc, _) => self.set_filter(""),
            (Mode::Typing(Prompt::Command, input), KeyCode::Enter, _) if !input.value().trim().is_empty() => {
                self.update(
                    command::parse(input.value()).unwrap_or_else(|error| Action::Complain(error.to_string())),
                );
            }
            (Mode::Typing(..), KeyCode::Esc | KeyCode::Enter, _) => {}
            (Mode::Typing(prompt, mut input), ..) => {
                input.handle_event(&Event::Key(key));
                if prompt == Prompt::Filter {
                    self.set_filter(input.value());
                }
                self.mode = Mode::Typing(prompt, input);
            }
            (Mode::Help(scroll), _, Some(Action::Move([by, _]))) => self.scroll_help(scroll, by),
            (Mode::Help(scroll), _, Some(Action::Page([by, _]))) => self.scroll_help(scroll, 10 * by),
            (Mode::Help(_) | Mode::Popup(..), KeyCode::Enter, _)
            | (Mode::Help(_) | Mode::Popup(..), _, Some(Action::Back | Action::Help)) => {}
            (.., action) => action.into_iter().for_each(|action| self.update(action)),
        }
    }

    fn scroll_help(&mut self, scroll: usize, by: isize) {
        self.mode = Mode::Help(scroll.saturating_add_signed(by).min(super::draw::help_overflow(self.size)));
    }

    fn back(&mut self) {
        if self.what_if.is_some() {
            self.leave_what_if();
        } else if self.view == View::Tensors && !self.filter.is_empty() {
            self.set_filter("");
        } else if let Some(view) = self.came_from.take() {
            self.view = view;
        } else if self.known.loaded.latest().is_some_and(|loaded| loaded.names.len() > 1) {
            self.view = View::Tensors;
        }
    }

    pub(super) fn update(&mut self, action: Action) {
        match action {
            Action::Quit => self.exit = Some(Ok(0)),
            Action::Suspend => self.wants_suspend = true,
            Action::Help => self.mode = Mode::Help(0),
            Action::Back => self.back(),
            Action::Type(Prompt::Command) => self.mode = Mode::Typing(Prompt::Command, Default::default()),
            Action::Type(Prompt::Filter) => {
                (self.view, self.mode) =
                    (View::Tensors, Mode::Typing(Prompt::Filter, self.filter.as_str().into()));
            }
            Action::Show(view) => self.show(view),
            Action::StepView(step) => self.show(View::ALL[cycled(self.view as usize, step, View::ALL.len())]),
            Action::Tell(text) => self.notice = Some((text, false)),
            Action::Complain(text) => self.notice = Some((text, true)),
            Action::Popup(title, paragraphs) => self.mode = Mode::Popup(title, paragraphs),

            Action::Adjust(threshold, step) => self.adjust(threshold, step),
            Action::Set(threshold, value) => self.set_threshold(threshold, value),
            Action::SetRule(rule, preset) => self.set_rule(rule, preset),
            Action::StepRule(step) => self.step_rule(step),
            Action::SetEqualNan(equal) => {
                self.edit(|own| own.equal_nan.is_some(), |own| own.equal_nan = Some(equal))
            }
            Action::Reset => self.policy = Arc::new(self.session.policy.clone()),
            Action::JumpToPassing => self.jump_to_passing(),
            Action::Suggest => self.suggest(),
            Action::Adopt(policy) => self.policy = policy,
            Action::Copy => self.copy(),
            Action::Derive(derivation) => self.derive(derivation),

            Action::Move(by) => self.move_by(by, 1),
            Action::Page(by) => self.move_by(by, 8),
            Action::Zoom(step) => self.zoom(step),
            Action::Fit => self.zoom(isize::MIN),
            Action::Go(index) => self.go(index),
            Action::Settle(index) => _ = self.place_cursor(index),
            Action::StepMismatch(step) => self.step_mismatch(step),
            Action::GoToWorst => self.go_to_worst(Action::Go),
            Action::StepAxis(side) => self.step_axis(side),
            Action::StepSlice(step) => self.step_slice(step),
            Action::ToggleSlicing => self.viewport.sliced ^= true,
            Action::StepMetric => self.metric_pair = cycled(self.metric_pair, 1, self.metric_pairs().len()),
            Action::StepOverlay => {
                self.marking = [Marking::Alone, Marking::Off, Marking::On][self.marking as usize]
            }
            Action::SetTile(tile) => self.tile = tile,

            Action::SelectRow(row) => self.select_row(row),
            Action::Open => self.open(),
            Action::Sort => {
                (self.orders[self.view as usize], self.rows[self.view as usize]) =
                    (self.orders[self.view as usize] + 1, 0)
            }
            Action::WhatIf => self.toggle_what_if(),
            Action::StepTensor(step) => self.step_tensor(step, false),
            Action::StepRun(step) => self.select_run(
                Some(cycled(self.run.map_or(0, |run| run + 1), step, self.run_count() + 1))
                    .and_then(|run| run.checked_sub(1)),
            ),
            Action::SelectRun(run) => self.select_run(run),
            Action::Export(kind, path) => self.export(kind, path),
        }
    }

    fn move_by(&mut self, by: [isize; 2], times: isize) {
        match self.view {
            View::Map => self.move_cursor(by.map(|step| step * times), false),
            View::Tolerance if by[0] != 0 => self.adjust(Threshold::Atol, -by[0] * times.min(3)),
            View::Tolerance => self.adjust(Threshold::Rtol, by[1] * times.min(3)),
            View::Flips if by[0] == 0 => self.move_cursor([0, by[1] * times], false),
            _ => self.select_row(
                self.selected_row()
                    .saturating_add_signed(by[0] * if times > 1 { self.size.1 as isize / 2 } else { 1 }),
            ),
        }
    }
}
