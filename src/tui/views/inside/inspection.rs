//! A run's model, opened to be traced and to have a machine extracted. All of it is slow, and done off the
//! screen's thread.

use std::sync::Arc;

use crate::eval::{InputJudge, Seen};
use crate::extract::{self, Evidence, Extracted, Extraction, Fidelity, Limits, Sources, Subject, verify};
use crate::fst::{Difference, StateId, Transducer, shortest_difference};
use crate::learn::view::{Category, Cell, StateSpace, Trace};
use crate::learn::{Model, NoMachine};
use crate::readable::{Grounds, Rules};
use crate::report::Projection;
use crate::scenario::{ResultKey, Run};
use crate::store::RunFolder;
use crate::symbol::Pair;
use crate::task::{Dataset, distinct_inputs};
use crate::text::thousands;
use crate::translator::notice;
use crate::tui::background::{Job, Reporter};
use crate::tui::draw::alignment::{Answer, Block};
use crate::tui::draw::machine::{Highlight, MachinePicture};

/// A machine is set beside its model on about this many test inputs.
const COMPARED_INPUTS: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// A place in the test set.
    Pair(usize),
    Typed(String),
    /// By their names.
    Symbols(Vec<String>),
}

/// A machine that a model is, or that stands for it.
pub struct ShownMachine {
    pub picture: MachinePicture,
    /// Unless the model is this machine.
    pub fidelity: Option<Fidelity>,
    /// Whether the model is this machine, for a kind that has proofs.
    pub evidence: Option<Evidence>,
    /// If the task has an automaton: a shortest input on which the two differ, if there is one.
    pub verdict: Option<Option<Difference>>,
    /// Rewrite rules, if a few say all that it does.
    pub rules: Vec<String>,
}

impl ShownMachine {
    pub fn new(machine: Transducer, asked: &Seen, stands_for: Option<&dyn Model>, data: &Dataset) -> Self {
        let items = distinct_inputs(&data.test);
        let sample = items.iter().step_by(items.len().div_ceil(COMPARED_INPUTS).max(1));
        let inputs: Vec<_> = sample.map(|&item| data.test.get(item).source).collect();
        let fidelity = stands_for.map(|model| Fidelity::measure(&machine, asked, model, &inputs, &data.alphabets));
        let verdict = data.training.automaton.as_ref().map(|truth| shortest_difference(&machine, truth));
        let picture = MachinePicture::new(machine);
        let has_rules = picture.can_be_drawn() && verdict.is_none();
        let rules =
            has_rules.then(|| Rules::telling(&picture.machine, Grounds::Typical(data.training.pairs.sources())));
        Self { picture, fidelity, evidence: None, verdict, rules: rules.unwrap_or_default() }
    }

    /// An input on which it differs from the task's machine or else from the net, by its symbols' names.
    pub fn difference(&self) -> Option<&[String]> {
        match (&self.verdict, &self.evidence) {
            (Some(Some(difference)), _) | (_, Some(Evidence::Refuted(difference, _))) => Some(&difference.input),
            _ => None,
        }
    }
}

pub struct Inspection {
    pub run: Arc<Run>,
    pub data: Arc<Dataset>,
    pub model: Arc<dyn Model>,
    /// The folder that has this model, if it is a finished run's.
    pub folder: Option<RunFolder>,
    pub facts: String,
    /// The model's own machine, or why it has lost the one that its kind should have.
    pub machine: Option<Result<ShownMachine, NoMachine>>,
    /// The task's automaton.
    pub truth: Option<MachinePicture>,
    pub categories: Option<Vec<Category>>,
    /// Its states on training lengths and on longer strings, and the principal components of the first.
    pub spaces: Vec<StateSpace>,
    pub components: Option<Projection>,
}

/// One input's way through a model.
pub struct TracedInput {
    pub title: String,
    /// The names of its symbols.
    pub symbols: Vec<String>,
    pub block: Block,
    pub trace: Trace,
}

impl Inspection {
    pub fn new(run: Arc<Run>, data: Arc<Dataset>, model: Arc<dyn Model>) -> Self {
        let facts: Vec<_> = model.facts().into_iter().map(|(name, value)| format!("{name} {value}")).collect();
        let (categories, inner) = model.categories().unzip();
        let machine = match inner.unwrap_or(&*model).machine() {
            Err(NoMachine::NotFiniteState | NoMachine::Categories) => None,
            Err(why) => Some(Err(why)),
            // It reads and writes labels, and so can be compared with nothing.
            Ok(machine) if inner.is_some() => Some(Ok(ShownMachine {
                picture: MachinePicture::new(machine),
                fidelity: None,
                evidence: None,
                verdict: None,
                rules: Vec::new(),
            })),
            Ok(machine) => {
                let evidence = model.provable().map(|net| verify(net, &machine, Some(data.training.pairs.sources())));
                let stands_for = (!model.is_machine()).then_some(&*model);
                Some(Ok(ShownMachine { evidence, ..ShownMachine::new(machine, &Seen::default(), stands_for, &data) }))
            }
        };
        let truth = data.training.automaton.as_deref().cloned().map(MachinePicture::new);
        let spaces = model.state_spaces(&data);
        let components = spaces.first().map(Projection::components);
        Self {
            facts: facts.join(" · "),
            folder: None,
            run,
            data,
            machine,
            truth,
            categories,
            spaces,
            components,
            model,
        }
    }

    pub fn shown_machine(&self) -> Option<&ShownMachine> {
        self.machine.as_ref()?.as_ref().ok()
    }

    pub fn trace(&self, input: &Input) -> TracedInput {
        let mut alphabets = self.data.alphabets.clone();
        let test = &self.data.test;
        let mut typed_notice = None;
        let (title, source) = match input {
            Input::Pair(_) if test.is_empty() => ("no test pairs; t types an input".to_owned(), Vec::new()),
            Input::Pair(item) => {
                let item = item % test.len();
                let title = format!("test pair {} of {}", thousands(item + 1), thousands(test.len()));
                (title, test.get(item).source.to_vec())
            }
            Input::Typed(line) => {
                let source = match self.run.task.tokens().read_source(line, &mut alphabets.source) {
                    Ok(source) => source,
                    Err(fault) => return TracedInput::unreadable(line, fault.message),
                };
                typed_notice = notice(line, &source, self.run.task.tokens(), &*self.model, &alphabets.source);
                ("typed".to_owned(), source)
            }
            Input::Symbols(names) => {
                ("where they differ".to_owned(), names.iter().map(|name| alphabets.source.intern(name)).collect())
            }
        };
        let judge = InputJudge::new(&self.run.task, &self.data, &source, &mut alphabets);
        let target = match input {
            Input::Pair(item) => item.checked_rem(test.len()).map(|item| test.get(item).target),
            _ => judge.as_ref().map(InputJudge::target),
        };
        let translation = self.model.translate(&[&source], &mut alphabets).pop().unwrap_or_default();
        let is_right =
            target.and(judge.as_ref()).map(|judge| judge.is_right(translation.accepted(), &alphabets.target));
        let own = translation.accepted().map(|target| [Pair { source: &source, target }]);
        let cost = own.and_then(|own| self.model.costs(&own, &alphabets)?.pop());
        let blank = Answer { model: "output".to_owned(), hue: self.run.hue, is_right, cost, ..Answer::default() };
        let mut answer = blank.saying(&translation, &source, [&alphabets.source, &alphabets.target]);
        // A trace marks each step that leaves its target, so a right output is traced against itself.
        let followed = if is_right == Some(true) { translation.accepted() } else { target };
        let mut trace = self.model.trace(&source, followed, &alphabets).unwrap_or_default();
        if let Some(machine) = self.shown_machine().map(|shown| &shown.picture.machine) {
            // States are called what the picture calls them.
            answer.note = translation.note.map(|note| note.explain_in(machine, &source, &alphabets.source));
            for cell in trace.steps.iter_mut().flat_map(|step| &mut step.cells) {
                if let Cell::State(state) = *cell {
                    *cell = Cell::Text(machine.state_label(state));
                }
            }
        }
        TracedInput {
            title,
            symbols: source.iter().map(|&symbol| alphabets.source.name(symbol).to_owned()).collect(),
            trace,
            block: Block {
                source: alphabets.source.spell(&source),
                target: target.map(|target| alphabets.target.spell(target)),
                answers: vec![answer.noting(typed_notice)],
                task: Some(self.run.task.clone()),
                reading: None,
            },
        }
    }
}

impl TracedInput {
    fn unreadable(line: &str, why: String) -> Self {
        let answer = Answer { model: "output".to_owned(), note: Some(why), ..Answer::default() };
        let block = Block { source: line.to_owned(), answers: vec![answer], ..Block::default() };
        Self { title: "typed".to_owned(), symbols: Vec::new(), block, trace: Trace::default() }
    }

    /// The last place of the input that has been read by this step.
    pub fn reading(&self, step: usize) -> Option<usize> {
        self.trace.steps.iter().take(step + 1).rev().find_map(|step| step.position)
    }

    /// Where a step leads in the model's own machine.
    pub fn own_light(&self, step: usize, machine: &Transducer) -> Option<Highlight> {
        let current = self.trace.steps.get(step)?;
        let state = current.state.filter(|state| state.index() < machine.states.len())?;
        let from = step.checked_sub(1).and_then(|before| self.trace.steps[before].state);
        let read = current.position.and_then(|position| machine.alphabets.source.get(self.symbols.get(position)?));
        let edge = match (current.position, step) {
            (Some(_), _) => Some((from.or(Some(StateId::START)), state)),
            (None, 0) => Some((None, state)),
            (None, _) => from.filter(|&from| from != state).map(|from| (Some(from), state)),
        };
        Some(Highlight { state, edges: Vec::from_iter(edge), read })
    }

    /// Where any other machine is once it has read as much of the input.
    pub fn light(&self, step: usize, machine: &Transducer) -> Option<Highlight> {
        Highlight::after(machine, self.symbols.get(..self.reading(step).map_or(0, |position| position + 1))?)
    }
}

/// A report is made each time that the extraction has got this much further.
const BETWEEN_REPORTS: f32 = 0.01;

pub enum Stage {
    /// How far it is, from 0 to 1 and in words.
    Asking(f32, String),
    Found(Box<ShownMachine>),
    Failed(String),
}

pub struct Extractor {
    pub run: ResultKey,
    pub stage: Stage,
    job: Job<Stage>,
}

fn extract(inspection: &Inspection, reporter: &Reporter<Stage>) {
    let model = &*inspection.model;
    let mut due = 0.0;
    let mut onlooker = |extraction: &Extraction| {
        if extraction.fraction() >= due {
            due = extraction.fraction() + BETWEEN_REPORTS;
            reporter.report(Stage::Asking(extraction.fraction(), extraction.standing()));
        }
        reporter.is_heard()
    };
    let data = &inspection.data;
    let extracted = match &inspection.folder {
        Some(folder) => folder.extracted(model, data, &mut onlooker),
        None => extract::extract(&mut Subject::Model(model), Sources::of(data), Limits::default(), &mut onlooker),
    };
    reporter.report(match extracted {
        Ok(None) => return,
        Ok(Some(Extracted { machine, asked, evidence, .. })) => {
            let evidence = model.provable().map(|_| evidence);
            Stage::Found(Box::new(ShownMachine { evidence, ..ShownMachine::new(machine, &asked, Some(model), data) }))
        }
        Err(error) => Stage::Failed(format!("No machine could be extracted: {error}.")),
    });
}

impl Extractor {
    pub fn start(inspection: Arc<Inspection>) -> Self {
        let run = inspection.run.result_key.clone();
        let stage = Stage::Asking(0.0, "Asking the model…".to_owned());
        Self { run, stage, job: Job::start(move |reporter| extract(&inspection, reporter)) }
    }

    /// True if there is news.
    pub fn refresh(&mut self) -> bool {
        self.job.reports().pop().map(|stage| self.stage = stage).is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    pub fn shown_machine(&self) -> Option<&ShownMachine> {
        if let Stage::Found(shown) = &self.stage { Some(shown) } else { None }
    }
}
