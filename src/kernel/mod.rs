//! The hot loops that belong to no learner, on the widest vector instructions that the processor has.
//!
//! A kernel is written once, against [`Lanes`], and gives the same bits on every instruction set:
//! there are always 16 lanes, multiply-add is always fused, sums follow one order, and `exp` is ours.
//! A learner may write loops of its own with [`kernel!`]. This is the only module with `unsafe` code.
#![allow(unsafe_code)]

mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod product;
pub mod rows;
mod simd;
pub mod softmax;
#[cfg(test)]
pub mod tests;
pub mod units;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use lanes::{Block, Kernel, LANES, Lanes};
pub use product::{add_product, transpose};
pub(crate) use simd::kernel;
pub use simd::{Simd, SimdError, dispatch};
