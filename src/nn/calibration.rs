//! Turning a net's scores into probabilities that mean what they say.
//!
//! Label smoothing teaches a net to spread a share of each step over all tokens, so the product of its softmaxes
//! falls with an output's length, however sure it is. That floor is taken off here, and what is left is raised to
//! a power, as in temperature scaling. Neither changes the order of a step's tokens.

use serde::{Deserialize, Serialize};

use super::descent::TrainingSettings;
use super::network::Token;

/// A net meets its floor only roughly, so an even share of the step is taken off too, but no more than this.
const MAX_MARGIN: f64 = 0.02;
/// The floor rises so that no more tokens are above it, since a fit holds them for every step of every output.
const MAX_ABOVE: usize = 64;
/// The weight that the softmax itself keeps, so that tokens under the floor stay possible and in order.
const TAIL: f64 = 1e-3;
/// The bounds of a fitted sharpness.
const SHARPNESS: [f32; 2] = [0.05, 4.0];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// What the net was trained with.
    pub smoothing: f32,
    /// The power: the inverse of a temperature.
    pub sharpness: f32,
}

impl Default for Calibration {
    /// For a net that has had no fit. The sharpness was chosen on the dev files of lexicons of 8,000 words.
    fn default() -> Self {
        Self { smoothing: TrainingSettings::USUAL.smoothing, sharpness: 0.6 }
    }
}

impl Calibration {
    pub fn is_in_range(self) -> bool {
        (0.0..1.0).contains(&self.smoothing) && self.sharpness > 0.0 && self.sharpness.is_finite()
    }

    /// With the sharpness at which as many outputs are `expected` to be right as are `right`, or the nearest bound.
    pub fn fitted(self, expected: impl Fn(f32) -> f64, right: f64) -> Self {
        let [mut low, mut high] = SHARPNESS;
        for _ in 0..12 {
            let middle = (low * high).sqrt();
            if expected(middle) < right { low = middle } else { high = middle }
        }
        Self { sharpness: (low * high).sqrt(), ..self }
    }

    /// This share of the way to another's sharpness, on a log scale.
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self { sharpness: self.sharpness * libm::powf(other.sharpness / self.sharpness, share), ..self }
    }

    /// Replaces a step's scores by log probabilities. `log_total` is as for [`Self::choice`].
    pub fn apply(self, scores: &mut [f32], log_total: f32) {
        let step = Distribution::new(self.smoothing, scores, log_total);
        let calibrated = step.at(self.sharpness);
        for score in scores {
            *score = libm::log(calibrated(softmax(*score, log_total))) as f32;
        }
    }

    /// A forbidden token's score is −∞. `log_total` is that of all the scores, before any was forbidden.
    pub fn choice(self, scores: &[f32], log_total: f32, token: Token) -> Choice {
        Choice { step: Distribution::new(self.smoothing, scores, log_total), chosen: softmax(scores[token], log_total) }
    }
}

/// One token of an output, with all that it takes to work out its probability at any sharpness.
pub struct Choice {
    step: Distribution,
    /// Its softmax.
    chosen: f64,
}

/// The sum of some outputs' probabilities.
pub fn expected_right(outputs: &[Vec<Choice>], sharpness: f32) -> f64 {
    outputs.iter().map(|choices| libm::exp(log_probability(choices, sharpness))).sum()
}

/// That of a whole output.
pub fn log_probability(choices: &[Choice], sharpness: f32) -> f64 {
    choices.iter().map(|choice| libm::log(choice.step.at(sharpness)(choice.chosen))).sum()
}

fn softmax(score: f32, log_total: f32) -> f64 {
    libm::exp(f64::from(score - log_total))
}

/// A step's softmax, in brief.
struct Distribution {
    floor: f64,
    /// How far above the floor each token is that is above it.
    excesses: Vec<f64>,
    /// The sum over the tokens that are not forbidden.
    allowed: f64,
}

impl Distribution {
    fn new(smoothing: f32, scores: &[f32], log_total: f32) -> Self {
        let even = 1.0 / scores.len() as f64;
        let mut floor = f64::from(smoothing) * even + even.min(MAX_MARGIN);
        let shares = scores.iter().map(|&score| softmax(score, log_total));
        let mut allowed = 0.0;
        let mut above: Vec<_> = shares.inspect(|share| allowed += share).filter(|&share| share > floor).collect();
        if above.len() > MAX_ABOVE {
            floor = *above.select_nth_unstable_by(MAX_ABOVE, |a, b| b.total_cmp(a)).1;
        }
        let excesses = above.iter().filter(|&&share| share > floor).map(|share| share - floor).collect();
        Self { floor, excesses, allowed }
    }

    /// The function from a token's softmax to its probability.
    fn at(&self, sharpness: f32) -> impl Fn(f64) -> f64 {
        let power = move |excess: f64| libm::pow(excess, sharpness.into());
        let total: f64 = self.excesses.iter().map(|&excess| power(excess)).sum();
        let tail = if self.excesses.is_empty() { 1.0 } else { TAIL };
        move |share| {
            let head = if share > self.floor { power(share - self.floor) / total } else { 0.0 };
            (1.0 - tail) * head + tail * share / self.allowed.max(f64::MIN_POSITIVE)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scores that minimise the smoothed cross-entropy, if 40 tokens begin with these probabilities.
    fn ideal(truth: &[f32], smoothing: f32) -> Vec<f32> {
        (0..40).map(|token| ((1.0 - smoothing) * truth.get(token).unwrap_or(&0.0) + smoothing / 40.0).ln()).collect()
    }

    #[test]
    fn smoothing_is_undone_and_the_tokens_keep_their_order() {
        for smoothing in [0.01, 0.1, 0.5] {
            for truth in [[1.0, 0.0], [0.5, 0.5], [0.7, 0.3]] {
                let mut scores = ideal(&truth, smoothing);
                scores[3] -= 0.1;
                scores[4] = f32::NEG_INFINITY;
                Calibration { smoothing, sharpness: 1.0 }.apply(&mut scores, 0.0);
                assert!(truth.iter().zip(&scores).all(|(p, log)| (p - log.exp()).abs() < 0.02), "{scores:?}");
                assert!((scores.iter().map(|log| log.exp()).sum::<f32>() - 1.0).abs() < 1e-5);
                assert!(scores[2] > scores[3] && scores[3].is_finite() && scores[4] == f32::NEG_INFINITY);
            }
        }
    }

    #[test]
    fn a_fit_makes_the_mean_probability_the_accuracy() {
        let usual = Calibration::default();
        let outputs = [[0.8, 0.2], [0.6, 0.4]].map(|truth| vec![usual.choice(&ideal(&truth, 0.1), 0.0, 0)]);
        for accuracy in [0.55, 0.7, 0.9] {
            let sharpness = usual.fitted(|sharpness| expected_right(&outputs, sharpness), 2.0 * accuracy).sharpness;
            let mean = expected_right(&outputs, sharpness) / 2.0;
            assert!((mean - accuracy).abs() < 0.002, "{mean}");
        }
    }
}
