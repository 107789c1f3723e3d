//! A client's connection: its opening, its packets, keep-alive in both directions, and its end.

use std::fmt::{Debug, Display};
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::task::{self, Poll, ready};

use bytes::{Buf, BytesMut};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::Destination;
use wiretrial_host::Host;
use wiretrial_record::experiment::{Direction, Protocol};

use super::codec::{Codec, Connect, ConnectAck, ConnectAckReason, Disconnect, Packet};
use super::{Broker, Message, codes};
use crate::inspector::Traffic;
use crate::transport::codes::{transport_failed, transport_reset, transport_timeout};
use crate::{Context, tls, transport};

const LARGEST_PACKET: u32 = 32 << 20;
const READ_SIZE: usize = 16 << 10;
/// With more than this unsent, reading waits, lest a broker that reads nothing pile up our answers.
const MOST_UNSENT: usize = 1 << 20;
const CONNACK: u8 = 0x20;
/// How a broker of 3.1.1 answers version 5, which the decoder of version 5 cannot read.
const OLD_BROKERS_REFUSAL: &[u8] = &[CONNACK, 2, 0, 1];

pub(super) struct Connection {
    context: Context,
    target: Destination,
    local: SocketAddr,
    stream: tls::Stream,
    codec: Codec,
    input: BytesMut,
    unsent: BytesMut,
    /// `None` if there is none.
    keep_alive: Option<Time>,
    last_sent: Time,
    last_heard: Time,
    /// When the ping left that nothing has been heard since.
    pinged: Option<Time>,
    has_left: bool,
}

impl Connection {
    /// Connects and logs in by `deadline`.
    pub(super) async fn open(
        context: &Context,
        broker: &Broker,
        deadline: Time,
    ) -> Result<(Self, Box<ConnectAck>), Diagnostic> {
        let (host, target) = (&context.host, &broker.address);
        let stream = until(host, deadline, tls::connect(host, target, broker.tls.as_ref(), &[]));
        let stream = stream.await.ok_or_else(|| transport_timeout(target))??;
        let mut connection = Self {
            context: context.clone(),
            target: target.clone(),
            local: stream.tcp().address().map_err(|error| transport::problem(&error, target))?,
            stream,
            codec: Codec::new(broker.version, LARGEST_PACKET),
            input: BytesMut::new(),
            unsent: BytesMut::new(),
            keep_alive: None,
            last_sent: host.now(),
            last_heard: host.now(),
            pinged: None,
            has_left: false,
        };
        let ack = until(host, deadline, connection.log_in(broker)).await;
        Ok((connection, ack.ok_or_else(|| codes::mqtt_no_answer(target))??))
    }

    async fn log_in(&mut self, broker: &Broker) -> Result<Box<ConnectAck>, Diagnostic> {
        let (username, password) = broker.login.clone().unzip();
        self.send(Packet::Connect(Box::new(Connect {
            clean_start: true,
            keep_alive: broker.keep_alive_s,
            client_id: self.client_id()?.into(),
            username: username.map(Into::into),
            password: password.filter(|password| !password.is_empty()).map(Into::into),
            ..Connect::default()
        })))?;
        // Another protocol's bytes would be taken for the length of a packet, and waited for.
        while self.input.len() < OLD_BROKERS_REFUSAL.len() {
            self.transfer().await?;
            if self.input[0] != CONNACK {
                return Err(self.violation("the first answer is not a CONNACK"));
            }
        }
        if self.input.starts_with(OLD_BROKERS_REFUSAL) {
            return Err(codes::mqtt_refused_protocol(&self.target));
        }
        let ack = match self.next().await? {
            Packet::ConnectAck(ack) => ack,
            other => return Err(self.unexpected(&other)),
        };
        if ack.reason_code != ConnectAckReason::Success {
            return Err(self.refusal(ack.reason_code, ack.reason_string.as_deref()));
        }
        let seconds = ack.server_keepalive_sec.unwrap_or(broker.keep_alive_s);
        self.keep_alive = (seconds > 0).then(|| Time::from_secs(seconds.into()));
        Ok(ack)
    }

    /// 23 letters and digits, which every broker must accept. Two clients with one id would throw
    /// each other out, so it is drawn; in virtual time, where it must repeat, the address and the
    /// time tell clients apart.
    fn client_id(&self) -> Result<String, Diagnostic> {
        let (host, mut unique) = (&self.context.host, [0; 7]);
        if host.is_simulated() {
            let digest = Sha256::digest(format!("{} {}", self.local, host.now().0));
            unique.copy_from_slice(&digest[..7]);
        } else {
            getrandom::fill(&mut unique)
                .map_err(|error| transport_failed(&self.target).with_detail(error))?;
        }
        Ok(format!("wiretrial{}", hex::encode(unique)))
    }

    /// It leaves while the next packet is waited for, or on closing.
    pub(super) fn send(&mut self, packet: Packet) -> Result<(), Diagnostic> {
        self.last_sent = self.context.host.now();
        self.codec.encode(packet, &mut self.unsent).map_err(|error| self.violation(error))
    }

    /// The next packet that is not about keeping the connection. If it is cancelled, none is lost.
    pub(super) async fn next(&mut self) -> Result<Packet, Diagnostic> {
        loop {
            match self.codec.decode(&mut self.input).map_err(|error| self.violation(error))? {
                Some(Packet::PingResponse) => {}
                Some(Packet::Disconnect(Disconnect { reason_code, reason_string, .. })) => {
                    return Err(self.refusal(reason_code, reason_string.as_deref()));
                }
                Some(packet) => return Ok(packet),
                None => self.transfer().await?,
            }
        }
    }

    /// Writes and pings until more has been read.
    async fn transfer(&mut self) -> Result<(), Diagnostic> {
        let host = self.context.host.clone();
        loop {
            // The broker must hear from us, and we from it: either silence calls for a ping.
            let since = self.pinged.unwrap_or(self.last_sent.min(self.last_heard));
            let due = self.keep_alive.map_or(Time::NEVER, |span| since + span);
            // Under a flood every read is ready before the timer.
            if self.pinged.is_none() && host.now() >= due {
                // Nothing may follow a DISCONNECT, but the wait for the broker has the same end.
                if !self.has_left {
                    self.send(Packet::PingRequest)?;
                }
                self.pinged = Some(host.now());
                continue;
            }
            match host.timeout(due - host.now(), poll_fn(|task| self.poll_transfer(task))).await {
                Some(Ok(0)) => {
                    return Err(transport_reset(&self.target).with_detail("the broker closed it"));
                }
                Some(Ok(_)) => {
                    (self.last_heard, self.pinged) = (host.now(), None);
                    return Ok(());
                }
                Some(Err(error)) => return Err(transport::problem(&error, &self.target)),
                None if self.pinged.is_some() => {
                    return Err(self
                        .silence()
                        .with_detail("it was silent for twice the keep-alive"));
                }
                None => {}
            }
        }
    }

    fn poll_transfer(&mut self, task: &mut task::Context) -> Poll<io::Result<usize>> {
        if self.poll_send(task)?.is_pending() && self.unsent.len() > MOST_UNSENT {
            return Poll::Pending;
        }
        self.input.reserve(READ_SIZE);
        pin!(self.stream.read_buf(&mut self.input)).poll(task)
    }

    fn poll_send(&mut self, task: &mut task::Context) -> Poll<io::Result<()>> {
        while !self.unsent.is_empty() {
            match ready!(Pin::new(&mut self.stream).poll_write(task, &self.unsent))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.unsent.advance(written),
            }
        }
        Pin::new(&mut self.stream).poll_flush(task)
    }

    /// Sends what is left, a DISCONNECT and the end of the stream.
    pub(super) async fn disconnect(&mut self) -> Result<(), Diagnostic> {
        self.has_left = true;
        self.send(Packet::Disconnect(Disconnect::default()))?;
        let sent = poll_fn(|task| self.poll_send(task)).await;
        sent.map_err(|error| transport::problem(&error, &self.target))?;
        // The broker may have closed its end already.
        let _ = self.stream.shutdown().await;
        Ok(())
    }

    /// Whether TCP is known to still owe the broker some of our bytes.
    pub(super) fn is_undelivered(&self) -> bool {
        self.stream.tcp().info().is_ok_and(|info| info.unacknowledged_bytes > 0)
    }

    pub(super) fn capture(&self, dir: Direction, message: Message) -> Option<u64> {
        self.context.capture(|| {
            let Message { topic, payload, qos, retain } = message;
            let publish = message.to_record(&self.target);
            let flag = if retain { " · retain" } else { "" };
            Traffic {
                proto: Protocol::Mqtt,
                dir,
                local: self.local.to_string(),
                remote: self.target.to_string(),
                bytes: payload.into(),
                summary: format!("PUBLISH {topic} · QoS {qos}{flag}"),
                detail: publish.text.clone(),
                publish: Some(publish),
                ..Traffic::default()
            }
        })
    }

    pub(super) fn silence(&self) -> Diagnostic {
        codes::mqtt_no_answer(&self.target)
    }

    pub(super) fn unexpected(&self, packet: &Packet) -> Diagnostic {
        self.violation(format!("a packet of type {} came out of turn", packet.packet_type() >> 4))
    }

    fn violation(&self, detail: impl Display) -> Diagnostic {
        codes::mqtt_protocol(&self.target).with_detail(detail)
    }

    /// For a reason code of any packet, as they share one numbering, and the broker's own words.
    pub(super) fn refusal(
        &self,
        reason: impl Into<u8> + Debug + Copy,
        words: Option<&str>,
    ) -> Diagnostic {
        use ConnectAckReason::*;
        let (target, number) = (&self.target, reason.into());
        let problem = match ConnectAckReason::try_from(number) {
            Ok(UnsupportedProtocolVersion) => codes::mqtt_refused_protocol(target),
            Ok(ClientIdentifierNotValid) => codes::mqtt_refused_client_id(target),
            Ok(ServerUnavailable | ServerBusy) => codes::mqtt_refused_unavailable(target),
            Ok(BadUserNameOrPassword) => codes::mqtt_refused_credentials(target),
            Ok(NotAuthorized) => codes::mqtt_refused_not_authorized(target),
            _ => codes::mqtt_refused(target, format!("{reason:?} ({number})")),
        };
        Diagnostic { detail: words.map(str::to_owned), ..problem }
    }
}

/// The outcome of `work`, or `None` if it is not done by `deadline`.
pub(super) fn until<T>(
    host: &Host,
    deadline: Time,
    work: impl Future<Output = T>,
) -> impl Future<Output = Option<T>> {
    host.in_time(deadline - host.now(), work)
}
