//! The neural layer: what every network here is made of, trained by and exported with.
//!
//! A network declares named [`Weights`] in a [`Blueprint`], and implements [`Network`] with the
//! operations of the [`Tape`]. The tape gives its gradient, [`descent`] trains it within the loop of
//! [`epochs`], and [`search`] finds its outputs. A learner with a fused loop of its own skips the tape,
//! and shares the rest.

pub mod adam;
mod attention;
mod cell;
pub mod descent;
mod ensemble;
pub mod epochs;
mod export;
mod layers;
mod layout;
mod matrix;
pub mod network;
mod ops;
mod pool;
mod recurrent;
pub mod search;
mod tape;
#[cfg(test)]
pub mod tests;
mod vector;
mod weights;

pub use attention::Attention;
pub use cell::Cell;
pub use ensemble::Ensemble;
pub use export::Export;
pub use layers::{Embedding, Linear, Norm};
pub use layout::Layout;
pub use matrix::Matrix;
pub use network::{END, Example, Loss, Network, Sequences, Steps, Token};
pub use pool::Pool;
pub use recurrent::{Recurrent, TwoWay};
pub use tape::Tape;
#[cfg(test)]
use tape::Training;
pub use vector::Vector;
pub use weights::{Blueprint, Start, Var, Weights, matrix_bytes};
