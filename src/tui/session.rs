//! What the command line hands to the screen.

use std::path::PathBuf;
use std::sync::Arc;

use super::suite::Suite;
use crate::error::Result;
use crate::load::{Comparison, Derivation};
use crate::progress::Progress;
use crate::spec::{NewShape, Policy};

pub(crate) type Open = dyn Fn(Option<NewShape>, &Progress) -> Result<Opened> + Send + Sync;
pub(crate) type Reproduce = dyn Fn(&Policy, Option<Derivation>) -> String + Send + Sync;

pub(crate) struct Opened {
    pub comparison: Comparison<'static>,
    /// For capture folders.
    pub suite: Option<Suite>,
}

pub(crate) struct Session {
    /// Opens the inputs as they are now, in the shape that is given.
    pub load: Arc<Open>,
    /// The `check` command for the thresholds on screen.
    pub reproduce: Arc<Reproduce>,
    pub policy: Policy,
    pub derivation: Option<Derivation>,
    /// The files and folders to watch.
    pub paths: Vec<PathBuf>,
    /// The names of expected and of the first actual.
    pub labels: [Option<String>; 2],
}
