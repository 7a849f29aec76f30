//! The neural layer: what every network here is made of, trained by and exported with.

pub mod adam;
pub mod epochs;
mod export;
mod layout;
mod matrix;
mod vector;
mod weights;

pub use export::Export;
pub use layout::Layout;
pub use matrix::Matrix;
pub use vector::Vector;
pub use weights::{Blueprint, Start, Var, Weights, matrix_bytes};
