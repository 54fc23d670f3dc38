//! Plots. Each file gathers what one kind of plot shows, and makes a [`Chart`] of it.

mod axis;
mod chart;
mod points;

mod profile;
mod sources;
mod thinning;
mod trace;

pub(crate) use axis::Axis;
pub(crate) use chart::{Chart, Mark, Occurrences};
pub(crate) use points::Points;

pub(crate) use profile::{Profile, uneven_axes};
pub(crate) use sources::sources_chart;
pub(crate) use trace::trace;
