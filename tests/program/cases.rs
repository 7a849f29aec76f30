//! Files as the field writes them, from `tests/fixtures/cases`.

use crate::support::Desk;

fn case(name: &str) -> String {
    format!("{}/tests/fixtures/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Of the scenario that `new` has written for a file.
fn all_pairs(desk: &Desk, file: &str) -> String {
    let task = file.split('.').next().unwrap();
    ["train", "test"].map(|split| desk.ok(&["sample", "s.toml", task, "--split", split])).concat()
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
        ("quote-row.tsv", 3, "\"\t\""),
        ("lists.jsonl", 3, "c a t\tk a t"),
        ("cited-source.csv", 24, "b a s h i\tb a S i"),
        ("id-field.jsonl", 24, "б а ш и\tb a s h i"),
        ("festival.scm", 24, "b a s h i\tb a S i"),
        ("htk.dict", 24, "B A S H I\tb a sh i"),
        ("htk-refused.dict", 12, "B A S H I\tb ah sh ih"),
        ("python-lists.csv", 24, "b a s h i\tb a S i"),
        ("header-index.csv", 24, "b a s h i\tb a S i"),
        ("header-scripts.csv", 24, "б а ш и\tb a s h i"),
        ("header-codes.csv", 6, "un aro\ta ring"),
        ("single-tags.tsv", 24, "[DAT] b a s h i\tb a s h i n e"),
        ("sheet.xlsx", 24, "b a s h i\tb a S i"),
    ] {
        let desk = Desk::new();
        let said = desk.call(&["new", "s.toml", "--train", &case(name)]);
        assert_eq!((said.code, said.err.as_str()), (0, ""), "{name}");
        let pairs = all_pairs(&desk, name);
        assert!(pairs.lines().count() == count && pairs.lines().any(|line| line == pair), "{name}:\n{pairs}");
        assert!(pairs.lines().any(|line| said.out.contains(&line.replace('\t', "  ->  "))), "{}", said.out);
    }
}

#[test]
fn new_counts_the_rows_that_it_leaves_out_or_mends() {
    for (name, flags, count, pair, warning) in [
        ("stray-cr.src", &["--target", &case("stray-cr.tgt")][..], 6, "una caja\ta box", "carriage return"),
        ("first-record.jsonl", &[], 5, "un dado rojo\ta red die", "left out 1 row"),
        ("missing-cells.tsv", &[], 12, "b a S i\tp a S i", "left out 12 rows"),
        ("multiword.conllu", &[], 34, "f o s a n\tf o s a", "left out"),
        ("multiword-many.conllu", &[], 16, "f o s a n\tf o s a", "left out"),
    ] {
        let desk = Desk::new();
        let said = desk.call(&[&["new", "s.toml", "--train", &case(name)], flags].concat());
        assert!(said.code == 0 && said.err.contains(warning), "{said:?}");
        let pairs = all_pairs(&desk, name);
        assert!(pairs.lines().count() == count && pairs.lines().any(|line| line == pair), "{name}:\n{pairs}");
    }
}

#[test]
fn two_columns_of_tags_are_both_features() {
    let desk = Desk::new();
    desk.ok(&["new", "s.toml", "--train", &case("two-tag-columns.tsv")]);
    let pair = "[pos=N] [case=DAT] [num=SG] [pos=N] [case=DAT] [num=PL] b a s h i n e\tb a s h i l e n e";
    assert!(all_pairs(&desk, "two-tag-columns.tsv").lines().any(|line| line == pair));
}

#[test]
fn new_stops_where_it_cannot_tell_and_the_flag_that_it_names_chooses() {
    let desk = Desk::new();
    desk.write("pets.csv", "mine,yours,hers,case\ncat,gato,chat,NOM\ndog,perro,chien,ACC\nowl,búho,hibou,DAT\n");
    let said = desk.refused(&["new", "s.toml", "--train", "pets.csv", "--columns", "mine,mien"]);
    assert!(said.contains("no column named `mien`"), "{said}");
    let said = desk.refused(&["new", "s.toml", "--train", "pets.csv"]);
    assert!(said.contains("--columns") && said.contains("`gato` `perro`") && !desk.path("s.toml").exists(), "{said}");
    let said = desk.ok(&["new", "s.toml", "--train", "pets.csv", "--columns", "Hers,1,case"]);
    assert!(said.contains("[NOM] c h a t  ->  c a t") && said.contains("the column `yours`"), "{said}");
}

#[test]
fn a_lexicon_is_turned_round_by_reverse_which_keeps_its_marks_out() {
    let said = Desk::new().refused(&["new", "s.toml", "--train", &case("commented.dict"), "--columns", "2,1"]);
    assert!(said.contains("reverse = true"), "{said}");
}

#[test]
fn a_container_is_named_with_how_to_convert_it() {
    for (name, format, tool) in [
        ("table.parquet", "Parquet", "pandas"),
        ("packed.zip", "zip", "unzip"),
        ("packed.tsv.bz2", "bzip2", "bunzip2"),
        ("packed.tsv.xz", "xz", "unxz"),
        ("names.xml", "XML", "xmlstarlet"),
        ("map.json", "one JSON object", "jq"),
    ] {
        let desk = Desk::with_study(&format!("tasks.t.train.file = '{}'\nmodels.m.kind = 'copy'", case(name)));
        for said in [desk.refused(&["new", "s.toml", "--train", &case(name)]), desk.refused(&["check", "study.toml"])] {
            assert!(said.contains(format) && said.contains(tool) && !said.contains("encoding"), "{said}");
        }
    }
}

#[test]
fn zeros_may_follow_a_gzip_file_and_nothing_else_may() {
    let (desk, packed) = (Desk::new(), std::fs::read(case("packed.tsv.gz")).unwrap());
    desk.write("padded.gz", [&packed[..], &packed, &[0; 700]].concat());
    assert!(desk.ok(&["new", "s.toml", "--train", "padded.gz"]).contains("24 pairs"));
    desk.write("damaged.gz", [&packed[..], b"\0\0 and then some more"].concat());
    assert!(desk.refused(&["new", "t.toml", "--train", "damaged.gz"]).contains("cannot read"));
}

#[test]
fn a_workbook_with_several_sheets_needs_one_named() {
    let (desk, book) = (Desk::new(), case("sheets.xlsx"));
    assert!(desk.refused(&["new", "s.toml", "--train", &book]).contains("2 sheets: `Train`, `Test`"));
    assert!(desk.refused(&["new", "s.toml", "--train", &book, "--sheet", "Tset"]).contains("`Test`"));
    desk.ok(&["new", "s.toml", "--train", &book, "--sheet", "train"]);
    let test = format!("task.test={{ file = '{book}', sheet = 2 }}");
    let said = desk.ok(&["sample", "s.toml", "sheets", "--split", "test", "--set", &test]);
    assert_eq!(said, "T R U E\t\"t r u\n1 2\tt w e l v\n2 0 2 4 - 0 3 - 0 1\tm a tS\n");
}

#[test]
fn every_kind_reads_an_unseen_capital_as_its_small_letter() {
    let nets = ["srn", "seq2seq", "transformer", "editor", "stack", "raam", "factored-dtrnn", "dtrnn"];
    let nets = nets.map(|kind| format!("[models.{kind}]\nkind = '{kind}'\nepochs = 2\n")).concat();
    let desk = Desk::with_study(&format!(
        "[tasks.t]\ntrain = {{ file = '{}', size = 40, shuffle = false }}\ntokens.source = 'chars'\n\
         test.pairs = [['Bashi', 'b1 a1 S1 i1'], ['FÓSA', 'f1 o1 s1 a1']]\n\
         [models]\njoint.kind = 'joint'\nostia.kind = 'ostia'\ncopy.kind = 'copy'\n{nets}",
        case("case-lexicon.tsv")
    ));
    desk.ok(&["run", "study.toml"]);
    for (run, metrics) in desk.field("metrics", &[]) {
        let answers = |lines| {
            let said = desk.feed(&["translate", &format!("study.toml:{run}"), "--best", "2"], lines).out;
            Vec::from_iter(said.lines().map(|line| line.split_once('\t').unwrap().1.to_owned()))
        };
        assert_eq!(answers("Bashi\nFÓSA\n") == answers("bashi\nfosa\n"), run != "t/copy/1", "{run}");
        assert!(run != "t/ostia/1" || metrics["sentence_accuracy"] == 100.0, "{metrics}");
    }
}

#[test]
fn capitals_in_the_dev_set_change_nothing_in_training() {
    let lexicon = std::fs::read_to_string(case("case-lexicon.tsv")).unwrap();
    let dev = Vec::from_iter(lexicon.lines().skip(100).take(30).map(|line| line.to_owned() + "\n"));
    let task = |name| {
        let train = format!("{{ file = '{}', size = 40, shuffle = false }}", case("case-lexicon.tsv"));
        format!(
            "[tasks.{name}]\ntrain = {train}\ndev.file = '{name}.tsv'\ntest.pairs = [['a', 'a1']]\ntokens.source = 'chars'\n"
        )
    };
    // Each is chosen or fitted on the dev set in its own way.
    let models = [
        ("stopped", "kind = 'srn', hidden = 20, epochs = 30, patience = 2"),
        ("pruned", "kind = 'srn', hidden = 16, epochs = 20, prune = true"),
        ("best", "kind = 'dtrnn', trainer = 'lexicon', epochs = 30, rate = 0.3, anneal = false"),
        ("fitted", "kind = 'editor', hidden = 16, epochs = 4"),
        ("aligned", "kind = 'factored-dtrnn', hidden = 16, rank = 16, epochs = 60, rate = 0.03"),
    ];
    let keys = models.map(|(name, keys)| format!("{name} = {{ {keys} }}\n")).concat();
    let desk = Desk::with_study(&format!("{}{}[models]\n{keys}", task("small"), task("capital")));
    desk.write("small.tsv", dev.concat());
    desk.write("capital.tsv", String::from_iter(dev.iter().map(|line| line[..1].to_uppercase() + &line[1..])));
    desk.ok(&["run", "study.toml"]);
    let fingerprints = desk.field("fingerprint", &[]);
    for (model, _) in models {
        assert_eq!(fingerprints[&format!("small/{model}/1")], fingerprints[&format!("capital/{model}/1")], "{model}");
    }
}

#[test]
fn a_capital_hides_no_overlap_and_does_not_throw_an_extracted_machine() {
    let desk = Desk::with_study(
        "[tasks.t]\ntrain.pairs = [['ab', 'x y'], ['ba', 'y x'], ['a', 'x'], ['b', 'y']]\ndev.pairs = [['Bb', 'y y']]\n\
         test.pairs = [['Ab', 'x y'], ['bb', 'y y'], ['Aa', 'x x'], ['Aab', 'x x y']]\ntokens.source = 'chars'\n\
         [models.joint]\nkind = 'joint'\n[[experiments]]\nextract = true",
    );
    assert!(desk.ok(&["check", "study.toml"]).contains("1 test input also in training, 1 in dev"));
    desk.ok(&["run", "study.toml"]);
    let metrics = &desk.field("metrics", &[])["t/joint/1"];
    assert_eq!([&metrics["overlap"], &metrics["extracted_accuracy"]], [50.0, 100.0], "{metrics}");
    assert!(metrics["dev_sentence_accuracy"].is_null(), "{metrics}");
    let only_dev = "task.test.pairs=[['bb', 'y y']]";
    assert!(desk.refused(&["check", "study.toml", "--set", only_dev]).contains("every test input is in `dev`"));
}

#[test]
fn a_net_inside_categories_is_fitted_to_the_capitals_that_it_copies() {
    let fingerprint = |dev: &str| {
        let desk = Desk::with_study(&format!(
            "[tasks.t]\ntrain.file = 'train.tsv'\ndev.pairs = [{dev}]\ntest.pairs = [['cc', 'ccs']]\ntokens = 'chars'\n\
             [models.m]\nkind = 'editor'\nhidden = 16\nepochs = 60\ncategories = 'classes.tsv'"
        ));
        desk.write(
            "train.tsv",
            String::from_iter(["ab", "ba", "ca", "bca", "cab", "acb"].map(|it| format!("{it}\t{it}s\n"))),
        );
        desk.write("classes.tsv", "CLASS\tz\tz\n");
        desk.ok(&["run", "study.toml"]);
        desk.field("fingerprint", &[])["t/m/1"].clone()
    };
    let right = fingerprint("['abc', 'abcs']");
    assert_eq!(fingerprint("['Abc', 'Abcs']"), right);
    assert_ne!(fingerprint("['Abc', 'abcs']"), right);
}

#[test]
fn a_lexicon_is_searched_in_any_case_that_the_model_does_not_tell_apart() {
    let task = |pairs| format!("train.pairs = {pairs}\ntest.pairs = [['a', 'a']]\ntokens = 'chars'\n");
    let (plain, sampa) = (task("[['as', 'x']]"), task("[['asS', 'x']]"));
    let desk = Desk::with_study(&format!("[tasks.plain]\n{plain}[tasks.sampa]\n{sampa}[models.m]\nkind = 'copy'"));
    desk.ok(&["run", "study.toml"]);
    desk.write("mixed.tsv", "Asa\tone\nasa\ttwo\nsas\tthree\n");
    desk.write("upper.tsv", "ASA\tone\nSAS\tthree\n");
    desk.write("greek.tsv", "ΟΔΟΣ\troad\n");
    assert_eq!(desk.feed(&["translate", "study.toml:plain/m/1", "--lexicon", "greek.tsv"], "οδος").out, "road\n");
    for (task, lexicon, outputs) in [
        ("plain", "mixed.tsv", "one two three three"),
        ("sampa", "mixed.tsv", "one two three SAS"),
        ("sampa", "upper.tsv", "one one three three"),
    ] {
        let said =
            desk.feed(&["translate", &format!("study.toml:{task}/m/1"), "--lexicon", lexicon], "Asa\nasa\nsAs\nSAS\n");
        assert_eq!(said.out.trim().replace('\n', " "), outputs, "{task} {lexicon}");
    }
}

#[test]
fn predictions_may_be_outputs_alone_or_ranked_answers() {
    let desk = Desk::new();
    desk.ok(&["run", &case("outputs.toml"), "--store", "runs"]);
    assert!(desk.ok(&["report", &case("outputs.toml"), "--store", "runs"]).contains("75.0"));

    let listed = |name| format!("[models.{name}]\nkind = 'predictions'\nfile = '{name}.txt'\n");
    desk.write(
        "study.toml",
        "[tasks.t]\nfunction = 'reverse'\ntrain = { size = 60, lengths = [1, 7] }\ntest.size = 20\n\
         [models.joint]\nkind = 'joint'\n"
            .to_owned()
            + &listed("alone")
            + &listed("ranked"),
    );
    desk.ok(&["run", "study.toml", "--only", "t/joint/1"]);
    let pairs = desk.ok(&["sample", "study.toml", "t", "--split", "test"]);
    let inputs = String::from_iter(pairs.lines().map(|line| line.split('\t').next().unwrap().to_owned() + "\n"));
    desk.write("alone.txt", desk.feed(&["translate", "study.toml:t/joint/1"], &inputs).out);
    desk.write("ranked.txt", desk.feed(&["translate", "study.toml:t/joint/1", "--best", "3"], &inputs).out);
    desk.ok(&["run", "study.toml"]);
    let metrics = desk.field("metrics", &[]);
    for run in ["t/alone/1", "t/ranked/1"] {
        assert_eq!(metrics[run]["word_accuracy"], metrics["t/joint/1"]["word_accuracy"], "{run}");
    }
    desk.write("study.toml", desk.read("study.toml") + "[[experiments]]\nseeds = 2");
    assert!(desk.call(&["check", "study.toml", "--only", "t/alone/2"]).err.contains("stand for other test inputs"));
}

#[test]
fn outputs_alone_that_fit_two_test_sets_are_scored_on_neither() {
    let task = |name, test| format!("[tasks.{name}]\ntrain.pairs = [['a', 'x'], ['b', 'y']]\ntest.pairs = {test}\n");
    let study = task("one", "[['a a', 'x x']]") + "[models.m]\nkind = 'predictions'\nfile = 'out.txt'\n";
    let desk = Desk::with_study(&(study.clone() + &task("two", "[['b b', 'y y']]")));
    desk.write("out.txt", "y y\n");
    for only in ["one/*", "two/*"] {
        assert!(desk.call(&["check", "study.toml", "--only", only]).err.contains("several test sets"), "{only}");
    }
    desk.write("study.toml", study + &task("two", "[['b b', 'y y'], ['b a', 'y x']]"));
    assert!(desk.ok(&["check", "study.toml", "--only", "one/*"]).contains("no mistakes"));

    let experiment = |task, file, seed| {
        format!("[[experiments]]\ntasks = ['{task}']\nseeds = [{seed}]\nset.'model.file' = '{file}'\n")
    };
    let study = task("one", "[['a a', 'x x']]")
        + &task("two", "[['b b', 'y y']]")
        + "[models.m]\nkind = 'predictions'\nfile = '-'\n";
    desk.write("1.txt", "x x\n");
    desk.write("2.txt", "y y\n");
    for (file, verdict) in [("{seed}.txt", "no mistakes"), ("./2.txt", "1 warning")] {
        desk.write("study.toml", study.clone() + &experiment("one", file, 1) + &experiment("two", "{seed}.txt", 2));
        for only in ["one/*", "two/*"] {
            assert!(desk.ok(&["check", "study.toml", "--only", only]).contains(verdict), "{file} {only}");
        }
    }
}

#[test]
fn new_warns_where_a_column_that_it_leaves_out_may_tell_outputs_apart() {
    let desk = Desk::new();
    let rows =
        String::from_iter(["bat", "dog", "cup", "fig", "hen", "jar"].iter().enumerate().map(|(place, word)| {
            format!("{word},{word}s,{}.5\n{word},{word}ed,{}.25\n", 7 * place % 5, 3 * place % 4)
        }));
    desk.write("forms.csv", format!("lemma,form,weight\n{rows}"));
    let warns = |scenario, columns| {
        let said = desk.call(&["new", scenario, "--train", "forms.csv", "--columns", columns]);
        assert!(said.out.contains("12 pairs") || said.err.contains("12 pairs"), "{}", said.err);
        said.err.contains("if a column that is left out tells them apart")
    };
    assert!(warns("a.toml", "1,2"));
    assert!(!warns("b.toml", "1,2,3"));
}

#[test]
fn a_string_sets_the_tokens_of_both_sides_and_one_can_still_be_changed() {
    let desk =
        Desk::with_study("[tasks.t]\ntrain.pairs = [['ab', 'cd e']]\ntest.pairs = [['a', 'b']]\ntokens = 'chars'");
    assert_eq!(desk.ok(&["sample", "study.toml", "t"]), "a b\tc d ␣ e\n");
    assert_eq!(desk.ok(&["sample", "study.toml", "t", "--set", "task.tokens.target=words"]), "a b\tcd e\n");
}

#[test]
fn probabilities_and_counts_are_refused_as_such() {
    for (name, cause) in [("probabilities.dot", "probabilistic"), ("counted.dot", "counts")] {
        assert!(Desk::new().refused(&["translate", &case(name)]).contains(cause), "{name}");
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
