//! Whether two translators are equivalent. Between machines that is decided, a DTRNN may be proved to be a machine,
//! and anything else is searched for a difference.

use std::collections::BTreeSet;

use super::evidence::{Evidence, ProofAttempt, Reach};
use super::guide::Guide;
use super::oracle::Subject;
use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::{Difference, Edge, State, StateId, Transducer, shortest_difference};
use crate::learn::{Model, Proof};
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Symbol};

/// The inputs translated at a time, unless a program takes more, so that a difference ends the search soon.
const BATCH: usize = 512;
/// At least one query in so many is kept for inputs that are too long to try them all.
const LONG_ONE_IN: usize = 10;
/// Of those, one in so many is pumped, and the others are random.
const PUMPED_ONE_IN: usize = 3;
/// Random inputs are at most so many symbols longer than those that were all tried.
const BEYOND: usize = 40;
/// The lengths that loops are pumped to, in turn. Long ones are dear, and so are few.
const PUMPED_LENGTHS: [usize; 8] = [25, 50, 25, 100, 25, 50, 200, 400];
/// Where each length has only a few inputs, trying all of them ends here.
const MAX_LENGTH: usize = 200;
/// The queries of [`verify`], which every run of a DTRNN may have to pay for.
const VERIFYING_QUERIES: usize = 20_000;

/// What a comparison is about, and how far it may search.
#[derive(Default)]
pub struct Scope {
    /// Accepts the inputs that can occur, unless any string can.
    pub possible: Option<Transducer>,
    /// Inputs to try before any drawn ones, by their symbols' names as they are shown.
    pub given: Vec<Vec<String>>,
    /// What either side was trained on, in the same names.
    pub seen: Seen,
    pub min_length: usize,
    pub queries: usize,
}

/// Whether a net is the machine that stands for it; `None` for a kind that has no proofs.
pub fn verify(net: &dyn Model, machine: &Transducer) -> Option<Evidence> {
    let machine = machine.clone().with_features_shown();
    let scope = Scope { queries: VERIFYING_QUERIES, ..Scope::default() };
    let (reference, proof) = (&machine, prove(net, &machine));
    match proof {
        ProofAttempt::NotTried => None,
        _ if proof.is_whole(reference, net) => Some(Evidence::Proved),
        _ => Search::new(
            [Subject::Model(net), Subject::Model(reference)],
            &[Guide::new(reference)],
            &scope,
            proof,
            &mut |_| {},
        )
        .run()
        .ok(),
    }
}

/// Against a machine, a net is tried only on the inputs that the machine accepts, since a net rejects next to nothing.
/// The onlooker is told how many inputs have been tried.
pub fn compare(
    subjects: [Subject<'_>; 2],
    mut scope: Scope,
    onlooker: &mut dyn FnMut(usize),
) -> Result<Evidence, Fault> {
    let machines = subjects.each_ref().map(|subject| subject.machine().map(Transducer::with_features_shown));
    if let [Some(first), Some(second)] = &machines {
        return Ok(decide([first, second], scope.possible.as_ref()));
    }
    let models = subjects.each_ref().map(Subject::model);
    let inside = models.map(|model| Some(model?.machine().ok()?.with_features_shown()));
    if let [Some(first), Some(second)] = &inside {
        scope.given.extend(shortest_difference(first, second).map(|difference| difference.input));
    }
    let names = subjects.each_ref().map(|subject| subject.alphabets().source.with_features_shown().names().to_vec());
    let mut domain = long_enough(names.concat().into(), scope.min_length);
    if let Some(possible) = &scope.possible {
        domain = domain.restricted_to(possible);
    }

    // A net that is proved to be the machine in its states can be the other's reference, as a machine can.
    let machine_side = (0..2).find(|&side| machines[side].is_some());
    let is_its_machine = |&side: &usize| {
        models[side].zip(inside[side].as_ref()).is_some_and(|(net, own)| prove(net, own).is_whole(own, net))
    };
    let mut proof = ProofAttempt::NotTried;
    if let Some(side) = machine_side.or_else(|| (0..2).find(is_its_machine))
        && let Some((reference, net)) = inside[side].as_ref().zip(models[1 - side])
    {
        proof = prove(net, reference);
        if proof.is_whole(reference, net) {
            return Ok(Evidence::Proved);
        }
        if proof == ProofAttempt::Failed {
            proof = prove(net, &reference.restricted_to(&domain));
        }
        // What a net rejects, as for a symbol that it lacks, is a difference from another net.
        if machine_side.is_none() && proof == ProofAttempt::OnAccepted {
            proof = ProofAttempt::Failed;
        }
    } else if models
        .iter()
        .flatten()
        .zip(inside.iter().flatten())
        .any(|(net, own)| prove(*net, own) == ProofAttempt::Failed)
    {
        proof = ProofAttempt::Failed;
    }

    let any = scope.possible.clone().unwrap_or_else(|| Transducer::accepting_all(domain.alphabets.source.clone()));
    let can_reject = subjects.iter().any(Subject::can_reject);
    let mut guides = match machines.iter().flatten().next() {
        None => vec![any],
        Some(machine) if can_reject => vec![completed(machine, &any), machine.restricted_to(&any)],
        Some(machine) => vec![machine.restricted_to(&any)],
    };
    let alphabets = Alphabets { source: domain.alphabets.source, ..Alphabets::default() };
    let guides: Vec<_> = guides.drain(..).map(|guide| Guide::new(&guide.over(alphabets.clone()))).collect();
    Search::new(subjects, &guides, &scope, proof, onlooker).run()
}

/// Two machines that differ only on inputs that cannot occur are not equivalent, and yet there is no difference to show.
fn decide(machines: [&Transducer; 2], possible: Option<&Transducer>) -> Evidence {
    let whole = Evidence::of_machines(machines[0], machines[1]);
    let Some(possible) = possible.filter(|_| whole != Evidence::Proved) else { return whole };
    match Evidence::of_machines(&machines[0].restricted_to(possible), &machines[1].restricted_to(possible)) {
        Evidence::Proved => Evidence::Tested(Reach { proof: ProofAttempt::OnAccepted, ..Reach::default() }),
        refuted => refuted,
    }
}

/// The machine's features are named as they are shown.
pub fn prove(net: &dyn Model, machine: &Transducer) -> ProofAttempt {
    let Alphabets { source, target } = net.alphabets();
    let shown = Alphabets { source: source.with_features_shown(), target: target.clone() };
    match net.prove(&machine.minimised().over(shown)) {
        Proof::NotTried => ProofAttempt::NotTried,
        Proof::Failed => ProofAttempt::Failed,
        Proof::Closed(_) => ProofAttempt::OnAccepted,
    }
}

impl ProofAttempt {
    /// Whether this proof is about every input that the net accepts.
    pub(super) fn is_whole(self, machine: &Transducer, net: &dyn Model) -> bool {
        let source = net.alphabets().source.with_features_shown();
        let machine = machine.minimised();
        let symbols = machine.states.iter().flat_map(|state| &state.edges).map(|edge| edge.read);
        let reads = symbols.collect::<BTreeSet<_>>().len();
        let is_full = |state: &State| state.final_output.is_some() && state.edges.len() == source.len();
        self == Self::OnAccepted && reads == source.len() && machine.states.iter().all(is_full)
    }
}

/// Accepts the strings of at least so many symbols.
fn long_enough(source: Alphabet, length: usize) -> Transducer {
    let mut machine = Transducer::accepting_all(source);
    let looping = machine.states[0].clone();
    let state = |read: usize| {
        let to = StateId::from_index(length.min(read + 1));
        let edges = looping.edges.iter().map(|edge| Edge { to, ..edge.clone() }).collect();
        State { edges, final_output: (read == length).then(Vec::new), ..State::default() }
    };
    machine.states = (0..=length).map(state).collect();
    machine
}

/// Accepts what `any` does, and keeps the machine's states apart, so that a guide can go to each.
fn completed(machine: &Transducer, any: &Transducer) -> Transducer {
    let mut machine =
        machine.minimised().over(Alphabets { source: any.alphabets.source.clone(), ..Alphabets::default() });
    let sink = StateId::from_index(machine.states.len());
    machine.states.push(State::default());
    let mark = machine.alphabets.target.intern("rejected");
    let symbols = machine.alphabets.source.len();
    for state in &mut machine.states {
        let edge = |read| state.edge(read).cloned().unwrap_or(Edge { read, write: vec![mark], to: sink });
        state.edges = (0..symbols).map(Symbol::from_index).map(edge).collect();
        state.final_output.get_or_insert(vec![mark]);
    }
    machine.restricted_to(any)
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

struct Search<'a, 'b> {
    sides: [Side<'a>; 2],
    /// The first accepts every input to be tried. Drawn inputs come from each in turn.
    guides: &'b [Guide],
    scope: &'b Scope,
    reach: Reach,
    answered: usize,
    onlooker: &'b mut dyn FnMut(usize),
}

impl<'a, 'b> Search<'a, 'b> {
    fn new(
        subjects: [Subject<'a>; 2],
        guides: &'b [Guide],
        scope: &'b Scope,
        proof: ProofAttempt,
        onlooker: &'b mut dyn FnMut(usize),
    ) -> Self {
        let sides = subjects.map(|subject| Side::new(subject, &guides[0].machine.alphabets.source));
        Self { sides, guides, scope, reach: Reach { proof, ..Reach::default() }, answered: 0, onlooker }
    }

    fn run(mut self) -> Result<Evidence, Fault> {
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
        let room = queries - queries / LONG_ONE_IN - self.scope.given.len().min(queries / 2);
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
            if next == 0 || self.reach.tried + next > room {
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
        let shortest = self.reach.complete_below.max(self.scope.min_length);
        let guide = self.guide();
        let mut drawn = BTreeSet::new();
        let mut is_new = |input: &Vec<Symbol>| input.len() >= shortest && drawn.insert((input.len(), input.clone()));
        let left = self.scope.queries - self.reach.tried;

        let names = &guide.alphabets.source;
        let given = self.scope.given.iter().filter_map(|input| input.iter().map(|name| names.get(name)).collect());
        let accepted = given.filter(|input: &Vec<Symbol>| guide.translate(input).is_ok());
        self.reach.given = accepted.filter(&mut is_new).take(left - left / PUMPED_ONE_IN).count();
        let mut random = Random::new(0, "longer inputs");
        for (turn, guide) in (0..left - self.reach.given).zip(self.guides.iter().cycle()) {
            if turn % PUMPED_ONE_IN == PUMPED_ONE_IN - 1 {
                let length = PUMPED_LENGTHS[turn / PUMPED_ONE_IN % PUMPED_LENGTHS.len()] + self.scope.min_length;
                self.reach.pumped += usize::from(guide.pumped(length, &mut random).is_some_and(|it| is_new(&it)));
            } else {
                let input = guide.random(shortest + turn % BEYOND, &mut random);
                self.reach.random += usize::from(input.is_some_and(|it| is_new(&it)));
            }
        }

        let inputs: Vec<_> = drawn.into_iter().map(|(_, input)| input).collect();
        self.reach.longest = inputs.last().map_or(0, Vec::len);
        self.count_unseen(&inputs);
        let Some((place, difference)) = self.first_difference(&inputs)? else { return Ok(None) };
        self.shortened(inputs[place].clone(), difference, shortest).map(Some)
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
