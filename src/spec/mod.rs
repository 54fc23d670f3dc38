//! What the user asked for: which criteria and views apply to which tensor.

mod call;
mod criteria;
mod overrides;
mod pattern;
mod policy;
mod resolve;
mod setup;

pub(crate) use call::Call;
pub use criteria::Criteria;
pub(crate) use overrides::Override;
pub(crate) use pattern::Pattern;
pub(crate) use policy::{PairBy, Policy};
pub(crate) use setup::{AxisNames, MaskSource, NewShape, Setup};
