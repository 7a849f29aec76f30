//! Verdicts, added up.

use super::{Edits, Metric, Verdict};

/// The verdicts on some translations, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    pub sentences: u64,
    pub right: u64,
    pub edits: Edits,
    /// The symbols of the nearest right outputs.
    pub length: u64,
}

/// `None` for a share of nothing.
pub fn percent(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

/// A metric that any part of a test set has.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub metric: Metric,
    pub of: fn(Score) -> Option<f64>,
    /// One input's part in it; more is better.
    pub merit: fn(Verdict) -> f64,
    /// What one input adds to its numerator and to its denominator.
    terms: fn(Verdict) -> [f64; 2],
}

impl Measure {
    pub const SENTENCES: Self = Self {
        metric: Metric::SentenceAccuracy,
        of: Score::sentence_accuracy,
        merit: |verdict| f64::from(verdict.right),
        terms: |verdict| [100.0 * f64::from(verdict.right), 1.0],
    };
    /// The same verdicts counted from the other side, so it is not among [`Self::ALL`].
    const WRONG_SENTENCES: Self = Self {
        metric: Metric::SentenceErrorRate,
        of: |score| Some(100.0 - score.sentence_accuracy()?),
        ..Self::SENTENCES
    };
    const EDITS: Self = Self {
        metric: Metric::EditDistance,
        of: Score::edit_distance,
        merit: |verdict| -(verdict.edits.errors as f64),
        terms: |verdict| [verdict.edits.errors as f64, 1.0],
    };
    pub const ALL: [Self; 4] = [
        Self::SENTENCES,
        Self {
            metric: Metric::WordAccuracy,
            of: Score::word_accuracy,
            terms: |Verdict { edits, .. }| [100.0 * edits.correct as f64, (edits.correct + edits.errors) as f64],
            ..Self::EDITS
        },
        Self {
            metric: Metric::SymbolErrorRate,
            of: Score::symbol_error_rate,
            terms: |verdict| [100.0 * verdict.edits.errors as f64, verdict.length as f64],
            ..Self::EDITS
        },
        Self::EDITS,
    ];

    /// How much the figure would vary over test sets like this one. Each measure is a ratio of two sums over the
    /// inputs, so the delta method gives that. `None` if the verdicts show no variation.
    pub fn standard_error(self, verdicts: &[Verdict]) -> Option<f64> {
        let [count, total] = [verdicts.len() as f64, verdicts.iter().map(|&it| (self.terms)(it)[1]).sum()];
        let ratio = verdicts.iter().map(|&it| (self.terms)(it)[0]).sum::<f64>() / total;
        let residuals = verdicts.iter().map(|&it| (self.terms)(it)).map(|[part, whole]| part - ratio * whole);
        let squares: f64 = residuals.map(|residual| residual * residual).sum();
        Some((squares * count / (count - 1.0)).sqrt() / total).filter(|error| error.is_normal())
    }

    /// Those that a user can ask for.
    pub fn choices() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain([Self::WRONG_SENTENCES])
    }

    pub fn of_metric(metric: Metric) -> Option<Self> {
        Self::choices().find(|measure| measure.metric == metric)
    }
}

impl FromIterator<Verdict> for Score {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut score = Self::default();
        verdicts.into_iter().for_each(|verdict| score.add(verdict));
        score
    }
}

impl Score {
    pub fn add(&mut self, verdict: Verdict) {
        self.sentences += 1;
        self.right += u64::from(verdict.right);
        self.edits += verdict.edits;
        self.length += verdict.length as u64;
    }

    pub fn sentence_accuracy(self) -> Option<f64> {
        percent(self.right, self.sentences)
    }

    /// Correct symbols among correct ones and errors. Empty outputs for empty targets are all right.
    pub fn word_accuracy(self) -> Option<f64> {
        percent(self.edits.correct, self.edits.correct + self.edits.errors).or((self.sentences > 0).then_some(100.0))
    }

    /// Edits for each hundred right symbols. It can pass 100, and has no value if only empty outputs were
    /// wanted and something else was written.
    pub fn symbol_error_rate(self) -> Option<f64> {
        percent(self.edits.errors, self.length).or((self.sentences > 0 && self.edits.errors == 0).then_some(0.0))
    }

    pub fn edit_distance(self) -> Option<f64> {
        (self.sentences > 0).then(|| self.edits.errors as f64 / self.sentences as f64)
    }
}
