//! A signal as a list of frames, each a few numbers that describe one short stretch of it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::text::counted;

/// The mel bands in a frame of sound.
pub const BANDS: usize = 20;
/// The highest frequency that they cover, whatever the sample rate.
pub const TOP_HERTZ: usize = 4_000;
pub const FRAMES_PER_SECOND: usize = 100;

/// What the numbers in a frame are. All the recordings of a task have one signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// The log energies of a WAV file's mel bands. Stored models name their front end by this, so another
    /// analysis of sound must be another variant.
    Sound,
    /// So many values, as a NumPy file gave them.
    Values(usize),
}

impl Signal {
    /// The numbers in a frame.
    pub fn width(self) -> usize {
        match self {
            Self::Sound => BANDS,
            Self::Values(width) => width,
        }
    }

    /// So many frames as people measure them: "1.25 s", or "125 frames".
    pub fn duration(self, frames: usize) -> String {
        match self {
            Self::Sound => format!("{:.2} s", frames as f64 / FRAMES_PER_SECOND as f64),
            Self::Values(_) => counted(frames, "frame"),
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sound => f.write_str("sound"),
            Self::Values(width) => write!(f, "frames of {}", counted(width, "value")),
        }
    }
}

/// What a file holds. There is at least one frame, and every number is finite.
#[derive(Debug)]
pub struct Frames {
    /// A hash of the file's samples, and of nothing else in it.
    pub digest: blake3::Hash,
    pub signal: Signal,
    /// Frame after frame.
    pub values: Vec<f32>,
}

impl Frames {
    pub fn len(&self) -> usize {
        self.values.len() / self.signal.width()
    }

    pub fn is_silent(&self) -> bool {
        self.signal == Signal::Sound && self.values.iter().all(|&value| value == self.values[0])
    }

    pub fn get(&self, frame: usize) -> &[f32] {
        &self.values[frame * self.signal.width()..][..self.signal.width()]
    }
}

impl PartialEq for Frames {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Frames {}

/// A file's frames, under the path that the user wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recording {
    pub path: Arc<str>,
    pub frames: Arc<Frames>,
}

impl Recording {
    /// Its name as a symbol. Two files with the same samples are one symbol, wherever they lie.
    pub fn name(&self) -> String {
        format!("blake3:{}", self.frames.digest)
    }
}

/// The mel scale, on which equal steps of pitch sound about equally large.
pub fn mel(hertz: f64) -> f64 {
    2595.0 * libm::log10(1.0 + hertz / 700.0)
}

pub fn mel_to_hertz(mel: f64) -> f64 {
    700.0 * (libm::pow(10.0, mel / 2595.0) - 1.0)
}
