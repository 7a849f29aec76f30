//! What a trained model gives back: ranked answers, notices, alignments and weighted transducers.

use crate::support::{Desk, Said, said};

const LEXICON: &str = include_str!("../../examples/lexicon.tsv");
const NOUNS: &str = include_str!("../../examples/nouns.tsv");

/// The scenario that `new` writes for these pairs, as the task `data`, with one of its models trained.
fn trained(pairs: &str, model: &str, set: &[&str]) -> Desk {
    let desk = Desk::new();
    desk.write("data.tsv", pairs);
    desk.ok(&["new", "study.toml", "--train", "data.tsv"]);
    desk.ok(&[&["run", "study.toml", "--only", &format!("*/{model}/*")], set].concat());
    desk
}

fn translate(desk: &Desk, model: &str, options: &[&str], input: &str) -> Said {
    let said = desk.feed(&[&["translate", &format!("study.toml:data/{model}/1")], options].concat(), input);
    assert_eq!(said.code, 0, "{}", said.err);
    said
}

#[test]
fn new_offers_the_net_that_suits_the_data() {
    let nets = |pairs: &str| {
        let desk = Desk::new();
        desk.write("data.tsv", pairs);
        desk.ok(&["new", "study.toml", "--train", "data.tsv"]);
        desk.ok(&["check", "study.toml"]);
        ["editor", "seq2seq"].map(|kind| desk.read("study.toml").contains(&format!("[models.{kind}]")))
    };
    let sentences = |copies: usize| -> String {
        (0..20).map(|number| format!("{}w{number}\tthe cat v{number}\n", "el gato negro ".repeat(copies))).collect()
    };
    assert_eq!(nets(LEXICON), [true, false]);
    assert_eq!(nets(NOUNS), [true, false]);
    assert_eq!(nets(&sentences(1)), [false, true]);
    assert_eq!(nets(&sentences(400)), [false, false]);
}

#[test]
fn the_lexicon_comes_before_the_ranked_guesses() {
    let desk = trained(LEXICON, "joint", &[]);
    let plain = translate(&desk, "joint", &[], "cashe\n").out;
    let ranked = translate(&desk, "joint", &["--best", "3"], "cashe\n").out;
    let rows: Vec<Vec<&str>> = ranked.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!((rows.len(), rows[0][0], rows[0][2]), (3, "cashe", plain.trim_end()));
    assert!(rows.is_sorted_by_key(|row| row[1].parse::<f32>().unwrap()) && rows[1][2] != rows[2][2]);

    desk.write("known.dict", format!(";;; names\ncashe  k e ʃ\ncashe(2)  {plain}42  f o t u\n"));
    let known = translate(&desk, "joint", &["--lexicon", "known.dict"], "cashe\n42\nbit\n");
    assert_eq!((known.out.as_str(), known.err.as_str()), ("k e ʃ\nf o t u\nb i t\n", ""));
    let both = translate(&desk, "joint", &["--lexicon", "known.dict", "--best", "3"], "cashe\n").out;
    assert_eq!(both, format!("cashe\t0.0000\tk e ʃ\ncashe\t0.0000\t{plain}{}\n", rows[1].join("\t")));
}

#[test]
fn no_input_is_lost_in_silence() {
    let desk = trained(LEXICON, "joint", &[]);
    let said = translate(&desk, "joint", &[], "bit\n東京\nb2b\nbit\tb i t\n");
    assert_eq!(said.out.lines().count(), 4);
    assert_eq!(
        said.err,
        "line 2: never seen in training: `東`, `京`\nline 3: never seen in training: `2`\n\
         line 4: rejected: it has 2 columns, but the model reads 1\n"
    );
}

#[test]
fn features_are_read_and_never_written() {
    let desk = trained(NOUNS, "{copy,joint,ostia}", &[]);
    let lines = "Nelim\tN;LOC;PL\n[N] [LOC] [PL] Nelim\nnelim\tN;PRIV;LOC;PL\nnelim\n";
    let said = translate(&desk, "joint", &[], lines);
    assert_eq!(said.out, "Nelimlerde\nNelimlerde\nnelimlerde\n\n");
    assert!(said.err.contains("line 3: never seen in training: `[PRIV]`") && said.err.contains("line 4: rejected"));
    let copied = translate(&desk, "copy", &["--best", "2"], "nelim\tN;LOC;PL\n");
    assert_eq!(copied.out, "nelim\tN;LOC;PL\t0.0000\tnelim\n");
    assert!(copied.err.contains("cannot rank"));
    desk.write("nouns.att", desk.ok(&["export", "study.toml:data/ostia/1", "--format", "att"]));
    assert!(desk.read("nouns.att").contains("\t[PL]\t"));
    desk.ok(&["equiv", "nouns.att", "study.toml:data/ostia/1"]);
}

#[test]
fn alignments_spell_the_training_pairs() {
    let desk = trained(LEXICON, "joint", &[]);
    let side = |line: &str, side: usize| {
        let parts = line.split(' ').flat_map(|link| link.split('}').nth(side).unwrap().split('|'));
        parts.filter(|&symbol| symbol != "_").collect::<Vec<_>>().join(" ")
    };
    let aligned = desk.ok(&["export", "study.toml:data/joint/1", "--format", "alignments"]);
    let pairs: String = aligned.lines().map(|line| format!("{}\t{}\n", side(line, 0), side(line, 1))).collect();
    assert_eq!(pairs, desk.ok(&["sample", "study.toml", "data"]));
    assert!(aligned.contains("x}k|s") && aligned.contains("e}_"));
}

#[test]
#[ignore = "needs OpenFst"]
fn the_shortest_path_through_the_transducer_is_the_ngrams_answer() {
    let set = ["--set", "models.joint.epochs=0", "--set", "task.test.share=0.25"];
    let desk = trained(LEXICON, "joint", &set);
    let export = ["export", "study.toml:data/joint/1", "--format", "wfst", "--symbols", "syms"];
    desk.write("g2p.att", desk.ok(&[&export[..], &set].concat()));
    let pairs = desk.ok(&[&["sample", "study.toml", "data", "--split", "test"][..], &set].concat());
    let words: String = pairs.lines().map(|pair| format!("{}\n", pair.split('\t').next().unwrap())).collect();
    let mut shell = desk.program("bash");
    shell.args([
        "-euo",
        "pipefail",
        "-c",
        r#"
        fstcompile --isymbols=syms --osymbols=syms g2p.att | fstarcsort > g2p.fst
        while read -r word; do
            echo "$word" | awk '{ for (i = 1; i <= NF; i++) print i - 1, i, $i; print NF }' |
                fstcompile --acceptor --isymbols=syms | fstcompose - g2p.fst | fstshortestpath | fsttopsort |
                fstprint --osymbols=syms | awk 'NF > 3 && $4 != "<eps>" { printf "%s ", $4 } END { print "" }'
        done"#,
    ]);
    let theirs = said(shell, &words);
    assert_eq!(theirs.code, 0, "{}", theirs.err);
    let ours = translate(&desk, "joint", &set, &words.replace(' ', "")).out;
    let agreed = ours.lines().zip(theirs.out.lines()).filter(|(ours, theirs)| *ours == theirs.trim_end()).count();
    assert!(agreed > 0 && 100 * agreed >= 95 * ours.lines().count(), "{agreed}");
}
