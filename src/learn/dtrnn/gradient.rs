//! The trainer that the paper announces: AdamW on the likelihood of the targets, with short strings
//! first, and a new start whenever an attempt has run too long.

use serde::{Deserialize, Serialize};

use super::fused::{Loss, Runner, Tape};
use super::learner::{Lesson, Trainer, Turn};
use super::network::Net;
use super::settings::GradientSettings;
use crate::kernel::LANES;
use crate::learn::{Event, Sample};
use crate::nn::Vector;
use crate::nn::adam::{AdamW, Slices};
use crate::random::Random;

/// Keeps AdamW from dividing by zero.
const EPSILON: f32 = 1e-8;
/// The weight of the latest batch in the running means of the loss and of the share that is right.
const SMOOTHING: f32 = 0.1;
/// Epochs between points of the training curves.
const SAMPLE_EVERY: u64 = 5;

/// Training from one set of random weights.
#[derive(Serialize, Deserialize)]
struct Attempt {
    net: Net,
    /// AdamW's running means of the gradient and of its square.
    means: Vector,
    squares: Vector,
    epochs: u64,
    loss: f32,
    right: f32,
}

impl Attempt {
    fn new(lesson: &Lesson, random: &mut Random) -> Self {
        let net = lesson.first_net(random);
        let zeros = Vector::zeros(net.parameters.len());
        Self { net, means: zeros.clone(), squares: zeros, epochs: 0, loss: 0.0, right: 0.0 }
    }

    /// One step of AdamW, from the gradient summed over a batch, which it clears.
    fn descend(&mut self, settings: &GradientSettings, gradient: &mut [f32]) {
        self.epochs += 1;
        let optimiser =
            AdamW { betas: [settings.beta1, settings.beta2], epsilon: EPSILON, decay: settings.weight_decay };
        let stretch =
            Slices { weights: &mut self.net.parameters, first: &mut self.means, second: &mut self.squares, gradient };
        optimiser.step_unfused(self.epochs, settings.learning_rate, 1.0 / settings.batch as f32, stretch);
    }
}

#[derive(Serialize, Deserialize)]
pub struct State {
    attempt: Attempt,
    /// The loss and the net of the best attempt given up, which a run that fails ends with.
    best: Option<(f32, Net)>,
    random: Random,
    epochs: u64,
    /// While the training set is being checked, the next example.
    check: Option<usize>,
}

pub struct Gradient {
    settings: GradientSettings,
    lesson: Lesson,
    /// Where the examples of each length start, and where the last end.
    length_starts: Vec<usize>,
    tape: Tape,
    gradient: Vector,
    state: State,
}

impl Trainer for Gradient {
    type Settings = GradientSettings;
    type State = State;
    const PACE: &str = "rate";

    fn new(settings: GradientSettings, lesson: Lesson, seed: u64) -> Self {
        let examples = &lesson.examples;
        let length = |place: usize| examples.get(place).source.len();
        let starts = (0..examples.len()).filter(|&place| place == 0 || length(place) > length(place - 1));
        let mut random = Random::new(seed, "gradient");
        Self {
            settings,
            length_starts: starts.chain([examples.len()]).collect(),
            tape: Tape::default(),
            gradient: Vector::zeros(lesson.shape.parameters()),
            state: State {
                attempt: Attempt::new(&lesson, &mut random),
                best: None,
                random,
                epochs: 0,
                check: lesson.has_head_start().then_some(0),
            },
            lesson,
        }
    }

    fn restore(&mut self, state: State) -> bool {
        let Attempt { net, means, squares, epochs, .. } = &state.attempt;
        let fits = |net: &Net| self.lesson.admits(net);
        let suits = (fits(net) && state.best.as_ref().is_none_or(|(_, net)| fits(net)))
            && [means.len(), squares.len()] == [self.gradient.len(); 2]
            && (*epochs <= state.epochs && state.epochs <= self.lesson.design.epochs);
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
        if let Some(next) = self.state.check.take() {
            return self.check(next);
        }
        if self.state.epochs >= self.lesson.design.epochs {
            self.keep_best();
            return Turn::OutOfEpochs;
        }
        if self.state.attempt.epochs >= self.settings.restart_every {
            self.keep_best();
            self.state.best = Some((self.state.attempt.loss, self.state.attempt.net.clone()));
            self.state.attempt = Attempt::new(&self.lesson, &mut self.state.random);
            events.push(Event::Milestone("restarted".to_owned()));
        }
        Turn::Worked(self.epoch(events))
    }

    fn net(&self) -> &Net {
        &self.state.attempt.net
    }

    fn epochs(&self) -> u64 {
        self.state.epochs
    }

    fn working_set(&self) -> usize {
        self.length_starts[self.lengths(self.state.attempt.epochs.saturating_sub(1))]
    }
}

impl Gradient {
    /// How many of the lengths are drawn from after so many epochs of an attempt.
    fn lengths(&self, epochs: u64) -> usize {
        let added = (epochs / self.settings.lengthen_every) as usize;
        self.settings.first_lengths.saturating_add(added).min(self.length_starts.len() - 1)
    }

    /// Lengths are equally likely, and then the strings of a length. They come in order of length,
    /// so that the lanes of a batch end together.
    fn draw(&mut self) -> Vec<usize> {
        let lengths = self.lengths(self.state.attempt.epochs);
        let random = &mut self.state.random;
        let mut draw = || {
            let starts = &self.length_starts[random.below(lengths)..];
            starts[0] + random.below(starts[1] - starts[0])
        };
        let mut places: Vec<usize> = (0..self.settings.batch).map(|_| draw()).collect();
        places.sort_unstable();
        places
    }

    fn epoch(&mut self, events: &mut Vec<Event>) -> usize {
        let size_before = self.working_set();
        let places = self.draw();
        let settings = &self.settings;
        let Lesson { shape, examples, design, .. } = &self.lesson;
        let attempt = &mut self.state.attempt;
        let advance_penalty = if attempt.epochs >= settings.penalty_after { settings.penalty } else { 0.0 };
        let objective = Loss { advance_penalty, per_symbol: settings.divide_by_length };
        let mut loss = 0.0;
        let mut likely = 0;
        let mut work = 2 * self.gradient.len();
        for places in places.rchunks(LANES) {
            let batch = examples.batch(shape, places.iter().copied());
            let outcome = self.tape.differentiate(&attempt.net, &batch, objective, &mut self.gradient);
            loss += outcome.loss;
            likely += outcome.likely;
            work += Tape::work(shape, &batch);
        }
        attempt.descend(settings, &mut self.gradient);
        let weight = SMOOTHING.max(1.0 / attempt.epochs as f32);
        attempt.loss += weight * (loss / settings.batch as f32 - attempt.loss);
        attempt.right += weight * (likely as f32 / settings.batch as f32 - attempt.right);

        self.state.epochs += 1;
        let Attempt { epochs, loss, right, .. } = &self.state.attempt;
        let size = self.working_set();
        if epochs.is_multiple_of(settings.check_every) || self.state.epochs == design.epochs {
            self.state.check = Some(0);
        }
        let grew = size > size_before;
        if *epochs == 1 || epochs.is_multiple_of(SAMPLE_EVERY) || grew || self.state.check.is_some() {
            let step = self.state.epochs as f64;
            let size = size as u64;
            events.push(Event::Sample(Sample { step, cost: *loss, size, right: Some(*right), grew }));
        }
        work
    }

    /// Goes on with a check, which ends at the first string that is not tightly right.
    fn check(&mut self, next: usize) -> Turn {
        let Lesson { design, examples, .. } = &self.lesson;
        if next >= examples.len() {
            return Turn::Converged;
        }
        let (mut wrong, work) = examples.check(&mut Runner::new(&self.state.attempt.net), design.margin, next);
        self.state.check = wrong.next().is_none().then_some(next + LANES);
        Turn::Worked(work)
    }

    /// Puts the best earlier attempt's net in place of this one's, unless this one ran as long and did better.
    fn keep_best(&mut self) {
        let attempt = &mut self.state.attempt;
        let is_cut_short = attempt.epochs < self.settings.restart_every;
        if let Some(best) = self.state.best.take().filter(|(loss, _)| is_cut_short || *loss < attempt.loss) {
            (attempt.loss, attempt.net) = best;
        }
    }
}
