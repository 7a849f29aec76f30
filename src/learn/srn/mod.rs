//! The delayed Elman network of Castaño, Casacuberta and Vidal (1997): a simple recurrent net that
//! sees a window of the source and writes one target word at each step.

mod adam;
mod backprop;
mod doubts;
mod early_stopping;
mod model;
mod network;
mod online;
mod recipe;
#[cfg(test)]
mod tests;
mod trace;
mod trainer;
mod training;

pub use recipe::Srn;
