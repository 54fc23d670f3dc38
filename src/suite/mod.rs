//! What is known of a whole test suite: its capture folders pooled by line, the audit, and the patch.

pub(crate) mod experiment;
