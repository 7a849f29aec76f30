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
            self.add_cell(lane, run.recipe.effort(&run.task.size()), 0)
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

    /// The run whose turn it is in a lane.
    fn head(&self, lane: usize) -> Option<&Run> {
        let &(_, _, cell) = self.lanes[lane].first()?;
        self.cells[cell].runs.front().map(|run| &**run)
    }

    /// Of the lanes whose next run fits, the one with the fewest runs in hand, and then the cheapest turn.
    pub fn neediest(&self, in_hand: impl Fn(usize) -> usize, fits: impl Fn(&Run) -> bool) -> Option<usize> {
        let mut lanes: Vec<_> = (0..self.lanes.len()).filter(|&lane| !self.lanes[lane].is_empty()).collect();
        lanes.sort_by_cached_key(|&lane| (in_hand(lane), self.lanes[lane].first()));
        lanes.into_iter().find(|&lane| self.head(lane).is_some_and(&fits))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::tests::plan;

    /// Two models, each on a dear and a cheap training set, with three seeds.
    fn queue() -> Queue {
        let models = "[models.a]\nkind = 'ostia'\n[models.b]\nkind = 'ostia'\norder = 'frequency'\n";
        let experiment = "[[experiments]]\nseeds = 3\nvary = { 'task.train.size' = [400, 10] }\n";
        let mut queue = Queue::default();
        plan(&format!("{models}{experiment}")).runs.into_iter().for_each(|run| queue.push(run));
        queue
    }

    fn short(run: &Run) -> String {
        run.id.replace("bits/", "").replace("train.size=", "")
    }

    #[test]
    fn models_advance_together_unless_one_does_not_fit() {
        let mut queue = queue();
        let mut in_hand = [0usize, 0];
        assert_eq!(queue.neediest(|lane| lane, |run| run.model_name == "b"), Some(1));
        while let Some(lane) = queue.neediest(|lane| in_hand[lane], |_| true) {
            queue.pop(lane).unwrap();
            in_hand[lane] += 1;
            assert!(in_hand[0].abs_diff(in_hand[1]) <= 1);
        }
        assert_eq!((in_hand, queue.len()), ([6, 6], 0));
    }

    #[test]
    fn untried_cells_go_first_and_then_those_that_were_measured_to_be_cheap() {
        let mut queue = queue();
        let mut order = Vec::new();
        while let Some((run, ticket)) = queue.pop(0) {
            // The guess was wrong: the small set is the slow one.
            queue.finished(ticket, if run.id.contains("=10/") { 9.0 } else { 1.0 });
            order.push(short(&run));
        }
        assert_eq!(order, ["a/10/1", "a/400/1", "a/400/2", "a/400/3", "a/10/2", "a/10/3"]);
    }

    #[test]
    fn a_long_run_makes_way_and_comes_back_last() {
        let mut queue = queue();
        let (slow, ticket) = queue.pop(0).unwrap();
        assert!(queue.outranks(ticket, 3.0, 100.0) && !queue.outranks(ticket, 3.0, 0.0));
        queue.put_back(slow, ticket, 100.0);
        let order: Vec<_> = std::iter::from_fn(|| queue.pop(0)).map(|(run, _)| short(&run)).collect();
        assert_eq!((order.len(), order[5].as_str()), (6, "a/10/1"));
    }

    #[test]
    fn a_run_can_be_taken_out_of_turn_and_given_back() {
        let mut queue = queue();
        let (run, ticket) = queue.take(|run| short(run) == "b/400/3").unwrap();
        assert_eq!(queue.len(), 11);
        queue.untake(run, ticket);
        assert_eq!((queue.len(), short(&queue.pop(1).unwrap().0).as_str()), (12, "b/10/1"));
    }
}
