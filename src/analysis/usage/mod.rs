//! How much of its tolerance a run used, in a few numbers that outlive its tensors.

// Until the audit and the runner read it.
#![allow(dead_code)]

mod bound;
mod hull;
mod measure;
mod run;
#[cfg(test)]
mod tests;

pub(crate) use bound::Bound;
pub(crate) use run::Usage;
