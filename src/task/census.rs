//! Counts what a task's source has to give, before anything is drawn: fills in the default sizes,
//! and refuses a task that asks for more than there is.

use super::identity::digest;
use super::language::{self, Language};
use super::limits::{MAX_LENGTH, MAX_PAIRS, MAX_SYMBOLS, at_most};
use super::split::{HeldOut, Split, Supply};
use super::{Definition, Grammar};
use crate::fault::Fault;
use crate::input::Files;
use crate::symbol::Alphabets;
use crate::text::{counted, thousands};

/// The pairs drawn when no `size` is given. Test and development sets take at most a tenth of all there are.
const DEFAULT_SIZE: usize = 1_000;

/// What is known of a task's training pairs without drawing them; counts may be estimates.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskSize {
    pub pairs: usize,
    pub mean_length: f64,
    pub source_symbols: usize,
    pub target_symbols: usize,
}

/// How much a supply has; `pairs` and `inputs` may be too high where only drawing would tell.
#[derive(Clone, Copy, Default)]
struct Stock {
    pairs: usize,
    inputs: usize,
    mean_length: f64,
}

impl Stock {
    fn distinct(pairs: usize, mean_length: f64) -> Self {
        Self { pairs, inputs: pairs, mean_length }
    }
}

struct Census<'a> {
    language: Option<Language<'a>>,
    grammar: Option<&'a Grammar>,
    covering: Stock,
    /// The lengths, for an automaton, and the sizes of the splits drawn so far.
    drawn: Vec<(Option<[usize; 2]>, usize)>,
}

pub fn take(task: &mut Definition, files: &mut Files) -> Result<TaskSize, Fault> {
    let machine = task.automaton.as_ref().map(|automaton| automaton.machine(task.seed_for(1)));
    let grammar = task.grammar.clone();
    let longest = task.longest_input();
    at_most(longest, MAX_LENGTH, "symbols in an input")?;
    let covering = covering_stock(task, files)?;
    let mut census = Census {
        language: machine.as_ref().map(|machine| Language::new(machine, longest)).transpose()?,
        grammar: grammar.as_deref(),
        covering,
        drawn: Vec::new(),
    };
    let mut held = Vec::new();
    for (name, split) in [("test", Some(&mut task.test)), ("dev", task.dev.as_mut())] {
        match split {
            Some(Split { supply: Supply::HeldOut(held_out), .. }) => held.push((name, *held_out)),
            Some(split) => {
                let stock = census.stock(split, 10).map_err(|fault| fault.under(name))?;
                first(split, stock.pairs).map_err(|fault| fault.under(name))?;
            }
            None => {}
        }
    }
    let key = if matches!(task.train.supply, Supply::Pool(_)) { "pool" } else { "train" };
    let stock = census.stock(&mut task.train, 1).map_err(|fault| fault.under(key))?;
    let pairs = first(&task.train, left_for_training(stock, &held)?).map_err(|fault| fault.under("train"))?;

    let sizes = |alphabets: &Alphabets| [alphabets.source.len(), alphabets.target.len()];
    let generated = machine.as_ref().map(|machine| &machine.alphabets).or(census.grammar.map(Grammar::alphabets));
    let [source_symbols, target_symbols] = match (&task.train.supply, generated.map(sizes).unwrap_or_default()) {
        (Supply::Written(reading), _) => sizes(&reading.corpus.alphabets),
        (_, [source, target]) if task.reverse => [target, source],
        (_, sizes) => sizes,
    };
    Ok(TaskSize { pairs, mean_length: stock.mean_length, source_symbols, target_symbols })
}

impl Census<'_> {
    /// Without a size, a drawn split takes at most one in `part` of what there is.
    fn stock(&mut self, split: &mut Split, part: usize) -> Result<Stock, Fault> {
        let stock = match (&split.supply, &self.language, self.grammar) {
            (Supply::Written(reading), ..) => {
                let corpus = &reading.corpus;
                return Ok(Stock {
                    pairs: corpus.pairs.len(),
                    inputs: reading.inputs,
                    mean_length: corpus.mean_length(),
                });
            }
            (&Supply::Every(lengths), Some(language), _) => {
                let count = accepted(language, lengths)?;
                at_most(count, MAX_PAIRS, "enumerated strings")
                    .map_err(|fault| fault.help("ask for shorter ones, or give a `size` to draw").under("lengths"))?;
                Stock::distinct(count, language.symbols(lengths) as f64 / count as f64)
            }
            (&Supply::RandomInputs(lengths), Some(language), _) => {
                let count = accepted(language, lengths)?;
                let left = count.saturating_sub(self.taken_from(language, lengths));
                let has = format!("the automaton accepts only {} of lengths {lengths:?}", counted(count, "input"));
                Stock::distinct(self.draw(split, left, count, part, &has)?, (lengths[0] + lengths[1]) as f64 / 2.0)
            }
            (Supply::RandomSentences, _, Some(grammar)) => {
                let taken: usize = self.drawn.iter().map(|(_, size)| size).sum();
                let count = grammar.supply(taken + split.size.unwrap_or(DEFAULT_SIZE * part));
                let size = self.draw(split, count.saturating_sub(taken), count, part, &too_few_sentences(count))?;
                Stock::distinct(size, grammar.mean_length())
            }
            (&Supply::Pool(pool), _, Some(grammar)) => {
                let count = grammar.supply(pool);
                if count < pool {
                    let fault = format!("{}, not the {} of this pool", too_few_sentences(count), thousands(pool));
                    return Err(Fault::new(fault).help("make the pool smaller, or give the grammar more rules"));
                }
                Stock::distinct(pool, grammar.mean_length())
            }
            _ => return Ok(self.covering),
        };
        at_most(
            (stock.pairs as f64 * stock.mean_length) as usize,
            MAX_SYMBOLS,
            "symbols on one side of all the pairs",
        )?;
        Ok(stock)
    }

    /// How many inputs of these lengths the earlier draws take, however they fall.
    fn taken_from(&self, language: &Language, [shortest, longest]: [usize; 2]) -> usize {
        let taken = |&(lengths, size): &(Option<[usize; 2]>, usize)| {
            let [from, to] = lengths?;
            let elsewhere = language.count([from, to]) - language.count([from.max(shortest), to.min(longest)]);
            size.checked_sub(elsewhere)
        };
        self.drawn.iter().filter_map(taken).sum()
    }

    /// Settles the size of a drawn split, when `left` of `count` pairs are still to be had.
    fn draw(&mut self, split: &mut Split, left: usize, count: usize, part: usize, has: &str) -> Result<usize, Fault> {
        let size = *split.size.get_or_insert((left / part).clamp(1, DEFAULT_SIZE));
        if size > left {
            let taken = match count - left {
                0 => String::new(),
                taken => format!(", and the sets drawn before it take {}", thousands(taken)),
            };
            let fault = Fault::new(format!("cannot draw {}: {has}{taken}", counted(size, "distinct pair")));
            return Err(fault.help("ask for fewer").under("size"));
        }
        self.drawn.push((split.supply.lengths(), size));
        Ok(size)
    }
}

/// The covering sample has to be made to be measured, so that is done once for a whole plan.
fn covering_stock(task: &Definition, files: &mut Files) -> Result<Stock, Fault> {
    let asked = task.splits().find(|(_, split)| matches!(split.supply, Supply::Covering));
    let (Some((name, _)), Some(automaton)) = (asked, &task.automaton) else { return Ok(Stock::default()) };
    let seed = task.seed_for(1);
    let stock = files.derive(digest(&("covering", automaton.digest().to_string(), seed)), || {
        let sample = language::covering(&automaton.machine(seed)).map_err(|fault| fault.under(name))?;
        Ok(Stock::distinct(sample.pairs.len(), sample.mean_length()))
    })?;
    Ok(*stock)
}

fn too_few_sentences(count: usize) -> String {
    format!("the grammar has too few sentences: only {}", thousands(count))
}

fn accepted(language: &Language, lengths: [usize; 2]) -> Result<usize, Fault> {
    match language.count(lengths) {
        0 => Err(Fault::new(format!("the automaton accepts no input of lengths {lengths:?}")).under("lengths")),
        count => Ok(count),
    }
}

/// The most pairs that can be left when test and development pairs are held out.
fn left_for_training(stock: Stock, held: &[(&str, HeldOut)]) -> Result<usize, Fault> {
    let mut taken = 0;
    for &(name, held_out) in held {
        let count = held_out.of(stock.inputs);
        taken += count;
        if count == 0 || taken >= stock.inputs {
            let inputs = counted(stock.inputs, "distinct input");
            let fault =
                Fault::new(format!("there are too few pairs to hold out this `{name}` set: only {inputs} in all"));
            return Err(fault.help(format!("hold out less, or give `{name}` pairs of its own")).under(name));
        }
    }
    Ok(stock.pairs - taken)
}

/// How many pairs a split takes of the `available` ones.
pub fn first(split: &Split, available: usize) -> Result<usize, Fault> {
    match split.size {
        Some(size) if size > available => {
            let fault = format!("cannot take {}: there are only {}", counted(size, "pair"), thousands(available));
            Err(Fault::new(fault).help("ask for fewer; test and development pairs are set aside first").under("size"))
        }
        size => Ok(size.unwrap_or(available)),
    }
}
