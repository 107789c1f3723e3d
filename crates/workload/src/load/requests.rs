//! The request that goes with each number.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;
use wiretrial_expr::{Filling, Found, Step, Values};
use wiretrial_host::Host;
use wiretrial_protocol::http::{Request, RequestParts};

use super::{Order, Result};

/// The values of the branch that reached the load, in a form that threads can share.
pub(crate) type Variables = BTreeMap<String, Json>;

/// The request, if it is the same every time.
pub(super) fn fixed(order: &Order, host: &Host) -> Result<Option<Rc<Request>>> {
    let varies = order.plan.request.varies();
    (!varies).then(|| fill(order, host, 0)).transpose()
}

/// Its values depend on `number` alone, and not on which thread asks or when.
pub(super) fn fill(order: &Order, host: &Host, number: u64) -> Result<Rc<Request>> {
    let (scope, counter) = (Scope { order, host }, order.first_counter + number);
    let mut filling = Filling::new(&scope, order.job_id, order.seed, &order.id, counter);
    Request::new(RequestParts::fill(&order.plan.request, &mut filling)?).map(Rc::new)
}

/// What holds for one request holds for all: they have the same templates.
pub(super) fn use_seed(order: &Order, host: &Host) -> bool {
    let scope = Scope { order, host };
    let mut filling = Filling::new(&scope, order.job_id, order.seed, &order.id, 1);
    // One that cannot be filled has failed the load already.
    RequestParts::fill(&order.plan.request, &mut filling).ok();
    filling.used_seed()
}

struct Scope<'a> {
    order: &'a Order,
    host: &'a Host,
}

impl Values for Scope<'_> {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        self.order.variables.get(name).map_or(Found::Unknown, |value| Found::within(value, path))
    }

    fn secret(&self, name: &str) -> Option<&str> {
        self.order.secrets.get(name)
    }

    fn now_ms(&self) -> u64 {
        self.host.unix_ms()
    }
}
