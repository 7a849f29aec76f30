//! Running a net, with watchers that make something of each cycle.

use super::{Columns, layer};
use crate::kernel::{Block, Kernel, LANES, Lanes, dispatch, kernel};
use crate::learn::dtrnn::network::{Net, Shape};
use crate::learn::dtrnn::plain::Reading;
use crate::symbol::Symbol;

/// The raw outputs of one cycle, in every lane.
pub struct LaneCycle<'a> {
    /// 1 in the lanes that take part, 0 in the others.
    pub active: Block,
    /// 1 in the lanes whose AdvIn is still low when they have no ε-cycle left.
    pub forced: Block,
    pub vector: &'a [Block],
    pub advance: &'a Block,
    pub out_len: &'a Block,
}

impl LaneCycle<'_> {
    /// 1 in the lanes that write a symbol.
    #[inline(always)]
    pub(super) fn writes<V: Lanes>(&self) -> V {
        V::load(self.out_len).if_less(V::splat(0.5), V::zero(), V::load(&self.active))
    }
}

/// A bit for each lane that holds a 1.
#[inline(always)]
pub(super) fn mask<V: Lanes>(flags: V) -> u16 {
    V::zero().less_mask(flags)
}

pub trait Watcher {
    /// Must be `#[inline(always)]`; see [`Lanes`].
    fn see<V: Lanes>(&mut self, cycle: &LaneCycle<'_>);
}

impl<A: Watcher, B: Watcher> Watcher for (A, B) {
    #[inline(always)]
    fn see<V: Lanes>(&mut self, cycle: &LaneCycle<'_>) {
        self.0.see::<V>(cycle);
        self.1.see::<V>(cycle);
    }
}

/// Runs one net on any number of batches.
pub struct Runner<'a> {
    net: &'a Net,
    opening: Vec<Block>,
    state: Vec<Block>,
    units: Vec<Block>,
}

impl<'a> Runner<'a> {
    pub fn new(net: &'a Net) -> Self {
        let opening = opening(net);
        Self { net, state: opening[..net.shape.states].to_vec(), units: opening.clone(), opening }
    }

    pub fn shape(&self) -> &Shape {
        &self.net.shape
    }

    /// Where a lane's string has left the net.
    pub fn state(&self, lane: usize) -> Vec<f32> {
        self.state.iter().map(|unit| unit.0[lane]).collect()
    }

    pub fn run<W: Watcher>(&mut self, sources: &Columns, watcher: &mut W) {
        self.state.copy_from_slice(&self.opening[..self.net.shape.states]);
        dispatch(Run { opens: self.net.shape.learns_initial_advance, runner: self, sources, watcher });
    }

    /// Runs from a state in which the net has asked for input.
    pub fn run_from<W: Watcher>(&mut self, state: &[f32], sources: &Columns, watcher: &mut W) {
        for (unit, &value) in self.state.iter_mut().zip(state) {
            *unit = Block([value; LANES]);
        }
        dispatch(Run { opens: false, runner: self, sources, watcher });
    }

    #[inline(always)]
    fn compute<V: Lanes>(&mut self, reading: Reading, sources: &Columns) {
        match reading {
            Reading::Opening => return self.units.copy_from_slice(&self.opening),
            Reading::Position(position) => layer::read::<V>(self.net, sources, position, &self.state, &mut self.units),
            Reading::Empty => layer::read_empty::<V>(self.net, &self.state, &mut self.units),
        }
        layer::activate::<V>(&self.net.shape, &mut self.units);
    }

    #[inline(always)]
    fn beat<V: Lanes>(&mut self, mut reading: Reading, mut active: V, sources: &Columns, watcher: &mut impl Watcher) {
        let shape = self.net.shape;
        for empty_left in (0..shape.max_empty + 1).rev() {
            self.compute::<V>(reading, sources);
            for (unit, next) in self.state.iter_mut().zip(&self.units) {
                *unit = V::zero().if_less(active, V::load(next), V::load(unit)).block();
            }
            let advance = &self.units[shape.advance_unit()];
            let waiting = V::load(advance).if_less(V::splat(0.5), active, V::zero());
            watcher.see::<V>(&LaneCycle {
                active: active.block(),
                forced: if empty_left == 0 { waiting.block() } else { Block::ZERO },
                vector: &self.units[shape.vector_units()],
                advance,
                out_len: &self.units[shape.out_len_unit()],
            });
            if mask(waiting) == 0 {
                break;
            }
            reading = Reading::Empty;
            active = waiting;
        }
    }
}

kernel! {
    fn opening<V>(net: &Net) -> Vec<Block> {
        let mut units = vec![Block::ZERO; net.shape.outputs()];
        layer::open::<V>(net, &mut units);
        units
    }
}

struct Run<'a, 'net, W> {
    runner: &'a mut Runner<'net>,
    sources: &'a Columns,
    watcher: &'a mut W,
    opens: bool,
}

impl<W: Watcher> Kernel for Run<'_, '_, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for beat in usize::from(!self.opens)..self.sources.longest() + 1 {
            let (reading, active) = match beat.checked_sub(1) {
                Some(position) => (Reading::Position(position), self.sources.reaches(position)),
                None => (Reading::Opening, V::splat(1.0)),
            };
            self.runner.beat(reading, active, self.sources, self.watcher);
        }
    }
}

/// Collects the translations: a cycle whose OutLen is high writes its strongest symbol.
#[derive(Debug, Default)]
pub struct Writer {
    outputs: [Vec<Symbol>; LANES],
}

impl Writer {
    pub fn output(&self, lane: usize) -> &[Symbol] {
        &self.outputs[lane]
    }

    pub fn clear(&mut self) {
        self.outputs.iter_mut().for_each(Vec::clear);
    }
}

impl Watcher for Writer {
    #[inline(always)]
    fn see<V: Lanes>(&mut self, cycle: &LaneCycle<'_>) {
        let mut symbol = V::zero();
        let mut strongest = V::splat(-1.0);
        for (index, unit) in cycle.vector.iter().enumerate() {
            symbol = strongest.if_less(V::load(unit), V::splat(index as f32), symbol);
            strongest = strongest.max(V::load(unit));
        }
        let symbol = symbol.block();
        let mut writing = if cycle.vector.is_empty() { 0 } else { mask(cycle.writes::<V>()) };
        while writing != 0 {
            let lane = writing.trailing_zeros() as usize;
            self.outputs[lane].push(Symbol(symbol.0[lane] as u32));
            writing &= writing - 1;
        }
    }
}
