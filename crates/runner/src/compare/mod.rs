//! Compares two kept results: sets, sweeps, or the loads of two runs of an experiment.

mod metric;
mod question;
mod sets;
mod side;

use std::path::Path;

use serde::Serialize;
use wiretrial_record::SetComparison;
use wiretrial_record::experiment::Comparison;

pub use self::question::{Allowance, Question};
use self::side::Side;
use crate::{Error, Store, Stored, StoredReport, codes};

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Compared {
    Loads(Box<Comparison>),
    Sets(Box<SetComparison>),
}

impl Store {
    /// The result before and the one after, each named as for [`find`](Self::find).
    pub fn compare(&self, names: [&Path; 2], question: &Question) -> Result<Compared, Error> {
        match [self.find(names[0])?, self.find(names[1])?] {
            [Stored::Report(a), Stored::Report(b)] => loads([a, b], question),
            [a, b] => Ok(Compared::Sets(Box::new(of_stored(names, [a, b], question)?))),
        }
    }

    /// The same, for sets and sweeps only.
    pub fn compare_sets(
        &self,
        names: [&Path; 2],
        question: &Question,
    ) -> Result<SetComparison, Error> {
        of_stored(names, [self.find(names[0])?, self.find(names[1])?], question)
    }
}

fn of_stored(
    names: [&Path; 2],
    stored: [Stored; 2],
    question: &Question,
) -> Result<SetComparison, Error> {
    let [a, b] = [0, 1]
        .map(|at| Side::of(&stored[at]).ok_or_else(|| codes::compare_not_set(names[at].display())));
    sets::compare([a?, b?], question)
}

fn loads([a, b]: [StoredReport; 2], question: &Question) -> Result<Compared, Error> {
    if *question != Question::default() {
        return Err(codes::compare_needs_sets().into());
    }
    let names = [a.name(), b.name()];
    let comparison = Comparison::of([(&names[0], &a.record()?), (&names[1], &b.record()?)]);
    if comparison.steps.is_empty() {
        return Err(codes::compare_no_load(&names[0], &names[1]).into());
    }
    Ok(Compared::Loads(Box::new(comparison)))
}
