//! A retry keeps the seed: the k-th run of a section gets the seed of its first attempt's k-th.

use std::collections::BTreeMap;

use wiretrial_base::Seed;

#[derive(Default)]
pub(super) struct Seeds {
    /// By the labels of a section, and k.
    tickets: BTreeMap<(Vec<String>, usize), usize>,
    /// By ticket, once its run has ended.
    used: Vec<Option<Seed>>,
}

impl Seeds {
    /// The ticket of a run, and the seed that it had in an earlier attempt.
    pub(super) fn ask(
        &mut self,
        run: (Vec<String>, usize),
        is_retry: bool,
    ) -> (usize, Option<Seed>) {
        if let Some(&ticket) = self.tickets.get(&run).filter(|_| is_retry) {
            return (ticket, self.used[ticket]);
        }
        self.tickets.insert(run, self.used.len());
        self.used.push(None);
        (self.used.len() - 1, None)
    }

    pub(super) fn note(&mut self, ticket: usize, seed: Seed) {
        if let Some(used) = self.used.get_mut(ticket) {
            used.get_or_insert(seed);
        }
    }
}
