//! What the experiments of `flaky` say about an assertion. It is judged from the capture folder alone.
//!
//! A failing seed was replayed, and run again with its random floats shaken. A formula's error stays where it
//! was under a shake, while rounding is drawn afresh. `docs/flaky.md` has the method.

mod answer;
mod evidence;
mod excerpt;
mod judge;
mod limits;
mod measures;
mod positions;
mod reason;
mod shakes;
#[cfg(test)]
mod tests;
mod values;

pub(super) use answer::answer_selected;
pub(crate) use answer::are_runs_one;
pub(crate) use excerpt::Excerpt;
pub(crate) use shakes::Shakes;
