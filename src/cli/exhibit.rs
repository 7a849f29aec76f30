//! Printing a machine, for `export` and `extract`.

use std::io::{self, ErrorKind};
use std::path::Path;

use clap::ValueEnum;

use super::error::CliError;
use super::output;
use crate::extract::inputs_for_rules;
use crate::fault::Fault;
use crate::fst::{Transducer, formats};
use crate::owned;
use crate::readable::{Grounds, Rules, Sketch, write_graphviz};
use crate::report::diagram;
use crate::symbol::{Alphabets, Strings};
use crate::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum MachineFormat {
    /// Every edge, as AALpy and LearnLib read it
    Dot,
    /// AT&T text, for OpenFst, foma and HFST
    Att,
    /// The keys of an automaton in a scenario
    Toml,
    /// A drawing, with the edges that do the same as one
    Svg,
    /// The same drawing as DOT, for Graphviz to lay out
    Graphviz,
    /// What it changes, as rules with contexts
    Rules,
}

/// A machine, with what is known of where it came from.
pub struct Exhibit<'a> {
    pub name: &'a str,
    pub machine: &'a Transducer,
    /// Typical inputs, if any are known.
    pub inputs: Option<&'a Strings>,
    /// How far it agrees with the model, unless it is the model.
    pub fidelity: Option<String>,
}

impl Exhibit<'_> {
    /// Its rules, in one of the ways of reading them off.
    pub fn rules<T>(&self, read: fn(&Transducer, Grounds<'_>) -> T) -> T {
        match self.inputs {
            Some(inputs) => read(self.machine, Grounds::Typical(inputs)),
            None => read(self.machine, Grounds::Random(&inputs_for_rules(self.machine))),
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.rules(Rules::telling);
        notes.extend(self.fidelity.iter().map(|fidelity| format!("This machine {fidelity}.")));
        notes
    }

    /// The machine goes to standard output, and nothing else does.
    pub fn print(&self, format: MachineFormat, symbols: Option<&Path>) -> Result<(), CliError> {
        let exact = self.machine.clone().with_features_shown();
        write_symbols(symbols, &exact.alphabets)?;
        if let Some(fidelity) = &self.fidelity {
            output::say(format_args!("This machine {fidelity}."));
        }
        let text = match format {
            MachineFormat::Dot => formats::write_dot(&exact),
            MachineFormat::Att => formats::write_att(&exact),
            MachineFormat::Toml => formats::write_toml(&exact),
            MachineFormat::Graphviz => write_graphviz(&Sketch::of(self.machine), &self.notes()),
            MachineFormat::Svg => diagram(self.name, &Sketch::of(self.machine), &self.notes())
                .map_err(|why| Fault::new(why).help("try `--format graphviz | dot -Tsvg`"))?,
            MachineFormat::Rules => {
                let rules = self.rules(Rules::of);
                output::say(rules.verdict());
                rules.lines.iter().map(|line| format!("{}\n", printable(line))).collect()
            }
        };
        Ok(output::print(text)?)
    }
}

/// For the option `--symbols`.
pub fn write_symbols(path: Option<&Path>, alphabets: &Alphabets) -> Result<(), Fault> {
    let Some(path) = path else { return Ok(()) };
    let name = path.display();
    let unwritable = |error: io::Error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Fault::new(format!("`{name}` is not a symbol table as translab left it, so it is not replaced"))
                .help("give --symbols another name, or remove that file first")
        }
        _ => Fault::new(format!("cannot write `{name}`: {error}")),
    };
    owned::write_plain(path, &formats::write_symbols(alphabets), "symbol table").map_err(unwritable)
}
