//! The trainer that the paper announces: AdamW on the likelihood of the targets.
//!
//! Training is a series of *attempts*, each from new weights, and an epoch is one batch. Between epochs the
//! weights may be *checked* for convergence on the training set, and *judged* to find the best of them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fused::{Batch, Likelihood, Objective, Runner, Writer};
use super::keys::GradientSettings;
use super::network::{Net, Parameters};
use super::setup::{Setup, Turn};
use crate::eval::Judge;
use crate::kernel::LANES;
use crate::learn::{Event, Sample};
use crate::nn::adam::{AdamW, Slices};
use crate::random::Random;
use crate::symbol::{Alphabets, Pair};

/// Keeps AdamW from dividing by zero.
const EPSILON: f32 = 1e-8;
/// The weight of the latest batch in the running means of the loss and of the share that is right.
const SMOOTHING: f32 = 0.1;
/// Epochs between points of the training curves, unless the points come from judging.
const SAMPLE_EVERY: u64 = 5;
/// With `keep_best`: how often the weights are judged in a run, and on how many inputs at most.
const JUDGEMENTS: u64 = 40;
const MAX_JUDGED: usize = 1_000;

/// Training from one set of starting weights.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub net: Net,
    /// AdamW's running means of the gradient and of its square.
    pub means: Parameters,
    pub squares: Parameters,
    pub epochs: u64,
    /// Running means of the loss, and of the share of targets that are more likely than not.
    pub loss: f32,
    pub right: f32,
}

impl Attempt {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        let net = setup.first_net(random);
        let zeros = Parameters::zeros(net.parameters.len());
        Self { net, means: zeros.clone(), squares: zeros, epochs: 0, loss: 0.0, right: 0.0 }
    }

    /// One step of AdamW, from the gradient summed over a batch, which it clears.
    fn descend(&mut self, settings: &GradientSettings, rate: f32, gradient: &mut Parameters) {
        self.epochs += 1;
        let adam = AdamW { betas: [settings.beta1, settings.beta2], epsilon: EPSILON, decay: settings.weight_decay };
        let [weights, first, second, gradient] =
            [&mut self.net.parameters, &mut self.means, &mut self.squares, gradient].map(Parameters::blocks_mut);
        let mean = 1.0 / settings.batch as f32;
        adam.step(adam.update(self.epochs, rate), mean, Slices { weights, first, second, gradient });
    }
}

/// The net that a run ends with if it does not converge.
#[derive(Serialize, Deserialize)]
pub struct Best {
    /// With `keep_best`, how many judged inputs it got wrong. Otherwise the loss at the end of its attempt.
    cost: f32,
    net: Net,
}

/// How far the judging of the latest weights has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Judging {
    done: usize,
    right: usize,
}

/// All that changes in training.
#[derive(Serialize, Deserialize)]
pub struct GradientState {
    pub attempt: Attempt,
    pub best: Option<Best>,
    pub random: Random,
    /// Of all attempts.
    pub epochs: u64,
    /// While the training set is being checked, the next example.
    pub check: Option<usize>,
    pub judging: Option<Judging>,
}

pub struct Gradient {
    settings: GradientSettings,
    setup: Arc<Setup>,
    /// Where the examples of each length start, and where the last end.
    length_starts: Vec<usize>,
    /// Without `balance_lengths`: what a batch is drawn from.
    weighted_places: Vec<usize>,
    /// Of the development set or, if there is none, of the training set.
    judge: Judge,
    /// With `keep_best`: an even spread of the judge's inputs, shortest first.
    judged: Vec<usize>,
    judged_alphabets: Alphabets,
    likelihood: Likelihood,
    gradient: Parameters,
    pub state: GradientState,
}

impl Gradient {
    pub fn new(settings: GradientSettings, setup: Arc<Setup>, seed: u64) -> Self {
        let examples = &setup.examples;
        let length = |place: usize| examples.get(place).source.len();
        let starts = (0..examples.len()).filter(|&place| place == 0 || length(place) > length(place - 1));

        let data = &examples.data;
        let judge = if data.dev.is_empty() { Judge::of_training(data) } else { Judge::of_dev(data) };
        let inputs = if settings.keep_best { judge.inputs() } else { &[] };
        let mut judged: Vec<usize> = inputs.iter().copied().step_by(inputs.len().div_ceil(MAX_JUDGED).max(1)).collect();
        judged.sort_by_key(|&item| judge.pairs().get(item).source.len());

        let mut random = Random::new(seed, "gradient");
        let attempt = Attempt::new(&setup, &mut random);
        // A net that is never trained has to be checked too.
        let check = (setup.has_head_start() || setup.settings.epochs == 0).then_some(0);
        Self {
            settings,
            length_starts: starts.chain([examples.len()]).collect(),
            weighted_places: if settings.balance_lengths { Vec::new() } else { examples.weighted_places() },
            judge,
            judged,
            judged_alphabets: data.dev_alphabets(),
            likelihood: Likelihood::default(),
            gradient: Parameters::zeros(setup.shape.parameters()),
            state: GradientState { attempt, best: None, random, epochs: 0, check, judging: None },
            setup,
        }
    }

    /// Goes on from a stored state, or says that it cannot be one of this run's.
    pub fn restore(&mut self, state: GradientState) -> bool {
        let Attempt { net, means, squares, epochs, .. } = &state.attempt;
        let suits = (self.setup.admits(net) && state.best.as_ref().is_none_or(|best| self.setup.admits(&best.net)))
            && [means.len(), squares.len()] == [self.gradient.len(); 2]
            && (*epochs <= state.epochs && state.epochs <= self.setup.settings.epochs)
            && state.judging.is_none_or(|judging| judging.right <= judging.done && judging.done < self.judged.len());
        if suits {
            self.state = state;
        }
        suits
    }

    /// Judges some other weights of this run, and keeps them if they are the best. False if they do not fit it.
    pub fn offer_as_best(&mut self, net: Net) -> bool {
        if !self.setup.admits(&net) {
            return false;
        }
        let latest = std::mem::replace(&mut self.state.attempt.net, net);
        let own_judging = self.state.judging.replace(Judging::default());
        while let Some(judging) = self.state.judging.take() {
            self.judge(judging, &mut Vec::new());
        }
        (self.state.attempt.net, self.state.judging) = (latest, own_judging);
        true
    }

    pub fn turn(&mut self, events: &mut Vec<Event>) -> Turn {
        if let Some(judging) = self.state.judging.take() {
            return Turn::Worked(self.judge(judging, events));
        }
        if let Some(next) = self.state.check.take() {
            return self.check(next);
        }
        if self.state.epochs >= self.setup.settings.epochs {
            if !self.go_back_to_best() {
                return Turn::OutOfEpochs;
            }
            return self.check(0);
        }
        if self.state.attempt.epochs >= self.attempt_epochs() {
            self.restart();
            events.push(Event::Milestone("restarted".to_owned()));
        }
        Turn::Worked(self.epoch(events))
    }

    /// How many strings the latest batch was drawn from.
    pub fn working_set(&self) -> usize {
        self.length_starts[self.lengths(self.state.attempt.epochs.saturating_sub(1))]
    }

    /// The epochs of a whole attempt.
    fn attempt_epochs(&self) -> u64 {
        self.settings.restart_every.unwrap_or(u64::MAX).min(self.setup.settings.epochs)
    }

    /// How many of the lengths are drawn from after so many epochs of an attempt.
    fn lengths(&self, epochs: u64) -> usize {
        let all = self.length_starts.len() - 1;
        let added = self.settings.lengthen_every.map_or(0, |every| (epochs / every) as usize);
        self.settings.first_lengths.map_or(all, |first| first.saturating_add(added).min(all))
    }

    /// The places of a batch's examples. They come in order of length, so that the lanes end together.
    fn draw(&mut self) -> Vec<usize> {
        let lengths = self.lengths(self.state.attempt.epochs);
        let admitted = self.weighted_places.partition_point(|&place| place < self.length_starts[lengths]);
        let random = &mut self.state.random;
        let mut draw = || {
            if !self.settings.balance_lengths {
                return self.weighted_places[random.below(admitted)];
            }
            let starts = &self.length_starts[random.below(lengths)..];
            starts[0] + random.below(starts[1] - starts[0])
        };
        let mut places: Vec<usize> = (0..self.settings.batch).map(|_| draw()).collect();
        places.sort_unstable();
        places
    }

    /// The rate and the objective of the next epoch. The penalty on an undecided AdvIn comes late, because it
    /// would lock the signal before it means anything.
    fn schedule(&self) -> (f32, Objective) {
        let (own, shared) = (&self.settings, &self.setup.settings);
        let epochs = self.state.attempt.epochs;
        let done = epochs as f32 / self.attempt_epochs() as f32;
        let (rate, penalty) =
            if own.anneal { (own.rate * (1.0 - done), shared.penalty * done) } else { (own.rate, shared.penalty) };
        let advance_penalty = if epochs < own.penalty_after { 0.0 } else { penalty };
        (rate, Objective { advance_penalty, per_symbol: shared.divide_by_length })
    }

    fn epoch(&mut self, events: &mut Vec<Event>) -> usize {
        let size_before = self.working_set();
        let places = self.draw();
        let (rate, objective) = self.schedule();
        let Setup { shape, examples, .. } = &*self.setup;
        let attempt = &mut self.state.attempt;
        let mut loss = 0.0;
        let mut likely = 0;
        let mut work = 2 * self.gradient.len();
        for places in places.rchunks(LANES) {
            let batch = examples.batch(shape, places.iter().copied());
            let sums = self.likelihood.differentiate(&attempt.net, &batch, objective, &mut self.gradient);
            loss += sums.loss;
            likely += sums.likely;
            work += Likelihood::work(shape, &batch);
        }
        attempt.descend(&self.settings, rate, &mut self.gradient);
        let weight = SMOOTHING.max(1.0 / attempt.epochs as f32);
        attempt.loss += weight * (loss / places.len() as f32 - attempt.loss);
        attempt.right += weight * (likely as f32 / places.len() as f32 - attempt.right);
        self.state.epochs += 1;
        self.end_epoch(self.working_set() > size_before, events);
        work
    }

    /// Starts the check and the judging that are due, and adds to the curves.
    fn end_epoch(&mut self, grew: bool, events: &mut Vec<Event>) {
        let all_epochs = self.setup.settings.epochs;
        let is_last = self.state.epochs == all_epochs;
        let Attempt { epochs, right, .. } = self.state.attempt;
        let is_check_due = self.settings.check_every.is_some_and(|every| epochs.is_multiple_of(every));
        if self.settings.keep_best {
            let is_judging_due = is_last || self.state.epochs.is_multiple_of(all_epochs.div_ceil(JUDGEMENTS));
            self.state.judging = is_judging_due.then(Judging::default);
            self.state.check = is_check_due.then_some(0);
        } else {
            self.state.check = (is_check_due || is_last).then_some(0);
            if epochs == 1 || epochs.is_multiple_of(SAMPLE_EVERY) || grew || self.state.check.is_some() {
                events.push(self.sample(right, grew));
            }
        }
    }

    fn sample(&self, right: f32, grew: bool) -> Event {
        let (step, size) = (self.state.epochs as f64, self.working_set() as u64);
        Event::Sample(Sample { step, cost: self.state.attempt.loss, size, right: Some(right), grew })
    }

    /// Goes on with a check, which ends at the first string that is not tightly right.
    fn check(&mut self, next: usize) -> Turn {
        let Setup { settings, examples, .. } = &*self.setup;
        if next >= examples.len() {
            return Turn::Converged;
        }
        let (mut wrong, work) = examples.check(&mut Runner::new(&self.state.attempt.net), settings.margin, next);
        self.state.check = wrong.next().is_none().then_some(next + LANES);
        Turn::Worked(work)
    }

    /// Judges one more batch. After the last, the weights become the best unless earlier ones did better.
    fn judge(&mut self, Judging { done, mut right }: Judging, events: &mut Vec<Event>) -> usize {
        let net = &self.state.attempt.net;
        let pairs = self.judge.pairs();
        let (known, names) = (&self.setup.examples.data.alphabets.source, &self.judged_alphabets);
        let read = |item| known.with_stand_ins(pairs.get(item).source, &names.source, |_| false);
        let items = self.judged[done..].iter().take(LANES).map(|&item| (item, read(item)));
        // An input with a symbol that the net cannot read is rejected, and so is wrong.
        let items = Vec::from_iter(items.filter(|(_, input)| net.rejection(input).is_none()));
        let batch = Batch::new(&net.shape, items.iter().map(|(item, source)| Pair { source, ..pairs.get(*item) }));
        let mut writer = Writer::default();
        Runner::new(net).run(&batch.sources, &mut writer);
        for (lane, &(item, _)) in items.iter().enumerate() {
            right += usize::from(self.judge.verdict(item, Some(writer.output(lane)), &names.target).right);
        }

        if done + LANES < self.judged.len() {
            self.state.judging = Some(Judging { done: done + LANES, right });
        } else {
            let cost = (self.judged.len() - right) as f32;
            if self.state.best.as_ref().is_none_or(|best| cost <= best.cost) {
                self.state.best = Some(Best { cost, net: net.clone() });
            }
            events.push(self.sample(right as f32 / self.judged.len() as f32, false));
        }
        batch.work(&net.shape)
    }

    fn restart(&mut self) {
        let next = Attempt::new(&self.setup, &mut self.state.random);
        let Attempt { net, loss, .. } = std::mem::replace(&mut self.state.attempt, next);
        if !self.settings.keep_best && self.state.best.as_ref().is_none_or(|best| loss <= best.cost) {
            self.state.best = Some(Best { cost: loss, net });
        }
    }

    /// Puts the best net in place of the last attempt's, and says whether it did. Losses can be compared only
    /// between whole attempts, since short strings come first.
    fn go_back_to_best(&mut self) -> bool {
        let is_cut_short = self.state.attempt.epochs < self.attempt_epochs();
        let attempt = &mut self.state.attempt;
        let is_better = |best: &Best| self.settings.keep_best || is_cut_short || best.cost < attempt.loss;
        self.state.best.take().filter(is_better).map(|best| attempt.net = best.net).is_some()
    }
}
