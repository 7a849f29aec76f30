//! `translab export`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::args::Setting;
use super::exhibit::{Exhibit, MachineFormat, write_symbols};
use super::{CliError, Done, output};
use crate::eval::Seen;
use crate::extract::{Evidence, Fidelity, arbitrary_inputs, verify};
use crate::fault::Fault;
use crate::fst::{Transducer, formats};
use crate::learn::{Model, NoMachine, write_categories};
use crate::task::Dataset;
use crate::text::{counted, shell_word};
use crate::translator::Translator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Machine(MachineFormat),
    Model,
    Wfst,
    Alignments,
    Safetensors,
    Categories,
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Format>> = LazyLock::new(|| {
            let machines = MachineFormat::value_variants().iter().copied().map(Format::Machine);
            machines
                .chain([Format::Model, Format::Wfst, Format::Alignments, Format::Safetensors, Format::Categories])
                .collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self {
            Self::Machine(format) => return format.to_possible_value(),
            Self::Model => ("model", "The whole model, as a .translab file that needs no store or scenario"),
            Self::Wfst => ("wfst", "A joint model's n-gram, as AT&T text with tropical weights"),
            Self::Alignments => {
                ("alignments", "A joint model's aligned training pairs, in the form of Phonetisaurus's corpus")
            }
            Self::Safetensors => ("safetensors", "A network's weights and vocabularies"),
            Self::Categories => ("categories", "Its word categories, as a file for the key `categories`"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}

/// Print a whole model as one file, its machine, the one in a DTRNN's states, a network's weights, or word categories
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab export study.toml:dutch/editor/1 --format model > g2p.translab
  translab export asynchronous:T3/alopex/1 --format svg > t3.svg
  translab export machine.dot --format att --symbols machine.syms > machine.att
  translab export study.toml:dutch/joint/1 --format wfst --symbols g2p.syms > g2p.att
  translab export study.toml:hotel/net/1 --format safetensors > net.safetensors")]
pub struct Export {
    /// A .translab file, a machine file (.dot, .att, .toml), a run's folder, SCENARIO:RUN, or SCENARIO:AUTOMATON
    model: String,
    #[arg(long, value_enum, default_value = "dot")]
    format: Format,
    /// With --format att or wfst, write one symbol table for both sides to this file
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    /// Of a model with categories, take the model inside, which reads and writes their labels
    #[arg(long)]
    inner: bool,
    #[command(flatten)]
    setting: Setting,
}

impl Export {
    pub fn execute(self) -> Result<Done, CliError> {
        if self.symbols.is_some() && !matches!(self.format, Format::Machine(MachineFormat::Att) | Format::Wfst) {
            return Err(Fault::new("--symbols goes with --format att or wfst").into());
        }
        let translator = self.setting.translator(&self.model)?;
        let whole = translator.as_model();
        let categories = || {
            let help = "give it the key `categories = \"auto\"`, and train it again";
            whole.categories().ok_or_else(|| Fault::new("this model has no categories").help(help))
        };
        let model = if self.inner { categories()?.1 } else { whole };
        let bytes = match self.format {
            Format::Machine(format) => return self.machine(&translator, model, format),
            Format::Model if self.inner => {
                return Err(Fault::new("--format model is the whole model").help("leave out --inner").into());
            }
            Format::Model if std::io::stdout().is_terminal() => {
                return Err(Fault::new("a model is a binary file").help("add `> model.translab`").into());
            }
            Format::Model => translator.to_file()?.ok_or_else(|| {
                Fault::new("this is a machine, and no trained model").help("--format toml gives it whole, as one file")
            })?,
            Format::Categories => {
                let filter = output::data_filter();
                let cells = |line: &str| line.split('\t').map(filter).collect::<Vec<_>>().join("\t") + "\n";
                write_categories(&categories()?.0).lines().map(cells).collect::<String>().into_bytes()
            }
            _ if model.categories().is_some() => {
                let fault =
                    Fault::new("a model with categories has two parts: its classes, and a model of their labels");
                return Err(fault.help("add --inner for that model; --format categories gives the classes").into());
            }
            Format::Wfst => {
                let machine = model.weighted_transducer().ok_or_else(|| {
                    Fault::new("this model has no weighted transducer")
                        .help("a `joint` model has; for a machine, try --format att")
                })?;
                if translator.reads_features() {
                    output::warn(
                        "the transducer reads each input's features twice: before its letters, and after them",
                    );
                }
                write_symbols(self.symbols.as_deref(), &machine.alphabets)?;
                formats::write_wfst(&machine).into_bytes()
            }
            Format::Alignments => {
                let alignments = model
                    .alignments()
                    .ok_or_else(|| Fault::new("this model keeps no alignments").help("a `joint` model does"))?;
                if let Some(symbol) = formats::reserved_in_alignments(&alignments) {
                    output::warn(format_args!(
                        "the symbol `{symbol}` cannot be told from the marks `}}`, `|` and `_` of this form"
                    ));
                }
                let shown = output::data_filter();
                let text = formats::write_alignments(&alignments);
                if let empty @ 1.. = alignments.pairs.len() - text.lines().count() {
                    output::warn(format_args!("left out {} with an empty source", counted(empty, "pair")));
                }
                text.lines().map(|line| shown(line).into_owned() + "\n").collect::<String>().into_bytes()
            }
            Format::Safetensors if std::io::stdout().is_terminal() => {
                return Err(Fault::new("safetensors is a binary format").help("add `> net.safetensors`").into());
            }
            Format::Safetensors => model.export().map(|it| it.safetensors(model.alphabets())).ok_or_else(|| {
                Fault::new("this model is not a network, and has no weights").help("try --format dot, att or toml")
            })?,
        };
        let mut out = output::stdout();
        out.write_all(&bytes)?;
        out.flush()?;
        Ok(Done::Well)
    }

    fn machine(&self, translator: &Translator, model: &dyn Model, format: MachineFormat) -> Result<Done, CliError> {
        translator.expect_symbols("a machine").map_err(|fault| fault.help("try --format safetensors"))?;
        let machine = model.machine().map_err(|why| {
            let extract =
                format!("`translab extract {}` searches for a machine that translates alike", shell_word(&self.model));
            let help = match why {
                NoMachine::Categories => {
                    format!("--format categories gives the classes, --inner the model of labels, and {extract}")
                }
                _ => extract,
            };
            Fault::new(why).help(help)
        })?;
        let is_exact = matches!(format, MachineFormat::Dot | MachineFormat::Att | MachineFormat::Toml);
        let needs_data = !(self.inner || is_exact && model.is_machine());
        let data = if needs_data { translator.origin.data()? } else { None };
        let inputs = data.as_deref().map(|data| data.training.pairs.sources());
        let fidelity = (!model.is_machine()).then(|| standing(&machine, model, data.as_deref()));
        let exhibit = Exhibit { name: &self.model, machine: &machine, inputs, fidelity };
        exhibit.print(format, self.symbols.as_deref())?;
        Ok(Done::Well)
    }
}

/// How far the machine in a model agrees with it: on the test inputs if there are any, and otherwise on random ones.
fn standing(machine: &Transducer, model: &dyn Model, data: Option<&Dataset>) -> String {
    let fidelity = match data {
        Some(data) => Fidelity::on_test(machine, &Seen::default(), model, data).sentence("model", "test"),
        None => {
            let inputs = arbitrary_inputs(machine);
            let inputs: Vec<_> = inputs.iter().collect();
            Fidelity::measure(machine, &Seen::default(), model, &inputs, model.alphabets()).sentence("model", "random")
        }
    };
    match model.provable().map(|net| verify(net, machine, data.map(|data| data.training.pairs.sources()))) {
        Some(Evidence::Proved) => fidelity + ". The two are proved equivalent",
        Some(Evidence::Refuted(..)) => fidelity + ". The two are not equivalent",
        Some(Evidence::Tested(_)) | None => fidelity,
    }
}
