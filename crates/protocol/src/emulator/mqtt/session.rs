//! One client, from its CONNECT to the end of its connection.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_host::{Signal, TcpStream};

use super::Broker;
use super::inbound::{End, Inbound, LARGEST_PACKET};
use super::outbox::Outbox;
use super::router::{MOST_SUBSCRIPTIONS, Member};
use super::rules::Sender;
use crate::emulator::codes;
use crate::emulator::connections::is_turned_away;
use crate::emulator::link::LINGER;
use crate::emulator::note::Note;
use crate::mqtt::codec::*;
use crate::mqtt::codes::mqtt_refused_credentials;
use crate::mqtt::receipts::Receipts;

/// For the whole CONNECT to arrive.
const GREETING_TIME: Time = Time::from_secs(10);
/// How long a client may leave its answers unread once they have piled up.
const CLOGGED_TIME: Time = Time::from_secs(30);

pub(super) async fn serve(broker: Rc<Broker>, stream: TcpStream, from: SocketAddr) {
    let (host, mut inbound) = (broker.core.host(), Inbound::new());
    let first = host.timeout(GREETING_TIME, inbound.first(host, &stream)).await;
    let outbox = Rc::new(Outbox::new(host.clone(), stream, inbound.version));
    let admitted = first.unwrap_or(Err(End::Silent)).map_err(|end| {
        report(&broker, from, &end);
        refusal_of(&end)
    });
    match admitted.and_then(|packet| admit(&broker, packet, from)) {
        Ok(connect) => Session::begin(&broker, &outbox, from, *connect).run(inbound).await,
        Err(None) => {}
        Err(Some(reason_code)) => {
            outbox
                .send(Packet::ConnectAck(ConnectAck { reason_code, ..Default::default() }.into()));
            outbox.close();
        }
    }
    // Closing with bytes unread would reset the connection, which can destroy the last answer.
    if outbox.stream.finish().is_ok() {
        let drain = async { while outbox.stream.discard(u64::MAX).await.is_ok_and(|it| it > 0) {} };
        host.timeout(LINGER, drain).await;
    }
}

/// The CONNECT of a client that may come in, or else what it is told, if anything.
fn admit(
    broker: &Broker,
    first: Packet,
    from: SocketAddr,
) -> Result<Box<Connect>, Option<ConnectAckReason>> {
    let Packet::Connect(connect) = first else { return Err(None) };
    let knows = |(username, password): &(String, String)| {
        connect.username.as_deref() == Some(username)
            && connect.password.as_deref().unwrap_or_default() == password.as_bytes()
    };
    let invalid = codes::emulator_request_invalid;
    let (reason, error) = if is_turned_away(&broker.core, from) {
        return Err(Some(ConnectAckReason::ServerUnavailable));
    } else if connect.auth_method.is_some() {
        (ConnectAckReason::BadAuthenticationMethod, invalid("it asks for extended authentication"))
    } else if !broker.service.login.as_ref().is_none_or(knows) {
        (ConnectAckReason::BadUserNameOrPassword, mqtt_refused_credentials(broker.core.address))
    } else if connect.last_will.as_ref().is_some_and(|will| !is_topic(&will.topic)) {
        (ConnectAckReason::TopicNameInvalid, invalid("the topic of its will is no topic name"))
    } else {
        return Ok(connect);
    };
    count_failure(broker, from, "CONNECT", error);
    Err(Some(reason))
}

/// What a client is told whose CONNECT cannot be read.
fn refusal_of(end: &End) -> Option<ConnectAckReason> {
    match end {
        End::Unreadable(DecodeError::InvalidProtocol | DecodeError::UnsupportedProtocolLevel) => {
            Some(ConnectAckReason::UnsupportedProtocolVersion)
        }
        End::Unreadable(DecodeError::InvalidClientId) => {
            Some(ConnectAckReason::ClientIdentifierNotValid)
        }
        _ => None,
    }
}

/// Counts an end that is a fault of the client's, and gives the reason code for any.
fn report(broker: &Broker, from: SocketAddr, end: &End) -> DisconnectReasonCode {
    use DisconnectReasonCode::*;
    let (reason, error) = match end {
        End::Left(NormalDisconnection) => return NormalDisconnection,
        End::Left(_) | End::Gone => return DisconnectWithWillMessage,
        End::Silent => return KeepAliveTimeout,
        End::Down => return ServerShuttingDown,
        End::Unreadable(DecodeError::MaxSizeExceeded { .. }) => {
            let limit = format!("{} KiB", LARGEST_PACKET >> 10);
            (PacketTooLarge, codes::emulator_request_too_large(limit))
        }
        End::Unreadable(error) => (MalformedPacket, codes::emulator_request_invalid(error)),
        End::Violation(rule) => (ProtocolError, codes::emulator_request_invalid(rule)),
    };
    count_failure(broker, from, "packet", error);
    reason
}

fn count_failure(broker: &Broker, from: SocketAddr, request: &str, error: Diagnostic) {
    broker.core.count_unreadable();
    broker.core.tell(from, || Note {
        request: request.into(),
        error: Some(error),
        ..Note::default()
    });
}

fn is_topic(name: &str) -> bool {
    !name.is_empty() && memchr::memchr3(b'+', b'#', 0, name.as_bytes()).is_none()
}

struct Session<'a> {
    broker: &'a Rc<Broker>,
    outbox: &'a Rc<Outbox>,
    sender: Sender,
    dismissal: Signal,
    /// How long it may be silent.
    patience: Time,
    receipts: Receipts,
    /// What the last packet has filled, and the next must wait for.
    crowded: Vec<Rc<Outbox>>,
}

impl<'a> Session<'a> {
    fn begin(
        broker: &'a Rc<Broker>,
        outbox: &'a Rc<Outbox>,
        from: SocketAddr,
        connect: Connect,
    ) -> Self {
        let former = broker.router.borrow().holder_of(&connect.client_id);
        if let Some(former) = former {
            broker.dismiss(former, DisconnectReasonCode::SessionTakenOver);
        }
        let mut router = broker.router.borrow_mut();
        let assigned_id = connect.client_id.is_empty().then(|| router.spare_client_id());
        outbox.observe_limits(&connect);
        outbox.send(Packet::ConnectAck(Box::new(ConnectAck {
            assigned_client_id: assigned_id.as_deref().map(Into::into),
            session_expiry_interval_secs: (connect.session_expiry_interval_secs > 0).then_some(0),
            max_packet_size: Some(LARGEST_PACKET),
            subscription_identifiers_available: false,
            shared_subscription_available: false,
            ..ConnectAck::default()
        })));
        let client_id = assigned_id.unwrap_or_else(|| (*connect.client_id).into());
        let dismissal = Signal::default();
        let number = router.add(Member {
            client_id: client_id.clone(),
            outbox: outbox.clone(),
            will: connect.last_will.map(will_as_publish),
            dismissal: dismissal.clone(),
            filters: BTreeSet::new(),
        });
        Self {
            broker,
            outbox,
            sender: Sender { number, client_id, from },
            dismissal,
            // One and a half times the keep-alive (MQTT 3.1.1, 3.1.2.10).
            patience: match connect.keep_alive {
                0 => Time::NEVER,
                seconds => Time::from_millis(1500).times(seconds.into()),
            },
            receipts: Receipts::default(),
            crowded: Vec::new(),
        }
    }

    async fn run(mut self, inbound: Inbound) {
        let (outbox, dismissal) = (self.outbox, self.dismissal.clone());
        let end = tokio::select! {
            biased;
            () = dismissal.raised() => return,
            Err(end) = self.listen(inbound) => end,
            never = outbox.keep_writing() => match never {},
        };
        self.broker.dismiss(self.sender.number, report(self.broker, self.sender.from, &end));
    }

    async fn listen(&mut self, mut inbound: Inbound) -> Result<Infallible, End> {
        let host = self.broker.core.host();
        loop {
            while let Some(packet) = inbound.take()? {
                self.handle(packet)?;
                while let Some(outbox) = self.crowded.pop() {
                    outbox.relief().await;
                }
            }
            host.timeout(CLOGGED_TIME, self.outbox.unclogged()).await.ok_or(End::Silent)?;
            inbound.read(host, &self.outbox.stream, self.patience).await?;
        }
    }

    fn handle(&mut self, packet: Packet) -> Result<(), End> {
        match packet {
            Packet::Publish(publish) => self.take_message(&publish)?,
            Packet::PublishRelease(it) => self.outbox.send(self.receipts.release(it.packet_id)),
            Packet::PublishReceived(it) if (it.reason_code as u8) < FIRST_FAILURE => {
                self.outbox.send(pubrel(it.packet_id));
            }
            Packet::PublishAck(it) | Packet::PublishReceived(it) => {
                self.outbox.settle(it.packet_id)
            }
            Packet::PublishComplete(it) => self.outbox.settle(it.packet_id),
            Packet::Subscribe(subscribe) => self.subscribe(&subscribe),
            Packet::Unsubscribe(unsubscribe) => self.unsubscribe(&unsubscribe),
            Packet::PingRequest => self.outbox.send(Packet::PingResponse),
            Packet::Disconnect(it) => return Err(End::Left(it.reason_code)),
            _ => return Err(End::Violation("a connected client sends no packet of this type")),
        }
        Ok(())
    }

    fn take_message(&mut self, publish: &Publish) -> Result<(), End> {
        let is_for_receivers =
            |it: &PublishProperties| it.topic_alias.is_some() || !it.subscription_ids.is_empty();
        if publish.properties.as_ref().is_some_and(is_for_receivers) {
            return Err(End::Violation("it has a topic alias or a subscription identifier"));
        }
        if !is_topic(&publish.topic) {
            return Err(End::Violation("its topic is empty, or holds `+`, `#` or NUL"));
        }
        let (is_new, answer) = self.receipts.take(publish);
        if is_new {
            self.broker.take(publish, &self.sender, &mut self.crowded)?;
        }
        if let Some(answer) = answer {
            self.outbox.send(answer);
        }
        Ok(())
    }

    fn subscribe(&mut self, Subscribe { packet_id, id, topic_filters, .. }: &Subscribe) {
        let mut router = self.broker.router.borrow_mut();
        let (mut answers, mut replays) = (Vec::new(), Vec::new());
        for (filter, options) in topic_filters {
            let (answer, replay) = match id {
                Some(_) => (SubscribeAckReason::SubscriptionIdentifiersNotSupported, None),
                // One filter over and over would replay the retained messages as often.
                None if answers.len() >= MOST_SUBSCRIPTIONS => {
                    (SubscribeAckReason::QuotaExceeded, None)
                }
                None => router.subscribe(self.sender.number, filter, *options),
            };
            answers.push(answer);
            replays.extend(replay.map(|filter| (filter, options.qos)));
        }
        self.outbox.send(suback(*packet_id, answers));
        for (filter, qos) in replays {
            self.crowded.extend(self.broker.count(router.replay(self.outbox, &filter, qos)).pop());
        }
    }

    fn unsubscribe(&self, Unsubscribe { packet_id, topic_filters, .. }: &Unsubscribe) {
        let mut router = self.broker.router.borrow_mut();
        let answers = topic_filters.iter().map(|filter| {
            if router.unsubscribe(self.sender.number, filter) {
                UnsubscribeAckReason::Success
            } else {
                UnsubscribeAckReason::NoSubscriptionExisted
            }
        });
        self.outbox.send(unsuback(*packet_id, answers.collect()));
    }
}

impl Drop for Session<'_> {
    /// An outage cancels sessions. A broker that is down publishes no wills.
    fn drop(&mut self) {
        self.broker.router.borrow_mut().remove(self.sender.number);
    }
}

fn will_as_publish(will: LastWill) -> Publish {
    let properties = PublishProperties {
        correlation_data: will.correlation_data,
        message_expiry_interval: will.message_expiry_interval,
        content_type: will.content_type,
        user_properties: will.user_properties,
        is_utf8_payload: will.is_utf8_payload.unwrap_or(false),
        response_topic: will.response_topic,
        ..PublishProperties::default()
    };
    let LastWill { qos, retain, topic, message: payload, .. } = will;
    Publish {
        dup: false,
        retain,
        qos,
        topic,
        packet_id: None,
        payload,
        properties: Some(properties),
    }
}
