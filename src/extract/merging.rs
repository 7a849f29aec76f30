//! The samples of the model's answers that OSTIA is run on.
//!
//! OSTIA must give back every pair, so one wrong answer can cost it many states. Small samples and
//! short inputs are the likeliest to have none. Later samples leave out what the best machine so far
//! outvotes, but for a few inputs on which it may be the one that is wrong.

use std::sync::Arc;

use super::oracle::Example;
use crate::fst::Transducer;
use crate::symbol::Alphabets;
use crate::task::TrainingSet;

#[derive(Clone, Copy)]
pub enum Sample {
    /// So many of the inputs, at random.
    Any(usize),
    /// So many of the shortest.
    Shortest(usize),
    /// Those on which the best machine agrees with the model, and so many of the shortest on which it differs.
    Refining(usize),
}

pub const SAMPLES: [Sample; 15] = [
    Sample::Any(usize::MAX),
    Sample::Any(2_000),
    Sample::Any(800),
    Sample::Any(300),
    Sample::Any(120),
    Sample::Any(50),
    Sample::Shortest(1_000),
    Sample::Shortest(250),
    Sample::Shortest(60),
    Sample::Refining(500),
    Sample::Refining(100),
    Sample::Refining(20),
    Sample::Refining(100),
    Sample::Refining(5),
    Sample::Refining(0),
];

impl Sample {
    /// `None` if it has no pairs. `examples` are in random order, and so is a part of them that begins at `offset`.
    pub fn of(
        self,
        examples: &[Example],
        offset: usize,
        best: &Transducer,
        alphabets: &Alphabets,
    ) -> Option<Arc<TrainingSet>> {
        let mut chosen: Vec<&Example> = examples.iter().filter(|example| example.answer.is_some()).collect();
        let shortest = |examples: &mut Vec<&Example>, count: usize| {
            examples.sort_by_key(|example| (example.input.len(), example.input.clone()));
            examples.dedup_by(|a, b| a.input == b.input);
            examples.truncate(count);
        };
        match self {
            Self::Any(count) => {
                let offset = offset.checked_rem(chosen.len())?;
                chosen.rotate_left(offset);
                chosen.truncate(count);
            }
            Self::Shortest(count) => shortest(&mut chosen, count),
            Self::Refining(count) => {
                let mut differing = chosen.extract_if(.., |example| !example.agrees_with(best)).collect();
                shortest(&mut differing, count);
                chosen.extend(differing);
            }
        }
        let mut data = TrainingSet { alphabets: alphabets.clone(), ..TrainingSet::default() };
        for Example { input, answer } in chosen {
            data.pairs.push(input.iter().copied(), answer.iter().flatten().copied());
        }
        (!data.pairs.is_empty()).then(|| data.into())
    }
}
