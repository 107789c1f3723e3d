//! Packets put together byte by byte from the standards, and a connection that carries them.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_host::{Host, TcpStream};
use wiretrial_protocol::{Context, transport};

use crate::rig::{destination, ms};

pub(super) const ACCEPTED: &[u8] = &[0x20, 2, 0, 0];
pub(super) const PINGREQ: &[u8] = &[0xc0, 0];
pub(super) const PINGRESP: &[u8] = &[0xd0, 0];
pub(super) const DISCONNECT: &[u8] = &[0xe0, 0];

pub(super) fn packet(first: u8, parts: &[&[u8]]) -> Vec<u8> {
    let (body, mut packet) = (parts.concat(), vec![first]);
    let mut length = body.len();
    while length >= 128 {
        packet.push(length as u8 | 128);
        length /= 128;
    }
    packet.push(length as u8);
    [packet, body].concat()
}

pub(super) fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

/// Of 3.1.1. `fields` are the client id and those that `flags` announce.
pub(super) fn connect(flags: u8, keep_alive: u8, fields: &[&str]) -> Vec<u8> {
    let fields: Vec<_> = fields.iter().flat_map(|field| text(field)).collect();
    packet(0x10, &[&text("MQTT"), &[4, flags, 0, keep_alive], &fields])
}

/// Of 3.1.1. `flags` are DUP, QoS and RETAIN; `id` is left out at QoS 0.
pub(super) fn publish(flags: u8, id: u8, topic: &str, payload: &str) -> Vec<u8> {
    let id = if flags & 6 == 0 { &[][..] } else { &[0, id] };
    packet(0x30 | flags, &[&text(topic), id, payload.as_bytes()])
}

pub(super) struct Wire {
    host: Host,
    pub stream: TcpStream,
}

impl Wire {
    pub(super) fn new(context: &Context, stream: TcpStream) -> Self {
        Self { host: context.host.clone(), stream }
    }

    /// Connects to the broker on `b`, and sends `bytes`.
    pub(super) async fn open(context: &Context, bytes: &[u8]) -> Self {
        let stream = transport::connect(&context.host, &destination("b", 1883)).await.unwrap();
        let mut wire = Self::new(context, stream);
        wire.send(bytes).await;
        wire
    }

    pub(super) async fn accepted(context: &Context, connect: &[u8]) -> Self {
        let mut wire = Self::open(context, connect).await;
        wire.expect(&[ACCEPTED]).await;
        wire
    }

    /// A client of 3.1.1 without an id or a keep-alive.
    pub(super) async fn client(context: &Context) -> Self {
        Self::accepted(context, &connect(2, 0, &[""])).await
    }

    pub(super) async fn subscriber(context: &Context, filter: &str, qos: u8) -> Self {
        let mut wire = Self::client(context).await;
        assert_eq!(wire.subscribe(filter, qos).await, qos);
        wire
    }

    /// Gives the return code.
    pub(super) async fn subscribe(&mut self, filter: &str, qos: u8) -> u8 {
        self.send(&packet(0x82, &[&[0, 1], &text(filter), &[qos]])).await;
        match self.next().await.as_deref() {
            Some(&[0x90, 3, 0, 1, code]) => code,
            other => panic!("not a SUBACK: {other:?}"),
        }
    }

    pub(super) async fn send(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).await.unwrap();
    }

    /// The next packet, or `None` at the end of the connection.
    pub(super) async fn next(&mut self) -> Option<Vec<u8>> {
        let first = self.stream.read_u8().await.ok()?;
        let mut length = 0;
        for shift in [0, 7, 14, 21] {
            let byte = self.stream.read_u8().await.ok()?;
            length |= usize::from(byte & 127) << shift;
            if byte < 128 {
                break;
            }
        }
        let mut body = vec![0; length];
        self.stream.read_exact(&mut body).await.ok()?;
        Some(packet(first, &[&body]))
    }

    pub(super) async fn expect(&mut self, packets: &[&[u8]]) {
        for &packet in packets {
            assert_eq!(self.next().await.as_deref(), Some(packet));
        }
    }

    /// The packets that come until the connection ends or has been quiet for half a second.
    pub(super) async fn rest(&mut self) -> Vec<Vec<u8>> {
        let (host, mut packets) = (self.host.clone(), Vec::new());
        while let Some(Some(packet)) = host.timeout(ms(500), self.next()).await {
            packets.push(packet);
        }
        packets
    }
}
