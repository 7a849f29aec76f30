//! Means with their spread, and the distributions behind intervals and tests.

use serde::Serialize;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

/// A metric over the runs of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub n: usize,
    pub mean: f64,
    /// The sample standard deviation; one run has none.
    pub sd: Option<f64>,
    pub min: f64,
    pub max: f64,
    /// Student's 95 % interval for the mean.
    pub ci95: Option<[f64; 2]>,
    /// The variance of the mean.
    #[serde(skip)]
    variance: Option<f64>,
}

impl Spread {
    /// Of independent values.
    pub fn of(values: &[f64]) -> Option<Self> {
        Self::overlapping(values, 0.0)
    }

    /// Of runs with a task's [`overlap`](crate::task::Task::overlap). The variance of their mean is not
    /// s²/n but s²(1/n + overlap): Nadeau and Bengio's correction.
    pub fn overlapping(values: &[f64], overlap: f64) -> Option<Self> {
        let n = values.len();
        let min = values.iter().copied().reduce(f64::min)?;
        let max = values.iter().copied().reduce(f64::max)?;
        // Rounding must not make equal values differ from their mean.
        let mean = (values.iter().sum::<f64>() / n as f64).clamp(min, max);
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let sd = (n > 1).then(|| (squares / (n - 1) as f64).sqrt());
        let variance = sd.map(|sd| sd * sd * (1.0 / n as f64 + overlap));
        let margin = variance.map(|variance| student_critical(n - 1) * variance.sqrt());
        Some(Self { n, mean, sd, min, max, ci95: margin.map(|margin| [mean - margin, mean + margin]), variance })
    }

    /// With its interval cut to the values that the metric can have.
    pub fn within(self, least: f64, most: f64) -> Self {
        Self { ci95: self.ci95.map(|ends| ends.map(|end| end.clamp(least, most))), ..self }
    }
}

fn student(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom).expect("a variance needs two values, and so has a degree of freedom")
}

/// The t whose two tails hold 5 %.
fn student_critical(freedom: usize) -> f64 {
    student(freedom as f64).inverse_cdf(0.975)
}

/// The two-sided p of a difference whose true value is zero.
fn t_test(difference: f64, variance: f64, freedom: f64) -> f64 {
    if variance == 0.0 {
        return f64::from(difference == 0.0);
    }
    2.0 * student(freedom).sf(difference.abs() / variance.sqrt())
}

/// One difference has no p.
pub fn paired_t_test(differences: &[f64], overlap: f64) -> Option<f64> {
    let Spread { n, mean, variance, .. } = Spread::overlapping(differences, overlap)?;
    Some(t_test(mean, variance?, (n - 1) as f64))
}

/// Welch's test of two means. A side with one value is taken to be exact, which makes it the one-sample test.
pub fn welch_test(a: &Spread, b: &Spread) -> f64 {
    let mut variance = 0.0;
    let mut denominator = 0.0;
    for side in [a, b] {
        let Some(own) = side.variance else { continue };
        variance += own;
        denominator += own * own / (side.n - 1) as f64;
    }
    t_test(a.mean - b.mean, variance, variance * variance / denominator)
}

/// Holm's step-down correction of some p values, in their order.
pub fn holm(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut corrected = vec![1.0; values.len()];
    let mut floor = 0f64;
    for (rank, place) in order.into_iter().enumerate() {
        floor = floor.max(values[place] * (values.len() - rank) as f64).min(1.0);
        corrected[place] = floor;
    }
    corrected
}

/// The chance that a fair coin splits `wins + losses` throws at least this unevenly.
pub fn sign_test(wins: usize, losses: usize) -> f64 {
    let heads = Binomial::new(0.5, (wins + losses) as u64).expect("a half is a probability");
    (2.0 * heads.cdf(wins.min(losses) as u64)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_are_those_of_the_printed_tables() {
        for (freedom, printed) in [(1, 12.706), (2, 4.303), (4, 2.776), (9, 2.262), (39, 2.023), (100_000, 1.960)] {
            assert!((student_critical(freedom) - printed).abs() < 5e-4, "{freedom}");
        }
    }

    #[test]
    fn the_sign_test_is_the_sum_of_binomial_terms() {
        for (wins, losses) in [(0, 1), (0, 5), (2, 9), (30, 12), (20, 21)] {
            let throws = wins + losses;
            let choose = |k: usize| (0..k).map(|i| (throws - i) as f64 / (i + 1) as f64).product::<f64>();
            let exact = 2.0 * (0..=wins.min(losses)).map(choose).sum::<f64>() / 2f64.powi(throws as i32);
            assert!((sign_test(wins, losses) - exact.min(1.0)).abs() < 1e-12, "{wins} to {losses}");
        }
        assert_eq!(sign_test(0, 0), 1.0);
        // Of a million throws, 1.96 standard deviations are 980.
        assert!((sign_test(499_020, 500_980) - 0.05).abs() < 2e-4);
    }

    /// The extra hours of sleep in Student's paper of 1908, for which t is 4.06.
    #[test]
    fn the_paired_test_gives_students_own_result() {
        let p = paired_t_test(&[1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4], 0.0).unwrap();
        assert!((p - 0.002_833).abs() < 1e-6, "{p}");
        assert_eq!([[2.0; 3], [0.0; 3]].map(|same| paired_t_test(&same, 0.0)), [Some(0.0), Some(1.0)]);
    }

    /// The same patients, as R's `t.test(extra ~ group, data = sleep)` takes them.
    #[test]
    fn welchs_test_gives_the_textbooks_result() {
        let first = Spread::of(&[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]).unwrap();
        let second = Spread::of(&[1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]).unwrap();
        assert!((welch_test(&first, &second) - 0.079_39).abs() < 1e-5);
        assert!((welch_test(&first, &Spread::of(&[0.0]).unwrap()) - 0.217_6).abs() < 1e-4);
    }

    #[test]
    fn holms_correction_never_reorders() {
        assert_eq!(holm(&[0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02]);
    }

    #[test]
    fn the_spread_is_the_samples() {
        let spread = Spread::of(&[2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]).unwrap();
        assert_eq!((spread.mean, spread.sd), (5.0, Some((32.0f64 / 7.0).sqrt())));
        assert!((spread.ci95.unwrap()[1] - 6.7875).abs() < 1e-4);
        assert_eq!(Spread::of(&[0.1; 3]).unwrap().sd, Some(0.0));
        assert_eq!((Spread::of(&[1.0]).unwrap().sd, Spread::of(&[])), (None, None));
    }
}
