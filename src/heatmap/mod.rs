//! Heatmaps. A [`Viewport`] picks a [`Frame`], whose [`Grid`] is pooled into [`Heat`] and an [`Overlay`].

pub(crate) mod palette;
pub(crate) mod picture;
mod pool;
mod runs;
mod viewport;

pub(crate) use pool::{Grid, Heat, Overlay, Source};
pub(crate) use runs::across_runs;
pub(crate) use viewport::{Frame, Viewport};
