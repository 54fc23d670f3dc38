//! Groups the captures of a suite into rows, and ranks those.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::measured::MeasuredCapture;
use super::notes;
use super::pool::Pool;
use super::pooling::row_of;
use super::row::{Row, Status};
use crate::analysis::Bound;
use crate::analysis::tuning::{Pooled, PooledLine, PooledNames};
use crate::error::Result;
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::sort::Sort;
use crate::spec::Recording;

pub(crate) struct Audit {
    /// By status, and within it from the worst.
    pub rows: Vec<Row>,
    pub recording: Recording,
    pub notes: Vec<String>,
}

/// A helper may make several tolerances from one number, which then cannot be changed for just one of them.
fn mark_shared_arguments(rows: &mut [Row]) {
    let spots_of = |row: &Row| -> HashSet<_> {
        let sources = row.sources.iter().filter(|_| row.status != Status::Exact);
        let spots = sources.flat_map(|source| {
            source.call.arguments.iter().filter_map(|argument| Some((source.hash.clone(), argument.at?)))
        });
        spots.map(|spot| (row.file.clone(), spot)).collect()
    };
    let mut users: HashMap<_, usize> = HashMap::new();
    for spot in rows.iter().flat_map(spots_of) {
        *users.entry(spot).or_default() += 1;
    }
    for row in rows {
        row.shares_arguments = spots_of(row).iter().any(|spot| users[spot] > 1);
    }
}

/// How bad a row is among those of its status.
fn risk(row: &Row) -> f64 {
    match (row.status, row.catches) {
        // A residual has no `catches`, so its atol stands in.
        (Status::Loose, Some(f64::INFINITY)) => row.bound().atol,
        (Status::Vacuous | Status::Loose, Some(catches)) => catches,
        _ => row.used,
    }
}

impl Audit {
    /// `margin` is the headroom that the user asked for.
    pub fn of(pool: &Pool, margin: Option<f64>, progress: &Progress) -> Result<Self> {
        let measured =
            (0..pool.captures.len()).try_parallel_map(|nth| MeasuredCapture::of(pool, nth, progress))?;
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for each in measured.into_iter().filter(|each| !each.runs.is_empty()) {
            groups.entry(each.key()).or_default().push(each);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.order_by(|left, right| left.0.cmp(&right.0));
        let mut rows =
            groups.into_iter().try_parallel_map(|(_, captures)| row_of(captures, margin, progress))?;
        mark_shared_arguments(&mut rows);
        rows.order_by(|left, right| left.status.cmp(&right.status).then(risk(right).total_cmp(&risk(left))));
        let notes = notes::lost_runs(pool.captures.iter())
            .into_iter()
            .chain(notes::changed_sources(&pool.captures))
            .collect();
        Ok(Self { rows, recording: pool.recording.clone(), notes })
    }

    pub fn count(&self, status: Status) -> usize {
        self.rows.iter().filter(|row| row.status == status).count()
    }

    /// What `tune` starts from.
    pub fn by_name(&self) -> PooledNames {
        let mut names = PooledNames::new();
        for (rank, row) in self.rows.iter().enumerate() {
            let line = Arc::new(PooledLine {
                rank,
                tests: row.tests.len(),
                runs: row.runs,
                failures: row.failures,
                used: row.used,
                is_exact: row.bound().is_exact() && Bound::decides(&row.criteria),
                proposal: row.proposal,
                conclusion: row.judgement.clone(),
            });
            for (place, share) in row.captures.iter().enumerate() {
                let pooled = Pooled { line: line.clone(), place, runs: share.runs, failures: share.failures };
                names.insert(share.name.clone(), pooled);
            }
        }
        names
    }
}
