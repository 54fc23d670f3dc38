//! Stepping through choices that wrap around.

/// `place + step`, wrapping around within `len`.
pub(super) fn cycled(place: usize, step: isize, len: usize) -> usize {
    (place as isize + step).rem_euclid(len.max(1) as isize) as usize
}

/// The place that lies `step` after that of `now`, or of the first choice if `now` is none of them.
pub(super) fn place_after<T: PartialEq>(choices: &[T], now: &T, step: isize) -> usize {
    cycled(choices.iter().position(|choice| choice == now).unwrap_or(0), step, choices.len())
}

/// Replaces `now` with the next of `choices`.
pub(super) fn advance<T: Copy + PartialEq>(now: &mut T, choices: &[T]) {
    *now = choices[place_after(choices, now, 1)];
}

/// All of `items`, once around from the one after `here` in the direction of `step`.
pub(super) fn once_around<T>(items: &[T], here: usize, step: isize) -> impl Iterator<Item = &T> {
    (1..=items.len()).map(move |away| &items[cycled(here, step * away as isize, items.len())])
}
