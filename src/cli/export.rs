//! `translab export`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::args::Setting;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::fst::formats;
use crate::learn::Model;
use crate::symbol::Alphabets;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Graphviz, as AALpy and LearnLib read it
    Dot,
    /// AT&T text, for OpenFst, foma and HFST
    Att,
    /// The keys of an automaton in a scenario
    Toml,
    /// A joint model's n-gram, as AT&T text with tropical weights
    Wfst,
    /// A joint model's aligned training pairs, in the form of Phonetisaurus's corpus
    Alignments,
    /// A network's weights and vocabularies
    Safetensors,
}

/// Print a model's machine, the one extracted from a DTRNN, or a network's weights
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab export asynchronous:T3/alopex/1 | dot -Tsvg > t3.svg
  translab export machine.dot --format att --symbols machine.syms > machine.att
  translab export study.toml:dutch/joint/1 --format wfst --symbols g2p.syms > g2p.att
  translab export study.toml:hotel/net/1 --format safetensors > net.safetensors")]
pub struct Export {
    /// A machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    model: String,
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    /// With --format att or wfst, write one symbol table for both sides to this file
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    #[command(flatten)]
    setting: Setting,
}

impl Export {
    pub fn execute(self) -> Result<Done, CliError> {
        if self.symbols.is_some() && !matches!(self.format, Format::Att | Format::Wfst) {
            return Err(Fault::new("--symbols goes with --format att or wfst").into());
        }
        let translator = self.setting.translator(&self.model)?;
        let bytes = match self.format {
            Format::Dot => formats::write_dot(&translator.machine()?).into_bytes(),
            Format::Toml => formats::write_toml(&translator.machine()?).into_bytes(),
            Format::Att => {
                let machine = translator.machine()?;
                self.write_symbols(&machine.alphabets)?;
                formats::write_att(&machine).into_bytes()
            }
            Format::Wfst => {
                let machine = translator.model().and_then(Model::weighted_transducer).ok_or_else(|| {
                    Fault::new("this model has no weighted transducer")
                        .help("a `joint` model has; for a machine, try --format att")
                })?;
                if translator.reads_features() {
                    output::warn(
                        "the transducer reads each input's features twice: before its letters, and after them",
                    );
                }
                self.write_symbols(&machine.alphabets)?;
                formats::write_wfst(&machine).into_bytes()
            }
            Format::Alignments => {
                let alignments = translator
                    .model()
                    .and_then(Model::alignments)
                    .ok_or_else(|| Fault::new("this model keeps no alignments").help("a `joint` model does"))?;
                if let Some(symbol) = formats::reserved_in_alignments(&alignments) {
                    output::warn(format_args!(
                        "the symbol `{symbol}` cannot be told from the marks `}}`, `|` and `_` of this form"
                    ));
                }
                let shown = output::data_filter();
                let text = formats::write_alignments(&alignments);
                text.lines().map(|line| shown(line).into_owned() + "\n").collect::<String>().into_bytes()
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

    fn write_symbols(&self, alphabets: &Alphabets) -> Result<(), Fault> {
        let Some(path) = &self.symbols else { return Ok(()) };
        let unwritable = |error| Fault::new(format!("cannot write `{}`: {error}", path.display()));
        crate::whole::write(path, &formats::write_symbols(alphabets)).map_err(unwritable)
    }
}
