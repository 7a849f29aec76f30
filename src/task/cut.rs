//! From a pool to one run's dataset: cut to size, damaged, and with its symbols numbered afresh.

use std::sync::Arc;

use super::corpus::{Origin, conflicts, first_with_input};
use super::noise::Damage;
use super::pool::{Part, Pool};
use super::split::Split;
use super::{Conflicts, Dataset, Definition, TrainingSet, census};
use crate::fault::Fault;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Pairs, Strings, Symbol};

impl Dataset {
    pub(super) fn cut(pool: &Pool, task: &Definition, seed: u64, on_conflict: Conflicts) -> Result<Self, Fault> {
        let mut train = take(&pool.train, &task.train).map_err(|fault| fault.under("train"))?;
        let dev =
            task.dev.as_ref().map(|split| take(&pool.dev, split)).transpose().map_err(|fault| fault.under("dev"))?;
        let mut test = take(&pool.test, &task.test).map_err(|fault| fault.under("test"))?;
        let [train_names, dev_names, test_names] =
            [&pool.train, &pool.dev, &pool.test].map(|part| &part.corpus.alphabets);
        if on_conflict == Conflicts::Error {
            refuse_conflicts(&train, train_names)?;
        }
        if let Some(noise) = task.noise {
            let damage =
                |share, names: &Alphabet, purpose| Damage::new(share, noise.edits, names, Random::new(seed, purpose));
            train = damaged(
                &train,
                train_names,
                1,
                damage(noise.train_targets, &train_names.target, "task: noisy targets"),
            );
            test = damaged(&test, test_names, 0, damage(noise.test_inputs, &test_names.source, "task: noisy inputs"));
        }
        let known = Alphabets {
            source: sorted_alphabet(train.sources(), &train_names.source),
            target: sorted_alphabet(train.targets(), &train_names.target),
        };
        let mut alphabets = known.clone();
        let pairs = renumbered(&train, train_names, &mut alphabets);
        let dev = renumbered(&dev.unwrap_or_default(), dev_names, &mut alphabets);
        let test = renumbered(&test, test_names, &mut alphabets);
        let automaton = pool.machine.clone().filter(|_| !task.reverse);
        let origin = pool.train.corpus.origin.as_ref().map(|Origin { file, lines }| Origin {
            file: file.clone(),
            lines: pool.train.rows[..pairs.len()].iter().map(|&row| lines[row]).collect(),
        });
        let training = Arc::new(TrainingSet { alphabets: known, pairs, dev, automaton, origin });
        Ok(Self { training, alphabets, test, function: task.function.filter(|_| !task.reverse) })
    }

    /// Roughly its memory.
    pub(super) fn bytes(&self) -> usize {
        let splits = [&self.training.pairs, &self.training.dev, &self.test];
        splits.iter().map(|pairs| 4 * pairs.symbol_count() + 8 * pairs.len()).sum()
    }
}

fn take(part: &Part, split: &Split) -> Result<Pairs, Fault> {
    let mut pairs = Pairs::default();
    for &row in &part.rows[..census::first(split, part.rows.len())?] {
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
        move |&symbol| *known[symbol.index()].get_or_insert_with(|| new.intern(old.name(symbol)))
    }
    let mut source = renumber(&old.source, &mut new.source);
    let mut target = renumber(&old.target, &mut new.target);
    let mut result = Pairs::default();
    pairs.iter().for_each(|pair| result.push(pair.source.iter().map(&mut source), pair.target.iter().map(&mut target)));
    result
}
