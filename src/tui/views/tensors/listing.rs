//! Which tensors the list holds, and in what order.

use super::assertions;
use super::natures::Natures;
use crate::check::TensorReport;
use crate::sort::Sort;
use crate::spec::Pattern;
use crate::text::natural_order;
use crate::tui::app::App;
use crate::tui::cycle::cycled;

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
    pub fn next(self) -> Self {
        match self {
            Self::Running => Self::Mismatches,
            Self::Mismatches => Self::MaxError,
            Self::MaxError => Self::Sqnr,
            Self::Sqnr => Self::Name,
            Self::Name => Self::Running,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running order",
            Self::Mismatches => "mismatches",
            Self::MaxError => "max error",
            Self::Sqnr => "SQNR",
            Self::Name => "name",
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

/// What the Tensors view keeps while the focus moves from row to row.
#[derive(Default)]
pub(super) struct Choices {
    pub order: TensorOrder,
    pub natures: Natures,
}

impl App {
    pub(super) fn tensor_order(&self) -> TensorOrder {
        self.choices.get::<Choices>().order
    }

    /// Whether a text has the filter in it, or matches it as a glob.
    pub(super) fn filter_test(&self) -> impl Fn(&str) -> bool {
        let filter = self.filter.to_lowercase();
        let glob = Pattern::new(&filter).ok();
        move |text| {
            let text = text.to_lowercase();
            text.contains(&filter) || glob.as_ref().is_some_and(|glob| glob.matches(&text))
        }
    }

    /// The tensors, filtered and sorted. In a suite they are those of the listed assertions.
    pub(super) fn listed_tensors(&self) -> Vec<ListedTensor> {
        let Some(verdicts) = self.known.verdicts.latest() else { return Vec::new() };
        let tensor = |listed: &ListedTensor| &verdicts.report.tensors[listed.entry];
        let with_worst_run = |name| ListedTensor { name, entry: verdicts.worst_run(name) };
        if let Some(suite) = self.suite() {
            let shares = assertions::listed(self).into_iter().flat_map(|row| &suite.audit.rows[row].captures);
            return shares
                .filter_map(|share| verdicts.loaded.place_of(&share.name))
                .map(with_worst_run)
                .collect();
        }
        let is_wanted = self.filter_test();
        let all = (0..verdicts.loaded.names.len()).map(with_worst_run);
        let mut listed: Vec<_> =
            all.filter(|listed| self.filter.is_empty() || is_wanted(&tensor(listed).name)).collect();
        match self.tensor_order() {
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
        let Some(verdicts) = self.known.verdicts.latest() else { return };
        let listed = self.listed_tensors();
        let here = listed.iter().position(|listed| listed.name == self.name()).unwrap_or(0);
        let mut others =
            (1..=listed.len()).map(|away| listed[cycled(here, step * away as isize, listed.len())]);
        if let Some(found) = others.find(|other| is_wanted(&verdicts.report.tensors[other.entry])) {
            self.focus_on(found.name);
        }
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        if self.suite().is_some() {
            if let Some(&row) = assertions::listed(self).get(assertions::selected(self)) {
                self.focus_on_assertion(row);
            }
            return;
        }
        let listed = self.listed_tensors();
        let hides_focus = listed.iter().all(|listed| listed.name != self.name());
        if hides_focus && let Some(first) = listed.first() {
            self.focus_on(first.name);
        }
    }

    /// The row of the tensor in focus.
    pub fn tensor_row(&self) -> usize {
        if self.suite().is_some() {
            return assertions::selected(self);
        }
        self.listed_tensors().iter().position(|listed| listed.name == self.name()).unwrap_or(0)
    }
}
