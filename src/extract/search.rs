//! The course of an extraction, in bounded steps.

use std::mem;

use serde::{Deserialize, Serialize};

use super::evidence::Fidelity;
use super::front::{Candidate, Front};
use super::inputs::Inputs;
use super::merging::SAMPLES;
use super::oracle::{Example, Oracle};
use super::probing::{Probing, Suffixes};
use super::voting::Vote;
use crate::codec;
use crate::eval::Seen;
use crate::fst::{State, Transducer};
use crate::learn::{self, LearnError, Learner, Model, Start, Step};
use crate::random::Random;
use crate::symbol::Strings;

/// The model is probed once for each: the share of its answers that may be outvoted on what a state has written.
const DISSENTS: [f64; 4] = [0.08, 0.0, 0.16, 0.03];
/// A probing ends once so many states in a row have not made it more faithful.
const PATIENCE: usize = 12;
/// The part of the budget that goes to drawn inputs; the rest is for probing.
const DRAWN_ONE_IN: usize = 5;
/// A machine is made smaller only while it is within so many points of the best of its size.
const PROMISING: f64 = 10.0;

/// The points of fidelity that a state must add, times the symbols in the alphabet. Over two symbols,
/// what holds of under one input in a hundred takes several states to tell, and is likely a slip of the
/// model's. Over thirty, it may be a rule about one letter.
const STATE_PRICE: f64 = 0.6;
const LEAST_STATE_PRICE: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub states: usize,
    /// The most inputs that the model is asked to translate.
    pub queries: usize,
    /// The points of fidelity that each state must add; by default, that goes by the alphabet.
    pub state_price: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { states: 40, queries: 50_000, state_price: None }
    }
}

/// The machine that an extraction chose, and what is known of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extracted {
    pub machine: Transducer,
    /// On the drawn inputs by which it was chosen.
    pub fidelity: Fidelity,
    /// The inputs whose translations went into it, or into its choice.
    pub fitted: Seen,
    /// The states and fidelity of each machine that beat all smaller ones, smallest first.
    pub sizes: Vec<(usize, Fidelity)>,
    pub queries: usize,
}

/// Is shown an extraction after each step, and gives false to stop it.
pub type Onlooker<'a> = &'a mut dyn FnMut(&Extraction) -> bool;

/// All the steps of an [`Extraction`] at once; `None` if the onlooker stops it.
pub fn extract(
    model: &dyn Model,
    sources: &Strings,
    limits: Limits,
    onlooker: Onlooker<'_>,
) -> Result<Option<Extracted>, LearnError> {
    let mut extraction = Extraction::new(model, sources, limits);
    while extraction.step(model)? == Step::More {
        if !onlooker(&extraction) {
            return Ok(None);
        }
    }
    Ok(Some(extraction.result()))
}

/// What is proposing machines. Each stage is one turn of the search.
#[derive(Serialize, Deserialize)]
enum Stage {
    Drawn(Inputs),
    Probing {
        probing: Probing,
        best: Box<Candidate>,
    },
    /// With the offset at which its sample begins.
    Merging {
        offset: usize,
    },
    Between,
}

/// The same model, sources and limits give the same machines, on any computer.
#[derive(Serialize, Deserialize)]
pub struct Extraction {
    limits: Limits,
    oracle: Oracle,
    random: Random,
    fitting: Vec<Example>,
    fresh: Vec<Example>,
    /// False if there were too few inputs to keep any fresh, so that those two are the same.
    is_split: bool,
    suffixes: Suffixes,
    front: Front,
    stage: Stage,
    /// The learner of a merging, which saves itself.
    #[serde(skip)]
    merger: Option<Box<dyn Learner>>,
    /// How many probings and mergings have begun.
    turns: usize,
    /// The machine that is being mended or made smaller. That comes before the stage's own work.
    vote: Option<Vote>,
}

impl Extraction {
    const TURNS: usize = DISSENTS.len() + SAMPLES.len();

    /// `sources` are the inputs that the model was trained on.
    pub fn new(model: &dyn Model, sources: &Strings, limits: Limits) -> Self {
        let mut random = Random::new(0, "extraction");
        let mut oracle = Oracle::new(model.alphabets().clone(), limits.queries);
        let inputs = Inputs::near(sources, limits.queries / DRAWN_ONE_IN, &mut random);
        oracle.ask([&inputs.fitting[..], &inputs.fresh].concat());
        Self {
            limits,
            suffixes: Suffixes::draw(&inputs.fitting, model.alphabets().source.len(), &mut random),
            is_split: inputs.fitting != inputs.fresh,
            oracle,
            random,
            fitting: Vec::new(),
            fresh: Vec::new(),
            front: Front::default(),
            stage: Stage::Drawn(inputs),
            merger: None,
            turns: 0,
            vote: None,
        }
    }

    pub fn save(&self) -> Vec<u8> {
        [codec::encode(self), self.merger.as_ref().map_or(Vec::new(), |merger| merger.save())].concat()
    }

    /// Goes on from where it was saved, and must be given the same model again.
    pub fn resume(saved: &[u8]) -> Result<Self, LearnError> {
        let (mut extraction, saved_merger): (Self, _) = codec::decode_front(saved)?;
        if let Stage::Merging { offset } = extraction.stage {
            extraction.open_merger(offset, Some(saved_merger))?;
        }
        Ok(extraction)
    }

    /// What has been found so far.
    pub fn result(&self) -> Extracted {
        let fidelity =
            |it: &Candidate| Fidelity { fitted: if self.is_split { 0 } else { it.fidelity.inputs }, ..it.fidelity };
        let chosen = self.chosen();
        Extracted {
            fidelity: fidelity(&chosen),
            machine: chosen.machine,
            fitted: self.oracle.asked(),
            sizes: self.sizes().iter().map(|candidate| (candidate.states(), fidelity(candidate))).collect(),
            queries: self.queries(),
        }
    }

    /// Does a few milliseconds of work, or has the model translate a few inputs.
    pub fn step(&mut self, model: &dyn Model) -> Result<Step, LearnError> {
        if self.oracle.work(model) {
            return Ok(Step::More);
        }
        if let Some(vote) = &mut self.vote {
            if let Some(machine) = vote.step(&self.fitting) {
                self.shrink_further(&machine);
            }
            return Ok(Step::More);
        }
        match mem::replace(&mut self.stage, Stage::Between) {
            Stage::Drawn(inputs) => self.begin(model, inputs),
            Stage::Probing { probing, best } => self.probe(probing, *best),
            Stage::Merging { offset } => self.merge(offset)?,
            Stage::Between if self.turns == Self::TURNS || self.is_perfect() => return Ok(Step::Finished),
            Stage::Between => self.next_turn()?,
        }
        Ok(Step::More)
    }

    /// From 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.turns as f32 / Self::TURNS as f32
    }

    /// How much of the budget of queries has been used.
    pub fn queries(&self) -> usize {
        self.oracle.spent
    }

    /// The best machine so far of each size that beats all smaller ones, smallest first.
    pub fn sizes(&self) -> &[Candidate] {
        &self.front.0
    }

    /// The smallest machine so far whose fidelity is near the best.
    pub fn chosen(&self) -> Candidate {
        let symbols = self.oracle.alphabets.source.len() as f64;
        let price = self.limits.state_price.unwrap_or((STATE_PRICE / symbols).max(LEAST_STATE_PRICE));
        self.front.choose(price).cloned().unwrap_or_else(|| self.nothing())
    }

    /// Whether the chosen machine gives every answer that the model has given to a drawn input.
    fn is_perfect(&self) -> bool {
        let chosen = self.chosen();
        // Each way of proposing has had a turn by then, so a smaller machine is unlikely.
        self.turns > DISSENTS.len()
            && self.fresh.iter().chain(&self.fitting).all(|example| example.agrees_with(&chosen.machine))
    }

    /// The machine that rejects every input.
    fn nothing(&self) -> Candidate {
        let alphabets = self.oracle.alphabets.clone();
        Candidate::judge(&Transducer { alphabets, initial: Vec::new(), states: vec![State::default()] }, &self.fresh)
    }

    fn begin(&mut self, model: &dyn Model, inputs: Inputs) {
        self.fitting = self.oracle.examples(inputs.fitting);
        self.fresh = self.oracle.examples(inputs.fresh);
        if let Ok(own) = model.machine() {
            self.propose(&own);
        }
    }

    fn next_turn(&mut self) -> Result<(), LearnError> {
        self.turns += 1;
        if let Some(&dissent) = DISSENTS.get(self.turns - 1) {
            self.ask_for_state(Probing::new(dissent), self.nothing());
            return Ok(());
        }
        let offset = self.random.word() as usize;
        self.open_merger(offset, None)
    }

    /// Begins this turn's merging, or goes on with it, unless its sample is empty.
    fn open_merger(&mut self, offset: usize, saved: Option<&[u8]>) -> Result<(), LearnError> {
        let turn = self.turns - 1 - DISSENTS.len();
        let best = self.front.0.last().cloned().unwrap_or_else(|| self.nothing());
        if let Some(data) = SAMPLES[turn].of(&self.fitting, offset, &best.machine, &self.oracle.alphabets)
            && let Start::Training(merger) = learn::data_driven_ostia(data, turn as u64, saved)?
        {
            (self.stage, self.merger) = (Stage::Merging { offset }, Some(merger));
        }
        Ok(())
    }

    fn merge(&mut self, offset: usize) -> Result<(), LearnError> {
        let Some(mut merger) = self.merger.take() else { return Ok(()) };
        match merger.step(&mut Vec::new())? {
            Step::More => (self.stage, self.merger) = (Stage::Merging { offset }, Some(merger)),
            Step::Finished => merger.model().machine().iter().for_each(|machine| self.propose(machine)),
        }
        Ok(())
    }

    /// Goes on with a probing if the limits allow, and otherwise hands in its best machine.
    fn ask_for_state(&mut self, probing: Probing, best: Candidate) {
        let has_room = probing.states() < self.limits.states.min(best.states() + PATIENCE);
        if has_room && probing.ask(&self.suffixes, &mut self.oracle) {
            self.stage = Stage::Probing { probing, best: Box::new(best) };
        } else {
            self.propose(&best.machine);
        }
    }

    fn probe(&mut self, mut probing: Probing, mut best: Candidate) {
        let machine = probing.grow(&self.suffixes, &self.oracle);
        let candidate = self.offer(&machine);
        if candidate.fidelity.agreed > best.fidelity.agreed {
            best = candidate;
        }
        if probing.choose_next(&machine, &self.fitting) {
            self.ask_for_state(probing, best);
        } else {
            self.propose(&best.machine);
        }
    }

    fn offer(&mut self, machine: &Transducer) -> Candidate {
        let candidate = Candidate::judge(machine, &self.fresh);
        if candidate.states() <= self.limits.states {
            self.front.offer(&candidate, &self.fitting);
        }
        candidate
    }

    /// Offers a machine as it is, and then mended and ever smaller.
    fn propose(&mut self, machine: &Transducer) {
        let candidate = self.offer(machine);
        self.vote = Some(Vote::new(candidate.machine, self.limits.states, &self.fitting));
    }

    fn shrink_further(&mut self, machine: &Transducer) {
        let candidate = self.offer(machine);
        let states = candidate.states();
        let is_promising = candidate.fidelity.percent() + PROMISING >= self.front.best_within(states);
        let fewer = states - (states / 8).max(1);
        self.vote = (is_promising && fewer > 0).then(|| Vote::new(candidate.machine, fewer, &self.fitting));
    }
}
