use crate::compare::*;
use crate::error::Result;
use std::sync::Arc;
pub(crate) struct Session {
    pub load: Arc<dyn Fn() -> Result<Comparison<'static>> + Send + Sync>,
    pub reproduce: Arc<dyn Fn(&Policy, Option<Derivation>) -> String + Send + Sync>,
    pub policy: Policy,
    pub derivation: Option<Derivation>,
    pub paths: Vec<std::path::PathBuf>,
    pub labels: [Option<String>; 2],
}
pub(crate) fn run(_: Session) -> Result<(String, u8)> {
    unimplemented!()
}
