//! An [`Architecture`] as a kind of model.

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::architecture::{Architecture, Inventor, MAX_BEAM, within_length};
use super::footprint::{Footprint, work};
use super::learner::{NetLearner, idle_patience};
use super::model::{Design, NetModel};
use super::tokenizer::{Tokenizer, Vocabulary};
use crate::eval::Metric;
use crate::fault::Fault;
use crate::learn::{Dynamics, Kind, Labels, LearnError, Recipe, Search, Settings, Start, Term, over_preset};
use crate::nn::descent::{Descent, Objective};
use crate::nn::epochs::{EpochSettings, Epochs, Tally};
use crate::nn::{Blueprint, Example, Loss, Network, Tape, TrainingSettings};
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::{TaskSize, TrainingSet};

/// A kind's own keys, beside those that all share.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Neural<A> {
    #[serde(flatten)]
    architecture: A,
    #[serde(flatten)]
    training: TrainingSettings,
    /// How many outputs the search keeps at each step; 1 always takes the likeliest symbol.
    #[schemars(default, range(min = 1, max = MAX_BEAM))]
    beam: u8,
}

impl<A: Architecture> Default for Neural<A> {
    fn default() -> Self {
        Self { architecture: A::default(), training: A::TRAINING, beam: A::BEAM }
    }
}

/// The kind of model that has this architecture.
pub const fn kind<A: Architecture>() -> Kind {
    Kind {
        name: A::KIND,
        schema: schema_with_defaults::<Neural<A>>,
        resolve: |keys| {
            let recipe = over_preset(&Neural::<A>::default(), keys)?;
            recipe.architecture.check()?;
            Ok(Arc::new(recipe))
        },
        load: |saved| Ok(Box::new(NetModel::<A>::load(saved)?)),
        search_keys: &["beam"],
        defaults_for: A::defaults_for,
    }
}

/// A schema with the defaults of the whole struct. The derived one has those of each flattened part.
pub fn schema_with_defaults<T: JsonSchema + Serialize + Default>(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = T::json_schema(generator);
    for (key, value) in T::default().settings() {
        if let Some(default) = schema.pointer_mut(&format!("/properties/{key}/default")) {
            *default = value;
        }
    }
    schema
}

/// Those of any net on the tape.
pub fn labels(about: &'static str) -> Labels {
    Labels {
        about,
        terms: &[
            Term("epoch", "One pass over the training pairs."),
            Term(
                "cost per symbol",
                "Cross-entropy: how surprised the net is by each symbol of the target. Training makes it smaller.",
            ),
            Term::BATCHES,
        ],
        dynamics: Dynamics::Fitting,
        right: Term::BATCHES.0,
        step: "epoch",
        size: "pairs",
        cost: "cost per symbol",
        bulk: Some(Metric::Weights),
        columns: &[Metric::Epochs],
        convergence: None,
    }
}

impl<A: Architecture> Recipe for Neural<A> {
    fn labels(&self) -> Labels {
        labels(A::ABOUT)
    }

    /// Even without `patience`, its costs are fitted to them.
    fn chooses_on_dev(&self) -> bool {
        true
    }

    fn makes_up_pairs(&self) -> bool {
        self.architecture.made_up_pairs() > 0
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        // The longest pair may yet be held out, so here only the mean is ground for a refusal.
        self.footprint(Vocabulary::estimated(size), size.pairs, size.mean_length as usize).within_limits()
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        self.footprint(Vocabulary::estimated(size), size.pairs, 0).learner()
    }

    fn working_memory(&self, size: &TaskSize, longest: [usize; 2], search: Option<Search>) -> u64 {
        let [trained, translated] =
            longest.map(|length| self.footprint(Vocabulary::estimated(size), size.pairs, length));
        let search = translated.translating(search.map_or(self.beam.into(), |search| search.beam));
        trained.pool().saturating_add(search.max(trained.costs()))
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        let too_large = self.check(data).err();
        let invents = || self.inventor(&self.architecture.tokenizer(data), data).is_some();
        let invents_none = (too_large.is_none() && self.makes_up_pairs() && !invents()).then(|| {
            let help = "a made-up pair needs a stem: three letters in a row that are copied";
            Fault::new("no pairs can be made up here, so `hallucinate` has no effect").help(help).under("hallucinate")
        });
        let warnings =
            [too_large, self.architecture.warning(), idle_patience(self.training.patience, data), invents_none];
        warnings.into_iter().flatten().collect()
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        const SECONDS_PER_WORK: f64 = 1e-10;
        let vocabulary = Vocabulary::estimated(size);
        let pair = work(self.footprint(vocabulary, 0, 0).blueprint().count(), 2 * (size.mean_length as usize + 1));
        let pairs = size.pairs + self.architecture.made_up_pairs();
        SECONDS_PER_WORK * pair as f64 * pairs as f64 * self.epochs(vocabulary, pairs) as f64
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        // A run that has begun goes on, even if its memory is estimated higher now than it was then.
        if saved.is_none() {
            self.check(&data)?;
        }
        let vocabulary = Vocabulary::of(&data.alphabets);
        let mut blueprint = Blueprint::default();
        let network = Arc::new(self.architecture.build(vocabulary, &mut blueprint));
        let design = Arc::new(Design::new(self.architecture.clone(), self.beam, &data));
        let inventor = self.inventor(&design.tokenizer, &data);
        let pairs = data.pairs.len() + inventor.as_ref().map_or(0, |_| self.architecture.made_up_pairs());
        let objective =
            TeacherForcing { design: design.clone(), network: network.clone(), inventor, data: data.clone() };
        let run = EpochSettings {
            blueprint,
            seed,
            stream: A::KIND.to_owned(),
            pairs,
            epochs: self.epochs(vocabulary, pairs),
            patience: self.training.patience.filter(|_| !data.dev.is_empty()),
        };
        let descent = Descent::new(objective, self.training, run.clone(), A::SHORT_FIRST, data.clone());
        Ok(Start::training(NetLearner::new(Epochs::open(run, descent, saved)?, &data, "rate", move |weights| {
            Box::new(NetModel { design: design.clone(), network: network.clone(), weights })
        })))
    }
}

impl<A: Architecture> Neural<A> {
    /// On so many pairs, with `length` symbols on each side.
    fn footprint(&self, vocabulary: Vocabulary, pairs: usize, length: usize) -> Footprint<A> {
        let batch = self.training.batch.min(pairs + self.architecture.made_up_pairs());
        let keeps_best = self.training.patience.is_some();
        Footprint { architecture: self.architecture.clone(), vocabulary, batch, length, keeps_best }
    }

    fn epochs(&self, vocabulary: Vocabulary, pairs: usize) -> usize {
        let usual = || self.architecture.epochs(vocabulary, pairs.max(1) as f64, self.training.batch);
        self.training.epochs.unwrap_or_else(|| (usual().round() as usize).max(1))
    }

    /// `None` unless pairs are to be made up, and can be.
    fn inventor(&self, tokenizer: &A::Tokenizer, data: &TrainingSet) -> Option<Inventor> {
        self.makes_up_pairs().then(|| self.architecture.inventor(tokenizer, data))?
    }

    fn check(&self, data: &TrainingSet) -> Result<(), Fault> {
        let longest = within_length(data)?;
        self.footprint(Vocabulary::of(&data.alphabets), data.pairs.len(), longest).within_limits()
    }
}

/// Training on each target's tokens, given the right ones before it.
struct TeacherForcing<A: Architecture> {
    design: Arc<Design<A>>,
    network: Arc<A::Network>,
    inventor: Option<Inventor>,
    data: Arc<TrainingSet>,
}

impl<A: Architecture> Objective for TeacherForcing<A> {
    type Example = Example;

    const IS_PER_SYMBOL: bool = true;

    fn example(&self, pair: Pair<'_>, _: &mut Random) -> Example {
        self.design.example(pair, &self.design.alphabets).expect("the training pairs made the vocabulary")
    }

    /// If the made-up input is a dev or test input, the real pair stands in for it.
    fn made_up(&self, pair: Pair<'_>, random: &mut Random) -> Example {
        let real = self.example(pair, random);
        let Some(invent) = &self.inventor else { return real };
        let alphabets = &self.data.alphabets;
        let mut input = pair.source.to_vec();
        let (features, _) = alphabets.source.split_features(pair.source);
        invent(&mut input[features.len()..], &real.target, random);
        if self.data.held_out.contains(&input, &alphabets.source) {
            return real;
        }
        Example { source: self.design.tokenizer.source(&input, alphabets), ..real }
    }

    fn length(&self, pair: Pair<'_>) -> usize {
        pair.source.len() + pair.target.len()
    }

    fn work(&self, weights: usize, example: &Example) -> usize {
        work(weights, example.source.len() + example.target.len())
    }

    fn members(&self) -> usize {
        self.network.members()
    }

    fn learn(&self, member: usize, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        self.network.learn(member, tape, batch, loss)
    }
}
