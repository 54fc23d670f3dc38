//! Which tensors the list holds, and in what order.

use crate::check::TensorReport;
use crate::sort::Sort;
use crate::spec::Pattern;
use crate::text::{grouped, natural_order};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::cycle::once_around;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum TensorOrder {
    #[default]
    Running,
    Mismatches,
    MaxError,
    Sqnr,
    Name,
}

impl TensorOrder {
    pub const ALL: [Self; 5] = [Self::Running, Self::Mismatches, Self::MaxError, Self::Sqnr, Self::Name];

    /// Its name, and the title of its column.
    pub fn names(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Running => ("running order", None),
            Self::Mismatches => ("mismatches", Some("mismatches")),
            Self::MaxError => ("max error", Some("max abs")),
            Self::Sqnr => ("SQNR", Some("SQNR")),
            Self::Name => ("name", Some("name")),
        }
    }

    /// The worst is the highest.
    fn badness(self, tensor: &TensorReport) -> f64 {
        match self {
            _ if tensor.reason.is_some() => f64::INFINITY,
            Self::Mismatches => tensor.mismatches as f64,
            Self::MaxError => tensor.max_abs.value.to_f64(),
            _ => -tensor.sqnr_db,
        }
    }
}

/// A row of the Tensors view.
#[derive(Clone, Copy)]
pub(super) struct ListedTensor {
    pub name: usize,
    /// Its worst run.
    pub entry: usize,
}

impl App {
    /// Whether a text has the filter in it, or matches it as a glob.
    pub fn filter_test(&self) -> impl Fn(&str) -> bool {
        let filter = self.filter.to_lowercase();
        let glob = Pattern::new(&filter).ok();
        move |text| {
            let text = text.to_lowercase();
            text.contains(&filter) || glob.as_ref().is_some_and(|glob| glob.matches(&text))
        }
    }

    /// The tensors, filtered and sorted. In a suite they are those of the listed assertions.
    pub(super) fn listed_tensors(&self) -> Vec<ListedTensor> {
        let Some(verdicts) = self.answers.verdicts.latest() else { return Vec::new() };
        let tensor = |listed: &ListedTensor| &verdicts.report.tensors[listed.entry];
        let with_worst_run = |name| ListedTensor { name, entry: verdicts.worst_run(name) };
        if let Some(suite) = self.suite() {
            let shares = self.listed_assertions().into_iter().flat_map(|row| &suite.audit.rows[row].captures);
            let names = shares.filter_map(|share| verdicts.loaded.place_of(&share.name));
            return names.map(with_worst_run).collect();
        }
        let is_wanted = self.filter_test();
        let all = (0..verdicts.loaded.names.len()).map(with_worst_run);
        let mut listed: Vec<_> =
            all.filter(|listed| self.filter.is_empty() || is_wanted(&tensor(listed).name)).collect();
        match *self.choices.get() {
            TensorOrder::Running => {}
            TensorOrder::Name => {
                listed.order_by(|left, right| natural_order(&tensor(left).name, &tensor(right).name))
            }
            order => listed
                .order_by(|left, right| order.badness(tensor(right)).total_cmp(&order.badness(tensor(left)))),
        }
        listed
    }

    /// Goes to the next tensor that `is_wanted`.
    pub fn step_tensor(&mut self, step: isize, is_wanted: fn(&TensorReport) -> bool) {
        let Some(verdicts) = self.answers.verdicts.latest() else { return };
        let listed = self.listed_tensors();
        let here = self.place_among(&listed).unwrap_or(0);
        let found =
            once_around(&listed, here, step).find(|other| is_wanted(&verdicts.report.tensors[other.entry]));
        if let Some(found) = found {
            self.focus_on(found.name);
        }
    }

    /// The row of the tensor in focus.
    pub(super) fn place_among(&self, listed: &[ListedTensor]) -> Option<usize> {
        listed.iter().position(|listed| listed.name == self.tensor_place())
    }

    /// The focus goes to the first row, if its own is no longer listed.
    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        self.update(Action::SelectRow(self.selected_row()));
    }

    /// `3 of 12 matching conv`, where `all` is the number of rows.
    pub fn describe_place(&self, all: &str) -> String {
        let place = grouped((self.selected_row() + 1).min(self.row_count()));
        let filter =
            if self.filter.is_empty() { String::new() } else { format!(" matching {}", self.filter) };
        format!("{place} of {all}{filter}")
    }
}
