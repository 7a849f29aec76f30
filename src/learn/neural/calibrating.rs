//! Which pairs a net's [`Calibration`] is fitted to, and how much say each set has.

use std::sync::Arc;

use crate::eval::Judge;
use crate::nn::calibration::Calibration;
use crate::task::TrainingSet;

/// A fit uses at most this many inputs of a set, and fewer if they would have more than this many symbols.
const FITTED_INPUTS: usize = 1000;
const FITTED_SYMBOLS: usize = 20_000;
const FITTED_PARTS: usize = 8;
/// A fit to this many dev inputs has as much say as the estimate without them.
const DEV_FOR_HALF: f32 = 100.0;
/// A net that gets under this share of its training inputs right does about as well on new ones. The more it gets
/// right beyond that, the more it has learned them by heart, and the less they say about new ones.
const UNDERFITTED: f64 = 0.7;

/// The calibration that suits a net's translations of some inputs.
pub struct Fit {
    pub calibration: Calibration,
    pub inputs: usize,
    pub accuracy: f64,
}

/// Goes by the dev pairs, and by the training pairs as far as they can tell. `by_heart` suits a net that gets all its
/// training inputs right. `fit` gives `None` if the net translates none of a judge's inputs.
pub fn calibrate(by_heart: Calibration, data: &Arc<TrainingSet>, fit: impl Fn(&Judge) -> Option<Fit>) -> Calibration {
    let mut calibration = by_heart;
    if let Some(fit) = fit(&Judge::of_training(data)) {
        let trust = ((1.0 - fit.accuracy) / (1.0 - UNDERFITTED)).min(1.0);
        calibration = calibration.towards(fit.calibration, trust as f32);
    }
    if let Some(Fit { calibration: fitted, inputs, .. }) = fit(&Judge::of_dev(data)) {
        calibration = calibration.towards(fitted, inputs as f32 / (inputs as f32 + DEV_FOR_HALF));
    }
    calibration
}

/// The judge's pairs to fit to, in parts that are each spread over the whole set, so that a fit may end after any.
pub fn items_to_fit(judge: &Judge) -> Vec<Vec<usize>> {
    let (pairs, all) = (judge.pairs(), judge.inputs().len());
    let count = all.min(FITTED_INPUTS).min((FITTED_SYMBOLS * pairs.len()).div_ceil(pairs.symbol_count().max(1)));
    let part = |part| (part..count).step_by(FITTED_PARTS).map(|place| judge.inputs()[place * all / count]).collect();
    (0..FITTED_PARTS).map(part).collect()
}
