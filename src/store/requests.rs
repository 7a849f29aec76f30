//! How workers are steered: an empty file for each request, which stands until it is met. So a
//! request reaches a worker on another machine, and one that has not started yet.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use super::{Store, StoreError, lookup};

/// What is asked of a run, or of a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ask {
    /// Save this run and leave it until the request is withdrawn.
    Pause,
    /// Train this run again from its start. It is asked with [`Store::ask_restart`].
    Restart,
    /// Train this run before the others.
    Next,
    /// This worker is to save its runs and exit.
    Stop,
    /// This worker is to read its scenario again.
    Replan,
}

impl Ask {
    const ALL: [Self; 5] = [Self::Pause, Self::Restart, Self::Next, Self::Stop, Self::Replan];

    fn word(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Restart => "restart",
            Self::Next => "next",
            Self::Stop => "stop",
            Self::Replan => "replan",
        }
    }
}

/// The requests that stand, as the names of the runs or workers that each is made of.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requests([BTreeSet<String>; Ask::ALL.len()]);

impl Requests {
    pub fn has(&self, ask: Ask, name: &str) -> bool {
        self.0[ask as usize].contains(name)
    }

    pub fn names(&self, ask: Ask) -> impl Iterator<Item = &str> {
        self.0[ask as usize].iter().map(String::as_str)
    }

    /// The names about which the two differ.
    pub fn changes<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.0.iter().zip(&other.0).flat_map(|(a, b)| a.symmetric_difference(b)).map(String::as_str)
    }
}

impl Store {
    pub(super) fn request_path(&self, ask: Ask, name: &str) -> PathBuf {
        self.requests_folder().join(format!("{}.{name}", ask.word()))
    }

    pub fn ask<'a>(&self, ask: Ask, names: impl IntoIterator<Item = &'a str>) -> Result<(), StoreError> {
        self.prepare()?;
        names.into_iter().try_for_each(|name| {
            let path = self.request_path(ask, name);
            File::create(&path).map(drop).map_err(StoreError::writing(&path))
        })
    }

    /// Whether a request stands at this very moment.
    pub fn is_asked(&self, ask: Ask, name: &str) -> Result<bool, StoreError> {
        Ok(lookup::open(&self.request_path(ask, name))?.is_some())
    }

    pub fn withdraw(&self, ask: Ask, name: &str) -> Result<(), StoreError> {
        if self.is_asked(ask, name)? { lookup::remove(&self.request_path(ask, name)) } else { Ok(()) }
    }

    pub fn requests(&self) -> Result<Requests, StoreError> {
        let mut requests = Requests::default();
        for file in lookup::list(&self.requests_folder())? {
            if let Some((word, name)) = file.split_once('.')
                && let Some(ask) = Ask::ALL.into_iter().find(|ask| ask.word() == word)
            {
                requests.0[ask as usize].insert(name.to_owned());
            }
        }
        Ok(requests)
    }
}
