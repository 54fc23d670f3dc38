//! What the lists hold, in what order, and which row is selected.

use super::action::View;
use super::app::App;
use super::questions::rule_choices;
use crate::analysis::Metric;
use crate::analysis::diagnosis::Finding;
use crate::check::TensorReport;
use crate::spec::Pattern;
use crate::text::{joined, natural_order};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TensorOrder {
    Running,
    Mismatches,
    MaxError,
    Sqnr,
    Name,
}

impl TensorOrder {
    const ALL: [Self; 5] = [Self::Running, Self::Mismatches, Self::MaxError, Self::Sqnr, Self::Name];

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

/// What the Worst view can sort by, in the order of its columns.
pub(super) fn worst_orders(relative: Metric) -> [Metric; 4] {
    [Metric::PastBound, Metric::Absolute, relative, Metric::Steps]
}

/// A row of the Tensors view.
#[derive(Clone, Copy)]
pub(super) struct ListedTensor {
    pub name: usize,
    /// Its worst run.
    pub entry: usize,
}

impl App {
    pub fn worst_order(&self) -> Metric {
        let relative =
            self.judged().map_or(Metric::Relative, |judged| Metric::relative_under(&judged.criteria));
        let orders = worst_orders(relative);
        orders[self.orders[View::Worst as usize] % orders.len()]
    }

    pub fn tensor_order(&self) -> TensorOrder {
        TensorOrder::ALL[self.orders[View::Tensors as usize] % TensorOrder::ALL.len()]
    }

    /// The rows of the Tensors view, filtered and sorted.
    pub fn listed_tensors(&self) -> Vec<ListedTensor> {
        let Some(verdicts) = self.known.verdicts.latest() else { return Vec::new() };
        let tensor = |listed: &ListedTensor| &verdicts.report.tensors[listed.entry];
        let filter = self.filter.to_lowercase();
        let glob = Pattern::new(&filter).ok();
        let is_wanted =
            |name: &str| name.contains(&filter) || glob.as_ref().is_some_and(|glob| glob.matches(name));
        let all = (0..verdicts.loaded.names.len())
            .map(|name| ListedTensor { name, entry: verdicts.worst_run(name) });
        let mut listed: Vec<_> = all
            .filter(|listed| filter.is_empty() || is_wanted(&tensor(listed).name.to_lowercase()))
            .collect();
        match self.tensor_order() {
            TensorOrder::Running => {}
            TensorOrder::Name => {
                listed.sort_by(|left, right| natural_order(&tensor(left).name, &tensor(right).name))
            }
            order => listed
                .sort_by(|left, right| order.badness(tensor(right)).total_cmp(&order.badness(tensor(left)))),
        }
        listed
    }

    pub fn findings(&self) -> &[Finding] {
        self.known.details.diagnosis().map_or(&[], |diagnosis| &diagnosis.findings)
    }

    pub fn row_count(&self) -> usize {
        let details = &self.known.details;
        match self.view {
            View::Flips => details.flips.latest().map_or(0, |found| found.changes.flips.len()),
            View::Worst => details.worst.latest().map_or(0, |found| found.len()),
            View::Why => self.findings().len(),
            View::Tensors => self.listed_tensors().len(),
            View::Rules => rule_choices().len(),
            View::Axes => details.profiles.latest().map_or(0, |profiles| profiles.len()),
            View::Logits => {
                self.judged().and_then(|judged| judged.logits.as_ref()).map_or(0, |logits| logits.worst.len())
            }
            View::Map | View::Tolerance | View::Values | View::Runs => 0,
        }
    }

    pub fn selected_row(&self) -> usize {
        match self.view {
            View::Tensors => {
                self.listed_tensors().iter().position(|listed| listed.name == self.name()).unwrap_or(0)
            }
            view => self.rows[view as usize].min(self.row_count().saturating_sub(1)),
        }
    }

    /// The heading of a column of indices: the names of the axes, where they have some.
    pub fn index_title(&self) -> String {
        let Some(names) = self.judged().and_then(|judged| judged.pair.axes.as_ref()) else {
            return "index".into();
        };
        let shown = names.iter().enumerate().filter(|(axis, _)| Some(*axis) != self.argmax_axis());
        joined(shown.map(|(_, name)| name), ",")
    }
}
