//! The search for small machines that give most of a subject's answers, where none gives them all.

use std::mem;

use serde::{Deserialize, Serialize};

use super::front::{Candidate, Front};
use super::inputs::Inputs;
use super::merging::SAMPLES;
use super::oracle::{Example, Oracle};
use super::probing::{Probing, Suffixes};
use super::voting::{Vote, restarted};
use crate::eval::Seen;
use crate::fst::Transducer;
use crate::learn::{self, LearnError, Learner, Start, Step};
use crate::random::Random;

/// The model is probed once for each: the share of its answers that may be outvoted on what a state has written.
const DISSENTS: [f64; 3] = [0.08, 0.16, 0.03];
/// A probing ends once so many states in a row have not made it more faithful.
const PATIENCE: usize = 12;
const LEAST_ROOM: usize = 40;
/// A machine is made smaller only while it is within so many points of the best of its size.
const PROMISING: f64 = 10.0;

/// What is proposing machines. Each stage is one turn of the search.
#[derive(Serialize, Deserialize)]
enum Stage {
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

#[derive(Serialize, Deserialize)]
pub struct Approximation {
    max_states: usize,
    /// The points that each state must add to a machine's score.
    state_price: f64,
    random: Random,
    fitting: Vec<Example>,
    /// The same, and then what the exact learner has asked, as far as that is no longer. Only the first few examples
    /// on an edge vote, so these decide the edges that typical inputs seldom take.
    voters: Vec<Example>,
    held_back: Vec<Example>,
    /// What must not be asked.
    fresh: Seen,
    suffixes: Suffixes,
    /// Machines from elsewhere, which are tried first.
    proposals: Vec<Transducer>,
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

impl Approximation {
    const TURNS: usize = DISSENTS.len() + SAMPLES.len();

    /// All but the fresh inputs must have been answered.
    pub fn new(
        oracle: &Oracle,
        inputs: &Inputs,
        proposals: Vec<Transducer>,
        (max_states, state_price): (usize, f64),
        mut random: Random,
    ) -> Self {
        let source = &oracle.alphabets.source;
        let suffixes = Suffixes::draw(&inputs.fitting, source.len(), &mut random);
        let drawn = inputs.searched();
        let lengths = 1..=drawn.iter().map(Vec::len).max().unwrap_or(0);
        let mut others: Vec<_> = oracle.inputs().filter(|it| lengths.contains(&it.len())).map(<[_]>::to_vec).collect();
        others.retain(|input| drawn.binary_search(input).is_err());
        random.shuffle(&mut others);
        let mut search = Self {
            max_states,
            state_price,
            random,
            fitting: oracle.examples(&inputs.fitting),
            voters: oracle.examples(&[&inputs.fitting[..], &others].concat()),
            held_back: oracle.examples(&inputs.held_back),
            fresh: Seen::of(inputs.fresh.iter().map(Vec::as_slice), source),
            suffixes,
            proposals,
            front: Front::default(),
            stage: Stage::Between,
            merger: None,
            turns: 0,
            vote: None,
        };
        search.offer(&Transducer::rejecting_all(oracle.alphabets.clone()));
        search
    }

    /// What its serialised form leaves out.
    pub fn save_merger(&self) -> Vec<u8> {
        self.merger.as_ref().map_or(Vec::new(), |merger| merger.save())
    }

    pub fn resume_merger(&mut self, oracle: &Oracle, saved: &[u8]) -> Result<(), LearnError> {
        if let Stage::Merging { offset } = self.stage { self.open_merger(oracle, offset, Some(saved)) } else { Ok(()) }
    }

    /// Does a few milliseconds of work. Every question must have been answered.
    pub fn step(&mut self, oracle: &mut Oracle) -> Result<Step, LearnError> {
        if let Some(vote) = &mut self.vote {
            if let Some(machine) = vote.step(&self.voters) {
                self.shrink_further(&machine);
            }
        } else if let Some(machine) = self.proposals.pop() {
            self.propose(&machine);
        } else {
            match mem::replace(&mut self.stage, Stage::Between) {
                Stage::Probing { probing, best } => self.probe(oracle, probing, *best),
                Stage::Merging { offset } => self.merge(offset)?,
                Stage::Between if self.turns == Self::TURNS || self.is_perfect() => return Ok(Step::Finished),
                Stage::Between => self.next_turn(oracle)?,
            }
        }
        Ok(Step::More)
    }

    /// From 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.turns as f32 / Self::TURNS as f32
    }

    /// The best machine so far of each size that beats all smaller ones, smallest first. There is at least one.
    pub fn sizes(&self) -> &[Candidate] {
        &self.front.0
    }

    /// The place among those of the smallest whose score is near the best.
    pub fn chosen(&self) -> usize {
        self.front.choose(self.state_price)
    }

    /// Whether the chosen machine gives every answer that the model has given to a drawn input.
    fn is_perfect(&self) -> bool {
        let chosen = &self.sizes()[self.chosen()].machine;
        // Each way of proposing has had a turn by then, so a smaller machine is unlikely.
        self.turns > DISSENTS.len() && self.held_back.iter().chain(&self.fitting).all(|it| it.agrees_with(chosen))
    }

    fn next_turn(&mut self, oracle: &mut Oracle) -> Result<(), LearnError> {
        self.turns += 1;
        if let Some(&dissent) = DISSENTS.get(self.turns - 1) {
            let nothing = Candidate::judge(&Transducer::rejecting_all(oracle.alphabets.clone()), &self.held_back);
            self.ask_for_state(oracle, Probing::new(dissent), nothing);
            return Ok(());
        }
        let offset = self.random.word() as usize;
        self.open_merger(oracle, offset, None)
    }

    /// Begins this turn's merging, or goes on with it, unless its sample is empty.
    fn open_merger(&mut self, oracle: &Oracle, offset: usize, saved: Option<&[u8]>) -> Result<(), LearnError> {
        let turn = self.turns - 1 - DISSENTS.len();
        if let Some(best) = self.front.0.last()
            && let Some(data) = SAMPLES[turn].of(&self.fitting, offset, &best.machine, &oracle.alphabets)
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
    fn ask_for_state(&mut self, oracle: &mut Oracle, probing: Probing, best: Candidate) {
        let has_room = probing.states() < self.room().min(best.states() + PATIENCE);
        if has_room && probing.ask(&self.suffixes, oracle, &self.fresh) {
            self.stage = Stage::Probing { probing, best: Box::new(best) };
        } else {
            self.propose(&best.machine);
        }
    }

    fn probe(&mut self, oracle: &mut Oracle, mut probing: Probing, mut best: Candidate) {
        let machine = probing.grow(&self.suffixes, oracle);
        let candidate = self.offer(&machine);
        if candidate.score > best.score {
            best = candidate;
        }
        if probing.choose_next(&machine, &self.fitting) {
            self.ask_for_state(oracle, probing, best);
        } else {
            self.propose(&best.machine);
        }
    }

    /// The states that a machine may have on its way. A small one is often found only by shrinking a larger one.
    fn room(&self) -> usize {
        self.max_states.max(LEAST_ROOM)
    }

    fn offer(&mut self, machine: &Transducer) -> Candidate {
        let candidate = Candidate::judge(machine, &self.held_back);
        if candidate.states() <= self.max_states {
            self.front.offer(&candidate, &self.fitting);
        }
        candidate
    }

    /// Offers a machine as it is, and then mended and ever smaller.
    fn propose(&mut self, machine: &Transducer) {
        let candidate = self.offer(machine);
        self.vote = Some(Vote::new(candidate.machine, self.room(), &self.voters));
    }

    fn shrink_further(&mut self, machine: &Transducer) {
        let mut candidate = self.offer(machine);
        if let Some(other) = restarted(&candidate.machine, &self.fitting).map(|machine| self.offer(&machine))
            && other.score >= candidate.score
            && other.states() < candidate.states()
        {
            candidate = other;
        }
        let states = candidate.states();
        let is_promising = candidate.score + PROMISING >= self.front.best_within(states);
        let fewer = states - (states / 8).max(1);
        self.vote = (is_promising && fewer > 0).then(|| Vote::new(candidate.machine, fewer, &self.voters));
    }
}
