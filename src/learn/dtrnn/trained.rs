//! A trained net, and the machine inside it.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::extract;
use super::network::Net;
use crate::codec::{self, DecodeError};
use crate::fst::{Rejection, Transducer};
use crate::learn::NoMachine;
use crate::nn::epochs::mismatch;
use crate::symbol::{Alphabets, Symbol};

#[derive(Serialize, Deserialize)]
pub struct DtrnnModel {
    pub alphabets: Alphabets,
    pub net: Net,
    pub margin: f32,
    /// Of extraction.
    radius: f32,
    #[serde(skip)]
    machine: OnceLock<Result<Transducer, NoMachine>>,
}

impl DtrnnModel {
    pub fn new(alphabets: Alphabets, net: Net, margin: f32, radius: f32) -> Self {
        Self { alphabets, net, margin, radius, machine: OnceLock::new() }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let model: Self = codec::decode(saved)?;
        let shape = &model.net.shape;
        let Alphabets { source, target } = &model.alphabets;
        let fits = model.net.is_sound() && [shape.source_symbols, shape.target_symbols] == [source.len(), target.len()];
        if fits { Ok(model) } else { Err(mismatch()) }
    }

    pub fn extracted(&self) -> &Result<Transducer, NoMachine> {
        self.machine.get_or_init(|| extract::machine(&self.net, &self.alphabets, self.radius))
    }

    /// The net has no input unit for a symbol that it was not trained on.
    pub fn rejection(&self, input: &[Symbol]) -> Option<Rejection> {
        let position = input.iter().position(|symbol| symbol.index() >= self.net.shape.source_symbols)?;
        Some(Rejection::UnknownSymbol { position })
    }

    pub fn activation(&self) -> String {
        if self.net.shape.softmax { "softmax" } else { "logistic" }.to_owned()
    }
}
