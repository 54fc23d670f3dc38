//! The part of a tensor that holds the large errors.

mod border;
mod confinement;
mod search;
mod selection;
mod shape;
mod stripe;
mod tallies;
mod tiles;

pub(super) use confinement::{Confinement, Strength};
pub(super) use search::search;
pub(super) use selection::Selection;
pub(super) use shape::Zone;
pub(super) use stripe::Stripe;
pub(super) use tallies::spread_over;
