//! An [`Aligner`] as a kind of model: its keys, its limits and its training.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::front_end::{FrontEnd, MAX_STRIDE, Stacker};
use super::model::{AligningModel, Design, target_tokens, tokens_for};
use super::{Aligner, AligningNet, Input, InputShape};
use crate::fault::Fault;
use crate::learn::neural::{
    self, MAX_BEAM, NetLearner, Vocabulary, halved_keys, idle_patience, schema_with_defaults, within_length,
    within_memory, within_weights,
};
use crate::learn::{Kind, Labels, LearnError, Reads, Recipe, Search, Start, over_preset};
use crate::nn::descent::{Descent, Objective, PART_WORK, further_copies};
use crate::nn::epochs::{EpochSettings, Epochs, Tally};
use crate::nn::{Blueprint, Loss, Tape, Token, TrainingSettings, matrix_bytes};
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::{FrameSize, TaskSize, TrainingSet};
use crate::text::{counted, thousands};

/// A kind's own keys, beside those that all share.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Keys<A> {
    #[serde(flatten)]
    architecture: A,
    /// On frames: how many make one step of the net. By default 3, or fewer if the symbols are short.
    #[schemars(range(min = 1, max = MAX_STRIDE))]
    stride: Option<usize>,
    /// On frames: how much a training recording is sped up or slowed down and made noisy at each use; 1 by default.
    #[schemars(range(min = 0.0, max = 4.0))]
    distortion: Option<f32>,
    #[serde(flatten)]
    training: TrainingSettings,
    /// How many outputs the search keeps at each step; with 1, each step takes its own choice.
    #[schemars(default, range(min = 1, max = MAX_BEAM))]
    beam: u8,
}

impl<A: Aligner> Default for Keys<A> {
    fn default() -> Self {
        Self { architecture: A::default(), stride: None, distortion: None, training: A::TRAINING, beam: 1 }
    }
}

/// The kind of model that has this net.
pub const fn kind<A: Aligner>() -> Kind {
    Kind {
        name: A::KIND,
        schema: schema_with_defaults::<Keys<A>>,
        resolve: |keys| {
            let recipe = over_preset(&Keys::<A>::default(), keys)?;
            recipe.architecture.check()?;
            Ok(Arc::new(recipe))
        },
        load: |saved| Ok(Box::new(AligningModel::<A>::load(saved)?)),
        search_keys: &["beam"],
        defaults_for: Kind::SAME_ON_ANY_TASK,
    }
}

impl<A: Aligner> Recipe for Keys<A> {
    fn labels(&self) -> Labels {
        neural::labels(A::ABOUT)
    }

    fn reads(&self) -> Reads {
        A::READS
    }

    /// Even without `patience`, its costs are fitted to them.
    fn chooses_on_dev(&self) -> bool {
        true
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        // The longest pair may yet be held out, so here only the mean is ground for a refusal.
        self.within_limits(size, mean_length(size))
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        let footprint = self.footprint(size, 0);
        let copies = further_copies(self.training.batch.min(size.pairs));
        footprint.tables.saturating_add(footprint.blueprint.bytes().saturating_mul(copies))
    }

    fn working_memory(&self, size: &TaskSize, longest: [usize; 2], _search: Option<Search>) -> u64 {
        let [trained, translated] = longest.map(|length| self.footprint(size, length));
        trained.training.saturating_add(translated.translating)
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        const SECONDS_PER_WORK: f64 = 1e-10;
        SECONDS_PER_WORK * self.footprint(size, mean_length(size)).work as f64 * (size.pairs * self.epochs(size)) as f64
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        let given = [("stride", self.stride.is_some()), ("distortion", self.distortion.is_some())];
        let idle = given.into_iter().filter(|(_, is_given)| *is_given && !data.alphabets.source.has_recordings());
        let idle = idle.map(|(key, _)| Fault::new(format!("`{key}` has no effect, since it is for frames")).under(key));
        let of_pairs = self.check(data, &FrontEnd::new(data, self.stride)).unwrap_or_else(Some);
        of_pairs.into_iter().chain(idle).chain(idle_patience(self.training.patience, data)).collect()
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let front_end = FrontEnd::new(&data, self.stride);
        // A run that has begun goes on, even if its memory is estimated higher now than it was then.
        if saved.is_none() {
            self.check(&data, &front_end)?;
        }
        let design = Arc::new(Design::new(self.architecture.clone(), front_end, self.beam, &data));
        let mut blueprint = Blueprint::default();
        let net = Arc::new(design.build(&mut blueprint));
        let run = EpochSettings {
            blueprint,
            seed,
            stream: A::KIND.to_owned(),
            pairs: data.pairs.len(),
            epochs: self.epochs(&task_size(&data)),
            patience: self.training.patience.filter(|_| !data.dev.is_empty()),
        };
        let distortion = self.distortion.unwrap_or(1.0);
        let objective = Aligning { design: design.clone(), net: net.clone(), data: data.clone(), distortion };
        let descent = Descent::new(objective, self.training, run.clone(), false, data.clone());
        Ok(Start::training(NetLearner::new(Epochs::open(run, descent, saved)?, &data, "rate", move |weights| {
            Box::new(AligningModel { design: design.clone(), net: net.clone(), weights })
        })))
    }
}

/// In symbols or frames.
fn mean_length(size: &TaskSize) -> usize {
    size.frames.map_or(size.mean_length, |frames| frames.mean) as usize
}

fn task_size(data: &TrainingSet) -> TaskSize {
    let Vocabulary { source_symbols, target_symbols, .. } = Vocabulary::of(&data.alphabets);
    let frames = FrameSize::of(&data.pairs, &data.alphabets.source);
    TaskSize { pairs: data.pairs.len(), source_symbols, target_symbols, frames, ..TaskSize::default() }
}

/// Roughly the multiply-adds of one pair, as [`PART_WORK`] counts them.
fn work(weights: usize, steps: usize, slots: usize, target: usize) -> usize {
    const OVERHEAD: usize = 20_000;
    const FOR_EACH_SUM: usize = 100;
    steps.saturating_mul(weights.saturating_add(OVERHEAD)).saturating_add(FOR_EACH_SUM * slots * target)
}

/// What a net takes on pairs of one length. The memory is in bytes.
struct Footprint {
    blueprint: Blueprint,
    work: usize,
    /// The weights, their two moments, their gradient, their transposes, and perhaps the best so far.
    tables: u64,
    training: u64,
    translating: u64,
}

impl<A: Aligner> Keys<A> {
    fn epochs(&self, size: &TaskSize) -> usize {
        // Distortion makes each pass over recordings a new one, so more of them pay.
        let factor = if size.frames.is_some() { 1560.0 } else { 1100.0 };
        self.training.epochs.unwrap_or((factor / (size.pairs.max(1) as f64).sqrt()).ceil() as usize)
    }

    /// `length` is that of a source, in symbols or frames.
    fn footprint(&self, size: &TaskSize, length: usize) -> Footprint {
        const BYTES_PER_SUM: u64 = 32;
        let (source, steps, target) = match size.frames {
            Some(frames) => {
                let stacker = Stacker::new(frames, self.stride);
                (stacker.source(), length.div_ceil(stacker.stride), frames.longest_target)
            }
            None => (InputShape::Symbols { tokens: Vocabulary::estimated(size).source_tokens() }, length, length),
        };
        let mut blueprint = Blueprint::default();
        let net = self.architecture.build(source, tokens_for(size.target_symbols), &mut blueprint);
        let (steps, slots) = (steps + net.end_marks(), net.slots(steps));
        let target = target.min(slots);
        let work = work(blueprint.count(), steps, slots, target);

        let inputs = if size.frames.is_some() { matrix_bytes(2, source.size()) } else { 0 };
        let step =
            inputs + A::ROWS_PER_MATRIX * blueprint.parts.iter().map(|part| matrix_bytes(1, part.columns)).sum::<u64>();
        // A part of a batch has most steps if its targets are short.
        let most_pairs = 1 + PART_WORK / self::work(blueprint.count(), steps, slots, 0).max(1);
        let pairs = self.training.batch.min(size.pairs).min(most_pairs);
        let sums = BYTES_PER_SUM * (slots * (target + 1)) as u64;
        Footprint {
            work,
            tables: blueprint.bytes().saturating_mul(5 + u64::from(self.training.patience.is_some())),
            training: step.saturating_mul((pairs * steps) as u64).saturating_add(sums),
            translating: super::model::translating_bytes(step / 2, steps),
            blueprint,
        }
    }

    /// Refuses a net that is too large, at the key that lowers the excess most when it is halved.
    fn within_limits(&self, size: &TaskSize, length: usize) -> Result<(), Fault> {
        let amounts = |keys: &Self| {
            let footprint = keys.footprint(size, length);
            [footprint.blueprint.count() as u64, footprint.tables.saturating_add(footprint.training)]
        };
        let blamed = |which: usize| {
            let keys = halved_keys(&self.architecture).into_iter();
            let left = keys.map(|(key, architecture)| (amounts(&Self { architecture, ..self.clone() })[which], key));
            left.min().map(|(_, key)| key).unwrap_or_default()
        };
        let [weights, memory] = amounts(self);
        within_weights(weights as usize, &blamed(0))?;
        within_memory(memory, &blamed(1))
    }

    /// Refuses pairs that it cannot train on at all, and warns of those whose targets it has no time to write.
    fn check(&self, data: &TrainingSet, front_end: &FrontEnd) -> Result<Option<Fault>, Fault> {
        let sources = &data.alphabets.source;
        let size = task_size(data);
        if size.frames.is_none() {
            within_length(data)?;
        }
        self.within_limits(&size, sources.longest(data.pairs.sources()))?;

        let net = self.architecture.build(front_end.source(), 2, &mut Blueprint::default());
        let is_cramped = |&pair: &usize| {
            let Pair { source, target } = data.pairs.get(pair);
            net.slots(front_end.steps(source, sources)) < net.rules().slots_for(target)
        };
        let cramped: Vec<usize> = (0..data.pairs.len()).filter(is_cramped).collect();
        let Some(&first) = cramped.first() else { return Ok(None) };
        let fault = Fault::new(format!(
            "the net has too few steps to write the target of {} of {}, and learns nothing from those; the first is {}",
            thousands(cramped.len()),
            counted(data.pairs.len(), "training pair"),
            data.place(first)
        ));
        let fault = match front_end {
            FrontEnd::Frames(stacker) if stacker.stride > 1 => {
                fault.help(format!("make `stride` smaller than {}", stacker.stride)).under("stride")
            }
            FrontEnd::Frames(_) => fault.help("a symbol takes a frame, and a repeated one two").under("kind"),
            FrontEnd::Symbols(_) => {
                fault.help("it writes at most two symbols for each that it reads, and four more").under("kind")
            }
        };
        if cramped.len() < data.pairs.len() { Ok(Some(fault)) } else { Err(fault) }
    }
}

/// Training on the sum over alignments.
struct Aligning<A: Aligner> {
    design: Arc<Design<A>>,
    net: Arc<A::Net>,
    data: Arc<TrainingSet>,
    distortion: f32,
}

impl<A: Aligner> Objective for Aligning<A> {
    type Example = (Input, Vec<Token>);

    const IS_PER_SYMBOL: bool = false;

    fn example(&self, pair: Pair<'_>, random: &mut Random) -> Self::Example {
        let read = |distortion| {
            let input = self.design.front_end.read(pair.source, &self.data.alphabets.source, distortion);
            input.expect("the training pairs made the front end")
        };
        let distorted = (self.distortion > 0.0).then(|| read(Some((self.distortion, random))));
        // A faster tempo may leave too few steps for the target, and the pair would teach nothing.
        let has_room = |input: &Input| self.net.slots(input.steps()) >= self.net.rules().slots_for(pair.target);
        (distorted.filter(has_room).unwrap_or_else(|| read(None)), target_tokens(pair.target))
    }

    fn length(&self, pair: Pair<'_>) -> usize {
        self.design.front_end.steps(pair.source, &self.data.alphabets.source)
    }

    fn work(&self, weights: usize, (input, target): &Self::Example) -> usize {
        work(weights, input.steps() + self.net.end_marks(), self.net.slots(input.steps()), target.len())
    }

    fn learn(&self, _member: usize, tape: &mut Tape<'_>, batch: &[Self::Example], loss: Loss) -> Tally {
        let (inputs, targets): (Vec<_>, Vec<_>) = batch.iter().map(|(input, target)| (input, &target[..])).unzip();
        let slots = self.net.forward(tape, &inputs);
        tape.alignment_loss(&slots, &targets, self.net.rules(), loss)
    }
}
