//! From inputs to pairs: opening, pairing and alignment. No element is judged here.

mod align;
mod comparison;
mod decision;
mod hint;
mod obstacle;
mod pair;
mod pairing;
mod quantisation;

pub(crate) use align::{Alignment, pair_of};
pub(crate) use comparison::{Comparison, Entry};
pub(crate) use decision::{Decision, Derivation, Operands, Operator};
pub(crate) use obstacle::Obstacle;
pub use obstacle::Status;
pub(crate) use pair::{Pair, Point};
pub(crate) use pairing::{Loader, Recorded, Selection};
pub(crate) use quantisation::{Parameters, Quantisation, resolve_axis};
