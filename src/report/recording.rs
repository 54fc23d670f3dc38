//! What every report on a capture folder begins with: where it came from, and which failures it lacks.

use super::document::Document;
use crate::spec::Recording;
use crate::text::{counted, grouped};

/// The latest commands to name.
const MOST_COMMANDS: usize = 3;

impl Recording {
    /// The JSON lists every missed test, and this at most `most_missed`.
    pub(super) fn add_to(&self, document: &mut Document, most_missed: usize) {
        let mut commands: Vec<_> = self.commands.iter().map(|command| command.describe()).collect();
        commands.dedup();
        let earlier = commands.len().saturating_sub(MOST_COMMANDS);
        for command in &commands[earlier..] {
            document.line(format!("captured from: {command}"));
        }
        if earlier > 0 {
            document.line(format!("captured from: {} too", counted(earlier, "earlier command")));
        }
        for missed in self.missed.iter().take(most_missed) {
            document.line(format!("not captured: {}", missed.describe()));
        }
        if let more @ 1.. = self.missed.len().saturating_sub(most_missed) {
            document.line(format!("not captured: {} more, which --json lists", grouped(more)));
        }
    }
}
