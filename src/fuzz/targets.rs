//! One target for each format.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::fuzz;
use crate::fault::Fault;
use crate::fst::{Transducer, formats, shortest_difference};
use crate::input::{File, Files};
use crate::scenario::{Request, Source};
use crate::store::Store;
use crate::symbol::{Alphabet, Alphabets};
use crate::task::{Context, Datasets, Draw, GrammarKeys, SplitKeys, Survey, Task, TaskKeys, read_lexicon};

const DRAW: Draw = Draw { seed: 1, fold: None };
const CORPUS_WORDS: &str = r#", ; | / (2) # ;;; -> IN: { } [ ] : sep=; word null @@ [N]"#;

fn fixtures(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(folder)
}

/// The files of the field with these extensions, and then these texts.
fn seeds(extensions: &[&str], texts: &[&str]) -> Vec<Vec<u8>> {
    let mut paths: Vec<PathBuf> = fixtures("cases").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| extensions.iter().any(|&extension| path.extension().unwrap() == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).chain(texts.iter().map(|&text| text.into())).collect()
}

fn corpora() -> Vec<Vec<u8>> {
    let texts = ["Nouns\n\nid;word;form\n1;\"a;b\";c\n2;d;\"e\"\"\"\n", "IN: go OUT: G\nIN: go go OUT: G G\n"];
    seeds(&["tsv", "txt", "dict", "jsonl", "dat", "gz", "csv", "conllu", "scm", "xlsx"], &texts)
}

fn file(name: &str, bytes: &[u8]) -> File {
    File { path: name.into(), digest: blake3::hash(bytes), bytes: bytes.to_vec() }
}

fn task(keys: &TaskKeys, folder: &Path, grammar: Option<GrammarKeys>) -> Result<Task, Fault> {
    let grammar = grammar.map(|keys| keys.check()).transpose()?.map(Into::into);
    Task::new(keys, Context { folder: &|_| folder, files: &mut Files::default(), automaton: None, grammar })
}

/// What is read must come back from its own export; what is refused must be placed.
fn machine(name: &str, write: fn(&Transducer) -> String) -> impl FnMut(&[u8]) -> bool {
    move |bytes| match formats::read(&file(name, bytes), formats::Dialect::default()) {
        Ok((machine, _)) => {
            let (back, _) =
                formats::read(&file(name, write(&machine).as_bytes()), formats::Dialect::default()).unwrap();
            assert_eq!(shortest_difference(&machine, &back), None);
            true
        }
        Err(fault) => {
            assert!(!fault.lines.is_empty() || fault.message.contains(name), "{fault:?}");
            false
        }
    }
}

#[test]
fn dot() {
    let text = r#"strict digraph { __start0 -> a [label="ε / i"]; node [shape=doublecircle] a, b /* c */
        subgraph s { a b } -> c:n [label=<x | y<br/>1 &amp; 2>]; c [label="c / z"]; c -> {a} [label="&#x41;" + " / \\"] }"#;
    let words =
        r#"{ } [ ] -> , ; = / | : < > & ε &#47; &eacute; subgraph label shape=point style=bold __start0 null /* //"#;
    fuzz(&seeds(&["dot"], &[text]), words, machine("m.dot", formats::write_dot));
}

#[test]
fn att() {
    let texts = ["0 1 1 0\n0 2 0 5\n1 0 2 4 0.5\n2\n", "0\t1\ta\t@0@\n1\t2\t \tx\n2\t0\t<eps>\t@_SPACE_@\n0\n"];
    let words = "<eps> @0@ @_U+0041_@ @_UNKNOWN_SYMBOL_@ @P.a.b@ Infinity -- # 1 2";
    fuzz(&seeds(&["att"], &texts), words, machine("m.att", formats::write_att));
}

#[test]
fn machine_keys() {
    let text = "initial = 'i'\nedges = [{ from = 'p', read = 'a', write = ['x y'], to = 'q' }, { from = 'q', to = 'p' }]\nfinals.p = 'z'";
    fuzz(&seeds(&[], &[text]), "' [ ] { } , = p q start read", machine("m.toml", formats::write_toml));
}

/// The keys that a survey proposes must read as many pairs as it says.
#[test]
fn surveys_and_corpora() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a");
    let layouts = [
        "",
        "columns = ['word', [2, 'form']]",
        "features = 3, variants = ','",
        "header = true, skip = 1, quotes = true",
    ];
    fuzz(&corpora(), CORPUS_WORDS, |bytes| {
        fs::write(&path, bytes).unwrap();
        for layout in layouts {
            let keys = toml::from_str(&format!("train = {{ file = 'a', {layout} }}")).unwrap();
            drop(task(&keys, folder.path(), None));
        }
        let Ok(survey) = Survey::of(SplitKeys::of_file(path.clone())) else { return false };
        let keys = TaskKeys {
            test: survey.keys.train.clone().map(|keys| crate::task::TestKeys::Pairs(keys.into())),
            ..survey.keys
        };
        assert_eq!(task(&keys, folder.path(), None).unwrap().size().pairs, survey.corpus.pairs.len());
        true
    });
}

#[test]
fn predictions_lexicons_and_typed_lines() {
    let tasks = ["file = 'phrases.tsv'", "file = 'nested-tags.tsv', columns = [1, 3], features = 2"].map(|train| {
        let keys = toml::from_str(&format!("train = {{ {train} }}\ntokens.source = 'chars'")).unwrap();
        (task(&keys, &fixtures("cases"), None).unwrap(), keys)
    });
    fuzz(&corpora(), CORPUS_WORDS, |bytes| {
        let mut any_read = false;
        for (task, keys) in &tasks {
            any_read |= task.read_listing(&file("out", bytes), DRAW).is_ok();
            any_read |= read_lexicon(&file("out", bytes), Some(keys), task.tokens(), &Alphabets::default()).is_ok();
            for line in String::from_utf8_lossy(bytes).lines() {
                let mut alphabet = Alphabet::default();
                let input = task.tokens().split_source(line, &mut alphabet);
                let (_, letters) = alphabet.split_features(&input);
                assert!(!letters.iter().any(|&letter| alphabet.is_feature(letter)));
                drop(task.tokens().misfit(line));
            }
        }
        any_read
    });
}

/// Each line is a rule of `S`, or after the first two of `N`.
#[test]
fn grammar_rules() {
    let text = "un <N> => a <N>\n<N.1> y <S> => <S> and <N.1> <N.1>\naro => ring\n=>\n\\<N> <N> => <N>";
    let tasks = ["train.size = 3\ntest.size = 1", "train = { size = 2, lengths = [1, 6] }\ntest.size = 1"]
        .map(|sizes| toml::from_str::<TaskKeys>(&format!("grammar = 'g'\n{sizes}")).unwrap());
    fuzz(&seeds(&[], &[text]), "<S> <N> <N.2> => < > .", |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let rules: Vec<&str> = text.lines().collect();
        let (of_s, of_n) = rules.split_at(rules.len().min(2));
        let grammar: GrammarKeys =
            serde_json::from_value(serde_json::json!({ "rules": { "S": of_s, "N": of_n } })).unwrap();
        let draws = |keys| Datasets::default().get(&task(keys, Path::new(""), Some(grammar.clone()))?, DRAW);
        tasks.iter().filter(|&keys| draws(keys).is_ok()).count() > 0
    });
}

/// The last line is a `--set`.
#[test]
fn scenarios_and_changes() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("s.toml");
    let text = "[tasks.t]\nfunction = 'sort'\ntrain = { size = 9, lengths = [1, 4] }\ntest.size = 2\n\
        [tasks.p]\ntrain.pairs = [['a', 'x'], ['b', 'y']]\n[models.m]\nkind = 'srn'\npreset = 'paper'\n\
        [[experiments]]\nseeds = [1, 2]\nvary = { 'model.hidden' = [2, 3] }\n\
        [[references]]\nsource = 's'\ntask = 't'\nmodel = 'm'\nmetrics.epochs = 1\ntasks.t.train.size=8";
    let words = "[ ] { } ' = . , # true task. model. include set vary folds seeds kind experiments.0.";
    fuzz(&seeds(&[], &[text]), words, |bytes| {
        let last_line = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        fs::write(&path, &bytes[..last_line]).unwrap();
        let set = vec![String::from_utf8_lossy(&bytes[last_line..]).into_owned()];
        let request = Request { source: Source::find(path.to_str().unwrap()).unwrap(), set, only: Vec::new() };
        request
            .load(&mut Files::default(), &Store::open("no such store").unwrap())
            .map_err(|diagnostics| diagnostics.to_string())
            .is_ok()
    });
}

/// Each kind of file in a store, damaged in a run that is otherwise whole.
#[test]
fn stored_runs() {
    let study = fixtures("format-1/study.toml");
    let run = "runs/834d070d658eefc7aa28892abe87a126";
    let store = TempDir::new().unwrap();
    fs::create_dir_all(store.path().join(run)).unwrap();
    let in_run =
        ["log.jsonl", "model.bin", "predictions.bin", "result.json", "run.json"].map(|name| format!("{run}/{name}"));
    let names: Vec<&str> = in_run.iter().map(String::as_str).chain(["store.json"]).collect();
    let sound: Vec<Vec<u8>> =
        names.iter().map(|name| fs::read(fixtures("format-1/store").join(name)).unwrap()).collect();
    // The first byte says which file the rest is.
    let seeds: Vec<Vec<u8>> = (0..).zip(&sound).map(|(which, bytes)| [&[which], &bytes[..]].concat()).collect();
    fuzz(&seeds, r#"{ } [ ] , : null true"#, |bytes| {
        let Some((&which, damaged)) = bytes.split_first() else { return false };
        for (place, (name, sound)) in names.iter().zip(&sound).enumerate() {
            fs::write(store.path().join(name), if place == usize::from(which) % names.len() { damaged } else { sound })
                .unwrap();
        }
        drop(crate::Translator::open(store.path().join(run)).map(|translator| translator.translate("0 1")));
        crate::Scenario::open(study.to_str().unwrap(), store.path(), &[]).and_then(|it| it.report_json()).is_ok()
    });
}
