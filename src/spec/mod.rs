//! What the user asked for: which criteria apply to which tensor.

mod criteria;
mod policy;
mod resolve;

pub use criteria::Criteria;
pub(crate) use policy::{Override, Pattern, Policy};
