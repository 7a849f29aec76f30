//! `translab equiv`.

use std::sync::Arc;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::args::Setting;
use super::asking::Asking;
use super::progress::Meter;
use super::{CliError, Done, output};
use crate::extract::{Evidence, ProofAttempt, Reach, Scope, Subject, compare, inputs_with_features};
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::symbol::{Alphabet, Pairs, Strings, Symbol};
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
    /// A machine file (.dot, .att, .toml), a run's folder, SCENARIO:RUN, SCENARIO:TASK or SCENARIO:AUTOMATON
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
        let tasks = sides.iter().filter_map(|side| side.origin.data().transpose()).collect::<Result<Vec<_>, _>>()?;
        let mut scope = self.scope(&sides, &tasks)?;
        let first = sides[0].as_model();
        let mut asked = self.asking.open(Some(&first.alphabets().source))?;
        let second = match &mut asked {
            Some((program, inputs)) => {
                scope
                    .given
                    .splice(..0, inputs.iter().flat_map(|inputs| named(inputs, &program.alphabet).take(self.queries)));
                Subject::Program(program)
            }
            None => Subject::Model(sides[sides.len() - 1].as_model()),
        };
        let subjects = [Subject::Model(first), second];
        let features = if tasks.is_empty() { " with one feature" } else { " with the task's features" };
        let features = if scope.possible.is_some() { features } else { "" };
        let machines =
            subjects.iter().filter(|subject| subject.model().is_some_and(|model| model.is_machine())).count();
        let accepted = if machines == 1 && self.second.is_some() { " that the machine accepts" } else { "" };
        let which = [features, accepted].concat();
        // The search spells features in its own way, so its inputs with features cannot be looked up.
        let counts_unseen =
            !scope.seen.is_partial() && scope.possible.is_none() && sides.iter().any(|it| it.model().is_some());

        let mut meter = Meter::new();
        let mut show =
            |tried: usize| meter.show(tried as f32 / self.queries as f32, || format!("{} tried", thousands(tried)));
        let evidence = compare(subjects, scope, &mut show)?;
        drop(meter);
        if let Some((program, _)) = &mut asked {
            if let Evidence::Refuted(difference, _) = &evidence {
                program.check_input(&difference.input)?;
            }
            program.check()?;
        }
        self.tell(evidence, &which, counts_unseen)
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

    fn scope(&self, sides: &[Translator], tasks: &[Arc<Dataset>]) -> Result<Scope, Fault> {
        let mut scope = Scope { min_length: self.min_length, queries: self.queries, ..Scope::default() };
        for side in sides {
            scope.seen = scope.seen.and(&side.seen()?);
        }
        for data in tasks {
            scope.given.extend(sources(data).flat_map(|it| named(it, &data.alphabets.source)).take(self.queries));
        }
        scope.possible = sides.iter().any(Translator::reads_features).then(|| possible_inputs(sides, tasks));
        Ok(scope)
    }

    fn tell(&self, evidence: Evidence, which: &str, counts_unseen: bool) -> Result<Done, CliError> {
        match evidence {
            Evidence::Proved => output::print("equivalent\n")?,
            Evidence::Tested(reach) => {
                let mut lines = vec!["no difference found".to_owned()];
                lines.extend(self.all_inputs_tried(&reach, which));
                lines.extend(others_tried(&reach));
                let unseen = || format!("Unseen in training: {} of these.", thousands(reach.unseen));
                lines.extend((counts_unseen && reach.inputs() > 0).then(unseen));
                lines.push(match reach.proof {
                    ProofAttempt::NotTried => {
                        "No proof was tried: that takes a machine or a DTRNN on each side.".to_owned()
                    }
                    ProofAttempt::Failed => "A proof was tried, and none was found.".to_owned(),
                    ProofAttempt::OnAccepted => {
                        let least = (self.min_length > 0 && reach.inputs() > 0)
                            .then(|| format!(" of {} or more", counted(self.min_length, "symbol")));
                        format!(
                            "They are proved to agree on all inputs{}{which}; of others the proof says nothing.",
                            least.unwrap_or_default()
                        )
                    }
                });
                output::print(lines.join("\n") + "\n")?;
            }
            Evidence::Refuted(difference, reach) => {
                if let Some(reach) = reach {
                    let how_short = match difference.input.len() {
                        0 => "They differ on the empty input; --min-length 1 passes over it.",
                        length if length <= reach.complete_below.max(self.min_length) => match self.min_length {
                            0 => "No shorter input differs.",
                            _ => "No shorter input that --min-length allows differs.",
                        },
                        _ => "A shorter one than this may differ too.",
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

    fn all_inputs_tried(&self, reach: &Reach, which: &str) -> Option<String> {
        (reach.tried > 0 && reach.complete_below > 1).then(|| {
            let lengths = format!("{} to {}", self.min_length, counted(reach.complete_below - 1, "symbol"));
            format!("They agree on all inputs of {lengths}{which}: {}.", thousands(reach.tried))
        })
    }
}

fn others_tried(reach: &Reach) -> Option<String> {
    let kinds = [(reach.given, "given"), (reach.random, "drawn at random"), (reach.pumped, "that repeat a loop")];
    let kinds =
        kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{} {kind}", thousands(*count)));
    let kinds = kinds.collect::<Vec<_>>().join(", ");
    (!kinds.is_empty()).then(|| format!("They agree on inputs of up to {}: {kinds}.", counted(reach.longest, "symbol")))
}

/// By their symbols' names, as those are shown.
fn named<'a>(inputs: &'a Strings, alphabet: &Alphabet) -> impl Iterator<Item = Vec<String>> + use<'a> {
    let shown = alphabet.with_features_shown();
    inputs.iter().map(move |input| shown.names_of(input))
}

fn sources(data: &Dataset) -> impl Iterator<Item = &Strings> {
    [&data.test, &data.training.dev, &data.training.pairs].into_iter().map(Pairs::sources)
}

/// For models with features: those of any input of their tasks, or else any one, and then letters.
fn possible_inputs(sides: &[Translator], tasks: &[Arc<Dataset>]) -> Transducer {
    let mut alphabet = Alphabet::default();
    let mut bundles: Vec<Vec<Symbol>> = Vec::new();
    for data in tasks {
        let source = &data.alphabets.source;
        let features = sources(data).flat_map(Strings::iter).map(|input| source.split_features(input).0);
        bundles.extend(features.map(|bundle| bundle.iter().map(|&feature| alphabet.adopt(feature, source)).collect()));
    }
    let mut names: Vec<_> = sides.iter().flat_map(|side| side.as_model().alphabets().source.names()).collect();
    // A machine file has a feature as a symbol in brackets, which must not be taken for a letter.
    let known = Alphabet::from(Vec::from_iter(names.iter().map(|name| name.to_string())));
    let features = (0..known.len()).map(Symbol::from_index).filter(|&symbol| known.is_feature(symbol));
    let features: Vec<_> = features.map(|feature| alphabet.adopt(feature, &known)).collect();
    let shown = alphabet.with_features_shown();
    names.retain(|name| shown.get(name).is_none());
    names.into_iter().for_each(|name| _ = alphabet.intern(name));
    if tasks.is_empty() {
        bundles = features.into_iter().map(|feature| vec![feature]).collect();
    }
    inputs_with_features(&bundles, &alphabet)
}
