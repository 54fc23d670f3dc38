//! Results as people and programs read them: text, JSON, Markdown, pictures and lines to paste.

#[cfg(feature = "cli")]
mod detailed;
#[cfg(feature = "cli")]
mod json;
#[cfg(feature = "cli")]
pub(crate) mod markdown;
#[cfg(feature = "cli")]
pub(crate) mod png;
#[cfg(feature = "cli")]
pub(crate) mod snippet;
pub(crate) mod text;
#[cfg(feature = "cli")]
pub(crate) mod tuned;
