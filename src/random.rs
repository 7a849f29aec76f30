//! The one source of randomness. Only ChaCha's raw words come from `rand`: how they become numbers
//! and shuffles is fixed here, so that no upgrade of a library changes what a seed means.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// A seeded generator that can be saved in mid-stream.
#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "Position", into = "Position")]
pub struct Random(ChaCha8Rng);

#[derive(Serialize, Deserialize)]
struct Position {
    key: [u8; 32],
    word: u64,
}

/// The first 64 bits of BLAKE3. Stores and stable splits depend on it, so it must never change.
pub fn short_hash(bytes: &[u8]) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(bytes).as_bytes();
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

impl Random {
    /// Each `purpose` has a stream of its own, so that drawing more for one never shifts another.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let key = blake3::Hasher::new().update(&seed.to_le_bytes()).update(purpose.as_bytes()).finalize();
        Self(ChaCha8Rng::from_seed(key.into()))
    }

    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// Uniform in `0..bound`, with a bias under `bound / 2^64`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Uniform in [0, 1).
    pub fn unit(&mut self) -> f32 {
        (self.word() >> 8) as f32 / (1 << 24) as f32
    }

    /// Uniform in [0, 1), in double precision.
    pub fn fine_unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in ±`spread`.
    pub fn within(&mut self, spread: f32) -> f32 {
        (2.0 * self.unit() - 1.0) * spread
    }

    /// Normal with mean 0 and variance 1, by Box and Muller's method.
    pub fn normal(&mut self) -> f32 {
        libm::sqrtf(-2.0 * libm::logf(1.0 - self.unit())) * libm::cosf(std::f32::consts::TAU * self.unit())
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

impl Clone for Random {
    fn clone(&self) -> Self {
        Self(ChaCha8Rng::deserialize_state(&self.0.serialize_state()))
    }
}

impl From<Random> for Position {
    fn from(random: Random) -> Self {
        Self { key: random.0.get_seed(), word: random.0.get_word_pos() as u64 }
    }
}

impl From<Position> for Random {
    fn from(position: Position) -> Self {
        let mut generator = ChaCha8Rng::from_seed(position.key);
        generator.set_word_pos(position.word.into());
        Self(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec;

    #[test]
    fn a_saved_generator_goes_on_where_it_was() {
        let mut random = Random::new(7, "test");
        for _ in 0..200 {
            random.word();
            let mut restored: Random = codec::decode(&codec::encode(&random)).unwrap();
            assert_eq!(restored.below(1 << 40), random.below(1 << 40));
        }
    }
}
