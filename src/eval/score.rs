//! Verdicts, added up.

use super::{Edits, Verdict};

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

/// Works one metric out of a score.
pub type Measure = fn(Score) -> Option<f64>;

/// The metrics that any part of a test set has.
pub const MEASURES: [(&str, Measure); 4] = [
    ("sentence_accuracy", Score::sentence_accuracy),
    ("word_accuracy", Score::word_accuracy),
    ("symbol_error_rate", Score::symbol_error_rate),
    ("edit_distance", Score::edit_distance),
];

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
