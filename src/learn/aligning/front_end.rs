//! From an input to the steps that a net takes: a token for each symbol, or a row for each few frames.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::fst::Rejection;
use crate::learn::neural::{Vocabulary, check_input};
use crate::nn::{END, Layout, Matrix, Tape, Token, Var};
use crate::random::Random;
use crate::recording::{Frames, Signal};
use crate::symbol::{Alphabet, Symbol};
use crate::task::{FrameSize, TrainingSet};

pub const MAX_STRIDE: usize = 16;

/// What a net is built to read.
#[derive(Clone, Copy, Debug)]
pub enum InputShape {
    /// The end mark, the unknown symbol and the symbols are so many tokens.
    Symbols { tokens: usize },
    /// A step has `width` numbers, and a target symbol lasts about `symbol_steps` steps.
    Frames { width: usize, symbol_steps: usize },
}

impl InputShape {
    pub fn size(self) -> usize {
        match self {
            Self::Symbols { tokens: size } | Self::Frames { width: size, .. } => size,
        }
    }
}

/// One input as a net reads it. The field that is not for its [`InputShape`] is empty.
#[derive(Default)]
pub struct Input {
    pub tokens: Vec<Token>,
    /// A row for each step.
    pub frames: Matrix,
}

impl Input {
    pub fn steps(&self) -> usize {
        self.tokens.len().max(self.frames.rows())
    }
}

/// The token of each row of a batch. A step past an input's end reads [`END`].
pub fn pack_tokens(inputs: &[&Input], layout: &Layout) -> Vec<Token> {
    layout.tabulate(|input, step| inputs[input].tokens.get(step).copied().unwrap_or(END))
}

/// The frames of each row of a batch. With `marks_end` there is one more column, and a step past an input's end has
/// only a 1 there.
pub fn pack_frames(tape: &mut Tape<'_>, inputs: &[&Input], layout: &Layout, marks_end: bool) -> Var {
    let width = inputs[0].frames.columns();
    let mut packed = tape.pool().zeros(layout.rows(), width + usize::from(marks_end));
    for (row, (input, step)) in layout.tabulate(|input, step| (inputs[input], step)).into_iter().enumerate() {
        match step < input.steps() {
            true => packed.values_mut(row)[..width].copy_from_slice(input.frames.values(step)),
            false => packed.values_mut(row)[width] = 1.0,
        }
    }
    tape.constant(packed)
}

/// A model keeps its front end.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrontEnd {
    Symbols(Vocabulary),
    Frames(Stacker),
}

/// Standardises frames, and stacks a few to a step.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stacker {
    pub signal: Signal,
    /// The frames in a step.
    pub stride: usize,
    /// The steps for each target symbol in training, rounded up.
    symbol_steps: usize,
    /// Those of each value, over the training frames.
    pub mean: Vec<f32>,
    pub deviation: Vec<f32>,
}

impl FrontEnd {
    pub fn new(data: &TrainingSet, stride: Option<usize>) -> Self {
        let sources = &data.alphabets.source;
        let Some(size) = FrameSize::of(&data.pairs, sources) else {
            return Self::Symbols(Vocabulary::of(&data.alphabets));
        };
        let recordings = data.pairs.sources().iter().filter_map(|input| sources.recording(input));
        let frames = recordings.flat_map(|it| it.frames.values.chunks_exact(size.signal.width()));
        let mean_of = |term: &dyn Fn(usize, f64) -> f64| {
            let (mut sums, mut count) = (vec![0.0; size.signal.width()], 0.0);
            for frame in frames.clone() {
                sums.iter_mut().zip(frame).enumerate().for_each(|(at, (sum, &value))| *sum += term(at, value.into()));
                count += 1.0;
            }
            Vec::from_iter(sums.into_iter().map(|sum| sum / count))
        };
        let mean = mean_of(&|_, value| value);
        let variance = mean_of(&|at, value| (value - mean[at]) * (value - mean[at]));
        // The values of a NumPy file may have any scale. A band of sound that hardly moves holds only rounding.
        let least = if size.signal == Signal::Sound { 1e-3 } else { f32::MIN_POSITIVE };
        let deviation = variance.iter().map(|&it| if it > 0.0 { (it.sqrt() as f32).max(least) } else { 1.0 });
        Self::Frames(Stacker {
            mean: mean.iter().map(|&mean| mean as f32).collect(),
            deviation: deviation.collect(),
            ..Stacker::new(size, stride)
        })
    }

    pub fn source(&self) -> InputShape {
        match self {
            Self::Symbols(vocabulary) => InputShape::Symbols { tokens: vocabulary.source_tokens() },
            Self::Frames(stacker) => stacker.source(),
        }
    }

    /// Whether one that was read from a file is whole, and belongs to a model with this vocabulary.
    pub fn fits(&self, vocabulary: Vocabulary) -> bool {
        match self {
            Self::Symbols(own) => *own == vocabulary,
            Self::Frames(Stacker { signal, stride, mean, deviation, .. }) => {
                (1..=MAX_STRIDE).contains(stride) && [mean.len(), deviation.len()] == [signal.width(); 2]
            }
        }
    }

    /// The steps of an input that is not distorted.
    pub fn steps(&self, input: &[Symbol], sources: &Alphabet) -> usize {
        match self {
            Self::Symbols(_) => input.len(),
            Self::Frames(stacker) => sources.length(input).div_ceil(stacker.stride),
        }
    }

    /// `sources` extends the alphabet of training.
    pub fn read(&self, input: &[Symbol], sources: &Alphabet, distortion: Distortion<'_>) -> Result<Input, Rejection> {
        match self {
            Self::Symbols(vocabulary) => {
                check_input(input, sources, |letter| letter.index() < vocabulary.source_symbols)?;
                let tokens = input.iter().map(|&symbol| vocabulary.source_token(symbol)).collect();
                Ok(Input { tokens, ..Input::default() })
            }
            Self::Frames(stacker) => {
                let recording = sources.recording(input).filter(|it| it.frames.signal == stacker.signal);
                let frames = &recording.ok_or(Rejection::UnknownSymbol { position: 0 })?.frames;
                Ok(Input { frames: stacker.stack(frames, distortion), ..Input::default() })
            }
        }
    }
}

/// How strongly to distort a recording, and the chance to do it by. Only training has one.
pub type Distortion<'a> = Option<(f32, &'a mut Random)>;

/// At a strength of 1, a recording goes up to this much faster or slower.
const TEMPO: f32 = 0.15;
/// The standard deviations of what is added to the standardised values: to each by itself, to all alike, and to all
/// along a ramp over the bands. The last two stand for another microphone, and so are for sound alone.
const NOISE: f32 = 0.2;
const GAIN: f32 = 0.3;
const TILT: f32 = 0.3;
/// A standardised value is kept within this, so that none overflows however unlike training it is.
const FARTHEST: f32 = 1e3;

/// Drawing a normal number for each value would take longer than training on it, so each frame takes a stretch of these.
static NORMALS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let mut random = Random::new(0, "distortion");
    (0..1 << 16).map(|_| random.normal()).collect()
});

impl Stacker {
    /// One that has yet to measure the frames. By default a step is three frames, unless a target symbol would then
    /// have under two steps on average.
    pub fn new(size: FrameSize, stride: Option<usize>) -> Self {
        let stride = stride.unwrap_or(((size.per_symbol / 2.0) as usize).clamp(1, 3));
        let symbol_steps = (size.per_symbol / stride as f64).ceil() as usize;
        Self { signal: size.signal, stride, symbol_steps, mean: Vec::new(), deviation: Vec::new() }
    }

    pub fn source(&self) -> InputShape {
        InputShape::Frames { width: self.stride * self.signal.width(), symbol_steps: self.symbol_steps }
    }

    /// The last frame is repeated to fill the last step.
    fn stack(&self, frames: &Frames, mut distortion: Distortion<'_>) -> Matrix {
        let width = self.signal.width();
        let (mut start, mut tempo) = (0.0, 1.0);
        let mut offsets = vec![0.0; width];
        if let Some((strength, random)) = &mut distortion {
            // A stride of 1 is for brief events, which a faster tempo would skip.
            if self.stride > 1 {
                start = random.below(self.stride) as f32;
                tempo += random.within(*strength * TEMPO);
            }
            if self.signal == Signal::Sound {
                let [gain, tilt] = [GAIN, TILT].map(|spread| *strength * spread * random.normal());
                let ramp = |band: usize| 2.0 * band as f32 / (width - 1) as f32 - 1.0;
                offsets = (0..width).map(|band| gain + tilt * ramp(band)).collect();
            }
        }

        let steps = (((frames.len() as f32 - start) / tempo / self.stride as f32).ceil() as usize).max(1);
        let mut stacked = Matrix::zeros(steps, self.stride * width);
        for step in 0..steps {
            for (values, place) in stacked.values_mut(step).chunks_exact_mut(width).zip(step * self.stride..) {
                let frame = frames.get(((start + tempo * place as f32) as usize).min(frames.len() - 1));
                for (value, ((raw, mean), deviation)) in
                    values.iter_mut().zip(frame.iter().zip(&self.mean).zip(&self.deviation))
                {
                    *value = ((raw - mean) / deviation).clamp(-FARTHEST, FARTHEST);
                }
                if let Some((strength, random)) = &mut distortion {
                    let noise = &NORMALS[random.below(NORMALS.len() - width)..];
                    for (value, (offset, noise)) in values.iter_mut().zip(offsets.iter().zip(noise)) {
                        *value += offset + *strength * NOISE * noise;
                    }
                }
            }
        }
        stacked
    }
}
