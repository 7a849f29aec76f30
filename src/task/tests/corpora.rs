//! Files as people save them.

use proptest::prelude::*;

use super::*;
use crate::symbol::Alphabet;

/// A task that trains on the file `a`, read with these keys.
fn on_file(train: &str) -> String {
    format!("train = {{ file = 'a', {train} }}\ntest.pairs = [['a', 'b']]\n").replace(",  }", " }")
}

/// The pairs of a file that draws no warning.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>, train: &str) -> Vec<String> {
    let task = Bench::new().file("a", bytes).task(&on_file(train)).unwrap();
    assert_eq!(task.warnings(), []);
    lines(&task, Draw { seed: 1, fold: None }).train
}

fn warnings(text: &str, train: &str) -> Vec<Fault> {
    Bench::new().file("a", text).task(&on_file(train)).unwrap().warnings().to_vec()
}

#[test]
fn the_way_a_table_was_saved_makes_no_difference() {
    let expected = ["año\ty e a r", "sí , no\ty e s"];
    for text in [
        "año\ty e a r\nsí , no\ty e s\n",
        "\u{feff}año\ty e a r\r\n\r\n\t\r\nsí , no\ty e s",
        "an\u{303}o \t y e  a r\t\rsi\u{301} ,\u{a0}no\ty e s\t\t\r",
        "\"año\"\t\"y e a r\"\n\"sí , no\"\t\"y e s\"\n",
        "año,y e a r\n,,\n \"sí , no\" , \"y e s\" \n",
        "año,\"y e\na r\"\t\n\"sí , no\",y e s\t\n",
        "año;y e a r\nsí , no;y e s\n",
        "sep=|\naño|y e a r\nsí , no|y e s\n",
    ] {
        assert_eq!(read(text, ""), expected, "{text:?}");
    }
    let text = "\u{feff}año\ty e a r\nsí , no\ty e s\n";
    assert_eq!(read(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), ""), expected);
    assert_eq!(read(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), ""), expected);
}

#[test]
fn another_encoding_is_a_key() {
    let latin = b"a\tb\na\xf1o\tyear\n";
    let fault = Bench::new().file("a", latin).refuses(&on_file(""), "train.file", "not UTF-8 at line 2");
    assert!(fault.help.unwrap().contains("`encoding`"));
    assert_eq!(read(latin, "encoding = 'latin1'")[1], "año\tyear");
    Bench::new().file("a", latin).refuses(&on_file("encoding = 'klingon'"), "train.encoding", "not a known");
}

#[test]
fn a_stress_mark_is_a_symbol_and_swallows_nothing() {
    assert_eq!(read("a\t\"a\nb\tb\"\nc\t\"c\"\n", ""), ["a\t\"a", "b\tb\"", "c\t\"c\""]);
    assert_eq!(read("a\t\"\nb\t\" b\n", ""), ["a\t\"", "b\t\" b"]);
    assert_eq!(read("a,\"\"\"a\"\nb,b\"\n", ""), ["a\t\"a", "b\tb\""]);
    let commas = "x,y\na,\"a\nb,\"b\n";
    assert_eq!(line_numbers(&Bench::new().file("a", commas).refuses(&on_file(""), "train.file", "none closes")), [2]);
    assert_eq!(read(commas, "quotes = false"), ["x\ty", "a\t\"a", "b\t\"b"]);
}

#[test]
fn a_separator_that_cannot_be_told_is_asked_for() {
    let both = "a,b;c\nd,e;f\n";
    Bench::new().file("a", both).refuses(&on_file(""), "train.file", "ambiguous");
    assert_eq!(read(both, "separator = ';'"), ["a,b\tc", "d,e\tf"]);
    assert_eq!(read("a,b\tc\nd,e\tf\n", ""), ["a,b\tc", "d,e\tf"]);
    assert_eq!(read("\"a,b\";c\n\"d,e\";f\n", ""), ["a,b\tc", "d,e\tf"]);
    Bench::new().file("a", "a b\nc d\n").refuses(&on_file(""), "train.file", "no tab, comma or semicolon");
    Bench::new().file("a", " \n\t\n").refuses(&on_file(""), "train.file", "no pairs");
}

#[test]
fn columns_are_found_by_name_under_titles() {
    let text = "German nouns\nexported 2024,,\n\nFreq, UF ,sf\n3,rad,rat\n2,tag,tak\n";
    for keys in [
        "columns = ['uf', 'SF']",
        "columns = [2, 'sf']",
        "columns = [2, 3], header = true",
        "columns = [2, 3], skip = 4",
    ] {
        assert_eq!(read(text, keys), ["rad\trat", "tag\ttak"], "{keys}");
    }
    let fault = Bench::new().file("a", text).refuses(&on_file("columns = ['uf', 'frq']"), "train.columns", "`frq`");
    assert_eq!((line_numbers(&fault), fault.help.unwrap()), (vec![4], "did you mean `Freq`?".to_owned()));
}

#[test]
fn a_test_file_is_read_as_the_training_file_is() {
    let bench = Bench::new().file("a", "x\ty\n1\t2\n").file("b", "y,x\n3,4\n");
    let train = "train = { file = 'a', columns = ['x', 'y'] }";
    assert_eq!(bench.lines(&format!("{train}\ntest.file = 'b'"), 1).test, ["4\t3"]);
    assert_eq!(bench.lines(&format!("{train}\ntest = {{ file = 'b', skip = 1 }}"), 1).test, ["3\t4"]);
}

#[test]
fn a_quoted_tab_is_told_from_two_stress_marks() {
    assert_eq!(read("\"a\tb\"\tc\nd\te\n", ""), ["a b\tc", "d\te"]);
    assert_eq!(read("\"a\tb\"\nd\te\n", ""), ["\"a\tb\"", "d\te"]);
}

#[test]
fn totals_and_a_second_header_draw_a_warning() {
    let rows = "a,b\n".repeat(20);
    assert_eq!(line_numbers(&warnings(&format!("{rows}Total,\n"), "")[0]), [21]);
    assert_eq!(line_numbers(&warnings(&format!("Nouns,2024\nUF,SF\n{rows}"), "header = true")[0]), [2]);
}

#[test]
fn uneven_rows_are_pointed_at() {
    for (text, line) in [("a\tb\n\n\nc\nd\te\n", 4), ("a,b,1\nc,\"d\nd\",2\ne,3\n", 4)] {
        assert_eq!(line_numbers(&Bench::new().file("a", text).refuses(&on_file(""), "train.file", "short")), [line]);
    }
    assert_eq!(line_numbers(&warnings("a,b\nc,d,e\nf,g\n", "")[0]), [2]);
}

#[test]
fn an_empty_side_is_kept_or_left_out_as_the_scenario_says_and_is_otherwise_counted() {
    let text = "a\t\n\tb\nc\td\n";
    assert_eq!(read(text, "empty = 'keep'"), ["a\t", "\tb", "c\td"]);
    assert_eq!(read(text, "empty = 'skip'"), ["c\td"]);
    assert_eq!(Bench::new().file("a", text).lines(&on_file(""), 1).train.len(), 3);
    assert!(warnings(text, "")[0].message.contains("is empty in 2 rows"));
    let json = "{\"source\": \"a\"}\n{\"source\": null, \"target\": \"b\"}\n{\"source\": \"c\", \"target\": \"d\"}";
    assert_eq!(read(json, "empty = 'skip'"), ["c\td"]);
    Bench::new().file("a", json).refuses(&on_file("empty = 'skip', features = 'tgas'"), "train.file", "no field");
    Bench::new().file("a", json).refuses(
        &on_file("empty = 'skip', columns = ['source', 'trget']"),
        "train.file",
        "no field",
    );
}

#[test]
fn the_rows_that_a_test_file_loses_by_an_inherited_key_are_counted() {
    let bench = Bench::new().file("a", "a\tb\nc\t\n").file("b", "e\tf\ng\t\nh\t\n");
    let task =
        |own| bench.task(&format!("train = {{ file = 'a', empty = 'skip' }}\ntest = {{ file = 'b'{own} }}")).unwrap();
    assert!(matches!(task("").warnings(), [only] if only.message.contains("left out 2 rows")));
    assert!(task(", empty = 'skip'").warnings().is_empty());
}

#[test]
fn test_rows_that_look_unfilled_or_misread_are_counted() {
    let warnings = |train: &str, test: &str| {
        let task =
            Bench::new().file("a", train).file("b", test).task(&KEYS.replace("test.file = 'a'", "test.file = 'b'"));
        Vec::from_iter(task.unwrap().warnings().iter().map(|it| it.message.split_once("` has ").unwrap().1.to_owned()))
    };
    let rows = |row: fn(char) -> String| String::from_iter(('a'..='f').map(row));
    let train = rows(|c| format!("{c}\t{c}s\tPL\n"));
    assert_eq!(warnings(&train, "a\tas\tPL\nb\tbs\tPL\nc\tcs\t\n"), ["1 pair with no features, first on line 3"]);
    let unfilled = "a\tas\tPL\nb\tNA\tPL\nc\tNA\tPL\n";
    assert_eq!(warnings(&train, unfilled), ["2 pairs with a target such as `NA`, first on line 2"]);
    assert_eq!(warnings(unfilled, unfilled), [""; 0]);
    let swapped = rows(|c| format!("{c}\tPLs\t{c}s\n"));
    assert_eq!(warnings(&train, &swapped), ["6 pairs with a target of mostly new symbols, first on line 1"]);
}

#[test]
fn no_row_is_split_or_lost() {
    assert_eq!(read("a\tb\n\"\t\"\nc\td\n", ""), ["a\tb", "\"\t\"", "c\td"]);
    Bench::new().file("a", "a\tb\n\"\t\"\nc\td\n").refuses(&on_file("quotes = true"), "train.file", "line 2 is short");
    assert_eq!(read("a\r\tb\r\nc\r\td\r\n", ""), ["a\tb", "c\td"]);
    assert_eq!(read("<unk>,SPN\n</s>,SIL\n", ""), ["<unk>\tSPN", "</s>\tSIL"]);
    assert_eq!(line_numbers(&warnings("x,y\na,b\nx,y\nc,d\n", "header = true")[0]), [3]);
    let stray = "a\tb\nc\rd\te\nf\tg\n";
    assert_eq!(Bench::new().file("a", stray).lines(&on_file(""), 1).train, ["a\tb", "c d\te", "f\tg"]);
    assert_eq!(line_numbers(&warnings(stray, "")[0]), [2]);
}

#[test]
fn an_item_of_a_list_is_one_symbol_and_a_number_keeps_its_spelling() {
    let json = r#"{"source": ["ch", "a b", 1.50], "target": 12345678901234567890.0e1, "score": NaN, "note": "NaN"}"#;
    assert_eq!(read(json, ""), ["ch a␣b 1.50\t12345678901234567890.0e1"]);
    let bench = Bench::new().file("a", json.replace("12345678901234567890", "0"));
    assert_eq!(bench.lines(&(on_file("") + "tokens = 'chars'"), 1).train, ["ch a␣b 1.50\t0 . 0 e 1"]);
    assert!(bench.task(&(on_file("") + "tokens = 'chars'")).unwrap().warnings()[0].message.contains("`ch` is one"));
    let printed = r#"['b', "a'", '\'"', ',', '\xe9', 7]"#;
    assert_eq!(read(format!("[x]\t{printed}\n"), "lists = true"), ["[x]\tb a' '\" , é 7"]);
}

#[test]
fn a_header_read_as_a_pair_draws_a_warning() {
    let lexicon: String = (0..60).map(|row| format!("{row:b}a\tb{row:b}\n")).collect();
    for text in ["Source\tTarget\na\tb\n", "x\ty\tn\na\tb\t1\nc\td\t2\n", &format!("Wort\tLaut\n{lexicon}")] {
        assert!(warnings(text, "")[0].message.contains("looks like a header"), "{text}");
        assert_eq!(warnings(text, "header = false"), []);
    }
    assert_eq!(warnings(&lexicon, ""), []);
}

#[test]
fn a_pattern_counts_and_shows_the_lines_that_it_misses() {
    let text = "IN: a b OUT: x\n# note\n\n IN: c OUT: \nIN c\n";
    let keys = "pattern = 'IN: (?<source>.*) OUT: (?<target>.*)'";
    let bench = Bench::new().file("a", text);
    assert_eq!(bench.lines(&on_file(keys), 1).train, ["a b\tx", "c\t"]);
    let warning = &warnings(text, keys)[0];
    assert!(warning.message.contains("2 lines") && line_numbers(warning) == [2, 5], "{warning:?}");
    bench.refuses(&on_file("pattern = '(?<source>.*)'"), "train.pattern", "no group named `target`");
    bench.refuses(&on_file("pattern = '(?<source>'"), "train.pattern", "unclosed group");
    bench.refuses(&on_file("pattern = '(?<source>q)(?<target>q)'"), "train.pattern", "matches no line");
}

#[test]
fn parallel_files_stay_in_step() {
    let keys = "train = { source = 's', target = 't' }\ntest.pairs = [['a', 'b']]";
    let files = |source, target| Bench::new().file("s", source).file("t", target);
    for (source, target) in [("a\nb", "x\r\ny\r\n\r\n"), ("a\n\nb\n", "x\n \ny\n"), ("\na\n\nb\n", "x\ny\n")] {
        assert_eq!(files(source, target).lines(keys, 1).train, ["a\tx", "b\ty"]);
    }
    let gap = files("a\nb\nc\n", "x\n\nz\n");
    assert_eq!(gap.lines(keys, 1).train, ["a\tx", "b\t", "c\tz"]);
    assert_eq!(line_numbers(&gap.task(keys).unwrap().warnings()[0]), [2, 2]);
    assert_eq!(line_numbers(&files("a\nb\n", "x\ny\nz\n").refuses(keys, "train.target", "has 2 lines")), [3]);
}

#[test]
fn translate_splits_a_line_as_the_file_was_split() {
    let bench = Bench::new().file("a", "el ni\u{303}\u{30a}\tx-y\tN; PL\n");
    for (tokens, source, joined) in [
        ("source = [{ split = ';' }, 'chars'], target = 'chars'", "N PL e l ␣ n ĩ \u{30a}", "x-y"),
        ("source = [{ split = ';' }, 'graphemes'], target = { split = '-' }", "N PL e l ␣ n ĩ\u{30a}", "x-y"),
        ("unicode = 'nfd'", "N; PL el ni\u{303}\u{30a}", "x-y"),
    ] {
        let task = bench.task(&format!("{}tokens = {{ {tokens} }}", on_file("columns = [[3, 1], 2]"))).unwrap();
        let data = Datasets::default().get(&task, Draw { seed: 1, fold: None }).unwrap();
        let pair = data.training.pairs.get(0);
        let mut names = data.training.alphabets.clone();
        let stored: Tokens = crate::codec::decode(&crate::codec::encode(task.tokens())).unwrap();
        assert_eq!(names.source.spell(pair.source), source);
        assert_eq!(stored.split_source("N; PL\tel nĩ\u{30a} \r", &mut names.source), pair.source);
        assert_eq!(stored.join_target(pair.target, &names.target), joined);
    }
    bench.refuses(&format!("{}tokens.source = ['chars', 'words']", on_file("")), "tokens.source", "has 1 column");
}

#[test]
fn a_machines_symbols_are_matched_as_its_author_spelled_them() {
    let mut alphabet = Alphabet::from(vec!["e\u{301}".to_owned(), "a b".to_owned()]);
    let string = Tokens::default().split_source("a␣b e\u{301}", &mut alphabet);
    assert_eq!(string.iter().map(|symbol| symbol.0).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn files_past_a_limit_are_refused_at_their_line() {
    let long = format!("a\tb\n{}\tb\n", "a".repeat(limits::MAX_LINE_BYTES));
    assert_eq!(line_numbers(&Bench::new().file("a", long).refuses(&on_file(""), "train.file", "bytes in a line")), [2]);
    let words =
        (0..=limits::MAX_ALPHABET).map(|word| format!("{word}{}", if word % 1000 == 0 { "\tb\n" } else { " " }));
    Bench::new().file("a", words.collect::<String>()).refuses(&on_file(""), "train.file", "symbols in an alphabet");
    Bench::new().file("a", "a\0\t\0b\0").refuses(&on_file(""), "train.file", "zero byte");
}

/// Words full of the characters that mean something to some reader.
fn awkward_pairs() -> impl Strategy<Value = Vec<[String; 2]>> {
    prop::collection::vec(prop::array::uniform2(r#"[ab,;"'#é]{1,3}( [ab,;"]{1,2})?"#), 1..8)
}

fn trained_on(bench: &Bench, keys: &str) -> Vec<[String; 2]> {
    let split = |line: &String| <[&str; 2]>::from(line.split_once('\t').unwrap()).map(String::from);
    bench.lines(keys, 1).train.iter().map(split).collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn what_a_csv_writer_wrote_comes_back(pairs in awkward_pairs(), separator in "[\t,;]", quote_all: bool) {
        let style = if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer = csv::WriterBuilder::new().delimiter(separator.as_bytes()[0]).quote_style(style).from_writer(vec![]);
        writer.write_record(["from", "to"]).unwrap();
        pairs.iter().for_each(|pair| writer.write_record(pair).unwrap());
        let bench = Bench::new().file("a", writer.into_inner().unwrap());
        prop_assert_eq!(trained_on(&bench, &on_file("columns = ['from', 'to']")), pairs);
    }

    #[test]
    fn plain_lines_come_back_from_every_reader(mut pairs in awkward_pairs(), end in "\n|\r\n|\r| \n\n") {
        pairs.push(["\"a".to_owned(), "b".to_owned()]);
        let text = |line: fn(&[String; 2]) -> String| pairs.iter().map(|pair| line(pair) + &end).collect::<String>();
        let bench = Bench::new().file("a", text(|pair| pair.join("\t")));
        let bench = bench.file("s", text(|pair| pair[0].clone())).file("t", text(|pair| pair[1].clone()));
        let parallel = "train = { source = 's', target = 't' }\ntest.pairs = [['a', 'b']]";
        for keys in [&on_file(""), &on_file(r"pattern = '(?<source>.*)\t(?<target>.*)'"), parallel] {
            prop_assert_eq!(&trained_on(&bench, keys), &pairs);
        }
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_line_that_it_has(text in "([ab1\t,;\" \n\r\u{301}\u{feff}é]|sep=){0,40}") {
        let bench = Bench::new().file("a", &text);
        let layouts = ["", "columns = ['a', [2, 'b']]", "header = true, skip = 1", "separator = ' ', quotes = true"];
        for keys in layouts.into_iter().chain(["pattern = '(?<source>a*),(?<target>b)?'"]) {
            let faults = bench.task(&on_file(keys)).map_or_else(|fault| vec![fault], |task| task.warnings().to_vec());
            let lines = text.split(['\n', '\r']).count();
            prop_assert!(faults.iter().flat_map(line_numbers).all(|number| (1..=lines).contains(&number)));
        }
        if let Ok(survey) = Survey::of(SplitKeys::of_file(bench.folder.path().join("a"))) {
            prop_assert!(!survey.corpus.pairs.is_empty());
        }
    }
}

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
