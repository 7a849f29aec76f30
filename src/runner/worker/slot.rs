//! A run in a worker's hands.

use std::sync::Arc;

use crate::runner::queue::Ticket;
use crate::runner::training::{Slice, Training};
use crate::scenario::{Run, RunName};
use crate::store::{Live, StoreError};

/// A claimed run.
pub struct Slot {
    pub run: Arc<Run>,
    pub ticket: Ticket,
    /// `None` while it is on a thread.
    pub training: Option<Box<Training>>,
    pub live: Live,
    /// The seconds of turns since it was claimed.
    pub worked: f64,
    /// The slot that is furthest behind by this clock has the next turn.
    pub clock: f64,
    pub is_next: bool,
    /// Its next turn saves it and gives it up.
    pub is_leaving: bool,
}

impl Slot {
    pub fn shown(&self) -> (Arc<Run>, Live) {
        (self.run.clone(), self.live.clone())
    }
}

/// What comes back from a thread.
pub struct Turn {
    pub name: RunName,
    pub training: Box<Training>,
    pub result: Result<Slice, StoreError>,
    pub seconds: f64,
}
