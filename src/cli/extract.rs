//! `translab extract`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::args::Setting;
use super::asking::{Asking, confirm};
use super::equiv::spelled;
use super::exhibit::{Exhibit, MachineFormat};
use super::progress::Meter;
use super::{CliError, Done, output};
use crate::extract::{
    Ending, Evidence, Extracted, Extraction, Fidelity, Limits, Sources, Subject, arbitrary_inputs, extract,
};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::LearnError;
use crate::program::Program;
use crate::readable::Rules;
use crate::symbol::Strings;
use crate::text::{counted, printable, rounded, thousands};

/// Find the machine of a model or of another program, or a small one that comes close, by asking for translations
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab extract tour:T3/srn/1 --format svg > srn.svg
  translab extract study.toml:german/joint/1 --states 8 --format rules
  translab extract --command ./stem.sh --tokens chars --inputs words.txt --answers stems.tsv > stem.dot")]
pub struct Extract {
    /// A .translab file, a machine file (.dot, .att, .toml), a run's folder, or SCENARIO:RUN
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    model: Option<String>,
    /// The most states to allow
    #[arg(long, value_name = "N", default_value_t = Limits::default().states, value_parser = within(1, 1_000))]
    states: usize,
    /// The most inputs to ask for; one counts again for each 64 symbols
    #[arg(long, value_name = "N", default_value_t = Limits::default().queries, value_parser = within(1, 5_000_000))]
    queries: usize,
    /// The points of fidelity that each state must add; 0 takes the most faithful machine [default: 0.6 / input symbols]
    #[arg(long, value_name = "POINTS", value_parser = points)]
    state_price: Option<f64>,
    /// Chooses the random tests
    #[arg(long, value_name = "N", default_value_t = Limits::default().seed)]
    seed: u64,
    #[arg(long, value_enum, default_value_t = MachineFormat::Dot)]
    format: MachineFormat,
    /// With --format att, write one symbol table for both sides to this file
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    asking: Asking,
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
        match self.asking.open(None)? {
            Some((program, inputs)) => self.of_program(program, inputs.as_ref()),
            None => self.of_model(self.model.as_deref().unwrap_or_default()),
        }
    }

    fn limits(&self) -> Limits {
        Limits { states: self.states, queries: self.queries, state_price: self.state_price, seed: self.seed }
    }

    fn of_program(&self, mut program: Program, typical: Option<&Strings>) -> Result<Done, CliError> {
        let extracted = self.search(Subject::Program(&mut program), Sources { typical, ..Sources::default() });
        // A program that contradicts itself is the likelier cause of any other error.
        program.check()?;
        let extracted = extracted?;
        confirm(&mut program, &extracted.evidence)?;
        let name = self.asking.command.as_deref().unwrap_or_default();
        // A machine that only comes close is meant for typical inputs, and so are its rules.
        let inputs = typical.filter(|_| matches!(extracted.evidence, Evidence::Refuted(..)));
        let exhibit = Exhibit { name, machine: &extracted.machine, inputs, fidelity: None };
        self.show(&extracted, exhibit, None, None)
    }

    fn of_model(&self, name: &str) -> Result<Done, CliError> {
        let translator = self.setting.translator(name)?;
        translator.expect_symbols("`extract`")?;
        let model = translator.as_model();
        let data = translator.origin.data()?;
        // A run's folder keeps the machine of the default limits.
        let folder = translator.origin.folder().filter(|_| self.limits() == Limits::default());
        let stored = folder.and_then(|folder| folder.stored_machine(model).ok()?);
        let extracted = match (stored, &data) {
            (Some(stored), _) => stored,
            (None, Some(data)) => {
                let extracted = self.search(Subject::Model(model), Sources::of(data))?;
                let _read_only = folder.map(|folder| folder.write_machine(model, &extracted));
                extracted
            }
            (None, None) if model.is_machine() => self.search(Subject::Model(model), Sources::default())?,
            (None, None) => {
                output::say("No training inputs are known for this model, so random ones of 1 to 10 symbols stand in.");
                let typical = arbitrary_inputs(&Transducer::accepting_all(model.alphabets().source.clone()));
                self.search(Subject::Model(model), Sources { typical: Some(&typical), ..Sources::default() })?
            }
        };
        let machine = &extracted.machine;
        let inputs = data.as_deref().map(|data| data.training.pairs.sources());
        let is_proved = extracted.evidence == Evidence::Proved;
        let on_test =
            data.as_deref().filter(|_| !is_proved).map(|it| Fidelity::on_test(machine, &extracted.asked, model, it));
        let own_states = Subject::Model(model).machine().map(|own| own.minimised().states.len());
        self.show(&extracted, Exhibit { name, machine, inputs, fidelity: None }, on_test, own_states)
    }

    /// Under a progress bar.
    fn search(&self, mut subject: Subject<'_>, sources: Sources<'_>) -> Result<Extracted, Fault> {
        output::say(format_args!("Asking for at most {}.", counted(self.queries, "translation")));
        let mut meter = Meter::new();
        let mut show = |extraction: &Extraction| {
            meter.show(extraction.fraction(), || extraction.standing());
            true
        };
        match extract(&mut subject, sources, self.limits(), &mut show) {
            Ok(extracted) => extracted.ok_or_else(|| Fault::new("the extraction was stopped")),
            Err(LearnError::Unfit(fault)) => Err(fault),
            Err(error) => Err(Fault::new(error)),
        }
    }

    /// `own_states` is the subject's size, if it is a machine.
    fn show(
        &self,
        extracted: &Extracted,
        mut exhibit: Exhibit<'_>,
        on_test: Option<Fidelity>,
        own_states: Option<usize>,
    ) -> Result<Done, CliError> {
        let noun = self.noun();
        output::say(self.course(extracted, own_states));
        let which = if extracted.is_by_state { "fresh by-state" } else { "fresh" };
        if let Some(fresh) = extracted.fidelity().filter(|fresh| fresh.inputs > 0) {
            if extracted.is_by_state {
                output::say("By-state inputs stand in for typical ones. They favour rare states, and may be long.");
            }
            if on_test.is_some() || extracted.sizes.len() > 1 {
                let inputs = counted(fresh.inputs, &format!("{which} input"));
                output::say(format_args!("Fidelity is a machine's agreement with the {noun}, on {inputs}:"));
                output::say(table(extracted));
            }
            self.warn_if_unfaithful(extracted, fresh);
        }

        let measured =
            on_test.map(|it| it.sentence(noun, "test")).or(extracted.fidelity().map(|it| it.sentence(noun, which)));
        let mut standing = measured.unwrap_or_else(|| format!("is proved equivalent to the {noun}"));
        let differs_on_test = on_test.is_some_and(|it| it.agreed < it.inputs);
        match &extracted.evidence {
            Evidence::Tested(reach) if !differs_on_test => {
                let (inputs, longest) = (counted(reach.inputs(), "input"), counted(reach.longest, "symbol"));
                output::say(format_args!("No difference was found in {inputs}, of up to {longest}. That is no proof."));
                reach.left_out().into_iter().for_each(output::say);
            }
            Evidence::Refuted(difference, _) => {
                output::say(format_args!(
                    "The machine and the {noun} differ on the input {}",
                    spelled(&difference.input)
                ));
                standing += ". The two are not equivalent";
            }
            Evidence::Tested(_) | Evidence::Proved => {}
        }
        exhibit.fidelity = Some(standing);
        exhibit.print(self.format, self.symbols.as_deref())?;
        if self.format != MachineFormat::Rules {
            exhibit.rules(Rules::telling).iter().for_each(|line| output::say(printable(line)));
        }
        Ok(Done::Well)
    }

    fn noun(&self) -> &'static str {
        if self.model.is_some() { "model" } else { "program" }
    }

    fn warn_if_unfaithful(&self, extracted: &Extracted, fresh: Fidelity) {
        let is_low = |fidelity: Fidelity| fidelity.percent().is_some_and(|percent| percent < Fidelity::FAITHFUL);
        if fresh.inputs < Fidelity::FEWEST_INPUTS || !is_low(fresh) {
            return;
        }
        let (noun, percent) = (self.noun(), rounded(fresh.percent().unwrap_or(0.0), 1));
        if extracted.ending == Ending::TooLarge && extracted.sizes.iter().all(|&(_, fidelity)| is_low(fidelity)) {
            let allowed = counted(self.states, "state");
            output::warn(format_args!(
                "no small machine is faithful to this {noun}: the one found within {allowed} agrees with it on {percent} %"
            ));
        } else {
            output::warn(format_args!("this machine agrees with the {noun} on only {percent} % of the fresh inputs"));
        }
    }

    /// How far the exact learner got.
    fn course(&self, extracted: &Extracted, own_states: Option<usize>) -> String {
        let noun = self.noun();
        let asked = format!("Queries spent: {}.", thousands(extracted.queries));
        let allowed = counted(self.states, "state");
        match (extracted.ending, own_states) {
            (Ending::Learned { states, queries }, _) => {
                let hint = match extracted.evidence {
                    _ if states != extracted.machine.states.len() => " --state-price 0 would give that one.",
                    Evidence::Refuted(..) => " With more --queries it may find more.",
                    _ => "",
                };
                format!(
                    "{asked} The exact learner found {} with the first {}.{hint}",
                    counted(states, "state"),
                    thousands(queries)
                )
            }
            (_, Some(own)) if own > self.states => {
                format!("{asked} The model needs {own} states, and --states allows {}.", self.states)
            }
            (_, Some(_)) if extracted.evidence == Evidence::Proved => {
                format!(
                    "{asked} The exact learner needs more --queries, so this is the model's own machine, made minimal."
                )
            }
            (Ending::TooLarge, _) => {
                format!("{asked} The exact learner passed {allowed}: the {noun} needs more --states, or is no machine.")
            }
            (Ending::OutOfQueries, _) => format!("{asked} The exact learner was not done, and needs more --queries."),
        }
    }
}

/// The fidelity of each size.
fn table(extracted: &Extracted) -> String {
    let row = |&(states, fidelity): &(usize, Fidelity)| {
        let mark = if states == extracted.machine.states.len() { "  chosen" } else { "" };
        format!("\n{states:7}  {:>6} %{mark}", rounded(fidelity.percent().unwrap_or(0.0), 1))
    };
    " states  fidelity".to_owned() + &extracted.sizes.iter().map(row).collect::<String>()
}
