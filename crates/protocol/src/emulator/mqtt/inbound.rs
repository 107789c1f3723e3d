//! The packets that a client sends.

use bytes::BytesMut;
use wiretrial_base::Time;
use wiretrial_format::experiment::plan::MqttVersion;
use wiretrial_host::{Host, TcpStream};

use crate::mqtt::codec::{Codec, DecodeError, DisconnectReasonCode, Packet};

pub(super) const LARGEST_PACKET: u32 = 256 << 10;
/// How long a client may pause inside a packet, whatever its keep-alive.
const LONGEST_PAUSE: Time = Time::from_secs(30);
/// After a read of this size, the other connections have their turn.
const LONG_READ: usize = 64 << 10;

/// Why a connection ends.
pub(super) enum End {
    /// With a DISCONNECT.
    Left(DisconnectReasonCode),
    Gone,
    Silent,
    Down,
    Unreadable(DecodeError),
    /// It broke this rule.
    Violation(&'static str),
}

pub(super) struct Inbound {
    pub version: MqttVersion,
    codec: Codec,
    input: BytesMut,
    is_inside_packet: bool,
    has_had_long_turn: bool,
}

impl Inbound {
    pub(super) fn new() -> Self {
        Self {
            version: MqttVersion::V4,
            codec: Codec::new(MqttVersion::V4, LARGEST_PACKET),
            input: BytesMut::new(),
            is_inside_packet: false,
            has_had_long_turn: false,
        }
    }

    /// Also learns the client's version from it.
    pub(super) async fn first(&mut self, host: &Host, stream: &TcpStream) -> Result<Packet, End> {
        self.version = loop {
            match Codec::version_of(&mut self.input).map_err(End::Unreadable)? {
                Some(version) => break version,
                None => self.read(host, stream, Time::NEVER).await?,
            }
        };
        self.codec = Codec::new(self.version, LARGEST_PACKET);
        loop {
            match self.take()? {
                Some(packet) => return Ok(packet),
                None => self.read(host, stream, Time::NEVER).await?,
            }
        }
    }

    /// The next packet, if all of it has been read.
    #[inline]
    pub(super) fn take(&mut self) -> Result<Option<Packet>, End> {
        let packet = self.codec.decode(&mut self.input).map_err(End::Unreadable)?;
        if packet.is_some() {
            self.is_inside_packet = !self.input.is_empty();
        }
        Ok(packet)
    }

    /// Waits up to `patience` for more bytes.
    pub(super) async fn read(
        &mut self,
        host: &Host,
        stream: &TcpStream,
        mut patience: Time,
    ) -> Result<(), End> {
        if self.is_inside_packet {
            patience = patience.min(LONGEST_PAUSE);
        } else {
            // An idle client holds no buffer.
            self.input = BytesMut::new();
        }
        if self.has_had_long_turn {
            tokio::task::yield_now().await;
        }
        let read = stream.read_with(|bytes| {
            self.input.extend_from_slice(bytes);
            bytes.len()
        });
        let length = host.timeout(patience, read).await.ok_or(End::Silent)?.unwrap_or(0);
        (self.is_inside_packet, self.has_had_long_turn) = (true, length >= LONG_READ);
        if length == 0 { Err(End::Gone) } else { Ok(()) }
    }
}
