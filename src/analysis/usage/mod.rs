//! How much of its tolerance a run used, in a few numbers that outlive its tensors.

mod bound;
mod hull;
mod measure;
mod run;
#[cfg(test)]
mod tests;

pub(crate) use bound::Bound;
pub(crate) use hull::Hull;
pub(crate) use run::{Usage, describe_used};
