//! A recurrent net that reads frames both ways, trained by connectionist temporal classification (Graves and others
//! 2006). Each step is a slot that writes a symbol or a blank, and a repeated symbol is written once:
//!
//! ```text
//! hₜ = [forward(x₁ … xₜ) ; backward(xₙ … xₜ)]
//! pₜ = softmax(hₜ O + c)
//! ```

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::aligning::{self, Aligner, AligningNet, Input, InputShape, pack_frames};
use super::neural::{self, MAX_LAYERS, MAX_UNITS};
use super::{Kind, Reads};
use crate::fault::Fault;
use crate::nn::lattice::{Emission, SlotRules, Slots};
use crate::nn::{Bidirectional, Blueprint, Cell, Layout, Linear, Tape, TrainingSettings};

pub const KIND: Kind = aligning::kind::<Ctc>();

/// A recurrent net that reads a recording both ways, trained by CTC.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ctc {
    /// The recurrent cell.
    #[default(Cell::Lstm)]
    cell: Cell,
    /// The units in a layer. Each direction has half of them.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    #[default = 128]
    hidden: usize,
    /// The layers in each direction.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    #[default = 1]
    layers: u8,
}

impl Aligner for Ctc {
    const KIND: &str = "ctc";
    const ABOUT: &str = "Two recurrent nets read the whole recording, one each way. At each step they write a symbol \
        or nothing, and training sums over all the moments at which each symbol could be written.";
    const READS: Reads = Reads::Frames;
    const TRAINING: TrainingSettings = TrainingSettings { decay: 0.05, smoothing: 0.0, ..TrainingSettings::USUAL };
    const ROWS_PER_MATRIX: u64 = 2;

    type Net = Net;

    fn check(&self) -> Result<(), Fault> {
        neural::even_hidden(self.hidden)
    }

    fn build(&self, source: InputShape, tokens: usize, plan: &mut Blueprint) -> Net {
        Net {
            encoder: Bidirectional::new(plan, "encoder", self.cell, source.size(), self.hidden, self.layers),
            output: Linear::new(plan, "output", self.hidden, tokens),
        }
    }
}

pub struct Net {
    encoder: Bidirectional,
    /// O and c.
    output: Linear,
}

impl AligningNet for Net {
    fn rules(&self) -> SlotRules {
        SlotRules { emission: Emission::Softmax, merges_repeats: true, silent: 0 }
    }

    fn forward(&self, tape: &mut Tape<'_>, inputs: &[&Input]) -> Slots {
        let layout = Rc::new(Layout::new(inputs.iter().map(|input| input.steps())));
        let x = pack_frames(tape, inputs, &layout, false);
        let (h, _) = self.encoder.read(tape, x, &layout);
        tape.note("state", h);
        let h = tape.dropout(h);
        let scores = self.output.apply(tape, h);
        Slots { scores, rows: (0..inputs.len()).map(|input| layout.rows_of(input)).collect() }
    }
}
