//! Exported machines in the hands of other tools. These need OpenFst and Graphviz (Debian's `libfst-tools` and
//! `graphviz`): `cargo test --test program machines -- --ignored`.

use std::fs;

use assert_cmd::Command;
use tempfile::TempDir;

const TABLES: [&str; 2] = ["--isymbols=symbols", "--osymbols=symbols"];

/// The keys of a machine, and the symbols to try it on.
const MACHINES: [(&str, &[&str]); 5] = [
    ("random = { states = 6, min_write = 1, seed = 1 }", &["0", "1"]),
    ("random = { states = 8, extended = true, seed = 1 }", &["0", "1"]),
    ("random = { states = 12, inputs = 3, outputs = 4, max_write = 3, max_final = 2, seed = 1 }", &["0", "1", "2"]),
    (
        r#"initial = "> >"
        edges = [{ from = "p", read = "a", write = "x y", to = "q" }, { from = "q", read = "b", to = "p" },
                 { from = "q", read = "a", write = "語", to = "r" }]
        finals = { p = "", r = "z z" }"#,
        &["a", "b"],
    ),
    (
        r##"edges = [{ from = "p", read = "#", write = '" \ /', to = "q" }, { from = "q", read = "/", write = "0", to = "p" }]"##,
        &["#", "/"],
    ),
];

/// Symbols that mean something to one of the tools.
const AWKWARD: &str = r#"edges = [
    { from = "a|b", read = "<eps>", write = ['a b', 'ε', '\N', '\n'], to = '"' },
    { from = '"', read = "x/y", write = '&lt; <b> "] @0@', to = "a|b" },
    { from = '"', read = [" "], write = ["\u001b[2J", "\t", "\n"], to = '"' }]"#;

/// A folder that holds `machine.toml`.
struct Bench(TempDir);

impl Bench {
    fn new(keys: &str) -> Self {
        let bench = Self(TempDir::new().unwrap());
        bench.write("machine.toml", keys);
        bench
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn run(&self, program: &str, arguments: &[&str], input: impl Into<Vec<u8>>) -> Vec<u8> {
        let finished = Command::new(program).current_dir(&self.0).args(arguments).write_stdin(input).assert().success();
        finished.get_output().stdout.clone()
    }

    fn translab(&self, arguments: &[&str], input: &str) -> String {
        String::from_utf8(self.run(env!("CARGO_BIN_EXE_translab"), arguments, input)).unwrap()
    }

    fn compiled(&self) -> Vec<u8> {
        let text = self.translab(&["export", "machine.toml", "--format", "att", "--symbols", "symbols"], "");
        self.run("fstcompile", &TABLES, text)
    }

    /// What OpenFst writes for each input; nothing for a rejected one. The inputs are the branches of one acceptor, so
    /// that one composition serves for all.
    fn composed(&self, inputs: &[Vec<&str>]) -> Vec<String> {
        self.write("machine.fst", self.run("fstarcsort", &[], self.compiled()));
        let mut branches = String::new();
        let mut last = 0;
        for (number, input) in inputs.iter().enumerate() {
            // A branch is known by the weight of its first arc.
            branches += &format!("0 {} <eps> <eps> {}\n", last + 1, number + 1);
            last += 1;
            for symbol in input {
                branches += &format!("{last} {} {symbol} {symbol}\n", last + 1);
                last += 1;
            }
            branches += &format!("{last}\n");
        }
        let composed = self.run("fstcompose", &["-", "machine.fst"], self.run("fstcompile", &TABLES, branches));
        let printed = String::from_utf8(self.run("fstprint", &TABLES, composed)).unwrap();
        let rows: Vec<Vec<&str>> = printed.lines().map(|line| line.split('\t').collect()).collect();
        let mut outputs = vec![None; inputs.len()];
        for (weight, written) in paths(&rows, rows[0][0]) {
            assert_eq!(outputs[weight - 1].replace(written.join(" ")), None, "two paths for one input");
        }
        outputs.into_iter().map(Option::unwrap_or_default).collect()
    }
}

/// The weight and output of each path from `state` to a final one.
fn paths<'a>(rows: &[Vec<&'a str>], state: &str) -> Vec<(usize, Vec<&'a str>)> {
    let through = |row: &Vec<&'a str>| {
        let [_, to, _, output, ref weight @ ..] = row[..] else { return vec![(0, Vec::new())] };
        let weight: usize = weight.first().map_or(0, |weight| weight.parse().unwrap());
        let written = if output == "<eps>" { &[][..] } else { &[output] };
        paths(rows, to).into_iter().map(|(more, rest)| (weight + more, [written, &rest].concat())).collect()
    };
    rows.iter().filter(|row| row[0] == state).flat_map(through).collect()
}

fn all_inputs<'a>(symbols: &[&'a str], longest: usize) -> Vec<Vec<&'a str>> {
    let Some(shorter) = longest.checked_sub(1).map(|longest| all_inputs(symbols, longest)) else { return vec![vec![]] };
    let longer = shorter.iter().flat_map(|rest| symbols.iter().map(move |&first| [&[first], &rest[..]].concat()));
    longer.chain([vec![]]).collect()
}

fn every_machine() -> impl Iterator<Item = Bench> {
    MACHINES.into_iter().map(|(keys, _)| keys).chain([AWKWARD]).map(Bench::new)
}

#[test]
#[ignore = "needs OpenFst"]
fn openfst_translates_as_we_do() {
    for (keys, symbols) in MACHINES {
        let bench = Bench::new(keys);
        let inputs = all_inputs(symbols, 5);
        let lines: String = inputs.iter().map(|input| input.join(" ") + "\n").collect();
        let ours = bench.translab(&["translate", "machine.toml"], &lines);
        assert_eq!(ours.lines().collect::<Vec<_>>(), bench.composed(&inputs), "{keys}");
    }
}

#[test]
#[ignore = "needs OpenFst"]
fn what_openfst_prints_is_the_same_machine() {
    for bench in every_machine() {
        let compiled = bench.compiled();
        // Taking arcs for letters, OpenFst makes chains share their ends.
        let encoded = bench.run("fstencode", &["--encode_labels", "-", "codes"], compiled.clone());
        let shrunk = bench.run("fstencode", &["--decode", "-", "codes"], bench.run("fstminimize", &[], encoded));
        for machine in [compiled, shrunk] {
            bench.write("back.att", bench.run("fstprint", &TABLES, machine));
            bench.translab(&["equiv", "machine.toml", "back.att"], "");
        }
    }
}

#[test]
#[ignore = "needs Graphviz"]
fn what_graphviz_rewrites_is_the_same_machine() {
    for bench in every_machine() {
        let graph = bench.translab(&["export", "machine.toml", "--format", "dot"], "");
        bench.write("back.dot", bench.run("dot", &["-Tdot"], graph));
        bench.translab(&["equiv", "machine.toml", "back.dot"], "");
    }
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_symbols_as_text() {
    let graph = Bench::new(AWKWARD).translab(&["export", "machine.toml", "--format", "dot"], "");
    let drawn = Command::new("dot").arg("-Tsvg").write_stdin(graph).assert().success().stderr("");
    let drawing = String::from_utf8_lossy(&drawn.get_output().stdout);
    for label in [r"&lt;eps&gt; / a␣b ε \N \n", "x/y / &amp;lt; &lt;b&gt; &quot;] @0@", "␣ / u{1b}[2J u{9} u{a}"] {
        assert!(drawing.contains(&format!(">{label}</text>")), "{label} in {drawing}");
    }
}
