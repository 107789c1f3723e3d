//! The requests with which an engine's caller changes the links of a run.

use serde_json::{Map, Value};
use wiretrial_runner::{Control, LinkRequest};

use crate::console::Console;

/// `control`, with `links` open to the caller. A request is an event of the timeline without its
/// time, and its reply lists the steps that were applied.
pub(super) fn offer(links: &[String], control: &Control, console: &Console) -> Control {
    let control = control.with_live_links(links.to_vec());
    if let Some(caller) = &console.caller {
        let control = control.clone();
        caller.on_request(move |change: Map<String, Value>, reply| {
            control.ask(LinkRequest::Change(change, Box::new(|steps| reply.send(steps))));
        });
    }
    control
}
