//! Help and the manual, against the table of keys.

use std::fmt::Write;

use super::driver::Driver;
use crate::tui::command;
use crate::tui::theme::Theme;
use crate::tui::views::key_groups;

#[test]
fn help_cuts_no_text_off() {
    let mut driver = Driver::conv(Theme::Mono, (130, 60));
    let texts: Vec<_> = key_groups()
        .into_iter()
        .flat_map(|(_, bindings)| bindings)
        .map(|binding| binding.help)
        .chain(command::EXAMPLES.iter().map(|example| example.1))
        .collect();
    driver
        .keys("?")
        .shows(&["where the errors lie", "suggest a tolerance"])
        .lacks("Flips")
        .keys("j")
        .shows(&texts);
}

#[test]
fn the_manual_lists_the_table_of_keys() {
    let mut tables = String::new();
    for (title, group) in key_groups() {
        _ = write!(tables, "## {title}\n\n| Keys | Action |\n| --- | --- |\n");
        group.iter().for_each(|binding| _ = writeln!(tables, "| `{}` | {} |", binding.label, binding.help));
        tables.push('\n');
    }
    tables.push_str("## Commands\n\n| Example | Action |\n| --- | --- |\n");
    for (example, meaning) in command::EXAMPLES {
        assert!(command::parse(example).is_ok(), "{example}");
        _ = writeln!(tables, "| `{example}` | {meaning} |");
    }
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md")).unwrap_or_default();
    assert!(manual.contains(&tables), "docs/keys.md should hold:\n{tables}");
}
