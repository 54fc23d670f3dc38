//! From inputs to pairs: opening, pairing and alignment. No element is judged here.

mod align;
mod axis;
mod columns;
mod companions;
mod comparison;
mod decision;
mod decode;
mod entry;
mod fit;
mod hint;
mod input;
mod loader;
mod mask;
mod pair;
mod pairing;
mod quantisation;
mod review;
mod selection;
mod side;
mod skipped;
mod uncompared;
mod views;

pub(crate) use align::Alignment;
#[cfg(test)]
pub(crate) use align::pair_of;
pub(crate) use axis::resolve_axis;
pub(crate) use comparison::{Collection, Comparison};
pub(crate) use decision::{Decision, Derivation, Operands, Operator};
pub(crate) use decode::{Decoding, PackedMatrix};
pub(crate) use entry::Entry;
pub(crate) use loader::{Loader, Recorded};
pub(crate) use pair::{Layer, Pair, Point};
pub(crate) use quantisation::{Parameters, Quantisation};
pub(crate) use selection::Selection;
pub(crate) use skipped::waiver;
pub use uncompared::Status;
pub(crate) use uncompared::Uncompared;
