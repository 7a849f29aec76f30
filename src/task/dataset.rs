//! The pairs of one task and seed. They are cut to size from a pool, given their noise, and have their symbols
//! numbered afresh.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::added::AddedPairs;
use super::corpus::{Origin, conflicts, first_with_input};
use super::definition::Split;
use super::function::Function;
use super::noise::Damage;
use super::pool::{Pool, Selection};
use super::{Conflicts, Definition, HeldOutInputs, added, sizes};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Pairs, Strings, Symbol};

/// All that a learner may see. It cannot learn anything of the test set from this.
#[derive(Debug, Default)]
pub struct TrainingSet {
    /// Exactly the symbols of `pairs`, sorted by name. The recordings of `dev` follow those of `pairs`.
    pub alphabets: Alphabets,
    /// Never empty. Repeats and conflicting outputs are as the task gave them.
    pub pairs: Pairs,
    /// For early stopping. Its symbols are those of [`Dataset::alphabets`], so some may be unknown.
    pub dev: Pairs,
    /// The names of those unknown symbols, for the source and the target.
    pub only_in_dev: [Vec<String>; 2],
    /// The machine behind the pairs, with alphabets of its own. A learner may take from it the
    /// shape of the task, such as how long its runs of ε-edges are, but never a translation.
    pub automaton: Option<Arc<Transducer>>,
    /// For messages about one of the task's own pairs, which come first.
    pub origin: Option<Origin>,
    /// The files whose pairs follow those.
    pub added: Vec<Origin>,
    /// How many pairs at the end have a tag, and so are of another language or the like.
    pub tagged: usize,
    /// What no made-up pair may have for its input.
    pub held_out: HeldOutInputs,
}

#[derive(Debug)]
pub struct Dataset {
    pub training: Arc<TrainingSet>,
    /// The training alphabets, extended by the symbols that only dev or test pairs have.
    pub alphabets: Alphabets,
    /// Where it gives one input several outputs, any of them is right.
    pub test: Pairs,
    /// The test pairs before noise damaged their inputs, if it did.
    undamaged: Option<Pairs>,
    /// Whether the test pairs were drawn so as to avoid a list of training pairs, which translab 0.1.0 did not do.
    pub avoids_training: bool,
    pub(super) function: Option<Function>,
    /// How many pairs of the added files are left out, since their inputs are dev or test inputs.
    pub(super) left_out: usize,
}

/// The first pair with each input, by index and in order.
pub fn distinct_inputs(pairs: &Pairs) -> Vec<usize> {
    let first = first_with_input(pairs);
    (0..pairs.len()).filter(|&item| first[item] == item).collect()
}

impl Dataset {
    pub fn undamaged_test(&self) -> &Pairs {
        self.undamaged.as_ref().unwrap_or(&self.test)
    }

    /// One to show. Test sets often run from short to long, so it is from the middle, or as near as is quick to reach.
    pub fn typical_test_pair(&self) -> Option<usize> {
        (!self.test.is_empty()).then(|| (self.test.len() / 2).min(100))
    }

    pub fn has_damaged_test(&self) -> bool {
        self.undamaged.is_some()
    }

    /// Whether a test or dev input has a letter that training lacks, but which resembles one that it has.
    pub fn has_stand_ins(&self) -> bool {
        let known = &self.training.alphabets.source;
        self.alphabets.source.names().iter().skip(known.len()).any(|name| !known.resembling(name).is_empty())
    }

    /// A test or dev input with its stand-ins. To a model, `An` is `an` if training had no `A`, so the two count as one
    /// wherever sets are checked for overlap.
    pub fn with_stand_ins<'a>(&self, input: &'a [Symbol]) -> Cow<'a, [Symbol]> {
        self.training.alphabets.source.with_stand_ins(input, &self.alphabets.source, |_| false)
    }

    /// Refuses a dev set that holds the whole test set, since learners choose their epochs and weights by it.
    pub fn check_dev(&self) -> Result<(), Fault> {
        let [dev, test] = [&self.training.dev, self.undamaged_test()];
        if test.is_empty() || dev.len() < test.len() {
            return Ok(());
        }
        // Repeats are counted, since two running texts may well have the same few words.
        let mut missing = HashMap::new();
        test.sources().iter().for_each(|input| *missing.entry(self.with_stand_ins(input)).or_insert(0i64) += 1);
        dev.sources().iter().for_each(|input| *missing.entry(self.with_stand_ins(input)).or_insert(0) -= 1);
        if missing.values().any(|&count| count > 0) {
            return Ok(());
        }
        let fault = Fault::new("every test input is in `dev`, so models would be tuned on what they are tested on");
        Err(fault.help("remove `dev`, or hold it out of training with `dev = { share = 0.1 }`").under("dev"))
    }

    /// The right output for any input: the function's or the automaton's, or else the one that a pair gives.
    /// `alphabets` extends the dataset's own.
    pub fn target_of(&self, input: &[Symbol], alphabets: &mut Alphabets) -> Option<Vec<Symbol>> {
        if let Some(function) = self.function {
            return function.translate(input, alphabets);
        }
        let Some(automaton) = &self.training.automaton else {
            let mut pairs = self.test.iter().chain(self.training.dev.iter()).chain(self.training.pairs.iter());
            return pairs.find(|pair| pair.source == input).map(|pair| pair.target.to_vec());
        };
        let machine = Transducer::clone(automaton).over(alphabets.clone());
        let target = machine.translate(input).ok();
        *alphabets = machine.alphabets;
        target
    }
}

impl TrainingSet {
    /// `alphabets`, extended by the symbols that only `dev` has.
    pub fn dev_alphabets(&self) -> Alphabets {
        let mut extended = self.alphabets.clone();
        for (alphabet, names) in [&mut extended.source, &mut extended.target].into_iter().zip(&self.only_in_dev) {
            for name in names {
                alphabet.intern(name);
            }
        }
        extended
    }

    /// Which file a pair is from, with 0 for the task's own, and its line there or else its number from 1.
    pub fn line(&self, pair: usize) -> (usize, usize) {
        let mut first = self.pairs.len();
        for (file, origin) in self.added.iter().enumerate().rev() {
            first -= origin.lines.len();
            if pair >= first {
                return (file + 1, origin.lines[pair - first] as usize);
            }
        }
        (0, self.origin.as_ref().map_or(pair + 1, |origin| origin.lines[pair] as usize))
    }

    /// "line 7 of `words.tsv`", or "training pair 7".
    pub fn place(&self, pair: usize) -> String {
        let (file, line) = self.line(pair);
        match file.checked_sub(1).map_or(self.origin.as_ref(), |file| self.added.get(file)) {
            Some(origin) => format!("line {line} of `{}`", origin.file.display()),
            None => format!("training pair {line}"),
        }
    }

    /// The pairs, by index and in order, that make a function: where an input has several outputs,
    /// only those with its most frequent one, the earliest on a tie. Repeats stay.
    pub fn functional(&self) -> Vec<usize> {
        let mut counts = HashMap::with_capacity(self.pairs.len());
        for pair in self.pairs.iter() {
            *counts.entry(pair).or_insert(0usize) += 1;
        }
        let mut best: HashMap<&[Symbol], (usize, &[Symbol])> = HashMap::with_capacity(counts.len());
        for pair in self.pairs.iter() {
            let leader = best.entry(pair.source).or_insert((0, pair.target));
            if counts[&pair] > leader.0 {
                *leader = (counts[&pair], pair.target);
            }
        }
        let kept = self.pairs.iter().enumerate().filter(|(_, pair)| best[pair.source].1 == pair.target);
        kept.map(|(index, _)| index).collect()
    }
}

#[cfg(test)]
impl TrainingSet {
    /// From pairs written with spaces between their symbols.
    pub fn from_words<S: AsRef<str>>(pairs: &[(S, S)]) -> Self {
        let sorted = |strings: Vec<&str>| {
            let words: std::collections::BTreeSet<&str> = strings.into_iter().flat_map(str::split_whitespace).collect();
            words.into_iter().map(str::to_owned).collect::<Vec<_>>().into()
        };
        let source = sorted(pairs.iter().map(|pair| pair.0.as_ref()).collect());
        let target = sorted(pairs.iter().map(|pair| pair.1.as_ref()).collect());
        let mut set = Self { alphabets: Alphabets { source, target }, ..Self::default() };
        for (source, target) in pairs {
            set.pairs.push(
                set.alphabets.source.intern_words(source.as_ref()),
                set.alphabets.target.intern_words(target.as_ref()),
            );
        }
        set
    }
}

/// A task's own pairs, cut to size, and each over the alphabets of its corpus.
struct Parts {
    train: Pairs,
    dev: Pairs,
    test: Pairs,
    undamaged: Option<Pairs>,
}

impl Dataset {
    pub(super) fn cut(pool: &Pool, task: &Definition, seed: u64, on_conflict: Conflicts) -> Result<Self, Fault> {
        let mut train = take(&pool.train, &task.train).map_err(|fault| fault.under("train"))?;
        let dev =
            task.dev.as_ref().map(|split| take(&pool.dev, split)).transpose().map_err(|fault| fault.under("dev"))?;
        let mut test = take(&pool.test, &task.test).map_err(|fault| fault.under("test"))?;
        let [train_names, test_names] = [&pool.train, &pool.test].map(|part| &part.corpus.alphabets);
        if on_conflict == Conflicts::Error {
            refuse_conflicts(&train, train_names)?;
        }
        let mut undamaged = None;
        if let Some(noise) = task.noise {
            let damage =
                |share, names: &Alphabet, purpose| Damage::new(share, noise.edits, names, Random::new(seed, purpose));
            train = damaged(
                &train,
                train_names,
                1,
                damage(noise.train_targets, &train_names.target, "task: noisy targets"),
            );
            undamaged = (noise.test_inputs > 0.0).then(|| test.clone());
            test = damaged(&test, test_names, 0, damage(noise.test_inputs, &test_names.source, "task: noisy inputs"));
        }
        let parts = Parts { train, dev: dev.unwrap_or_default(), test, undamaged };
        // A pair that is left out may take a letter with it. A test input that has the letter is then read as
        // another, which a further pair may have.
        let mut added = added::pairs(pool, task);
        let mut left_out = 0;
        loop {
            let data = Self::numbered(&parts, &added, pool, task);
            match added::leave_out_held_inputs(&mut added, &data.training) {
                0 => return Ok(Self { left_out, ..data }),
                more => left_out += more,
            }
        }
    }

    /// The pairs over one pair of alphabets, in which those of training come first.
    fn numbered(parts: &Parts, added: &[AddedPairs<'_>], pool: &Pool, task: &Definition) -> Self {
        let [dev_names, test_names] = [&pool.dev, &pool.test].map(|part| &part.corpus.alphabets);
        let (train, train_names) = added::joined(&parts.train, &pool.train.corpus.alphabets, added);
        let mut known = Alphabets {
            source: sorted_alphabet(train.sources(), &train_names.source),
            target: sorted_alphabet(train.targets(), &train_names.target),
        };
        let mut alphabets = known.clone();
        let pairs = renumbered(&train, &train_names, &mut alphabets);
        let dev = renumbered(&parts.dev, dev_names, &mut alphabets);
        if alphabets.source.has_recordings() {
            known.source = alphabets.source.clone();
        }
        let only_in_dev = alphabets.names_beyond(&known);
        let test = renumbered(&parts.test, test_names, &mut alphabets);
        let undamaged = parts.undamaged.as_ref().map(|pairs| renumbered(pairs, test_names, &mut alphabets));
        let inputs = [&dev, &test].into_iter().chain(&undamaged).flat_map(|pairs| pairs.sources().iter());
        let training = TrainingSet {
            held_out: HeldOutInputs::new(inputs, &known.source, &alphabets.source),
            alphabets: known,
            pairs,
            dev,
            only_in_dev,
            automaton: pool.machine.clone().filter(|_| !task.reverse),
            origin: pool.train.corpus.origin.as_ref().map(|it| it.of_rows(&pool.train.rows[..parts.train.len()])),
            added: added.iter().filter_map(AddedPairs::origin).collect(),
            tagged: added.iter().map(AddedPairs::tagged).sum(),
        };
        Self {
            training: Arc::new(training),
            alphabets,
            test,
            undamaged,
            avoids_training: task.must_avoid_training(&task.test),
            function: task.function.filter(|_| !task.reverse),
            left_out: 0,
        }
    }

    /// Roughly its memory.
    pub(super) fn bytes(&self) -> usize {
        let splits = [&self.training.pairs, &self.training.dev, &self.test];
        splits.into_iter().chain(&self.undamaged).map(|pairs| 4 * pairs.symbol_count() + 8 * pairs.len()).sum()
    }
}

fn take(part: &Selection, split: &Split) -> Result<Pairs, Fault> {
    let mut pairs = Pairs::default();
    for &row in &part.rows[..sizes::first(split, part.rows.len())?] {
        let pair = part.corpus.pairs.get(row);
        pairs.push(pair.source.iter().copied(), pair.target.iter().copied());
    }
    Ok(pairs)
}

/// Written pairs were checked when they were read; generated ones can only be checked now.
fn refuse_conflicts(pairs: &Pairs, names: &Alphabets) -> Result<(), Fault> {
    let Some(&rows) = conflicts(pairs, &first_with_input(pairs)).first() else { return Ok(()) };
    let input = names.source.spell(pairs.get(rows[0]).source);
    let [a, b] = rows.map(|row| names.target.spell(pairs.get(row).target));
    let fault = Fault::new(format!("the input `{input}` has two different outputs, `{a}` and `{b}`"));
    Err(fault.help(super::ALLOW_CONFLICTS).under("conflicts"))
}

fn damaged(pairs: &Pairs, names: &Alphabets, side: usize, mut damage: Damage) -> Pairs {
    let mut result = Pairs::default();
    for pair in pairs.iter() {
        let (features, letters) = names.source.split_features(pair.source);
        let mut sides = [letters.to_vec(), pair.target.to_vec()];
        damage.apply(&mut sides[side]);
        let [letters, target] = sides;
        result.push(features.iter().copied().chain(letters), target);
    }
    result
}

fn sorted_alphabet(strings: &Strings, names: &Alphabet) -> Alphabet {
    let mut used = vec![false; names.len()];
    strings.symbols().iter().for_each(|symbol| used[symbol.index()] = true);
    let mut sorted: Vec<String> =
        names.names().iter().zip(used).filter(|(_, used)| *used).map(|(name, _)| name.clone()).collect();
    sorted.sort_unstable();
    sorted.into()
}

/// The pairs over `new`, which gains the symbols that it lacks.
fn renumbered(pairs: &Pairs, old: &Alphabets, new: &mut Alphabets) -> Pairs {
    fn renumber<'a>(old: &'a Alphabet, new: &'a mut Alphabet) -> impl FnMut(&Symbol) -> Symbol + 'a {
        let mut known = vec![None; old.len()];
        move |&symbol| *known[symbol.index()].get_or_insert_with(|| new.adopt(symbol, old))
    }
    let mut source = renumber(&old.source, &mut new.source);
    let mut target = renumber(&old.target, &mut new.target);
    let mut result = Pairs::default();
    pairs.iter().for_each(|pair| result.push(pair.source.iter().map(&mut source), pair.target.iter().map(&mut target)));
    result
}
