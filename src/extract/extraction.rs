//! The course of an extraction, in bounded steps: learn exactly, approximate if need be, and then measure.

use serde::{Deserialize, Serialize};

use super::approximation::Approximation;
use super::comparison::verify_within;
use super::evidence::{Evidence, Fidelity, Reach};
use super::guide::{arbitrary_inputs, possible_inputs};
use super::inputs::Inputs;
use super::oracle::{Oracle, Subject};
use super::testing::{Testing, Turn};
use crate::codec;
use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::{Difference, Transducer};
use crate::learn::{LearnError, Step};
use crate::random::Random;
use crate::symbol::{Strings, Symbol};
use crate::task::Dataset;
use crate::text::{counted, thousands};

/// The part of the budget that goes to inputs like the subject's own.
const DRAWN_ONE_IN: usize = 5;
/// The part that is kept for measuring fidelity, and the most that that takes.
const FRESH_ONE_IN: usize = 20;
const MAX_FRESH: usize = 2_000;

/// The points of fidelity that a state must add, times the symbols in the alphabet. Over two symbols,
/// what holds of under one input in a hundred takes several states to tell, and is likely a slip of the
/// model's. Over thirty, it may be a rule about one letter.
const STATE_PRICE: f64 = 0.6;
const LEAST_STATE_PRICE: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub states: usize,
    /// The most inputs that the subject is asked to translate.
    pub queries: usize,
    /// The points of fidelity that each state must add; by default, that goes by the alphabet.
    pub state_price: Option<f64>,
    pub seed: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { states: 40, queries: 50_000, state_price: None, seed: 1 }
    }
}

/// What is known of a subject's inputs.
#[derive(Default)]
pub struct Sources<'a> {
    /// Those that it was trained on, or others that are typical.
    pub typical: Option<&'a Strings>,
    /// Those that the machine will be judged on. No test by state is one of them, so that they stay fresh.
    pub spared: Seen,
}

impl<'a> Sources<'a> {
    pub fn of(data: &'a Dataset) -> Self {
        let spared = Seen::of(data.test.sources().iter(), &data.alphabets.source);
        Self { typical: Some(data.training.pairs.sources()), spared }
    }
}

/// How the exact learner fared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// After so many queries it had a machine of so many states, which no test refuted.
    Learned {
        states: usize,
        queries: usize,
    },
    TooLarge,
    OutOfQueries,
}

/// The machine that an extraction chose, and what is known of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extracted {
    pub machine: Transducer,
    pub ending: Ending,
    /// That it is the subject.
    pub evidence: Evidence,
    /// The states and fidelity of each machine that it was chosen from, smallest first. Empty if it is proved.
    pub sizes: Vec<(usize, Fidelity)>,
    /// Whether those are measured on tests by state, for want of typical inputs.
    pub is_by_state: bool,
    /// The inputs whose translations went into it, or into its choice.
    pub asked: Seen,
    pub queries: usize,
}

impl Extracted {
    /// On fresh inputs; `None` if it is proved.
    pub fn fidelity(&self) -> Option<Fidelity> {
        self.sizes.iter().find(|(states, _)| *states == self.machine.states.len()).map(|&(_, fidelity)| fidelity)
    }
}

/// Is shown an extraction after each step, and gives false to stop it.
pub type Onlooker<'a> = &'a mut dyn FnMut(&Extraction) -> bool;

/// All the steps of an [`Extraction`] at once; `None` if the onlooker stops it.
pub fn extract(
    subject: &mut Subject<'_>,
    sources: Sources<'_>,
    limits: Limits,
    onlooker: Onlooker<'_>,
) -> Result<Option<Extracted>, LearnError> {
    let mut extraction = Extraction::new(subject, sources, limits);
    loop {
        let extracted = extraction.step(subject)?;
        if extracted.is_some() || !onlooker(&extraction) {
            return Ok(extracted);
        }
    }
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Learning,
    /// The inputs that are to be voted on are being answered.
    HandingOver,
    Approximating(Box<Approximation>),
    /// The fresh inputs are being answered. The result lacks what those tell.
    Measuring {
        sizes: Vec<Transducer>,
        fresh: Vec<Vec<Symbol>>,
        result: Box<Extracted>,
    },
}

/// The same subject, sources and limits give the same machine, on any computer.
#[derive(Serialize, Deserialize)]
pub struct Extraction {
    limits: Limits,
    /// Whether a machine that gives every answer ends the search. A trained net's rare ways are likelier to be slips
    /// than rules, so by default its machine must still pay for its states.
    wants_exact: bool,
    /// The machine that the subject is, made minimal, if it is one and is within the limit.
    own: Option<Transducer>,
    oracle: Oracle,
    random: Random,
    inputs: Inputs,
    spared: Seen,
    /// Accepts the inputs that can occur, if they have features.
    possible: Option<Transducer>,
    testing: Testing,
    ending: Ending,
    stage: Stage,
}

impl Extraction {
    pub fn new(subject: &Subject<'_>, sources: Sources<'_>, limits: Limits) -> Self {
        let is_exact = subject.model().is_none() || subject.is_machine();
        let wants_exact = limits.state_price.map_or(is_exact, |price| price == 0.0);
        // Until the learner's machine has stood some testing, probing may yet need a share.
        let mut oracle =
            Oracle::new(subject.alphabets(), if wants_exact { limits.for_search() } else { limits.queries / 2 });
        let mut random = Random::new(limits.seed, "extraction");
        let drawn = |typical| Inputs::near(typical, limits.queries / DRAWN_ONE_IN, &mut random);
        let inputs = sources.typical.map(drawn).unwrap_or_default();
        let typical = oracle.ask_some(inputs.searched());
        let source = &oracle.alphabets.source;
        let mut testing = Testing::new(&oracle, typical, limits.seed);
        // A program's inputs may have been given for the sake of one rare word, so a draw from them will not do.
        if let (Subject::Program(_), Some(given)) = (subject, sources.typical) {
            testing.give(given);
        }
        Self {
            spared: sources.spared.and(&Seen::of(inputs.fresh.iter().map(Vec::as_slice), source)),
            possible: possible_inputs(source, sources.typical),
            testing,
            own: subject.machine().map(|own| own.minimised()).filter(|own| own.states.len() <= limits.states),
            ending: Ending::OutOfQueries,
            stage: Stage::Learning,
            limits,
            wants_exact,
            oracle,
            random,
            inputs,
        }
    }

    pub fn save(&self) -> Vec<u8> {
        let merger = if let Stage::Approximating(search) = &self.stage { search.save_merger() } else { Vec::new() };
        [codec::encode(self), merger].concat()
    }

    /// Goes on from where it was saved, and must be given the same subject again.
    pub fn resume(saved: &[u8]) -> Result<Self, LearnError> {
        let (mut extraction, saved_merger): (Self, _) = codec::decode_front(saved)?;
        if let Stage::Approximating(search) = &mut extraction.stage {
            search.resume_merger(&extraction.oracle, saved_merger)?;
        }
        Ok(extraction)
    }

    /// From 0 to 1. It never goes back, but the learner may be done at any point.
    pub fn fraction(&self) -> f32 {
        let spent = self.oracle.spent as f32 / self.limits.queries as f32;
        match &self.stage {
            Stage::Learning | Stage::HandingOver => spent,
            Stage::Approximating(search) => spent.max(search.fraction()),
            Stage::Measuring { .. } => 1.0,
        }
    }

    /// "1,200 asked; testing a machine of 7 states".
    pub fn standing(&self) -> String {
        let doing = match &self.stage {
            Stage::Learning if self.testing.stands => {
                format!("testing a machine of {}", counted(self.testing.states(), "state"))
            }
            Stage::Learning => format!("{} told apart", counted(self.testing.states(), "state")),
            Stage::HandingOver | Stage::Approximating(_) => "looking for a small machine that comes close".to_owned(),
            Stage::Measuring { .. } => "measuring fidelity".to_owned(),
        };
        format!("{} asked; {doing}", thousands(self.oracle.answered()))
    }

    /// Does a few milliseconds of work, or has the subject translate a few inputs. The last step gives the result.
    pub fn step(&mut self, subject: &mut Subject<'_>) -> Result<Option<Extracted>, LearnError> {
        if self.oracle.work(subject)? {
            return Ok(None);
        }
        match &mut self.stage {
            Stage::Learning => self.learn(subject)?,
            Stage::HandingOver => self.approximate(subject),
            Stage::Approximating(search) => {
                if search.step(&mut self.oracle)? == Step::Finished {
                    let sizes = search.sizes().iter().map(|candidate| candidate.machine.clone()).collect();
                    let chosen = search.chosen();
                    self.measure(subject, sizes, chosen);
                }
            }
            Stage::Measuring { sizes, fresh, result } => {
                let fidelity = |machine| fresh.iter().map(|input| self.oracle.agrees(machine, input)).collect();
                let sizes = sizes.iter().map(|machine| (machine.states.len(), fidelity(machine))).collect();
                let result = Extracted { sizes, queries: self.oracle.spent, ..(**result).clone() };
                return Ok(Some(Extracted { evidence: self.final_evidence(&result), ..result }));
            }
        }
        Ok(None)
    }

    fn learn(&mut self, subject: &Subject<'_>) -> Result<(), Fault> {
        let turn = self.testing.step(&mut self.oracle, self.limits.states, &self.spared);
        let is_wrong = |own| Evidence::of_machines(&self.testing.machine, own) != Evidence::Proved;
        let learned = || Ending::Learned {
            states: self.testing.machine.minimised().states.len(),
            queries: self.testing.found_after,
        };
        self.ending = match turn {
            Turn::More => return Ok(()),
            // Where the subject is a machine, that says when to stop. It never gives the learner a counterexample.
            Turn::Proposed if self.own.as_ref().is_none_or(is_wrong) => return Ok(()),
            Turn::Proposed => learned(),
            Turn::Passed if self.oracle.budget < self.for_testing() => {
                self.oracle.budget = self.for_testing();
                return Ok(());
            }
            Turn::Passed if subject.is_machine() => Ending::OutOfQueries,
            Turn::Passed => learned(),
            Turn::OutOfQueries => Ending::OutOfQueries,
            Turn::TooLarge => Ending::TooLarge,
        };
        self.oracle.budget = self.limits.for_search();

        let learned = matches!(self.ending, Ending::Learned { .. }).then(|| self.testing.machine.minimised());
        if let Some(exact) = self.own.clone().or(learned).filter(|_| self.wants_exact) {
            self.measure(subject, vec![exact], 0);
        } else if self.has_inputs_to_vote() {
            self.stage = Stage::HandingOver;
        } else if self.testing.found_after > 0 {
            self.measure(subject, vec![self.testing.machine.minimised()], 0);
        } else {
            let symbols = counted(self.oracle.alphabets.source.len(), "symbol");
            let fault = Fault::new(format!("the queries ran out before there was a first machine over {symbols}"));
            return Err(fault.help("raise --queries"));
        }
        Ok(())
    }

    /// What the exact learner may spend once its machine stands. Inputs to vote on may yet have to be drawn.
    fn for_testing(&self) -> usize {
        let must_draw = !self.wants_exact && self.inputs.held_back.is_empty();
        self.limits.for_search() - if must_draw { self.limits.queries / DRAWN_ONE_IN } else { 0 }
    }

    /// Where no typical inputs are known, it draws short random ones and as many by state, if the budget allows that.
    fn has_inputs_to_vote(&mut self) -> bool {
        let budget = self.limits.queries / DRAWN_ONE_IN;
        if self.inputs.held_back.is_empty() && self.oracle.spent + budget <= self.oracle.budget {
            let mut sources = arbitrary_inputs(&Transducer::accepting_all(self.oracle.alphabets.source.clone()));
            let tests = self.testing.by_state(sources.len(), &self.oracle, &self.spared);
            tests.into_iter().for_each(|test| sources.push(test));
            self.inputs = Inputs { fresh: Vec::new(), ..Inputs::near(&sources, budget, &mut self.random) };
            self.oracle.ask(self.inputs.searched());
        }
        self.inputs.fitting.len() >= Fidelity::FEWEST_INPUTS
    }

    fn approximate(&mut self, subject: &Subject<'_>) {
        let mut proposals = vec![self.testing.machine.clone()];
        proposals.extend(subject.model().and_then(|model| model.machine().ok()));
        let symbols = self.oracle.alphabets.source.len() as f64;
        let price = self.limits.state_price.unwrap_or((STATE_PRICE / symbols).max(LEAST_STATE_PRICE));
        let search =
            Approximation::new(&self.oracle, &self.inputs, proposals, (self.limits.states, price), self.random.clone());
        self.stage = Stage::Approximating(search.into());
    }

    /// Ends the search. Unless the chosen machine is proved, it asks for inputs that have had no part in that.
    fn measure(&mut self, subject: &Subject<'_>, mut sizes: Vec<Transducer>, chosen: usize) {
        let machine = sizes[chosen].clone();
        let checkable = subject.model().filter(|model| model.is_machine() || model.provable().is_some());
        let evidence = checkable.map(|model| verify_within(model, &machine, self.possible.clone()));
        let evidence = evidence.unwrap_or(Evidence::Tested(Reach::default()));
        let mut fresh = std::mem::take(&mut self.inputs.fresh);
        fresh.retain(|input| !self.oracle.has_asked(input));
        let is_by_state = fresh.len() < Fidelity::FEWEST_INPUTS;
        if evidence == Evidence::Proved {
            (sizes, fresh) = Default::default();
        } else if is_by_state {
            fresh = self.testing.by_state(self.limits.for_fresh(), &self.oracle, &Seen::default());
        }
        let asked = self.oracle.asked();
        let result =
            Extracted { machine, ending: self.ending, evidence, sizes: Vec::new(), is_by_state, asked, queries: 0 };
        self.oracle.budget = self.oracle.spent + self.limits.for_fresh();
        self.stage = Stage::Measuring { sizes, fresh: self.oracle.ask_some(fresh), result: result.into() };
    }

    /// What is known once every answer is in. An input that the task could not have does not count.
    fn final_evidence(&self, Extracted { machine, evidence, .. }: &Extracted) -> Evidence {
        let Evidence::Tested(Reach { proof, .. }) = *evidence else { return evidence.clone() };
        let oracle = &self.oracle;
        let can_occur = |input: &[Symbol]| self.possible.as_ref().is_none_or(|it| it.translate(input).is_ok());
        if let Some(input) = oracle.shortest_against(machine, can_occur) {
            let outputs = [machine.translate(&input).ok().as_deref(), oracle.answer(&input)]
                .map(|output| Some(oracle.alphabets.target.names_of(output?)));
            let input = oracle.alphabets.source.with_features_shown().names_of(&input);
            return Evidence::Refuted(Difference { input, outputs }, None);
        }
        let lengths = oracle.inputs().filter(|input| can_occur(input)).map(<[Symbol]>::len);
        Evidence::Tested(Reach {
            random: lengths.clone().count(),
            longest: lengths.max().unwrap_or(0),
            given_left: self.testing.given_left(oracle),
            proof,
            ..Reach::default()
        })
    }
}

impl Limits {
    fn for_fresh(&self) -> usize {
        (self.queries / FRESH_ONE_IN).min(MAX_FRESH)
    }

    fn for_search(&self) -> usize {
        self.queries - self.for_fresh()
    }
}
