//! The screen without a terminal: keys in, cells out.

mod driver;
mod evidence;
mod manual;
mod random;
mod saving;
mod suite;
mod views;
