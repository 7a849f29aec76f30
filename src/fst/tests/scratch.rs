use super::*;
#[test]
#[ignore]
fn shared_files() {
    for e in std::fs::read_dir("/work/shared/data/machines").unwrap() {
        let p = e.unwrap().path();
        match formats::read(&crate::input::File::read(&p).unwrap()) {
            Ok(m) => println!(
                "{p:?} {} {} min {} cover {:?}",
                m.states.len(),
                m.edge_count(),
                m.minimised().states.len(),
                m.covering_inputs().map(|c| c.len())
            ),
            Err(f) => println!("{f:?}"),
        }
    }
    let cpu = || {
        let t = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
        t.tv_sec as f64 + t.tv_nsec as f64 / 1e9
    };
    let mut t = cpu();
    let mut lap = |s: &str| {
        println!("{s} {:.2}", cpu() - t);
        t = cpu();
    };
    let m = RandomMachine { states: 100_000, inputs: 4, outputs: 4, max_write: 2, ..Default::default() }.draw(1);
    lap("draw");
    m.minimised();
    lap("min");
    assert!(shortest_difference(&m, &delayed(&m)).is_none());
    lap("equiv");
    println!("{:?}", m.covering_inputs().map(|c| c.len()));
    lap("cover");
    for (x, w) in [
        ("dot", formats::write_dot as fn(&Transducer) -> String),
        ("att", formats::write_att),
        ("toml", formats::write_toml),
    ] {
        let bytes = w(&m).into_bytes();
        lap("write");
        formats::read(&crate::input::File { path: format!("m.{x}").into(), digest: blake3::hash(b""), bytes }).unwrap();
        lap(x);
    }
    for n in [100, 1000, 5000] {
        println!(
            "{:?}",
            RandomMachine { states: n, inputs: 4, outputs: 4, max_write: 2, ..Default::default() }
                .draw(1)
                .covering_inputs()
                .map(|c| c.len())
        );
        lap("cover");
    }
}
fn learns(m: &Transducer, order: &str, seed: u64) -> (bool, usize) {
    let pairs: Vec<(String,String)> = m.covering_inputs().unwrap().iter().map(|i| (m.alphabets.source.spell(i), m.alphabets.target.spell(&m.translate(i).unwrap()))).collect();
    let data = Arc::new(crate::task::TrainingSet::from_words(&pairs));
    let mut l = (crate::learn::kind("ostia").unwrap().method)(serde_json::json!({"order": order})).unwrap().learner(data, seed, None).unwrap();
    while l.step(&mut Vec::new()).unwrap() == crate::learn::Step::More {}
    let model = l.model();
    let got = model.machine().unwrap();
    (shortest_difference(m, &got).is_none(), got.states.len())
}
use std::sync::Arc;
#[test] #[ignore]
fn ostia() {
    for order in ["level", "frequency", "data-driven"] {
        for f in ["TCP_Linux_Client", "mosquitto__two_client_will_retain", "tcp_server_ubuntu_trans", "learnlib_ostia", "coffee_moore", "Angluin_Mealy"] {
            let m = formats::read(&crate::input::File::read(Path::new(&format!("/work/shared/data/machines/{f}.dot"))).unwrap()).unwrap();
            println!("{order} {f} {:?}", (101..106).map(|s| learns(&m, order, s)).collect::<Vec<_>>());
        }
        for shape in ["min_write = 1", "max_write = 2, inputs = 4, outputs = 4", "max_write = 1", "max_write=2, max_final=2", "extended = true", "outputs = 1", "max_write = 0, max_final = 1"] {
            println!("{order} {shape} fails {:?}", [4, 10, 40].map(|n| (101..141).filter(|&s| !learns(&automaton(&format!("random = {{ states = {n}, {shape} }}")).unwrap().machine(s), order, s).0).count()));
        }
    }
}
