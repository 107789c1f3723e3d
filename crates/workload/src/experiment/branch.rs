//! What a branch carries from step to step, and how branches meet at a join.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;
use wiretrial_protocol::http::Response;

use super::inbox::Moment;
use crate::load::Variables;

/// Its copies share all that neither changes.
#[derive(Clone)]
pub(super) struct Branch<'p> {
    /// Real values: they are masked only as they leave the run.
    variables: Rc<BTreeMap<&'p str, Rc<Json>>>,
    pub response: Option<Rc<Response>>,
    pub last_action: Since,
    /// Of the loop that it is in, from 1. Loops do not nest.
    pub iteration: u32,
}

/// When an action began. With Retry or Repeat, it sends more than once.
#[derive(Clone, Copy)]
pub(super) struct Since {
    pub first_send: Moment,
    pub last_send: Moment,
}

impl Since {
    pub(super) fn at(moment: Moment) -> Self {
        Self { first_send: moment, last_send: moment }
    }
}

impl<'p> Branch<'p> {
    pub(super) fn new(start: Moment) -> Self {
        let last_action = Since::at(start);
        Self { variables: Rc::default(), response: None, last_action, iteration: 0 }
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Json> {
        self.variables.get(name).map(Rc::as_ref)
    }

    pub(super) fn variables(&self) -> Variables {
        self.variables.iter().map(|(&name, value)| (name.to_owned(), Json::clone(value))).collect()
    }

    pub(super) fn set(&mut self, name: &'p str, value: Rc<Json>) {
        Rc::make_mut(&mut self.variables).insert(name, value);
    }

    fn merge(mut self, later: Self) -> Self {
        if !Rc::ptr_eq(&self.variables, &later.variables) {
            let theirs = later.variables.iter().map(|(&name, value)| (name, value.clone()));
            Rc::make_mut(&mut self.variables).extend(theirs);
        }
        self.response = later.response.or(self.response);
        let (ours, theirs) = (&mut self.last_action, later.last_action);
        ours.first_send = ours.first_send.min(theirs.first_send);
        ours.last_send = ours.last_send.min(theirs.last_send);
        self
    }
}

/// The branches that wait at a join.
#[derive(Default)]
pub(super) struct Barrier<'p> {
    /// Each with the position of the edge that it came by.
    held: Vec<(usize, Branch<'p>)>,
}

impl<'p> Barrier<'p> {
    pub(super) fn held(&self) -> usize {
        self.held.len()
    }

    /// The one branch that goes on, once `needed` have arrived. They merge in the order of their
    /// edges, so the outcome does not depend on which was faster.
    pub(super) fn arrive(
        &mut self,
        input: usize,
        branch: Branch<'p>,
        needed: usize,
    ) -> Option<Branch<'p>> {
        self.held.push((input, branch));
        if self.held.len() < needed {
            return None;
        }
        self.held.sort_by_key(|&(input, _)| input);
        self.held.drain(..).map(|(_, branch)| branch).reduce(Branch::merge)
    }
}
