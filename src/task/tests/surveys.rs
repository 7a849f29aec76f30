//! The keys that a survey proposes, judged by the pairs that they read.

use super::*;

fn survey(text: &str) -> Result<Vec<String>, Fault> {
    let bench = Bench::new().file("a", text);
    let survey = Survey::of(&Subject { file: bench.folder.path().join("a"), ..Subject::default() })?;
    let keys = TaskKeys { test: survey.keys.train.clone(), ..survey.keys };
    Ok(bench.lines(&toml::to_string(&keys).unwrap(), 1).train)
}

#[test]
fn common_layouts_are_recognised() {
    for (text, pairs) in [
        ("kat\tk a t\nox\to k s\n", ["k a t\tk a t", "o x\to k s"]),
        ("Nouns\n\nid;UF;SF;Freq\n1;rad;rat;9\n2;ob;op;3\n", ["r a d\tr a t", "o b\to p"]),
        ("Nouns\nrad,rat\nob,op\n", ["r a d\tr a t", "o b\to p"]),
        ("lang,target,source\nes,my cat,mi gato\nes,a dog,un perro\n", ["mi gato\tmy cat", "un perro\ta dog"]),
        ("1\t011\t110\n2\t01\t10\n", ["0 1 1\t1 1 0", "0 1\t1 0"]),
        ("ev\tevde\tN;LOC\nat\tatı\tN;ACC\n", ["N LOC e v\te v d e", "N ACC a t\ta t ı"]),
        ("ev\tN;LOC\tevde\nat\tN;ACC\tatı\n", ["N LOC e v\te v d e", "N ACC a t\ta t ı"]),
        ("IN: go, go OUT: G G\nIN: hop, go OUT: H G\n", ["go, go\tG G", "hop, go\tH G"]),
        ("Nouns,2024\nword,IPA\nab,a p\nad,a t\n", ["a b\ta p", "a d\ta t"]),
        ("ab -> ba\ncd -> dc\n", ["a b\tb a", "c d\td c"]),
        ("an AE1 N\nan(2) AH0 N\n", ["a n\tAE1 N", "a n\tAH0 N"]),
    ] {
        assert_eq!(survey(text).unwrap(), pairs, "{text}");
    }
}

#[test]
fn a_lexicons_comments_are_left_out() {
    let text = format!(";;; a list of words\nab AE1 B # name, danish\n{}", "be B IY1\n".repeat(20));
    assert_eq!(survey(&text).unwrap()[..2], ["a b\tAE1 B", "b e\tB IY1"]);
}

#[test]
fn nothing_is_guessed_of_plain_sentences_or_an_ambiguous_table() {
    assert!(survey("please wake me tomorrow\nanother room would please everyone\n").is_err());
    assert!(survey("a a,b;c\nd d,e;f\n").unwrap_err().message.contains("ambiguous"));
}
