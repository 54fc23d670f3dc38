//! The flag that would make two shapes fit.

use crate::tensor::without_ones;
use crate::text::joined;

/// The order of actual's axes that gives expected's shape, keeping equal axes as they are.
fn axis_order(expected: &[usize], actual: &[usize]) -> Option<Vec<usize>> {
    let mut order = Vec::new();
    for &len in expected {
        order.push((0..actual.len()).find(|axis| actual[*axis] == len && !order.contains(axis))?);
    }
    (order.len() == actual.len()).then_some(order)
}

/// A clause to append to the message, or nothing.
pub(super) fn for_shapes(expected: &[usize], actual: &[usize]) -> String {
    let same_order = without_ones(expected) == without_ones(actual);
    if let Some(order) = axis_order(expected, actual).filter(|_| !same_order) {
        format!("; --permute {} would fit", joined(order, ","))
    } else if expected.iter().product::<usize>() == actual.iter().product::<usize>() {
        let shape = if expected.is_empty() { "[]".into() } else { joined(expected, ",") };
        format!("; --reshape {shape} would fit")
    } else if expected.len() == actual.len() && !expected.contains(&0) && !actual.contains(&0) {
        let common = expected.iter().zip(actual).map(|(expected, actual)| {
            if expected == actual { ":".into() } else { format!(":{}", expected.min(actual)) }
        });
        format!("; if one is padded, --slice {} would fit", joined(common, ","))
    } else {
        String::new()
    }
}
