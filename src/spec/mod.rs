//! What the user asked for: which criteria and views apply to which tensor.

mod call;
mod criteria;
mod experiment;
mod origin;
mod overrides;
mod pattern;
mod policy;
mod recording;
mod resolve;
mod setup;

pub(crate) use call::{Argument, Call, Language, Setting, number_suffix};
pub use criteria::Criteria;
pub(crate) use experiment::{Answer, Experiment, describe_failing_seeds};
pub(crate) use origin::Origin;
pub(crate) use overrides::{Override, Overrides};
pub(crate) use pattern::Pattern;
pub(crate) use policy::{PairBy, Policy};
pub(crate) use recording::{Missed, Recording, SharedFunction, TestCommand};
pub(crate) use setup::{AxisNames, MaskSource, NewShape, Setup};
