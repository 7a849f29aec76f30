//! The Mistakes pane: each model's score, and what it gets wrong most often.

use super::lineup::{Entrant, Lineup};
use crate::learn::Term;
use crate::report::{Mistake, Tally};
use crate::store::Status;
use crate::text::{rounded, thousands};
use crate::tui::draw::{Text, flow};
use crate::tui::look::{Ink, Look};
use crate::tui::views::help::Explanation;

const SCORE: usize = 8;

pub fn explain() -> Explanation {
    Explanation::new(
        "Each model of the selected run's task has a row, with the mistakes that it makes most often on the test set.",
        &[
            Term("right", "The share of the test inputs whose whole output is right; ~ while it still trains."),
            Term("a for b", "It writes a where the target has b."),
            Term("adds a", "It writes an a too many."),
            Term("drops a", "It leaves an a out."),
            Term("rejects", "It has no translation for an input."),
            Term("×12", "How many times."),
        ],
    )
}

fn mistake((mistake, tally): &(Mistake, Tally)) -> Text {
    let words = match (&mistake.output, &mistake.target) {
        (Some(output), Some(target)) => Text::new(output, Ink::Bad).and(" for ", Ink::Dim).and(target, Ink::Plain),
        (Some(output), None) => Text::new("adds ", Ink::Dim).and(output, Ink::Bad),
        (None, Some(target)) => Text::new("drops ", Ink::Dim).and(target, Ink::Warn),
        (None, None) => Text::new("rejects", Ink::Warn),
    };
    words.and(format!(" ×{}", thousands(tally.count)), Ink::Dim)
}

/// The headings, and a row for each model.
pub fn lines(look: Look, lineup: &Lineup, width: usize) -> (Text, Vec<Text>) {
    let names = lineup.entrants.iter().map(|entrant| look.width(&entrant.run.model_label()));
    let label = names.max().unwrap_or(0).clamp("model".len(), 28);
    let row = |entrant: &Entrant| {
        let name = Text::new(look.fit(&entrant.run.model_label(), label), Ink::Hue(entrant.hue));
        let marked = match &entrant.marked {
            Ok(marked) => marked,
            Err(why) => return name.and(format!("{:SCORE$}  {why}", ""), Ink::Dim),
        };
        let sign = if entrant.status == Status::Done { "" } else { "~" };
        let score = marked.accuracy.map(|share| format!("{sign}{} %", rounded(share, 1))).unwrap_or_default();
        let room = width.saturating_sub(label + SCORE + 3);
        let mistakes = flow(look, marked.mistakes.iter().map(mistake), " · ", room).into_iter().next();
        name.and(format!("{score:>SCORE$}  "), Ink::Strong).then(mistakes.unwrap_or(Text::new("nothing", Ink::Good)))
    };
    let headings = format!(" {:label$}{:>SCORE$}  most often wrong", "model", "right");
    (Text::new(headings, Ink::Dim), lineup.entrants.iter().map(row).collect())
}
