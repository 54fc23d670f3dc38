//! Applies messages and actions to the state. It never waits for a scan.

mod assertions;
mod dispatch;
mod export;
mod lists;
mod mouse;
mod navigation;
mod searches;
mod suggestions;
mod thresholds;
