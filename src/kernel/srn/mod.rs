//! The Elman net's loops.
//!
//! Every sum runs in the order of the rows that it adds, lane by lane, so the size of a register
//! tile can follow the instruction set without changing a bit of the result.

mod adam;
mod matrix;
mod online;
mod product;
mod rows;
#[cfg(test)]
mod tests;
mod units;

pub use adam::{AdamCoast, AdamStep, FadeMoments, Shrink, SumOfSquares, Update};
pub use matrix::Matrix;
pub use online::{Coast, Dots, Layer, Move, MoveAndSum, SquaredError};
pub use product::{AddProduct, Scalars, Transpose};
pub use rows::{Gather, Scatter};
pub use units::{CrossEntropy, Logistic, Slope, Strongest};
