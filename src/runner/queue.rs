//! The order in which waiting runs are taken up.
//!
//! Every model has a lane, so that all advance together. In a lane, the runs that differ only by
//! seed make a cell of the results table. Cells that have no result yet go first, cheap before dear,
//! so the table fills early; a cell then waits the longer the more runs it has had.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use crate::scenario::Run;

/// A guess at a cell's cost may be far off, so it is tried once a run has kept it waiting this long.
const PATIENCE: f64 = 20.0;

/// Which lane and cell a run came from.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub lane: usize,
    cell: usize,
}

#[derive(Debug)]
struct Cell {
    lane: usize,
    runs: VecDeque<Arc<Run>>,
    /// The seconds that a run takes: a guess, and then the mean of those measured.
    seconds: f64,
    measured: u32,
    started: u32,
}

/// Whether a cell has been tried, its price in microseconds, and its number.
type Rank = (bool, u64, usize);

#[derive(Debug, Default)]
pub struct Queue {
    cells: Vec<Cell>,
    lanes: Vec<BTreeSet<Rank>>,
    lane_of_model: HashMap<String, usize>,
    cell_of_group: HashMap<String, usize>,
    len: usize,
}

impl Queue {
    pub fn push(&mut self, run: Arc<Run>) {
        let lane = *self.lane_of_model.entry(run.model_name.clone()).or_insert_with(|| {
            self.lanes.push(BTreeSet::new());
            self.lanes.len() - 1
        });
        let cell = self.cell_of_group.get(&run.group()).copied().unwrap_or_else(|| {
            self.cell_of_group.insert(run.group(), self.cells.len());
            self.add_cell(lane, run.method.effort(&run.task.size()), 0)
        });
        self.change(cell, |cell| cell.runs.push_back(run));
    }

    /// Forgets the waiting runs and what is known of their cost. Tickets stay good.
    pub fn clear(&mut self) {
        self.cell_of_group.clear();
        (0..self.cells.len()).for_each(|cell| self.change(cell, |cell| cell.runs.clear()));
    }

    fn add_cell(&mut self, lane: usize, seconds: f64, started: u32) -> usize {
        self.cells.push(Cell { lane, runs: VecDeque::new(), seconds, measured: 0, started });
        self.cells.len() - 1
    }

    /// Every change to a cell goes through here, which keeps its rank and the count true.
    fn change<T>(&mut self, number: usize, change: impl FnOnce(&mut Cell) -> T) -> T {
        let rank =
            |cell: &Cell| (cell.started > 0, (cell.seconds * 1e6 * f64::from(cell.started.max(1))) as u64, number);
        let cell = &mut self.cells[number];
        self.lanes[cell.lane].remove(&rank(cell));
        self.len -= cell.runs.len();
        let result = change(cell);
        self.len += cell.runs.len();
        if !cell.runs.is_empty() {
            self.lanes[cell.lane].insert(rank(cell));
        }
        result
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The lanes in which a run waits.
    fn lanes(&self) -> impl Iterator<Item = usize> {
        (0..self.lanes.len()).filter(|&lane| !self.lanes[lane].is_empty())
    }

    /// The lane with the fewest runs in hand, and of those the one whose turn is cheapest.
    pub fn neediest(&self, in_hand: impl Fn(usize) -> usize) -> Option<usize> {
        self.lanes().min_by_key(|&lane| (in_hand(lane), self.lanes[lane].first()))
    }

    pub fn pop(&mut self, lane: usize) -> Option<(Arc<Run>, Ticket)> {
        let &(_, _, cell) = self.lanes[lane].first()?;
        self.take_at(cell, 0)
    }

    /// Takes the first run that is wanted, out of turn.
    pub fn take(&mut self, is_wanted: impl Fn(&Run) -> bool) -> Option<(Arc<Run>, Ticket)> {
        let place = |cell: &Cell| cell.runs.iter().position(|run| is_wanted(run));
        let (cell, place) = self.cells.iter().enumerate().find_map(|(number, cell)| Some((number, place(cell)?)))?;
        self.take_at(cell, place)
    }

    fn take_at(&mut self, cell: usize, place: usize) -> Option<(Arc<Run>, Ticket)> {
        self.change(cell, |taken_from| {
            taken_from.started += 1;
            Some((taken_from.runs.remove(place)?, Ticket { lane: taken_from.lane, cell }))
        })
    }

    /// Puts back a run that could not be claimed, as if it had never been taken.
    pub fn untake(&mut self, run: Arc<Run>, ticket: Ticket) {
        self.change(ticket.cell, |cell| {
            cell.started -= 1;
            cell.runs.push_back(run);
        });
    }

    /// Puts back a run that has been worked on for `seconds`, expecting as much again. It gets a
    /// cell of its own, since one slow seed says little about the others.
    pub fn put_back(&mut self, run: Arc<Run>, ticket: Ticket, seconds: f64) {
        let cell = self.add_cell(ticket.lane, seconds, 1);
        self.change(cell, |cell| cell.runs.push_back(run));
    }

    pub fn finished(&mut self, ticket: Ticket, seconds: f64) {
        self.change(ticket.cell, |cell| {
            cell.measured += 1;
            cell.seconds += (seconds - cell.seconds) / f64::from(cell.measured);
        });
    }

    /// Whether a run that has had `seconds`, and seems to need `left` more, should make way for the
    /// next of its lane.
    pub fn outranks(&self, ticket: Ticket, seconds: f64, left: f64) -> bool {
        self.lanes[ticket.lane].first().is_some_and(|&(is_tried, _, cell)| {
            let next = &self.cells[cell];
            if is_tried {
                next.measured > 0 && 4.0 * next.seconds < seconds.min(left)
            } else {
                2.0 * next.seconds < left || seconds > PATIENCE
            }
        })
    }
}
