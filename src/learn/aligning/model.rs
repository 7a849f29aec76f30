//! A trained net that writes as it reads, as a translator.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::front_end::FrontEnd;
use super::{Aligner, AligningNet, Input, trace};
use crate::codec::{self, DecodeError};
use crate::eval::Judge;
use crate::fst::Rejection;
use crate::learn::neural::{self, Fit, MAX_BEAM, Vocabulary};
use crate::learn::view::Trace;
use crate::learn::{Facts, Model, Note, Reads, Search, Translation, as_read};
use crate::nn::calibration::Calibration;
use crate::nn::epochs::mismatch;
use crate::nn::lattice::Lattice;
use crate::nn::{Blueprint, Export, Pool, Tape, Token, Weights};
use crate::recording::Signal;
use crate::symbol::{Alphabet, Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

/// The steps that are translated at once, unless one input has more. Each call takes its memory afresh, so with a
/// larger batch the page faults cost more than the batch gains.
const BATCH_STEPS: usize = 256;
/// A fit of the costs takes no more inputs once their lattices and sums have this many numbers.
const FITTED_NUMBERS: usize = 3_000_000;
/// What suits a net that gets all its training inputs right. It was chosen on dev words and recordings.
const SHARPNESS_BY_HEART: f32 = 1.0;

/// The peak of translating inputs of so many steps, and of fitting the costs.
pub fn translating_bytes(step_bytes: u64, steps: usize) -> u64 {
    step_bytes.saturating_mul((BATCH_STEPS + steps) as u64).saturating_add((size_of::<f32>() * FITTED_NUMBERS) as u64)
}

/// The blank and the target symbols. A task whose targets are all empty gets a token that is never written.
pub fn tokens_for(target_symbols: usize) -> usize {
    1 + target_symbols.max(1)
}

pub fn target_tokens(target: &[Symbol]) -> Vec<Token> {
    target.iter().map(|symbol| symbol.index() + 1).collect()
}

/// All of a model but its weights.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Design<A: Aligner> {
    architecture: A,
    /// A model of frames has no source symbols.
    alphabets: Alphabets,
    pub front_end: FrontEnd,
    beam: u8,
    calibration: Calibration,
}

impl<A: Aligner> Design<A> {
    pub fn new(architecture: A, front_end: FrontEnd, beam: u8, data: &TrainingSet) -> Self {
        let source =
            if let FrontEnd::Symbols(_) = front_end { data.alphabets.source.clone() } else { Alphabet::default() };
        let alphabets = Alphabets { source, target: data.alphabets.target.clone() };
        Self { architecture, alphabets, front_end, beam, calibration: Calibration { smoothing: 0.0, sharpness: 1.0 } }
    }

    pub fn build(&self, blueprint: &mut Blueprint) -> A::Net {
        self.architecture.build(self.front_end.source(), tokens_for(self.alphabets.target.len()), blueprint)
    }
}

pub struct AligningModel<A: Aligner> {
    pub design: Arc<Design<A>>,
    pub net: Arc<A::Net>,
    pub weights: Weights,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Stored<'a, A: Aligner> {
    design: Arc<Design<A>>,
    weights: Cow<'a, Weights>,
}

impl<A: Aligner> AligningModel<A> {
    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let Stored::<A> { design, weights } = codec::decode(saved)?;
        let is_readable = A::READS != Reads::Frames || matches!(design.front_end, FrontEnd::Frames(_));
        let is_in_range = design.architecture.check().is_ok() && design.beam > 0 && design.calibration.is_in_range();
        if !is_readable || !is_in_range || !design.front_end.fits(Vocabulary::of(&design.alphabets)) {
            return Err(mismatch());
        }
        let mut blueprint = Blueprint::default();
        let net = Arc::new(design.build(&mut blueprint));
        if weights.fit(&blueprint) { Ok(Self { design, net, weights: weights.into_owned() }) } else { Err(mismatch()) }
    }

    fn with(&self, design: Design<A>) -> Box<dyn Model> {
        Box::new(Self { design: Arc::new(design), net: self.net.clone(), weights: self.weights.clone() })
    }

    /// The lattice of each input. They are made a batch at a time, as they are asked for.
    fn lattices<'a>(
        &'a self,
        inputs: impl IntoIterator<Item = &'a [Symbol]>,
        sources: &'a Alphabet,
    ) -> impl Iterator<Item = Result<Lattice, Rejection>> {
        let pool = Pool::default();
        let mut inputs = inputs.into_iter().map(|input| self.design.front_end.read(input, sources, None));
        let next_batch = move || {
            let (mut batch, mut steps) = (Vec::new(), 0);
            while steps < BATCH_STEPS
                && let Some(input) = inputs.next()
            {
                steps += 1 + input.as_ref().map_or(0, |input| input.steps() + self.net.end_marks());
                batch.push(input);
            }
            let accepted: Vec<&Input> = batch.iter().flatten().collect();
            let mut lattices = self.run(&mut Tape::new(&self.weights, &pool, None), &accepted).into_iter();
            let each = |input: Result<Input, Rejection>| input.map(|_| lattices.next()).transpose();
            (steps > 0).then(|| batch.into_iter().filter_map(each).collect::<Vec<_>>())
        };
        std::iter::from_fn(next_batch).flatten()
    }

    fn run(&self, tape: &mut Tape<'_>, inputs: &[&Input]) -> Vec<Lattice> {
        if inputs.is_empty() {
            return Vec::new();
        }
        let slots = self.net.forward(tape, inputs);
        slots.rows.iter().map(|rows| Lattice::new(&tape[slots.scores], rows, self.net.rules())).collect()
    }

    /// An input's lattice with the probabilities that costs go by; `None` if it is rejected.
    fn calibrated_lattice(&self, input: &[Symbol], sources: &Alphabet) -> Option<Lattice> {
        let Calibration { smoothing, sharpness } = self.design.calibration;
        Some(self.lattices([input], sources).next()?.ok()?.unsmoothed(smoothing).sharpened(sharpness))
    }

    fn symbols(&self, tokens: impl IntoIterator<Item = Token>) -> Vec<Symbol> {
        let symbols = tokens.into_iter().map(|token| Symbol::from_index(token - 1));
        symbols.filter(|symbol| symbol.index() < self.design.alphabets.target.len()).collect()
    }

    fn output(&self, lattice: &Lattice, beam: u8) -> Vec<Symbol> {
        match beam {
            1 => self.symbols(lattice.greedy().flatten()),
            _ => self.symbols(lattice.likeliest(beam.into()).into_iter().next().unwrap_or_default()),
        }
    }

    /// The sharpness that suits its translations of some of the judge's inputs.
    fn fit(&self, judge: &Judge, calibration: Calibration, sources: &Alphabet) -> Option<Fit> {
        let items = neural::items_to_fit(judge).concat();
        let read = Vec::from_iter(items.iter().map(|&item| as_read(self, judge.pairs().get(item).source, sources)));
        let lattices = self.lattices(read.iter().map(|input| &**input), sources);
        let (mut translated, mut right, mut numbers) = (Vec::new(), 0, 0);
        for (&item, lattice) in items.iter().zip(lattices) {
            let Ok(lattice) = lattice else { continue };
            // Without a search, since a run's `beam` must train nothing.
            let output = self.output(&lattice, 1);
            right += usize::from(judge.verdict(item, Some(&output), &self.design.alphabets.target).right);
            numbers += lattice.slots() * (self.design.alphabets.target.len() + output.len());
            translated.push((lattice.unsmoothed(calibration.smoothing), target_tokens(&output)));
            if numbers > FITTED_NUMBERS {
                break;
            }
        }
        let inputs = Some(translated.len()).filter(|&inputs| inputs > 0)?;
        let expected =
            |sharpness| translated.iter().map(|(it, output)| libm::exp(-it.sharpened(sharpness).cost(output))).sum();
        // A set that is wholly right or wholly wrong would drive the sharpness to a bound.
        let credible = (right as f64 + 0.5) / (inputs as f64 + 1.0);
        let calibration = calibration.fitted(expected, credible * inputs as f64);
        Some(Fit { calibration, inputs, accuracy: right as f64 / inputs as f64 })
    }
}

impl<A: Aligner> Model for AligningModel<A> {
    fn alphabets(&self) -> &Alphabets {
        &self.design.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let lattices = self.lattices(inputs.iter().copied(), &alphabets.source);
        lattices.map(|lattice| lattice.map(|lattice| self.output(&lattice, self.design.beam)).into()).collect()
    }

    fn rivals(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Vec<Symbol>>> {
        let lattice = self.calibrated_lattice(input, &alphabets.source).filter(|_| count > 0);
        let found = lattice.map(|lattice| lattice.likeliest(neural::beam_for_rivals(count, self.design.beam)));
        Some(found.into_iter().flatten().map(|tokens| self.symbols(tokens)).collect())
    }

    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let is_writable = |target: &[Symbol]| target.iter().all(|it| it.index() < self.design.alphabets.target.len());
        let mut costs = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunk_by(|a, b| a.source == b.source) {
            let lattice = self.calibrated_lattice(pairs[0].source, &alphabets.source);
            costs.extend(pairs.iter().map(|pair| match &lattice {
                Some(lattice) if is_writable(pair.target) => lattice.cost(&target_tokens(pair.target)) as f32,
                _ => f32::INFINITY,
            }));
        }
        Some(costs)
    }

    fn calibrated(&self, smoothing: f32, data: &Arc<TrainingSet>) -> Option<Box<dyn Model>> {
        let by_heart = Calibration { smoothing, sharpness: SHARPNESS_BY_HEART };
        let sources = data.dev_alphabets().source;
        let calibration = neural::calibrate(by_heart, data, |judge| self.fit(judge, by_heart, &sources));
        Some(self.with(Design { calibration, ..Design::clone(&self.design) }))
    }

    fn with_search(&self, search: Search) -> Option<Box<dyn Model>> {
        Some(self.with(Design { beam: search.beam.clamp(1, MAX_BEAM.into()) as u8, ..Design::clone(&self.design) }))
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Stored { design: self.design.clone(), weights: Cow::Borrowed(&self.weights) })
    }

    fn facts(&self) -> Facts {
        let mut facts = neural::facts(A::KIND, &self.design.architecture, &self.weights, self.design.beam);
        if let FrontEnd::Frames(stacker) = &self.design.front_end {
            facts.push(("stride", stacker.stride.to_string()));
        }
        facts
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let front_end = &self.design.front_end;
        let read = match front_end.read(input, &alphabets.source, None) {
            Ok(read) => read,
            Err(why) => return Some(Trace::new([], vec![Note::Rejected(why).explain(input, &alphabets.source)])),
        };
        let pool = Pool::default();
        let mut tape = Tape::new(&self.weights, &pool, None);
        tape.watch();
        let lattice = self.run(&mut tape, &[&read]).pop()?;
        let states = tape.take_notes();
        let mut trace = trace::of(&*self.net, front_end, &lattice, &states, input, target, alphabets);
        if self.output(&lattice, self.design.beam) != self.output(&lattice, 1) {
            trace.remarks.push("these are the steps' own choices; the search found a likelier output".to_owned());
        }
        Some(trace)
    }

    fn export(&self) -> Option<Export> {
        let mut export = neural::export(A::KIND, &self.design.architecture, &self.weights, self.design.calibration);
        let mut source = "symbols";
        if let FrontEnd::Frames(stacker) = &self.design.front_end {
            source = if stacker.signal == Signal::Sound { "sound" } else { "values" };
            export.setting("stride", stacker.stride);
            export.tensor("frames.mean", ndarray::aview1(&stacker.mean));
            export.tensor("frames.deviation", ndarray::aview1(&stacker.deviation));
        }
        export.setting("source", source);
        Some(export)
    }
}
