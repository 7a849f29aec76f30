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

/// A model of this training file, under these keys of `train` and of the task.
fn trained_on(file: impl AsRef<[u8]>, train: &str, task: &str) -> Desk {
    let desk = Desk::with_study(&format!(
        "[tasks.data]\ntrain = {{ file = 'data.txt', {train} }}\ntest = {{ file = 'data.txt' }}\n{task}\n\
         [models.copy]\nkind = 'copy'"
    ));
    desk.write("data.txt", file);
    desk.ok(&["run", "study.toml"]);
    desk
}

fn look_up(desk: &Desk, lexicon: impl AsRef<[u8]>, input: &str) -> (String, String) {
    desk.write("known.txt", lexicon);
    let said = translate(desk, "copy", &["--lexicon", "known.txt"], &format!("{input}\n"));
    (said.out.trim_end().to_owned(), said.err)
}

const CHARS: &str = "tokens = { source = 'chars', target = 'chars' }";

#[test]
fn a_lexicon_gives_its_commonest_entry_first() {
    let desk = trained_on("og\tog\nok\tók\n", "", CHARS);
    desk.write("known.txt", "og\tóg\nog\tok\nog\tog\nog\tog\n");
    assert_eq!(translate(&desk, "copy", &["--lexicon", "known.txt"], "og\n").out, "og\n");
    let ranked = translate(&desk, "copy", &["--lexicon", "known.txt", "--best", "3"], "og\n").out;
    assert_eq!(ranked, "og\t0.0000\tog\nog\t0.0000\tóg\nog\t0.0000\tok\n");
}

#[test]
fn a_lexicon_is_read_like_the_training_file_even_by_a_copy_of_the_run() {
    let reversed = format!("{CHARS}\nreverse = true");
    // Each file says that `ab` is `ba`. Both sides have the same letters, so nothing but the keys can tell that.
    let cases: [(&[u8], &str, &str, &str); 10] = [
        (b"ba\tab\n", "", &reversed, "ab"),
        (b"ba\tab\n", "columns = [2, 1]", CHARS, "ab"),
        (b"ab\taa\tba\n", "columns = [1, 3]", CHARS, "ab"),
        (b"n,x,y\n7,ab,ba\n", "columns = ['y', 'x']", &reversed, "ab"),
        (b"a title\nab:bb\nab:ba\n", "separator = ':', skip = 1, header = true", CHARS, "ab"),
        (b"ba <- ab\n", "pattern = '(?<target>.*) <- (?<source>.*)'", CHARS, "ab"),
        (b"%ab\tb\nab!\tba~b\n", "comments = ['%'], variants = '~', remove.source = '!'", CHARS, "ab"),
        (b"\xe9\t\xe9\nab\tba\n", "encoding = 'latin1'", CHARS, "ab"),
        (b"N;PL\tba\tab\n", "columns = [2, 3], features = 1", &reversed, "ab\tN;PL"),
        (b"ba\ta\tb\n", "columns = [[2, 3], 1]", CHARS, "a\tb"),
    ];
    for (file, train, task, input) in cases {
        let desk = trained_on(file, train, task);
        assert_eq!(look_up(&desk, file, input), ("ba".to_owned(), String::new()), "{train} {task}");
        std::fs::rename(desk.folder("data/copy/1"), desk.path("moved")).unwrap();
        std::fs::remove_file(desk.path("study.toml")).unwrap();
        assert_eq!(desk.feed(&["translate", "moved", "--lexicon", "known.txt"], input).out, "ba\n", "{train} {task}");
    }
}

#[test]
fn a_plain_lexicon_serves_whatever_the_training_file_was() {
    let phones = "tokens.source = 'chars'";
    let plain = trained_on("ab\tA B\n", "", phones);
    for lexicon in ["ba\t/B A/\nab\t/A B/\n", "ba\t0.5\tB A\nab\t1.0\tA B\n"] {
        assert_eq!(look_up(&plain, lexicon, "ba"), ("B A".to_owned(), String::new()));
    }
    let headed = trained_on("word\tphones\nab\tA B\n", "header = true", phones);
    assert_eq!(look_up(&headed, "ba\tB A\nab\tA B\n", "ba"), ("B A".to_owned(), String::new()));
    for (file, train, task) in
        [("A B\tab\n", "", "tokens.target = 'chars'\nreverse = true"), ("7\tab\tA B\n", "columns = [2, 3]", phones)]
    {
        let (output, said) = look_up(&trained_on(file, train, task), "ba\tB A\nab\tA B\n", "ba");
        assert!(output == "B A" && said.contains("is not read like the training file"), "{output}: {said}");
    }
}

#[test]
fn a_lexicon_that_has_no_input_says_how_it_was_read() {
    let (_, said) = look_up(&trained_on("ab\tba\n", "", CHARS), "bb\taa\n", "aa");
    assert!(
        said.contains("no line of the input is in the lexicon") && said.contains("`b b` the output `a a`"),
        "{said}"
    );
}

#[test]
fn no_input_is_lost_in_silence() {
    let desk = trained(LEXICON, "joint", &[]);
    let said = translate(&desk, "joint", &[], "bit\n東京\nb2b\nbit\tb i t\n");
    assert_eq!(said.out.lines().count(), 4);
    assert_eq!(
        said.err,
        "line 2: rejected: `東` (symbol 1) is not in the model's alphabet\nline 3: never seen in training: `2`\n\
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
fn what_is_written_at_the_end_of_a_word_is_aligned_with_its_last_letter() {
    let words = ["ab", "ba", "aab", "bab", "bba", "abb", "a", "b", ""];
    let pair = |word: &str| format!("{word}\t{} 1\n", Vec::from_iter(word.chars().map(String::from)).join(" "));
    let desk = trained_on(words.map(pair).concat(), "", "tokens.source = 'chars'\n[models.joint]\nkind = 'joint'");
    let said = desk.call(&["export", "study.toml:data/joint/1", "--format", "alignments"]);
    assert_eq!(Vec::from_iter(said.out.lines().take(2)), ["a}a b}b|1", "b}b a}a|1"]);
    assert!(said.out.lines().count() == 8 && said.err.contains("left out 1 pair with an empty source"), "{said:?}");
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

#[test]
fn ranked_answers_keep_the_notice_that_an_output_was_cut_off() {
    let desk = Desk::new();
    let task = "train = { pairs = [['a', 'x'], ['t a', 'y z']] }\ntest = { pairs = [['t', 'y']] }";
    desk.write("study.toml", format!("[tasks.data]\n{task}\n[models.net]\nkind = 'stack'\nepochs = 1\nrate = 0"));
    desk.ok(&["run", "study.toml"]);
    let [plain, ranked] =
        [&[][..], &["--best", "3"]].map(|options| translate(&desk, "net", options, "a\nt a\na t a\n").err);
    assert!(plain.contains("cut off") && ranked == plain, "{plain}\n{ranked}");
}
