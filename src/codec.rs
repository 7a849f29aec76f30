//! How learners and models become bytes: MessagePack with named fields, so that a later release can
//! add a field with `#[serde(default)]` and still read what an earlier one stored.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Stored bytes that do not hold what they should.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(#[from] rmp_serde::decode::Error);

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data always encodes into memory")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    Ok(rmp_serde::from_slice(bytes)?)
}
