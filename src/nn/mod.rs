//! The neural layer: matrices, automatic differentiation, training, search and export.
//!
//! A network declares named [`Weights`] in a [`Blueprint`], and implements [`Network`] with the
//! operations of the [`Tape`]. The tape computes its gradient. [`descent`] updates its weights, [`epochs`]
//! runs the loop round that, and [`search`] finds its outputs. A network that writes as it reads has a
//! [`lattice`] of outputs in place of that search. A learner that computes its own gradient
//! can use the rest without the tape.

pub mod adam;
mod attention;
pub mod calibration;
mod cell;
pub mod descent;
pub mod epochs;
pub mod lattice;
mod layers;
mod layout;
mod matrix;
pub mod network;
mod ops;
mod recurrent;
pub mod search;
mod tape;
#[cfg(test)]
pub mod tests;
mod weights;

pub use attention::Attention;
pub use cell::Cell;
pub use descent::TrainingSettings;
pub use layers::{Embedding, Linear, Norm};
pub use layout::Layout;
pub use matrix::{Matrix, Pool};
pub use network::{END, Ensemble, Example, Loss, Network, Sequences, Steps, Token};
pub use recurrent::{Bidirectional, Recurrent};
pub use tape::Tape;
pub use weights::{Blueprint, Export, Init, Var, Weights, matrix_bytes};
