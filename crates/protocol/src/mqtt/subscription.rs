//! A connection that listens to one filter.

use std::convert::Infallible;
use std::num::NonZeroU16;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_host::{Signal, Task};
use wiretrial_record::experiment::Direction;

use super::codec::{self, FIRST_FAILURE, Packet, Subscribe, SubscriptionOptions};
use super::connection::{Connection, until};
use super::receipts::Receipts;
use super::{Broker, Message, TIME_LIMIT, codes};
use crate::Context;

/// For handing the DISCONNECT to a socket, which as a rule takes it at once.
const CLOSING_TIME: Time = Time::from_millis(100);
const PACKET_ID: NonZeroU16 = NonZeroU16::MIN;

/// Dropping it breaks the connection off.
pub struct Subscription {
    closing: Signal,
    task: Task<()>,
}

impl Subscription {
    /// Returns when the broker has granted it, which may take 15 s.
    ///
    /// `on_message` gets each message, with the number of its frame if it was captured. Retained
    /// messages that are replayed on subscribing are left out, and so are repeats of one of QoS 2.
    /// `on_break` is told why no more can come.
    pub async fn open(
        context: &Context,
        broker: &Broker,
        filter: &str,
        qos: u8,
        on_message: impl FnMut(Message, Option<u64>) + 'static,
        on_break: impl FnOnce(Diagnostic) + 'static,
    ) -> Result<Self, Diagnostic> {
        let (host, deadline) = (context.host.clone(), context.host.now() + TIME_LIMIT);
        let (connection, _) = Connection::open(context, broker, deadline).await?;
        let mut listener = Listener {
            connection,
            receipts: Receipts::default(),
            on_message: Box::new(on_message),
        };
        let subscribed = until(&host, deadline, listener.subscribe(broker, filter, qos)).await;
        subscribed.ok_or_else(|| listener.connection.silence())??;

        let closing = Signal::default();
        let signal = closing.clone();
        let task = context.host.spawn(async move {
            match signal.unless_raised(listener.listen()).await {
                Some(Err(problem)) => on_break(problem),
                None => drop(host.timeout(CLOSING_TIME, listener.connection.disconnect()).await),
            }
        });
        Ok(Self { closing, task })
    }

    /// Takes leave of the broker.
    pub async fn close(self) {
        self.closing.raise();
        self.task.await;
    }
}

type OnMessage = Box<dyn FnMut(Message, Option<u64>)>;

struct Listener {
    connection: Connection,
    receipts: Receipts,
    on_message: OnMessage,
}

impl Listener {
    async fn subscribe(
        &mut self,
        broker: &Broker,
        filter: &str,
        qos: u8,
    ) -> Result<(), Diagnostic> {
        let options = SubscriptionOptions { qos: codec::qos(qos), ..Default::default() };
        self.connection.send(Packet::Subscribe(Subscribe {
            packet_id: PACKET_ID,
            id: None,
            user_properties: Vec::new(),
            topic_filters: vec![(filter.into(), options)],
        }))?;
        let ack = match self.take_messages().await? {
            Packet::SubscribeAck(ack) if ack.packet_id == PACKET_ID && ack.status.len() == 1 => ack,
            other => return Err(self.connection.unexpected(&other)),
        };
        if ack.status[0] as u8 >= FIRST_FAILURE {
            let problem = codes::mqtt_subscribe_refused(&broker.address, filter);
            let (reason, number) = (ack.status[0], ack.status[0] as u8);
            return Err(problem.with_detail(match number {
                FIRST_FAILURE => "it gave no reason".to_owned(),
                _ => format!("its reason is {reason:?} ({number})"),
            }));
        }
        Ok(())
    }

    async fn listen(&mut self) -> Result<Infallible, Diagnostic> {
        let other = self.take_messages().await?;
        Err(self.connection.unexpected(&other))
    }

    /// Gives the first packet that is not part of a message's exchange.
    async fn take_messages(&mut self) -> Result<Packet, Diagnostic> {
        loop {
            let answer = match self.connection.next().await? {
                Packet::Publish(publish) => {
                    let (is_new, answer) = self.receipts.take(&publish);
                    // A broker sets this flag only on what it replays.
                    if is_new && !publish.retain {
                        let message = Message::of(&publish);
                        (self.on_message)(message, self.connection.capture(Direction::Rx, message));
                    }
                    answer
                }
                Packet::PublishRelease(release) => Some(self.receipts.release(release.packet_id)),
                other => return Ok(other),
            };
            answer.map_or(Ok(()), |answer| self.connection.send(answer))?;
        }
    }
}
