//! The subject's answers: each is asked for once, and only within a budget.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use serde::{Deserialize, Serialize};

use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::Model;
use crate::program::Program;
use crate::symbol::{Alphabets, Symbol};

/// The inputs that a model translates in one step.
const BATCH: usize = 64;
/// An input counts against the budget once more for each so many symbols.
pub const SYMBOLS_PER_QUERY: usize = 64;

/// What is asked for translations.
pub enum Subject<'a> {
    Model(&'a dyn Model),
    Program(&'a mut Program),
}

impl<'a> Subject<'a> {
    pub fn model(&self) -> Option<&'a dyn Model> {
        if let Self::Model(model) = self { Some(*model) } else { None }
    }

    pub fn is_machine(&self) -> bool {
        self.model().is_some_and(Model::is_machine)
    }

    /// The machine that it is, if it is one.
    pub fn machine(&self) -> Option<Transducer> {
        self.model().filter(|_| self.is_machine())?.machine().ok()
    }

    pub fn alphabets(&self) -> Alphabets {
        match self {
            Self::Model(model) => model.alphabets().clone(),
            Self::Program(program) => Alphabets { source: program.alphabet.clone(), ..Alphabets::default() },
        }
    }

    /// How many inputs to ask for at once.
    pub fn batch(&self) -> usize {
        if let Self::Program(program) = self { program.batch() } else { BATCH }
    }

    /// `None` is a rejection. `alphabets` extends the subject's own, and gains the symbols that it writes.
    pub fn answers(
        &mut self,
        inputs: &[Vec<Symbol>],
        alphabets: &mut Alphabets,
    ) -> Result<Vec<Option<Vec<Symbol>>>, Fault> {
        let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
        match self {
            Self::Program(program) => program.translate(&inputs, alphabets),
            Self::Model(model) if inputs.iter().any(|input| !model.covers(input, alphabets)) => {
                Err(Fault::new("a `predictions` run is a list of translations, and cannot be asked for others")
                    .help("give the program that made them to --command"))
            }
            Self::Model(model) => {
                Ok(model.translate(&inputs, alphabets).iter().map(|it| it.accepted().map(<[Symbol]>::to_vec)).collect())
            }
        }
    }
}

/// An input with the subject's answer; `None` is a rejection.
#[derive(Clone, Serialize, Deserialize)]
pub struct Example {
    pub input: Vec<Symbol>,
    pub answer: Option<Vec<Symbol>>,
}

impl Example {
    pub fn agrees_with(&self, machine: &Transducer) -> bool {
        machine.translate(&self.input).ok() == self.answer
    }
}

pub fn price(input: &[Symbol]) -> usize {
    1 + input.len() / SYMBOLS_PER_QUERY
}

pub fn common_length(a: &[Symbol], b: &[Symbol]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

#[derive(Serialize, Deserialize)]
pub struct Oracle {
    /// The subject's, with any symbols that it has written since.
    pub alphabets: Alphabets,
    /// In this order, the inputs that begin with some prefix follow one another.
    answers: BTreeMap<Vec<Symbol>, Option<Vec<Symbol>>>,
    waiting: Vec<Vec<Symbol>>,
    /// The most that may have been spent, for now.
    pub budget: usize,
    pub spent: usize,
    /// So far the subject is like a Mealy machine: it writes a symbol for each that it reads, whatever follows.
    pub seems_mealy: bool,
}

impl Oracle {
    pub fn new(alphabets: Alphabets, budget: usize) -> Self {
        Self { alphabets, answers: BTreeMap::new(), waiting: Vec::new(), budget, spent: 0, seems_mealy: true }
    }

    /// Puts in all the questions or, if the budget does not allow that, none.
    pub fn ask(&mut self, mut inputs: Vec<Vec<Symbol>>) -> bool {
        inputs.retain(|input| !self.has_asked(input));
        // Nets translate inputs of one length together.
        inputs.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        inputs.dedup();
        let price: usize = inputs.iter().map(|input| price(input)).sum();
        if self.spent + price > self.budget {
            return false;
        }
        self.spent += price;
        self.waiting.extend(inputs);
        true
    }

    /// Puts in the questions that the budget allows, from the first, and gives those back.
    pub fn ask_some(&mut self, mut inputs: Vec<Vec<Symbol>>) -> Vec<Vec<Symbol>> {
        let mut left = self.budget.saturating_sub(self.spent);
        inputs.retain(|input| self.has_asked(input) || left.checked_sub(price(input)).map(|it| left = it).is_some());
        self.ask(inputs.clone());
        inputs
    }

    /// Has the subject answer some of the questions; false if none was waiting.
    pub fn work(&mut self, subject: &mut Subject<'_>) -> Result<bool, Fault> {
        let batch = self.waiting.split_off(self.waiting.len().saturating_sub(subject.batch()));
        if batch.is_empty() {
            return Ok(false);
        }
        for (answer, input) in subject.answers(&batch, &mut self.alphabets)?.into_iter().zip(batch) {
            self.seems_mealy = self.seems_mealy && answer.as_ref().is_some_and(|it| self.fits_mealy(&input, it));
            self.answers.insert(input, answer);
        }
        Ok(true)
    }

    /// No other input shares a longer prefix with this one than its two neighbours do.
    fn fits_mealy(&self, input: &Vec<Symbol>, output: &[Symbol]) -> bool {
        let neighbours = [self.answers.range::<Vec<_>, _>(..input).next_back(), self.first_from(input)];
        let agrees = |(other, answer): (&Vec<Symbol>, &Option<Vec<Symbol>>)| {
            answer.as_ref().is_some_and(|answer| common_length(output, answer) >= common_length(input, other))
        };
        output.len() == input.len() && neighbours.into_iter().flatten().all(agrees)
    }

    fn first_from(&self, input: &[Symbol]) -> Option<(&Vec<Symbol>, &Option<Vec<Symbol>>)> {
        self.answers.range::<[Symbol], _>((Included(input), Unbounded)).next()
    }

    pub fn has_asked(&self, input: &[Symbol]) -> bool {
        self.answers.contains_key(input)
    }

    /// To a question that has been answered.
    pub fn answer(&self, input: &[Symbol]) -> Option<&[Symbol]> {
        self.answers.get(input)?.as_deref()
    }

    /// The answer, if it has been given or, while the subject seems a Mealy machine, is the start of one that has.
    pub fn implied(&self, input: &[Symbol]) -> Option<Option<&[Symbol]>> {
        if !self.seems_mealy {
            return self.answers.get(input).map(Option::as_deref);
        }
        let (_, answer) = self.first_from(input).filter(|(longer, _)| longer.starts_with(input))?;
        Some(answer.as_deref().map(|answer| &answer[..input.len()]))
    }

    pub fn agrees(&self, machine: &Transducer, input: &[Symbol]) -> bool {
        machine.translate(input).ok().as_deref() == self.answer(input)
    }

    pub fn answered(&self) -> usize {
        self.answers.len()
    }

    /// Every input that has been answered.
    pub fn inputs(&self) -> impl Iterator<Item = &[Symbol]> + Clone {
        self.answers.keys().map(Vec::as_slice)
    }

    /// The shortest that `counts` and that the machine gets wrong. The empty one comes last: few nets are trained on it.
    pub fn shortest_against(&self, machine: &Transducer, counts: impl Fn(&[Symbol]) -> bool) -> Option<Vec<Symbol>> {
        let wrong = self.answers.iter().filter(|(it, answer)| machine.translate(it).ok() != **answer && counts(it));
        wrong.map(|(input, _)| input).min_by_key(|input| (input.is_empty(), input.len())).cloned()
    }

    pub fn asked(&self) -> Seen {
        Seen::of(self.inputs(), &self.alphabets.source)
    }

    pub fn examples(&self, inputs: &[Vec<Symbol>]) -> Vec<Example> {
        let example = |input: &Vec<_>| Example { input: input.clone(), answer: self.answer(input).map(<[_]>::to_vec) };
        inputs.iter().map(example).collect()
    }
}
