//! A folder of captures has no order, but its failures often share a cause.

use std::collections::HashMap;

use serde::Serialize;

use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::check::TensorReport;

#[derive(Serialize)]
pub(crate) struct Cause {
    pub cause: String,
    pub names: Vec<String>,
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

/// The commonest first. `failures` holds the worst run of each name that fails.
pub(super) fn group<'a>(
    failures: impl Iterator<Item = (&'a TensorReport, Option<&'a Diagnosis>)>,
) -> Vec<Cause> {
    let mut causes: Vec<Cause> = Vec::new();
    let mut places = HashMap::new();
    for (tensor, diagnosis) in failures {
        let place = *places.entry(cause_of(tensor, diagnosis)).or_insert_with_key(|cause| {
            causes.push(Cause { cause: cause.clone(), names: Vec::new() });
            causes.len() - 1
        });
        causes[place].names.push(tensor.name.clone());
    }
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.names.len()));
    causes
}
