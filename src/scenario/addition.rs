//! Adding to a scenario's text. Only insertions are made, so comments, layout and line ends stay as
//! the user had them.

use serde_json::Value;
use toml_edit::Key;

use super::Diagnostic;
use super::document::Document;
use super::section::Section;
use super::tree::Node;

const EXPERIMENTS: &str = "experiments";

pub struct Additions<'a> {
    text: &'a str,
    scenario: Node,
    /// Each with its place in the text.
    insertions: Vec<(usize, String)>,
}

impl<'a> Additions<'a> {
    /// `text` is the file that `read` was made of. It is parsed again, since the spans of a document
    /// count no byte-order mark and no carriage returns.
    pub fn to(text: &'a str, read: &Document) -> Result<Self, Diagnostic> {
        let scenario = Node::parse(&Document::new(None, read.label.clone(), &read.folder, text.to_owned()))?;
        Ok(Self { text, scenario, insertions: Vec::new() })
    }

    /// Names `copy` wherever an experiment names the model `original`.
    pub fn name_beside(&mut self, original: &str, copy: &str) {
        for experiment in self.scenario.items_of(EXPERIMENTS) {
            for item in experiment.items_of("models").iter().filter(|item| item.text() == Some(original)) {
                self.insertions.push((item.origin.span.end, format!(", {}", toml_edit::Value::from(copy))));
            }
        }
    }

    pub fn define(&mut self, section: Section, name: &str, keys: &Value) -> Result<(), Diagnostic> {
        let keys = toml::Table::try_from(keys).map_err(Diagnostic::error)?;
        let name = Key::new(name);
        match self.scenario.get(section.key()).filter(|table| self.written(table).starts_with('{')) {
            // A header cannot add to a table that is written in braces.
            Some(table) => {
                let comma = if table.entries().next().is_some() { "," } else { "" };
                let entry = format!(" {name} = {}{comma}", toml::Value::from(keys));
                self.insertions.push((table.origin.span.start + 1, entry));
            }
            None => self.append(&format!("[{}.{name}]", section.key()), &keys),
        }
        Ok(())
    }

    /// A scenario without experiments has one that runs everything, and that one is kept.
    pub fn experiment(&mut self, keys: &Value) -> Result<(), Diagnostic> {
        let keys = toml::Table::try_from(keys).map_err(Diagnostic::error)?;
        let header = format!("[[{EXPERIMENTS}]]");
        match self.scenario.get(EXPERIMENTS) {
            Some(list) if !self.written(list).starts_with("[[") => {
                let keys = toml::Value::from(keys);
                self.insertions.push(match list.items().last() {
                    Some(last) => (last.origin.span.end, format!(", {keys}")),
                    None => (list.origin.span.start + 1, format!("{{}}, {keys}")),
                });
            }
            Some(_) => self.append(&header, &keys),
            None => {
                self.append(&header, &toml::Table::new());
                self.append(&header, &keys);
            }
        }
        Ok(())
    }

    fn written(&self, node: &Node) -> &str {
        &self.text[node.origin.span.clone()]
    }

    fn append(&mut self, header: &str, keys: &toml::Table) {
        let end = self.text.len();
        let is_line_open = !self.text.ends_with('\n') && self.insertions.iter().all(|(place, _)| *place < end);
        let mut table = format!("{}\n{header}\n", if is_line_open { "\n" } else { "" });
        for (key, value) in keys {
            table += &format!("{} = {value}\n", Key::new(key));
        }
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        self.insertions.push((end, table.replace('\n', line_end)));
    }

    pub fn finish(mut self) -> String {
        self.insertions.sort_by_key(|(place, _)| *place);
        let mut text = self.text.to_owned();
        for (place, insertion) in self.insertions.iter().rev() {
            text.insert_str(*place, insertion);
        }
        text
    }
}
