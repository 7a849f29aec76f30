//! Files as the field writes them, from `tests/fixtures/cases`.

use crate::support::Desk;

fn case(name: &str) -> String {
    format!("{}/tests/fixtures/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn new_reads_each_form_and_shows_how() {
    for (name, count, pair) in [
        ("probabilities.txt", 12, "b a t\tb a t"),
        ("mixed-width.dict", 12, "s h o p\tʃ o p"),
        ("slashes.tsv", 13, "s t o p\ts t ɔ p"),
        ("numbered-variants.tsv", 14, "s t o p\ts t ɔ p"),
        ("commented.dict", 12, "b a t\tb a t"),
        ("phrases.tsv", 12, "b a t ␣ p i t c h\tb a t p i tʃ"),
        ("segments.tsv", 12, "u n k i n d\tu n ␣ @ @ k i n d"),
        ("nested-tags.tsv", 12, "[N] [LOC(SG;PSS(1,SG))] e v\te v i m d e"),
        ("flat.jsonl", 6, "un círculo\ta circle"),
        ("nested.jsonl", 6, "un círculo\ta circle"),
        ("packed.tsv.gz", 12, "b a t\tb a t"),
        ("abbadingo.dat", 12, "\t1"),
    ] {
        let desk = Desk::new();
        let said = desk.call(&["new", "s.toml", "--train", &case(name)]);
        assert_eq!((said.code, said.err.as_str()), (0, ""), "{name}");
        let task = name.split('.').next().unwrap();
        let pairs = ["train", "test"].map(|split| desk.ok(&["sample", "s.toml", task, "--split", split])).concat();
        assert!(pairs.lines().count() == count && pairs.lines().any(|line| line == pair), "{name}:\n{pairs}");
        assert!(pairs.lines().any(|line| said.out.contains(&line.replace('\t', "  ->  "))), "{}", said.out);
    }
}

#[test]
fn each_dialect_of_machine_is_read_or_warned_of() {
    for (name, input, output, warning) in [
        ("weighted-acceptor.att", "a b", "a b", "weighted acceptor"),
        ("empty-field.att", "a b", "x", ""),
        ("start-later.att", "b", "y", "state 0 cannot be reached"),
        ("identity.att", "a c a", "b c b", ""),
        ("moore-outputs.dot", "p p p", "on on off", ""),
        ("fstdraw.dot", "a b", "x y", ""),
    ] {
        let said = Desk::new().feed(&["translate", &case(name)], input);
        assert_eq!(said.out.trim_end(), output, "{name}");
        assert!(said.err.contains(warning) && said.err.is_empty() == warning.is_empty(), "{name}: {}", said.err);
    }
}
