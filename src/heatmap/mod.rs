//! Maps and plots, apart from where they are drawn: the screen and the PNG share all of it.
//!
//! A [`Viewport`] picks a [`Frame`], whose [`Grid`] is pooled into heat and an [`Overlay`]. Those make
//! a [`ShadedMap`]. That, or a [`Chart`], is painted on a [`Raster`].

mod frame;
mod grid;
mod heat;
mod illustration;
mod kl;
mod labels;
mod overlay;
mod paint;
pub(crate) mod palette;
mod plot;
mod pooled;
mod pooling;
mod raster;
mod runs;
mod scale;
mod shaded;
mod viewport;
mod zoom;

pub(crate) use frame::{Frame, Room};
pub(crate) use grid::Grid;
pub(crate) use illustration::{Illustration, MapIllustration, Subject};
pub(crate) use labels::indices_label;
pub(crate) use overlay::Overlay;
pub(crate) use paint::{Annotation, Decorations, paint_map};
pub(crate) use palette::{Ink, Ramp, Shade};
pub(crate) use plot::*;
pub(crate) use pooled::Pooled;
pub(crate) use pooling::Pooling;
pub(crate) use raster::Raster;
pub(crate) use shaded::{Marking, ShadedMap};
pub(crate) use viewport::Viewport;
