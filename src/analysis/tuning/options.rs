//! What the user has settled already.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TuneOptions {
    pub rtol: Option<f64>,
    /// The factor between what the runs need and what is suggested.
    pub margin: Option<f64>,
}
