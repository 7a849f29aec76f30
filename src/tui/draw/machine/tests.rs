//! A drawing is read back from its cells, as a reader would, and must be the machine that was drawn.

use std::collections::BTreeSet;

use ratatui::buffer::Buffer;

use super::*;
use crate::fst::{Edge, State};
use crate::random::Random;
use crate::symbol::{Alphabets, Symbol};

/// Each edge writes a word of its own, so that its label can be found.
fn machine(seed: u64) -> Transducer {
    let mut random = Random::new(seed, "machine");
    let count = 2 + random.below(5);
    let source = vec!["0".to_owned(), "1".to_owned()].into();
    let target = (0..2 * count).map(|edge| format!("w{}", char::from(b'a' + edge as u8))).collect::<Vec<_>>().into();
    let mut state = |from: usize| {
        let edge = |(read, to)| Edge {
            read: Symbol::from_index(read),
            write: vec![Symbol::from_index(2 * from + read)],
            to: StateId::from_index(to),
        };
        State {
            edges: [(from + 1) % count, random.below(count)].into_iter().enumerate().map(edge).collect(),
            ..State::default()
        }
    };
    Transducer {
        states: (0..count).map(&mut state).collect(),
        alphabets: Alphabets { source, target },
        initial: Vec::new(),
    }
}

struct Picture(Vec<Vec<char>>);

impl Picture {
    fn at(&self, [x, y]: [isize; 2]) -> char {
        self.0[y as usize][x as usize]
    }

    /// The name in the box whose side is at this cell, entered in this direction.
    fn name(&self, [x, y]: [isize; 2], [dx, dy]: [isize; 2]) -> char {
        let mut seen = BTreeSet::new();
        let mut inside = vec![[x + dx, y + dy]];
        while let Some(cell @ [x, y]) = inside.pop() {
            match self.at(cell) {
                name @ 'A'..='Z' => return name,
                '═' | '║' => {}
                _ if seen.insert(cell) => inside.extend([[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]]),
                _ => {}
            }
        }
        panic!("a box has no name");
    }

    /// Follows a line to a box. Gives its name, and whether the line ends in a head.
    fn follow(&self, [mut x, mut y]: [isize; 2], [mut dx, mut dy]: [isize; 2]) -> (char, bool) {
        loop {
            let has_head = "▶◀▲▼".contains(self.at([x, y]));
            [x, y] = [x + dx, y + dy];
            match self.at([x, y]) {
                '═' | '║' => return (self.name([x, y], [dx, dy]), has_head),
                '╮' | '╰' => [dx, dy] = [dy, dx],
                '╭' | '╯' => [dx, dy] = [-dy, -dx],
                other => assert!(!"├┤┬┴╔╗╚╝".contains(other), "lines run together"),
            }
        }
    }
}

#[test]
fn each_arrow_can_be_followed_from_its_label_to_its_two_states() {
    for seed in 0..25 {
        let mut machine = machine(seed);
        machine.states.iter_mut().for_each(|state| state.final_output = Some(Vec::new()));
        let portrait = Portrait::new(machine.clone());
        let [width, height] = portrait.extent(Look::default()).unwrap();
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        let area = buffer.area;
        portrait.draw(&mut Canvas::new(&mut buffer, Look::default()), area, None, &mut Viewport::default());
        let line = |row: Rect| row.positions().flat_map(|at| buffer[at].symbol().chars()).collect();
        let picture = Picture(area.rows().map(line).collect());

        for from in machine.state_ids() {
            for edge in machine.state(from).edges.iter().filter(|edge| edge.to != from) {
                let word: Vec<char> = machine.alphabets.target.spell(&edge.write).chars().collect();
                let find = |(y, row): (usize, &Vec<char>)| Some([row.windows(2).position(|it| it == word)?, y]);
                let label = picture.0.iter().enumerate().find_map(find).unwrap().map(|at| at as isize);
                let mut ends = [-1, 1].map(|dx| picture.follow(label, [dx, 0]));
                ends.sort_by_key(|end| end.1);
                let name = |id| machine.state_label(id).chars().next().unwrap();
                assert_eq!(ends, [(name(from), false), (name(edge.to), true)], "seed {seed}");
            }
        }
    }
}
