//! What is known of a whole test suite: its capture folders pooled by line, the audit, and the patch.

mod assess;
mod audit;
pub(crate) mod experiment;
mod measured;
mod notes;
mod patch;
mod pool;
mod pooling;
mod row;

pub(crate) use audit::Audit;
pub(crate) use patch::Patch;
pub(crate) use pool::Pool;
pub(crate) use row::{PlatformUse, Row, RunFigures, Share, Status};
