//! Finds the region that saves the most bits in saying which elements are marked.

use super::direction::Direction;
use super::region::Region;
use super::selection::{Choice, Chooser, Tally};
use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::bits::{BEYOND_CHANCE, SEVERAL_VALUES, TILE_SIDES, WORTH_JUDGING};
use crate::analysis::diagnosis::errors::STANDS_OUT;

/// A region that no sentence can list is taken only if it saves this many times more than one that can be.
const UNLISTED: f64 = 5.0;
/// Narrowing a region again must save this share of what it saves already. Less only follows the data's size.
const WORTH_A_CLAUSE: f64 = 0.1;

/// An element, and how many it stands for.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub offset: usize,
    pub tally: Tally,
}

fn total_of(cells: &[Cell]) -> Tally {
    let mut total = Tally::default();
    cells.iter().for_each(|cell| total.add(cell.tally));
    total
}

fn slices_of(cells: &[Cell], direction: Direction, len: usize) -> Vec<(usize, Tally)> {
    if len <= SEVERAL_VALUES * cells.len() {
        let mut tallies = vec![Tally::default(); len];
        cells.iter().for_each(|cell| tallies[direction.place(cell.offset)].add(cell.tally));
        return tallies.into_iter().enumerate().filter(|(_, tally)| tally.all > 0.0).collect();
    }
    let mut slices: Vec<_> = cells.iter().map(|cell| (direction.place(cell.offset), cell.tally)).collect();
    slices.sort_by_key(|&(place, _)| place);
    slices.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        if is_same {
            earlier.1.add(later.1);
        }
        is_same
    });
    slices
}

/// A region, and the bits that it saves.
pub(super) struct Found {
    pub region: Region,
    pub saved: f64,
}

pub(super) struct Search<'a> {
    shape: &'a [usize],
    /// The most elements that a cell stands for.
    sampling: f64,
    /// The same for the marked cells, or for the others if those are fewer. Chance depends on their number.
    rare_weight: f64,
}

impl Search<'_> {
    fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    fn saved(&self, total: Tally, part: Tally, cost: f64, is_short: bool) -> f64 {
        let saved = total.saved_by(part) / self.rare_weight - cost;
        if is_short { saved } else { saved / UNLISTED }
    }

    fn choices(&self, cells: &[Cell], total: Tally, direction: Direction, is_box: bool) -> Vec<Choice> {
        let len = direction.len(self.elements());
        let slices = slices_of(cells, direction, len);
        let chooser = Chooser { direction, len, slices: &slices, total };
        let slice_size = total.all / len as f64;
        let unseen = |seen: Tally| (self.sampling - self.rare_weight).min(slice_size - seen.all).max(0.0);
        let axis = match direction {
            Direction::Blocks { .. } => return vec![chooser.set(unseen)],
            Direction::Diagonals { .. } => return chooser.runs(),
            Direction::Along(_) if is_box => return chooser.runs(),
            Direction::Along(axis) => axis,
        };
        let mut choices = chooser.runs();
        // A set of single elements would only list the marks.
        if len < self.elements() {
            choices.push(chooser.set(unseen));
        }
        let saved = |choice: &Choice| self.saved(total, choice.tally, choice.cost, true);
        // Folding is slow, and cannot save more than knowing each slice's own rate does.
        let has_structure = choices.iter().any(|choice| saved(choice) + choice.cost > len as f64);
        let is_long = slices.len() * SEVERAL_VALUES > cells.len();
        if !matches!(axis.span, Span::UpTo(_))
            && (has_structure || is_long || total.rate() < 1.0 / STANDS_OUT)
        {
            // A period in memory that is whole rows, or that fits a row evenly, is one of the axes, or none.
            let row_len =
                Axis::matrix(self.shape).map(|[_, columns]| columns.len).filter(|_| axis.span == Span::Flat);
            let is_own = |choice: &Choice| {
                row_len
                    .zip(choice.selection.period)
                    .is_none_or(|(len, period)| len % period != 0 && period % len != 0)
            };
            // Some period catches a part of any set of slices.
            let least = WORTH_JUDGING * choices.iter().map(saved).fold(0.0, f64::max);
            choices.extend(
                chooser.periods().into_iter().filter(|choice| is_own(choice) && saved(choice) >= least),
            );
        }
        choices
    }

    /// Narrows the region by one selection after another. With `is_box`, the cells mark what is right.
    fn narrowed(&self, all: &[Cell], mut directions: Vec<Direction>, is_box: bool) -> Option<Found> {
        let whole = total_of(all);
        let mut cells = std::borrow::Cow::Borrowed(all);
        let mut region = Region { selections: Vec::new(), is_outside: is_box };
        let (mut cost, mut saved) = (0.0, 0.0);
        loop {
            let total = total_of(&cells);
            let choices =
                directions.iter().flat_map(|&direction| self.choices(&cells, total, direction, is_box));
            let mut best: Option<(Choice, f64)> = None;
            for choice in choices {
                let gain = self.saved(total, choice.tally, choice.cost, choice.selection.is_short());
                // What a selection leaves out must be nearly free of marks.
                let contrast = if is_box { 1.0 } else { STANDS_OUT };
                let is_sharp = contrast * total.without(choice.tally).rate() < choice.tally.rate();
                // The tensor's own axes come first, and are the plainest to name.
                let lead = if choice.selection.direction.single_axis().is_some() {
                    1.0
                } else {
                    1.0 + WORTH_A_CLAUSE
                };
                let least =
                    best.as_ref().map_or(BEYOND_CHANCE.max(WORTH_A_CLAUSE * saved), |(_, gain)| lead * gain);
                if is_sharp && gain > least {
                    best = Some((choice, gain));
                }
            }
            let Some((Choice { selection, tally, cost: own_cost }, _)) = best else { break };
            cells = cells.iter().copied().filter(|cell| selection.holds(cell.offset)).collect();
            // An axis may have both a run and a period.
            let is_first = region.selections.iter().all(|earlier| earlier.direction != selection.direction);
            directions.retain(|&direction| match (direction, selection.direction) {
                (Direction::Along(own), Direction::Along(used)) => {
                    !own.overlaps(used) || (own == used && is_first && !is_box)
                }
                (other, used) => other != used && other.single_axis().is_some(),
            });
            region.selections.push(selection);
            cost += own_cost;
            saved = self.saved(whole, tally, cost, region.is_short());
        }
        (!region.selections.is_empty()).then_some(Found { region, saved })
    }

    pub fn best(shape: &[usize], cells: &[Cell]) -> Option<Found> {
        let total = total_of(cells);
        let heaviest = |are_marked: bool| {
            let cells = cells.iter().filter(|cell| (cell.tally.marked > 0.0) == are_marked);
            cells.map(|cell| cell.tally.all).reduce(f64::max)
        };
        let (marked, unmarked) = (heaviest(true)?, heaviest(false)?);
        // One element has no shape.
        if total.marked <= marked {
            return None;
        }
        let rare_weight = if total.rate() <= 0.5 { marked } else { unmarked };
        let found = Search { shape, sampling: marked.max(unmarked), rare_weight }.best_of(cells, total)?;
        Some(Found { saved: found.saved * rare_weight, ..found })
    }

    fn best_of(&self, cells: &[Cell], total: Tally) -> Option<Found> {
        let long = Axis::long(self.shape);
        let axes: Vec<_> = long.iter().copied().map(Direction::Along).collect();
        let mut directions = axes.clone();
        directions.extend(Axis::merged(self.shape).into_iter().map(Direction::Along));
        let mut blocks = Vec::new();
        if let Some([rows, columns]) = Axis::matrix(self.shape) {
            directions
                .extend([Direction::Diagonals { rows, columns }, Direction::Along(Axis::flat(self.shape))]);
            let sides = TILE_SIDES.into_iter().rev().filter(|&side| 2 * side <= rows.len.min(columns.len));
            blocks.extend(sides.map(|side| Direction::Blocks { rows, columns, side }));
        }
        let mut best = self.narrowed(cells, directions.clone(), false);
        // A band of diagonals holds any box too. Once chosen it stays, though the axes alone may do better.
        let is_diagonal = |direction: Direction| matches!(direction, Direction::Diagonals { .. });
        if let Some(Found { region: Region { selections, .. }, saved }) = &best
            && selections.len() > 1
            && selections.iter().any(|selection| is_diagonal(selection.direction))
        {
            directions.retain(|&direction| !is_diagonal(direction));
            let is_as_good = |found: &Found| (1.0 + WORTH_A_CLAUSE) * found.saved >= *saved;
            best = self.narrowed(cells, directions, false).filter(is_as_good).or(best);
        }
        let mut consider = |found: Option<Found>| {
            // The plainer region came first, and stays unless this one is better beyond chance.
            let least = |best: &Found| (1.0 + WORTH_A_CLAUSE) * best.saved;
            if found.as_ref().is_some_and(|found| best.as_ref().is_none_or(|best| found.saved > least(best)))
            {
                best = found;
            }
        };
        let unmarked = |cell: &Cell| Cell {
            tally: Tally { marked: cell.tally.all - cell.tally.marked, ..cell.tally },
            ..*cell
        };
        consider(self.narrowed(&cells.iter().map(unmarked).collect::<Vec<_>>(), axes, true));
        if total.rate() < 0.5 {
            consider(self.narrowed(cells, blocks, false));
        }
        best
    }
}
