//! Results as people and programs read them: text, JSON, Markdown, pictures and lines to paste.

#[cfg(feature = "cli")]
pub(crate) mod audit;
#[cfg(feature = "cli")]
mod detailed;
mod document;
#[cfg(feature = "cli")]
pub(crate) mod flaky;
mod ink;
#[cfg(feature = "cli")]
mod json;
#[cfg(feature = "cli")]
mod listing;
#[cfg(feature = "cli")]
pub(crate) mod markdown;
#[cfg(feature = "cli")]
pub(crate) mod png;
mod recording;
#[cfg(feature = "cli")]
pub(crate) mod snippet;
pub(crate) mod text;
#[cfg(feature = "cli")]
pub(crate) mod tuned;
