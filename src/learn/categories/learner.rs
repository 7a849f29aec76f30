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
use crate::symbol::{Alphabet, Alphabets, Pair, Pairs};
use crate::task::TrainingSet;
use crate::text::thousands;

/// What comes before the learner inside.
#[derive(Serialize, Deserialize)]
enum Preparation {
    Searching(ClassSearch),
    Rewriting(Box<Rewriting>),
}

enum CategoryStage {
    Preparing(Preparation),
    Started(Arc<Labeller>, Start),
}

/// The front of a checkpoint; that of the learner inside follows it. Once that learner has started only the classes
/// are kept, since its pairs follow from them as the training pairs do from their task.
#[derive(Serialize, Deserialize)]
struct Checkpoint<P, C> {
    /// Translab 0.1.0 did not save this, so its preparations begin their stage again.
    preparation: Option<P>,
    classes: Option<C>,
}

pub struct CategoryLearner {
    inner: Arc<dyn Recipe>,
    data: Arc<TrainingSet>,
    seed: u64,
    stage: CategoryStage,
}

impl CategoryLearner {
    /// Without `given` classes it searches for some.
    pub fn new(inner: Arc<dyn Recipe>, given: Option<&Classes>, data: Arc<TrainingSet>, seed: u64) -> Self {
        let preparation = match given {
            Some(classes) => Preparation::Rewriting(Rewriting::new(classes.over(data.alphabets.clone())).into()),
            None => Preparation::Searching(ClassSearch::new(&data.alphabets)),
        };
        Self { inner, data, seed, stage: CategoryStage::Preparing(preparation) }
    }

    /// Brings a new learner to where a checkpoint was taken.
    pub fn resume(&mut self, saved: &[u8]) -> Result<(), LearnError> {
        let (Checkpoint { preparation, classes }, saved_inner) = codec::decode_front(saved)?;
        if let Some(preparation) = preparation {
            self.stage = CategoryStage::Preparing(preparation);
        } else if let Some(classes) = classes {
            let mut rewriting = Rewriting::new(classes);
            while !rewriting.step(&self.data.pairs) {}
            let saved_inner = Some(saved_inner).filter(|saved| !saved.is_empty());
            self.stage = started(&*self.inner, &rewriting, &self.data, self.seed, saved_inner)?;
        }
        Ok(())
    }
}

/// Starts the learner inside, once the pairs are rewritten.
fn started(
    inner: &dyn Recipe,
    rewriting: &Rewriting,
    data: &TrainingSet,
    seed: u64,
    saved: Option<&[u8]>,
) -> Result<CategoryStage, LearnError> {
    let labeller = Labeller::new(usage(rewriting, data));
    let data = labelled_set(rewriting, data, &labeller.spelling);
    Ok(CategoryStage::Started(labeller.into(), inner.start(data.into(), seed, saved)?))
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

    // The learner inside finds its own stand-ins, but it does not know the words that occur only as members of a class.
    let is_kept = |name: &str| {
        rewriting.classes.words.source.get(name).is_some() || !alphabets.source.resembling(name).is_empty()
    };
    let (mut dev, dev_words) = (Vec::new(), data.dev_alphabets());
    for pair in data.dev.iter() {
        let source = data.alphabets.source.with_stand_ins(pair.source, &dev_words.source, is_kept);
        let source = Vec::from_iter(source.iter().map(|&word| words.source.adopt(word, &dev_words.source)));
        let target = Vec::from_iter(pair.target.iter().map(|&word| words.target.adopt(word, &dev_words.target)));
        dev.push(rewriting.rewrite(Pair { source: &source, target: &target }));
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
    let (pairs, dev) = (numbered(&rewriting.pairs), numbered(&dev));
    let only_in_dev = extended.names_beyond(&alphabets);
    let (origin, added, tagged) = (data.origin.clone(), data.added.clone(), data.tagged);
    TrainingSet { alphabets, pairs, dev, only_in_dev, origin, added, tagged, ..TrainingSet::default() }
}

impl Learner for CategoryLearner {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        match &mut self.stage {
            CategoryStage::Started(_, Start::Training(inner)) => return inner.step(events),
            CategoryStage::Started(_, Start::Ready(_)) => return Ok(Step::Finished),
            CategoryStage::Preparing(Preparation::Searching(search)) => {
                if let Some(classes) = search.step(&self.data) {
                    events.push(Event::Milestone(format!("categories found: {}", thousands(classes.names.len()))));
                    self.stage = CategoryStage::Preparing(Preparation::Rewriting(Rewriting::new(classes).into()));
                }
            }
            CategoryStage::Preparing(Preparation::Rewriting(rewriting)) => {
                if rewriting.step(&self.data.pairs) {
                    self.stage = started(&*self.inner, rewriting, &self.data, self.seed, None)?;
                }
            }
        }
        Ok(Step::More)
    }

    fn progress(&self) -> Progress {
        let preparing = |detail: &str| Progress { detail: detail.to_owned(), ..Progress::default() };
        match &self.stage {
            CategoryStage::Preparing(Preparation::Searching(_)) => preparing("finding classes"),
            CategoryStage::Preparing(Preparation::Rewriting(_)) => preparing("labelling pairs"),
            CategoryStage::Started(_, Start::Training(inner)) => inner.progress(),
            CategoryStage::Started(_, Start::Ready(_)) => Progress::READY,
        }
    }

    fn model(&self) -> Box<dyn Model> {
        let CategoryStage::Started(labeller, inner) = &self.stage else { return rejecting_all(&self.data.alphabets) };
        Box::new(CategoryModel { labeller: labeller.clone(), inner: inner.model() })
    }

    fn save(&self) -> Vec<u8> {
        match &self.stage {
            CategoryStage::Preparing(preparation) => {
                codec::encode(&Checkpoint { preparation: Some(preparation), classes: None::<()> })
            }
            CategoryStage::Started(labeller, inner) => {
                let checkpoint = Checkpoint { preparation: None::<()>, classes: Some(&labeller.usage.classes) };
                [codec::encode(&checkpoint), inner.learner().map_or(Vec::new(), Learner::save)].concat()
            }
        }
    }

    fn metrics(&self) -> Metrics {
        let CategoryStage::Started(labeller, inner) = &self.stage else { return Metrics::new() };
        let mut metrics = inner.learner().map_or(Metrics::new(), Learner::metrics);
        metrics.insert(Metric::Categories, labeller.usage.classes.names.len().into());
        metrics
    }
}
