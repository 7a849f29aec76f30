//! The lines above and below every view.

use ratatui::layout::Rect;

use crate::store::{self, Status};
use crate::text::counted;
use crate::tui::draw::{Canvas, Text, beyond, row};
use crate::tui::keys::{Binding, View};
use crate::tui::look::Ink;
use crate::tui::study::Study;

fn workers(study: &Study) -> Text {
    let workers: Vec<_> = study.watch.workers_of(&study.plan).map(|worker| &worker.info).collect();
    let Some(first) = workers.first() else {
        return match study.counts.of(Status::Waiting) {
            0 => Text::default(),
            _ if study.queued.is_any() => Text::new("queued on Slurm ", Ink::Warn),
            _ if study.is_training() => Text::new("starting ", Ink::Dim),
            _ => Text::new("stopped; a resumes ", Ink::Warn),
        };
    };
    let threads = counted(workers.iter().map(|worker| worker.jobs).sum::<usize>(), "thread");
    let force = if workers.len() > 1 { counted(workers.len(), "worker") } else { threads };
    let seconds = (store::now() - first.started) as u64;
    let hours = if seconds < 3600 { String::new() } else { format!("{}:", seconds / 3600) };
    Text::new(format!("{force}  {hours}{:02}:{:02} ", seconds / 60 % 60, seconds % 60), Ink::Dim)
}

pub fn header(canvas: &mut Canvas<'_>, area: Rect, study: &Study, view: View) {
    let look = canvas.look;
    let name = look.cut(&study.plan.request.source.label(), usize::from(area.width) / 4);
    let ink = if study.counts.of(Status::Error) > 0 { Ink::Bad } else { Ink::Plain };
    let workers = workers(study);
    let title = Text::new(format!(" {name}"), Ink::Strong).and(format!("  {}  ", study.counts), ink);
    let named = Text::new(" translab ", Ink::Accent).then(title.clone());
    let title = if named.width(look) + workers.width(look) <= area.width.into() { named } else { title };
    canvas.write(area, &title);
    canvas.write_right(beyond(area, title.width(look)), &workers);

    let mut tabs = row(area, 1);
    for (place, tab) in View::ALL.into_iter().enumerate() {
        let is_faulty = tab == View::Scenario && !study.mistakes.is_empty();
        let has_warnings = tab == View::Scenario && !is_faulty && !study.warnings.is_empty();
        let ink = if is_faulty {
            Ink::Bad
        } else if has_warnings {
            Ink::Warn
        } else if tab == view {
            Ink::Accent
        } else {
            Ink::Dim
        };
        let label = Text::new(format!(" {} {tab:?}{} ", place + 1, if has_warnings { " !" } else { "" }), ink);
        canvas.write(tabs, &label);
        if tab == view {
            canvas.reverse(Rect { width: label.width(look) as u16, ..tabs }.intersection(tabs));
        }
        tabs = beyond(tabs, label.width(look));
    }
    if let Some(about) = study.plan.title.as_ref().filter(|about| look.width(about) + 3 <= tabs.width.into()) {
        canvas.write_right(tabs, &Text::new(format!("{about} "), Ink::Dim));
    }
}

/// As many keys as fit, each with its word, and always the last two.
pub fn hints(canvas: &mut Canvas<'_>, line: Rect, hints: &[(&str, &str)]) {
    let hint =
        |&(key, word): &(&str, &str)| Text::new(format!(" {key}"), Ink::Accent).and(format!(" {word} "), Ink::Dim);
    let (some, always) = hints.split_at(hints.len().saturating_sub(2));
    let always = always.iter().map(hint).fold(Text::default(), Text::then);
    let mut text = Text::default();
    for hint in some.iter().map(hint) {
        if [&text, &hint, &always].iter().map(|part| part.width(canvas.look)).sum::<usize>() > line.width.into() {
            break;
        }
        text = text.then(hint);
    }
    canvas.write(line, &text.then(always));
}

pub fn key_hints(canvas: &mut Canvas<'_>, line: Rect, keys: &[&Binding]) {
    let own = keys.iter().filter(|key| !key.hint.is_empty()).map(|key| (key.label, key.hint));
    hints(canvas, line, &own.chain([("?", "explain"), ("q", "quit")]).collect::<Vec<_>>());
}

/// The first mistake in the files, in one line.
pub fn mistake(study: &Study) -> Option<Text> {
    let first = study.mistakes.first()?;
    let place = first.place.as_ref().map(|(source, line)| format!("{}:{line}: ", source.label()));
    let said = Text::new(format!(" ✗ {}{}", place.unwrap_or_default(), first.message), Ink::Bad);
    Some(said.and("  5 shows it; the last good plan goes on", Ink::Dim))
}
