//! The hot loops, on the widest vector instructions that the processor has.
//!
//! A kernel is written once, against [`Lanes`], and gives the same bits on every instruction set:
//! there are always 16 lanes, multiply-add is always fused, sums follow one tree, and `exp` is ours.
//! This is the only module with `unsafe` code.
#![allow(unsafe_code)]

pub mod dtrnn;
pub mod joint;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod simd;
pub mod srn;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use lanes::{Block, LANES, Lanes};
pub use simd::{Kernel, Simd, SimdError, dispatch};
