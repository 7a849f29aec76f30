//! How learners and models become bytes: MessagePack with named fields, so that a later release can
//! add a field with `#[serde(default)]` and still read what an earlier one stored.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Stored bytes that do not hold what they should.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(#[from] rmp_serde::decode::Error);

impl DecodeError {
    /// For bytes that decode, but to something that cannot be.
    pub fn invalid(why: &str) -> Self {
        Self(serde::de::Error::custom(why))
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data always encodes into memory")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    Ok(rmp_serde::from_slice(bytes)?)
}

/// The value that the bytes begin with, and the bytes after it.
pub fn decode_front<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<(T, &[u8]), DecodeError> {
    let value = rmp_serde::from_read(&mut bytes)?;
    Ok((value, bytes))
}
