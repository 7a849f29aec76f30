//! Drawing Inside's panes.

use ratatui::layout::{Margin, Rect};

use super::inspection::{Inspection, ShownMachine, Stage, TracedInput};
use super::layout::{self, InsidePane, Picture};
use super::{Inside, pictures, timeline, trace};
use crate::extract::Evidence;
use crate::fst::Difference;
use crate::report::{Chart, Projection, charts};
use crate::text::{counted, rounded, thousands};
use crate::tui::draw::{Canvas, Frame, Pointer, Text, below, gauges, row};
use crate::tui::look::{Ink, Look};

fn quoted(symbols: &[String]) -> String {
    if symbols.is_empty() { "ε".to_owned() } else { format!("`{}`", symbols.join(" ")) }
}

fn disagreement(Difference { input, outputs }: &Difference) -> String {
    let [ours, theirs] =
        outputs.each_ref().map(|it| it.as_deref().map_or("rejects".to_owned(), |it| format!("writes {}", quoted(it))));
    format!("✗ On {} it {ours}; the task's {theirs}.", quoted(input))
}

/// What stands under a machine.
fn remarks(look: Look, shown: &ShownMachine, width: u16) -> Vec<Text> {
    let difference = shown.verdict.iter().flatten().map(|it| (disagreement(it), Ink::Bad));
    let of_net = shown.evidence.iter().map(|evidence| match evidence {
        Evidence::Proved => ("✓ Proved: the net is this machine.".to_owned(), Ink::Good),
        Evidence::Tested(_) => ("The net is not proved to be this.".to_owned(), Ink::Dim),
        Evidence::Refuted(it, _) => (format!("✗ The net leaves it at length {}.", it.input.len()), Ink::Bad),
    });
    let rules = shown.rules.iter().map(|rule| (format!("as a rule: {rule}"), Ink::Good));
    let mut lines = Vec::new();
    for (text, ink) in difference.chain(of_net).chain(rules) {
        lines.extend(look.wrap(&text, width.saturating_sub(2).into()).into_iter().map(|line| Text::new(line, ink)));
    }
    lines
}

impl Inside {
    pub(super) fn pictures(
        &self,
        look: Look,
        area: Rect,
        inspection: &Inspection,
        traced: &TracedInput,
    ) -> Vec<Picture> {
        let steps = &traced.trace.steps;
        let extent = self.shown_machine().and_then(|shown| {
            let [width, height] = shown.picture.extent(look)?;
            Some([width, height + remarks(look, shown, width.max(area.width / 2)).len() as u16])
        });
        let machine =
            (self.extractor.is_some() || inspection.machine.is_some()).then_some((InsidePane::Machine, extent));
        let shows_truth = self.extractor.is_some() || layout::is_large(area);
        let truth =
            inspection.truth.as_ref().filter(|_| shows_truth).map(|truth| (InsidePane::Truth, truth.extent(look)));

        let mut pictures = Vec::new();
        if let Some(timeline) = &traced.trace.timeline {
            pictures.push((InsidePane::Timing, Some(timeline::extent(look, timeline, area))));
        }
        if steps.iter().any(|step| !step.attention.is_empty()) {
            let part = if pictures::is_pointer(steps) { InsidePane::Pointer } else { InsidePane::Attention };
            pictures.push((part, Some(pictures::attention_extent(look, traced))));
        }
        if steps.iter().any(|step| !step.stack.is_empty()) {
            pictures.push((InsidePane::Stack, Some(pictures::stack_extent(look, traced))));
        }
        pictures.extend(
            inspection.categories.as_ref().map(|it| (InsidePane::Categories, Some([60, it.len().min(12) as u16]))),
        );
        let place = if self.extractor.is_some() { 0 } else { pictures.len() };
        pictures.splice(place..place, machine.into_iter().chain(truth));
        match inspection.spaces.len() {
            0 => {}
            2 if self.shows_longer => _ = pictures.splice(..0, [(InsidePane::Space, None), (InsidePane::Longer, None)]),
            _ => pictures.push((InsidePane::Space, None)),
        }
        pictures
    }

    pub(super) fn draw_pane(
        &mut self,
        canvas: &mut Canvas<'_>,
        part: InsidePane,
        frame: Frame,
        inspection: &Inspection,
        traced: &TracedInput,
    ) {
        let step = self.step.at;
        match part {
            InsidePane::Trace => {
                let inner = canvas.open(frame, &traced.title);
                trace::draw(canvas, inner, traced, &mut self.step);
                let steps = traced.trace.steps.len();
                let place = (steps > 0).then(|| format!("step {} of {steps}", steps.min(self.step.at + 1)));
                canvas.footnote(frame.area, Text::new(place.unwrap_or_default(), Ink::Dim));
            }
            InsidePane::Timing => {
                let Some(shown) = &traced.trace.timeline else { return };
                let inner = canvas.open(frame, &shown.summary());
                let (drawn, all) =
                    (timeline::draw(canvas, inner, shown, &traced.trace.steps, step), shown.moments.len());
                if drawn.len() < all {
                    let part = format!("steps {} to {} of {all}", drawn.start + 1, drawn.end);
                    canvas.footnote(frame.area, Text::new(part, Ink::Dim));
                }
            }
            InsidePane::Attention | InsidePane::Pointer => {
                let inner = canvas.open(frame, "steps down, source across");
                pictures::draw_attention(canvas, inner, traced, step);
            }
            InsidePane::Stack => {
                let inner = canvas.open(frame, "after each step");
                pictures::draw_stack(canvas, inner, traced, step);
            }
            InsidePane::Categories => {
                let categories = inspection.categories.as_deref().unwrap_or_default();
                let inner = canvas.open(frame, &format!("{} in all", thousands(categories.len())));
                let read = traced.reading(step).and_then(|place| traced.block.source.split(' ').nth(place));
                pictures::draw_categories(canvas, inner, categories, read, &mut self.category);
                if categories.is_empty() {
                    canvas.placeholder(inner, "None has been found.");
                }
            }
            InsidePane::Machine => self.draw_machine(canvas, frame, inspection, traced),
            InsidePane::Truth => {
                let Some(truth) = &inspection.truth else { return };
                let inner = canvas.open(frame, &truth.size());
                truth.draw(canvas, inner, traced.light(step, &truth.machine).as_ref(), &mut self.viewports[1]);
            }
            InsidePane::Space => self.draw_space(canvas, frame, inspection, traced, 0),
            InsidePane::Longer => self.draw_space(canvas, frame, inspection, traced, 1),
        }
    }

    fn draw_machine(&mut self, canvas: &mut Canvas<'_>, frame: Frame, inspection: &Inspection, traced: &TracedInput) {
        let step = self.step.at;
        let (shown, light, origin) = match (self.extractor.as_ref().map(|it| &it.stage), &inspection.machine) {
            (Some(Stage::Found(it)), _) => (&**it, traced.light(step, &it.picture.machine), "extracted, "),
            (Some(Stage::Asking(share, words)), _) => {
                let inner = canvas.open(frame, "extracting").inner(Margin::new(1, 0));
                canvas.write(row(inner, 1), &gauges::progress(*share, inner.width.into(), Ink::Accent));
                return canvas.placeholder(below(inner, 2), words);
            }
            (Some(Stage::Failed(why)), _) => {
                let inner = canvas.open(frame, "");
                return canvas.placeholder(inner, why);
            }
            (None, Some(Ok(it))) => (it, traced.own_light(step, &it.picture.machine), ""),
            (None, machine) => {
                let why = machine.iter().filter_map(|it| it.as_ref().err()).map(|why| format!("None yet: {why}. "));
                let inner = canvas.open(frame, "");
                return canvas.placeholder(inner, &(why.collect::<String>() + "m asks the model for one."));
            }
        };
        let states = counted(shown.picture.machine.states.len(), "state");
        let subject = match (shown.fidelity.and_then(|it| Some((it, rounded(it.percent()?, 1)))), frame.area.width) {
            (Some((fidelity, _)), 96..) => format!("{origin}{states} · {}", fidelity.sentence("model", "test")),
            (Some((_, share)), 70..) => format!("{origin}{states} · agrees with the model on {share} %"),
            (Some((_, share)), _) => format!("{states}, agrees {share} %"),
            (None, _) => shown.picture.size(),
        };
        let inner = canvas.open(frame, &subject);
        let remarks = remarks(canvas.look, shown, inner.width);
        let height = inner.height - remarks.len().min(usize::from(inner.height) / 2) as u16;
        canvas.lines(below(inner, height.into()).inner(Margin::new(1, 0)), &remarks);
        shown.picture.draw(canvas, Rect { height, ..inner }, light.as_ref(), &mut self.viewports[0]);
        match shown.verdict {
            Some(None) => canvas.footnote(frame.area, Text::new("✓ equivalent to the task's", Ink::Good)),
            Some(Some(_)) => canvas.footnote(frame.area, Text::new("no shorter input differs", Ink::Dim)),
            None => {}
        }
    }

    pub(super) fn is_on_components(&self) -> bool {
        let units = self.inspection().and_then(|it| it.spaces.first()).map_or(0, |space| space.units());
        self.on_components.unwrap_or(units > 2)
    }

    pub(super) fn state_spaces(&self, inspection: &Inspection) -> Option<(Vec<Chart>, Projection)> {
        let units = inspection.spaces.first()?.units().max(1);
        let units = Projection::Units([0, 1].map(|axis| (axis + self.turns[axis]) % units));
        let projection = if self.is_on_components() { inspection.components.clone()? } else { units };
        Some((charts::state_spaces(&inspection.run.id, &inspection.spaces, &projection), projection))
    }

    fn draw_space(
        &self,
        canvas: &mut Canvas<'_>,
        frame: Frame,
        inspection: &Inspection,
        traced: &TracedInput,
        which: usize,
    ) {
        let Some((charts, projection)) = self.state_spaces(inspection) else { return };
        let plane = match projection {
            Projection::Units([x, y]) => format!("units {} and {}", x + 1, y + 1),
            Projection::Components { .. } => "2 components".to_owned(),
        };
        let [shortest, longest] = inspection.spaces[which].lengths;
        let inner = canvas.open(frame, &format!("lengths {shortest}–{longest}, {plane}"));
        let point = traced.trace.steps.get(self.step.at).and_then(|step| step.point.as_ref());
        let pointer = point.map_or(Pointer::None, |point| Pointer::Mark(projection.mark(point)));
        canvas.chart(frame.area, inner, &charts[which], &pointer);
    }
}
