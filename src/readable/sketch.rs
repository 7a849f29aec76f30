//! What a drawing of a machine says: its states, an arrow for each two that edges join, and the sets
//! of symbols that the arrows name.

use std::collections::{BTreeMap, BTreeSet};

use crate::eval::Namesakes;
use crate::fst::formats::DRAWING_MARK;
use crate::fst::{StateId, Transducer};
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::text::printable;

/// A set that takes more characters than this gets a name.
const MAX_SPELLED: usize = 13;
/// Fewer copies than this read better one by one.
const FEWEST_COPIES: usize = 3;
/// A set may be explained by how it differs from one of the first so many.
const MAX_BASES: usize = 30;

type Set = BTreeSet<Symbol>;

#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    /// In the machine's order.
    pub states: Vec<Node>,
    /// What is written before anything is read, if anything.
    pub initial: Option<String>,
    /// By the state that they leave, then by the one that they enter.
    pub arrows: Vec<Arrow>,
    /// A line for each named set: `S1 = {a e i o u}`.
    pub legend: Vec<String>,
    /// What each of those lines is about.
    named: Vec<NamedSet>,
}

#[derive(Clone, Debug, PartialEq)]
struct NamedSet {
    members: Set,
    /// The earlier set by which the legend explains it.
    base: Option<Set>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub is_final: bool,
    /// What it writes if the input ends there, if anything.
    pub ending: Option<String>,
}

impl Node {
    /// `3`, or with what it writes at the end `3 / t`.
    pub fn label(&self) -> String {
        self.ending.as_ref().map_or(self.name.clone(), |ending| format!("{} / {ending}", self.name))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arrow {
    pub from: StateId,
    pub to: StateId,
    /// One for each group of edges: `a / b c`, `{a b} / c`, `S1 copied`, `x ∈ S1 / d x`.
    pub lines: Vec<String>,
    /// For each line, the symbols that its edges read.
    pub reads: Vec<Set>,
}

/// What an edge writes, with `None` where that is the symbol read.
type Pattern = Vec<Option<Symbol>>;

impl Sketch {
    pub fn of(machine: &Transducer) -> Self {
        Self::with_slash(machine, " / ")
    }

    /// With its edges in fewer characters, for a terminal: `0/1 0`.
    pub fn compact(machine: &Transducer) -> Self {
        Self::with_slash(machine, "/")
    }

    /// The lines of the legend that these arrows need.
    pub fn legend_of<'a>(&'a self, arrows: impl Iterator<Item = &'a Arrow>) -> Vec<&'a str> {
        let mut needed: BTreeSet<&Set> = arrows.flat_map(|arrow| &arrow.reads).collect();
        let mut lines = Vec::new();
        for (set, line) in self.named.iter().zip(&self.legend).rev() {
            if needed.contains(&set.members) {
                needed.extend(&set.base);
                lines.insert(0, line.as_str());
            }
        }
        lines
    }

    fn with_slash(machine: &Transducer, slash: &'static str) -> Self {
        let target = &machine.alphabets.target;
        let written = |string: &[Symbol]| (!string.is_empty()).then(|| target.spell(string));
        let mut wording = Wording::new(&machine.alphabets, slash);
        let mut states = Vec::new();
        let mut arrows = Vec::new();
        for from in machine.state_ids() {
            let state = machine.state(from);
            let ending = state.final_output.as_deref().and_then(written);
            states.push(Node { name: machine.state_name(from), is_final: state.final_output.is_some(), ending });
            if let Some(edge) = &state.empty_edge {
                let lines = vec![format!("ε{slash}{}", wording.output(&edge.write))];
                arrows.push(Arrow { from, to: edge.to, lines, reads: vec![Set::new()] });
            }
            let mut groups: BTreeMap<StateId, BTreeMap<Pattern, Set>> = BTreeMap::new();
            for edge in &state.edges {
                let pattern = wording.pattern(edge.read, &edge.write);
                groups.entry(edge.to).or_default().entry(pattern).or_default().insert(edge.read);
            }
            for (to, groups) in groups {
                let (reads, lines) = wording.lines(groups).into_iter().unzip();
                arrows.push(Arrow { from, to, lines, reads });
            }
        }
        Self { states, initial: written(&machine.initial), arrows, legend: wording.legend, named: wording.named }
    }
}

struct Wording<'a> {
    alphabets: &'a Alphabets,
    namesakes: Namesakes,
    /// Stands for the symbol read.
    variable: String,
    names: BTreeMap<Set, String>,
    /// The named sets that the legend spells out.
    spelled: Vec<Set>,
    legend: Vec<String>,
    named: Vec<NamedSet>,
    /// Stands between what an edge reads and what it writes.
    slash: &'static str,
}

impl<'a> Wording<'a> {
    fn new(alphabets: &'a Alphabets, slash: &'static str) -> Self {
        Self {
            alphabets,
            namesakes: Namesakes::new(alphabets),
            variable: unlike_any_symbol(if alphabets.source.get("x").is_some() { "α" } else { "x" }, alphabets),
            names: BTreeMap::new(),
            spelled: Vec::new(),
            legend: Vec::new(),
            named: Vec::new(),
            slash,
        }
    }

    fn pattern(&self, read: Symbol, write: &[Symbol]) -> Pattern {
        let copy = write.iter().rposition(|&symbol| Some(symbol) == self.namesakes.of(read));
        write.iter().enumerate().map(|(place, &symbol)| (Some(place) != copy).then_some(symbol)).collect()
    }

    fn output(&self, write: &[Symbol]) -> String {
        if write.is_empty() { "ε".to_owned() } else { self.alphabets.target.spell(write) }
    }

    fn lines(&mut self, groups: BTreeMap<Pattern, Set>) -> BTreeMap<Set, String> {
        let mut lines = BTreeMap::new();
        // The edges that share no pattern of copying may still write the very same.
        let mut by_output: BTreeMap<Vec<Symbol>, Set> = BTreeMap::new();
        for (pattern, set) in groups {
            if pattern.contains(&None) && set.len() >= FEWEST_COPIES {
                lines.insert(set.clone(), self.copying(&pattern, &set));
                continue;
            }
            for read in set {
                let write = pattern.iter().filter_map(|symbol| symbol.or(self.namesakes.of(read))).collect();
                by_output.entry(write).or_default().insert(read);
            }
        }
        for (write, set) in by_output {
            lines.insert(set.clone(), [self.set(&set), self.output(&write)].join(self.slash));
        }
        lines
    }

    fn copying(&mut self, pattern: &Pattern, set: &Set) -> String {
        let set = self.set(set);
        if pattern.len() == 1 {
            return format!("{set} copied");
        }
        let word = |symbol: &Option<Symbol>| symbol.map_or(self.variable.clone(), |it| self.alphabets.target.shown(it));
        format!("{} ∈ {set}{}{}", self.variable, self.slash, pattern.iter().map(word).collect::<Vec<_>>().join(" "))
    }

    /// One symbol as itself, a few in braces, and more by a name that the legend explains.
    fn set(&mut self, set: &Set) -> String {
        let source = &self.alphabets.source;
        if let [only] = Vec::from_iter(set)[..] {
            return source.shown(*only);
        }
        let members = braced(set, source);
        if members.chars().count() <= MAX_SPELLED {
            return members;
        }
        if let Some(name) = self.names.get(set) {
            return name.clone();
        }
        let name = unlike_any_symbol(&format!("S{}", self.names.len() + 1), self.alphabets);
        let distance = |other: &&Set| set.symmetric_difference(other).count();
        let base = self.spelled.iter().take(MAX_BASES).min_by_key(distance).filter(|it| 3 * distance(it) < set.len());
        self.named.push(NamedSet { members: set.clone(), base: base.cloned() });
        match base {
            Some(other) => {
                let mut line = format!("{name} = {}", self.names[other]);
                for (word, part) in [("with", set - other), ("without", other - set)] {
                    line.extend((!part.is_empty()).then(|| format!(" {word} {}", braced(&part, source))));
                }
                self.legend.push(line);
            }
            None => {
                self.legend.push(format!("{name} = {members}"));
                self.spelled.push(set.clone());
            }
        }
        self.names.insert(set.clone(), name.clone());
        name
    }
}

fn braced(set: &Set, alphabet: &Alphabet) -> String {
    format!("{{{}}}", alphabet.spell(&Vec::from_iter(set.iter().copied())))
}

/// The name, with as many primes as it takes.
pub(super) fn unlike_any_symbol(name: &str, alphabets: &Alphabets) -> String {
    let mut name = name.to_owned();
    while alphabets.source.get(&name).or(alphabets.target.get(&name)).is_some() {
        name.push('\'');
    }
    name
}

fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).replace('\\', r"\\")
}

/// The sketch as DOT, for Graphviz to draw. It is a picture: no program can read the machine back from it.
/// `notes` go under the drawing, after the legend.
pub fn write_graphviz(sketch: &Sketch, notes: &[String]) -> String {
    let caption: String = sketch.legend.iter().chain(notes).map(|line| escaped(line) + r"\l").collect();
    let mut text =
        format!("{DRAWING_MARK}\ndigraph drawing {{\n  rankdir=LR;\n  labeljust=l;\n  label=\"{caption}\";\n");
    for (number, state) in sketch.states.iter().enumerate() {
        let shape = if state.ending.is_some() { "ellipse" } else { "circle" };
        let rings = 1 + usize::from(state.is_final);
        text += &format!("  s{number} [shape={shape} peripheries={rings} label=\"{}\"];\n", escaped(&state.label()));
    }
    let initial = escaped(sketch.initial.as_deref().unwrap_or_default());
    text += &format!("  start [shape=none label=\"\"];\n  start -> s0 [label=\"{initial}\"];\n");
    for arrow in &sketch.arrows {
        let lines: Vec<_> = arrow.lines.iter().map(|line| escaped(line)).collect();
        text += &format!("  s{} -> s{} [label=\"{}\"];\n", arrow.from.0, arrow.to.0, lines.join(r"\n"));
    }
    text + "}\n"
}
