//! Between the packets of MQTT 3.1.1, whose protocol level is 4, and those of version 5.

use rmqtt_codec::v3::{self, ConnectAckReason as ReturnCode, Packet as Old, SubscribeReturnCode};

use super::*;

const RETURN_CODES: [(ReturnCode, ConnectAckReason); 6] = [
    (ReturnCode::ConnectionAccepted, ConnectAckReason::Success),
    (ReturnCode::UnacceptableProtocolVersion, ConnectAckReason::UnsupportedProtocolVersion),
    (ReturnCode::IdentifierRejected, ConnectAckReason::ClientIdentifierNotValid),
    (ReturnCode::ServiceUnavailable, ConnectAckReason::ServerUnavailable),
    (ReturnCode::BadUserNameOrPassword, ConnectAckReason::BadUserNameOrPassword),
    (ReturnCode::NotAuthorized, ConnectAckReason::NotAuthorized),
];

#[inline]
pub(super) fn upgrade(packet: Old) -> Packet {
    match packet {
        Old::Publish(publish) => Packet::Publish(publish),
        Old::Connect(connect) => Packet::Connect(Box::new(Connect {
            clean_start: connect.clean_session,
            keep_alive: connect.keep_alive,
            last_will: connect.last_will.map(upgrade_will),
            client_id: connect.client_id,
            username: connect.username,
            password: connect.password,
            ..Connect::default()
        })),
        Old::ConnectAck(v3::ConnectAck { return_code, .. }) => {
            let known = RETURN_CODES.iter().find(|(old, _)| *old == return_code);
            let reason_code = known.map_or(ConnectAckReason::UnspecifiedError, |&(_, new)| new);
            Packet::ConnectAck(Box::new(ConnectAck { reason_code, ..ConnectAck::default() }))
        }
        Old::PublishAck { packet_id } => puback(packet_id),
        Old::PublishReceived { packet_id } => pubrec(packet_id),
        Old::PublishRelease { packet_id } => pubrel(packet_id),
        Old::PublishComplete { packet_id } => pubcomp(packet_id),
        Old::Subscribe { packet_id, topic_filters } => {
            let options = |qos| SubscriptionOptions { qos, ..SubscriptionOptions::default() };
            let filters = topic_filters.into_iter().map(|(filter, qos)| (filter, options(qos)));
            let (topic_filters, user_properties) = (filters.collect(), Vec::new());
            Packet::Subscribe(Subscribe { packet_id, id: None, user_properties, topic_filters })
        }
        Old::SubscribeAck { packet_id, status } => {
            let reason = |code| match code {
                SubscribeReturnCode::Success(qos) => granted(qos),
                SubscribeReturnCode::Failure => SubscribeAckReason::UnspecifiedError,
            };
            suback(packet_id, status.into_iter().map(reason).collect())
        }
        Old::Unsubscribe { packet_id, topic_filters } => {
            let user_properties = Vec::new();
            Packet::Unsubscribe(Unsubscribe { packet_id, user_properties, topic_filters })
        }
        Old::UnsubscribeAck { packet_id } => unsuback(packet_id, Vec::new()),
        Old::PingRequest => Packet::PingRequest,
        Old::PingResponse => Packet::PingResponse,
        Old::Disconnect => Packet::Disconnect(Disconnect::default()),
    }
}

fn upgrade_will(v3::LastWill { qos, retain, topic, message }: v3::LastWill) -> LastWill {
    LastWill {
        qos,
        retain,
        topic,
        message,
        will_delay_interval_sec: None,
        correlation_data: None,
        message_expiry_interval: None,
        content_type: None,
        user_properties: Vec::new(),
        is_utf8_payload: None,
        response_topic: None,
    }
}

/// Covers what our client and our broker send.
pub(super) fn downgrade(packet: Packet) -> Option<Old> {
    Some(match packet {
        Packet::Publish(publish) => Old::Publish(publish),
        Packet::Connect(connect) => Old::Connect(Box::new(v3::Connect {
            clean_session: connect.clean_start,
            keep_alive: connect.keep_alive,
            client_id: connect.client_id,
            username: connect.username,
            password: connect.password,
            ..v3::Connect::default()
        })),
        Packet::ConnectAck(ack) => {
            let &(return_code, _) = RETURN_CODES.iter().find(|(_, new)| *new == ack.reason_code)?;
            Old::ConnectAck(v3::ConnectAck { return_code, session_present: ack.session_present })
        }
        Packet::PublishAck(ack) => Old::PublishAck { packet_id: ack.packet_id },
        Packet::PublishReceived(ack) => Old::PublishReceived { packet_id: ack.packet_id },
        Packet::PublishRelease(ack) => Old::PublishRelease { packet_id: ack.packet_id },
        Packet::PublishComplete(ack) => Old::PublishComplete { packet_id: ack.packet_id },
        Packet::Subscribe(Subscribe { packet_id, topic_filters, .. }) => {
            let filters = topic_filters.into_iter().map(|(filter, options)| (filter, options.qos));
            Old::Subscribe { packet_id, topic_filters: filters.collect() }
        }
        Packet::SubscribeAck(SubscribeAck { packet_id, status, .. }) => {
            let code = |reason| {
                QoS::try_from(reason as u8)
                    .map_or(SubscribeReturnCode::Failure, SubscribeReturnCode::Success)
            };
            Old::SubscribeAck { packet_id, status: status.into_iter().map(code).collect() }
        }
        Packet::UnsubscribeAck(ack) => Old::UnsubscribeAck { packet_id: ack.packet_id },
        Packet::PingRequest => Old::PingRequest,
        Packet::PingResponse => Old::PingResponse,
        // In 3.1.1 only a client says this, and it gives no reason.
        Packet::Disconnect(it) if it.reason_code == DisconnectReasonCode::NormalDisconnection => {
            Old::Disconnect
        }
        Packet::Disconnect(_) | Packet::Unsubscribe(_) | Packet::Auth(_) => return None,
    })
}
