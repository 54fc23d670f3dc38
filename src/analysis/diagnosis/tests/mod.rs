//! Seeded faults: painted over rounding noise in `painted`, and inside working kernels in `kernels`.

mod cases;
mod conventions;
mod counts;
mod kernels;
mod painted;
mod quick;
mod trial;
