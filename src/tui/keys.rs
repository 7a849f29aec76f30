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
    /// One of the Overview's charts has the keys.
    Chart,
    In(View),
    Everywhere,
}

/// The selected row, or all that the filter lets through.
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
    Sideways(Move),
    Zoom,
    Fold(Whom),
    Pin,
    Unpin,
    Read(Move),
    Closer,
    Farther,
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
    Metric(Move),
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
    /// A key and a word for the foot of the screen, or nothing.
    pub hint: &'static str,
    pub help: &'static str,
    keys: &'static [(&'static str, Action)],
}

impl Binding {
    /// What its first key does. Its other keys work wherever that one does.
    pub fn action(&self) -> Action {
        self.keys[0].1
    }

    /// Whether its hint stays when there is no room for all.
    pub fn is_essential(&self, view: View) -> bool {
        match self.action() {
            Action::Help | Action::Quit => true,
            // The other views have many keys of their own.
            Action::Edit | Action::Variant | Action::Pause(_) => {
                matches!(view, View::Overview | View::Results | View::Scenario)
            }
            _ => false,
        }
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
    use Move::{Down, End, HalfDown, HalfUp, PageDown, PageUp, Start, Up};
    use Whom::{Listed, Selected};
    const ANY: Scope = Scope::Everywhere;
    const REPLAY: Scope = Scope::Replay;
    const CHART: Scope = Scope::Chart;
    const OVERVIEW: Scope = Scope::In(View::Overview);
    const COMPARE: Scope = Scope::In(View::Compare);
    const RESULTS: Scope = Scope::In(View::Results);
    const INSIDE: Scope = Scope::In(View::Inside);
    const TASK: Scope = Scope::In(View::Task);
    &[
        bind(REPLAY, "space", "space play", "play or pause", &[(" ", Play)]),
        bind(REPLAY, "← →", "← → wind", "one point of the log back or on", &[("left", Wind(Up)), ("right", Wind(Down))]),
        bind(REPLAY, "+ -", "+ - speed", "faster, slower", &[("+", Faster), ("=", Faster), ("-", Slower)]),
        bind(REPLAY, "esc", "esc end", "end the replay", &[("esc", Replay)]),

        bind(CHART, "← →", "← → read", "move a cursor that reads the values", &[("left", Read(Up)), ("right", Read(Down))]),
        bind(CHART, "+ -", "+ - near", "a shorter stretch of the run, around the cursor; a longer one", &[("+", Closer), ("=", Closer), ("-", Farther)]),
        bind(CHART, "x", "x CPU", "by step, or by CPU time", &[("x", AxisX)]),

        bind(OVERVIEW, "f F", "f fold", "fold or unfold this row, all seeds", &[("f", Fold(Selected)), ("F", Fold(Listed))]),
        bind(OVERVIEW, "m M", "m pin", "pin this row to the charts or unpin it; unpin all", &[("m", Pin), ("M", Unpin)]),
        bind(OVERVIEW, "enter", "enter inside", "look inside the model", &[("enter", Show(View::Inside))]),
        bind(OVERVIEW, "p", "p replay", "replay the run from its log", &[("p", Replay)]),
        bind(OVERVIEW, "← →", "", "another test pair", &[("left", Pair(Up)), ("right", Pair(Down))]),
        bind(OVERVIEW, "o", "", "order the runs: as written, active first, best first", &[("o", Order)]),
        bind(OVERVIEW, "l", "", "cost on a log or a linear scale", &[("l", LogY)]),

        bind(COMPARE, "w", "w wrong", "only the pairs that some model gets wrong", &[("w", Wrong)]),
        bind(COMPARE, "d", "d disagree", "only the pairs on which the models disagree", &[("d", Disagree)]),
        bind(COMPARE, "t", "t type", "type a sentence for every model to translate", &[("t", Type)]),
        bind(COMPARE, "enter", "enter trace", "trace this pair through the selected model", &[("enter", Open)]),

        bind(RESULTS, "m M", "m metric", "chart the next metric, the one before", &[("m", Metric(Down)), ("M", Metric(Up))]),
        bind(RESULTS, "x", "x axis", "chart against another varied key", &[("x", AxisX)]),
        bind(RESULTS, "l L", "l log", "log scale on the vertical, the horizontal axis", &[("l", LogY), ("L", LogX)]),

        bind(INSIDE, "← →", "← → step", "step through the trace", &[("left", Step(Up)), ("right", Step(Down))]),
        bind(INSIDE, ", .", ", . pair", "trace another test pair", &[(",", Pair(Up)), (".", Pair(Down))]),
        bind(INSIDE, "t", "t type", "type an input to trace", &[("t", Type)]),
        bind(INSIDE, "m", "m machine", "extract a machine by asking the model, or put it away", &[("m", Extract)]),
        bind(INSIDE, "enter", "enter difference", "trace an input on which the machine differs from the task's or the net", &[("enter", Difference)]),
        bind(INSIDE, "d", "", "machines as drawings, or as tables", &[("d", Table)]),
        bind(INSIDE, "l", "l longer", "hidden states on longer strings, beside those on training lengths", &[("l", Longer)]),
        bind(INSIDE, "p", "p replay", "replay the model's training", &[("p", Replay)]),
        bind(INSIDE, "x y", "", "another unit on this axis", &[("x", AxisX), ("y", AxisY)]),
        bind(INSIDE, "c", "", "principal components, or two units", &[("c", Components)]),

        bind(TASK, "d", "d table", "the machine as a drawing, or as a table", &[("d", Table)]),

        bind(ANY, "1 to 6", "", "choose the view", &[
            ("1", Show(View::Overview)), ("2", Show(View::Compare)), ("3", Show(View::Results)),
            ("4", Show(View::Inside)), ("5", Show(View::Scenario)), ("6", Show(View::Task)),
        ]),
        bind(ANY, "↑ ↓", "", "move; also j k, and g G for the ends", &[
            ("up", Go(Up)), ("k", Go(Up)), ("down", Go(Down)), ("j", Go(Down)),
            ("home", Go(Start)), ("g", Go(Start)), ("end", Go(End)), ("G", Go(End)),
        ]),
        bind(ANY, "^F ^B", "", "a page on, back; also PgDn PgUp, and ^D ^U for half a page", &[
            ("^f", Go(PageDown)), ("pagedown", Go(PageDown)), ("^b", Go(PageUp)), ("pageup", Go(PageUp)),
            ("^d", Go(HalfDown)), ("^u", Go(HalfUp)),
        ]),
        bind(ANY, "< >", "> scroll", "scroll cut lines; also ← →, where those are free", &[(">", Sideways(Down)), ("<", Sideways(Up))]),
        bind(ANY, "tab", "tab pane", "the next pane", &[("tab", Pane(Down)), ("backtab", Pane(Up))]),
        bind(ANY, "/", "/ find", "look for some text in the list", &[("/", Filter)]),
        bind(ANY, "z", "z zoom", "let the pane fill the screen", &[("z", Zoom)]),
        bind(ANY, "[ ]", "[ ] run", "select the run before or after", &[("[", Run(Up)), ("]", Run(Down))]),
        bind(ANY, "s", "s save", "save the pane's figure as SVG", &[("s", Save)]),
        bind(ANY, "e", "e edit", "edit the scenario at this model, or at its mistake", &[("e", Edit)]),
        bind(ANY, "v", "v variant", "add variants of this run, with some values changed", &[("v", Variant)]),
        bind(ANY, "space a", "space pause", "pause or resume this row's runs, all listed runs", &[(" ", Pause(Selected)), ("a", Pause(Listed))]),
        bind(ANY, "n N", "", "train this row's runs next, all listed runs", &[("n", Next(Selected)), ("N", Next(Listed))]),
        bind(ANY, "r R", "", "restart this row's runs, all listed runs", &[("r", Restart(Selected)), ("R", Restart(Listed))]),
        bind(ANY, "esc", "", "undo the zoom, or clear the filter", &[("esc", Back)]),
        bind(ANY, "^Z ^L", "", "suspend, redraw", &[("^z", Suspend), ("^l", Redraw)]),
        bind(ANY, "?", "? explain", "what the pane in focus means, and these keys", &[("?", Help)]),
        bind(ANY, "q", "q quit", "quit; training can go on", &[("q", Quit), ("^c", Quit)]),
    ]
};

/// The keys of an event, as the table names them. A terminal sends Alt with a key as Esc and then that key, and
/// over a slow link those two arrive together too. So both count, unless the second would restart runs.
pub fn names(key: KeyEvent) -> Vec<String> {
    let name = match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("^{c}"),
        KeyCode::Char(c) => c.to_string(),
        code => format!("{code:?}").to_lowercase(),
    };
    let may_be_two = matches!(key.code, KeyCode::Char(_) | KeyCode::Enter | KeyCode::Tab | KeyCode::Backspace);
    match action(&name, &[Scope::Everywhere]) {
        _ if !(may_be_two && key.modifiers.contains(KeyModifiers::ALT)) => vec![name],
        Some(Action::Restart(_)) => vec!["esc".to_owned()],
        _ => vec!["esc".to_owned(), name],
    }
}

/// The bindings of these scopes, those of the first scope first.
pub fn within(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|&scope| BINDINGS.iter().filter(move |binding| binding.scope == scope))
}

pub fn action(key: &str, scopes: &[Scope]) -> Option<Action> {
    let bound = within(scopes).flat_map(|binding| binding.keys).find(|(name, _)| *name == key);
    bound.map(|&(_, action)| action).or(match key {
        "left" => Some(Action::Sideways(Move::Up)),
        "right" => Some(Action::Sideways(Move::Down)),
        _ => None,
    })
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
    fn alt_with_a_key_is_esc_and_then_the_key_but_never_a_restart() {
        let alt = |c| names(KeyEvent::new(KeyCode::Char(c), KeyModifiers::ALT));
        assert_eq!([alt('3'), alt('r'), alt('R')], [vec!["esc", "3"], vec!["esc"], vec!["esc"]]);
    }

    #[test]
    fn the_manual_has_every_key() {
        for Binding { label, help, .. } in BINDINGS {
            let row = format!("| `{label}` | {help} |");
            assert!(include_str!("../../docs/lab.md").contains(&row), "{row}");
        }
    }
}
