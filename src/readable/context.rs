//! Where a rule applies: sets of letters for a few places on either side, grown to take in the places where a change
//! happens and none where it does not.

use std::collections::BTreeSet;
use std::ops::Range;

use super::pieces::Slot;
use super::sketch::unlike_any_symbol;
use crate::symbol::{Alphabets, Symbol};

/// The most letters that a context can look at, on its two sides together.
const REACH: usize = 4;

/// A letter, or with `None` the edge of the word.
type Neighbour = Option<Symbol>;
/// The neighbours of a letter, from left to right.
pub type Window = [Neighbour; 2 * REACH];

pub fn window(slots: &[Slot], place: usize) -> Window {
    std::array::from_fn(|at| slots.get((place + at + usize::from(at >= REACH)).checked_sub(REACH)?)?.letter())
}

/// For each place of a window that matters, what may stand there.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context(Vec<(usize, BTreeSet<Neighbour>)>);

/// The places in a [`Window`] that a context may look at, simplest first.
fn templates() -> impl Iterator<Item = Range<usize>> {
    (0..=REACH).flat_map(|places| (0..=places).map(move |left| REACH - left..REACH - left + places))
}

impl Context {
    pub fn holds(&self, window: &Window) -> bool {
        self.0.iter().all(|(place, allowed)| allowed.contains(&window[*place]))
    }

    fn size(&self) -> usize {
        self.0.iter().map(|(_, allowed)| allowed.len()).sum()
    }

    /// The smallest of those that hold of most `windows`, which come with their counts, and of none of the `others`.
    pub fn best(windows: &[(Window, usize)], others: &BTreeSet<Window>) -> Option<Self> {
        let missed = |context: &Self| windows.iter().filter(|it| !context.holds(&it.0)).map(|it| it.1).sum::<usize>();
        let mut best: Option<(usize, Self)> = None;
        for template in templates() {
            if best.as_ref().is_some_and(|(missed, best)| *missed == 0 && best.0.len() < template.len()) {
                break;
            }
            let grown = Self::grown(template, windows, others).map(|context| (missed(&context), context));
            best = best.into_iter().chain(grown).min_by_key(|(missed, context)| (*missed, context.size()));
        }
        best.map(|(_, context)| context)
    }

    /// Takes in one window after another, unless that would let in one of the `others`.
    fn grown(template: Range<usize>, windows: &[(Window, usize)], others: &BTreeSet<Window>) -> Option<Self> {
        let seen =
            |window: &Window| Window::from(std::array::from_fn(|at| window[at].filter(|_| template.contains(&at))));
        let others: BTreeSet<Window> = others.iter().map(seen).collect();
        let mut context: Option<Self> = None;
        for (window, _) in windows {
            if others.contains(&seen(window)) || context.as_ref().is_some_and(|context| context.holds(window)) {
                continue;
            }
            let none = || Self(template.clone().map(|place| (place, BTreeSet::new())).collect());
            let mut wider = context.clone().unwrap_or_else(none);
            for (place, allowed) in &mut wider.0 {
                allowed.insert(window[*place]);
            }
            if !others.iter().any(|other| wider.holds(other)) {
                context = Some(wider);
            }
        }
        context
    }

    /// ` / {a e} _ #`, or nothing for a rule that always applies.
    pub fn environment(&self, slot: Slot, alphabets: &Alphabets) -> String {
        let edge = unlike_any_symbol("#", alphabets);
        let mut words: Vec<_> = self.0.iter().map(|(_, allowed)| class(allowed, &edge, alphabets)).collect();
        words.insert(self.0.iter().filter(|(place, _)| *place < REACH).count(), unlike_any_symbol("_", alphabets));
        match slot {
            Slot::Start => words.insert(0, edge),
            Slot::End => words.push(edge),
            Slot::Letter(_) if words.len() == 1 => return String::new(),
            Slot::Letter(_) => {}
        }
        format!(" / {}", words.join(" "))
    }
}

/// `a`, `{a e}` or, where that is much shorter, `¬{a e}` for the edge and all other letters.
fn class(allowed: &BTreeSet<Neighbour>, edge: &str, alphabets: &Alphabets) -> String {
    let letters = (0..alphabets.source.len()).map(|letter| Some(Symbol::from_index(letter)));
    let (inside, outside): (Vec<_>, Vec<_>) = [None].into_iter().chain(letters).partition(|it| allowed.contains(it));
    let is_negated = !outside.is_empty() && inside.len() > 4 * outside.len();
    let name = |it: Neighbour| it.map_or(edge.to_owned(), |letter| alphabets.source.shown(letter));
    let names: Vec<_> = if is_negated { outside } else { inside }.into_iter().map(name).collect();
    match (is_negated, &names[..]) {
        (true, _) => format!("¬{{{}}}", names.join(" ")),
        (false, [name]) => name.clone(),
        (false, _) => format!("{{{}}}", names.join(" ")),
    }
}
