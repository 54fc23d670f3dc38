//! How far the reference was from deciding otherwise, for each kind of decision.

use crate::error::Result;
use crate::load::{Decision, Operands, Pair};
use crate::rule::{ResolvedCriteria, Rule};
use crate::scan::{Block, BlockBits, Found};
use crate::tensor::Tensor;

/// Looking one value up takes about as long as reading this many in a row.
const VALUES_PER_LOOKUP: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Margin {
    pub width: f64,
    /// The size of the values that it separates.
    size: f64,
    /// The side whose values were exactly tied, if one was.
    pub tie: Option<&'static str>,
}

impl Margin {
    fn between(left: f64, right: f64) -> Self {
        // Equal infinities are tied too.
        let width = if left == right { 0.0 } else { (left - right).abs() };
        Self { width, size: left.abs().max(right.abs()), tie: (width == 0.0).then_some("expected") }
    }

    /// Between the two sides' winners, given what each side holds at those two places.
    fn of_winners(expected: [f64; 2], actual: [f64; 2]) -> Self {
        let margin = Self::between(expected[0], expected[1]);
        Self { tie: margin.tie.or((actual[0] == actual[1]).then_some("actual")), ..margin }
    }

    /// Whether the error that `criteria` allow could have flipped the decision.
    pub fn is_near_tie(self, criteria: &ResolvedCriteria) -> bool {
        let allowed = if criteria.types.are_boolean() {
            criteria.form().bound(criteria.atol(), criteria.rtol(), self.size)
        } else if criteria.rule == Rule::None {
            // It has no tolerance for elements, so only an exact tie explains a flip.
            0.0
        } else {
            criteria.allowed_error(self.size, self.size, None)
        };
        self.width.is_finite() && self.width <= allowed
    }
}

/// What the operands say about all the decisions, flipped or not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperandTotals {
    /// The sum of the finite margins.
    pub margin: f64,
    /// The expected decisions that the operands do not give.
    pub unreproduced: Found,
}

impl OperandTotals {
    pub fn add(&mut self, other: Self) {
        self.margin += other.margin;
        self.unreproduced.add(other.unreproduced);
    }
}

fn read(tensor: &Tensor, block: &Block) -> Result<Vec<f64>> {
    tensor.read_f64(block.tile, block.positions.clone())
}

fn of_operands(
    operands: &Operands,
    block: &Block,
    flipped: BlockBits,
    totals: &mut OperandTotals,
) -> Result<Vec<Margin>> {
    let left = read(&operands.left, block)?;
    let right = read(&operands.right, block)?;
    let mut unreproduced = BlockBits::EMPTY;
    block.with_f64(|expected, _| {
        for at in block.inside().iter() {
            let gap = (left[at] - right[at]).abs();
            if gap.is_finite() {
                totals.margin += gap;
            }
            if operands.operator.apply(left[at], right[at]) != (expected[at] != 0.0) {
                unreproduced.insert(at);
            }
        }
    });
    totals.unreproduced.add(Found::of(block, unreproduced));
    Ok(flipped.iter().map(|at| Margin::between(left[at], right[at])).collect())
}

/// Where along the axis expected and actual have their largest value.
fn winners(block: &Block, at: usize) -> [usize; 2] {
    let (expected, actual) = block.values(at);
    [expected.to_f64() as usize, actual.to_f64() as usize]
}

fn of_argmax_by_lookup(
    numbers: &Pair,
    axis: usize,
    block: &Block,
    flipped: BlockBits,
) -> Result<Vec<Margin>> {
    let mut margins = Vec::new();
    for at in flipped.iter() {
        let mut index = block.tile.index_of(block.positions.start + at);
        index.insert(axis, 0);
        let mut at_winners = |side: &Tensor| -> Result<[f64; 2]> {
            let mut values = [0.0; 2];
            for (value, winner) in values.iter_mut().zip(winners(block, at)) {
                index[axis] = winner;
                *value = side.get(&index)?.0.to_f64();
            }
            Ok(values)
        };
        margins.push(Margin::of_winners(at_winners(&numbers.expected)?, at_winners(&numbers.actual)?));
    }
    Ok(margins)
}

/// For an argmax along the last axis: reads all the block's rows at once.
fn of_argmax_by_rows(
    numbers: &Pair,
    row_len: usize,
    block: &Block,
    flipped: BlockBits,
) -> Result<Vec<Margin>> {
    let mut rows = block.tile.clone();
    rows.origin.push(0);
    rows.extent.push(row_len);
    let positions = block.positions.start * row_len..block.positions.end * row_len;
    let expected = numbers.expected.read_f64(&rows, positions.clone())?;
    let actual = numbers.actual.read_f64(&rows, positions)?;
    let margin = |at: usize| {
        let places = winners(block, at).map(|winner| at * row_len + winner);
        Margin::of_winners(places.map(|place| expected[place]), places.map(|place| actual[place]))
    };
    Ok(flipped.iter().map(margin).collect())
}

/// The margins of the `flipped` places of a block of decisions, in order.
pub(super) fn margins(
    decision: &Decision,
    block: &Block,
    flipped: BlockBits,
    totals: &mut OperandTotals,
) -> Result<Vec<Margin>> {
    match *decision {
        Decision::Operands(ref operands) => of_operands(operands, block, flipped, totals),
        _ if flipped.is_empty() => Ok(Vec::new()),
        Decision::Threshold { ref numbers, threshold } => {
            let expected = read(&numbers.expected, block)?;
            Ok(flipped.iter().map(|at| Margin::between(expected[at], threshold)).collect())
        }
        Decision::Argmax { ref numbers, axis } => {
            let row_len = numbers.shape()[axis];
            let is_last = axis + 1 == numbers.shape().len();
            let lookups = 2 * flipped.count() as usize;
            if is_last && block.len().saturating_mul(row_len) <= lookups * VALUES_PER_LOOKUP {
                of_argmax_by_rows(numbers, row_len, block, flipped)
            } else {
                of_argmax_by_lookup(numbers, axis, block, flipped)
            }
        }
    }
}
