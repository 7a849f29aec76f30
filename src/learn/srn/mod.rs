//! The delayed Elman network of Castaño, Casacuberta and Vidal (1997): a simple recurrent net that
//! sees a window of the source and writes one target word at each step.
//!
//! With x the source, σ the logistic function and a window from −a to b, step t is
//!
//! ```text
//! hₜ = σ(Σₚ input[xₜ₊ₚ, p] + hₜ₋₁ · context + hidden_bias)     p from −a to b
//! yₜ = hₜ · outputᵀ + output_bias
//! ```
//!
//! It writes the word whose y is largest, until that is the end neuron's. [`network`] runs this; one
//! of two trainers, [`adam`] or [`online`], fits it. Beyond the paper, a net may have compact
//! [`codes`], and may start from a [`pretrained`] one.

mod adam;
mod backprop;
mod codes;
mod model;
mod network;
mod online;
mod pretrained;
mod recipe;
mod settings;
#[cfg(test)]
mod tests;

pub use recipe::KIND;
