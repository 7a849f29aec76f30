//! `translab export`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::fst::formats;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Graphviz, as AALpy and LearnLib read it
    Dot,
    /// AT&T text, for OpenFst, foma and HFST
    Att,
    /// The keys of an automaton in a scenario
    Toml,
    /// A network's weights and vocabularies
    Safetensors,
}

/// Print a model's machine, the one extracted from a DTRNN, or a network's weights
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab export asynchronous:T3/alopex/1 | dot -Tsvg > t3.svg
  translab export machine.dot --format att --symbols machine.syms > machine.att
  translab export study.toml:hotel/net/1 --format safetensors > net.safetensors")]
pub struct Export {
    /// A machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    model: String,
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    /// With --format att, write one symbol table for both sides to this file
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    #[command(flatten)]
    setting: Setting,
}

impl Export {
    pub fn execute(self) -> Result<Done, CliError> {
        if self.symbols.is_some() && self.format != Format::Att {
            return Err(Fault::new("--symbols goes with --format att").into());
        }
        let translator = self.setting.translator(&self.model)?;
        let bytes = match self.format {
            Format::Dot => formats::write_dot(&translator.machine()?).into_bytes(),
            Format::Toml => formats::write_toml(&translator.machine()?).into_bytes(),
            Format::Att => {
                let machine = translator.machine()?;
                if let Some(path) = &self.symbols {
                    let unwritable = |error| Fault::new(format!("cannot write `{}`: {error}", path.display()));
                    crate::whole::write(path, &formats::write_symbols(&machine)).map_err(unwritable)?;
                }
                formats::write_att(&machine).into_bytes()
            }
            Format::Safetensors if std::io::stdout().is_terminal() => {
                return Err(Fault::new("safetensors is a binary format").help("add `> net.safetensors`").into());
            }
            Format::Safetensors => translator
                .model()
                .and_then(|model| Some(model.export()?.safetensors(model.alphabets())))
                .ok_or_else(|| {
                    Fault::new("this model is not a network, and has no weights").help("try --format dot, att or toml")
                })?,
        };
        let mut out = output::stdout();
        out.write_all(&bytes)?;
        out.flush()?;
        Ok(Done::Well)
    }
}
