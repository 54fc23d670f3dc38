//! The flag that would make two shapes fit.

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
    let without_ones = |shape: &[usize]| shape.iter().copied().filter(|&len| len != 1).collect::<Vec<_>>();
    let same_order = without_ones(expected) == without_ones(actual);
    if let Some(order) = axis_order(expected, actual).filter(|_| !same_order) {
        format!("; --permute {} would fit", joined(order, ","))
    } else if expected.iter().product::<usize>() == actual.iter().product::<usize>() {
        format!(
            "; --reshape {} would fit",
            if expected.is_empty() { "[]".into() } else { joined(expected, ",") }
        )
    } else if expected.len() == actual.len() && !expected.contains(&0) && !actual.contains(&0) {
        let common = expected
            .iter()
            .zip(actual)
            .map(|(e, a)| if e == a { ":".into() } else { format!(":{}", e.min(a)) });
        format!("; if one is padded, --slice {} would fit", joined(common, ","))
    } else {
        String::new()
    }
}
