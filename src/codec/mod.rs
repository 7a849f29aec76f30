//! How learners and models become bytes: MessagePack with named fields, so that a later release can
//! add a field with `#[serde(default)]` and still read what an earlier one stored.

mod reader;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Stored bytes that do not hold what they should.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(Box<str>);

impl DecodeError {
    /// For bytes that decode, but to something that cannot be.
    pub fn invalid(why: &str) -> Self {
        Self(why.into())
    }
}

impl serde::de::Error for DecodeError {
    fn custom<T: Display>(why: T) -> Self {
        Self::invalid(&why.to_string())
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data always encodes into memory")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, DecodeError> {
    Ok(decode_front(bytes)?.0)
}

/// The value that the bytes begin with, and the bytes after it.
pub fn decode_front<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), DecodeError> {
    let mut reader = reader::Reader::new(bytes);
    Ok((T::deserialize(&mut reader)?, reader.rest))
}
