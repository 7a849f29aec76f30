//! The search for an input on which two translators differ: all the short ones, and then given, random and pumped ones.

use std::collections::HashSet;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::evidence::{Evidence, Reach};
use super::guide::Guide;
use super::oracle::Subject;
use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::{Difference, StateId, Transducer};
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Strings, Symbol};

/// The inputs translated at a time, unless a program takes more, so that a difference ends the search soon.
const BATCH: usize = 512;
/// At least one query in so many is kept for inputs that are too long to try them all.
const LONG_ONE_IN: usize = 10;
/// Of those, one in so many is pumped, and the others are random.
const PUMPED_ONE_IN: usize = 3;
/// The most inputs that are drawn before they are tried, which bounds the memory.
const DRAWN_AT_ONCE: usize = 50_000;
/// Random inputs are at most so many symbols longer than those that were all tried.
const BEYOND: usize = 40;
/// The lengths that loops are pumped to, in turn. Long ones are dear, and so are few.
const PUMPED_LENGTHS: [usize; 8] = [25, 50, 25, 100, 25, 50, 200, 400];
/// Where each length has only a few inputs, trying all of them ends here.
const MAX_LENGTH: usize = 200;

/// What a comparison is about, and how far it may search.
#[derive(Default)]
pub struct Scope<'a> {
    /// Accepts the inputs that can occur, unless any string can.
    pub possible: Option<Transducer>,
    /// Inputs to try before any drawn ones, each lot with its alphabet.
    pub given: Vec<(&'a Strings, &'a Alphabet)>,
    /// What either side was trained on.
    pub seen: Seen,
    pub min_length: usize,
    pub queries: usize,
}

/// A subject with the numbers that it has for the guides' symbols.
struct Side<'a> {
    subject: Subject<'a>,
    alphabets: Alphabets,
    symbols: Vec<Symbol>,
}

impl<'a> Side<'a> {
    fn new(subject: Subject<'a>, names: &Alphabet) -> Self {
        let mut alphabets = subject.alphabets();
        let shown = alphabets.source.with_features_shown();
        let symbols = names.names().iter().map(|name| shown.get(name).unwrap_or_else(|| alphabets.source.intern(name)));
        let symbols = symbols.collect();
        Self { subject, alphabets, symbols }
    }

    fn answers(&mut self, inputs: &[Vec<Symbol>]) -> Result<Vec<Option<Vec<String>>>, Fault> {
        let own = |input: &Vec<Symbol>| input.iter().map(|symbol| self.symbols[symbol.index()]).collect();
        let answers = self.subject.answers(&inputs.iter().map(own).collect::<Vec<_>>(), &mut self.alphabets)?;
        Ok(answers.iter().map(|answer| answer.as_ref().map(|it| self.alphabets.target.names_of(it))).collect())
    }
}

pub struct Search<'a, 'b> {
    sides: [Side<'a>; 2],
    /// The first accepts every input to be tried. Drawn inputs come from each in turn.
    guides: &'b [Guide],
    scope: &'b Scope<'b>,
    reach: Reach,
    answered: usize,
    onlooker: &'b mut dyn FnMut(usize),
}

impl<'a, 'b> Search<'a, 'b> {
    /// `reach` says what is known before any input is tried.
    pub fn new(
        subjects: [Subject<'a>; 2],
        guides: &'b [Guide],
        scope: &'b Scope<'b>,
        reach: Reach,
        onlooker: &'b mut dyn FnMut(usize),
    ) -> Self {
        let sides = subjects.map(|subject| Side::new(subject, &guides[0].machine.alphabets.source));
        Self { sides, guides, scope, reach, answered: 0, onlooker }
    }

    pub fn run(mut self) -> Result<Evidence, Fault> {
        let difference = match self.all_short_inputs()? {
            Some(difference) => Some(difference),
            None => self.longer_inputs()?,
        };
        Ok(match difference {
            Some(difference) => Evidence::Refuted(difference, Some(self.reach)),
            None if self.reach.inputs() == 0 => {
                return Err(Fault::new("no input could be tried")
                    .help("raise --queries or lower --min-length, and see that the machine accepts something"));
            }
            None => Evidence::Tested(self.reach),
        })
    }

    fn guide(&self) -> &'b Transducer {
        &self.guides[0].machine
    }

    /// Shortest first, for as long as the queries allow a whole length.
    fn all_short_inputs(&mut self) -> Result<Option<Difference>, Fault> {
        let guide = self.guide();
        let Scope { min_length, queries, .. } = *self.scope;
        let mut level = vec![(Vec::new(), StateId::START)];
        while self.reach.complete_below <= MAX_LENGTH {
            if self.reach.complete_below >= min_length {
                let accepted = level.iter().filter(|(_, state)| guide.state(*state).final_output.is_some());
                let inputs: Vec<_> = accepted.map(|(input, _)| input.clone()).collect();
                if let Some((_, difference)) = self.first_difference(&inputs)? {
                    return Ok(Some(difference));
                }
                self.reach.tried += inputs.len();
                self.count_unseen(&inputs);
            }
            self.reach.complete_below += 1;
            let next: usize = level.iter().map(|(_, state)| guide.state(*state).edges.len()).sum();
            if next == 0 || self.reach.tried + next > queries - queries / LONG_ONE_IN {
                break;
            }
            let longer = |(input, state): &(Vec<Symbol>, StateId)| -> Vec<_> {
                guide.state(*state).edges.iter().map(|edge| ([&input[..], &[edge.read]].concat(), edge.to)).collect()
            };
            level = level.iter().flat_map(longer).collect();
        }
        Ok(None)
    }

    /// The given inputs, and with the rest of the queries random and pumped ones.
    fn longer_inputs(&mut self) -> Result<Option<Difference>, Fault> {
        let (guide, guides, scope) = (self.guide(), self.guides, self.scope);
        let shortest = self.reach.complete_below.max(scope.min_length);
        let left = scope.queries - self.reach.tried;
        let (mut hashes, hasher) = (HashSet::new(), FixedState::default());
        let mut is_new = |input: &Vec<Symbol>| input.len() >= shortest && hashes.insert(hasher.hash_one(input));

        let given =
            scope.given.iter().flat_map(|&(inputs, alphabet)| renumbered(inputs, alphabet, &guide.alphabets.source));
        let mut given = given.filter(|input| guide.translate(input).is_ok()).filter(&mut is_new);
        let mut inputs: Vec<_> = given.by_ref().take(left - left / PUMPED_ONE_IN).collect();
        (self.reach.given, self.reach.given_left) = (inputs.len(), given.count());

        let mut random = Random::new(0, "longer inputs");
        let mut turns = (0..left - self.reach.given).zip(guides.iter().cycle()).peekable();
        while !inputs.is_empty() || turns.peek().is_some() {
            for (turn, guide) in turns.by_ref().take(DRAWN_AT_ONCE) {
                let (input, count) = if turn % PUMPED_ONE_IN == PUMPED_ONE_IN - 1 {
                    let length = PUMPED_LENGTHS[turn / PUMPED_ONE_IN % PUMPED_LENGTHS.len()] + scope.min_length;
                    (guide.pumped(length, &mut random), &mut self.reach.pumped)
                } else {
                    (guide.random(shortest + turn % BEYOND, &mut random), &mut self.reach.random)
                };
                inputs.extend(input.filter(&mut is_new).inspect(|_| *count += 1));
            }
            // Short inputs are cheap to translate, and easy to read.
            inputs.sort_by_key(Vec::len);
            self.reach.longest = self.reach.longest.max(inputs.last().map_or(0, Vec::len));
            self.count_unseen(&inputs);
            if let Some((place, difference)) = self.first_difference(&inputs)? {
                return self.shortened(inputs.swap_remove(place), difference, shortest).map(Some);
            }
            inputs.clear();
        }
        Ok(None)
    }

    /// Cuts symbols off either end of the input for as long as a difference is left.
    fn shortened(&mut self, input: Vec<Symbol>, difference: Difference, shortest: usize) -> Result<Difference, Fault> {
        let ends = (shortest..input.len()).flat_map(|length| [&input[..length], &input[input.len() - length..]]);
        let parts: Vec<_> = ends.filter(|part| self.guide().translate(part).is_ok()).map(<[Symbol]>::to_vec).collect();
        match self.first_difference(&parts)? {
            Some((place, difference)) => self.shortened(parts[place].clone(), difference, shortest),
            None => Ok(difference),
        }
    }

    fn count_unseen(&mut self, inputs: &[Vec<Symbol>]) {
        let is_unseen = self.scope.seen.lacks(&self.guide().alphabets.source);
        self.reach.unseen += inputs.iter().filter(|input| is_unseen(input)).count();
    }

    /// With its place among the inputs.
    fn first_difference(&mut self, inputs: &[Vec<Symbol>]) -> Result<Option<(usize, Difference)>, Fault> {
        let mut done = 0;
        while done < inputs.len() {
            let batch = self.sides.iter().map(|side| side.subject.batch()).fold(BATCH, usize::max);
            let batch = &inputs[done..inputs.len().min(done + batch)];
            let [first, second] = [self.sides[0].answers(batch)?, self.sides[1].answers(batch)?];
            if let Some(place) = (0..batch.len()).find(|&place| first[place] != second[place]) {
                let input = self.guide().alphabets.source.names_of(&batch[place]);
                let outputs = [first[place].clone(), second[place].clone()];
                return Ok(Some((done + place, Difference { input, outputs })));
            }
            done += batch.len();
            self.answered += batch.len();
            (self.onlooker)(self.answered);
        }
        Ok(None)
    }
}

/// Those of the inputs that can be spelled in `names`, which has features as they are shown.
fn renumbered<'a>(
    inputs: &'a Strings,
    alphabet: &Alphabet,
    names: &Alphabet,
) -> impl Iterator<Item = Vec<Symbol>> + use<'a> {
    let symbols: Vec<_> = alphabet.with_features_shown().names().iter().map(|name| names.get(name)).collect();
    inputs.iter().filter_map(move |input| input.iter().map(|symbol| symbols[symbol.index()]).collect())
}
