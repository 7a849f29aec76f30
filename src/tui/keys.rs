//! The one table of keys. Help and the hints at the foot of the screen are made from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::cursor::Move;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Overview,
    Compare,
    Results,
    Inside,
    Scenario,
    Task,
}

impl View {
    pub const ALL: [Self; 6] = [Self::Overview, Self::Compare, Self::Results, Self::Inside, Self::Scenario, Self::Task];
}

/// Where a key works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Replay,
    In(View),
    Everywhere,
}

/// The selected run, or all that the filter lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whom {
    Selected,
    Listed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(View),
    Go(Move),
    Run(Move),
    Pair(Move),
    Step(Move),
    Pane(Move),
    Zoom,
    Filter,
    Back,
    Order,
    Pause(Whom),
    Restart(Whom),
    Next(Whom),
    Edit,
    Variant,
    Save,
    Replay,
    Play,
    Wind(Move),
    Faster,
    Slower,
    LogY,
    LogX,
    Wrong,
    Disagree,
    Type,
    Open,
    Metric,
    AxisX,
    AxisY,
    Components,
    Longer,
    Extract,
    Table,
    Difference,
    Help,
    Quit,
    Suspend,
    Redraw,
}

pub struct Binding {
    pub scope: Scope,
    /// The keys as help shows them.
    pub label: &'static str,
    /// A word for the foot of the screen, or none.
    pub hint: &'static str,
    pub help: &'static str,
    keys: &'static [(&'static str, Action)],
}

impl Binding {
    /// What its first key does. Its other keys work wherever that one does.
    pub fn action(&self) -> Action {
        self.keys[0].1
    }

    /// Whether no earlier scope has a use of its own for the key.
    pub fn is_reached(&self, scopes: &[Scope]) -> bool {
        action(self.keys[0].0, scopes) == Some(self.action())
    }
}

const fn bind(
    scope: Scope,
    label: &'static str,
    hint: &'static str,
    help: &'static str,
    keys: &'static [(&'static str, Action)],
) -> Binding {
    Binding { scope, label, hint, help, keys }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action::*;
    use Move::{Down, End, PageDown, PageUp, Start, Up};
    use Whom::{Listed, Selected};
    const ANY: Scope = Scope::Everywhere;
    const REPLAY: Scope = Scope::Replay;
    const OVERVIEW: Scope = Scope::In(View::Overview);
    const COMPARE: Scope = Scope::In(View::Compare);
    const RESULTS: Scope = Scope::In(View::Results);
    const INSIDE: Scope = Scope::In(View::Inside);
    const TASK: Scope = Scope::In(View::Task);
    &[
        bind(REPLAY, "space", "play", "play or pause", &[(" ", Play)]),
        bind(REPLAY, "← →", "wind", "one point of the log back or on", &[("left", Wind(Up)), ("right", Wind(Down))]),
        bind(REPLAY, "+ -", "speed", "faster, slower", &[("+", Faster), ("=", Faster), ("-", Slower)]),
        bind(REPLAY, "esc", "end", "end the replay", &[("esc", Replay)]),

        bind(OVERVIEW, "enter", "inside", "look inside the model", &[("enter", Show(View::Inside))]),
        bind(OVERVIEW, "/", "filter", "list the runs whose id, kind or status has these words", &[("/", Filter)]),
        bind(OVERVIEW, "p", "replay", "replay the run from its log", &[("p", Replay)]),
        bind(OVERVIEW, "← →", "", "another test pair", &[("left", Pair(Up)), ("right", Pair(Down))]),
        bind(OVERVIEW, "o", "", "order the runs: as written, active first, best first", &[("o", Order)]),
        bind(OVERVIEW, "l", "", "cost on a log or a linear scale", &[("l", LogY)]),

        bind(COMPARE, "w", "wrong", "only the pairs that some model gets wrong", &[("w", Wrong)]),
        bind(COMPARE, "d", "disagree", "only the pairs on which the models disagree", &[("d", Disagree)]),
        bind(COMPARE, "/", "find", "only the pairs that hold this text", &[("/", Filter)]),
        bind(COMPARE, "t", "type", "type a sentence for every model to translate", &[("t", Type)]),
        bind(COMPARE, "enter", "trace", "trace this pair through the selected model", &[("enter", Open)]),

        bind(RESULTS, "m", "metric", "chart another metric", &[("m", Metric)]),
        bind(RESULTS, "x", "axis", "chart against another varied key", &[("x", AxisX)]),
        bind(RESULTS, "l L", "log", "log scale on the vertical, the horizontal axis", &[("l", LogY), ("L", LogX)]),

        bind(INSIDE, "← →", "step", "step through the trace", &[("left", Step(Up)), ("right", Step(Down))]),
        bind(INSIDE, ", .", "pair", "trace another test pair", &[(",", Pair(Up)), (".", Pair(Down))]),
        bind(INSIDE, "t", "type", "type an input to trace", &[("t", Type)]),
        bind(INSIDE, "m", "machine", "extract a machine by asking the model, or put it away", &[("m", Extract)]),
        bind(INSIDE, "enter", "difference", "trace the shortest input on which the two machines differ", &[("enter", Difference)]),
        bind(INSIDE, "d", "", "machines as drawings, or as tables", &[("d", Table)]),
        bind(INSIDE, "p", "replay", "replay the model's training", &[("p", Replay)]),
        bind(INSIDE, "l", "longer", "hidden states on training lengths, or on longer strings", &[("l", Longer)]),
        bind(INSIDE, "x y", "", "another unit on this axis", &[("x", AxisX), ("y", AxisY)]),
        bind(INSIDE, "c", "", "principal components, or two units", &[("c", Components)]),

        bind(TASK, "d", "table", "the machine as a drawing, or as a table", &[("d", Table)]),

        bind(ANY, "1 to 6", "", "choose the view", &[
            ("1", Show(View::Overview)), ("2", Show(View::Compare)), ("3", Show(View::Results)),
            ("4", Show(View::Inside)), ("5", Show(View::Scenario)), ("6", Show(View::Task)),
        ]),
        bind(ANY, "↑ ↓", "", "move; also j k, PgUp PgDn, and g G for the ends", &[
            ("up", Go(Up)), ("k", Go(Up)), ("down", Go(Down)), ("j", Go(Down)), ("pageup", Go(PageUp)),
            ("pagedown", Go(PageDown)), ("home", Go(Start)), ("g", Go(Start)), ("end", Go(End)), ("G", Go(End)),
        ]),
        bind(ANY, "tab", "pane", "the next pane", &[("tab", Pane(Down)), ("backtab", Pane(Up))]),
        bind(ANY, "z", "zoom", "let the pane fill the screen", &[("z", Zoom)]),
        bind(ANY, "[ ]", "run", "select the run before or after", &[("[", Run(Up)), ("]", Run(Down))]),
        bind(ANY, "e", "edit", "edit the scenario at this model, or at its mistake", &[("e", Edit)]),
        bind(ANY, "v", "variant", "add a variant of this run, with one value changed", &[("v", Variant)]),
        bind(ANY, "space a", "", "pause or resume this run, all listed runs", &[(" ", Pause(Selected)), ("a", Pause(Listed))]),
        bind(ANY, "n N", "", "train this run next, all listed runs", &[("n", Next(Selected)), ("N", Next(Listed))]),
        bind(ANY, "r R", "", "restart this run, all listed runs", &[("r", Restart(Selected)), ("R", Restart(Listed))]),
        bind(ANY, "s", "save", "save the pane's figure as SVG", &[("s", Save)]),
        bind(ANY, "esc", "", "undo the zoom, or clear the filter", &[("esc", Back)]),
        bind(ANY, "^Z ^L", "", "suspend, redraw", &[("^z", Suspend), ("^l", Redraw)]),
        bind(ANY, "?", "", "what the pane in focus means, and these keys", &[("?", Help)]),
        bind(ANY, "q", "", "quit; training can go on", &[("q", Quit), ("^c", Quit)]),
    ]
};

/// A key as the table names it.
pub fn name(key: KeyEvent) -> String {
    match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("^{c}"),
        KeyCode::Char(c) => c.to_string(),
        code => format!("{code:?}").to_lowercase(),
    }
}

/// The bindings of these scopes, those of the first scope first.
pub fn within(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|&scope| BINDINGS.iter().filter(move |binding| binding.scope == scope))
}

pub fn action(key: &str, scopes: &[Scope]) -> Option<Action> {
    within(scopes).flat_map(|binding| binding.keys).find(|(name, _)| *name == key).map(|&(_, action)| action)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_means_two_things_in_one_view() {
        for view in View::ALL {
            let scopes = [Scope::In(view), Scope::Everywhere];
            let mut keys: Vec<_> = within(&scopes).flat_map(|binding| binding.keys).map(|key| key.0).collect();
            keys.sort_unstable();
            assert!(keys.windows(2).all(|pair| pair[0] != pair[1]), "{view:?}");
        }
    }

    #[test]
    fn the_manual_has_every_key() {
        for Binding { label, help, .. } in BINDINGS {
            let row = format!("| `{label}` | {help} |");
            assert!(include_str!("../../docs/lab.md").contains(&row), "{row}");
        }
    }
}
