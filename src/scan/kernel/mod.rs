//! The SIMD kernels. Each works on one block, decoded to f32 or f64 lanes and padded with zeros to a
//! multiple of 64, so neither dtypes nor rules multiply them. Only bytes and 16-bit floats have a kernel of
//! their own, for their usual blocks.
//!
//! A kernel's sums have the same lanes on every instruction set, and use no fused multiply-add, so that
//! figures do not depend on the machine. Everything in a kernel's loop must be `#[inline(always)]`: a call
//! that is left out of line loses the instruction set, and runs many times slower.

mod bytes;
mod count;
mod halves;
mod lanes;
mod maxima;
mod moments;
mod prefilter;
mod quantised;
mod required_atol;
mod residuals;
mod stand_in;
mod steps;

pub(crate) use bytes::{Fraction, count_bytes_beyond, measure_bytes};
pub(crate) use count::{count_beyond, count_stored_beyond, find_beyond, store_errors};
pub(crate) use halves::{Summary, summarise_halves};
pub(crate) use lanes::{GROUP, Lane, Lanes, on_lanes};
pub(crate) use maxima::{Maxima, errors_reaching, is_error_exact, max_relative, maxima, peak};
pub(crate) use moments::{Moments, moments, shifted_moments};
pub(crate) use prefilter::{Prefiltered, any_error_reaches, prefilter, sizes_between, specials, unusual};
pub(crate) use quantised::{max_in_steps, may_exceed_steps, within_steps};
pub(crate) use required_atol::{NO_NEED, ceiling, required_atol};
pub(crate) use residuals::{Residuals, complex_residuals, residuals};
pub(crate) use stand_in::StandIn;
pub(crate) use steps::steps;
