//! A trained net as a translator.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::codes::multiplied_out;
use super::network::{Network, SOURCE_CODE, Shape, StepOutput, TARGET_CODE};
use super::pretrained::Pretrained;
use super::settings::TrainerName;
use crate::codec::{self, DecodeError};
use crate::learn::trace::{Row, strongest};
use crate::learn::view::{Cell, Trace};
use crate::learn::{Facts, Model, Note, Term, Translation};
use crate::nn::epochs::mismatch;
use crate::nn::{Export, Weights};
use crate::symbol::{Alphabets, Symbol};
use crate::text::thousands;

/// The outputs that a trace lists at each step.
const LISTED: usize = 4;

const WINDOW: Term = Term("window", "The source symbols that the net sees at this step. _ is outside the source.");
const TARGET: Term = Term("target", "The symbol that it should write.");
const OUTPUTS: Term = Term("strongest outputs", "The first is written. <end> ends the translation.");

pub struct SrnModel {
    alphabets: Alphabets,
    network: Network,
    /// For a net with codes, the shape and weights that `network` was multiplied out from.
    coded: Option<(Shape, Weights)>,
    /// The length of the longest training target: an output may pass its input's length by this.
    longest_target: u32,
    /// Says how to read the outputs' sums as levels. It has no say in which is the strongest.
    trainer: TrainerName,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    alphabets: Cow<'a, Alphabets>,
    shape: Shape,
    weights: Cow<'a, Weights>,
    longest_target: u32,
    trainer: TrainerName,
}

impl SrnModel {
    pub fn new(
        alphabets: Alphabets,
        shape: Shape,
        weights: Weights,
        longest_target: u32,
        trainer: TrainerName,
    ) -> Self {
        let (network, coded) = match shape.code {
            Some(_) => (Network::new(shape.plain(), multiplied_out(&shape, &weights)), Some((shape, weights))),
            None => (Network::new(shape, weights), None),
        };
        Self { alphabets, network, coded, longest_target, trainer }
    }

    pub fn shape(&self) -> Shape {
        self.coded.as_ref().map_or(self.network.shape, |(shape, _)| *shape)
    }

    /// As they were trained.
    fn weights(&self) -> &Weights {
        self.coded.as_ref().map_or(&self.network.weights, |(_, weights)| weights)
    }

    pub fn into_pretrained(self) -> Pretrained {
        Pretrained { shape: self.shape(), weights: self.weights().clone(), alphabets: self.alphabets }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let Stored { alphabets, shape, weights, longest_target, trainer } = codec::decode(saved)?;
        let symbols = (alphabets.source.len(), alphabets.target.len());
        let shaped = symbols == (shape.source_symbols, shape.target_symbols) && shape.places() < usize::MAX / 2;
        if !shaped || !weights.fit(&shape.blueprint(0.0)) {
            return Err(mismatch());
        }
        Ok(Self::new(alphabets.into_owned(), shape, weights.into_owned(), longest_target, trainer))
    }

    /// Adds a step's output to a translation, and says whether there is more to come.
    fn write(&self, output: &StepOutput<'_>, input: &[Symbol], translation: &mut Translation) -> bool {
        if output.strongest == self.network.shape.end_neuron() {
            return false;
        }
        if output.step == input.len() + self.longest_target as usize {
            translation.note = Some(Note::Capped);
            return false;
        }
        translation.output.push(Symbol::from_index(output.strongest));
        true
    }

    fn trace_row(
        &self,
        output: &StepOutput<'_>,
        input: &[Symbol],
        target: Option<&[Symbol]>,
        alphabets: &Alphabets,
    ) -> Row {
        let StepOutput { step, sums, hidden, .. } = *output;
        let shape = &self.network.shape;
        let mut row = Row::reading(step, input);
        let before = shape.window[0];
        let seen = |place: usize| input.get((step + place).checked_sub(before)?);
        let shown = |place| seen(place).map_or("_".to_owned(), |&symbol| alphabets.source.shown(symbol));
        row.cell(WINDOW, Cell::Window { symbols: (0..shape.places()).map(shown).collect(), current: before });

        // `None` is the end. Its neuron's index cannot stand for it, since a new target symbol may have that index.
        let symbol = |neuron: usize| (neuron != shape.end_neuron()).then(|| Symbol::from_index(neuron));
        let name = |symbol: Option<Symbol>| symbol.map_or("<end>".to_owned(), |symbol| alphabets.target.shown(symbol));
        let written = symbol(output.strongest);
        match target {
            Some(target) if step <= target.len() => {
                row.target(TARGET, Some(target.get(step).copied()), Some(written), name)
            }
            Some(_) => row.step.marked = written.is_some(),
            None => {}
        }

        let peak = sums[output.strongest.min(sums.len() - 1)];
        let total: f32 = sums.iter().map(|sum| libm::expf(sum - peak)).sum();
        let level = |sum: f32| match self.trainer {
            TrainerName::Online => 1.0 / (1.0 + libm::expf(-sum)),
            TrainerName::Adam => libm::expf(sum - peak) / total,
        };
        let listed = strongest(sums.iter().copied().enumerate(), LISTED);
        row.levels(OUTPUTS, listed.into_iter().map(|(neuron, sum)| (symbol(neuron), level(sum))), name);
        row.step.written = Some(name(written));
        row.step.point = Some(hidden.to_vec());
        row
    }
}

impl Model for SrnModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], _alphabets: &mut Alphabets) -> Vec<Translation> {
        let room = |input: &&[Symbol]| Translation::from(Vec::with_capacity(input.len() + 4));
        let mut translations: Vec<_> = inputs.iter().map(room).collect();
        self.network.run(inputs, |output| self.write(&output, inputs[output.input], &mut translations[output.input]));
        translations
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Stored {
            alphabets: Cow::Borrowed(&self.alphabets),
            shape: self.shape(),
            weights: Cow::Borrowed(self.weights()),
            longest_target: self.longest_target,
            trainer: self.trainer,
        })
    }

    fn facts(&self) -> Facts {
        let shape = self.shape();
        let mut facts = vec![
            ("window", format!("{} before, {} after", shape.window[0], shape.window[1])),
            ("inputs", thousands(shape.inputs())),
            ("hidden units", thousands(shape.hidden)),
            ("outputs", thousands(shape.outputs())),
            ("weights", thousands(shape.blueprint(0.0).count())),
        ];
        facts.extend(shape.code.map(|code| ("numbers in a code", thousands(code))));
        facts
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let mut rows = Vec::new();
        let mut translation = Translation::default();
        self.network.run(&[input], |output| {
            rows.push(self.trace_row(&output, input, target, alphabets));
            self.write(&output, input, &mut translation)
        });
        let mut remarks = Vec::from_iter(translation.note.map(|note| note.explain(input, &alphabets.source)));
        let mut unknown = input.to_vec();
        unknown.retain(|symbol| symbol.index() >= self.alphabets.source.len());
        if !unknown.is_empty() {
            remarks.push(format!("not seen in training, so read as blanks: {}", alphabets.source.spell(&unknown)));
        }
        Some(Trace::new(rows, remarks))
    }

    fn export(&self) -> Option<Export> {
        let Network { shape, weights, .. } = &self.network;
        let mut export = Export::of(weights);
        let (_, input) = &mut export.tensors[0];
        let by_symbol = [shape.source_symbols, shape.places(), shape.hidden];
        *input = input.to_shape(&by_symbol[..]).expect("a row for each symbol at each place").into_owned();
        if let Some((_, coded)) = &self.coded {
            export.tensor("source_code", coded[SOURCE_CODE].view());
            export.tensor("target_code", coded[TARGET_CODE].view());
        }
        export.setting("window", format!("{:?}", shape.window));
        export.setting("initial_context", shape.initial_context);
        export.setting("longest_target", self.longest_target);
        Some(export)
    }
}
