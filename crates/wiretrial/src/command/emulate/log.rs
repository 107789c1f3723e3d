//! Keeps an emulator's exchanges until the engine's caller takes them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value, json};
use wiretrial_format::experiment::plan::{EmulatorPlan, Service};
use wiretrial_protocol::emulator::{Emulator, Request};
use wiretrial_record::experiment::Exchange;

/// Of what waits to be taken. Beyond either, exchanges are only counted.
const MOST_EXCHANGES: usize = 100_000;
const MOST_BYTES: usize = 64 << 20;

pub(super) struct Log {
    plan: Arc<EmulatorPlan>,
    untaken: RefCell<Untaken>,
}

#[derive(Default)]
struct Untaken {
    exchanges: Vec<(Exchange, Option<Request>)>,
    bytes: usize,
    omitted: u64,
    /// Its exchange is told next.
    request: Option<Request>,
}

impl Log {
    pub(super) fn keep(emulator: &Emulator, plan: &Arc<EmulatorPlan>) -> Rc<Self> {
        let log = Rc::new(Self { plan: plan.clone(), untaken: RefCell::default() });
        let [of_requests, of_room, of_exchanges] = [(); 3].map(|()| log.clone());
        emulator.on_request(move |it| of_requests.untaken.borrow_mut().request = Some(it));
        emulator.filter_exchanges(move || of_room.untaken.borrow_mut().admit());
        emulator.on_exchange(move |it| of_exchanges.untaken.borrow_mut().push(it));
        log
    }

    /// `kept`, each with its whole request as `http` if it is one, and the number `omitted`.
    pub(super) fn take(&self) -> Value {
        let Untaken { exchanges, omitted, .. } = self.untaken.take();
        let routes = match &self.plan.service {
            Service::Http(http) => &http.routes[..],
            _ => &[],
        };
        let kept = exchanges.into_iter().map(|(exchange, request)| {
            let route = exchange.rule.and_then(|rule| routes.get(rule - 1));
            let mut line = json!(exchange);
            line["http"] = request.map(|it| it.to_json(route.map(|it| &it.pattern.path))).into();
            line
        });
        Value::from_iter([("kept", Value::from_iter(kept)), ("omitted", omitted.into())])
    }
}

impl Untaken {
    fn admit(&mut self) -> bool {
        let has_room = self.exchanges.len() < MOST_EXCHANGES && self.bytes < MOST_BYTES;
        self.omitted += u64::from(!has_room);
        has_room
    }

    fn push(&mut self, exchange: Exchange) {
        self.bytes += self.request.as_ref().map_or(0, Request::size);
        self.exchanges.push((exchange, self.request.take()));
    }
}
