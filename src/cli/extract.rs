//! `translab extract`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use indicatif::ProgressBar;

use super::args::Setting;
use super::exhibit::{Exhibit, MachineFormat};
use super::progress::style;
use super::{CliError, Done, output};
use crate::extract::{Extraction, Fidelity, Limits, arbitrary_inputs};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::{Model, Step};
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
        let model = translator.as_model();
        let data = translator.origin.data()?;
        let extraction = match &data {
            Some(data) => self.search(model, data.training.pairs.sources())?,
            None => {
                output::say("No training inputs are known for this model, so random ones of 1 to 10 symbols stand in.");
                let guide =
                    model.machine().unwrap_or_else(|_| Transducer::accepting_all(model.alphabets().source.clone()));
                self.search(model, &arbitrary_inputs(&guide))?
            }
        };
        self.tell(&extraction);

        let chosen = extraction.chosen();
        let fidelity = Some(chosen.fidelity.sentence("fresh"));
        let mut exhibit = Exhibit { name: &self.model, machine: &chosen.machine, data: data.as_deref(), fidelity };
        if data.is_some() {
            exhibit.measure_against(model);
        }
        exhibit.print(self.format, self.symbols.as_deref())?;
        if self.format != MachineFormat::Rules {
            exhibit.rules().if_telling().iter().for_each(|line| output::say(printable(line)));
        }
        Ok(Done::Well)
    }

    fn search(&self, model: &dyn Model, sources: &Strings) -> Result<Extraction, Fault> {
        let Self { states, queries, state_price, .. } = *self;
        output::say(format_args!("Asking for at most {} translations.", thousands(queries)));
        let bar = ProgressBar::new(BAR_STEPS).with_style(style("[{bar:20.green}] {elapsed} {wide_msg}"));
        let mut extraction = Extraction::new(model, sources, Limits { states, queries, state_price });
        while extraction.step(model).map_err(Fault::new)? == Step::More {
            let best = extraction.sizes().last().map(|best| {
                format!(
                    "; best so far {} % with {}",
                    rounded(best.fidelity.percent(), 1),
                    counted(best.states(), "state")
                )
            });
            bar.set_position((extraction.fraction() * BAR_STEPS as f32) as u64);
            bar.set_message(format!("{} asked{}", thousands(extraction.queries()), best.unwrap_or_default()));
        }
        bar.finish_and_clear();
        Ok(extraction)
    }

    fn tell(&self, extraction: &Extraction) {
        let chosen = extraction.chosen();
        let fresh = counted(chosen.fidelity.inputs, "fresh input");
        output::say(format_args!(
            "Asked for {}. Fidelity is agreement with the model, on {fresh}:",
            thousands(extraction.queries())
        ));
        output::say(" states  fidelity");
        for candidate in extraction.sizes() {
            let mark = if candidate.states() == chosen.states() { "  chosen" } else { "" };
            output::say(format_args!(
                "{:7}  {:>6} %{mark}",
                candidate.states(),
                rounded(candidate.fidelity.percent(), 1)
            ));
        }
        let best = extraction.sizes().last().map_or(0.0, |best| best.fidelity.percent());
        if best < Fidelity::FAITHFUL {
            output::warn(format_args!(
                "no small machine is faithful to this model: the best found within {} agrees with it on {} %",
                counted(self.states, "state"),
                rounded(best, 1)
            ));
        }
    }
}
