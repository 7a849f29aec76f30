//! Training with categories: find the classes, rewrite the pairs, then train the learner inside.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::classes::{Classes, LabelNames, Token};
use super::labeller::{Counts, Labeller, Usage, count_trigrams};
use super::model::CategoryModel;
use super::rewriting::{Rewriting, Rewritten};
use super::search::ClassSearch;
use crate::codec;
use crate::eval::{Metric, Metrics};
use crate::learn::machine::rejecting_all;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Recipe, Start, Step};
use crate::symbol::{Alphabet, Alphabets, Pair, Pairs, Symbol};
use crate::task::TrainingSet;
use crate::text::thousands;

enum CategoryStage {
    Searching(ClassSearch),
    Rewriting(Box<Rewriting>),
    Started(Arc<Labeller>, Start),
}

/// The front of a checkpoint; that of the learner inside follows it. The steps before that learner
/// are few and quick, so they are taken again and not stored.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    classes: Option<Classes>,
    /// Since the stage began; `None` once the learner inside has.
    steps: Option<u64>,
}

pub struct CategoryLearner {
    inner: Arc<dyn Recipe>,
    data: Arc<TrainingSet>,
    seed: u64,
    stage: CategoryStage,
    steps: u64,
}

impl CategoryLearner {
    /// Without `given` classes it searches for some.
    pub fn new(inner: Arc<dyn Recipe>, given: Option<&Classes>, data: Arc<TrainingSet>, seed: u64) -> Self {
        let stage = match given {
            Some(classes) => CategoryStage::Rewriting(Rewriting::new(classes.over(data.alphabets.clone())).into()),
            None => CategoryStage::Searching(ClassSearch::new(data.clone())),
        };
        Self { inner, data, seed, stage, steps: 0 }
    }

    /// Brings a new learner to where a checkpoint was taken.
    pub fn resume(&mut self, saved: &[u8]) -> Result<(), LearnError> {
        let (Checkpoint { classes, steps }, saved_inner) = codec::decode_front(saved)?;
        if let Some(classes) = classes {
            self.stage = CategoryStage::Rewriting(Rewriting::new(classes).into());
        }
        while !matches!(self.stage, CategoryStage::Started(..)) && steps.is_none_or(|steps| self.steps < steps) {
            self.prepare(steps.is_none().then_some(saved_inner), &mut Vec::new())?;
        }
        Ok(())
    }

    /// One step towards the start of the learner inside, which goes on from `saved` if there is that.
    fn prepare(&mut self, saved: Option<&[u8]>, events: &mut Vec<Event>) -> Result<(), LearnError> {
        self.steps += 1;
        match &mut self.stage {
            CategoryStage::Searching(search) => {
                if let Some(classes) = search.step() {
                    events.push(Event::Milestone(format!("categories found: {}", thousands(classes.names.len()))));
                    self.stage = CategoryStage::Rewriting(Rewriting::new(classes).into());
                    self.steps = 0;
                }
            }
            CategoryStage::Rewriting(rewriting) => {
                if rewriting.step(&self.data.pairs) {
                    let labeller = Labeller::new(usage(rewriting, &self.data));
                    let data = labelled_set(rewriting, &self.data, &labeller.spelling);
                    self.stage =
                        CategoryStage::Started(labeller.into(), self.inner.start(data.into(), self.seed, saved)?);
                }
            }
            CategoryStage::Started(..) => {}
        }
        Ok(())
    }
}

fn usage(rewriting: &Rewriting, data: &TrainingSet) -> Usage {
    let mut uses = vec![0; rewriting.classes.entries.len()];
    let mut trigrams = Counts::new();
    for pair in &rewriting.pairs {
        pair.read.iter().for_each(|&entry| uses[entry] += 1);
        count_trigrams(&pair.source, &mut trigrams);
    }
    Usage { alphabets: data.alphabets.clone(), classes: rewriting.classes.clone(), uses, trigrams }
}

/// What the learner inside is given.
fn labelled_set(rewriting: &Rewriting, data: &TrainingSet, spelling: &LabelNames) -> TrainingSet {
    let mut words = rewriting.classes.words.clone();
    let sorted = |side: fn(&Rewritten) -> &[Token], words: &Alphabet| {
        let tokens: BTreeSet<Token> = rewriting.pairs.iter().flat_map(side).copied().collect();
        let names: BTreeSet<String> = tokens.into_iter().map(|token| spelling.name(token, words).into()).collect();
        Alphabet::from(Vec::from_iter(names))
    };
    let alphabets = Alphabets {
        source: sorted(|pair| &pair.source, &words.source),
        target: sorted(|pair| &pair.target, &words.target),
    };

    // A training set has no names for the words that only `dev` has; these are names that no word has.
    let nameless = |string: &[Symbol], known: &Alphabet, words: &mut Alphabet| -> Vec<Symbol> {
        let mut renumber = |word: Symbol| words.intern(&format!("\n{}", word.0));
        string.iter().map(|&word| if word.index() < known.len() { word } else { renumber(word) }).collect()
    };
    let mut dev = Vec::new();
    for pair in data.dev.iter() {
        let source = &nameless(pair.source, &data.alphabets.source, &mut words.source);
        let target = &nameless(pair.target, &data.alphabets.target, &mut words.target);
        dev.push(rewriting.rewrite(Pair { source, target }));
    }

    let mut extended = alphabets.clone();
    let mut numbered = |rewritten: &[Rewritten]| {
        let mut pairs = Pairs::default();
        for Rewritten { source, target, .. } in rewritten {
            pairs.push(
                source.iter().map(|&token| extended.source.intern(&spelling.name(token, &words.source))),
                target.iter().map(|&token| extended.target.intern(&spelling.name(token, &words.target))),
            );
        }
        pairs
    };
    let pairs = numbered(&rewriting.pairs);
    TrainingSet { alphabets, pairs, dev: numbered(&dev), automaton: None, origin: data.origin.clone() }
}

impl Learner for CategoryLearner {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        match &mut self.stage {
            CategoryStage::Started(_, Start::Training(inner)) => inner.step(events),
            CategoryStage::Started(_, Start::Ready(_)) => Ok(Step::Finished),
            _ => self.prepare(None, events).map(|()| Step::More),
        }
    }

    fn progress(&self) -> Progress {
        let preparing = |detail: &str| Progress { detail: detail.to_owned(), ..Progress::default() };
        match &self.stage {
            CategoryStage::Searching(_) => preparing("finding classes"),
            CategoryStage::Rewriting(_) => preparing("labelling pairs"),
            CategoryStage::Started(_, Start::Training(inner)) => inner.progress(),
            CategoryStage::Started(_, Start::Ready(_)) => Progress::READY,
        }
    }

    fn model(&self) -> Box<dyn Model> {
        let CategoryStage::Started(labeller, inner) = &self.stage else { return rejecting_all(&self.data.alphabets) };
        Box::new(CategoryModel { labeller: labeller.clone(), inner: inner.model() })
    }

    fn save(&self) -> Vec<u8> {
        let steps = Some(self.steps);
        let (checkpoint, inner) = match &self.stage {
            CategoryStage::Searching(_) => (Checkpoint { classes: None, steps }, Vec::new()),
            CategoryStage::Rewriting(rewriting) => {
                (Checkpoint { classes: Some(rewriting.classes.clone()), steps }, Vec::new())
            }
            CategoryStage::Started(labeller, inner) => {
                let inner = inner.learner().map_or(Vec::new(), Learner::save);
                (Checkpoint { classes: Some(labeller.usage.classes.clone()), steps: None }, inner)
            }
        };
        [codec::encode(&checkpoint), inner].concat()
    }

    fn metrics(&self) -> Metrics {
        let CategoryStage::Started(labeller, inner) = &self.stage else { return Metrics::new() };
        let mut metrics = inner.learner().map_or(Metrics::new(), Learner::metrics);
        metrics.insert(Metric::Categories, labeller.usage.classes.names.len().into());
        metrics
    }
}
