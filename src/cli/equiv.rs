//! `translab equiv`.

use std::sync::Arc;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::args::Setting;
use super::asking::{Asking, confirm};
use super::progress::Meter;
use super::{CliError, Done, output};
use crate::extract::{Evidence, ProofAttempt, Reach, Scope, Subject, compare, inputs_with_features};
use crate::fault::Fault;
use crate::task::Dataset;
use crate::text::{counted, printable, thousands};
use crate::translator::Translator;

/// Prove that two machines, or a DTRNN and a machine, translate alike; or else search for an input on which they differ
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab equiv asynchronous:T3/alopex/1 asynchronous:T3
  translab equiv learned.att client.dot
  translab equiv stem.dot --command ./stem.sh --tokens chars")]
pub struct Equiv {
    /// A .translab file, a machine file (.dot, .att, .toml), a run's folder, SCENARIO:RUN, SCENARIO:TASK or SCENARIO:AUTOMATON
    first: String,
    /// Another
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    second: Option<String>,
    /// Where one is no machine: the most inputs to try
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000_000))]
    queries: usize,
    /// Where one is no machine: the length of the shortest inputs to try
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = RangedU64ValueParser::<usize>::new().range(0..=200))]
    min_length: usize,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    asking: Asking,
}

pub fn spelled(string: &[String]) -> String {
    let symbols: Vec<_> = string.iter().map(|symbol| symbol.replace(' ', "␣")).collect();
    if symbols.is_empty() { "(empty)".to_owned() } else { printable(&symbols.join(" ")).into_owned() }
}

impl Equiv {
    pub fn execute(self) -> Result<Done, CliError> {
        let sides = self.open()?;
        let tasks = tasks(&sides)?;
        let first = sides[0].as_model();
        let (mut program, inputs) = self.asking.open(Some(&first.alphabets().source))?.unzip();
        let own = inputs.flatten().zip(program.as_ref().map(|program| program.alphabet.clone()));
        let mut scope = self.scope(&sides, &tasks)?;
        scope.given.splice(..0, own.iter().map(|(inputs, alphabet)| (inputs, alphabet)));
        let second = program.as_mut().map_or(Subject::Model(sides[sides.len() - 1].as_model()), Subject::Program);
        let subjects = [Subject::Model(first), second];
        let features = if tasks.is_empty() { " with one feature" } else { " with the task's features" };
        let features = if scope.possible.is_some() { features } else { "" };
        // The search spells features in its own way, so its inputs with features cannot be looked up.
        let counts_unseen =
            !scope.seen.is_partial() && scope.possible.is_none() && sides.iter().any(|it| it.model().is_some());

        let mut meter = Meter::new();
        let mut show =
            |tried: usize| meter.show(tried as f32 / self.queries as f32, || format!("{} tried", thousands(tried)));
        let evidence = compare(subjects, scope, &mut show)?;
        drop(meter);
        if let Some(program) = &mut program {
            confirm(program, &evidence)?;
        }
        self.tell(evidence, features, counts_unseen)
    }

    /// The one or two models. A scenario's automaton is taken as the other side's run had it.
    fn open(&self) -> Result<Vec<Translator>, CliError> {
        let names: Vec<_> = [&self.first].into_iter().chain(&self.second).collect();
        let mut sides = names.iter().map(|name| self.setting.translator(name)).collect::<Result<Vec<_>, _>>()?;
        for side in 0..sides.len() {
            sides[side].expect_symbols("`equiv`")?;
            let other = &sides[sides.len() - 1 - side];
            if let Some(seed) = other.origin.seed()?.filter(|&seed| seed != 1 && sides[side].origin.lacks_seed()) {
                sides[side] = self.setting.translator(&format!("{}/{seed}", names[side]))?;
            }
        }
        Ok(sides)
    }

    fn scope<'a>(&self, sides: &[Translator], tasks: &'a [Arc<Dataset>]) -> Result<Scope<'a>, Fault> {
        let mut scope = Scope { min_length: self.min_length, queries: self.queries, ..Scope::default() };
        for side in sides {
            scope.seen = scope.seen.and(&side.seen()?);
        }
        for data in tasks {
            let sets = [&data.test, &data.training.dev, &data.training.pairs];
            scope.given.extend(sets.map(|pairs| (pairs.sources(), &data.alphabets.source)));
        }
        if sides.iter().any(Translator::reads_features) {
            let alphabets: Vec<_> = sides.iter().map(|side| &side.as_model().alphabets().source).collect();
            scope.possible = Some(inputs_with_features(&alphabets, &scope.given));
        }
        Ok(scope)
    }

    /// `features` says which of those the inputs had, in words that follow "inputs".
    fn tell(&self, evidence: Evidence, features: &str, counts_unseen: bool) -> Result<Done, CliError> {
        match evidence {
            Evidence::Proved => output::print("equivalent\n")?,
            Evidence::Tested(reach) => {
                let mut lines = vec!["no difference found".to_owned()];
                lines.extend(self.all_inputs_tried(&reach, features));
                lines.extend(others_tried(&reach));
                let unseen = || format!("Unseen in training: {} of these.", thousands(reach.unseen));
                lines.extend((counts_unseen && reach.inputs() > 0).then(unseen));
                lines.extend(reach.left_out());
                lines.push(match reach.proof {
                    ProofAttempt::NotTried => {
                        "No proof was tried: that takes a machine or a DTRNN on each side.".to_owned()
                    }
                    ProofAttempt::Failed => "A proof was tried, and none was found.".to_owned(),
                    ProofAttempt::OnAccepted => format!(
                        "They are proved to agree on all inputs{}; of others the proof says nothing.",
                        if reach.inputs() > 0 { self.which(&reach, features) } else { features.to_owned() }
                    ),
                });
                output::print(lines.join("\n") + "\n")?;
            }
            Evidence::Refuted(difference, reach) => {
                if let Some(reach) = reach {
                    let how_short = match difference.input.len() {
                        0 => "They differ on the empty input; --min-length 1 passes over it.".to_owned(),
                        length if length <= reach.complete_below.max(self.min_length) => {
                            format!("No shorter input{} differs.", self.which(&reach, features))
                        }
                        _ => "A shorter one than this may differ too.".to_owned(),
                    };
                    let tried = self.all_inputs_tried(&reach, features).map(|tried| tried + " ");
                    output::say(tried.unwrap_or_default() + &how_short);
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

    /// The inputs that a search was about, in words that follow "inputs".
    fn which(&self, reach: &Reach, features: &str) -> String {
        let least = (self.min_length > 0).then(|| format!(" of {} or more", counted(self.min_length, "symbol")));
        least.unwrap_or_default() + features + accepted(reach)
    }

    fn all_inputs_tried(&self, reach: &Reach, features: &str) -> Option<String> {
        (reach.tried > 0).then(|| match reach.complete_below - 1 {
            0 => "They agree on the empty input.".to_owned(),
            longest => {
                let lengths = format!("{} to {}", self.min_length, counted(longest, "symbol"));
                format!(
                    "They agree on all inputs of {lengths}{features}{}: {}.",
                    accepted(reach),
                    thousands(reach.tried)
                )
            }
        })
    }
}

fn accepted(reach: &Reach) -> &'static str {
    if reach.only_accepted { " that the machine accepts" } else { "" }
}

fn others_tried(reach: &Reach) -> Option<String> {
    let kinds = [(reach.given, "given"), (reach.random, "drawn at random"), (reach.pumped, "that repeat a loop")];
    let kinds =
        kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{} {kind}", thousands(*count)));
    let kinds = kinds.collect::<Vec<_>>().join(", ");
    (!kinds.is_empty()).then(|| format!("They agree on inputs of up to {}: {kinds}.", counted(reach.longest, "symbol")))
}

/// The pairs of the sides' runs. Two machines have no need of them, unless they read features.
fn tasks(sides: &[Translator]) -> Result<Vec<Arc<Dataset>>, Fault> {
    if sides.len() == 2 && sides.iter().all(|side| side.as_model().is_machine() && !side.reads_features()) {
        return Ok(Vec::new());
    }
    sides.iter().filter_map(|side| side.origin.data().transpose()).collect()
}
