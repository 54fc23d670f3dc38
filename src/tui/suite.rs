//! Capture folders with their audit, and each row of it under the thresholds on screen.

use std::collections::HashMap;

use crate::analysis::Bound;
use crate::analysis::tuning::TIGHT_ABOVE;
use crate::check::TensorReport;
use crate::error::{Result, bail};
use crate::report::tuned::describe_catches;
use crate::rule::ResolvedCriteria;
use crate::spec::Policy;
use crate::store::capture::Capture;
use crate::suite::{Audit, Patch, Pool, Row, RunFigures, Share, Status};
use crate::text::{counted, grouped};

pub(crate) struct Suite {
    pub(super) pool: Pool,
    pub(super) audit: Audit,
    /// For each capture's name, its place in the pool and its row.
    places: HashMap<String, (usize, usize)>,
}

impl Suite {
    pub fn new(pool: Pool, audit: Audit) -> Self {
        let rows = audit.rows.iter().enumerate();
        let row_of: HashMap<_, _> =
            rows.flat_map(|(nth, row)| row.captures.iter().map(move |share| (&share.name, nth))).collect();
        let place = |(nth, capture): (usize, &Capture)| {
            Some((capture.name.clone(), (nth, *row_of.get(&capture.name)?)))
        };
        let places = pool.captures.iter().enumerate().filter_map(place).collect();
        Self { pool, audit, places }
    }

    pub(super) fn row_of(&self, name: &str) -> Option<usize> {
        self.places.get(name).map(|&(_, row)| row)
    }

    pub(super) fn capture(&self, name: &str) -> Option<&Capture> {
        self.places.get(name).map(|&(place, _)| &self.pool.captures[place])
    }

    /// Of the runs of a capture that have tensors, the place of the one that used most of the test's tolerance.
    pub(super) fn worst_run(&self, name: &str) -> Option<usize> {
        let measured =
            self.capture(name)?.runs.iter().filter_map(|run| Some((run.number?, run.usage.as_ref()?.used)));
        measured.max_by(|left, right| left.1.total_cmp(&right.1)).map(|(number, _)| number - 1)
    }

    pub(super) fn live(&self, nth: usize, policy: &Policy) -> LiveRow<'_> {
        let row = &self.audit.rows[nth];
        let name = &row.captures[0].name;
        let own = &self.pool.captures[self.places[name].0].criteria;
        let criteria = policy.criteria(name, own).resolved(row.criteria.types, None);
        LiveRow { row, is_changed: criteria != own.resolved(row.criteria.types, None), criteria }
    }

    pub(super) fn live_rows(&self, policy: &Policy) -> impl Iterator<Item = LiveRow<'_>> {
        (0..self.audit.rows.len()).map(|nth| self.live(nth, policy))
    }

    /// The diff for the rows that `policy` changes, and what to say of it.
    pub(super) fn patch(&self, policy: &Policy) -> Result<(String, String)> {
        let changed: Vec<_> = self.live_rows(policy).filter(|live| live.is_changed).collect();
        let bounds: Vec<_> = changed.iter().filter_map(|live| Some((live.row, live.new_bound()?))).collect();
        let patch = Patch::of(&bounds);
        let unwritten =
            bounds.iter().zip(&patch.left).filter_map(|((row, _), why)| Some((*row, why.as_deref()?)));
        let beyond = changed.iter().filter(|live| live.new_bound().is_none());
        let left: Vec<_> =
            unwritten.chain(beyond.map(|live| (live.row, "a patch changes only atol and rtol"))).collect();
        let first_left = left.first().map(|(row, why)| format!("{} is left: {why}", row.place()));
        if patch.diff.is_empty() {
            bail!("{}", first_left.unwrap_or("no row has changed; a, A, r, R and g change them".into()));
        }
        let count =
            format!("{} of {}", grouped(changed.len() - left.len()), counted(changed.len(), "changed row"));
        let folder =
            patch.folders.first().map(|folder| format!(" in {}", folder.display())).unwrap_or_default();
        let rest = first_left.map(|text| format!(". {text}")).unwrap_or_default();
        Ok((patch.diff, format!(" for git apply{folder}: {count}{rest}")))
    }
}

/// A row of the audit, under thresholds that may not be its test's.
pub(super) struct LiveRow<'a> {
    pub row: &'a Row,
    pub criteria: ResolvedCriteria,
    pub is_changed: bool,
}

impl LiveRow<'_> {
    /// The new atol and rtol, if nothing else has changed. Only then do the stored figures still apply.
    pub fn new_bound(&self) -> Option<Bound> {
        let [old, new] = [&self.row.criteria, &self.criteria];
        let is_alike = old.rule == new.rule && old.equal_nan == new.equal_nan;
        (is_alike && Bound::decides(old) && Bound::decides(new)).then(|| Bound::of(new))
    }

    fn runs(&self) -> impl Iterator<Item = &RunFigures> {
        self.row.captures.iter().flat_map(|share| &share.figures)
    }

    pub fn used_by(&self, run: &RunFigures) -> Option<f64> {
        match &run.usage {
            Some(usage) if self.is_changed => Some(usage.used_under(self.new_bound()?)),
            Some(usage) => Some(usage.used),
            None => None,
        }
    }

    pub fn used(&self) -> Option<f64> {
        if !self.is_changed {
            return Some(self.row.used);
        }
        self.runs().filter_map(|run| self.used_by(run)).reduce(f64::max)
    }

    pub fn catches(&self) -> Option<f64> {
        if self.is_changed { Some(self.row.catches_under(self.new_bound()?)) } else { self.row.catches }
    }

    pub fn describe_catches(&self) -> Option<String> {
        Some(match self.catches().filter(|catches| catches.is_finite())? {
            1.0.. => "It would pass an output of zeros.".into(),
            catches => format!("It catches {}.", describe_catches(catches, Bound::of(&self.criteria))),
        })
    }

    /// `reports` are the verdicts on the runs of its capture that have tensors. They outrank any figure.
    pub fn fails(&self, run: &RunFigures, reports: &[TensorReport]) -> bool {
        let report = run.number.and_then(|number| reports.get(number - 1));
        match (report, self.used_by(run)) {
            _ if !self.is_changed => run.failed,
            (Some(report), _) => !report.passed,
            // A run that failed within its bound did so for another reason.
            (None, Some(used)) => {
                used > 1.0 || run.failed && run.usage.as_ref().is_some_and(|own| own.used <= 1.0)
            }
            (None, None) => run.failed,
        }
    }

    /// Each assertion counts once, however many members it has.
    pub fn failures<'r>(&self, reports_of: &dyn Fn(&Share) -> &'r [TensorReport]) -> usize {
        if !self.is_changed {
            return self.row.failures;
        }
        let mut by_assertion: HashMap<_, usize> = HashMap::new();
        for share in &self.row.captures {
            let reports = reports_of(share);
            let most = by_assertion.entry(&share.assertion).or_default();
            *most = share.figures.iter().filter(|run| self.fails(run, reports)).count().max(*most);
        }
        by_assertion.values().sum()
    }

    /// A changed row is never called loose, since that takes a whole audit.
    pub fn status(&self, failures: usize) -> Status {
        match (self.used(), self.catches()) {
            _ if !self.is_changed => self.row.status,
            _ if failures > 0 => Status::Failing,
            _ if self.new_bound().is_some_and(Bound::is_exact) => Status::Exact,
            (_, Some(catches)) if catches >= 1.0 && catches.is_finite() => Status::Vacuous,
            (Some(used), _) if used > TIGHT_ABOVE => Status::Tight,
            _ => Status::Ok,
        }
    }
}
