//! What can be typed after `:`.

use super::action::Action;
use crate::error::{Result, bail, error};
use crate::load::Derivation;
use crate::rule::{Rule, Threshold};
use crate::store::output::OutputKind;
use crate::tensor::parse_list;

/// Examples with their meanings, for help and `docs/keys.md`.
pub(super) const EXAMPLES: &[(&str, &str)] = &[
    (":atol 3e-4", "set a threshold, by its flag's name"),
    (":ratio 1%", "a ratio may be a percentage"),
    (":min-cosine 0.999", "any check's limit; d D then move it"),
    (":bias off", "drop a limit"),
    (":rule torch", "switch the rule"),
    (":preset strict", "switch to a preset of nnapi"),
    (":equal-nan on", "whether two NaNs match"),
    (":go 0,3,7,1", "go to an index, or to a flat offset"),
    (":tile 64x32", "draw a grid of tiles, or `off`"),
    (":fold 8x32", "fold tiles of that size, or `off`"),
    (":reshape 8,-1,64", "give the tensors a shape, or `off`"),
    (":threshold 0.5", "derive decisions for Flips, or `off`"),
    (":argmax 1", "the same, by argmax over an axis"),
    (":png map.png", "or markdown, region, write, patch FILE"),
];

/// No tile is larger, and sums of such sizes cannot overflow.
const LONGEST_TILE: usize = u32::MAX as usize;

fn tile_size(command: &str, text: &str) -> Result<[usize; 2]> {
    match parse_list(text)?[..] {
        [side @ 1..=LONGEST_TILE] => Ok([side, side]),
        [rows @ 1..=LONGEST_TILE, columns @ 1..=LONGEST_TILE] => Ok([rows, columns]),
        _ => bail!("give a tile's rows and columns, as in `{command} 64x32`"),
    }
}

pub(crate) fn parse(text: &str) -> Result<Action> {
    let text = text.trim().trim_start_matches([':', '-']).trim_start();
    let (word, rest) = text.split_once(|c: char| c.is_whitespace() || c == '=').unwrap_or((text, ""));
    let word = word.to_ascii_lowercase().replace('_', "-");
    let rest = rest.trim_start().trim_start_matches('=').trim();
    let off = matches!(rest.to_ascii_lowercase().as_str(), "off" | "none" | "false" | "no");
    let export = |kind| Action::Export(kind, Some(rest).filter(|path| !path.is_empty()).map(Into::into));
    if let Some(threshold) = Threshold::ALL.into_iter().find(|threshold| threshold.to_string() == word) {
        let value = if off && threshold.is_optional() { None } else { Some(threshold.parse(rest)?) };
        return Ok(Action::Set(threshold, value));
    }
    Ok(match word.as_str() {
        "rule" => Action::SetRule(rest.parse()?, None),
        "preset" => Action::SetRule(Rule::Nnapi, Some(rest.parse()?)),
        "equal-nan" if off || ["", "on", "true", "yes"].contains(&rest.to_ascii_lowercase().as_str()) => {
            Action::SetEqualNan(!off)
        }
        "equal-nan" => bail!("write `equal-nan on` or `equal-nan off`"),
        "go" => Action::Go(parse_list(rest)?),
        "tile" if off => Action::SetTile(None),
        "tile" => Action::SetTile(Some(tile_size(&word, rest)?)),
        "fold" if off => Action::SetFold(None),
        "fold" => Action::SetFold(Some(tile_size(&word, rest)?)),
        "reshape" if off => Action::Reshape(None),
        "reshape" => Action::Reshape(Some(rest.parse()?)),
        "threshold" | "argmax" if off => Action::Derive(None),
        "threshold" => {
            let value = rest.parse().ok().filter(|value: &f64| value.is_finite());
            let value = value.ok_or_else(|| error!("give a number, as in `threshold 0.5`"))?;
            Action::Derive(Some(Derivation::Threshold(value)))
        }
        "argmax" => {
            let axis = rest.parse().map_err(|_| error!("give an axis, as in `argmax 1`"))?;
            Action::Derive(Some(Derivation::Argmax(axis)))
        }
        "png" => export(OutputKind::Png),
        "markdown" | "md" => export(OutputKind::Markdown),
        "region" => export(OutputKind::Npy),
        "write" | "w" => export(OutputKind::Tolerances),
        "patch" => export(OutputKind::Patch),
        "q" | "quit" => Action::Quit,
        "help" => Action::Help,
        _ => bail!("`{word}` is not a command; try `atol 3e-4`, `rule torch` or `go 0,3`, or ? for all"),
    })
}
