//! The runs as a folded tree: which are listed, in what order, and which are selected, pinned or replayed.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::cursor::{Cursor, Move};
use super::logs::{Histories, Replay};
use super::study::Study;
use super::summary::{Summary, accuracy};
use crate::report::chart::SHAPES;
use crate::scenario::Run;
use crate::store::Status;

/// How long a row that has stopped training stays selected before the selection follows training to another.
const LINGER: Duration = Duration::from_secs(3);
/// The same for a row with a note, which takes time to read.
const READING: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Written,
    Active,
    Best,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Task,
    /// A model with its varied values.
    #[default]
    Group,
    Seed,
}

pub struct Row {
    pub level: Level,
    /// Among those listed.
    pub runs: Range<usize>,
    /// `None` if there is nothing under it.
    pub is_open: Option<bool>,
    /// Only the rows that are looked at are summed up.
    summary: OnceCell<Summary>,
}

#[derive(Default)]
pub struct RunList {
    /// In the tree's order, whether or not they are folded away.
    pub listed: Vec<Arc<Run>>,
    groups: Vec<Range<usize>>,
    pub rows: Vec<Row>,
    /// Among the rows.
    pub cursor: Cursor,
    /// Among the listed runs: one of the cursor's row, which the other views are about.
    at: usize,
    pub filter: String,
    pub order: Order,
    /// The names of tasks that have been folded, and of groups that have been unfolded.
    turned: HashSet<String>,
    /// The names of the rows that stay on the charts.
    pub pins: IndexSet<String>,
    pub replay: Option<Replay>,
    /// When the selected row was last seen training; `None` once the user has chosen one.
    following: Option<Instant>,
    /// Whether it has seen any training. A story that has begun goes on to its end.
    has_begun: bool,
    revision: u64,
}

/// What a row of this run is known by.
pub fn name(run: &Run, level: Level) -> String {
    match level {
        Level::Task => run.task_name.clone(),
        Level::Group => run.group(),
        Level::Seed => run.id.clone(),
    }
}

impl RunList {
    pub fn new(study: &Study) -> Self {
        let mut run_list = Self { following: Some(Instant::now()), ..Self::default() };
        run_list.list(study);
        run_list
    }

    pub fn selected(&self) -> Option<&Arc<Run>> {
        self.listed.get(self.at)
    }

    pub fn row(&self) -> Option<&Row> {
        self.rows.get(self.cursor.at)
    }

    pub fn runs_of(&self, row: &Row) -> &[Arc<Run>] {
        &self.listed[row.runs.clone()]
    }

    pub fn selected_runs(&self) -> &[Arc<Run>] {
        self.row().map_or(&[], |row| self.runs_of(row))
    }

    /// A task's groups, or else the row's own runs.
    pub fn groups_of(&self, row: &Row) -> Vec<&[Arc<Run>]> {
        let groups = self.groups.iter().filter(|group| row.runs.contains(&group.start));
        if row.level == Level::Task {
            groups.map(|it| &self.listed[it.clone()]).collect()
        } else {
            vec![self.runs_of(row)]
        }
    }

    pub fn summary<'a>(&self, study: &Study, row: &'a Row) -> &'a Summary {
        row.summary.get_or_init(|| Summary::of(study, self.runs_of(row)))
    }

    /// The lowest row on show that has this listed run, down to some level.
    fn row_of(&self, at: usize, level: Level) -> usize {
        let end = self.rows.partition_point(|row| row.runs.start <= at);
        self.rows[..end].iter().rposition(|row| row.level <= level && row.runs.contains(&at)).unwrap_or(0)
    }

    /// The rows to show in `height` lines: a stretch around the cursor, the rows that are training, and the rows
    /// that those are under. If more is training than there is room for, the stretch keeps a third of the lines.
    pub fn window(&mut self, study: &Study, height: usize) -> Vec<usize> {
        let places = study.running.iter().filter_map(|it| self.listed.iter().position(|run| Arc::ptr_eq(run, it)));
        let places: Vec<_> = places.collect();
        let rows_at = |level| places.iter().map(|&at| self.row_of(at, level)).collect::<Vec<_>>();
        let training = [Level::Task, Level::Group, Level::Seed].map(rows_at).concat();
        let with_stretch = |size: usize| {
            let mut cursor = self.cursor;
            let stretch = cursor.window(self.rows.len(), size);
            let mut shown: IndexSet<_> = stretch.clone().collect();
            if let Some(top) = self.rows.get(stretch.start) {
                let above = [Level::Task, Level::Group].into_iter().filter(|&level| level < top.level);
                shown.extend(above.map(|level| self.row_of(top.runs.start, level)));
            }
            shown.extend(&training);
            (cursor, shown)
        };
        let roomy = (1..=height).rev().map(with_stretch).find(|(_, shown)| shown.len() <= height);
        let (cursor, mut shown) = roomy.unwrap_or_else(|| with_stretch(height.div_ceil(3)));
        self.cursor = cursor;
        shown.extend((self.cursor.at..self.rows.len()).take(height));
        shown.truncate(height);
        shown.sort_unstable();
        shown.into_iter().collect()
    }

    pub fn go(&mut self, step: Move) {
        self.hold();
        self.cursor.go(step, self.rows.len());
        self.at = self.row().map_or(0, |row| row.runs.start);
    }

    /// To the next run or the one before, even if that is folded away.
    pub fn step(&mut self, step: Move) {
        self.hold();
        let at = if step.is_back() { self.at.checked_sub(1) } else { Some(self.at + 1) };
        if let Some(run) = at.and_then(|at| self.listed.get(at)).cloned() {
            self.select(|other| other.id == run.id);
        }
    }

    /// Keeps the selection where it is from now on.
    pub fn hold(&mut self) {
        self.following = None;
    }

    /// Selects the first such run. A folded group stands for its first, and is unfolded for any other.
    pub fn select(&mut self, is_it: impl Fn(&Run) -> bool) {
        let Some(at) = self.listed.iter().position(|run| is_it(run)) else { return };
        let run = &self.listed[at];
        let is_first = self.groups.iter().any(|group| group.start == at);
        if self.turned.remove(&run.task_name) | (!is_first && self.turned.insert(run.group())) {
            self.grow();
        }
        (self.at, self.cursor.at) = (at, self.row_of(at, Level::Seed));
    }

    /// Selects a run's group, though the filter may have to go.
    pub fn reveal(&mut self, study: &Study, run: &Run) {
        self.hold();
        self.list(study);
        if !self.listed.iter().any(|listed| listed.id == run.id) {
            self.filter.clear();
            self.list(study);
        }
        let group = run.group();
        self.select(|other| other.model_name == run.model_name && other.group() == group);
        self.cursor.at = self.row_of(self.at, Level::Group);
    }

    /// Folds or unfolds the selected row or, if there is nothing under it, folds the one that it is under.
    pub fn fold(&mut self) {
        self.hold();
        let Some(row) = self.row() else { return };
        let level = match (row.is_open, row.level) {
            (Some(_), level) => level,
            (None, Level::Seed) => Level::Group,
            (None, _) => Level::Task,
        };
        let name = name(&self.listed[self.at], level);
        if !self.turned.remove(&name) {
            self.turned.insert(name);
        }
        self.grow();
        self.cursor.at = self.row_of(self.at, level);
    }

    /// Unfolds every group, or else folds the tree as it was at first.
    pub fn fold_all(&mut self, study: &Study) {
        self.hold();
        let groups = study.tree.iter().flatten().map(|runs| runs[0].group());
        self.turned = if self.turned.is_empty() { groups.collect() } else { HashSet::new() };
        self.list(study);
    }

    pub fn is_pinned(&self, row: &Row) -> bool {
        !self.pins.is_empty() && self.pins.contains(&name(&self.listed[row.runs.start], row.level))
    }

    /// A task stands for as many of its groups as a chart has lines.
    fn pin_names(&self, row: &Row) -> Vec<String> {
        self.groups_of(row).iter().take(SHAPES).map(|runs| name(&runs[0], row.level.max(Level::Group))).collect()
    }

    pub fn pin(&mut self) {
        self.hold();
        let names = self.row().map(|row| self.pin_names(row)).unwrap_or_default();
        if names.iter().all(|name| self.pins.contains(name)) {
            self.pins.retain(|pin| !names.contains(pin));
        } else {
            self.pins.extend(names);
        }
    }

    /// The runs of each line that the charts could have: the selected row's, and then the pinned ones, listed or not.
    pub fn charted<'a>(&'a self, study: &'a Study) -> Vec<&'a [Arc<Run>]> {
        let Some(row) = self.row().filter(|_| self.replay.is_none()) else {
            return Vec::from_iter(self.selected().map(std::slice::from_ref));
        };
        let selected = self.pin_names(row);
        let pinned = self.pins.iter().filter(|pin| !selected.contains(pin)).filter_map(|pin| study.runs_called(pin));
        self.groups_of(row).into_iter().chain(pinned).collect()
    }

    pub fn reorder(&mut self, study: &Study) {
        self.order = match self.order {
            Order::Written => Order::Active,
            Order::Active => Order::Best,
            Order::Best => Order::Written,
        };
        self.list(study);
    }

    /// The lowest comes first.
    fn rank(&self, study: &Study, runs: &[Arc<Run>]) -> i64 {
        const BY_ACTIVITY: [Status; 5] =
            [Status::Running, Status::Error, Status::Paused, Status::Done, Status::Waiting];
        let activity = |run: &Arc<Run>| BY_ACTIVITY.iter().position(|&status| status == study.state(run).status);
        match self.order {
            Order::Written => 0,
            Order::Active => runs.iter().filter_map(activity).min().unwrap_or(0) as i64,
            Order::Best => accuracy(study, runs).map_or(1, |right| (right.mean * -1e6) as i64),
        }
    }

    /// Lists the runs afresh, and keeps the selected one selected.
    pub fn list(&mut self, study: &Study) {
        let selected = self.selected().cloned();
        let level = self.row().map(|row| row.level).unwrap_or_default();
        let filter = self.filter.to_lowercase().replace("at limit", "failed");
        let passes = |run: &&Arc<Run>| {
            let is_had = |word: &str| {
                let state = study.state(run);
                let has_failed = || state.outcome.as_ref().is_some_and(|it| run.labels().has_failed(&it.metrics));
                let is_named =
                    word == state.status.name() || word == run.kind.name || (word == "failed" && has_failed());
                is_named || run.id.to_lowercase().contains(word)
            };
            filter.split_whitespace().all(is_had)
        };
        let (mut listed, mut groups) = (Vec::new(), Vec::new());
        for task in &study.tree {
            let mut own: Vec<Vec<_>> = task.iter().map(|runs| runs.iter().filter(passes).cloned().collect()).collect();
            own.sort_by_cached_key(|runs| self.rank(study, runs));
            for mut runs in own.into_iter().filter(|runs| !runs.is_empty()) {
                runs.sort_by_cached_key(|run| self.rank(study, std::slice::from_ref(run)));
                groups.push(listed.len()..listed.len() + runs.len());
                listed.extend(runs);
            }
        }
        let kept = selected.and_then(|selected| listed.iter().position(|run| run.id == selected.id));
        let near = groups.iter().map(|group| group.start).rfind(|&start| start <= self.at);
        self.at = kept.or(near.filter(|_| filter.is_empty())).unwrap_or(0);
        (self.listed, self.groups, self.revision) = (listed, groups, study.revision);
        self.rows.clear();
        self.grow();
        self.cursor.at = self.row_of(self.at, level);
    }

    /// Makes the rows of the listed runs. Those that were there keep their summaries.
    fn grow(&mut self) {
        let mut known: HashMap<_, _> = self.rows.drain(..).map(|row| ((row.level, row.runs), row.summary)).collect();
        let mut row = |level, runs: Range<usize>, is_open| Row {
            summary: known.remove(&(level, runs.clone())).unwrap_or_default(),
            level,
            runs,
            is_open,
        };
        let first = |group: &Range<usize>| &self.listed[group.start];
        for groups in self.groups.chunk_by(|a, b| first(a).task_name == first(b).task_name) {
            let is_open = !self.turned.contains(&first(&groups[0]).task_name);
            self.rows.push(row(Level::Task, groups[0].start..groups[groups.len() - 1].end, Some(is_open)));
            for group in groups.iter().filter(|_| is_open) {
                let is_open = (group.len() > 1).then(|| self.turned.contains(&first(group).group()));
                self.rows.push(row(Level::Group, group.clone(), is_open));
                let seeds = group.clone().filter(|_| is_open == Some(true));
                self.rows.extend(seeds.map(|at| row(Level::Seed, at..at + 1, None)));
            }
        }
    }

    pub fn toggle_replay(&mut self, study: &Study) {
        self.hold();
        let Some(run) = self.selected().filter(|_| self.replay.is_none()) else { return self.replay = None };
        let mut histories = Histories::default();
        histories.load(study, std::slice::from_ref(run), Duration::MAX);
        self.replay = Some(Replay::new(run.result_key.clone(), histories.of(run).clone()));
    }

    /// True if the selection or the replay has moved.
    pub fn refresh(&mut self, study: &Study) -> bool {
        if self.revision != study.revision {
            self.list(study);
        }
        let before = self.at;
        self.follow(study);
        let selected = self.listed.get(self.at);
        self.replay.take_if(|replay| selected.is_none_or(|run| run.result_key != replay.run));
        self.replay.as_mut().is_some_and(Replay::advance) || self.at != before
    }

    /// Once training has begun, leaves a row that rests for the next note, or else for a row that is training.
    fn follow(&mut self, study: &Study) {
        self.has_begun |= !study.running.is_empty();
        let (Some(since), Some(run), true) = (self.following, self.selected(), self.has_begun) else { return };
        let runs = self.selected_runs();
        let note = study.plan.note(run);
        let has_result = runs.iter().any(|run| study.state(run).status.is_finished());
        let has_lingered = match note {
            Some(_) => has_result && since.elapsed() > READING,
            None => !has_result || since.elapsed() > LINGER,
        };
        if study.running_among(runs).next().is_some() {
            self.following = Some(Instant::now());
        } else if has_lingered {
            let mut groups = self.groups.iter().map(|group| (group.start, &self.listed[group.clone()]));
            let is_told = runs.iter().all(|run| study.state(run).status.is_finished());
            let is_next = |&(at, runs): &(usize, &[Arc<Run>])| {
                is_told && at > self.at && study.plan.note(&runs[0]).is_some_and(|other| Some(other) != note)
            };
            let training = |(_, runs): &(usize, &[Arc<Run>])| study.running_among(runs).next().is_some();
            if let Some((at, _)) = groups.clone().find(is_next).or_else(|| groups.find(training)) {
                (self.at, self.cursor.at) = (at, self.row_of(at, Level::Group));
            }
            self.following = Some(Instant::now());
        }
    }
}
