//! `translab equiv`.

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::args::Setting;
use super::{CliError, Done, output};
use crate::extract::{Evidence, Reach, compare};
use crate::fst::Transducer;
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
        let of_machines = || machines[0].as_ref().zip(machines[1].as_ref()).map(|(a, b)| Evidence::of_machines(a, b));
        if let Some(decided) = models.iter().all(|model| model.is_machine()).then(of_machines).flatten() {
            return self.tell(decided, "", false);
        }

        let given = (0..2).filter(|&side| models[side].is_machine()).find_map(|side| machines[side].clone());
        let which = if given.is_some() { " that the machine accepts" } else { "" };
        let guide = given.unwrap_or_else(|| all_inputs(models));
        let seen = first.seen()?.and(&second.seen()?);
        let evidence = compare(models, &seen, &guide, self.min_length, self.queries);
        if matches!(evidence, Evidence::Tested(_)) && of_machines() == Some(Evidence::Proved) {
            output::say("The machine in the net's states is equivalent, but the net may leave it on longer inputs.");
        }
        // The search spells features in its own way, so its inputs with features cannot be looked up.
        self.tell(evidence, which, !seen.is_partial() && !first.reads_features() && !second.reads_features())
    }

    fn tell(&self, evidence: Evidence, which: &str, counts_unseen: bool) -> Result<Done, CliError> {
        match evidence {
            Evidence::Proved => output::print("equivalent\n")?,
            Evidence::Tested(reach) => {
                let mut sentences = Vec::from_iter(self.all_inputs_tried(&reach, which));
                let Reach { random, longest, unseen, .. } = reach;
                if random > 0 {
                    let random = thousands(random);
                    sentences
                        .push(format!("They agree on {random} more, of up to {longest} symbols, drawn at random."));
                }
                sentences
                    .extend(counts_unseen.then(|| format!("Of these, {} were unseen in training.", thousands(unseen))));
                output::print(format_args!("no difference found\n{}\n", sentences.join(" ")))?;
            }
            Evidence::Refuted(difference, reach) => {
                if let Some(reach) = reach {
                    let how_short = match (reach.random, difference.input.len()) {
                        (1.., _) => "This one was drawn at random, so a shorter one may differ too.",
                        (0, 0) => "They differ on the empty input; --min-length 1 passes over it.",
                        (0, _) => "So this one is a shortest.",
                    };
                    let tried = self.all_inputs_tried(&reach, which).map(|tried| tried + " ");
                    output::say(tried.unwrap_or_default() + how_short);
                }
                let [first, second] =
                    difference.outputs.map(|it| it.as_deref().map_or("(rejected)".to_owned(), spelled));
                let input = spelled(&difference.input);
                // The exit status is the answer, so a closed pipe must not change it.
                let _ = output::print(format_args!("different\ninput:  {input}\nfirst:  {first}\nsecond: {second}\n"));
                return Ok(Done::WithFinding);
            }
        }
        Ok(Done::Well)
    }

    /// A scenario's automaton is taken as the other side's run had it.
    fn open(&self) -> Result<[Translator; 2], CliError> {
        let names = [&self.first, &self.second];
        let mut sides = [self.setting.translator(names[0])?, self.setting.translator(names[1])?];
        for side in 0..2 {
            sides[side].expect_symbols("`equiv`")?;
            if let Some(seed) =
                sides[1 - side].origin.seed()?.filter(|&seed| seed != 1 && sides[side].origin.lacks_seed())
            {
                sides[side] = self.setting.translator(&format!("{}/{seed}", names[side]))?;
            }
        }
        Ok(sides)
    }

    fn all_inputs_tried(&self, reach: &Reach, which: &str) -> Option<String> {
        (reach.tried > 0).then(|| {
            let lengths = format!("{} to {}", self.min_length, counted(reach.complete_below - 1, "symbol"));
            format!("They agree on all inputs of {lengths}{which}: {}.", thousands(reach.tried))
        })
    }
}

fn all_inputs(models: [&dyn Model; 2]) -> Transducer {
    Transducer::accepting_all(models.map(|model| model.alphabets().source.names()).concat().into())
        .with_features_shown()
}
