//! NumPy slices as users type them: `2:5, ::2, -1, ...`.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, bail, error};
use crate::text::{bracketed, joined};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Index(isize),
    Range { start: Option<isize>, stop: Option<isize>, step: isize },
    Ellipsis,
}

const EVERYTHING: Item = Item::Range { start: None, stop: None, step: 1 };

/// Slices that are not yet tied to a shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slices(Vec<Item>);

/// The indices that a slice picks from one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pick {
    pub start: usize,
    pub len: usize,
    pub step: isize,
    /// A plain index removes its axis.
    pub keeps_axis: bool,
}

impl Pick {
    pub fn range(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, len: range.len(), step: 1, keeps_axis: true }
    }

    pub fn contains(self, index: usize) -> bool {
        let distance = index as isize - self.start as isize;
        if self.step == 1 {
            return (distance as usize) < self.len;
        }
        distance % self.step == 0 && ((distance / self.step) as usize) < self.len
    }

    /// From the lowest picked index to one past the highest.
    pub fn hull(self) -> std::ops::Range<usize> {
        let last = self.start.wrapping_add_signed(self.step * self.len.saturating_sub(1) as isize);
        self.start.min(last)..self.start.max(last) + self.len.min(1)
    }
}

impl Slices {
    /// One pick per axis of `shape`. Ranges are clipped as in NumPy; an index past the end is an error.
    pub fn resolve(&self, shape: &[usize]) -> Result<Vec<Pick>> {
        let mut items = self.0.clone();
        let gap = items.iter().position(|&item| item == Item::Ellipsis);
        items.retain(|&item| item != Item::Ellipsis);
        let Some(unnamed) = shape.len().checked_sub(items.len()) else {
            bail!("`{self}` has {} axes, but the shape is {}", items.len(), bracketed(shape));
        };
        let gap = gap.unwrap_or(items.len());
        items.splice(gap..gap, vec![EVERYTHING; unnamed]);
        let picks = items.iter().zip(shape).map(|(&item, &len)| pick(item, len as isize));
        picks
            .collect::<Option<_>>()
            .ok_or_else(|| error!("`{self}` is outside the shape {}", bracketed(shape)))
    }
}

fn pick(item: Item, len: isize) -> Option<Pick> {
    let from_start = |place: isize| if place < 0 { place + len } else { place };
    match item {
        Item::Ellipsis => None,
        Item::Index(place) => {
            let start = Some(from_start(place)).filter(|start| (0..len).contains(start))? as usize;
            Some(Pick { start, len: 1, step: 1, keeps_axis: false })
        }
        Item::Range { start, stop, step } => {
            // Where a full slice starts and stops. Going backward, it stops before index 0.
            let (first, end) = if step > 0 { (0, len) } else { (len - 1, -1) };
            let clip = |place: isize| from_start(place).clamp(first.min(end), first.max(end));
            let start = start.map_or(first, clip);
            let stop = stop.map_or(end, clip);
            let distance = ((stop - start) * step.signum()).max(0) as usize;
            let len = distance.div_ceil(step.unsigned_abs());
            // A step that is never taken may be huge, and must not reach a stride.
            let step = if len > 1 { step } else { 1 };
            Some(Pick { start: if len == 0 { 0 } else { start as usize }, len, step, keeps_axis: true })
        }
    }
}

/// The items of a typed list, without the brackets and trailing comma that Python prints.
fn unwrapped(text: &str) -> &str {
    let text = text.trim().trim_start_matches("torch.Size");
    text.trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim().trim_end_matches(',')
}

/// Reads a shape, an index or an axis order: `2,3`, `2x3`, `(2, 3)` or `[2 3]`.
pub(crate) fn parse_list<T: FromStr>(text: &str) -> Result<Vec<T>> {
    let items = unwrapped(text);
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let fields = items.split([',', 'x', 'X', '×']);
    // An empty field stays as an empty word, so that `2,,3` is refused.
    let words =
        fields.flat_map(|field| field.split_whitespace().chain(field.trim().is_empty().then_some("")));
    let list: Option<Vec<T>> = words.map(|word| word.parse().ok()).collect();
    match list {
        Some(list) if list.len() <= super::MAX_RANK => Ok(list),
        _ => bail!("`{text}` is not a list of up to {} whole numbers, such as 2,3 or 2x3", super::MAX_RANK),
    }
}

impl FromStr for Slices {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bound = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
        let item = |field: &str| match field.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["..." | "…"] => Some(Item::Ellipsis),
            [index] => index.parse().ok().map(Item::Index),
            [start, stop] => Some(Item::Range { start: bound(start)?, stop: bound(stop)?, step: 1 }),
            [start, stop, step] => {
                let step = Some(bound(step)?.unwrap_or(1)).filter(|&step| step != 0)?;
                Some(Item::Range { start: bound(start)?, stop: bound(stop)?, step })
            }
            _ => None,
        };
        match unwrapped(text).split(',').map(item).collect::<Option<Vec<_>>>() {
            Some(items) if items.iter().filter(|&&item| item == Item::Ellipsis).count() < 2 => {
                Ok(Self(items))
            }
            _ => bail!("`{text}` is not a list of NumPy slices, such as 2:5,4:12 or ...,:64"),
        }
    }
}

impl fmt::Display for Slices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items = self.0.iter().map(|item| match *item {
            Item::Ellipsis => "...".into(),
            Item::Index(place) => place.to_string(),
            Item::Range { start, stop, step: 1 } => format!("{}:{}", joined(start, ""), joined(stop, "")),
            Item::Range { start, stop, step } => format!("{}:{}:{step}", joined(start, ""), joined(stop, "")),
        });
        f.write_str(&joined(items, ","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picked(text: &str, len: usize) -> Vec<usize> {
        let pick = text.parse::<Slices>().unwrap().resolve(&[len]).unwrap()[0];
        (0..len).filter(|&index| pick.contains(index)).collect()
    }

    #[test]
    fn slices_pick_what_numpy_picks() {
        assert_eq!(picked("[2:5]", 9), [2, 3, 4]);
        assert_eq!(picked("-2:99", 9), [7, 8]);
        assert_eq!(picked("::-4", 9), [0, 4, 8]);
        assert_eq!(picked("7 : 2 : -2", 9), [3, 5, 7]);
        assert_eq!(picked("..., -1", 9), [8]);
        assert_eq!(picked("5:2", 9), [0; 0]);
    }

    #[test]
    fn lists_are_read_as_python_prints_them() {
        for text in ["2,3", "2x3", "2 X 3", "(2, 3)", "[2 3]", "torch.Size([2, 3])", "2,3,"] {
            assert_eq!(parse_list::<usize>(text).unwrap(), [2, 3], "{text}");
        }
        assert!(parse_list::<usize>("2,,3").is_err());
    }
}
