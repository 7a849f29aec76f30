//! Task: what the selected run has to learn.

use std::collections::BTreeMap;
use std::sync::Arc;

use ratatui::layout::{Constraint, Margin, Rect};

use super::help::Explanation;
use super::{NO_RUN, Page, help, squeezed};
use crate::learn::Term;
use crate::report::chart::{Axis, Form, Mark, Series};
use crate::report::{Chart, Figure};
use crate::scenario::Run;
use crate::symbol::Pairs;
use crate::task::{Dataset, Draw};
use crate::text::{counted, thousands};
use crate::tui::background::Later;
use crate::tui::cursor::Cursor;
use crate::tui::draw::machine::{self, MachinePicture, Viewport};
use crate::tui::draw::{Canvas, Pointer, Text, columns, flow, rows};
use crate::tui::keys::Action;
use crate::tui::look::{Ink, Look};
use crate::tui::panes::{PaneArea, Panes};
use crate::tui::run_list::RunList;
use crate::tui::study::Study;

/// From this width on, the pairs stand beside the rest.
const WIDE: u16 = 110;
const LABEL: usize = 11;

#[derive(Clone, Copy, PartialEq)]
enum TaskPane {
    Facts,
    Machine,
    Grammar,
    Pairs,
    Lengths,
}

/// The name of its set, and its source and target.
type SpelledPair = (&'static str, [String; 2]);

/// It is slow to make.
struct TaskSummary {
    run: Arc<Run>,
    data: Arc<Dataset>,
    /// Each with its label.
    facts: Vec<(&'static str, String)>,
    keys: Vec<(String, String)>,
    picture: Option<MachinePicture>,
    grammar: Option<Vec<(String, Vec<String>)>>,
    lengths: Chart,
}

#[derive(Default)]
pub struct TaskView {
    panes: Panes<TaskPane>,
    summary: Later<(u64, String, Draw), Result<Arc<TaskSummary>, String>>,
    viewport: Viewport,
    /// The first line of the facts, of the grammar and of the pairs.
    cursors: [Cursor; 3],
    /// Only the pairs and rules that hold it are shown.
    sought: String,
    pairs: Later<(u64, String), Vec<SpelledPair>>,
}

fn sets(data: &Dataset) -> impl Iterator<Item = (&'static str, &Pairs)> {
    let all = [("train", &data.training.pairs), ("dev", &data.training.dev), ("test", &data.test)];
    all.into_iter().filter(|(_, pairs)| !pairs.is_empty())
}

fn lengths(title: String, data: &Dataset) -> Chart {
    let series = |(hue, (name, pairs)): (usize, (&str, &Pairs))| {
        let mut counts: BTreeMap<usize, f64> = BTreeMap::new();
        for source in pairs.sources().iter() {
            *counts.entry(data.alphabets.source.length(source)).or_default() += 1.0;
        }
        let marks = counts.into_iter().map(|(length, count)| Mark::at(length as f64, count)).collect();
        Series::new(name, hue, Form::Curve, marks)
    };
    let axis = |title: &str| Axis { title: title.to_owned(), spans: vec![0.0, 7.0], ..Axis::default() };
    Chart { title, x: axis("input length"), y: axis("pairs"), series: sets(data).enumerate().map(series).collect() }
}

impl TaskSummary {
    fn new(run: Arc<Run>, data: Arc<Dataset>, grammar: Option<Vec<(String, Vec<String>)>>) -> Self {
        let lengths = lengths(run.task_label(), &data);
        let range = |series: &Series| {
            Some(format!("{} {} to {}", series.name, series.marks.first()?.x, series.marks.last()?.x))
        };
        let ranges: Vec<_> = lengths.series.iter().filter_map(range).collect();
        let mut facts = data.describe().lines();
        facts.insert(1, ("lengths", ranges.join(", ")));
        let mut keys = help::flattened("", &run.task.record()["keys"]);
        keys.retain(|(_, value)| value != "false");
        let picture = data.training.automaton.as_deref().cloned().map(MachinePicture::new);
        Self { run, data, facts, keys, picture, grammar, lengths }
    }

    fn fact_lines(&self, look: Look, width: usize) -> Vec<Text> {
        let fact = |(label, text): &(&str, String)| Text::new(look.fit(label, LABEL), Ink::Dim).and(text, Ink::Plain);
        let key = |(key, value): &(String, String)| Text::new(format!("{key}={}", look.cut(value, 40)), Ink::Plain);
        let keys = labelled(look, "keys", LABEL, Ink::Dim, self.keys.iter().map(key), width);
        self.facts.iter().map(fact).chain(keys).collect()
    }

    fn grammar_lines(&self, look: Look, sought: &str, width: usize) -> Vec<Text> {
        let grammar = self.grammar.as_deref().unwrap_or_default();
        let label = grammar.iter().map(|(symbol, _)| look.width(symbol) + 2).max().unwrap_or(0);
        let rule = |rule: &String| match rule.split_once("=>") {
            Some((source, target)) => Text::new(source, Ink::Strong).and("→", Ink::Dim).and(target, Ink::Plain),
            None => Text::new(rule, Ink::Plain),
        };
        let lines = |(symbol, rules): &(String, Vec<String>)| {
            labelled(
                look,
                symbol,
                label,
                Ink::Accent,
                rules.iter().map(rule).filter(|rule| rule.contains(sought)),
                width,
            )
        };
        grammar.iter().flat_map(lines).collect()
    }

    fn areas(&self, look: Look, area: Rect) -> Vec<PaneArea<TaskPane>> {
        let is_wide = area.width >= WIDE;
        let [left, right] = columns(area, [Constraint::Fill(1), Constraint::Fill(is_wide.into())]);
        let facts = self.fact_lines(look, usize::from(left.width).saturating_sub(4)).len() as u16 + 2;
        let origin = match (&self.picture, &self.grammar) {
            (Some(picture), _) => Some((TaskPane::Machine, "Machine", picture.extent(look).map_or(12, |it| it[1] + 2))),
            (_, Some(_)) => Some((TaskPane::Grammar, "Grammar", 12)),
            _ => None,
        };
        let mut areas = Vec::new();
        if is_wide {
            let [facts, lower] = rows(left, [Constraint::Length(facts), Constraint::Fill(1)]);
            let [pairs, lengths] = rows(right, [Constraint::Fill(2), Constraint::Fill(origin.is_some().into())]);
            areas.push((TaskPane::Facts, "Task", facts));
            areas.extend(origin.map(|(part, title, _)| (part, title, lower)));
            areas.extend([
                (TaskPane::Pairs, "Pairs", pairs),
                (TaskPane::Lengths, "Lengths", if origin.is_some() { lengths } else { lower }),
            ]);
            return areas;
        }
        let middle = origin.map_or(0, |origin| origin.2.min(area.height.saturating_sub(10)));
        let facts = facts.min(area.height.saturating_sub(middle + 6));
        let [facts, middle, pairs] =
            rows(area, [Constraint::Length(facts), Constraint::Length(middle), Constraint::Fill(1)]);
        areas.push((TaskPane::Facts, "Task", facts));
        areas.extend(origin.map(|(part, title, _)| (part, title, middle)));
        areas.extend([
            (TaskPane::Pairs, "Pairs", pairs),
            (TaskPane::Lengths, "Lengths", if origin.is_some() { middle } else { pairs }),
        ]);
        areas
    }
}

/// Of those that hold some text, whatever its spaces and letter case. The sets take turns, and each is crossed in
/// strides, since its pairs may run from short to long.
fn some_pairs(data: &Dataset, sought: &str) -> Vec<SpelledPair> {
    const STRIDES: usize = 40;
    let sought = squeezed(sought);
    let mut chosen = Vec::new();
    for (name, pairs) in sets(data) {
        let spelled = |item| {
            let pair = pairs.get(item);
            [data.alphabets.source.spell(pair.source), data.alphabets.target.spell(pair.target)]
        };
        let holds = |&item: &usize| sought.is_empty() || spelled(item).iter().any(|it| squeezed(it).contains(&sought));
        let items: Vec<_> = (0..pairs.len()).filter(holds).collect();
        let item = |stride: usize| items[stride * items.len().max(STRIDES) / STRIDES];
        chosen.extend((0..STRIDES.min(items.len())).map(|stride| (stride, name, spelled(item(stride)))));
    }
    chosen.sort_by_key(|&(stride, ..)| stride);
    chosen.into_iter().map(|(_, name, pair)| (name, pair)).collect()
}

fn pair_lines(look: Look, pairs: &[SpelledPair], width: usize) -> Vec<Text> {
    let lines = |(name, pair): &SpelledPair| {
        let [source, target] = pair.each_ref().map(|text| if text.is_empty() { "ε" } else { text });
        let sides = [Text::new(source, Ink::Strong), Text::new("→ ", Ink::Dim).and(target, Ink::Plain)];
        labelled(look, name, "train ".len(), Ink::Dim, sides.into_iter(), width)
    };
    pairs.iter().flat_map(lines).collect()
}

/// Entries in as many lines as they need, after a label that is `indent` cells wide.
fn labelled(
    look: Look,
    label: &str,
    indent: usize,
    ink: Ink,
    entries: impl Iterator<Item = Text>,
    width: usize,
) -> Vec<Text> {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    let lines = labels.zip(flow(look, entries, "   ", width.saturating_sub(indent)));
    lines.map(|(label, line)| Text::new(look.fit(label, indent), ink).then(line)).collect()
}

impl TaskView {
    fn summary(&self) -> Option<&Arc<TaskSummary>> {
        self.summary.last()?.as_ref().ok()
    }
}

impl Page for TaskView {
    fn refresh(&mut self, study: &Study, run_list: &RunList) -> bool {
        let Some(run) = run_list.selected() else { return self.summary.settle() | self.pairs.settle() };
        let has_news = self.summary.want((study.readings, run.task_label(), run.draw), 0, |_| {
            let datasets = study.datasets.clone();
            let grammar = study.plan.grammar(run);
            let run = run.clone();
            move || {
                let data = datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
                Ok(Arc::new(TaskSummary::new(run, data, grammar)))
            }
        });
        let Some(data) = self.summary().map(|summary| summary.data.clone()) else {
            return has_news | self.pairs.settle();
        };
        let sought = self.sought.clone();
        has_news | self.pairs.want((self.summary.count(), sought.clone()), 0, |_| move || some_pairs(&data, &sought))
    }

    fn is_busy(&self) -> bool {
        self.summary.is_busy() || self.pairs.is_busy()
    }

    fn act(&mut self, action: Action, _: &Study, _: &mut RunList) {
        let Some(summary) = self.summary().cloned() else { return };
        match (action, self.panes.focus()) {
            (Action::Go(step), Some(TaskPane::Machine)) => {
                self.viewport.go(step, summary.picture.as_ref().map_or(0, |it| it.machine.states.len()));
            }
            // Drawing brings these back within their lines.
            (Action::Go(step), Some(TaskPane::Facts)) => self.cursors[0].go(step, u16::MAX.into()),
            (Action::Go(step), Some(TaskPane::Grammar)) => self.cursors[1].go(step, u16::MAX.into()),
            (Action::Go(step), _) => self.cursors[2].go(step, u16::MAX.into()),
            (Action::Table, _) => self.viewport.is_swapped ^= true,
            _ => self.panes.act(action),
        }
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Table => {
                self.summary().and_then(|it| it.picture.as_ref()).is_some_and(MachinePicture::can_be_drawn)
            }
            Action::Save => self.summary().is_some(),
            _ => self.panes.offers(action),
        }
    }

    fn sought(&mut self) -> Option<&mut String> {
        self.cursors = Default::default();
        Some(&mut self.sought)
    }

    fn explain(&self, _: Option<&Run>) -> Explanation {
        let explanation = match self.panes.focus() {
            Some(TaskPane::Machine) => Explanation::new(
                "This machine makes the task's pairs. It reads one symbol at a time, and follows the edge for it from \
                state to state. No learner sees it.",
                machine::MARKS,
            ),
            Some(TaskPane::Grammar) => Explanation::new(
                "This grammar makes the task's pairs. Each rule writes a source, left of the arrow, and its target.",
                &[
                    Term("<N>", "One of N's rules, drawn at random. It fills both sides."),
                    Term("<N.1>", "With numbers, each is drawn apart."),
                    Term("weight", "How often the rule is drawn, beside others of weight 1."),
                ],
            ),
            Some(TaskPane::Pairs) => {
                Explanation::new("Some pairs from all over each set: a source, and its target.", &[])
            }
            Some(TaskPane::Lengths) => {
                Explanation::new("How many pairs of each set have an input of each length.", &[])
            }
            _ => Explanation::new(
                "A task is a set of pairs, each a source string and the target that it should be translated as.",
                &[
                    Term("train", "The pairs that a model learns from."),
                    Term("dev", "Pairs that are held back, to watch training by and to choose settings on."),
                    Term("test", "The pairs that the finished model is scored on."),
                    Term("conflicts", "Training inputs that have more than one target."),
                    Term("overlap", "Test inputs that are training inputs too, and so are easy."),
                    Term("unseen", "Symbols that the test has and training lacks."),
                ],
            ),
        };
        explanation.titled(self.panes.title())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, run_list: &mut RunList) {
        let look = canvas.look;
        let (Some(summary), Some(_)) = (self.summary().cloned(), run_list.selected()) else {
            let inner = canvas.pane(area, "Task", "", true);
            let why = self.summary.last().and_then(|it| it.as_ref().err()).map_or("Reading…", |why| why);
            return canvas.placeholder(inner, run_list.selected().map_or(NO_RUN, |_| why));
        };
        for (part, frame) in self.panes.arrange(area, summary.areas(look, area)) {
            let subject = match part {
                TaskPane::Facts => format!("{}, seed {}", summary.run.task_label(), summary.run.draw.seed),
                TaskPane::Machine => summary.picture.as_ref().map(MachinePicture::size).unwrap_or_default(),
                TaskPane::Grammar if self.sought.is_empty() => {
                    counted(summary.grammar.iter().flatten().map(|it| it.1.len()).sum::<usize>(), "rule")
                }
                TaskPane::Pairs if self.sought.is_empty() => {
                    format!("some of {}", thousands(sets(&summary.data).map(|set| set.1.len()).sum::<usize>()))
                }
                TaskPane::Pairs | TaskPane::Grammar => format!("/{}", self.sought),
                TaskPane::Lengths => String::new(),
            };
            let inner = canvas.open(frame, &subject);
            let text = inner.inner(Margin::new(1, 0));
            let (lines, cursor) = match (part, &summary.picture) {
                (TaskPane::Facts, _) => (summary.fact_lines(look, text.width.into()), &mut self.cursors[0]),
                (TaskPane::Grammar, _) => {
                    (summary.grammar_lines(look, &self.sought, text.width.into()), &mut self.cursors[1])
                }
                (TaskPane::Pairs, _) => (
                    pair_lines(look, self.pairs.last().map_or(&[], Vec::as_slice), text.width.into()),
                    &mut self.cursors[2],
                ),
                (TaskPane::Machine, Some(picture)) => {
                    picture.draw(canvas, inner, None, &mut self.viewport);
                    continue;
                }
                _ => {
                    canvas.chart(frame.area, inner, &summary.lengths, &Pointer::None);
                    continue;
                }
            };
            let shown = cursor.scrolled(lines.len(), text.height.into());
            canvas.footnote(frame.area, Text::new(if shown.end < lines.len() { "↓ more" } else { "" }, Ink::Dim));
            canvas.lines(text, &lines[shown]);
        }
    }

    fn figure(&mut self, _: &Study, _: &RunList) -> Option<Figure> {
        let TaskSummary { run, data, picture, lengths, .. } = &**self.summary()?;
        match picture.as_ref().filter(|_| self.panes.focus() != Some(TaskPane::Lengths)) {
            Some(picture) => Figure::machine(&run.task_name, &picture.machine, None, data),
            None => Figure::chart(&format!("{}-lengths", lengths.title), lengths),
        }
    }
}
