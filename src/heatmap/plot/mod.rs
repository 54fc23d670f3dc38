//! Plots. Each file gathers what one kind of plot shows, and makes a [`Chart`] of it.

mod axis;
mod chart;
mod cloud;
mod kl;
mod profile;
mod sources;
mod thinning;
mod trace;

pub(crate) use axis::Axis;
pub(crate) use chart::{Chart, Mark, Occurrences};
pub(crate) use cloud::Cloud;
pub(crate) use kl::kl_line;
pub(crate) use profile::{Profile, telling_axes};
pub(crate) use sources::sources_chart;
pub(crate) use trace::trace;
