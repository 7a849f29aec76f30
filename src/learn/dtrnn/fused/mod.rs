//! The loops that train and run the net, with sixteen strings side by side in the lanes.
//!
//! The strings keep step by input position. A *beat* is the cycle that reads one position and the
//! ε-cycles after it; a lane whose net has asked for input sits out the rest of the beat. No lane's
//! numbers depend on another's, so a string's result does not depend on its neighbours.

mod batch;
mod cost;
mod criteria;
mod layer;
mod likelihood;
mod run;
#[cfg(test)]
mod tests;

pub use batch::{Batch, Columns};
pub use cost::{Cost, CostWeights, semilinear};
pub use criteria::Criteria;
pub use likelihood::{Likelihood, Objective};
pub use run::{Runner, Writer};
