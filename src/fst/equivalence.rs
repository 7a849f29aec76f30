//! Deciding whether two transducers translate alike.

use super::Transducer;

/// An input on which two transducers differ, and what each writes; `None` is a rejection.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub input: Vec<String>,
    pub outputs: [Option<Vec<String>>; 2],
}

/// A shortest input on which they differ, matching symbols by name; `None` if they are equivalent.
pub fn shortest_difference(_a: &Transducer, _b: &Transducer) -> Option<Difference> {
    todo!()
}
