//! What is worked out from a trained model and kept in its folder: its extracted machine, and its scores.
//!
//! Whoever needs one first writes it, without a claim. That is safe because each names what it was made from,
//! and can be made again. A reader that may not write the store just makes it each time.

use super::file::{self, Flush};
use super::scores::Scored;
use super::{Outcome, RunFolder, Scoring, StoreError, lookup};
use crate::codec;
use crate::extract::{Extracted, Extraction, Limits, Onlooker, Sources, Subject, extract};
use crate::learn::{LearnError, Model};
use crate::task::Dataset;

const MACHINE: &str = "machine.bin";
/// The checkpoint of a worker's extraction.
const EXTRACTING: &str = "extracting.bin";
const EXTRACTION_FAILED: &str = "extraction-failed.json";
const SCORES: &str = "scores-";

pub fn is_derived(name: &str) -> bool {
    [MACHINE, EXTRACTING, EXTRACTION_FAILED, SCORES].iter().any(|start| name.starts_with(start))
}

/// The BLAKE3 hash of a saved model.
pub fn fingerprint(saved: &[u8]) -> String {
    blake3::hash(saved).to_string()
}

impl RunFolder {
    /// How extraction ended here, if it has.
    pub(super) fn extraction(&self) -> Result<Option<Result<(), Outcome>>, StoreError> {
        if lookup::open(&self.path().join(MACHINE))?.is_some() {
            return Ok(Some(Ok(())));
        }
        Ok(file::read_json(&self.path().join(EXTRACTION_FAILED))?.map(Err))
    }

    /// The machine that has been extracted from this very model.
    pub fn stored_machine(&self, model: &dyn Model) -> Result<Option<Extracted>, StoreError> {
        let path = self.path().join(MACHINE);
        let Some((made_from, body)) = file::read_sealed::<String>(&path)? else { return Ok(None) };
        let decode = || codec::decode(&body).map_err(|error| StoreError::damaged(&path, error));
        (made_from == fingerprint(&model.save())).then(decode).transpose()
    }

    pub fn write_machine(&self, model: &dyn Model, extracted: &Extracted) -> Result<(), StoreError> {
        let made_from = fingerprint(&model.save());
        file::write_sealed(&self.path().join(MACHINE), &made_from, &codec::encode(extracted), Flush::Later)?;
        lookup::remove(&self.path().join(EXTRACTING))
    }

    /// `made_from` is the fingerprint of its model.
    pub fn save_extraction(&self, made_from: &str, extraction: &Extraction) -> Result<(), StoreError> {
        file::write_sealed(&self.path().join(EXTRACTING), &made_from, &extraction.save(), Flush::Now)
    }

    /// What was saved of an extraction from this very model. One that cannot be read is begun again, to the same end.
    pub fn saved_extraction(&self, made_from: &str) -> Option<Vec<u8>> {
        let (theirs, body) = file::read_sealed::<String>(&self.path().join(EXTRACTING)).ok()??;
        (theirs == made_from).then_some(body)
    }

    pub fn write_extraction_failure(&self, failed: &Outcome) -> Result<(), StoreError> {
        file::write_json(&self.path().join(EXTRACTION_FAILED), failed, Flush::Later)
    }

    /// The machine in the folder's model, which was trained on `data`. It is extracted now if it is not stored,
    /// or is damaged. `None` if the onlooker stops that.
    pub fn extracted(
        &self,
        model: &dyn Model,
        data: &Dataset,
        onlooker: Onlooker<'_>,
    ) -> Result<Option<Extracted>, LearnError> {
        if let Ok(Some(stored)) = self.stored_machine(model) {
            return Ok(Some(stored));
        }
        let extracted = extract(&mut Subject::Model(model), Sources::of(data), Limits::default(), onlooker)?;
        if let Some(extracted) = &extracted {
            let _read_only = self.write_machine(model, extracted);
        }
        Ok(extracted)
    }

    fn scores_path(&self, outcome: &Outcome, scoring: &Scoring) -> std::path::PathBuf {
        let made_from = blake3::hash(&codec::encode(&(outcome, scoring)));
        self.path().join(format!("{SCORES}{}.json", &made_from.to_hex()[..16]))
    }

    /// `None` unless they have been kept, and can be read.
    pub(super) fn scores(&self, outcome: &Outcome, scoring: &Scoring) -> Option<Scored> {
        file::read_json(&self.scores_path(outcome, scoring)).ok()?
    }

    pub(super) fn keep_scores(&self, outcome: &Outcome, scoring: &Scoring, scored: &Scored) {
        let _read_only = file::write_json(&self.scores_path(outcome, scoring), scored, Flush::Later);
    }
}
