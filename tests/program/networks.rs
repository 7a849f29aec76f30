//! The nets: against PyTorch, and one as the prior of another.

use crate::support::said;
use crate::{TASK, desk};

const LONGEST_TARGET: usize = 14;
const NETS: &str = r#"
[models]
lstm = { kind = "seq2seq", hidden = 20, embedding = 5, epochs = 25 }
gru = { kind = "seq2seq", hidden = 20, embedding = 5, epochs = 25, cell = "gru", layers = 2 }
elman = { kind = "seq2seq", hidden = 20, embedding = 5, epochs = 25, cell = "elman", attention = false }
sinusoidal = { kind = "transformer", hidden = 20, embedding = 32, heads = 2, epochs = 25 }
rotary = { kind = "transformer", hidden = 20, embedding = 24, heads = 4, epochs = 25, positions = "rotary" }
none = { kind = "transformer", hidden = 20, embedding = 16, heads = 1, layers = 1, epochs = 25, positions = "none" }
"#;

#[test]
#[ignore = "needs Python with torch and safetensors"]
fn pytorch_gives_the_same_outputs_and_costs_with_exported_weights() {
    let desk = desk(&[NETS]);
    desk.ok(&["run", "study.toml"]);
    let pairs = desk.ok(&["sample", "study.toml", "bits"]);
    let sources: Vec<_> = pairs.lines().step_by(11).map(|pair| pair.split('\t').next().unwrap()).collect();
    let inputs = sources.join("\n");
    for id in desk.field("id", &[]).keys() {
        let model = format!("study.toml:{id}");
        let export = desk.command(&["export", &model, "--format", "safetensors"]).output().unwrap();
        desk.write("net.safetensors", export.stdout);
        let mut python = desk.program("python3");
        python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/pytorch_exported.py"), "net.safetensors"]);
        let ours = desk.feed(&["translate", &model, "--best", "1"], &inputs).out;
        // An output longer than any target may have been cut off, so PyTorch is told to end there too.
        let limited = sources.iter().zip(ours.lines()).map(|(source, ours)| {
            let length = ours.rsplit('\t').next().unwrap().split(' ').count();
            if length > LONGEST_TARGET { format!("{source}\t{length}\n") } else { format!("{source}\n") }
        });
        let theirs = said(python, &limited.collect::<String>());
        assert_eq!([theirs.out.lines().count(), ours.lines().count()], [sources.len(); 2], "{id}: {}", theirs.err);
        for (theirs, ours) in theirs.out.lines().zip(ours.lines()) {
            let [theirs, ours] = [theirs, ours].map(|line| line.rsplit('\t').collect::<Vec<_>>());
            assert_eq!(theirs[0], ours[0], "{id}");
            let [their_cost, our_cost] = [theirs[1], ours[1]].map(|cost| cost.parse::<f64>().unwrap());
            assert!((their_cost - our_cost).abs() < 2e-3, "{id}: {their_cost} against {our_cost}");
        }
    }
}

#[test]
fn a_net_starts_from_a_finished_run_and_is_named_by_what_that_holds() {
    let desk = desk(&["[models.first]\nkind = 'srn'\nhidden = 8\nepochs = 9\n[models.ostia]\nkind = 'ostia'\n"]);
    let heir = |prior: &str| {
        desk.write(
            "heir.toml",
            format!("{TASK}[models.heir]\nkind = 'srn'\nhidden = 8\nepochs = 1\nrate = 0\nprior = '{prior}'"),
        );
    };
    let refusal = |prior: &str| {
        heir(prior);
        desk.refused(&["check", "heir.toml"])
    };
    assert!(refusal("study.toml:bits/first/1").contains("has not finished"));
    desk.ok(&["run", "study.toml"]);
    assert!(refusal("study.toml:bits/second/1").contains("cannot be found"));
    assert!(refusal("study.toml:bits/ostia/1").contains("no plain SRN"));
    assert!(refusal("heir.toml:bits/heir/1").contains("its own prior"));
    assert!(refusal("nowhere").contains("no trained model"));

    let trained = |prior: &str| {
        heir(prior);
        desk.ok(&["run", "heir.toml"]);
        let report: serde_json::Value =
            serde_json::from_str(&desk.ok(&["report", "heir.toml", "--format", "json"])).unwrap();
        ["path", "fingerprint"].map(|field| report["runs"][0][field].clone())
    };
    let [path, fingerprint] = trained("study.toml:{task}/first/{seed}");
    assert_eq!(fingerprint, desk.field("fingerprint", &[])["bits/first/1"], "at a rate of 0 it stays its prior");
    assert_eq!(trained(desk.folder("bits/first/1").to_str().unwrap())[0], path);
    desk.write("study.toml", desk.read("study.toml").replace("epochs = 9", "epochs = 2"));
    desk.ok(&["run", "study.toml"]);
    assert_ne!(trained("study.toml:bits/first/1")[0], path);
}
