//! A machine as rewrite rules with contexts, as phonologists write them: `b d g → p t k / _ #`.
//!
//! A machine may write early or late, and may do anything on inputs that never occur, so the rules
//! are read off its translations and not off its edges. Each translation is aligned with its input.
//! Each change of a letter then gets the simplest contexts that hold only where it happens.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::context::{Context, Window, window};
use super::pieces::{Sample, Slot, pieces};
use super::sketch::unlike_any_symbol;
use crate::eval::Namesakes;
use crate::fst::Transducer;
use crate::symbol::{Alphabet, Alphabets, Strings, Symbol};
use crate::text::{counted, rounded, thousands};

/// More rules than this explain nothing.
const MAX_RULES: usize = 60;
/// So many lines can stand under a drawing.
const FEW_LINES: usize = 8;
/// Inputs are taken until they have so many letters.
const MAX_LETTERS: usize = 100_000;
/// The most times that rules are made, and tried on inputs near their examples.
const PROBINGS: usize = 4;
/// How many other inputs a rule is tried beside.
const SURROUNDINGS: usize = 20;
/// There it may fail one time in so many.
const EXCEPTION_ONE_IN: usize = 10;

/// The inputs that rules are read off.
#[derive(Clone, Copy)]
pub enum Grounds<'a> {
    /// The rules say what the machine does to inputs like these.
    Typical(&'a Strings),
    /// They say what it does to any input. Random ones seldom hold a rare change beside every letter, so each rule is
    /// also tried on all that is one letter away from its shortest example, and in other surroundings.
    Random(&'a Strings),
}

struct Rule {
    slot: Slot,
    becomes: Vec<Symbol>,
    context: Context,
}

impl Rule {
    fn applies(&self, slots: &[Slot], place: usize) -> bool {
        self.slot == slots[place] && self.context.holds(&window(slots, place))
    }

    fn applies_in(&self, slots: &[Slot]) -> bool {
        (0..slots.len()).any(|place| self.applies(slots, place))
    }

    fn shortest_example<'a>(&self, samples: &'a IndexSet<Sample>) -> Option<&'a [Symbol]> {
        samples.iter().filter(|it| self.applies_in(&it.slots)).map(|it| &it.input[..]).min_by_key(|input| input.len())
    }

    /// The least part of an example that it applies in: twice over, and before, after and between other inputs.
    fn transplants(&self, example: &[Symbol], samples: &IndexSet<Sample>) -> Vec<Vec<Symbol>> {
        let mut parts = (1..=example.len()).flat_map(|length| example.windows(length));
        let part = parts.find(|part| self.applies_in(&Slot::all(part))).unwrap_or(example);
        let others = samples.iter().take(SURROUNDINGS).map(|sample| &sample.input[..]);
        let beside = others.flat_map(|other| [[other, part, &[]], [&[], part, other], [other, part, other]]);
        beside.map(|parts| parts.concat()).chain([part.repeat(2)]).collect()
    }

    /// A change that depends on more than a context can say gets rules that fit its few examples, and fail on others.
    fn often_fails(&self, trials: &[(&Sample, Vec<&[Symbol]>)]) -> bool {
        let (mut uses, mut failures) = (0, 0);
        for (Sample { slots, .. }, pieces) in trials {
            for place in (0..slots.len()).filter(|&place| self.applies(slots, place)) {
                uses += 1;
                failures += usize::from(self.becomes != pieces[place]);
            }
        }
        failures * EXCEPTION_ONE_IN > uses
    }
}

/// Rules that all apply at once, to the input as it was. A letter that none applies to is copied.
pub struct Rules {
    /// Those with the same context share a line.
    pub lines: Vec<String>,
    /// On how many inputs they give the machine's output, and out of how many that it accepts.
    pub reproduced: usize,
    pub inputs: usize,
    /// The same two counts, of the inputs that it does not just copy.
    changed: [usize; 2],
    /// Whether the machine rejects any input, which rules cannot say.
    rejects_some: bool,
}

impl Rules {
    pub fn of(machine: &Transducer, grounds: Grounds<'_>) -> Self {
        Self::within(machine, grounds, MAX_RULES)
    }

    /// The lines if they are few and miss nothing, and so worth showing unasked; otherwise none.
    pub fn telling(machine: &Transducer, grounds: Grounds<'_>) -> Vec<String> {
        // Contexts that differ at first may come to be one.
        let rules = Self::within(machine, grounds, 2 * FEW_LINES);
        if rules.lines.len() <= FEW_LINES && rules.reproduced == rules.inputs { rules.lines } else { Vec::new() }
    }

    /// It gives up once the rules have more than so many contexts.
    fn within(machine: &Transducer, grounds: Grounds<'_>, max_contexts: usize) -> Self {
        let namesakes = Namesakes::new(&machine.alphabets);
        let (Grounds::Typical(inputs) | Grounds::Random(inputs)) = grounds;
        let is_general = matches!(grounds, Grounds::Random(_));
        let inputs = is_general.then(Vec::new).into_iter().chain(inputs.iter().map(<[Symbol]>::to_vec));
        let mut samples = translated(machine, inputs);
        let (mut rules, mut transplants) = (Vec::new(), BTreeSet::new());
        for _ in 0..PROBINGS {
            rules = induce(machine, &samples, max_contexts, &namesakes);
            if !is_general || contexts(&rules) > max_contexts {
                return Self::new(&rules, &samples, machine);
            }
            let examples =
                Vec::from_iter(rules.iter().filter_map(|rule| Some((rule, rule.shortest_example(&samples)?))));
            transplants = BTreeSet::from_iter(examples.iter().flat_map(|(rule, it)| rule.transplants(it, &samples)));
            let variants = examples.iter().flat_map(|(_, it)| variants(it, machine.alphabets.source.len()));
            let near = translated(machine, transplants.iter().cloned().chain(variants));
            let holds = near.iter().all(|sample| reproduces(&rules, sample, &namesakes));
            samples.extend(near);
            if holds {
                return Self::new(&rules, &samples, machine);
            }
            if rules.len() == MAX_RULES {
                break;
            }
        }
        let aligned = samples.iter().zip(pieces(machine, &samples, &namesakes));
        let trials: Vec<_> = aligned.filter(|(sample, _)| transplants.contains(&sample.input)).collect();
        rules.retain(|rule| !rule.often_fails(&trials));
        Self::new(&rules, &samples, machine)
    }

    fn new(rules: &[Rule], samples: &IndexSet<Sample>, machine: &Transducer) -> Self {
        let namesakes = Namesakes::new(&machine.alphabets);
        let is_right = |sample: &&Sample| reproduces(rules, sample, &namesakes);
        let changed = samples.iter().filter(|sample| !reproduces(&[], sample, &namesakes));
        Self {
            lines: lines(rules, &machine.alphabets),
            reproduced: samples.iter().filter(is_right).count(),
            inputs: samples.len(),
            changed: [changed.clone().filter(is_right).count(), changed.count()],
            rejects_some: !machine.minimised().accepts_all(),
        }
    }

    pub fn verdict(&self) -> String {
        if self.inputs == 0 {
            return "The machine accepts none of the inputs, so there are no rules.".to_owned();
        }
        let share = |part: usize, whole: usize| rounded(100.0 * part as f64 / whole as f64, 1);
        let mut verdict = format!(
            "With every other letter copied, these rules give the machine's output on {} % of {}",
            share(self.reproduced, self.inputs),
            counted(self.inputs, "input")
        );
        if self.rejects_some {
            verdict += " that it accepts";
        }
        // Where changes are rare, copying alone is mostly right.
        if let [right, changed] = self.changed
            && right < changed
            && changed < self.inputs
        {
            verdict += &format!(", and on {} % of the {} that it changes", share(right, changed), thousands(changed));
        }
        verdict + "."
    }
}

/// The distinct inputs that the machine accepts, from the first, until they have enough letters.
fn translated(machine: &Transducer, inputs: impl Iterator<Item = Vec<Symbol>>) -> IndexSet<Sample> {
    let mut letters = 0;
    let inputs = inputs.take_while(|input| {
        letters += input.len();
        letters - input.len() <= MAX_LETTERS
    });
    inputs
        .filter_map(|input| Some(Sample { output: machine.translate(&input).ok()?, slots: Slot::all(&input), input }))
        .collect()
}

/// The input with one letter replaced, with one added at an end, or with an end cut off.
fn variants(input: &[Symbol], symbols: usize) -> impl Iterator<Item = Vec<Symbol>> {
    let places = (0..input.len()).map(|place| (place, place + 1)).chain([(0, 0), (input.len(), input.len())]);
    let with = move |(start, end): (usize, usize)| {
        (0..symbols).map(move |letter| [&input[..start], &[Symbol::from_index(letter)], &input[end..]].concat())
    };
    places.flat_map(with).chain((1..input.len()).flat_map(|cut| [input[..cut].to_vec(), input[cut..].to_vec()]))
}

/// The commonest changes first.
fn induce(machine: &Transducer, samples: &IndexSet<Sample>, max_contexts: usize, namesakes: &Namesakes) -> Vec<Rule> {
    let mut fates: BTreeMap<(Slot, &[Symbol]), BTreeMap<Window, usize>> = BTreeMap::new();
    for (Sample { slots, .. }, pieces) in samples.iter().zip(pieces(machine, samples, namesakes)) {
        for (place, piece) in pieces.into_iter().enumerate() {
            *fates.entry((slots[place], piece)).or_default().entry(window(slots, place)).or_default() += 1;
        }
    }
    let mut changes: Vec<_> = fates.iter().filter(|((slot, becomes), _)| !slot.is_kept(becomes, namesakes)).collect();
    changes.sort_by_key(|(_, windows)| Reverse(windows.values().sum::<usize>()));

    let has_room = |rules: &[Rule]| rules.len() < MAX_RULES && contexts(rules) <= max_contexts;
    let mut rules: Vec<Rule> = Vec::new();
    for (&(slot, becomes), windows) in changes.into_iter().take(MAX_RULES) {
        if !has_room(&rules) {
            break;
        }
        let rivals = fates.iter().filter(|(fate, _)| fate.0 == slot && fate.1 != becomes);
        let others: BTreeSet<Window> = rivals.flat_map(|(_, windows)| windows.keys().copied()).collect();
        let mut left: Vec<(Window, usize)> = windows.iter().map(|(&window, &count)| (window, count)).collect();
        left.sort_by_key(|&(_, count)| Reverse(count));
        while has_room(&rules) {
            let Some(context) = Context::best(&left, &others) else { break };
            left.retain(|(window, _)| !context.holds(window));
            rules.push(Rule { slot, becomes: becomes.to_vec(), context });
        }
    }
    rules
}

fn contexts(rules: &[Rule]) -> usize {
    BTreeSet::from_iter(rules.iter().map(|rule| &rule.context)).len()
}

fn reproduces(rules: &[Rule], sample: &Sample, namesakes: &Namesakes) -> bool {
    let Sample { slots, output, .. } = sample;
    let rest = (0..slots.len()).try_fold(&output[..], |rest, place| {
        match (rules.iter().find(|rule| rule.applies(slots, place)), slots[place].letter()) {
            (Some(rule), _) => rest.strip_prefix(&rule.becomes[..]),
            (None, Some(letter)) => rest.strip_prefix(&[namesakes.of(letter)?]),
            (None, None) => Some(rest),
        }
    });
    rest.is_some_and(<[Symbol]>::is_empty)
}

fn lines(rules: &[Rule], alphabets: &Alphabets) -> Vec<String> {
    // Letters line up with what they become only if that is one letter or none.
    let lines_up = |rule: &Rule| rule.slot.letter().is_some() && rule.becomes.len() < 2;
    let shares_line = |a: &Rule, b: &Rule| a.context == b.context && lines_up(a) && lines_up(b);
    let mut groups: Vec<Vec<&Rule>> = Vec::new();
    for rule in rules {
        match groups.iter_mut().find(|group| shares_line(group[0], rule)) {
            Some(group) => group.push(rule),
            None => groups.push(vec![rule]),
        }
    }
    let spelled = |string: &[Symbol], alphabet: &Alphabet| {
        if string.is_empty() { unlike_any_symbol("ε", alphabets) } else { alphabet.spell(string) }
    };
    let line = |mut group: Vec<&Rule>| {
        group.sort_by_key(|rule| rule.slot.letter().map(|letter| alphabets.source.name(letter)));
        let letters: Vec<_> = group.iter().filter_map(|rule| rule.slot.letter()).collect();
        let outcomes: Vec<_> = group.iter().map(|rule| spelled(&rule.becomes, &alphabets.target)).collect();
        let Rule { slot, context, .. } = group[0];
        format!(
            "{} → {}{}",
            spelled(&letters, &alphabets.source),
            outcomes.join(" "),
            context.environment(*slot, alphabets)
        )
    };
    groups.into_iter().map(line).collect()
}
