//! A network's weights, for other programs to run.

use safetensors::tensor::{Dtype, TensorView};

use crate::learn::Model;

/// The weights as a safetensors file, with the vocabularies and settings as its metadata; `None`
/// for a model that is no network.
pub fn safetensors(model: &dyn Model) -> Option<Vec<u8>> {
    let (tensors, settings) = model.tensors()?;
    let bytes: Vec<Vec<u8>> =
        tensors.iter().map(|tensor| tensor.values.iter().flat_map(|value| value.to_le_bytes()).collect()).collect();
    let views = tensors.iter().zip(&bytes).map(|(tensor, bytes)| {
        Some((tensor.name.as_str(), TensorView::new(Dtype::F32, tensor.shape.clone(), bytes).ok()?))
    });
    let alphabets = [("source_symbols", &model.alphabets().source), ("target_symbols", &model.alphabets().target)];
    let vocabularies = alphabets.map(|(key, alphabet)| (key, serde_json::json!(alphabet.names()).to_string()));
    let metadata = settings.into_iter().chain(vocabularies).map(|(key, value)| (key.to_owned(), value)).collect();
    safetensors::serialize(views.collect::<Option<Vec<_>>>()?, Some(metadata)).ok()
}
