//! The MQTT client and the broker.

mod broker;
mod client;
mod limits;
mod mosquitto;
mod wire;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Place, Seed, Time};
use wiretrial_format::experiment::plan::{EmulatorPlan, MqttService, Outage, Service};
use wiretrial_protocol::Context;
use wiretrial_protocol::emulator::Emulator;
use wiretrial_protocol::mqtt::{Broker, Message, Subscription};

use crate::rig::{at, destination};

/// Our broker, on port 1883 of a simulated host or on a free one of this machine's loopback.
fn open(context: &Context, service: MqttService, outage: Option<Outage>) -> Emulator {
    let bind = at(if context.host.is_simulated() { "0.0.0.0:1883" } else { "127.0.0.1:0" });
    let (name, place, service) = ("broker".into(), Place::default(), Service::Mqtt(service));
    let plan = Arc::new(EmulatorPlan { name, bind, place, outage, service });
    Emulator::open(context, &plan, Seed(1)).unwrap()
}

fn open_plain(context: &Context) -> Emulator {
    open(context, MqttService::default(), None)
}

fn broker_on_b() -> Broker {
    Broker::new(destination("b", 1883))
}

fn message<'a>(topic: &'a str, payload: &'a str, qos: u8) -> Message<'a> {
    Message { topic, payload: payload.as_bytes(), qos, retain: false }
}

/// A subscription of our client's, and what it has been told.
struct Heard {
    subscription: Subscription,
    /// Each as `topic payload qos`.
    messages: Rc<RefCell<Vec<String>>>,
    breakage: Rc<RefCell<Option<(String, Time)>>>,
}

async fn listen(
    context: &Context,
    broker: &Broker,
    filter: &str,
    qos: u8,
) -> Result<Heard, Diagnostic> {
    let (messages, breakage) = (Rc::new(RefCell::new(Vec::new())), Rc::new(RefCell::new(None)));
    let (list, slot, host) = (messages.clone(), breakage.clone(), context.host.clone());
    let on_message = move |Message { topic, payload, qos, .. }: Message, _| {
        list.borrow_mut().push(format!("{topic} {} {qos}", payload.escape_ascii()));
    };
    let on_break = move |problem: Diagnostic| *slot.borrow_mut() = Some((problem.code, host.now()));
    let subscription =
        Subscription::open(context, broker, filter, qos, on_message, on_break).await?;
    Ok(Heard { subscription, messages, breakage })
}
