//! Features stand before the letters, and are never taken for them.

use super::*;

const NOUNS: &str = "Nase\tNasen\tN;ACC;PL\nev\tevimde\tN; LOC(SG;PSS(1,SG))\n";
const KEYS: &str =
    "train = { file = 'a', features = 3 }\ntest.file = 'a'\ntokens = { source = 'chars', target = 'chars' }\n";

#[test]
fn features_come_first_from_every_reader() {
    let json = r#"{"lemma": "Nase", "form": {"de": "Nasen"}, "tags": ["N", "ACC", "PL"]}
        {"tags": "N;LOC(SG;PSS(1,SG))", "lemma": "ev", "form": {"de": "evimde"}}"#;
    let bench = Bench::new().file("a", NOUNS).file("b", json);
    for train in [
        "file = 'a', features = 3",
        r"file = 'a', pattern = '(?<source>.*)\t(?<target>.*)\t(?<features>.*)'",
        "file = 'b', columns = ['lemma', 'form.de'], features = 'tags'",
        "pairs = [['Nase', 'Nasen', 'N;ACC;PL'], ['ev', 'evimde', 'N;LOC(SG;PSS(1,SG))']]",
    ] {
        let keys = KEYS
            .replace("file = 'a', features = 3", train)
            .replace("test.file = 'a'", &format!("test = {{ {train} }}"));
        let expected = ["[N] [ACC] [PL] N a s e\tN a s e n", "[N] [LOC(SG;PSS(1,SG))] e v\te v i m d e"];
        assert_eq!(bench.lines(&keys, 1).train, expected, "{train}");
    }
}

#[test]
fn a_reversed_task_still_reads_its_features() {
    let lines = Bench::new().file("a", NOUNS).lines(&format!("reverse = true\n{KEYS}"), 1);
    assert_eq!(lines.test[0], "[N] [ACC] [PL] N a s e n\tN a s e");
}

#[test]
fn a_typed_line_has_its_features_after_a_tab_or_in_brackets() {
    let task = Bench::new().file("a", NOUNS).task(KEYS).unwrap();
    let data = Datasets::default().get(&task, Draw { seed: 1, fold: None }).unwrap();
    let mut alphabet = data.alphabets.source.clone();
    let stored: Tokens = crate::codec::decode(&crate::codec::encode(task.tokens())).unwrap();
    let input = data.test.get(0).source;
    for line in ["Nase\tN;ACC;PL", "[N] [ACC] [PL] Nase", "[N;ACC;PL] Nase"] {
        assert_eq!(stored.split_source(line, &mut alphabet), input, "{line}");
    }
    let (features, letters) = alphabet.split_features(input);
    assert_eq!(features.len(), 3);
    assert_ne!(features[0], letters[0]);
}

#[test]
fn noise_damages_letters_only() {
    let bench = Bench::new().file("a", "ab\tab\tX;Y\n".repeat(200));
    for line in bench.lines(&format!("noise = {{ test_inputs = 1.0, edits = 3 }}\n{KEYS}"), 1).test {
        let letters = line.strip_prefix("[X] [Y]").unwrap();
        assert!(!letters.contains('[') && !letters.starts_with(" a b\t"), "{line}");
    }
}

#[test]
fn features_on_one_split_only_are_refused() {
    let bench = Bench::new().file("a", NOUNS);
    bench.refuses(
        "train = { file = 'a', features = 3 }\ntest = { file = 'a', columns = [1, 2] }",
        "test",
        "no features",
    );
    bench.refuses("train.file = 'a'\ntest = { file = 'a', features = 3 }", "test", "no features");
    bench.refuses("train = { file = 'a', features = 2 }", "train.features", "both features and letters");
    bench.refuses("train.file = 'a'\ntokens.features = 'words'", "tokens", "have none");
}
