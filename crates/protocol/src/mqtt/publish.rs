//! One message, on a connection of its own.

use std::num::NonZeroU16;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_record::experiment::Direction;

use super::codec::{ConnectAck, ConnectAckReason, FIRST_FAILURE, Packet, Publish, QoS, pubrel};
use super::connection::{Connection, until};
use super::{Broker, Message, TIME_LIMIT};
use crate::Context;

/// How long a broker that has all our bytes is given to close the connection.
const CLOSING_TIME: Time = Time::from_secs(1);
const PACKET_ID: NonZeroU16 = NonZeroU16::MIN;

/// Connects, publishes, finishes the exchange that the QoS asks for and disconnects, within 15 s.
pub async fn publish(
    context: &Context,
    broker: &Broker,
    message: Message<'_>,
) -> Result<(), Diagnostic> {
    let (host, deadline) = (&context.host, context.host.now() + TIME_LIMIT);
    let (mut connection, offer) = Connection::open(context, broker, deadline).await?;
    let publish = message.to_publish();
    if let Some(reason) = lack(&offer, &publish) {
        return Err(connection.refusal(reason, None));
    }
    let qos = publish.qos;
    let packet_id = (qos != QoS::AtMostOnce).then_some(PACKET_ID);
    connection.send(Packet::Publish(Box::new(Publish { packet_id, ..publish })))?;
    connection.capture(Direction::Tx, message);

    let exchange = async {
        if qos == QoS::AtMostOnce {
            connection.disconnect().await?;
            return wait_for_close(context, &mut connection).await;
        }
        wait_for_acknowledgement(&mut connection, qos).await?;
        // The broker has the message, whatever becomes of the connection.
        let _ = connection.disconnect().await;
        Ok(())
    };
    until(host, deadline, exchange).await.unwrap_or_else(|| Err(connection.silence()))
}

/// What `publish` needs that the broker has said it does not offer.
fn lack(offer: &ConnectAck, publish: &Publish) -> Option<ConnectAckReason> {
    let size = publish.topic.len() + publish.payload.len();
    if publish.qos > offer.max_qos {
        Some(ConnectAckReason::QosNotSupported)
    } else if publish.retain && !offer.retain_available {
        Some(ConnectAckReason::RetainNotSupported)
    } else if offer.max_packet_size.is_some_and(|most| size > most as usize) {
        Some(ConnectAckReason::PacketTooLarge)
    } else {
        None
    }
}

async fn wait_for_acknowledgement(connection: &mut Connection, qos: QoS) -> Result<(), Diagnostic> {
    let ack = match (qos, connection.next().await?) {
        (QoS::AtLeastOnce, Packet::PublishAck(ack))
        | (QoS::ExactlyOnce, Packet::PublishReceived(ack))
            if ack.packet_id == PACKET_ID =>
        {
            ack
        }
        (_, other) => return Err(connection.unexpected(&other)),
    };
    if ack.reason_code as u8 >= FIRST_FAILURE {
        return Err(connection.refusal(ack.reason_code, ack.reason_string.as_deref()));
    }
    if qos == QoS::AtLeastOnce {
        return Ok(());
    }
    connection.send(pubrel(PACKET_ID))?;
    match connection.next().await? {
        Packet::PublishComplete(ack) if ack.packet_id == PACKET_ID => Ok(()),
        other => Err(connection.unexpected(&other)),
    }
}

/// QoS 0 has no acknowledgement, but a broker that closes has read the message. Without this wait,
/// the next step or the end of the run could overtake it.
async fn wait_for_close(context: &Context, connection: &mut Connection) -> Result<(), Diagnostic> {
    loop {
        match context.host.timeout(CLOSING_TIME, connection.next()).await {
            Some(Err(problem)) if problem.code == "transport.reset" => return Ok(()),
            Some(Err(problem)) => return Err(problem),
            Some(Ok(packet)) => return Err(connection.unexpected(&packet)),
            None if connection.is_undelivered() => {}
            None => return Ok(()),
        }
    }
}
