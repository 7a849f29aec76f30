//! `translab equiv`.

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::args::Setting;
use super::{CliError, Done, output};
use crate::extract::{Comparison, compare};
use crate::fst::{Difference, Transducer, shortest_difference};
use crate::learn::Model;
use crate::text::{counted, printable, thousands};
use crate::translator::Translator;

/// Decide whether two machines translate alike, or search for where a net differs; print a shortest such input
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab equiv asynchronous:T3/alopex/1 asynchronous:T3
  translab equiv learned.att client.dot")]
pub struct Equiv {
    /// A machine file (.dot, .att, .toml), a run's folder, SCENARIO:RUN, SCENARIO:TASK or SCENARIO:AUTOMATON
    first: String,
    /// Another
    second: String,
    /// Where one is no machine: the most inputs to try
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000_000))]
    queries: usize,
    /// Where one is no machine: the length of the shortest inputs to try
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = RangedU64ValueParser::<usize>::new().range(0..=200))]
    min_length: usize,
    #[command(flatten)]
    setting: Setting,
}

fn spelled(string: &[String]) -> String {
    let symbols: Vec<_> = string.iter().map(|symbol| symbol.replace(' ', "␣")).collect();
    if symbols.is_empty() { "(empty)".to_owned() } else { printable(&symbols.join(" ")).into_owned() }
}

impl Equiv {
    pub fn execute(self) -> Result<Done, CliError> {
        let [first, second] = self.open()?;
        let models = [first.as_model(), second.as_model()];
        let machines = models.map(|model| model.machine().ok().map(Transducer::with_features_shown));
        let between_machines =
            || machines[0].as_ref().zip(machines[1].as_ref()).map(|(a, b)| shortest_difference(a, b));
        if models.iter().all(|model| model.is_machine())
            && let Some(difference) = between_machines()
        {
            return verdict(difference, "equivalent\n");
        }

        let given = (0..2).filter(|&side| models[side].is_machine()).find_map(|side| machines[side].clone());
        let which = if given.is_some() { " that the machine accepts" } else { "" };
        let guide = given.unwrap_or_else(|| all_inputs(models));
        let comparison = compare(models, &guide, self.min_length, self.queries);
        let reach = self.reach(&comparison, which);
        if comparison.difference.is_none() && between_machines() == Some(None) {
            output::say(format_args!(
                "That is said of the machine in the net's states. The net itself agrees too. {reach}"
            ));
            return verdict(None, "equivalent\n");
        }
        if comparison.difference.is_some() {
            output::say(&reach);
        }
        verdict(comparison.difference, &format!("no difference found\n{reach}\n"))
    }

    /// A scenario's automaton is taken as the other side's run had it.
    fn open(&self) -> Result<[Translator; 2], CliError> {
        let names = [&self.first, &self.second];
        let mut sides = [self.setting.translator(names[0])?, self.setting.translator(names[1])?];
        for side in 0..2 {
            if let Some(seed) =
                sides[1 - side].origin.seed()?.filter(|&seed| seed != 1 && sides[side].origin.lacks_seed())
            {
                sides[side] = self.setting.translator(&format!("{}/{seed}", names[side]))?;
            }
        }
        Ok(sides)
    }

    /// How far the search looked.
    fn reach(&self, comparison: &Comparison, which: &str) -> String {
        let &Comparison { complete_below, tried, random, longest, .. } = comparison;
        let mut sentences = Vec::new();
        if tried > 0 {
            let lengths = format!("{} to {}", self.min_length, counted(complete_below - 1, "symbol"));
            sentences.push(format!("They agree on all inputs of {lengths}{which}: {}.", thousands(tried)));
        }
        sentences.push(match &comparison.difference {
            None if random == 0 => return sentences.concat(),
            None => format!("They agree on {} more, of up to {longest} symbols, drawn at random.", thousands(random)),
            Some(_) if random > 0 => "This one was drawn at random, so a shorter one may differ too.".to_owned(),
            Some(found) if found.input.is_empty() => {
                "They differ on the empty input; --min-length 1 passes over it.".to_owned()
            }
            Some(_) => "So this one is a shortest.".to_owned(),
        });
        sentences.join(" ")
    }
}

fn all_inputs(models: [&dyn Model; 2]) -> Transducer {
    Transducer::accepting_all(models.map(|model| model.alphabets().source.names()).concat().into())
        .with_features_shown()
}

fn verdict(difference: Option<Difference>, if_none: &str) -> Result<Done, CliError> {
    let Some(difference) = difference else {
        output::print(if_none)?;
        return Ok(Done::Well);
    };
    let [first, second] = difference.outputs.map(|output| output.as_deref().map_or("(rejected)".to_owned(), spelled));
    let input = spelled(&difference.input);
    // The exit status is the answer, so a closed pipe must not change it.
    let _ = output::print(format_args!("different\ninput:  {input}\nfirst:  {first}\nsecond: {second}\n"));
    Ok(Done::WithFinding)
}
