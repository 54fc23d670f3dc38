//! Maps and plots, apart from where they are drawn: the screen and the PNG share all of it.
//!
//! A [`Viewport`] picks a [`Frame`], whose [`Grid`] is pooled into heat and an [`Overlay`]. Those make
//! a [`Picture`](picture::Picture) of shades. A picture or a [`Chart`](plot::Chart) is painted on a [`Raster`].

mod exhibit;
mod frame;
mod grid;
mod paint;
pub(crate) mod palette;
pub(crate) mod picture;
pub(crate) mod plot;
mod pool;
mod pooled;
mod raster;
mod runs;
mod scale;
mod viewport;
mod zoom;

pub(crate) use exhibit::{Exhibit, MapExhibit, Proof};
pub(crate) use frame::{Frame, Room};
pub(crate) use grid::Grid;
pub(crate) use paint::{Annotation, Decorations, paint_map};
pub(crate) use pool::{Overlay, Pooling};
pub(crate) use pooled::Pooled;
pub(crate) use raster::Raster;
pub(crate) use viewport::Viewport;
