//! How long work shows its progress: bars on a terminal, plain lines in a log.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output;
use crate::eval::Metric;
use crate::locale;
use crate::runner::Notice;
use crate::scenario::Run;
use crate::store::{Live, Outcome};
use crate::text::{self, counted, printable};

const MAX_BARS: usize = 12;
const BAR_STEPS: u64 = 1_000;
/// In a log, the runs in hand are listed after a second, then ever more rarely, up to this often.
const LONGEST_SILENCE: f64 = 60.0;
/// The seconds before a [`Meter`] first writes to a log, and between its drawings on a terminal.
const FIRST_SILENCE: f64 = 10.0;
const REDRAW: f64 = 0.1;

pub struct Progress {
    screen: MultiProgress,
    total: ProgressBar,
    bars: Vec<ProgressBar>,
    start: Instant,
    list_at: f64,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ")
}

/// The progress of one long piece of work: a bar on a terminal, and in a log a line now and then.
pub struct Meter {
    bar: ProgressBar,
    /// When it is next shown, in seconds from its start.
    due: f64,
}

impl Meter {
    pub fn new() -> Self {
        let bar = ProgressBar::new(BAR_STEPS).with_style(style("[{bar:20.green}] {elapsed} {wide_msg}"));
        bar.enable_steady_tick(Duration::from_secs_f64(REDRAW));
        Self { due: if bar.is_hidden() { FIRST_SILENCE } else { 0.0 }, bar }
    }

    /// `fraction` is from 0 to 1.
    pub fn show(&mut self, fraction: f32, standing: impl FnOnce() -> String) {
        let now = self.bar.elapsed().as_secs_f64();
        if now >= self.due && self.bar.is_hidden() {
            self.due = now + now.min(LONGEST_SILENCE);
            output::say(format_args!("{}: {}", text::duration(now), standing()));
        } else if now >= self.due {
            self.due = now + REDRAW;
            self.bar.set_position((fraction * BAR_STEPS as f32) as u64);
            self.bar.set_message(standing());
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// "ep 31/100, 9s left".
pub fn standing(live: &Live) -> String {
    match (live.tested, live.seconds_left) {
        (Some(share), _) => format!("testing, {:.0} %", 100.0 * share),
        (None, Some(left)) => format!("{}, {} left", live.progress.detail, text::duration(left)),
        (None, None) if live.progress.detail.is_empty() => "starting".to_owned(),
        (None, None) => live.progress.detail.clone(),
    }
}

fn ending(run: &Run, outcome: &Outcome) -> String {
    if let Some(error) = &outcome.error {
        let kept = if outcome.fingerprint.is_some() { " in the test (the trained model is kept)" } else { "" };
        return format!("error{kept}: {}", printable(error));
    }
    let metric = |name| outcome.metrics.get(&name).map(|metric| metric.number());
    let parts = [
        run.labels().has_failed(&outcome.metrics).then(|| "did not converge".to_owned()),
        metric(Metric::SentenceAccuracy).map(|share| format!("{} % right", text::rounded(share, 1))),
        outcome.basis.has_overlap().then(|| match metric(Metric::UnseenAccuracy) {
            Some(share) => format!("{} % of unseen inputs", text::rounded(share, 1)),
            None => "no unseen inputs".to_owned(),
        }),
        metric(Metric::PairAccuracy)
            .filter(|_| outcome.basis.has_repeats())
            .map(|share| format!("{} % of pairs", text::rounded(share, 1))),
        Some(outcome.progress.detail.clone()).filter(|detail| !detail.is_empty()),
        metric(Metric::CpuSeconds).map(text::duration),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl Progress {
    pub fn new() -> Self {
        let target =
            if locale::is_dumb_terminal() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let screen = MultiProgress::with_draw_target(target);
        let total = ProgressBar::hidden().with_style(style("[{bar:20.green}] {pos}/{len} runs, {elapsed} {wide_msg}"));
        Self { total: screen.add(total), screen, bars: Vec::new(), start: Instant::now(), list_at: 1.0 }
    }

    fn say(&self, line: String) {
        self.screen.suspend(|| output::say(line));
    }

    pub fn hear(&mut self, notice: Notice<'_>) {
        match notice {
            Notice::Begun { waiting, trains, finished, jobs } => {
                let earlier = if finished > 0 {
                    format!("; {} finished earlier", text::thousands(finished))
                } else {
                    String::new()
                };
                let work = if trains { "Training" } else { "Evaluating" };
                self.say(format!("{work} {} on {}{earlier}.", counted(waiting, "run"), counted(jobs, "thread")));
                self.total.set_length(waiting as u64);
            }
            Notice::Ended { run, outcome } => {
                self.total.inc(1);
                let done = self.total.position();
                let of = self.total.length().unwrap_or(0).max(self.total.position());
                self.say(format!(
                    "[{done:>width$}/{of}] {}: {}",
                    run.id,
                    ending(run, outcome),
                    width = of.to_string().len()
                ));
            }
            Notice::Damaged { run, error } => {
                self.screen.suspend(|| output::warn(format_args!("{} is trained again: {error}", run.id)));
            }
            Notice::Progress { active, elsewhere } => {
                let others = (elsewhere > 0).then(|| format!("another worker has {}", counted(elsewhere, "run")));
                if self.screen.is_hidden() { self.list(active, others) } else { self.draw(active, others) }
            }
        }
    }

    fn list(&mut self, active: &[(Arc<Run>, Live)], others: Option<String>) {
        let seconds = self.start.elapsed().as_secs_f64();
        if seconds >= self.list_at {
            self.list_at = seconds + seconds.min(LONGEST_SILENCE);
            let lines = active.iter().map(|(run, live)| format!("{}: {}", run.id, standing(live)));
            lines.chain(others).for_each(|line| self.say(format!("  after {}, {line}", text::duration(seconds))));
        }
    }

    fn draw(&mut self, active: &[(Arc<Run>, Live)], others: Option<String>) {
        let shown = active.len().min(MAX_BARS);
        self.bars.drain(shown.min(self.bars.len())..).for_each(|bar| self.screen.remove(&bar));
        while self.bars.len() < shown {
            let bar = self.screen.insert_before(&self.total, ProgressBar::new(BAR_STEPS));
            self.bars.push(bar.with_style(style("[{bar:20.cyan}] {wide_msg}")));
        }
        for (bar, (run, live)) in self.bars.iter().zip(active) {
            bar.set_position((live.tested.unwrap_or(live.progress.fraction) * BAR_STEPS as f32) as u64);
            bar.set_message(format!("{}: {}", run.id, standing(live)));
        }
        self.total.set_message(others.unwrap_or_default());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bars.iter().chain([&self.total]).for_each(ProgressBar::finish_and_clear);
    }
}
