//! The labels of foma and HFST that stand for any symbol outside a machine's alphabets.

use super::formats::{IDENTITY, UNKNOWN};
use super::{Rejection, StateId, Transducer};
use crate::symbol::{Alphabets, Symbol};

impl Transducer {
    /// Like [`Self::translate`], but a foreign symbol takes a wildcard's edge. `alphabets` extends the
    /// machine's own, and gains the symbols that are copied.
    pub fn translate_any(&self, input: &[Symbol], alphabets: &mut Alphabets) -> Result<Vec<Symbol>, Rejection> {
        let own = &self.alphabets;
        let wildcards = [IDENTITY, UNKNOWN].map(|name| own.source.get(name));
        if wildcards == [None; 2] {
            return self.translate(input);
        }
        let identity = own.target.get(IDENTITY);
        let mut read = input.to_vec();
        let mut copied = Vec::new();
        let mut state = StateId::START;
        for symbol in &mut read {
            let here = self.state(self.settle(state, &mut Vec::new()));
            let name = alphabets.source.name(*symbol);
            if own.source.get(name).is_none() && own.target.get(name).is_none() {
                *symbol =
                    wildcards.into_iter().flatten().find(|&wildcard| here.edge(wildcard).is_some()).unwrap_or(*symbol);
            }
            let Some(edge) = here.edge(*symbol) else { break };
            for _ in edge.write.iter().filter(|&&written| Some(written) == identity) {
                copied.push(alphabets.target.intern(name));
            }
            state = edge.to;
        }
        let mut output = self.translate(&read)?;
        for (written, copy) in output.iter_mut().filter(|written| Some(**written) == identity).zip(copied) {
            *written = copy;
        }
        Ok(output)
    }
}
