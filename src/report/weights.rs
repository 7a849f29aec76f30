//! A network's weights, for other programs to run.

use serde_json::{Map, json};

use crate::learn::Model;

/// The weights as a safetensors file, with the vocabularies and settings as its metadata; `None`
/// for a model that is no network. The `safetensors` crate would order the metadata anew each time.
pub fn safetensors(model: &dyn Model) -> Option<Vec<u8>> {
    let (tensors, settings) = model.tensors()?;
    let alphabets = [("source_symbols", &model.alphabets().source), ("target_symbols", &model.alphabets().target)];
    let vocabularies = alphabets.map(|(key, alphabet)| (key, json!(alphabet.names()).to_string()));
    let metadata: Map<_, _> =
        settings.into_iter().chain(vocabularies).map(|(key, it)| (key.into(), it.into())).collect();
    let mut header = json!({ "__metadata__": metadata });
    let mut data = Vec::new();
    for tensor in tensors {
        let start = data.len();
        data.extend(tensor.values.iter().flat_map(|value| value.to_le_bytes()));
        header[tensor.name] = json!({ "dtype": "F32", "shape": tensor.shape, "data_offsets": [start, data.len()] });
    }
    // Padded, so that a reader can use the numbers where they lie.
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    Some([(header.len() as u64).to_le_bytes().to_vec(), header, data].concat())
}
