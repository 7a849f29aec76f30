//! A worker's event loop: it claims runs, gives them turns on its threads, and heeds requests.

mod requests;
mod state;
mod turns;

use std::sync::Arc;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use state::{Worker, any_needs_training, unfinished};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;

use super::{Exit, Notice, Options, RunnerError, share};
use crate::kernel::Simd;
use crate::scenario::Plan;
use crate::store::{Role, Store};

/// How often requests are looked for, and after how many looks progress is published.
const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_PUBLISH: u32 = 2;

/// Trains the plan's unfinished runs, and returns when all are finished, here or elsewhere.
pub fn train(
    plan: &Plan,
    store: &Store,
    options: &Options,
    notify: &mut dyn FnMut(Notice<'_>),
) -> Result<Exit, RunnerError> {
    Simd::chosen()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let runs = share(plan, options.shard);
        let waiting = unfinished(store, &runs, options.role == Role::Foreground, notify)?;
        if waiting.is_empty() {
            return Ok(Exit::Finished);
        }
        // Until here there was nothing to save, so a signal could end the process at once.
        let signals = signals(options.handles_signals)?;
        let trains = any_needs_training(store, &waiting)?;
        let finished = runs.len() - waiting.len();
        notify(Notice::Begun { waiting: waiting.len(), trains, finished, jobs: options.jobs() });
        let mut worker = Worker::new(plan, store, options, &runs, notify)?;
        if !worker.hand_over(|twin| twin.info.id < worker.info.id)? {
            worker.enqueue(waiting);
        }
        worker.work(signals).await;
        let exit = worker.end();
        if options.handles_signals && matches!(exit, Ok(Exit::Finished) | Err(RunnerError::TooLarge { .. })) {
            // Tokio never gives a signal back, and the summary that follows may take long.
            for signal in [SIGINT, SIGTERM] {
                signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()))?;
            }
        }
        exit
    })
}

/// The signals that mean "save and stop", as they come.
fn signals(are_handled: bool) -> std::io::Result<JoinSet<i32>> {
    let mut caught = JoinSet::new();
    if are_handled {
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let mut stream = signal(kind)?;
            caught.spawn(async move {
                stream.recv().await;
                kind.as_raw_value()
            });
        }
        // Caught and ignored: training outlives a hang-up, and a file-size limit is a full disk.
        let _ = (signal(SignalKind::hangup())?, signal(SignalKind::from_raw(SIGXFSZ))?);
    }
    Ok(caught)
}

impl Worker<'_> {
    async fn work(&mut self, mut signals: JoinSet<i32>) {
        let mut ticker = tokio::time::interval(TICK);
        ticker.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut ticks = 0u32;
        loop {
            let admitted = self.admit();
            self.note(admitted);
            if self.exit.is_some() {
                self.shared.stopping.begin();
            }
            self.dispatch();
            if self.slots.is_empty() && (self.exit.is_some() || self.queue.len() + self.elsewhere() == 0) {
                return;
            }
            let result = tokio::select! {
                Some(Ok(number)) = signals.join_next() => {
                    self.exit.get_or_insert(Ok(Exit::Signalled(number)));
                    Ok(())
                }
                _ = ticker.tick() => {
                    ticks = ticks.wrapping_add(1);
                    let published = if ticks.is_multiple_of(TICKS_PER_PUBLISH) { self.publish() } else { Ok(()) };
                    published.and(self.heed())
                }
                Some(turn) = self.turns.join_next() => {
                    // A run's own panic never gets here, so this is the worker's.
                    self.take_back(turn.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())))
                }
            };
            self.note(result);
        }
    }
}
