//! Packets and their bytes. Both versions are handled as packets of version 5, of which 3.1.1 has
//! a subset, so that the client and the broker are each written once.

mod v4;

use std::num::NonZeroU16;

use bytes::{Bytes, BytesMut};
pub(crate) use rmqtt_codec::error::{DecodeError, EncodeError};
pub(crate) use rmqtt_codec::types::Publish;
pub(crate) use rmqtt_codec::v5::*;
use rmqtt_codec::version::{ProtocolVersion, VersionCodec};
use rmqtt_codec::{v3, v5};
use tokio_util::codec::{Decoder, Encoder};
use wiretrial_format::experiment::plan::MqttVersion;

use super::Message;

/// For one connection.
pub(crate) enum Codec {
    V4(v3::Codec),
    V5(v5::Codec),
}

impl Codec {
    /// It refuses to read a packet of more than `largest` bytes after its header.
    pub(crate) fn new(version: MqttVersion, largest: u32) -> Self {
        match version {
            MqttVersion::V4 => Self::V4(v3::Codec::new(largest)),
            MqttVersion::V5 => Self::V5(v5::Codec::new(largest, 0)),
        }
    }

    /// The version that a client asks for, once enough of its first packet is in `input`.
    pub(crate) fn version_of(input: &mut BytesMut) -> Result<Option<MqttVersion>, DecodeError> {
        Ok(VersionCodec.decode(input)?.map(|version| match version {
            ProtocolVersion::MQTT3 => MqttVersion::V4,
            ProtocolVersion::MQTT5 => MqttVersion::V5,
        }))
    }

    /// Takes the next packet from `input`, if all of it is there.
    #[inline]
    pub(crate) fn decode(&mut self, input: &mut BytesMut) -> Result<Option<Packet>, DecodeError> {
        Ok(match self {
            Self::V4(codec) => codec.decode(input)?.map(|(packet, _)| v4::upgrade(packet)),
            Self::V5(codec) => codec.decode(input)?.map(|(packet, _)| packet),
        })
    }

    /// Appends all of `packet` or nothing. What 3.1.1 cannot say is left out.
    pub(crate) fn encode(&mut self, packet: Packet, out: &mut BytesMut) -> Result<(), EncodeError> {
        let start = out.len();
        let outcome = match self {
            Self::V4(codec) => v4::downgrade(packet).map_or(Ok(()), |it| codec.encode(it, out)),
            Self::V5(codec) => codec.encode(packet, out),
        };
        outcome.inspect_err(|_| out.truncate(start))
    }
}

/// Anything above 2 is 2.
pub(crate) fn qos(level: u8) -> QoS {
    QoS::try_from(level).unwrap_or(QoS::ExactlyOnce)
}

impl<'a> Message<'a> {
    pub(crate) fn of(publish: &'a Publish) -> Self {
        let Publish { topic, payload, qos, retain, .. } = publish;
        Self { topic, payload, qos: qos.value(), retain: *retain }
    }

    /// A copy, without a packet id.
    pub(crate) fn to_publish(self) -> Publish {
        Publish {
            dup: false,
            retain: self.retain,
            qos: qos(self.qos),
            topic: self.topic.into(),
            packet_id: None,
            payload: Bytes::copy_from_slice(self.payload),
            properties: None,
        }
    }
}

pub(crate) fn puback(packet_id: NonZeroU16) -> Packet {
    Packet::PublishAck(PublishAck { packet_id, ..PublishAck::default() })
}

pub(crate) fn pubrec(packet_id: NonZeroU16) -> Packet {
    Packet::PublishReceived(PublishAck { packet_id, ..PublishAck::default() })
}

pub(crate) fn pubrel(packet_id: NonZeroU16) -> Packet {
    Packet::PublishRelease(PublishAck2 { packet_id, ..PublishAck2::default() })
}

pub(crate) fn pubcomp(packet_id: NonZeroU16) -> Packet {
    Packet::PublishComplete(PublishAck2 { packet_id, ..PublishAck2::default() })
}

pub(crate) fn suback(packet_id: NonZeroU16, status: Vec<SubscribeAckReason>) -> Packet {
    let (properties, reason_string) = Default::default();
    Packet::SubscribeAck(SubscribeAck { packet_id, status, properties, reason_string })
}

pub(crate) fn unsuback(packet_id: NonZeroU16, status: Vec<UnsubscribeAckReason>) -> Packet {
    let (properties, reason_string) = Default::default();
    Packet::UnsubscribeAck(UnsubscribeAck { packet_id, status, properties, reason_string })
}

pub(crate) fn granted(qos: QoS) -> SubscribeAckReason {
    match qos {
        QoS::AtMostOnce => SubscribeAckReason::GrantedQos0,
        QoS::AtLeastOnce => SubscribeAckReason::GrantedQos1,
        QoS::ExactlyOnce => SubscribeAckReason::GrantedQos2,
    }
}

/// Reason codes from this one on are failures.
pub(crate) const FIRST_FAILURE: u8 = 0x80;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        /// Small bytes, since those are the lengths and property ids that lead deep into a packet.
        #[test]
        fn a_whole_packet_of_any_bytes_is_taken_or_refused(
            first: u8,
            start in prop::sample::select(vec![&b""[..], b"\0\x04MQTT\x04", b"\0\x04MQTT\x05"]),
            rest in prop::collection::vec(prop_oneof![0..4u8, 0..43u8, any::<u8>()], 0..24),
        ) {
            let first = if start.is_empty() { first } else { 0x10 };
            let packet = [&[first, (start.len() + rest.len()) as u8], start, &rest].concat();
            for version in [MqttVersion::V4, MqttVersion::V5] {
                let decoded = Codec::new(version, 1024).decode(&mut packet[..].into());
                prop_assert!(!matches!(decoded, Ok(None)));
            }
        }
    }
}
