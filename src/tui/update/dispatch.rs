//! From a message to an action, and from an action to the code that carries it out.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use crate::heatmap::{Marking, Pooling};
use crate::tui::action::{Action, Prompt, View};
use crate::tui::app::{App, Mode, Notice};
use crate::tui::cycle::{advance, place_after};
use crate::tui::draw::help_overflow;
use crate::tui::events::Message;
use crate::tui::{command, keys};

const PAGE_OF_HELP: isize = 10;
/// No command or filter is longer.
const LONGEST_PASTE: usize = 4096;

impl App {
    pub fn receive(&mut self, message: Message) {
        self.event_count += u64::from(matches!(message, Message::Terminal(Event::Key(_) | Event::Mouse(_))));
        match message {
            Message::Terminal(Event::Key(key)) if key.kind != KeyEventKind::Release => self.press(key),
            Message::Terminal(Event::Mouse(mouse)) => self.use_mouse(mouse),
            Message::Terminal(Event::Resize(columns, rows)) => {
                self.size = (columns, rows);
                self.follow_cursor();
            }
            Message::Terminal(Event::Paste(text)) => self.paste(&text),
            Message::Pixels(pixels) => {
                self.pixels = Some(pixels);
                self.follow_cursor();
            }
            Message::NoPixels(refusal) => self.tell(refusal),
            Message::Terminal(_) | Message::Answered => {}
            Message::InputsChanging => {
                self.inputs_changing = true;
                self.leave_what_if();
            }
            Message::InputsSettled => {
                self.inputs_changing = false;
                self.inputs_version += 1;
                self.tell("Reloaded: an input changed on disk.");
            }
            Message::Suspend => self.update(Action::Suspend),
            Message::Terminate(code) => self.exit = Some(Ok(code)),
        }
        self.refresh();
    }

    /// Pasted text is never keys. At a prompt its first line is typed, and waits for Enter.
    fn paste(&mut self, text: &str) {
        let Mode::Typing(prompt, input) = &mut self.mode else {
            return self.tell("Pasted text is ignored here. Press : or / first.");
        };
        let line = text.trim_start().split(['\r', '\n']).next().unwrap_or_default();
        for letter in line.chars().filter(|letter| !letter.is_control()).take(LONGEST_PASTE) {
            input.handle(InputRequest::InsertChar(letter));
        }
        if *prompt == Prompt::Filter {
            let filter = input.value().to_owned();
            self.set_filter(&filter);
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.notice = None;
        if let Some(action) = keys::control_action(key) {
            return self.update(action);
        }
        let action = self.view.action_for(key);
        // A key ends any mode, unless the mode is put back.
        match std::mem::take(&mut self.mode) {
            Mode::Typing(prompt, input) => return self.type_key(prompt, input, key),
            Mode::Normal => {}
            _ if key.code == KeyCode::Enter || matches!(action, Some(Action::Back | Action::Help)) => return,
            Mode::Popup(..) => {}
            help @ (Mode::Help | Mode::AllKeys(_)) => {
                if let Some([down, _]) = action.as_ref().and_then(|action| action.distance(PAGE_OF_HELP)) {
                    self.mode = help;
                    return self.scroll_help(down);
                }
            }
        }
        if let Some(action) = action {
            self.update(action);
        }
    }

    fn type_key(&mut self, prompt: Prompt, mut input: Input, key: KeyEvent) {
        match (prompt, key.code) {
            (Prompt::Filter, KeyCode::Esc) => self.set_filter(""),
            (Prompt::Command, KeyCode::Enter) if !input.value().trim().is_empty() => {
                let action = command::parse(input.value());
                self.update(action.unwrap_or_else(|error| Action::Complain(error.to_string())));
            }
            (_, KeyCode::Esc | KeyCode::Enter) => {}
            _ => {
                input.handle_event(&Event::Key(key));
                if prompt == Prompt::Filter {
                    self.set_filter(input.value());
                }
                self.mode = Mode::Typing(prompt, input);
            }
        }
    }

    /// An open prompt stays, since the rest of what is being typed would otherwise run as keys.
    fn pop_up(&mut self, popup: Mode) {
        match self.mode {
            Mode::Typing(..) => self.waiting_popup = Some(popup),
            _ => self.mode = popup,
        }
    }

    /// All the keys lie below help's first page.
    pub fn scroll_help(&mut self, by: isize) {
        self.mode = match self.mode {
            Mode::Help if by > 0 => Mode::AllKeys(0),
            Mode::AllKeys(scroll) if scroll > 0 || by >= 0 => {
                Mode::AllKeys(scroll.saturating_add_signed(by).min(help_overflow(self.size)))
            }
            _ => Mode::Help,
        };
    }

    fn back(&mut self) {
        if self.what_if.is_some() {
            self.leave_what_if();
        } else if let Some(view) = self.came_from.take() {
            self.view = view;
        } else if (View::Tensors.definition().has_tab)(self) {
            self.view = View::Tensors;
        }
    }

    pub fn update(&mut self, action: Action) {
        if (self.definition().act)(self, &action) {
            return;
        }
        match action {
            Action::Quit => self.exit = Some(Ok(0)),
            Action::Suspend => self.wants_suspend = true,
            Action::Help => self.mode = Mode::Help,
            Action::Back => self.back(),
            Action::Type(Prompt::Command) => self.mode = Mode::Typing(Prompt::Command, Default::default()),
            Action::Type(Prompt::Filter) => {
                self.view = View::Tensors;
                self.mode = Mode::Typing(Prompt::Filter, self.filter.as_str().into());
            }
            Action::Show(view) => self.show(view),
            Action::StepView(step) => {
                let views = self.tabs();
                self.show(views[place_after(&views, &self.view, step)]);
            }
            Action::ToggleFigures => self.shows_figures = !self.shows_figures,
            Action::Tell(text) => self.tell(text),
            Action::Complain(text) => self.complain(text),
            Action::Popup(title, paragraphs) => self.pop_up(Mode::Popup(title, paragraphs)),

            Action::Adjust(threshold, step) => self.adjust(threshold, step),
            Action::AdjustLimit(step) => self.adjust_limit(step),
            Action::Set(threshold, value) => self.set_threshold(threshold, value),
            Action::SetRule(rule, preset) => self.set_rule(rule, preset),
            Action::StepRule(step) => self.step_rule(step),
            Action::SetEqualNan(equal) => {
                self.edit(|own| own.equal_nan.is_some(), |own| own.equal_nan = Some(equal))
            }
            Action::Reset => self.reset(),
            Action::JumpToPassing => self.jump_to_passing(),
            Action::Suggest => self.suggest(),
            Action::Adopt(policy) => self.policy = policy,
            Action::Copy => self.copy(),
            Action::Derive(derivation) => self.derive(derivation),
            Action::Reshape(shape) => self.reshape(shape),

            Action::Move([down, _]) => self.step_row(down),
            Action::Page([down, _]) => self.step_row(down * (self.size.1 / 2) as isize),
            Action::Zoom(step) => self.zoom(step),
            Action::Fit => self.fit(),
            Action::Go(index) => self.go(index),
            Action::Settle(index) => _ = self.place_cursor(index),
            Action::StepMismatch(step) => self.pending_steps += step,
            Action::StepMatch(step) => self.step_match(step),
            Action::GoToWorst => self.go_to_worst(Action::Go),
            Action::StepAxis(side) => self.step_axis(side),
            Action::StepSlice(step) => self.step_slice(step),
            Action::ToggleSlicing => self.viewport.sliced = !self.viewport.sliced,
            Action::StepFacets => self.step_facets(),
            Action::ToggleFold => self.toggle_fold(),
            Action::SetFold(fold) => self.set_fold(fold),
            Action::TogglePooling => advance(&mut self.viewport.pooling, &[Pooling::Max, Pooling::Mean]),
            Action::StepOverlay => advance(&mut self.marking, &[Marking::On, Marking::Alone, Marking::Off]),
            Action::SetTile(tile) => self.tile = tile,

            Action::SelectRow(row) => self.select_row(row),
            Action::Open => self.open(),
            // These mean something only to a view that takes them.
            Action::Sort | Action::StepMetric | Action::PointAlongRow(..) => {}
            Action::WhatIf => self.toggle_what_if(),
            Action::StepTensor(step) => self.step_tensor(step, |_| true),
            Action::SelectTensor(name) => self.focus_on(name),
            Action::StepRun(step) => self.step_run(step),
            Action::SelectRun(run) => self.select_run(run),
            Action::Export(kind, path) => self.export(kind, path),
        }
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::Remark(text.into()));
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::Complaint(text.into()));
    }
}
