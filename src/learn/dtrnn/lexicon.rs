//! The trainer for real spelling, where some words will never come out right. It has the gradient
//! trainer's loss, but makes one attempt on words of every length, at a rate that falls to zero, and
//! ends with the weights that got most development words right.

use serde::{Deserialize, Serialize};

use super::fused::{Batch, Judge, Loss, Runner, Tape};
use super::learner::{Lesson, Trainer, Turn};
use super::network::Net;
use super::settings::LexiconSettings;
use crate::kernel::LANES;
use crate::learn::{Event, Sample};
use crate::nn::Vector;
use crate::nn::adam::{AdamW, Slices};
use crate::random::Random;
use crate::symbol::Pair;

const BETAS: [f32; 2] = [0.9, 0.99];
const EPSILON: f32 = 1e-8;
/// How often the weights are judged in a run, and on how many words at most.
const JUDGEMENTS: u64 = 40;
const MAX_JUDGED: usize = 1_000;

#[derive(Serialize, Deserialize)]
pub struct State {
    net: Net,
    means: Vector,
    squares: Vector,
    random: Random,
    epochs: u64,
    /// Summed since the weights were last judged.
    loss: f64,
    strings: usize,
    /// While they are being judged: the batches that are done, and the words that were loosely right.
    judging: Option<(usize, usize)>,
    best: Option<(usize, Net)>,
    /// Once the epochs are spent: how many training words have been found tightly right.
    checked: usize,
}

pub struct Lexicon {
    settings: LexiconSettings,
    lesson: Lesson,
    /// The development words or, if there are none, a spread of the training words.
    judged: Vec<Batch>,
    judged_words: usize,
    tape: Tape,
    gradient: Vector,
    state: State,
}

impl Trainer for Lexicon {
    type Settings = LexiconSettings;
    type State = State;
    const PACE: &str = "rate";

    fn new(settings: LexiconSettings, lesson: Lesson, seed: u64) -> Self {
        let Lesson { shape, examples, .. } = &lesson;
        let pairs = if examples.data.dev.is_empty() { &examples.data.pairs } else { &examples.data.dev };
        let is_readable = |pair: &Pair<'_>| pair.source.iter().all(|symbol| symbol.index() < shape.source_symbols);
        let mut words: Vec<_> = pairs.iter().step_by(pairs.len().div_ceil(MAX_JUDGED)).filter(is_readable).collect();
        words.sort_by_key(|pair| pair.source.len());
        let judged = words.chunks(LANES).map(|words| Batch::new(shape, words.iter().copied())).collect();
        let judged_words = words.len();

        let mut random = Random::new(seed, "lexicon");
        let zeros = Vector::zeros(shape.parameters());
        let state = State {
            net: lesson.first_net(&mut random),
            means: zeros.clone(),
            squares: zeros.clone(),
            random,
            epochs: 0,
            loss: 0.0,
            strings: 0,
            judging: None,
            best: None,
            checked: 0,
        };
        Self { settings, lesson, judged, judged_words, tape: Tape::default(), gradient: zeros, state }
    }

    fn restore(&mut self, state: State) -> bool {
        let fits = |net: &Net| self.lesson.admits(net);
        let suits = (fits(&state.net) && state.best.as_ref().is_none_or(|(_, net)| fits(net)))
            && [state.means.len(), state.squares.len()] == [self.gradient.len(); 2]
            && state.epochs <= self.lesson.design.epochs;
        if suits {
            self.state = state;
        }
        suits
    }

    fn state(&self) -> &State {
        &self.state
    }

    fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    fn turn(&mut self, events: &mut Vec<Event>) -> Turn {
        match self.state.judging.take() {
            Some((done, right)) => Turn::Worked(self.judge(done, right, events)),
            None if self.state.epochs < self.lesson.design.epochs => Turn::Worked(self.epoch()),
            None => self.finish(),
        }
    }

    fn net(&self) -> &Net {
        &self.state.net
    }

    fn epochs(&self) -> u64 {
        self.state.epochs
    }

    fn working_set(&self) -> usize {
        self.lesson.examples.len()
    }
}

impl Lexicon {
    /// One batch.
    fn epoch(&mut self) -> usize {
        let Self { settings, lesson: Lesson { shape, examples, design, .. }, tape, gradient, state, .. } = self;
        // In order of length, so that the lanes of a batch end together.
        let mut places: Vec<usize> = (0..settings.batch).map(|_| state.random.below(examples.len())).collect();
        places.sort_unstable();
        let done = state.epochs as f32 / design.epochs as f32;
        // The penalty on an undecided AdvIn rises, so that it comes once the signal means something.
        let loss = Loss { advance_penalty: settings.penalty * done, per_symbol: true };
        let mut work = gradient.len();
        for places in places.rchunks(LANES) {
            let batch = examples.batch(shape, places.iter().copied());
            state.loss += f64::from(tape.differentiate(&state.net, &batch, loss, gradient).loss);
            work += Tape::work(shape, &batch);
        }
        state.strings += settings.batch;
        state.epochs += 1;
        let optimiser = AdamW { betas: BETAS, epsilon: EPSILON, decay: settings.weight_decay };
        let stretch = Slices {
            weights: &mut state.net.parameters,
            first: &mut state.means,
            second: &mut state.squares,
            gradient,
        };
        optimiser.step_unfused(
            state.epochs,
            settings.learning_rate * (1.0 - done),
            1.0 / settings.batch as f32,
            stretch,
        );
        if state.epochs.is_multiple_of(design.epochs.div_ceil(JUDGEMENTS)) || state.epochs == design.epochs {
            state.judging = Some((0, 0));
        }
        work
    }

    fn judge(&mut self, done: usize, right: usize, events: &mut Vec<Event>) -> usize {
        let state = &mut self.state;
        if let Some(batch) = self.judged.get(done) {
            let mut judge = Judge::new(&batch.targets, self.lesson.design.margin);
            Runner::new(&state.net).run(&batch.sources, &mut judge);
            state.judging = Some((done + 1, right + judge.verdict().loose.count_ones() as usize));
            return batch.work(&state.net.shape);
        }
        if state.best.as_ref().is_none_or(|(best, _)| right >= *best) {
            state.best = Some((right, state.net.clone()));
        }
        events.push(Event::Sample(Sample {
            step: state.epochs as f64,
            cost: (std::mem::take(&mut state.loss) / std::mem::take(&mut state.strings) as f64) as f32,
            size: self.lesson.examples.len() as u64,
            right: Some(right as f32 / self.judged_words.max(1) as f32),
            grew: false,
        }));
        0
    }

    /// Takes up the best weights, which have converged if every training word is tightly right.
    fn finish(&mut self) -> Turn {
        let Self { lesson: Lesson { design, examples, .. }, state, .. } = self;
        if let Some((_, best)) = state.best.take() {
            state.net = best;
        }
        if state.checked >= examples.len() {
            return Turn::Converged;
        }
        let (mut wrong, work) = examples.check(&mut Runner::new(&state.net), design.margin, state.checked);
        state.checked += LANES;
        if wrong.next().is_some() { Turn::OutOfEpochs } else { Turn::Worked(work) }
    }
}
