//! The keys that a survey proposes, judged by the pairs that they read.

use super::*;

const FIRST: Draw = Draw { seed: 1, fold: None };

fn survey(text: &str) -> Result<Vec<String>, Fault> {
    let bench = Bench::new().file("a", text);
    let survey = Survey::of(SplitKeys::of_file(bench.folder.path().join("a")))?;
    let keys = TaskKeys {
        test: survey.keys.train.clone().map(|keys| crate::task::TestKeys::Pairs(keys.into())),
        ..survey.keys
    };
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
        ("ev\tevde\tN;LOC\nat\tatı\tN;ACC\n", ["[N] [LOC] e v\te v d e", "[N] [ACC] a t\ta t ı"]),
        ("ev\tN;LOC\tevde\nat\tN;ACC\tatı\n", ["[N] [LOC] e v\te v d e", "[N] [ACC] a t\ta t ı"]),
        ("IN: go, go OUT: G G\nIN: hop, go OUT: H G\n", ["go, go\tG G", "hop, go\tH G"]),
        ("Nouns,2024\nword,IPA\nab,a p\nad,a t\n", ["a b\ta p", "a d\ta t"]),
        ("ab -> ba\ncd -> dc\n", ["a b\tb a", "c d\td c"]),
        ("w01\tW 1\nw02\tW 2\n", ["w 0 1\tW ␣ 1", "w 0 2\tW ␣ 2"]),
        ("0\t1\n1\t0\n", ["0\t1", "1\t0"]),
        ("an AE1 N\nan(2) AH0 N\n", ["a n\tAE1 N", "a n\tAH0 N"]),
    ] {
        assert_eq!(survey(text).unwrap(), pairs, "{text}");
    }
}

#[test]
fn what_lexicons_write_beside_their_entries_is_left_out() {
    let lexicon = ["b a t\tb a t", "s h o p\tʃ o p", "s h o p\tʃ ɔ p", "t a b\tt a b"];
    for text in [
        "bat 1.0 b a t\nshop 0.6 ʃ o p\nshop 1e-05 ʃ ɔ p\ntab 1 t a b\n",
        "bat\t1 b a t\nshop\t1 ʃ o p\nshop\t1 ʃ ɔ p\ntab\t1 t a b\n",
        "bat 1.0\tb a t\nshop 0.6\tʃ o p\nshop 0.4\tʃ ɔ p\ntab 1.0\tt a b\n",
        "bat\tb a t\nshop\t0.9\t0.1\t1\t1.1\tʃ o p\nshop\t0.1\tʃ ɔ p\ntab\tt a b\n",
        "bat b a t\nshop 0.9 0.1 ʃ o p\nshop 0.1 ʃ ɔ p\ntab t a b\n",
        "bat\t/bat/\nshop\t/ʃop/, /ʃɔp/\ntab\t/tab/\n",
        "bat /bat/\nshop /ʃop/,/ʃɔp/\ntab /tab/\n",
        "word,ipa\nbat,[b a t]\nshop,[ʃ o p] ~ [ʃ ɔ p]\ntab,[t a b]\n",
        "bat\tb a t\nshop\tʃ o p | ʃ ɔ p\ntab\tt a b\n",
        "bat\tb a t\nshop\tʃ o p\nshop(1)\tʃ ɔ p\ntab\tt a b\n",
        "## A lexicon\n##\n## Free, for any use\nbat  b a t\nshop  ʃ o p\n;;; rare\nshop(2)  ʃ ɔ p\ntab  t a b # short\n",
        "#A lexicon\nbat\tb a t\nshop\tʃ o p\n// rare\nshop\tʃ ɔ p\ntab\tt a b\n",
    ] {
        assert_eq!(survey(text).unwrap(), lexicon, "{text}");
    }
}

#[test]
fn what_only_looks_like_a_comment_or_a_probability_is_kept() {
    assert_eq!(survey("# Signs\n#hash h a S\nash a S\nha h a\n").unwrap()[0], "# h a s h\th a S");
    assert_eq!(survey("oeuf 9 f\nneuf n 9 f\nfee f e n\n").unwrap()[0], "o e u f\t9 f");
    assert_eq!(survey("a-b\ta # b\nab\ta b\nba\tb a\n").unwrap()[0], "a - b\ta # b");
}

#[test]
fn other_fields_files_are_recognised() {
    for (text, first) in [
        ("bat pitch\tb a t p i tʃ\ntab sit\tt a b s i t\n", "b a t ␣ p i t c h\tb a t p i tʃ"),
        ("bat pitch  b a t p i tʃ\ntab  t a b\n", "b a t ␣ p i t c h\tb a t p i tʃ"),
        ("bat pitch\t/bat pitʃ/\ntab sit\t/tab sit/\n", "b a t ␣ p i t c h\tb a t ␣ p i t ʃ"),
        ("pitch\tp\ti\ttʃ\nat\ta\tt\nstop\ts\tt\to\tp\n", "p i t c h\tp i tʃ"),
        ("unkind\tun @@kind\t010\nreader\tread @@er\t100\n", "u n k i n d\tu n ␣ @ @ k i n d"),
        ("ev\tN;LOC(SG;PSS(1,SG))\tevimde\nev\tN;LOC(PL)\tevlerde\n", "[N] [LOC(SG;PSS(1,SG))] e v\te v i m d e"),
        ("ev\tevde\tCase=Loc|Number=Sing\nat\tatı\tCase=Acc|Number=Sing\n", "[Case=Loc] [Number=Sing] e v\te v d e"),
        (
            "{\"id\": \"a1\", \"translation\": {\"es\": \"un c\\u00edrculo\", \"en\": \"a circle\"}}\n{\"translation\": {\"es\": \"un aro\", \"en\": \"a ring\"}}",
            "un círculo\ta circle",
        ),
        ("{\"target\": [\"one\", \"ring\"], \"n\": 1, \"source\": \"un aro\"}\n", "un aro\tone ring"),
        ("/bat/\tbat\n/ʃop/\tshop\n", "b a t\tb a t"),
        ("3 2\n1 0\n0 2 0 1\n1 3 1 0 1\n", "\t1"),
        ("2 12\n10 3 11 0 1\n0 1 7\n", "11 0 1\t10"),
    ] {
        assert_eq!(survey(text).unwrap()[0], first, "{text}");
    }
}

#[test]
fn a_test_file_without_probabilities_loses_no_phone() {
    let bench = Bench::new().file("a", "bat 1.0 b a t\ntab 0.5 t a b\n").file("b", "et e t\n");
    let survey = Survey::of(SplitKeys::of_file(bench.folder.path().join("a"))).unwrap();
    let keys = format!("test.file = 'b'\n{}", toml::to_string(&survey.keys).unwrap());
    assert_eq!(bench.lines(&keys, 1).test, ["e t\te t"]);
}

#[test]
fn what_a_quote_mark_means_is_written_down_and_holds_for_the_test_file() {
    let read = |train: &str| {
        let bench = Bench::new().file("a", train).file("b", "oto\t\"o t o\"\n");
        let survey = Survey::of(SplitKeys::of_file(bench.folder.path().join("a"))).unwrap();
        let keys = format!("test.file = 'b'\n{}", toml::to_string(&survey.keys).unwrap());
        (survey.keys.train.unwrap().quotes, bench.lines(&keys, 1).test.remove(0))
    };
    assert_eq!(read("ata\t\"a t a\nta\tt a\"\n"), (Some(false), "o t o\t\"o t o\"".to_owned()));
    assert_eq!(read("ata\t\"a t a\"\nta\tt a\n"), (Some(true), "o t o\to t o".to_owned()));
    assert_eq!(read("ata\ta t a\nta\tt a\n"), (None, "o t o\to t o".to_owned()));
    assert_eq!(survey("From a 5\" disk\nata\t\"a t a\"\nta\tt a\nat\ta t\n").unwrap()[0], "a t a\ta t a");
}

#[test]
fn a_packed_file_is_read_like_a_plain_one() {
    use std::io::Write;
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(b"bat\tb a t\n").unwrap();
    let packed = packer.finish().unwrap();
    let keys = "train.file = 'a'\ntest.file = 'a'";
    assert_eq!(Bench::new().file("a", &packed).lines(keys, 1).train, ["bat\tb a t"]);
    Bench::new().file("a", &packed[..packed.len() - 6]).refuses(keys, "train.file", "cannot read");
}

#[test]
fn what_cannot_be_told_is_said() {
    for (text, warning) in [
        (&*rows(|_, word, _| format!(r#"{{"source": "{word}", "target": ["{word}n"]}}"#)), "occurs twice"),
        ("cat\t341\ndog\t87\n", "the target is numbers"),
        ("ru,en\nда,da\nнет,net\n", "looks like a header"),
        ("word phones\nbat b a t\ntab t a b\n", "looks like a header"),
        ("big house\tcasona\ncat\tgato\n", "what a symbol of the source is"),
        ("5 2\n1 1 0\n0 2 0 1\n", "announces 5 strings"),
    ] {
        let bench = Bench::new().file("a", text);
        let survey = Survey::of(SplitKeys::of_file(bench.folder.path().join("a"))).unwrap();
        assert!(survey.warnings[0].message.contains(warning), "{:?}", survey.warnings);
    }
}

#[test]
fn predictions_are_read_in_the_form_of_the_task_or_of_a_sample() {
    let read = |keys: &str, text: &str| {
        let bench = Bench::new().file("a", "word,tags,form\nev,N;LOC,evde\nat,N;ACC,atı\n").file("b", text);
        let keys = format!(
            "train = {{ file = 'a', columns = ['word', 'form'], {keys} }}\ntest.file = 'a'\ntokens = {{ source = 'chars', target = 'chars' }}"
        );
        let file = File::read(&bench.folder.path().join("b")).unwrap();
        bench
            .task(&keys)
            .unwrap()
            .read_listing(&file, FIRST)
            .map(|listing| listing.outputs.into_iter().collect::<Vec<_>>())
    };
    let listed = |source: &str| vec![(source.to_owned(), "e v e".to_owned())];
    for text in ["word,tags,form\nev,N;LOC,eve\n", "ev\teve\tN;LOC\n", "ev\tN;LOC\teve\n", "[N] [LOC] e v\te v e\n"] {
        assert_eq!(read("features = 'tags'", text).unwrap(), listed("[N] [LOC] e v"), "{text}");
    }
    for text in ["ev\teve\n", "e v\te v e\n", "ev eve\n", "ev\t0.5\teve\nev\t2.5\tevd\n"] {
        assert_eq!(read("header = true", text).unwrap(), listed("e v"), "{text}");
    }
}

#[test]
fn predictions_are_never_read_from_beside_another_column() {
    let json = "{\"source\": \"ev\", \"target\": \"evde\", \"id\": 1}\n";
    let tasks = [
        ("ev\tevde\nat\tatı\n", ""),
        ("ev\tevde\t7\nat\tatı\t1\n", ""),
        ("word,form\nev,evde\nat,atı\n", "columns = ['word', 'form']"),
        ("ev evde\nat atı\n", r"pattern = '^(?<source>\S+)\s+(?<target>\S+)'"),
        (json, ""),
    ];
    for (own, keys) in tasks {
        let read = |text: &str| {
            let bench = Bench::new().file("a", own).file("b", text);
            let tokens = "tokens = { source = 'chars', target = 'chars' }";
            let task = bench.task(&format!("{tokens}\ntest.file = 'a'\n[train]\nfile = 'a'\n{keys}")).unwrap();
            task.read_listing(&File::read(&bench.folder.path().join("b")).unwrap(), FIRST)
        };
        assert_eq!(read(&own.replace("evde", "eve")).unwrap().outputs["e v"], "e v e", "{own}");
        assert_eq!(read("My outputs\r\nev;eve\r\nat;ata\r\n").unwrap().outputs["e v"], "e v e", "{own}");
        for [first, second] in [["eve", "ata"], ["x", "x"], ["1", "1"], ["0.5", "0.25"], ["", "ata"], ["", ""]] {
            for between in ["\t", ","] {
                let text = format!("ev {0}evde{0}{first}\nat{0}atı{0}{second}\n", between);
                assert!(read(&text).unwrap_err().message.contains("more columns"), "{own} {text}");
            }
        }
        assert_eq!(read("ev\teve\t\nat\tata\t\n").unwrap().outputs["e v"], "e v e", "{own}");
        for text in
            ["ev\tevde\t \nat\tatı\t \n", "ev\tevde\t\nat\tatı", "ev,evde,\"\"\nat,atı,\"\"\n", "e v\te v d e\t\n"]
        {
            assert!(read(text).unwrap_err().message.contains("more columns"), "{own} {text}");
        }
        // The task's own third column may be the predictions.
        assert_eq!(read(own).is_err(), own.contains(['7', '1']), "{own}");
        assert!(read(&json.replace("1}", "1, \"prediction\": \"x\"}")).is_err(), "{own}");
    }
}

#[test]
fn the_right_answers_are_not_taken_for_predictions_that_a_pattern_or_remove_would_drop() {
    let labelled = r"pattern = 'IN: (?<source>\w+) OUT: (?<target>\w+)'";
    for (own, keys, rest) in [
        ("IN: ev OUT: evde", labelled, " PRED: eve"),
        ("IN: ev OUT: evde", labelled, "\nPRED: eve"),
        ("ev\tevde", "remove.target = '#.*'", " # eve"),
    ] {
        let read = |text: &str| {
            let bench = Bench::new().file("a", own).file("b", text);
            let task = bench.task(&format!("test.file = 'a'\n[train]\nfile = 'a'\n{keys}")).unwrap();
            task.read_listing(&File::read(&bench.folder.path().join("b")).unwrap(), FIRST)
        };
        assert_eq!(read(own).unwrap().outputs["ev"], "evde");
        assert!(read(&format!("{own}{rest}")).unwrap_err().message.contains("more columns"), "{own}{rest}");
        assert_eq!(read(&format!("{own}{rest}").replace("evde", "evd")).unwrap().outputs["ev"], "evd");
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

/// A line for each of some made-up words, given its number from 1, its letters and its phones.
fn rows(line: impl Fn(usize, &str, &str) -> String) -> String {
    let syllables = ["ba", "ko", "di", "su", "me", "lo", "ni"];
    let word = |place: usize| [place, place / 7 + place, place * place / 3].map(|it| syllables[it % 7]).concat();
    let phones = |word: &str| Vec::from_iter(word.chars().map(String::from)).join(" ");
    (0..30).map(|place| line(place + 1, &word(place), &phones(&word(place))) + "\n").collect()
}

#[test]
fn contents_outrank_names_and_order() {
    let headed = |header: &str, rows: String| format!("{header}\n{rows}");
    for text in [
        rows(|n, word, phones| format!("w{n}\t{word}\t{phones}")),
        rows(|n, word, phones| format!("{}\t{word}\t{}\t{phones}", n * 7919 % 1000, ["N", "V"][n % 2])),
        rows(|n, word, phones| format!("{word},,0.{n},{phones},north")),
        headed("source,entry,target", rows(|n, word, phones| format!("Doe{},{word},{phones}", 1900 + n * 7 % 31))),
        headed("source,entry,sounds", rows(|n, word, phones| format!("{},{word},{phones}", ["web", "book"][n % 2]))),
        headed("pron,word,", rows(|n, word, phones| format!("{phones},{word},{n}"))),
        headed("Segments,Form", rows(|_, word, phones| format!("{phones},{word}"))),
        headed("lang,id", rows(|_, word, phones| format!("{word},{phones}"))),
        headed("ipa,gloss,word", rows(|n, word, phones| format!("{phones},{},{word}", "ho".repeat(n)))),
        rows(|n, word, phones| format!("{} [{word}] {phones}", n % 4)),
        rows(|_, word, phones| format!("(\"{word}\" (n v) ({phones}))")),
        rows(|_, word, phones| format!("{word}|{phones}")),
        rows(|n, word, phones| format!("{word} ||| {phones} ||| 0.{n}")),
        rows(|_, word, phones| format!("{word}\t['{}']", phones.replace(' ', "' '"))),
    ] {
        let pairs = survey(&text).unwrap_or_else(|fault| panic!("{fault:?}\n{text}"));
        assert_eq!((pairs.len(), &*pairs[0]), (30, "b a b a b a\tb a b a b a"), "{text}");
    }
}

#[test]
fn a_reading_that_fails_or_has_rivals_stops_with_the_columns_in_view() {
    for (text, why) in [
        (rows(|n, word, _| format!("{n}\t{word}")), "no two columns"),
        (rows(|_, word, _| format!("{word}\tnorth")), "no two columns"),
        (rows(|n, word, phones| format!("{word}\t{}", if n % 4 == 0 { phones } else { "NA" })), "no two columns"),
        (rows(|n, word, _| format!("{}\t{word}", ["NOUN", "VERB"][n % 2])), "the source is a tag"),
        (rows(|_, word, phones| format!("{word}\t({phones}) 1")), "has a `(`"),
        (rows(|_, word, phones| format!("{word} = {phones}")), "has a `=`"),
        (
            "word,ipa,gloss\n".to_owned()
                + &rows(|n, word, it| format!("{word},{},{}", &it[..usize::from(n < 9) * 5], "ho".repeat(n))),
            "one way",
        ),
        (
            rows(|n, word, _| {
                format!("{word}{}\t{}\t{}", "!".repeat((n - 1) % 3), ["pos", "neg"][n % 2], "xy".repeat(40 - n))
            }),
            "one way",
        ),
        (rows(|n, word, phones| format!("{word} {} {phones}", ["NN", "VB"][n % 2])), "begins or ends with a tag"),
        (rows(|n, word, phones| format!("{word} {phones} {}", 100 + n)), "or a count"),
        (rows(|n, word, phones| format!("{word}\t{phones}\t{}", "ho".repeat(n))), "more than one way"),
    ] {
        let fault = survey(&text).unwrap_err();
        let help = fault.help.as_deref().unwrap_or_default();
        assert!(fault.message.contains(why) && help.contains("--columns") && help.contains("`bababa`"), "{fault:?}");
    }
}

#[test]
fn a_first_row_is_left_out_only_if_it_is_plainly_a_header() {
    let lexicon = rows(|_, word, phones| format!("{word}\t{phones}"));
    let plurals = rows(|_, word, _| format!("{word}\t{word}n"));
    let counted =
        rows(|n, word, _| format!("{word}\t{word}n\t{}", if n == 9 { "?".into() } else { (n * 37 % 41).to_string() }));
    let sentences = rows(|_, word, _| format!("{word} da .\t{} ye .", word.to_uppercase()));
    for (first, rest, is_pair) in [
        ("piñata\tp i ɲ a t a", &lexicon, true),
        ("Café\tCafés", &plurals, true),
        ("hola\thello", &sentences, true),
        ("es\ten", &sentences, false),
        ("Wort\tLautung", &lexicon, false),
        ("0\t1", &lexicon, false),
        ("V1\tV2", &plurals, false),
        ("src0\ttgt0", &rows(|n, _, _| format!("src{n}\ttgt{n}")), true),
        ("singular\tmany", &plurals, false),
        ("ko\tkon\tn/a", &counted, true),
        ("un\tdos\tveces", &counted, false),
    ] {
        assert_eq!(survey(&format!("{first}\n{rest}")).unwrap().len(), 30 + usize::from(is_pair), "{first}");
    }
}

#[test]
fn a_column_that_is_named_for_a_category_is_a_feature_of_inflections() {
    let text = rows(|n, word, _| format!("{word},{word}n,{},{}", ["web", "book"][n % 2], 1 + n % 3));
    assert_eq!(survey(&format!("lemma,form,origin,person\n{text}")).unwrap()[0], "[2] b a b a b a\tb a b a b a n");
}

#[test]
fn sentences_may_end_alike_and_become_formulas() {
    let arrows = rows(|n, word, _| format!("{word} da {0} ||| there goes {word} {0}", [".", "?"][n % 2]));
    assert_eq!(survey(&arrows).unwrap()[0], "bababa da ?\tthere goes bababa ?");
    let parses = rows(|_, word, _| format!("call {word}\t[CALL [WHO {word} ] ]"));
    assert_eq!(survey(&parses).unwrap()[0], "call bababa\t[CALL [WHO bababa ] ]");
}

#[test]
fn a_path_that_toml_cannot_hold_is_refused() {
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"a\xff.tsv");
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(path);
    std::fs::write(&path, "a\tb\n").unwrap();
    assert!(Survey::of(SplitKeys::of_file(&path)).unwrap_err().message.contains("not UTF-8"));
}

#[test]
fn no_row_is_left_out_without_a_count() {
    let surveyed = |text: &str| {
        let bench = Bench::new().file("a", text);
        Survey::of(SplitKeys::of_file(bench.folder.path().join("a"))).unwrap()
    };
    let gaps = surveyed(&rows(|n, word, phones| format!("{word}\t{}", [phones, phones, phones, "NA", ""][n % 5])));
    assert!(gaps.corpus.pairs.len() == 18 && gaps.warnings[0].message.starts_with("left out 12 rows"), "{gaps:?}");
    assert!(surveyed("aa\t\na\t\nba\tb\nab\tb\n").warnings[0].message.starts_with("left out 2 rows"));
    // Nor do such rows make phones look like words without spaces.
    assert_eq!(gaps.warnings.len(), 1);
    // A first row that lacks only its note is no title.
    assert_eq!(
        surveyed(&rows(|n, word, phones| format!("{word}\t{phones}\t{}", ["a", ""][usize::from(n == 1)])))
            .corpus
            .pairs
            .len(),
        30
    );
}

#[test]
fn outputs_alone_follow_the_test_pairs() {
    let read = |keys: &str, outputs: &str| {
        let bench = Bench::new().file("a", "ev\tevde,evda\nat\tatı\nel\teli\n").file("b", outputs);
        let task = bench.task(&format!("train = {{ file = 'a', variants = ',' }}\ntokens = 'chars'\n{keys}")).unwrap();
        let listing = task.read_listing(&File::read(&bench.folder.path().join("b")).unwrap(), FIRST)?;
        Ok::<_, Fault>(["e v", "a t", "e l"].map(|input| listing.outputs[input].clone()))
    };
    for outputs in ["eve\nata\n\n", "e v e\r\na t a\r\n\r\n", "eve\nata\n \n"] {
        assert_eq!(read("test.file = 'a'", outputs).unwrap(), ["e v e", "a t a", ""], "{outputs}");
    }
    for (keys, outputs, cause) in [
        ("", "eve\nata\n", "2 lines with outputs alone, but the test set has 4 pairs"),
        ("", "eve\nata\nele\n\n", "or for each line of the test file"),
        ("test.shuffle = true", "eve\nata\nele\n", "shuffled"),
    ] {
        assert!(read(&format!("test.file = 'a'\n{keys}"), outputs).unwrap_err().message.contains(cause), "{outputs}");
    }
    // Inputs that are misspelled are not taken for a part of the outputs.
    assert!(read("test.file = 'a'", "EV,eve\nAT,ata\nEL,ele\n").is_err());
}
