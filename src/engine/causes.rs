//! A folder of captures has no order, but its failures often share a cause.

use std::collections::HashMap;

use serde::Serialize;

use super::DetailedReport;
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::check::TensorReport;
use crate::sort::Sort;

#[derive(Serialize)]
pub(crate) struct Cause {
    pub cause: String,
    pub names: Vec<String>,
    /// For each name, the place in the report of the run that shows it.
    #[serde(skip)]
    pub runs: Vec<usize>,
}

fn cause_of(tensor: &TensorReport, diagnosis: Option<&Diagnosis>) -> String {
    let finding = diagnosis.and_then(|diagnosis| diagnosis.findings.first());
    match (diagnosis.map(|diagnosis| diagnosis.nature), finding) {
        (Some(Nature::Noise), _) if tensor.reason.is_none() => {
            "noise, under thresholds that are too tight".into()
        }
        (_, Some(finding)) => finding.cause.clone(),
        _ if tensor.reason.is_some() => "not compared".into(),
        _ => "no known pattern".into(),
    }
}

impl DetailedReport {
    pub fn is_diagnosed(&self) -> bool {
        self.extras.iter().any(|extra| extra.diagnosis.is_some())
    }

    pub fn explains_captures(&self) -> bool {
        self.report.recording.is_some() && self.is_diagnosed()
    }

    /// For each name that fails, the place of the run to show. A rare bug outranks noise that fails more elements.
    pub fn failures_to_show(&self) -> Vec<usize> {
        let tensors = &self.report.tensors;
        let gravity = |&nth: &usize| {
            let nature = self.extras[nth].diagnosis.as_ref().map(|diagnosis| diagnosis.nature);
            let has_all_runs = self.extras[nth].across_runs.is_some();
            (
                nature == Some(Nature::Systematic),
                nature != Some(Nature::Noise),
                has_all_runs,
                tensors[nth].mismatches,
            )
        };
        let failures: Vec<_> = (0..tensors.len()).filter(|&nth| !tensors[nth].passed).collect();
        let names = failures.chunk_by(|&left, &right| tensors[left].name == tensors[right].name);
        names.filter_map(|runs| runs.iter().copied().rev().max_by_key(gravity)).collect()
    }

    /// The commonest first. Only a folder of several captures that has been diagnosed has any.
    pub fn causes(&self) -> Option<Vec<Cause>> {
        if !self.explains_captures() || self.report.name_count() < 2 {
            return None;
        }
        let mut causes: Vec<Cause> = Vec::new();
        let mut places = HashMap::new();
        for nth in self.failures_to_show() {
            let tensor = &self.report.tensors[nth];
            let cause = cause_of(tensor, self.extras[nth].diagnosis.as_deref());
            let place = *places.entry(cause).or_insert_with_key(|cause| {
                causes.push(Cause { cause: cause.clone(), names: Vec::new(), runs: Vec::new() });
                causes.len() - 1
            });
            causes[place].names.push(tensor.name.clone());
            causes[place].runs.push(nth);
        }
        causes.order_by_key(|cause| std::cmp::Reverse(cause.names.len()));
        Some(causes)
    }
}
