//! Counts what a task's source has to give, before anything is drawn: fills in the default sizes,
//! and refuses a task that asks for more than there is.

use super::Grammar;
use super::added::{self, AddedFile};
use super::corpus::Corpus;
use super::definition::{Definition, HeldOut, Split, Supply};
use super::grammar::Lengths;
use super::keys::digest;
use super::language::{self, Language};
use super::limits::{MAX_PAIRS, MAX_SYMBOLS, at_most};
use super::order;
use crate::fault::Fault;
use crate::input::Files;
use crate::recording::Signal;
use crate::symbol::{Alphabet, Alphabets, Pairs, Symbol};
use crate::text::{counted, thousands};

/// The pairs drawn when no `size` is given. Test and development sets take at most a tenth of all there are.
const DEFAULT_SIZE: usize = 1_000;

/// What is known of a task's training pairs without drawing them; counts may be estimates.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskSize {
    pub pairs: usize,
    /// How many of them are added with a tag.
    pub tagged: usize,
    /// Whether they have features, and the same letters on both sides. Lemmatising is inflection too.
    pub is_inflection: bool,
    pub mean_length: f64,
    pub source_symbols: usize,
    pub target_symbols: usize,
    /// For a task of frames, where the lengths and symbols above take a recording for one symbol.
    pub frames: Option<FrameSize>,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameSize {
    pub signal: Signal,
    /// The frames in a recording, on average.
    pub mean: f64,
    /// The frames for each target symbol, on average.
    pub per_symbol: f64,
    pub longest_target: usize,
}

impl FrameSize {
    /// `None` unless the inputs are recordings.
    pub fn of(pairs: &Pairs, sources: &Alphabet) -> Option<Self> {
        let signal = sources.recording(pairs.sources().iter().next()?)?.frames.signal;
        let frames = pairs.sources().iter().map(|input| sources.length(input)).sum::<usize>() as f64;
        Some(Self {
            signal,
            mean: frames / pairs.len() as f64,
            per_symbol: frames / pairs.targets().symbols().len().max(1) as f64,
            longest_target: pairs.targets().longest(),
        })
    }
}

impl TaskSize {
    /// About how many different prefixes the inputs have: at each length, as many as there are
    /// inputs or strings, whichever is fewer.
    pub fn prefixes(&self) -> f64 {
        let pairs = self.pairs as f64;
        let of_length = |length| pairs.min((self.source_symbols as f64).powi(length));
        (0..=self.mean_length.round() as i32).map(of_length).sum()
    }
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

    /// The split's pairs are copied twice as they are cut from the pool. A file's are in memory already.
    fn memory(self, split: &Split) -> u64 {
        let drawn = if matches!(split.supply, Supply::Written(_)) { 0 } else { self.pairs };
        let copies = drawn + 2 * split.size.unwrap_or(self.pairs);
        let bytes_per_pair = 2.0 * (self.mean_length + 1.0) * size_of::<Symbol>() as f64;
        (copies as f64 * bytes_per_pair) as u64
    }
}

struct Counter<'a> {
    language: Option<Language<'a>>,
    grammar: Option<&'a Grammar>,
    reverse: bool,
    /// What has the inputs, for messages.
    source: &'static str,
    covering: Stock,
    /// The lengths and the sizes of the splits that the next draw must avoid.
    drawn: Vec<(Option<[usize; 2]>, usize)>,
}

/// Fills in the default sizes. Gives the size of the training set, and the bytes that drawing a dataset takes.
pub fn settle(task: &mut Definition, files: &mut Files) -> Result<(TaskSize, u64), Fault> {
    let machine = task.automaton.as_ref().map(|automaton| automaton.machine(task.seed_for(1)));
    let grammar = task.grammar.clone();
    let longest = task.longest_input();
    let covering = covering_stock(task, files)?;
    let mut counter = Counter {
        language: machine.as_ref().map(|machine| Language::new(machine, longest)).transpose()?,
        grammar: grammar.as_deref(),
        reverse: task.reverse,
        source: if task.function.is_some() { "the function" } else { "the automaton" },
        covering,
        drawn: Vec::new(),
    };
    if let (Supply::Every(lengths), Some(language)) = (&task.train.supply, &counter.language) {
        counter.drawn.push((Some(*lengths), language.count(*lengths)));
    }
    let mut held = Vec::new();
    let mut memory = 0;
    for (name, split) in [("test", Some(&mut task.test)), ("dev", task.dev.as_mut())] {
        match split {
            Some(Split { supply: Supply::HeldOut(held_out), .. }) => held.push((name, *held_out)),
            Some(Split { supply: Supply::Nothing, .. }) | None => {}
            Some(split) => {
                let stock = counter.stock(split, 10).map_err(|fault| fault.under(name))?;
                first(split, stock.pairs).map_err(|fault| fault.under(name))?;
                check_order(split, split, stock.pairs).map_err(|fault| fault.under(name))?;
                memory += stock.memory(split);
            }
        }
    }
    let key = if matches!(task.train.supply, Supply::Pool(_)) { "pool" } else { "train" };
    let blame = |fault: Fault| if fault.key.is_empty() { fault.under(key) } else { fault.under("train") };
    let stock = counter.stock(&mut task.train, 1).map_err(blame)?;
    let left = left_for_training(stock, &held)?;
    // A stable split may leave more than expected, which only drawing it shows.
    let most = if held.iter().any(|(_, held_out)| held_out.is_stable()) { stock.pairs } else { left };
    let mut pairs = first(&task.train, most).map_err(|fault| fault.under("train"))?.min(left);
    for (name, split) in task.splits() {
        let available = match split.supply {
            Supply::HeldOut(held_out) => held_out.of(stock.inputs),
            _ if name == "train" => left,
            _ => continue,
        };
        check_order(split, &task.train, available).map_err(|fault| fault.under(name))?;
    }
    let mut tagged = 0;
    for (place, AddedFile { split, tag }) in task.added.iter_mut().enumerate() {
        let blame = |fault| added::blame(fault, place);
        let stock = counter.stock(split, 1).map_err(blame)?;
        let taken = first(split, stock.pairs).map_err(blame)?;
        pairs += taken;
        tagged += if tag.is_some() { taken } else { 0 };
        check_order(split, split, stock.pairs).map_err(blame)?;
        memory += stock.memory(split);
    }
    at_most(pairs, MAX_PAIRS, "training pairs").map_err(|fault| fault.under("train"))?;

    let sizes = |alphabets: &Alphabets| [alphabets.source.len(), alphabets.target.len()];
    let generated = machine.as_ref().map(|machine| &machine.alphabets).or(counter.grammar.map(Grammar::alphabets));
    let [source_symbols, target_symbols] = match (&task.train.supply, generated.map(sizes).unwrap_or_default()) {
        (Supply::Written(reading), _) if task.added.is_empty() => sizes(&reading.corpus.alphabets),
        (Supply::Written(reading), _) => sizes(&added::with_their_symbols(&reading.corpus.alphabets, &task.added)),
        (_, [source, target]) if task.reverse => [target, source],
        (_, sizes) => sizes,
    };
    let frames = match &task.train.supply {
        Supply::Written(reading) => FrameSize::of(&reading.corpus.pairs, &reading.corpus.alphabets.source),
        _ => None,
    };
    memory += stock.memory(&task.train);
    let is_inflection = task.train.supply.reading().is_some_and(|reading| is_inflection(&reading.corpus));
    let mean_length = stock.mean_length;
    Ok((TaskSize { pairs, tagged, is_inflection, mean_length, source_symbols, target_symbols, frames }, memory))
}

/// Nine in ten of the sources' letters must be letters of the targets too. A letter may be in every lemma's ending, and
/// in no form.
fn is_inflection(Corpus { alphabets: Alphabets { source, target }, pairs, .. }: &Corpus) -> bool {
    if !source.has_features() {
        return false;
    }
    let is_shared = Vec::from_iter(source.names().iter().map(|name| target.get(name).is_some()));
    let letters = || pairs.sources().iter().flat_map(|input| source.split_features(input).1);
    10 * letters().filter(|letter| is_shared[letter.index()]).count() >= 9 * letters().count()
}

impl Counter<'_> {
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
                let count = self.accepted(language, lengths)?;
                at_most(count, MAX_PAIRS, "enumerated strings")
                    .map_err(|fault| fault.help("ask for shorter ones, or give a `size` to draw").under("lengths"))?;
                Stock::distinct(count, language.symbols(lengths) as f64 / count as f64)
            }
            (&Supply::RandomInputs(lengths), Some(language), _) => {
                let count = self.accepted(language, lengths)?;
                let left = count.saturating_sub(self.taken_from(language, lengths));
                let has = format!("{} accepts only {} of lengths {lengths:?}", self.source, counted(count, "input"));
                Stock::distinct(self.draw(split, left, count, part, &has)?, (lengths[0] + lengths[1]) as f64 / 2.0)
            }
            (Supply::RandomSentences, _, Some(grammar)) => {
                let taken = self.drawn.iter().filter(|(earlier, _)| lies_within(*earlier, split.lengths));
                let taken: usize = taken.map(|(_, size)| size).sum();
                let wanted = taken + split.size.unwrap_or(DEFAULT_SIZE * part);
                let (count, mean_length) = self.sentences(grammar, split, wanted)?;
                let has = too_few_sentences(count, split.lengths);
                Stock::distinct(self.draw(split, count.saturating_sub(taken), count, part, &has)?, mean_length)
            }
            (&Supply::Pool(pool), _, Some(grammar)) => {
                let (count, mean_length) = self.sentences(grammar, split, pool)?;
                if count < pool {
                    let fault = format!(
                        "{}, not the {} of this pool",
                        too_few_sentences(count, split.lengths),
                        thousands(pool)
                    );
                    return Err(Fault::new(fault).help("make the pool smaller, or give the grammar more rules"));
                }
                Stock::distinct(pool, mean_length)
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

    fn accepted(&self, language: &Language, lengths: [usize; 2]) -> Result<usize, Fault> {
        match language.count(lengths) {
            0 => Err(Fault::new(format!("{} accepts no input of lengths {lengths:?}", self.source)).under("lengths")),
            count => Ok(count),
        }
    }

    /// How many of `wanted` distinct sentences the grammar has for a split, and their mean length.
    fn sentences(&self, grammar: &Grammar, split: &Split, wanted: usize) -> Result<(usize, f64), Fault> {
        let Some(lengths) = split.lengths else { return Ok((grammar.supply(wanted), grammar.mean_length())) };
        match grammar.supply_of(wanted, Lengths::of_inputs(lengths, self.reverse))? {
            0 => Err(Fault::new(format!("the grammar has no input of lengths {lengths:?}")).under("lengths")),
            count => Ok((count, (lengths[0] + lengths[1]) as f64 / 2.0)),
        }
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
                taken => format!(", and the task's other sets take {}", thousands(taken)),
            };
            let fault = Fault::new(format!("cannot draw {}: {has}{taken}", counted(size, "distinct pair")));
            return Err(fault.help("ask for fewer, or for other `lengths`").under("size"));
        }
        self.drawn.push((split.supply.lengths().or(split.lengths), size));
        Ok(size)
    }
}

/// The covering sample has to be made to be measured, so that is done once for a whole plan.
fn covering_stock(task: &Definition, files: &mut Files) -> Result<Stock, Fault> {
    let asked = task.splits().find(|(_, split)| matches!(split.supply, Supply::Covering));
    let (Some((name, _)), Some(automaton)) = (asked, &task.automaton) else { return Ok(Stock::default()) };
    let seed = task.seed_for(1);
    let stock = files.derive(digest(&("covering", automaton.digest().to_string(), seed)), |_| {
        let sample = language::covering(&automaton.machine(seed)).map_err(|fault| fault.under(name))?;
        Ok(Stock::distinct(sample.pairs.len(), sample.mean_length()))
    })?;
    Ok(*stock)
}

fn too_few_sentences(count: usize, lengths: Option<[usize; 2]>) -> String {
    let of_lengths = lengths.map(|lengths| format!(" of lengths {lengths:?}")).unwrap_or_default();
    format!("the grammar has too few sentences{of_lengths}: only {}", thousands(count))
}

/// `None` stands for all lengths.
fn lies_within(inner: Option<[usize; 2]>, outer: Option<[usize; 2]>) -> bool {
    outer.is_none_or(|outer| inner.is_some_and(|inner| outer[0] <= inner[0] && inner[1] <= outer[1]))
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

/// Refuses to take the top of a sorted file unless the scenario says so. `owner` is the split that reads the file.
fn check_order(split: &Split, owner: &Split, available: usize) -> Result<(), Fault> {
    let Some(size) = split.size.filter(|&size| size < available && !split.is_order_chosen) else { return Ok(()) };
    let Supply::Written(reading) = &owner.supply else { return Ok(()) };
    let Some((origin, order)) = reading.corpus.origin.as_ref().zip(order::sorted_by(&reading.corpus)) else {
        return Ok(());
    };
    let (file, first) = (origin.file.display(), counted(size, "pair"));
    let fault = Fault::new(format!("`{file}` is sorted by {order}, so its first {first} would be no fair sample"));
    Err(fault
        .help("say `shuffle = true` beside `size` for a random sample, or `shuffle = false` for the top")
        .under("size"))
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
