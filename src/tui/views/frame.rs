//! The lines above and below every view.

use ratatui::layout::Rect;

use crate::store::Status;
use crate::text::{counted, thousands};
use crate::tui::draw::{Canvas, Text, beyond, gauges, row};
use crate::tui::keys::{Binding, View};
use crate::tui::look::Ink;
use crate::tui::study::Study;

/// The cells of the study's bar, at least and at most.
const BAR: [usize; 2] = [6, 30];

fn workers(study: &Study) -> Text {
    let workers: Vec<_> = study.watch.workers_of(&study.plan).map(|worker| &worker.info).collect();
    match (workers.len(), study.counts.of(Status::Waiting)) {
        (0, 0) => Text::default(),
        (0, _) if study.queued.is_any() => Text::new(" queued on Slurm ", Ink::Warn),
        (0, _) if study.is_training() => Text::new(" starting ", Ink::Dim),
        (0, _) => Text::new(" stopped; a resumes ", Ink::Warn),
        (1, _) => Text::new(format!(" {} ", counted(workers[0].jobs, "thread")), Ink::Dim),
        (count, _) => Text::new(format!(" {} ", counted(count, "worker")), Ink::Dim),
    }
}

/// The whole study's progress, in the longest words that fit.
fn top_line(canvas: &mut Canvas<'_>, area: Rect, study: &Study) {
    let look = canvas.look;
    let counts = study.counts;
    let name = Text::new(
        format!(" {}  ", look.cut(&study.plan.request.source.label(), usize::from(area.width) / 4)),
        Ink::Strong,
    );
    let left = study.forecast.seconds_left.map(|left| format!(" · about {} left", roughly(left))).unwrap_or_default();
    let mut brief = format!("{} of {} done", thousands(counts.of(Status::Done)), thousands(counts.total()));
    brief.extend((counts.of(Status::Error) > 0).then(|| format!(", {}", counted(counts.of(Status::Error), "error"))));
    let ink = if counts.of(Status::Error) > 0 { Ink::Bad } else { Ink::Plain };
    let workers = workers(study);
    let least = if counts.unfinished() > 0 { BAR[0] + 1 } else { 0 };
    let spare = |(brand, words): &(&str, String)| {
        let used = brand.len() + name.width(look) + look.width(words) + look.width(&left) + workers.width(look) + 1;
        usize::from(area.width).checked_sub(used).filter(|&spare| spare >= least)
    };
    let running = format!("{brief}, {} running", thousands(counts.of(Status::Running)));
    let forms = [(" translab ", counts.to_string()), ("", counts.to_string()), ("", running), ("", brief)];
    let form = forms.iter().find(|form| spare(form).is_some()).unwrap_or(&forms[3]);
    let mut line = Text::new(form.0, Ink::Accent).then(name.clone());
    if let Some(spare) = spare(form).filter(|_| least > 0) {
        let share = (counts.total() - counts.unfinished()) as f32 + study.running_share(&study.plan.runs);
        let bar = gauges::progress(share / counts.total() as f32, (spare - 1).min(BAR[1]), Ink::Accent);
        line = line.then(bar).and(" ", Ink::Plain);
    }
    let line = line.and(&form.1, ink).and(left, Ink::Plain);
    canvas.write(area, &line);
    canvas.write_right(beyond(area, line.width(look) + 1), &workers);
}

/// A time that is only a guess, and so is not given to the second.
fn roughly(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{:.0}s", seconds.max(1.0)),
        10.0..97.5 => format!("{}s", (seconds / 5.0).round() * 5.0),
        97.5..5_400.0 => format!("{:.0}m", seconds / 60.0),
        _ => format!("{:.0}h", seconds / 3_600.0),
    }
}

pub fn header(canvas: &mut Canvas<'_>, area: Rect, study: &Study, view: View) {
    let look = canvas.look;
    top_line(canvas, area, study);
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

fn hint(hint: &str) -> Text {
    let (key, word) = hint.split_once(": ").or(hint.rsplit_once(' ')).unwrap_or_default();
    Text::new(format!(" {key}"), Ink::Accent).and(format!(" {word}"), Ink::Dim).and(" ", Ink::Dim)
}

/// Each is a key and a word, or has a colon after the key.
pub fn hints(canvas: &mut Canvas<'_>, line: Rect, hints: &[&str]) {
    canvas.write(line, &hints.iter().copied().map(hint).fold(Text::default(), Text::then));
}

/// The essential keys, after as many of the others as fit.
pub fn key_hints(canvas: &mut Canvas<'_>, line: Rect, keys: &[&Binding], view: View) {
    let hinted = keys.iter().filter(|key| !key.hint.is_empty());
    let (essential, others): (Vec<&Binding>, Vec<_>) = hinted.partition(|key| key.is_essential(view));
    let width = |key: &&Binding| hint(key.hint).width(canvas.look);
    let mut used: usize = essential.iter().map(width).sum();
    let fits = |key: &&Binding| {
        used += width(key);
        used <= usize::from(line.width) + 1
    };
    let shown: Vec<_> = others.into_iter().take_while(fits).chain(essential).map(|key| key.hint).collect();
    hints(canvas, line, &shown);
}

/// The first mistake in the files, in one line.
pub fn mistake(study: &Study) -> Option<Text> {
    let first = study.mistakes.first()?;
    let place = first.place.as_ref().map(|(source, line)| format!("{}:{line}: ", source.label()));
    let said = Text::new(format!(" ✗ {}{}", place.unwrap_or_default(), first.message), Ink::Bad);
    Some(said.and("  5 shows it; the last good plan goes on", Ink::Dim))
}
