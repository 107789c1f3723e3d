//! The nodes that reach outside the run or take time.

use std::rc::Rc;

use wiretrial_base::{Place, Time};
use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{
    Fault, MqttPublish, Node, NodeIndex, Payload, RelayProfile, Step,
};
use wiretrial_protocol::http::{Request, RequestParts};
use wiretrial_protocol::mqtt::{self, Broker};
use wiretrial_protocol::websocket::{self, Handshake};
use wiretrial_record::experiment::{Message, message};

use super::Done;
use super::datagram::Datagram;
use super::tcp::TcpMessage;
use super::wait::Wait;
use crate::experiment::branch::Since;
use crate::experiment::stage::Stage;
use crate::experiment::{Result, excerpt, relays};

/// Longer than a send takes to reach a relay on the same simulated host.
const ON_THE_WAY: Time = Time::from_micros(20);

/// A node with its fields filled in. A failure is blamed on the `Place` that it has.
pub(in crate::experiment) enum Errand<'p> {
    Delay(Time),
    Http(Request, &'p Place),
    Tcp(TcpMessage<'p>),
    Datagram(Datagram<'p>),
    Publish { plan: &'p MqttPublish, broker: Broker, topic: String, payload: String },
    WsConnect { node: NodeIndex, handshake: Handshake, place: &'p Place },
    WsSend { connection: NodeIndex, message: websocket::Message },
    WsClose { connection: NodeIndex, code: u16, reason: String },
    Wait(Wait<'p>),
    EmulatorState { emulator: NodeIndex, down: Option<Fault>, delay: Time },
    RelayChange { relay: NodeIndex, profile: &'p RelayProfile },
}

impl<'p> Errand<'p> {
    pub(in crate::experiment) fn fill(
        index: NodeIndex,
        node: &'p Node,
        filling: &mut Filling,
    ) -> Result<Self> {
        Ok(match &node.step {
            Step::Delay(span) => Self::Delay(*span),
            Step::Http(plan) => {
                Self::Http(Request::new(RequestParts::fill(plan, filling)?)?, plan.url.place())
            }
            Step::Tcp(plan) => Self::Tcp(TcpMessage::fill(plan, filling)?),
            Step::Udp(plan) => Self::Datagram(Datagram::of_text(index, plan, filling)?),
            Step::Osc(plan) => Self::Datagram(Datagram::of_osc(index, plan, filling)?),
            Step::Mqtt(plan) => {
                let broker = Broker::fill(&plan.broker, filling)?;
                let topic = plan.message.topic.fill(filling)?.into_owned();
                let payload = plan.message.payload.fill(filling)?.into_owned();
                Self::Publish { plan, broker, topic, payload }
            }
            Step::WsConnect(plan) => {
                let handshake = Handshake::fill(plan, filling)?;
                Self::WsConnect { node: index, handshake, place: plan.url.place() }
            }
            Step::WsSend { connection, payload } => {
                let message = match payload {
                    Payload::Text(text) => {
                        websocket::Message::Text(text.fill(filling)?.into_owned())
                    }
                    Payload::Binary(hex) => {
                        websocket::Message::Binary(hex.fill(filling)?.into_owned())
                    }
                };
                Self::WsSend { connection: *connection, message }
            }
            Step::WsClose { connection, code, reason } => Self::WsClose {
                connection: *connection,
                code: *code,
                reason: reason.fill(filling)?.into_owned(),
            },
            &Step::EmulatorState { emulator, down, delay } => {
                Self::EmulatorState { emulator, down, delay }
            }
            Step::ImpairmentChange { relay, profile } => {
                Self::RelayChange { relay: *relay, profile }
            }
            _ => {
                Self::Wait(Wait::fill(index, node, filling)?.expect("all other errands are waits"))
            }
        })
    }

    /// Whether later waits look only at what arrives after it began.
    pub(in crate::experiment) fn is_action(&self) -> bool {
        !matches!(
            self,
            Self::Delay(_)
                | Self::WsClose { .. }
                | Self::Wait(_)
                | Self::EmulatorState { .. }
                | Self::RelayChange { .. }
        )
    }

    /// `since` is the branch's last action, which may be this attempt.
    pub(in crate::experiment) async fn attempt(
        &mut self,
        stage: &Stage,
        since: Since,
    ) -> Result<Done<'p>> {
        match self {
            Self::Delay(span) => {
                stage.host().sleep(*span).await;
                Ok(Done::new(message::waited(span.as_millis())))
            }
            Self::Http(request, place) => ask(stage, request).await.map_err(|it| place.blame(it)),
            Self::Tcp(message) => Box::pin(message.send(stage, since.last_send)).await,
            Self::Datagram(datagram) => datagram.send(stage, since.last_send).await,
            Self::Publish { plan, broker, topic, payload } => {
                let (qos, retain) = (plan.message.qos, plan.message.retain);
                let message = mqtt::Message { topic, payload: payload.as_bytes(), qos, retain };
                let published = Box::pin(mqtt::publish(&stage.context, broker, message)).await;
                published.map_err(|problem| plan.broker.address.place().blame(problem))?;
                let (size, topic) = (payload.len(), excerpt(stage.secrets(), topic));
                Ok(Done::new(Message::plain(format!("{size} B → {topic} on {}", broker.address))))
            }
            Self::WsConnect { node, handshake, place } => {
                Box::pin(connect(stage, *node, handshake)).await.map_err(|it| place.blame(it))
            }
            Self::WsSend { connection, message } => {
                stage.websocket(*connection)?.connection.send(message).await?;
                Ok(Done::new(message::ws_sent(message.bytes().len())))
            }
            Self::WsClose { connection, code, reason } => {
                let closed = stage.websocket(*connection)?.connection.close(*code, reason).await;
                Ok(Done::new(message::ws_closed(closed.by.to_string(), closed.code)))
            }
            Self::Wait(wait) => wait.attempt(stage, since).await,
            Self::RelayChange { relay, profile } => {
                // What was sent before the change is to meet the profile before it.
                stage.host().sleep_until(since.last_send.time + ON_THE_WAY).await;
                stage.sequence.give_turns().await;
                let relay = &stage.sources.relays[relay];
                relay.set_profile(profile.clone()).map_err(|cause| relays::died(relay, &cause))?;
                Ok(Done::new(message::impaired(profile.label(relay.transport()))))
            }
            Self::EmulatorState { emulator, down, delay } => {
                let (plan, emulator) = &stage.sources.emulators[emulator];
                emulator.hold_down(*down);
                emulator.set_extra_delay(*delay);
                let say =
                    if down.is_some() { message::emulator_down } else { message::emulator_up };
                Ok(Done::new(say(plan.name.as_str())))
            }
        }
    }
}

async fn ask(stage: &Stage, request: &Request) -> Result<Done<'static>> {
    let response = stage.vigil.keep(stage.host(), std::pin::pin!(stage.http.send(request))).await?;
    let mut detail = format!("HTTP {} · {} ms", response.status, response.latency.as_millis());
    if let Some(problem) = &response.unanswered {
        detail.extend([" · ", &problem.message]);
    }
    let done = Done::new(Message::plain(detail));
    Ok(Done { latency: Some(response.latency), response: Some(Rc::new(response)), ..done })
}

async fn connect(stage: &Stage, node: NodeIndex, handshake: &Handshake) -> Result<Done<'static>> {
    let connection = &stage.websockets.connect(stage, node, handshake).await?.connection;
    let (url, latency) = (connection.url().as_str(), connection.latency());
    let message = match connection.protocol() {
        Some(protocol) => message::ws_connected_as(url, latency.as_millis(), protocol),
        None => message::ws_connected(url, latency.as_millis()),
    };
    Ok(Done { latency: Some(latency), ..Done::new(message) })
}
