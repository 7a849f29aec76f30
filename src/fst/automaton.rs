//! An automaton as a scenario writes it, and what that stands for: one machine, or one for each seed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::{Draft, DraftEdge, PlacedFault};
use super::formats::{self, Dialect, Outputs, Zero};
use super::{RandomMachine, StateId, Transducer};
use crate::codec;
use crate::fault::{Fault, suggest};
use crate::input::Files;
use crate::symbol::Symbol;
use crate::text::printable;

/// A deterministic transducer: written out, read from a file, or random.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AutomatonKeys {
    /// The state it starts in. By default, the one that the first edge leaves.
    start: Option<String>,
    /// What it writes before it reads.
    initial: Option<Symbols>,
    /// Its edges. A state has one for each symbol at most, or else a single one that reads nothing.
    edges: Option<Vec<EdgeKeys>>,
    /// The states where an input may end, each with what it writes then. By default, every state that reads.
    finals: Option<BTreeMap<String, Symbols>>,
    /// A `.dot`, `.att` or `.toml` file that holds the machine.
    file: Option<PathBuf>,
    /// For a DOT `file`: whether an output label is "words", the default, or one symbol as a "whole".
    outputs: Option<Outputs>,
    /// For an AT&T `file`: whether the label 0 is "epsilon" or the "digit"; by default, as the file suggests.
    zero: Option<Zero>,
    /// The size of a machine to draw at random.
    random: Option<RandomMachine>,
}

/// One edge of an automaton.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EdgeKeys {
    /// The state it leaves.
    from: String,
    /// The symbol it reads, or "" for none.
    #[serde(default)]
    read: Symbols,
    /// The symbols it writes, with spaces between them.
    #[serde(default)]
    write: Symbols,
    /// The state it leads to.
    to: String,
}

/// Symbols with spaces between them, or a list of symbols, which may then hold spaces.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected symbols in quotes, such as \"a b\" or [\"a\", \"b\"]")]
enum Symbols {
    Spaced(String),
    Listed(Vec<String>),
}

impl Default for Symbols {
    fn default() -> Self {
        Self::Spaced(String::new())
    }
}

impl Symbols {
    fn names(&self) -> Vec<&str> {
        match self {
            Self::Spaced(text) => text.split_whitespace().collect(),
            Self::Listed(names) => names.iter().map(String::as_str).filter(|name| !name.is_empty()).collect(),
        }
    }

    fn output(&self, draft: &mut Draft) -> Vec<Symbol> {
        draft.output(self.names())
    }
}

impl AutomatonKeys {
    /// Paths are relative to `folder`.
    pub fn check(&self, folder: &Path, files: &mut Files) -> Result<Automaton, Fault> {
        let Some(path) = &self.file else { return self.check_without_file() };
        self.check_one_source()?;
        let dialect = Dialect { outputs: self.outputs.unwrap_or_default(), zero: self.zero };
        let read = files.read(&folder.join(path)).and_then(|file| formats::read(&file, dialect));
        let (machine, warnings) = read.map_err(|fault| fault.under("file"))?;
        Ok(Automaton::from(machine).with_warnings(warnings))
    }

    /// For the keys of a machine file, which holds its machine and does not point to another.
    pub(super) fn check_without_file(&self) -> Result<Automaton, Fault> {
        self.check_one_source()?;
        if self.file.is_some() {
            let fault = Fault::new("a machine file cannot name another file").help("use that file in its place");
            return Err(fault.under("file"));
        }
        match self.random {
            Some(random) => Automaton::random(random).map_err(|fault| fault.under("random")),
            None => self.written_out().map(Automaton::from),
        }
    }

    fn check_one_source(&self) -> Result<(), Fault> {
        const HELP: &str = "give an automaton either `edges`, a `file`, or `random = { states = 10 }`";
        let extension = self.file.as_deref().map(formats::extension).unwrap_or_default();
        if self.outputs.is_some() && !matches!(extension.as_str(), "dot" | "gv") {
            return Err(Fault::new("`outputs` is for a `file` in DOT").help("remove it").under("outputs"));
        }
        if self.zero.is_some() && extension != "att" {
            return Err(Fault::new("`zero` is for a `file` of AT&T text").help("remove it").under("zero"));
        }
        let keys = [
            ("file", self.file.is_some()),
            ("random", self.random.is_some()),
            ("edges", self.edges.is_some()),
            ("start", self.start.is_some()),
            ("finals", self.finals.is_some()),
            ("initial", self.initial.is_some()),
        ];
        let given: Vec<&str> = keys.into_iter().filter_map(|(key, given)| given.then_some(key)).collect();
        match given[..] {
            [source @ ("file" | "random"), other, ..] => {
                Err(Fault::new(format!("`{other}` does not go with `{source}`")).help(HELP).under(other))
            }
            ["file" | "random" | "edges", ..] => Ok(()),
            _ => Err(Fault::new("the automaton has no edges").help(HELP)),
        }
    }

    fn written_out(&self) -> Result<Transducer, Fault> {
        let blame =
            |placed: PlacedFault| placed.places.last().into_iter().fold(*placed.fault, Fault::under).under("edges");
        let mut draft = Draft::default();
        for (place, edge) in self.edges.iter().flatten().enumerate() {
            let edge = edge.draft(place, &mut draft).map_err(|fault| fault.under(place).under("edges"))?;
            draft.add_edge(edge).map_err(blame)?;
        }
        if draft.edges.is_empty() {
            draft.state(self.start.as_deref().unwrap_or("0"));
        }
        let start = match &self.start {
            Some(name) => known_state(&draft, "start", name).map_err(|fault| fault.under("start"))?,
            None => StateId::START,
        };
        draft.initial = self.initial.as_ref().map(|initial| initial.output(&mut draft)).unwrap_or_default();
        for (name, output) in self.finals.iter().flatten() {
            let state = known_state(&draft, "final", name).map_err(|fault| fault.under(name).under("finals"))?;
            draft.final_outputs[state.index()] = Some(output.output(&mut draft));
        }
        if self.finals.is_none() {
            draft.make_reading_states_final();
        }
        draft.finish(start).map_err(blame)
    }
}

impl EdgeKeys {
    fn draft(&self, place: usize, draft: &mut Draft) -> Result<DraftEdge, Fault> {
        let read = match self.read.names()[..] {
            [] => None,
            [name] => Some(draft.alphabets.source.intern(name)),
            ref several => {
                return Err(Fault::new(format!("an edge reads one symbol, and this one reads {}", several.len()))
                    .help("give each symbol an edge of its own; a symbol with a space in it is written [\"a b\"]")
                    .under("read"));
            }
        };
        let from = draft.state(&self.from);
        let to = draft.state(&self.to);
        Ok(DraftEdge { from, read, write: self.write.output(draft), to, place })
    }
}

fn known_state(draft: &Draft, role: &str, name: &str) -> Result<StateId, Fault> {
    draft.find_state(name).ok_or_else(|| {
        Fault::new(format!("the {role} state `{}` is on no edge", printable(name)))
            .help(suggest(name, draft.state_names().iter().map(String::as_str)))
    })
}

/// A checked automaton. A random one without a seed of its own is another machine for each seed.
#[derive(Debug)]
pub struct Automaton {
    source: Source,
    warnings: Vec<Fault>,
}

#[derive(Debug)]
enum Source {
    Given(Arc<Transducer>),
    /// With a seed of its own, the machine is kept once it has been asked for.
    Random(RandomMachine, OnceLock<Arc<Transducer>>),
}

impl From<Transducer> for Automaton {
    fn from(machine: Transducer) -> Self {
        Self { source: Source::Given(Arc::new(machine)), warnings: Vec::new() }
    }
}

impl Automaton {
    pub fn random(keys: RandomMachine) -> Result<Self, Fault> {
        keys.check()?;
        Ok(Self { source: Source::Random(keys, OnceLock::new()), warnings: Vec::new() })
    }

    pub(super) fn with_warnings(self, warnings: Vec<Fault>) -> Self {
        Self { warnings, ..self }
    }

    /// Where its file could have been read another way.
    pub fn warnings(&self) -> &[Fault] {
        &self.warnings
    }

    pub fn depends_on_seed(&self) -> bool {
        matches!(&self.source, Source::Random(keys, _) if keys.seed.is_none())
    }

    /// A hash of what it is, whatever file or name it has, and whatever its states are called.
    pub fn digest(&self) -> blake3::Hash {
        let machine = match &self.source {
            Source::Random(keys, _) => return blake3::hash(keys.identity().as_bytes()),
            Source::Given(machine) => machine,
        };
        // Tuples, so that no name of a field is part of a run's name.
        let mut hasher = blake3::Hasher::new();
        hasher.update(&codec::encode(&(&machine.alphabets.source, &machine.alphabets.target, &machine.initial)));
        for state in &machine.states {
            hasher.update(&codec::encode(&(state.steps().collect::<Vec<_>>(), &state.final_output)));
        }
        hasher.finalize()
    }

    pub fn machine(&self, seed: u64) -> Arc<Transducer> {
        match &self.source {
            Source::Given(machine) => machine.clone(),
            Source::Random(keys, kept) => match keys.seed {
                Some(own) => kept.get_or_init(|| Arc::new(keys.draw(own))).clone(),
                None => Arc::new(keys.draw(seed)),
            },
        }
    }
}
