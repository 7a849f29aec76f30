//! A network's weights as a safetensors file, for other programs to run.

use ndarray::{ArrayD, ArrayView, Dimension};
use serde_json::{Map, json};

use super::weights::Weights;
use crate::symbol::Alphabets;

/// Named arrays, and the settings that are needed to run them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub tensors: Vec<(String, ArrayD<f32>)>,
    pub settings: Vec<(String, String)>,
}

impl Export {
    /// Each matrix under its own name. A bias is a vector.
    pub fn of(weights: &Weights) -> Self {
        let mut export = Self::default();
        for (name, matrix) in weights.named() {
            if name.ends_with("bias") {
                export.tensor(name, matrix.view().row(0));
            } else {
                export.tensor(name, matrix.view());
            }
        }
        export
    }

    pub fn tensor<D: Dimension>(&mut self, name: &str, values: ArrayView<'_, f32, D>) {
        self.tensors.push((name.to_owned(), values.to_owned().into_dyn()));
    }

    pub fn setting(&mut self, name: &str, value: impl ToString) {
        self.settings.push((name.to_owned(), value.to_string()));
    }

    /// The vocabularies and settings are its metadata, which the `safetensors` crate would order anew each time.
    pub fn safetensors(mut self, alphabets: &Alphabets) -> Vec<u8> {
        self.setting("source_symbols", json!(alphabets.source.names()));
        self.setting("target_symbols", json!(alphabets.target.names()));
        let metadata: Map<_, _> = self.settings.into_iter().map(|(key, value)| (key, value.into())).collect();
        let mut header = json!({ "__metadata__": metadata });
        let mut data = Vec::new();
        for (name, values) in self.tensors {
            let start = data.len();
            data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            header[name] = json!({ "dtype": "F32", "shape": values.shape(), "data_offsets": [start, data.len()] });
        }
        // Padded, so that a reader can use the numbers where they lie.
        let mut header = header.to_string().into_bytes();
        header.resize(header.len().next_multiple_of(8), b' ');
        [(header.len() as u64).to_le_bytes().to_vec(), header, data].concat()
    }
}
