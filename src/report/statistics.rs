//! Means with their spread, and the distributions behind intervals and tests.

use serde::Serialize;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use crate::eval::Sampling;

/// The normal deviate whose two tails hold 5 %.
const NORMAL_CRITICAL: f64 = 1.959_963_984_540_054;

/// The value under which this share of the others lies, interpolated as NumPy and R do. There must be one.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    let place = share * (values.len() - 1) as f64;
    let [below, above] = [place.floor(), place.ceil()].map(|place| values[place as usize]);
    below + place.fract() * (above - below)
}

/// A metric over the runs of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub n: usize,
    pub mean: f64,
    /// The sample standard deviation; one run has none.
    pub sd: Option<f64>,
    pub min: f64,
    pub max: f64,
    /// Student's 95 % interval for the mean, which covers what varies from run to run. Runs that all agree have none.
    pub ci95: Option<[f64; 2]>,
    /// The 95 % interval that also covers which inputs happen to be tested.
    pub interval95: Option<[f64; 2]>,
    /// The variance of the mean.
    #[serde(skip)]
    variance: Option<f64>,
}

impl Spread {
    /// Of independent values.
    pub fn of(values: &[f64]) -> Option<Self> {
        Self::overlapping(values, 0.0)
    }

    /// Of runs with a task's [`held_out_ratio`](crate::task::Task::held_out_ratio). It is the `overlap` by which the variance of
    /// their mean is not s²/n but s²(1/n + overlap): Nadeau and Bengio's correction.
    pub fn overlapping(values: &[f64], overlap: f64) -> Option<Self> {
        let n = values.len();
        let min = values.iter().copied().reduce(f64::min)?;
        let max = values.iter().copied().reduce(f64::max)?;
        // Rounding must not make equal values differ from their mean.
        let mean = (values.iter().sum::<f64>() / n as f64).clamp(min, max);
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let sd = (n > 1).then(|| (squares / (n - 1) as f64).sqrt());
        let variance = sd.map(|sd| sd * sd * (1.0 / n as f64 + overlap));
        let margin = variance.filter(|_| min < max).map(|variance| student_critical(n - 1) * variance.sqrt());
        let ci95 = margin.map(|margin| [mean - margin, mean + margin]);
        Some(Self { n, mean, sd, min, max, ci95, interval95: None, variance })
    }

    /// With the interval that the size of its runs' test sets allows. `sets` of those differ, and `overlap` is as above.
    pub fn on_test_sets(self, sampling: Sampling, sets: usize, overlap: f64) -> Self {
        // The variance of the mean over the sets, as a share of that of one.
        let shrink = (1.0 / sets as f64 + overlap).min(1.0);
        let of_test = match sampling {
            Sampling::Cases(cases) => wilson(self.mean / 100.0, cases / shrink).map(|end| 100.0 * end - self.mean),
            Sampling::StandardError(error) => [-1.0, 1.0].map(|side| side * NORMAL_CRITICAL * error * shrink.sqrt()),
        };
        let of_runs = self.ci95.map_or(0.0, |[_, high]| high - self.mean);
        // Runs on one test set vary for reasons of their own. Runs on several already vary with the sets.
        let [below, above] = of_test.map(|it| if sets == 1 { it.hypot(of_runs) } else { it.abs().max(of_runs) });
        Self { interval95: Some([self.mean - below, self.mean + above]), ..self }
    }

    /// With its intervals cut to the values that the metric can have.
    pub fn within(self, least: f64, most: f64) -> Self {
        let cut = |ends: [f64; 2]| ends.map(|end| end.clamp(least, most));
        Self { ci95: self.ci95.map(cut), interval95: self.interval95.map(cut), ..self }
    }
}

/// Wilson's 95 % interval for a share of so many cases.
fn wilson(share: f64, cases: f64) -> [f64; 2] {
    let extra = NORMAL_CRITICAL.powi(2);
    let centre = (share * cases + extra / 2.0) / (cases + extra);
    let margin = NORMAL_CRITICAL * (cases * share * (1.0 - share) + extra / 4.0).sqrt() / (cases + extra);
    [centre - margin, centre + margin]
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

    /// Newcombe (1998), "Two-sided confidence intervals for the single proportion", gives these.
    #[test]
    fn one_run_has_wilsons_interval() {
        for (right, cases, printed) in
            [(81.0, 263.0, [25.53, 36.62]), (0.0, 20.0, [0.0, 16.11]), (1.0, 29.0, [0.61, 17.18])]
        {
            let spread = Spread::of(&[100.0 * right / cases]).unwrap().on_test_sets(Sampling::Cases(cases), 1, 0.0);
            let ends = spread.interval95.unwrap();
            assert!((0..2).all(|end| (ends[end] - printed[end]).abs() < 0.005), "{ends:?}");
        }
    }

    /// Each trial draws a test set of 100 inputs, on which five seeds differ by a few points more.
    #[test]
    fn the_interval_holds_the_true_accuracy_95_times_in_100() {
        let mut random = crate::random::Random::new(1, "coverage");
        let mut held = [0, 0];
        for _ in 0..1000 {
            let tested = (0..100).filter(|_| random.unit() < 0.7).count() as f64;
            let runs = [0; 5].map(|_| tested + f64::from(random.within(8.0)));
            let spread = Spread::of(&runs).unwrap().on_test_sets(Sampling::Cases(100.0), 1, 0.0);
            for (held, [low, high]) in held.iter_mut().zip([spread.interval95.unwrap(), spread.ci95.unwrap()]) {
                *held += usize::from(low <= 70.0 && 70.0 <= high);
            }
        }
        assert!((935..985).contains(&held[0]) && held[1] < 800, "{held:?}");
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
