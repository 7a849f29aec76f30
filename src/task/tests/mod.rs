//! Tasks are written here as TOML, and their pairs compared as `translab sample` would print them.

mod corpora;
mod generated;
mod splits;
mod surveys;

use tempfile::TempDir;

use super::*;
use crate::fst::AutomatonKeys;
use crate::symbol::Pairs;

/// A folder of files, with perhaps an automaton or a grammar, to build tasks in.
struct Bench {
    folder: TempDir,
    automaton: Option<Arc<Automaton>>,
    grammar: Option<Arc<Grammar>>,
}

/// Each pair as its source, a tab and its target.
#[derive(Debug, PartialEq)]
struct Lines {
    train: Vec<String>,
    dev: Vec<String>,
    test: Vec<String>,
}

impl Bench {
    fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), automaton: None, grammar: None }
    }

    fn file(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.folder.path().join(name), bytes).unwrap();
        self
    }

    fn automaton(keys: &str) -> Self {
        let automaton = toml::from_str::<AutomatonKeys>(keys).unwrap().check(Path::new(""), &mut Files::default());
        Self { automaton: Some(automaton.unwrap().into()), ..Self::new() }
    }

    fn grammar(keys: &str) -> Self {
        Self { grammar: Some(grammar(keys).unwrap().into()), ..Self::new() }
    }

    fn task(&self, keys: &str) -> Result<Task, Fault> {
        let mut keys: TaskKeys = toml::from_str(keys).unwrap();
        keys.automaton = self.automaton.as_ref().map(|_| "machine".to_owned());
        keys.grammar = self.grammar.as_ref().map(|_| "grammar".to_owned());
        let automaton = self.automaton.clone();
        let grammar = self.grammar.clone();
        Task::new(&keys, Context { folder: &|_| self.folder.path(), files: &mut Files::default(), automaton, grammar })
    }

    fn lines(&self, keys: &str, seed: u64) -> Lines {
        lines(&self.task(keys).unwrap(), Draw { seed, fold: None })
    }

    /// Checks that a task is refused at this key, for this reason.
    #[track_caller]
    fn refuses(&self, keys: &str, key: &str, reason: &str) -> Fault {
        let fault = self.task(keys).unwrap_err();
        assert!(fault.key.join(".") == key && fault.message.contains(reason), "{fault:?}");
        fault
    }
}

fn grammar(keys: &str) -> Result<Grammar, Fault> {
    toml::from_str::<GrammarKeys>(keys).unwrap().check()
}

fn lines(task: &Task, draw: Draw) -> Lines {
    let data = Datasets::default().get(task, draw).unwrap();
    let spell = |pairs: &Pairs| {
        let names = &data.alphabets;
        pairs
            .iter()
            .map(|pair| format!("{}\t{}", names.source.spell(pair.source), names.target.spell(pair.target)))
            .collect()
    };
    Lines { train: spell(&data.training.pairs), dev: spell(&data.training.dev), test: spell(&data.test) }
}

fn inputs(lines: &[String]) -> std::collections::BTreeSet<&str> {
    lines.iter().map(|line| line.split('\t').next().unwrap()).collect()
}

fn line_numbers(fault: &Fault) -> Vec<usize> {
    fault.lines.iter().map(|line| line.number).collect()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
