//! What must never move: the bits that the first release trained, and the checkpoints that it wrote.

use std::fs;
use std::path::Path;

use crate::support::Desk;

/// A desk with the scenario of every kind and trainer, and the store in which they stopped part way.
fn halfway() -> Desk {
    let desk = Desk::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1-halfway");
    assert!(desk.program("cp").arg("-R").arg(fixture.join(".")).arg(".").status().unwrap().success());
    desk
}

fn fingerprints(desk: &Desk) -> String {
    desk.field("fingerprint", &[]).into_iter().map(|(id, fingerprint)| format!("{id} {fingerprint}\n")).collect()
}

#[test]
fn every_kind_and_trainer_trains_the_bits_that_it_did() {
    let desk = halfway();
    desk.ok(&["run", "study.toml"]);
    assert_eq!(fingerprints(&desk), desk.read("fingerprints.txt"));
}

#[test]
fn every_kind_and_trainer_goes_on_from_its_released_checkpoint() {
    let desk = halfway();
    fs::rename(desk.path("store"), desk.path("translab-runs")).unwrap();
    let folders = fs::read_dir(desk.path("translab-runs/runs")).unwrap();
    let logs: Vec<_> = folders.map(|folder| folder.unwrap().path().join("log.jsonl")).collect();
    let before: Vec<_> = logs.iter().map(|log| fs::read_to_string(log).unwrap()).collect();
    assert_eq!(logs.len(), desk.read("fingerprints.txt").lines().count());

    desk.ok(&["run", "study.toml"]);
    assert_eq!(fingerprints(&desk), desk.read("fingerprints.txt"));
    // A run that starts again writes its log anew, and could not repeat the CPU times that are in it.
    for (log, before) in logs.iter().zip(before) {
        let after = fs::read_to_string(log).unwrap();
        assert!(before.lines().count() > 2, "{} had begun", log.display());
        assert!(after.len() > before.len() && after.starts_with(&before), "{} went on", log.display());
    }
}
