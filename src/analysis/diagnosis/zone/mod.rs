//! The part of a tensor that holds the large errors.

mod border;
mod search;
mod selection;
mod shape;
mod tiles;

pub(super) use search::{Confinement, Strength, search};
pub(super) use selection::{Selection, Stripe, spread_over};
pub(super) use shape::Zone;
