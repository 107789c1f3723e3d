//! What an engine's caller may ask of `wiretrial link`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use wiretrial_runner::{Control, LinkRequest};

use crate::engine::{Caller, Reply};
use crate::flags::link::{LINK, jitter_in_order};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Request {
    Counts,
    /// `changes` is the `set` of an event.
    Set {
        changes: Map<String, Value>,
    },
    Down {},
    Up,
}

/// `control`, with the link open to `caller`.
pub(super) fn offer(control: &Control, caller: &Caller) -> Control {
    let control = control.with_live_links(vec![LINK.to_owned()]);
    let desk = Desk { control: control.clone(), is_down: Arc::default() };
    caller.on_request(move |request, reply| desk.handle(request, reply));
    control
}

struct Desk {
    control: Control,
    is_down: Arc<AtomicBool>,
}

impl Desk {
    fn handle(&self, request: Request, reply: Reply) {
        match request {
            Request::Counts => self.control.ask(LinkRequest::Count(Box::new(|it| reply.send(it)))),
            Request::Set { mut changes } => {
                let jitters = changes.values_mut().filter_map(|side| side.get_mut("jitter"));
                jitters.filter(|it| it.is_string()).for_each(|it| *it = jitter_in_order(it.take()));
                let change = event("set", changes.into());
                self.control.ask(LinkRequest::Change(change, Box::new(|it| reply.send(it))));
            }
            Request::Down {} => self.turn(true, reply),
            Request::Up => self.turn(false, reply),
        }
    }

    /// As with a relay, and unlike in a timeline, asking for the present state is no mistake.
    fn turn(&self, down: bool, reply: Reply) {
        if self.is_down.load(Ordering::Relaxed) == down {
            return reply.send(Ok(json!([])));
        }
        let is_down = self.is_down.clone();
        let change = event(if down { "down" } else { "up" }, true.into());
        self.control.ask(LinkRequest::Change(
            change,
            Box::new(move |steps| {
                reply.send(steps.inspect(|_| is_down.store(down, Ordering::Relaxed)))
            }),
        ));
    }
}

fn event(action: &str, value: Value) -> Map<String, Value> {
    Map::from_iter([("link".to_owned(), LINK.into()), (action.to_owned(), value)])
}
