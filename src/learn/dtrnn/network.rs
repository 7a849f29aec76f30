//! A net's architecture and parameters.

use std::ops::{Deref, DerefMut, Range};

use ndarray::{ArrayView3, ArrayViewMut3, Axis};
use serde::{Deserialize, Serialize, Serializer};

use crate::fst::Rejection;
use crate::kernel::{Block, LANES};
use crate::symbol::Symbol;

/// The most ε-cycles that may follow one another.
pub const MAX_EMPTY: usize = 100;

const SOUND: &str = "a net's shape is checked against its parameters when it is read";

/// The inputs are the source symbols, ε and perhaps an end marker. The outputs are the next state,
/// one unit for each target symbol, AdvIn and OutLen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub states: usize,
    pub source_symbols: usize,
    pub target_symbols: usize,
    /// The state is a softmax over its units, instead of each being logistic.
    pub softmax: bool,
    pub max_empty: usize,
    /// Every input is followed by a marker, on which the net can write a final output.
    pub end_marker: bool,
    /// The initial AdvIn is a parameter, so the net can write before it reads.
    pub learns_initial_advance: bool,
}

impl Shape {
    pub fn inputs(&self) -> usize {
        self.source_symbols + 1 + usize::from(self.end_marker)
    }

    pub fn empty_input(&self) -> usize {
        self.source_symbols
    }

    pub fn end_input(&self) -> Option<usize> {
        self.end_marker.then_some(self.source_symbols + 1)
    }

    pub fn outputs(&self) -> usize {
        self.states + self.target_symbols + 2
    }

    pub fn vector_units(&self) -> Range<usize> {
        self.states..self.advance_unit()
    }

    pub fn advance_unit(&self) -> usize {
        self.states + self.target_symbols
    }

    pub fn out_len_unit(&self) -> usize {
        self.advance_unit() + 1
    }

    pub fn weights(&self) -> usize {
        self.inputs().saturating_mul(self.states).saturating_mul(self.outputs())
    }

    pub fn parameters(&self) -> usize {
        self.weights().saturating_add(self.states + usize::from(self.learns_initial_advance))
    }

    /// Where one input's weights lie among the parameters: a row of outputs for each state unit.
    pub fn matrix(&self, input: usize) -> Range<usize> {
        let size = self.states * self.outputs();
        input * size..(input + 1) * size
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Net {
    pub shape: Shape,
    /// The weights by input, state unit and output; then the initial state and, if it is learned,
    /// the initial AdvIn, both before their activation.
    pub parameters: Parameters,
}

impl Net {
    /// Whether a net that was read from a file can be run.
    pub fn is_sound(&self) -> bool {
        let Shape { states, source_symbols, target_symbols, max_empty, .. } = self.shape;
        let sizes = [states, source_symbols, target_symbols];
        (states > 0 && max_empty <= MAX_EMPTY && sizes.iter().all(|&size| size <= self.parameters.len()))
            && self.shape.parameters() == self.parameters.len()
    }

    /// The net has no input unit for a symbol that it was not trained on.
    pub fn rejection(&self, input: &[Symbol]) -> Option<Rejection> {
        let position = input.iter().position(|symbol| symbol.index() >= self.shape.source_symbols)?;
        Some(Rejection::UnknownSymbol { position })
    }

    /// The paper's W, by input, state unit and output.
    pub fn weights(&self) -> ArrayView3<'_, f32> {
        let shape = &self.shape;
        ArrayView3::from_shape((shape.inputs(), shape.states, shape.outputs()), &self.parameters[..]).expect(SOUND)
    }

    pub fn weights_mut(&mut self) -> ArrayViewMut3<'_, f32> {
        let shape = &self.shape;
        ArrayViewMut3::from_shape((shape.inputs(), shape.states, shape.outputs()), &mut self.parameters[..])
            .expect(SOUND)
    }

    /// The initial state and, if it is learned, the initial AdvIn, both before their activation.
    #[inline]
    pub fn initial(&self) -> (&[f32], Option<f32>) {
        let (state, advance) = self.parameters[self.shape.weights()..].split_at(self.shape.states);
        (state, advance.first().copied())
    }

    /// The Euclidean norm of each state unit's incoming weights, squared.
    pub fn norms(&self) -> Vec<f32> {
        let norm = |unit| self.weights().index_axis(Axis(2), unit).iter().map(|weight| weight * weight).sum();
        (0..self.shape.states).map(norm).collect()
    }

    /// Without the other state units.
    pub fn with_only(&self, units: &[usize]) -> Self {
        let outputs: Vec<usize> = units.iter().copied().chain(self.shape.states..self.shape.outputs()).collect();
        let weights = self.weights().select(Axis(1), units).select(Axis(2), &outputs);
        let (state, advance) = self.initial();
        let initial = units.iter().map(|&unit| state[unit]).chain(advance);
        let parameters: Vec<f32> = weights.iter().copied().chain(initial).collect();
        Self { shape: Shape { states: units.len(), ..self.shape }, parameters: parameters.into() }
    }

    #[inline]
    pub fn matrix(&self, input: usize) -> &[f32] {
        &Block::flat(&self.parameters.blocks)[self.shape.matrix(input)]
    }
}

/// A number for each parameter. They are stored as a plain list, and held in the whole blocks that AdamW works on.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Vec<f32>")]
pub struct Parameters {
    /// Zero past `length`.
    blocks: Vec<Block>,
    length: usize,
}

impl Parameters {
    pub fn zeros(length: usize) -> Self {
        Self { blocks: vec![Block::ZERO; length.div_ceil(LANES)], length }
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        &mut self.blocks
    }
}

impl From<Vec<f32>> for Parameters {
    fn from(values: Vec<f32>) -> Self {
        let mut parameters = Self::zeros(values.len());
        parameters.copy_from_slice(&values);
        parameters
    }
}

impl Serialize for Parameters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self[..].serialize(serializer)
    }
}

impl Deref for Parameters {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &Block::flat(&self.blocks)[..self.length]
    }
}

impl DerefMut for Parameters {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut Block::flat_mut(&mut self.blocks)[..self.length]
    }
}
