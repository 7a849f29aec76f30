//! A machine as rewrite rules with contexts, as phonologists write them: `b d g → p t k / _ #`.
//!
//! A machine may write early or late, and may do anything on inputs that never occur, so the rules
//! are read off its translations and not off its edges. Each translation is aligned with its input.
//! Each change of a letter then gets the simplest contexts that hold only where it happens.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::pieces::pieces;
use super::sketch::unlike_any_symbol;
use crate::eval::Namesakes;
use crate::fst::Transducer;
use crate::symbol::{Alphabets, Strings, Symbol};
use crate::text::{rounded, thousands};

/// The letters on each side that a context can look at.
const REACH: usize = 2;
/// The places in a [`Window`] that a context looks at, simplest first.
const TEMPLATES: [&[usize]; 9] = [&[], &[2], &[1], &[1, 2], &[2, 3], &[0, 1], &[1, 2, 3], &[0, 1, 2], &[0, 1, 2, 3]];
/// More rules than this explain nothing.
const MAX_RULES: usize = 60;
/// Inputs are taken until they have so many letters.
const MAX_LETTERS: usize = 100_000;

/// A letter, or with `None` the edge of the word.
type Neighbour = Option<Symbol>;
/// The neighbours of a letter, from left to right.
type Window = [Neighbour; 2 * REACH];

/// For each place of a window that matters, what may stand there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Context(Vec<(usize, BTreeSet<Neighbour>)>);

impl Context {
    fn holds(&self, window: &Window) -> bool {
        self.0.iter().all(|(place, allowed)| allowed.contains(&window[*place]))
    }

    fn size(&self) -> usize {
        self.0.iter().map(|(_, allowed)| allowed.len()).sum()
    }

    /// Takes in one window after another, unless that would let in one of the `others`.
    fn grown(template: &[usize], windows: &[(Window, usize)], others: &BTreeSet<Window>) -> Option<Self> {
        let seen =
            |window: &Window| Window::from(std::array::from_fn(|at| window[at].filter(|_| template.contains(&at))));
        let others: BTreeSet<Window> = others.iter().map(seen).collect();
        let mut context: Option<Self> = None;
        for (window, _) in windows {
            if others.contains(&seen(window)) || context.as_ref().is_some_and(|context| context.holds(window)) {
                continue;
            }
            let none = || Self(template.iter().map(|&place| (place, BTreeSet::new())).collect());
            let mut wider = context.clone().unwrap_or_else(none);
            for (place, allowed) in &mut wider.0 {
                allowed.insert(window[*place]);
            }
            if !others.iter().any(|other| wider.holds(other)) {
                context = Some(wider);
            }
        }
        context
    }
}

struct Rule {
    letter: Symbol,
    becomes: Vec<Symbol>,
    context: Context,
}

/// Rules that all apply at once, to the input as it was. A letter that none applies to is copied.
pub struct Rules {
    /// Those with the same context share a line.
    pub lines: Vec<String>,
    /// On how many inputs they give the machine's output, and out of how many that it accepts.
    pub reproduced: usize,
    pub inputs: usize,
}

impl Rules {
    /// What the machine does to inputs like these.
    pub fn of(machine: &Transducer, inputs: &Strings) -> Self {
        let namesakes = Namesakes::new(&machine.alphabets);
        let mut pairs = Vec::new();
        let mut letters = 0;
        for input in inputs.iter() {
            pairs.extend(machine.translate(input).ok().map(|output| (input, output)));
            letters += input.len();
            if letters > MAX_LETTERS {
                break;
            }
        }
        let rules = induce(machine, &pairs, &namesakes);
        let reproduced = pairs.iter().filter(|(input, output)| apply(&rules, input, &namesakes) == *output).count();
        Self { lines: lines(&rules, &machine.alphabets), reproduced, inputs: pairs.len() }
    }

    /// The lines if they are few and miss nothing, and so worth showing unasked; otherwise none.
    pub fn if_telling(self) -> Vec<String> {
        if self.lines.len() <= 8 && self.reproduced == self.inputs { self.lines } else { Vec::new() }
    }

    pub fn verdict(&self) -> String {
        let share = rounded(100.0 * self.reproduced as f64 / self.inputs.max(1) as f64, 1);
        format!(
            "With every other letter copied, these rules give the machine's output on {share} % of {} inputs.",
            thousands(self.inputs)
        )
    }
}

fn window(input: &[Symbol], place: usize) -> Window {
    let at = |offset: isize| input.get(place.checked_add_signed(offset)?).copied();
    [at(-2), at(-1), at(1), at(2)]
}

/// The commonest changes first.
fn induce(machine: &Transducer, pairs: &[(&[Symbol], Vec<Symbol>)], namesakes: &Namesakes) -> Vec<Rule> {
    let mut fates: BTreeMap<(Symbol, &[Symbol]), BTreeMap<Window, usize>> = BTreeMap::new();
    for ((input, _), pieces) in pairs.iter().zip(pieces(machine, pairs, namesakes)) {
        for (place, piece) in pieces.into_iter().enumerate() {
            *fates.entry((input[place], piece)).or_default().entry(window(input, place)).or_default() += 1;
        }
    }
    let is_copy = |letter: Symbol, becomes: &[Symbol]| namesakes.of(letter).is_some_and(|same| becomes == [same]);
    let mut changes: Vec<_> = fates.iter().filter(|((letter, becomes), _)| !is_copy(*letter, becomes)).collect();
    changes.sort_by_key(|(_, windows)| Reverse(windows.values().sum::<usize>()));

    let mut rules: Vec<Rule> = Vec::new();
    for (&(letter, becomes), windows) in changes.into_iter().take(MAX_RULES) {
        let rivals = fates.iter().filter(|(fate, _)| fate.0 == letter && fate.1 != becomes);
        let others: BTreeSet<Window> = rivals.flat_map(|(_, windows)| windows.keys().copied()).collect();
        let mut left: Vec<(Window, usize)> = windows.iter().map(|(&window, &count)| (window, count)).collect();
        left.sort_by_key(|&(_, count)| Reverse(count));
        while rules.len() < MAX_RULES {
            let covered =
                |context: &Context| left.iter().filter(|it| context.holds(&it.0)).map(|it| it.1).sum::<usize>();
            let contexts = TEMPLATES.iter().filter_map(|template| Context::grown(template, &left, &others));
            let Some(context) = contexts.min_by_key(|it| (Reverse(covered(it)), it.size())) else { break };
            left.retain(|(window, _)| !context.holds(window));
            rules.push(Rule { letter, becomes: becomes.to_vec(), context });
        }
    }
    rules
}

fn apply(rules: &[Rule], input: &[Symbol], namesakes: &Namesakes) -> Vec<Symbol> {
    let mut output = Vec::new();
    for (place, &letter) in input.iter().enumerate() {
        match rules.iter().find(|rule| rule.letter == letter && rule.context.holds(&window(input, place))) {
            Some(rule) => output.extend(&rule.becomes),
            None => output.extend(namesakes.of(letter)),
        }
    }
    output
}

fn lines(rules: &[Rule], alphabets: &Alphabets) -> Vec<String> {
    // Letters line up with what they become only if that is one letter or none.
    let shares_line = |a: &Rule, b: &Rule| a.context == b.context && a.becomes.len() < 2 && b.becomes.len() < 2;
    let mut groups: Vec<Vec<&Rule>> = Vec::new();
    for rule in rules {
        match groups.iter_mut().find(|group| shares_line(group[0], rule)) {
            Some(group) => group.push(rule),
            None => groups.push(vec![rule]),
        }
    }
    let outcome =
        |rule: &&Rule| if rule.becomes.is_empty() { "ε".to_owned() } else { alphabets.target.spell(&rule.becomes) };
    let line = |mut group: Vec<&Rule>| {
        group.sort_by_key(|rule| alphabets.source.name(rule.letter));
        let letters = alphabets.source.spell(&group.iter().map(|rule| rule.letter).collect::<Vec<_>>());
        let outcomes = group.iter().map(outcome).collect::<Vec<_>>().join(" ");
        format!("{letters} → {outcomes}{}", environment(&group[0].context, alphabets))
    };
    groups.into_iter().map(line).collect()
}

/// ` / {a e} _ #`, or nothing for a rule that always applies.
fn environment(context: &Context, alphabets: &Alphabets) -> String {
    if context.0.is_empty() {
        return String::new();
    }
    let edge = unlike_any_symbol("#", alphabets);
    let mut words = Vec::new();
    for (_, allowed) in &context.0 {
        let names: Vec<_> = allowed.iter().map(|it| it.map_or(edge.clone(), |it| alphabets.source.shown(it))).collect();
        words.push(if names.len() == 1 { names.concat() } else { format!("{{{}}}", names.join(" ")) });
    }
    words.insert(context.0.iter().filter(|(place, _)| *place < REACH).count(), unlike_any_symbol("_", alphabets));
    format!(" / {}", words.join(" "))
}
