//! The SRN as a kind of model: its limits, its warnings, and starting a run.

use std::sync::Arc;

use super::adam::Adam;
use super::backprop::JOB_ROWS;
use super::model::SrnModel;
use super::network::Shape;
use super::online::Online;
use super::pretrained::{Pretrained, Prior};
use super::settings::{Setup, Srn, TrainerName, WarmStart};
use crate::eval::Metric;
use crate::fault::Fault;
use crate::learn::neural::{
    Cut, NetLearner, Prunable, Pruner, idle_patience, schema_with_defaults, within_memory, within_weights,
};
use crate::learn::{Attachment, Dynamics, Kind, Labels, LearnError, Learner, Model, Recipe, Start, Take, Term};
use crate::nn::epochs::{EpochSettings, Epochs, Trainer};
use crate::nn::matrix_bytes;
use crate::symbol::{Pair, Symbol};
use crate::task::{TaskSize, TrainingSet};
use crate::text::{counted, printable, thousands};

pub const KIND: Kind = Kind {
    name: "srn",
    schema: schema_with_defaults::<Srn>,
    resolve: |keys| Ok(Arc::new(Srn::resolve(keys)?)),
    load: |saved| Ok(Box::new(SrnModel::load(saved)?)),
    search_keys: &[],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

const LABELS: Labels = Labels {
    about: "An SRN, or Elman net, slides a window along the source and writes exactly one symbol at each \
            step.",
    terms: &[
        Term("epoch", "One pass over the training pairs."),
        Term("squared error", "The cost of the trainer `online`, for each symbol that the net should write."),
        Term("cost per word", "That of `adam`, which is cross-entropy: how surprised the net is by each symbol."),
        Term::BATCHES,
    ],
    dynamics: Dynamics::Fitting,
    right: Term::BATCHES.0,
    step: "epoch",
    size: "pairs",
    cost: "cost per word",
    bulk: Some(Metric::Weights),
    columns: &[Metric::Epochs, Metric::Units],
    convergence: None,
};

impl Recipe for Srn {
    fn attachment(&self) -> Option<Attachment<'_>> {
        let Some(Prior::Named(name)) = &self.prior else { return None };
        Some(Attachment { key: "prior", name, take: Take::Model(Box::new(|model| self.with_prior(model))) })
    }

    fn labels(&self) -> Labels {
        let labels = match self.trainer {
            TrainerName::Adam => LABELS,
            TrainerName::Online => Labels { cost: "squared error", ..LABELS },
        };
        if self.prune { Labels { size: "hidden units", dynamics: Dynamics::Shrinking, ..labels } } else { labels }
    }

    fn chooses_on_dev(&self) -> bool {
        self.prune || self.patience.is_some()
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        self.within_limits(&self.shape(size.source_symbols, size.target_symbols), self.batch_steps(size))
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        let shape = self.shape(size.source_symbols, size.target_symbols);
        // A checkpoint and a model to show are each made from a copy.
        2 * self.net_bytes(&shape) + self.batch_bytes(&shape, self.batch_steps(size))
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        let unfit_prior = self.pretrained().and_then(|prior| prior.check(&data.alphabets).err());
        [unfit_prior, short_window(self.window, data), idle_patience(self.patience, data)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let word_steps = self.epochs as f64 * size.pairs as f64 * (size.mean_length + 1.0);
        word_steps * (2e-7 + 4e-11 * self.shape(size.source_symbols, size.target_symbols).multiply_adds() as f64)
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let shape = self.shape(data.alphabets.source.len(), data.alphabets.target.len());
        let targets = data.pairs.targets();
        let batch_steps = (self.batch() * (targets.longest() + 1)).min(targets.symbols().len() + targets.len());
        self.within_limits(&shape, batch_steps)?;
        if let Some(prior) = self.pretrained() {
            prior.check(&data.alphabets)?;
        }
        let rounds = Rounds { settings: self.clone(), data: data.clone(), seed };
        if self.prune {
            return Ok(Start::training(Pruner::open(rounds, self.hidden, data, saved)?));
        }
        rounds.learner(None, saved).map(Start::Training)
    }
}

impl Srn {
    fn batch_steps(&self, size: &TaskSize) -> usize {
        (self.batch().min(size.pairs) as f64 * (size.mean_length + 1.0)) as usize
    }

    /// The memory of the weights, and of everything else that has a number for each weight.
    fn net_bytes(&self, shape: &Shape) -> u64 {
        let has_momentum = self.online.is_some_and(|online| online.momentum > 0.0);
        let copies = if self.adam.is_some() { 5 } else { 2 + u64::from(has_momentum) };
        (copies + u64::from(self.patience.is_some()))
            * shape.blueprint(0.0).bytes().max(shape.plain().blueprint(0.0).bytes())
    }

    fn batch_bytes(&self, shape: &Shape, steps: usize) -> u64 {
        self.adam.map_or(0, |_| 3 * matrix_bytes(steps, self.hidden) + matrix_bytes(JOB_ROWS, shape.outputs()))
    }

    /// Refuses a net that is too large, given the word steps in a batch.
    fn within_limits(&self, shape: &Shape, batch_steps: usize) -> Result<(), Fault> {
        let key = if shape.inputs() > 10 * (self.hidden + shape.outputs()) { "window" } else { "hidden" };
        within_weights(shape.blueprint(0.0).count(), key)?;
        let net = self.net_bytes(shape);
        let batch = self.batch_bytes(shape, batch_steps);
        within_memory(net + batch, if batch > net { "batch" } else { key })
    }

    fn with_prior(&self, prior: &dyn Model) -> Result<Arc<dyn Recipe>, Fault> {
        let saved = prior.save();
        let Ok(model) = SrnModel::load(&saved) else {
            return Err(
                Fault::new("the prior is no plain SRN").help("name a run of the kind `srn`, without `categories`")
            );
        };
        let Shape { hidden, code, .. } = model.shape();
        if hidden != self.hidden {
            let fault = Fault::new(format!("the prior has {hidden} hidden units, and this net {}", self.hidden));
            return Err(fault.help(format!("set `hidden = {hidden}`")));
        }
        if code != self.code {
            let help = code.map_or("leave out `code`".to_owned(), |code| format!("set `code = {code}`"));
            return Err(Fault::new("the prior's codes are not of this net's size").help(help));
        }
        let prior = Prior::Found { fingerprint: blake3::hash(&saved), net: Arc::new(model.into_pretrained()) };
        Ok(Arc::new(Self { prior: Some(prior), ..self.clone() }))
    }

    /// The key that most likely made the weights overflow.
    fn blamed_key(&self) -> &'static str {
        // Where rate × decay passes 2, AdamW flips each weight and makes it larger.
        if self.adam.is_some() && self.rate <= 1.0 && self.decay * self.rate > 2.0 { "decay" } else { "rate" }
    }
}

/// A round of pruning removes at most one unit in this many.
const COARSEST_CUT: usize = 4;
/// Pruning gives up once it cannot remove one unit in this many.
const FINEST_CUT: usize = 20;
/// A pruned net is trained for `epochs` divided by this, but for at least this many if `epochs` allows.
const RETRAINING: usize = 5;

/// Makes the learner of the whole net, and of each smaller one if it is pruned.
struct Rounds {
    settings: Srn,
    data: Arc<TrainingSet>,
    seed: u64,
}

impl Prunable for Rounds {
    fn first_cut(units: usize) -> Cut {
        Cut { spared: 0, removed: units.div_ceil(COARSEST_CUT) }
    }

    fn gentler(cut: Cut, units: usize) -> Option<Cut> {
        Some(Cut { removed: cut.removed / 2, ..cut }).filter(|cut| cut.removed >= units.div_ceil(FINEST_CUT))
    }

    fn learner(&self, from: Option<(&[u8], Cut)>, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        let mut settings = self.settings.clone();
        let whole = |net: &Arc<Pretrained>| WarmStart { net: net.clone(), units: (0..settings.hidden).collect() };
        let mut warm_start = settings.pretrained().map(whole);
        if let Some((model, cut)) = from {
            let net = Arc::new(SrnModel::load(model)?.into_pretrained());
            let units = cut.survivors(&net.norms());
            settings.hidden = units.len();
            settings.epochs = (settings.epochs / RETRAINING).max(settings.epochs.min(RETRAINING));
            warm_start = Some(WarmStart { net, units });
        }
        let shape = settings.shape(self.data.alphabets.source.len(), self.data.alphabets.target.len());
        let setup = Arc::new(Setup { settings, shape, warm_start, data: self.data.clone(), seed: self.seed });
        match self.settings.adam {
            Some(adam) => in_epochs(Adam::new(setup.clone(), adam), setup, saved),
            None => in_epochs(Online::new(setup.clone(), self.settings.online.unwrap_or_default()), setup, saved),
        }
    }

    fn load(saved: &[u8]) -> Result<(Box<dyn Model>, usize), LearnError> {
        let model = SrnModel::load(saved)?;
        let units = model.shape().hidden;
        Ok((Box::new(model), units))
    }
}

fn in_epochs(
    trainer: impl Trainer + 'static,
    setup: Arc<Setup>,
    saved: Option<&[u8]>,
) -> Result<Box<dyn Learner>, LearnError> {
    let data = setup.data.clone();
    let settings = &setup.settings;
    let epoch_settings = EpochSettings {
        blueprint: setup.shape.blueprint(settings.spread),
        seed: setup.seed,
        stream: "srn".to_owned(),
        pairs: data.pairs.len(),
        epochs: settings.epochs,
        patience: settings.patience.filter(|_| !data.dev.is_empty()),
    };
    let blamed_key = settings.blamed_key();
    let longest_target = data.pairs.targets().longest() as u32;
    Ok(Box::new(NetLearner::new(Epochs::open(epoch_settings, trainer, saved)?, &data, blamed_key, move |weights| {
        let trainer = setup.settings.trainer;
        Box::new(SrnModel::new(setup.data.alphabets.clone(), setup.shape, weights, longest_target, trainer))
    })))
}

/// The share of the pairs that may lie beyond the window before it is worth a warning.
const TOLERATED: f64 = 0.05;

/// Warns if the net cannot see far enough ahead. Step t has seen the source up to t + `after`. If two
/// sources agree that far and their targets differ at t, no weights get both right. It compares only
/// neighbours in sorted order, since those share the longest prefixes.
fn short_window([before, after]: [usize; 2], data: &TrainingSet) -> Option<Fault> {
    let mut sorted: Vec<Pair<'_>> = data.pairs.iter().collect();
    sorted.sort_unstable_by_key(|pair| (pair.source, pair.target));
    let differing = sorted.array_windows().filter(|[a, b]| a.source != b.source && a.target != b.target);
    let needs = differing.map(|[a, b]| (shared(a.source, b.source).saturating_sub(shared(a.target, b.target)), a, b));
    let clashes: Vec<_> = needs.filter(|(need, ..)| *need > after).collect();
    if clashes.len() as f64 <= TOLERATED * sorted.len() as f64 {
        return None;
    }
    let enough = clashes.iter().map(|(need, ..)| need).max()?;
    let (_, a, b) = clashes.iter().min_by_key(|(_, a, b)| a.source.len() + b.source.len())?;
    let [a, b] = [a, b].map(|pair| excerpt(&data.alphabets.source.spell(pair.source)));
    let message = format!(
        "the net sees {} ahead, too few for {} of the {} training pairs: it must write differently for `{a}` and \
         `{b}` before it sees where they differ",
        counted(after, "symbol"),
        thousands(clashes.len()),
        thousands(sorted.len()),
    );
    Some(Fault::new(message).help(format!("`window = [{before}, {enough}]` tells them all apart")).under("window"))
}

/// The length of the common prefix.
fn shared(a: &[Symbol], b: &[Symbol]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((cut, _)) => format!("{}...", printable(&text[..cut])),
        None => printable(text).into_owned(),
    }
}
