//! One seed's pairs, dealt out to the three splits but not yet cut to size: what all the runs of a
//! sweep over sizes and noise have in common.

use std::collections::HashMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::corpus::{Corpus, first_with_input};
use super::definition::{HeldOut, Split, Supply};
use super::function::Function;
use super::language::{self, Language};
use super::{Definition, Draw, grammar};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::random::{Random, short_hash};
use crate::text::thousands;

#[derive(Debug)]
pub struct Pool {
    pub train: Selection,
    pub dev: Selection,
    pub test: Selection,
    /// One for each added file.
    pub added: Vec<Selection>,
    pub machine: Option<Arc<Transducer>>,
}

/// Some of a corpus's pairs, in some order.
#[derive(Debug, Default)]
pub struct Selection {
    pub corpus: Arc<Corpus>,
    pub rows: Vec<usize>,
}

impl Pool {
    pub fn draw(task: &Definition, Draw { seed, fold }: Draw) -> Result<Self, Fault> {
        let machine = task.automaton.as_ref().map(|automaton| automaton.machine(seed));
        let language = machine.as_ref().map(|machine| Language::new(machine, task.longest_input())).transpose()?;
        let mut source = Generators {
            machine: machine.as_deref(),
            language: language.as_ref(),
            inputs: language.as_ref().map(|language| language::Sampler::new(language, seed)),
            sentences: task.grammar.as_ref().map(|grammar| grammar.sampler(seed)),
            function: task.function,
            reverse: task.reverse,
            seed,
        };
        if task.splits().any(|(_, split)| task.must_avoid_training(split)) {
            source.avoid(&task.train).map_err(|fault| fault.under("train"))?;
        }
        // In this order, so that neither the training size nor a development set changes the test set.
        let splits = [("test", Some(&task.test)), ("dev", task.dev.as_ref()), ("train", Some(&task.train))];
        let mut parts: [Selection; 3] = Default::default();
        for ((name, split), part) in splits.iter().zip(&mut parts) {
            if let Some(split) = split {
                *part = source.part(split).map_err(|fault| fault.under(name))?;
            }
        }
        let [test, dev, train] = &mut parts;
        for ((name, split), part) in splits.iter().zip([test, dev]) {
            if let Some(Split { supply: Supply::HeldOut(held_out), .. }) = split {
                *part = train.hold_out(*held_out, seed, fold.unwrap_or(1), *name == "dev");
                if part.rows.is_empty() || train.rows.is_empty() {
                    return Err(Fault::new("there are too few distinct inputs to hold these out").under(name));
                }
            }
        }
        for ((name, split), part) in splits.iter().zip(&mut parts) {
            match split.filter(|split| split.shuffle).map(|split| &split.supply) {
                Some(Supply::HeldOut(held_out)) if held_out.is_stable() => part.shuffle_stably(seed),
                Some(_) => Random::new(seed, &format!("task: order of {name}")).shuffle(&mut part.rows),
                None => {}
            }
        }
        let mut added = Vec::new();
        for (place, file) in task.added.iter().enumerate() {
            let mut part = source.part(&file.split)?;
            if file.split.shuffle {
                Random::new(seed, &format!("task: order of added file {place}")).shuffle(&mut part.rows);
            }
            added.push(part);
        }
        let [test, dev, train] = parts;
        Ok(Self { train, dev, test, added, machine: machine.clone().filter(|_| task.machine_translates()) })
    }

    /// Roughly its memory.
    pub fn bytes(&self) -> usize {
        let part = |part: &Selection| 4 * part.corpus.pairs.symbol_count() + 16 * part.rows.len();
        [&self.train, &self.dev, &self.test].into_iter().chain(&self.added).map(part).sum()
    }
}

/// What draws the pairs of a task that has no files.
struct Generators<'a> {
    machine: Option<&'a Transducer>,
    language: Option<&'a Language<'a>>,
    inputs: Option<language::Sampler<'a>>,
    sentences: Option<grammar::Sampler<'a>>,
    function: Option<Function>,
    reverse: bool,
    seed: u64,
}

impl Generators<'_> {
    /// Keeps later draws from repeating the pairs of a split that is not drawn.
    fn avoid(&mut self, split: &Split) -> Result<(), Fault> {
        if let Supply::Every(lengths) = split.supply {
            self.inputs.iter_mut().for_each(|sampler| sampler.avoid_lengths(lengths));
            return Ok(());
        }
        let corpus = Arc::unwrap_or_clone(self.part(split)?.corpus);
        // The samplers draw in the generator's own direction.
        let corpus = if self.reverse { corpus.reversed() } else { corpus };
        self.inputs.iter_mut().for_each(|sampler| sampler.avoid(&corpus));
        self.sentences.iter_mut().for_each(|sampler| sampler.avoid(&corpus));
        Ok(())
    }

    /// A split's own pairs; none if they are held out of another's.
    fn part(&mut self, split: &Split) -> Result<Selection, Fault> {
        let size = split.size.unwrap_or(0);
        let lengths = split.lengths.map(|lengths| grammar::Lengths::of_inputs(lengths, self.reverse));
        let drawn = match split.supply {
            Supply::Written(ref reading) => return Ok(Selection::all(reading.corpus.clone())),
            Supply::HeldOut(_) | Supply::Nothing => return Ok(Selection::default()),
            Supply::Every(lengths) => self.language.map(|language| language.every(lengths)),
            Supply::Covering => self.machine.map(language::covering),
            Supply::RandomInputs(lengths) => self.inputs.as_mut().map(|sampler| sampler.draw(size, lengths)),
            Supply::RandomSentences => self.sentences.as_mut().map(|sampler| sampler.draw(size, lengths)),
            Supply::Pool(pool) => self.sentences.as_mut().map(|sampler| sampler.draw(pool, lengths)),
        };
        let mut corpus = drawn.transpose()?.unwrap_or_default();
        if let Some(function) = self.function {
            corpus = function.applied_to(&corpus)?;
        }
        let wanted = if let Supply::Pool(pool) = split.supply { pool } else { 1 };
        if corpus.pairs.len() < wanted {
            let found = thousands(corpus.pairs.len());
            let wanted = thousands(wanted);
            let others = if split.supply.is_drawn() { " that the task's other sets lack" } else { "" };
            return Err(Fault::new(format!(
                "only {found} distinct pairs{others} could be drawn, too few for {wanted}"
            )));
        }
        let mut part = Selection::all(Arc::new(if self.reverse { corpus.reversed() } else { corpus }));
        if let Supply::Pool(_) = split.supply {
            // Short sentences are drawn first and then run out.
            Random::new(self.seed, "task: pool").shuffle(&mut part.rows);
        }
        Ok(part)
    }
}

impl Selection {
    fn all(corpus: Arc<Corpus>) -> Self {
        Self { rows: (0..corpus.pairs.len()).collect(), corpus }
    }

    fn hold_out(&mut self, held_out: HeldOut, seed: u64, fold: usize, is_dev: bool) -> Self {
        let rows = match held_out {
            HeldOut::Back(count) => self.rows.split_off(self.rows.len().saturating_sub(count)),
            _ => {
                // Each input is known by the first row that has it.
                let input = first_with_input(&self.corpus.pairs);
                let mut is_chosen = vec![false; input.len()];
                self.choose_inputs(&input, held_out, seed, fold, is_dev)
                    .into_iter()
                    .for_each(|it| is_chosen[it] = true);
                self.rows.extract_if(.., |row| is_chosen[input[*row]]).collect()
            }
        };
        Self { corpus: self.corpus.clone(), rows }
    }

    fn choose_inputs(&self, input: &[usize], held_out: HeldOut, seed: u64, fold: usize, is_dev: bool) -> Vec<usize> {
        let mut inputs: Vec<usize> = (0..input.len()).filter(|&row| input[row] == row).collect();
        Random::new(seed, "task: held out").shuffle(&mut inputs);
        let count = held_out.of(inputs.len());
        let mut is_present = vec![false; input.len()];
        self.rows.iter().for_each(|&row| is_present[input[row]] = true);
        inputs.retain(|&row| is_present[row]);
        match held_out {
            HeldOut::Folds(folds) => return inputs.into_iter().skip(fold - 1).step_by(folds).collect(),
            HeldOut::StableFolds(folds) => {
                inputs.retain(|&row| self.input_hash(row, seed) % folds as u64 + 1 == fold as u64);
            }
            HeldOut::StableShare(share) => {
                // Test inputs have the lowest hashes and dev inputs the highest, so neither share moves the other.
                let rank = |&row: &usize| if is_dev { !self.input_hash(row, seed) } else { self.input_hash(row, seed) };
                inputs.sort_by_cached_key(rank);
                let below = inputs.partition_point(|row| (rank(row) as f64) < share * u64::MAX as f64);
                // In a very short list all hashes may fall on one side.
                inputs.truncate(below.min(inputs.len().saturating_sub(1)).max(1));
            }
            _ => inputs.truncate(count),
        }
        inputs
    }

    /// Rows keep their order among themselves when others are added, so that a `size` takes mostly the same ones.
    fn shuffle_stably(&mut self, seed: u64) {
        let mut occurrences = HashMap::new();
        let place = |&row: &usize| {
            let input = self.input_hash(row, seed);
            let occurrence = occurrences.entry(input).and_modify(|count| *count += 1).or_insert(0u64);
            (short_hash(&[input.to_le_bytes(), occurrence.to_le_bytes()].concat()), row)
        };
        let mut placed: Vec<_> = self.rows.iter().map(place).collect();
        placed.sort_unstable();
        self.rows = placed.into_iter().map(|(_, row)| row).collect();
    }

    /// Of the input's text alone, however that is split into symbols.
    fn input_hash(&self, row: usize, seed: u64) -> u64 {
        let names = self.corpus.pairs.get(row).source.iter().map(|&symbol| self.corpus.alphabets.source.name(symbol));
        let text: String = names.flat_map(str::chars).filter(|c| !c.is_whitespace()).nfc().collect();
        short_hash(format!("{seed} {text}").as_bytes())
    }
}
