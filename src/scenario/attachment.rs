//! The file that a model's keys name. Learners do no I/O, so the plan reads it for them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Diagnostic;
use super::definitions::Model;
use crate::fault::{Fault, suggest};
use crate::input::Files;
use crate::learn::{Attachment, LearnError, Learner, Method};
use crate::task::{Draw, Task, TaskSize, TrainingSet};

/// The models that hold a file's contents, made once for each file and task.
#[derive(Default)]
pub struct Attachments {
    models: HashMap<(PathBuf, blake3::Hash), Model>,
    /// Why some of the files cannot be used.
    pub warnings: Vec<Diagnostic>,
}

impl Attachments {
    /// The model for one run. A file that cannot be used costs that run alone: it may not be written yet.
    pub fn attach(
        &mut self,
        model: &Model,
        task_name: &str,
        task: &Task,
        draw: Draw,
        files: &mut Files,
    ) -> Result<Model, Diagnostic> {
        let Some(Attachment { key, path, read }) = model.method.attachment() else { return Ok(model.clone()) };
        let path = fill_in(path, task_name, draw).map_err(|fault| model.keys.blame(fault.under(key)))?;
        let attached = self.models.entry((model.keys.deepest(&[key]).folder().join(path), task.digest()));
        let attached = attached.or_insert_with_key(|(path, _)| {
            let method = files.read(path).and_then(|file| read(&file, task)).unwrap_or_else(|fault| {
                self.warnings.push(model.keys.blame(fault.clone().under(key)).into_warning());
                Arc::new(Unusable(fault))
            });
            Model::new(model.kind, model.keys.clone(), method)
        });
        Ok(attached.clone())
    }
}

/// Replaces `{task}`, `{seed}` and `{fold}`. A task without folds is its own first fold.
fn fill_in(mut template: &str, task: &str, draw: Draw) -> Result<String, Fault> {
    let fields =
        [("task", task.to_owned()), ("seed", draw.seed.to_string()), ("fold", draw.fold.unwrap_or(1).to_string())];
    let mut path = String::new();
    while let Some((before, (name, after))) = template.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
    {
        let Some((_, value)) = fields.iter().find(|(known, _)| *known == name) else {
            let help = suggest(name, fields.iter().map(|(known, _)| *known));
            return Err(Fault::new(format!("`{{{name}}}` stands for nothing in a path")).help(help));
        };
        path.extend([before, value]);
        template = after;
    }
    Ok(path + template)
}

/// Stands in for a method whose file cannot be used, and fails its run with the reason.
#[derive(Debug)]
struct Unusable(Fault);

impl Method for Unusable {
    fn settings(&self) -> Value {
        json!({ "unusable": self.0.message })
    }

    fn attachment(&self) -> Option<Attachment<'_>> {
        None
    }

    fn fits(&self, _size: &TaskSize) -> Result<(), Fault> {
        Ok(())
    }

    fn memory(&self, _size: &TaskSize) -> u64 {
        0
    }

    fn doubts(&self, _data: &TrainingSet) -> Vec<Fault> {
        Vec::new()
    }

    fn effort(&self, _size: &TaskSize) -> f64 {
        0.0
    }

    fn learner(&self, _: Arc<TrainingSet>, _seed: u64, _saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        Err(self.0.clone().into())
    }
}
