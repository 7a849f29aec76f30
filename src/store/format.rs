//! The version of the store's format.

/// Every file names it.
pub const FORMAT: u32 = 1;
