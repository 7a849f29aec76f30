//! How sure it is that one translator can stand for another: proved, tested on so many inputs, or refuted.

use serde::{Deserialize, Serialize};

use super::inputs::walk;
use crate::eval::Seen;
use crate::fst::{Difference, StateId, Transducer, shortest_difference};
use crate::learn::Model;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::task::{Dataset, distinct_inputs};
use crate::text::{counted, rounded, thousands};

/// The inputs translated at a time, so that a difference ends the search soon.
const BATCH: usize = 512;
/// One query in so many goes to random inputs that are too long to try them all.
const RANDOM_ONE_IN: usize = 20;
/// Those are at most so many symbols longer.
const BEYOND: usize = 40;
/// Where each length has only a few inputs, the search ends here.
const MAX_LENGTH: usize = 200;

/// How sure it is that two translators are equivalent.
#[derive(Debug, PartialEq)]
pub enum Evidence {
    /// They translate every input alike, however long.
    Proved,
    /// They agree as far as a search looked, and may differ beyond.
    Tested(Reach),
    /// They differ on this input. If a search found it, that had agreed so far.
    Refuted(Difference, Option<Reach>),
}

impl Evidence {
    /// Between two machines the question can be decided.
    pub fn of_machines(first: &Transducer, second: &Transducer) -> Self {
        shortest_difference(first, second).map_or(Self::Proved, |difference| Self::Refuted(difference, None))
    }
}

/// How far a search looked.
#[derive(Debug, Default, PartialEq)]
pub struct Reach {
    /// Every input of fewer symbols than this was tried, from the least length asked for.
    pub complete_below: usize,
    /// How many those were.
    pub tried: usize,
    /// How many longer inputs were tried, at random, and the length of the longest.
    pub random: usize,
    pub longest: usize,
    /// How many of all these inputs neither model has seen.
    pub unseen: usize,
}

/// A model with the numbers that it has for the guide's symbols.
struct Side<'a> {
    model: &'a dyn Model,
    alphabets: Alphabets,
    symbols: Vec<Symbol>,
}

impl<'a> Side<'a> {
    fn new(model: &'a dyn Model, names: &Alphabet) -> Self {
        let mut alphabets = model.alphabets().clone();
        let shown = alphabets.source.with_features_shown();
        let symbols = names.names().iter().map(|name| shown.get(name).unwrap_or_else(|| alphabets.source.intern(name)));
        let symbols = symbols.collect();
        Self { model, alphabets, symbols }
    }

    fn answers(&mut self, inputs: &[Vec<Symbol>]) -> Vec<Option<Vec<String>>> {
        let own = |input: &Vec<Symbol>| input.iter().map(|symbol| self.symbols[symbol.index()]).collect();
        let inputs: Vec<Vec<Symbol>> = inputs.iter().map(own).collect();
        let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
        let translations = self.model.translate(&inputs, &mut self.alphabets);
        translations.iter().map(|it| it.accepted().map(|output| spelled(output, &self.alphabets.target))).collect()
    }
}

fn spelled(string: &[Symbol], alphabet: &Alphabet) -> Vec<String> {
    string.iter().map(|&symbol| alphabet.name(symbol).to_owned()).collect()
}

/// Tries the inputs that `guide` accepts, from `min_length` up and shortest first, for as long as
/// `queries` allows all of one length; and then some longer ones. `seen` is what either model was trained on.
pub fn compare(
    models: [&dyn Model; 2],
    seen: &Seen,
    guide: &Transducer,
    min_length: usize,
    queries: usize,
) -> Evidence {
    let guide = guide.minimised();
    let names = &guide.alphabets.source;
    let mut sides = models.map(|model| Side::new(model, names));
    let mut first_difference = |inputs: &[Vec<Symbol>]| {
        inputs.chunks(BATCH).find_map(|inputs| {
            let [first, second] = sides.each_mut().map(|side| side.answers(inputs));
            let place = (0..inputs.len()).find(|&place| first[place] != second[place])?;
            let outputs = [first[place].clone(), second[place].clone()];
            Some(Difference { input: spelled(&inputs[place], names), outputs })
        })
    };

    let mut found = Reach::default();
    let is_unseen = seen.lacks(names);
    let count_unseen = |inputs: &[Vec<Symbol>]| inputs.iter().filter(|input| is_unseen(input)).count();
    let mut room = queries - queries / RANDOM_ONE_IN;
    let mut level = vec![(Vec::new(), StateId::START)];
    while found.complete_below <= MAX_LENGTH {
        if found.complete_below >= min_length {
            let accepted = level.iter().filter(|(_, state)| guide.state(*state).final_output.is_some());
            let inputs: Vec<_> = accepted.map(|(input, _)| input.clone()).collect();
            if let Some(difference) = first_difference(&inputs) {
                return Evidence::Refuted(difference, Some(found));
            }
            found.unseen += count_unseen(&inputs);
            found.tried += inputs.len();
        }
        found.complete_below += 1;
        let next: usize = level.iter().map(|(_, state)| guide.state(*state).edges.len()).sum();
        let Some(left) = room.checked_sub(next).filter(|_| next > 0) else { break };
        room = left;
        let mut longer = Vec::with_capacity(next);
        for (input, state) in &level {
            longer.extend(guide.state(*state).edges.iter().map(|edge| ([&input[..], &[edge.read]].concat(), edge.to)));
        }
        level = longer;
    }

    let mut random = Random::new(0, "longer inputs");
    let shortest = found.complete_below.max(min_length);
    let lengths = (shortest..shortest + BEYOND).cycle().take(queries / RANDOM_ONE_IN);
    let mut inputs: Vec<_> = lengths.filter_map(|length| walk(&guide, length, &mut random)).collect();
    inputs.retain(|input| input.len() >= shortest);
    inputs.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    inputs.dedup();
    found.unseen += count_unseen(&inputs);
    found.random = inputs.len();
    found.longest = inputs.last().map_or(0, Vec::len);
    match first_difference(&inputs) {
        Some(difference) => Evidence::Refuted(difference, Some(found)),
        None => Evidence::Tested(found),
    }
}

/// On how many inputs a machine and a model write the same, or both reject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fidelity {
    pub agreed: usize,
    pub inputs: usize,
    /// How many of the inputs the machine was made from. Agreement on these shows little.
    pub fitted: usize,
}

impl Fidelity {
    /// Below this percentage a machine is said not to be faithful.
    pub const FAITHFUL: f64 = 90.0;

    /// `fitted` is what the machine was made from. `alphabets` are those of the inputs, and extend the model's.
    pub fn measure(
        machine: &Transducer,
        fitted: &Seen,
        model: &dyn Model,
        inputs: &[&[Symbol]],
        alphabets: &Alphabets,
    ) -> Self {
        let is_new = fitted.lacks(&alphabets.source);
        let mut alphabets = alphabets.clone();
        let translations = model.translate(inputs, &mut alphabets);
        let machine = machine.clone().over(alphabets);
        let mut fidelity = Self::default();
        for (input, translation) in inputs.iter().zip(translations) {
            fidelity.add(machine.translate(input).ok().as_deref() == translation.accepted());
            fidelity.fitted += usize::from(!is_new(input));
        }
        fidelity
    }

    pub fn on_test(machine: &Transducer, fitted: &Seen, model: &dyn Model, data: &Dataset) -> Self {
        let inputs: Vec<_> = distinct_inputs(&data.test).into_iter().map(|item| data.test.get(item).source).collect();
        Self::measure(machine, fitted, model, &inputs, &data.alphabets)
    }

    pub fn add(&mut self, agrees: bool) {
        self.agreed += usize::from(agrees);
        self.inputs += 1;
    }

    pub fn percent(self) -> f64 {
        100.0 * self.agreed as f64 / self.inputs.max(1) as f64
    }

    /// "2,000 test inputs", where `which` is "test", and how many of them the machine was made from.
    pub fn basis(self, which: &str) -> String {
        let inputs = counted(self.inputs, &format!("{which} input"));
        match self.fitted {
            0 => inputs,
            all if all == self.inputs => format!("{inputs}, all of which it was made from"),
            some => format!("{inputs}, {} of which it was made from", thousands(some)),
        }
    }

    /// "agrees with the model on 99.2 % of 2,000 test inputs".
    pub fn sentence(self, which: &str) -> String {
        format!("agrees with the model on {} % of {}", rounded(self.percent(), 1), self.basis(which))
    }
}
