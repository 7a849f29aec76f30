//! `translab extract`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use indicatif::ProgressBar;

use super::args::Setting;
use super::exhibit::{Exhibit, MachineFormat};
use super::progress::style;
use super::{CliError, Done, output};
use crate::extract::{Extracted, Extraction, Fidelity, Limits, arbitrary_inputs, extract};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::Model;
use crate::store::RunFolder;
use crate::symbol::Strings;
use crate::text::{counted, printable, rounded, thousands};

const BAR_STEPS: u64 = 100;

/// Find a small machine that translates as a model does, whatever its kind, by asking it
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab extract tour:T3/srn/1 --format svg > srn.svg
  translab extract study.toml:german/joint/1 --states 8 --format rules")]
pub struct Extract {
    /// A machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    model: String,
    /// The most states to allow
    #[arg(long, value_name = "N", default_value_t = Limits::default().states, value_parser = within(1, 1_000))]
    states: usize,
    /// The most inputs that the model is asked to translate
    #[arg(long, value_name = "N", default_value_t = Limits::default().queries, value_parser = within(1_000, 5_000_000))]
    queries: usize,
    /// The points of fidelity that each state must add; 0 takes the most faithful machine [default: 0.6 / input symbols]
    #[arg(long, value_name = "POINTS", value_parser = points)]
    state_price: Option<f64>,
    #[arg(long, value_enum, default_value_t = MachineFormat::Dot)]
    format: MachineFormat,
    /// With --format att, write one symbol table for both sides to this file
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    #[command(flatten)]
    setting: Setting,
}

fn within(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

fn points(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|points| (0.0..=100.0).contains(points)).ok_or("it must be a number from 0 to 100")
}

impl Extract {
    pub fn execute(self) -> Result<Done, CliError> {
        if self.symbols.is_some() && self.format != MachineFormat::Att {
            return Err(Fault::new("--symbols goes with --format att").into());
        }
        let translator = self.setting.translator(&self.model)?;
        translator.expect_symbols("`extract`")?;
        let model = translator.as_model();
        let data = translator.origin.data()?;
        let limits = Limits { states: self.states, queries: self.queries, state_price: self.state_price };
        // A run's folder keeps the machine of the default limits.
        let folder = translator.origin.folder().filter(|_| limits == Limits::default());
        let stored = folder.and_then(|folder| folder.stored_machine(model).ok()?);
        let extracted = match (stored, &data) {
            (Some(stored), _) => stored,
            (None, Some(data)) => search(model, data.training.pairs.sources(), limits, folder)?,
            (None, None) => {
                output::say("No training inputs are known for this model, so random ones of 1 to 10 symbols stand in.");
                let guide =
                    model.machine().unwrap_or_else(|_| Transducer::accepting_all(model.alphabets().source.clone()));
                search(model, &arbitrary_inputs(&guide), limits, None)?
            }
        };
        self.tell(&extracted);

        let fidelity = Some(extracted.fidelity.sentence(drawn(extracted.fidelity)));
        let mut exhibit = Exhibit { name: &self.model, machine: &extracted.machine, data: data.as_deref(), fidelity };
        if data.is_some() {
            exhibit.measure_against(model, &extracted.fitted);
        }
        exhibit.print(self.format, self.symbols.as_deref())?;
        if self.format != MachineFormat::Rules {
            exhibit.rules().if_telling().iter().for_each(|line| output::say(printable(line)));
        }
        Ok(Done::Well)
    }

    fn tell(&self, extracted: &Extracted) {
        let basis = extracted.fidelity.basis(drawn(extracted.fidelity));
        let asked = thousands(extracted.queries);
        output::say(format_args!("Asked for {asked}. Fidelity is a machine's agreement with the model, on {basis}:"));
        output::say(" states  fidelity");
        for &(states, fidelity) in &extracted.sizes {
            let mark = if states == extracted.machine.states.len() { "  chosen" } else { "" };
            output::say(format_args!("{states:7}  {:>6} %{mark}", rounded(fidelity.percent(), 1)));
        }
        let best = extracted.sizes.last().map_or(0.0, |(_, fidelity)| fidelity.percent());
        if best < Fidelity::FAITHFUL {
            output::warn(format_args!(
                "no small machine is faithful to this model: the best found within {} agrees with it on {} %",
                counted(self.states, "state"),
                rounded(best, 1)
            ));
        }
    }
}

/// What to call the inputs by which a machine was chosen.
fn drawn(fidelity: Fidelity) -> &'static str {
    if fidelity.fitted == 0 { "fresh" } else { "drawn" }
}

/// Extracts a machine under a progress bar, and keeps it in the folder if there is one.
fn search(
    model: &dyn Model,
    sources: &Strings,
    limits: Limits,
    folder: Option<&RunFolder>,
) -> Result<Extracted, Fault> {
    output::say(format_args!("Asking for at most {} translations.", thousands(limits.queries)));
    let bar = ProgressBar::new(BAR_STEPS).with_style(style("[{bar:20.green}] {elapsed} {wide_msg}"));
    let mut show = |extraction: &Extraction| {
        let best = extraction.sizes().last().map(|best| {
            format!("; best so far {} % with {}", rounded(best.fidelity.percent(), 1), counted(best.states(), "state"))
        });
        bar.set_position((extraction.fraction() * BAR_STEPS as f32) as u64);
        bar.set_message(format!("{} asked{}", thousands(extraction.queries()), best.unwrap_or_default()));
        true
    };
    let extracted = match folder {
        Some(folder) => folder.extracted(model, sources, &mut show),
        None => extract(model, sources, limits, &mut show),
    };
    bar.finish_and_clear();
    extracted.map_err(Fault::new)?.ok_or_else(|| Fault::new("the extraction was stopped"))
}
