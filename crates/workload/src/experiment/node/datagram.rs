//! The `udp` and `osc` nodes.

use std::net::SocketAddr;

use wiretrial_base::Place;
use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{Destination, NodeIndex, OscSend, UdpSend, Until};
use wiretrial_host::UdpSocket;
use wiretrial_protocol::transport::codes::transport_target_invalid;
use wiretrial_protocol::{osc, transport};
use wiretrial_record::experiment::{Direction, Message};

use super::Done;
use super::expectation::Expectation;
use super::goal::Goal;
use crate::experiment::Result;
use crate::experiment::inbox::Moment;
use crate::experiment::message::Pattern;
use crate::experiment::stage::{Stage, capture_datagram};

pub(in crate::experiment) struct Datagram<'p> {
    node: NodeIndex,
    targets: Vec<Destination>,
    /// Of the targets.
    place: &'p Place,
    bytes: Vec<u8>,
    reply: Option<Reply<'p>>,
}

struct Reply<'p> {
    pattern: Pattern<'p>,
    until: &'p Until,
    each: bool,
}

impl<'p> Datagram<'p> {
    pub(super) fn of_text(
        node: NodeIndex,
        plan: &'p UdpSend,
        filling: &mut Filling,
    ) -> Result<Self> {
        let targets = plan.targets.fill(filling)?.into_owned();
        let bytes = plan.text.fill(filling)?.into_owned().into_bytes();
        let reply = plan.reply.as_ref().map(|it| -> Result<_> {
            let pattern = Pattern::Payload(it.wait.pattern.fill(filling)?);
            Ok(Reply { pattern, until: &it.wait.until, each: it.each })
        });
        Ok(Self { node, targets, place: plan.targets.place(), bytes, reply: reply.transpose()? })
    }

    pub(super) fn of_osc(
        node: NodeIndex,
        plan: &'p OscSend,
        filling: &mut Filling,
    ) -> Result<Self> {
        let targets = plan.targets.fill(filling)?.into_owned();
        let bytes = osc::encode(&osc::Message::fill(&plan.message, filling)?);
        let reply = plan.reply.as_ref().map(|it| -> Result<_> {
            let pattern = Pattern::Osc(it.wait.pattern.fill(filling)?);
            Ok(Reply { pattern, until: &it.wait.until, each: it.each })
        });
        Ok(Self { node, targets, place: plan.targets.place(), bytes, reply: reply.transpose()? })
    }

    pub(super) async fn send(&self, stage: &Stage, began: Moment) -> Result<Done<'p>> {
        // Nothing is sent unless every name resolves.
        let addresses = self.resolve(stage).await.map_err(|it| self.place.blame(it))?;
        let start = stage.host().now();
        self.send_to_all(stage, &addresses).await.map_err(|it| self.place.blame(it))?;
        let Some(Reply { pattern, until, each }) = &self.reply else {
            let targets = Vec::from_iter(self.targets.iter().map(Destination::to_string));
            let detail = format!("{} B → {}", self.bytes.len(), targets.join(", "));
            return Ok(Done::new(Message::plain(detail)));
        };
        let goal = if *each { Goal::each(&self.targets, &addresses) } else { Goal::of(until) };
        let inbox = &stage.sources.inboxes[&self.node];
        Expectation::new(until, goal).reply(stage, inbox, pattern, began, start).await
    }

    async fn resolve(&self, stage: &Stage) -> Result<Vec<SocketAddr>> {
        let listening = stage.sources.reply_sockets.get(&self.node);
        let mut addresses = Vec::with_capacity(self.targets.len());
        for target in &self.targets {
            let found = match target.socket_address() {
                Some(address) => vec![address],
                None => Box::pin(transport::resolve_all(stage.host(), target)).await?,
            };
            addresses.push(match listening {
                Some((own, _)) => within_reach(*own, &found).ok_or_else(|| {
                    transport_target_invalid(target).with_detail(format!("`reply.bind` is {own}"))
                })?,
                None => found[0],
            });
        }
        Ok(addresses)
    }

    async fn send_to_all(&self, stage: &Stage, addresses: &[SocketAddr]) -> Result<()> {
        let listening = stage.sources.reply_sockets.get(&self.node);
        for (target, &address) in self.targets.iter().zip(addresses) {
            let failure = |error| transport::problem(&error, target);
            let socket: &UdpSocket = match listening {
                Some((_, socket)) => socket,
                None => stage.sender_to(address).map_err(failure)?,
            };
            socket.send_to(&self.bytes, address).await.map_err(failure)?;
            capture_datagram(&stage.context, Direction::Tx, socket, address, &self.bytes);
        }
        Ok(())
    }
}

/// The first of `addresses` that a socket on `own` can send to.
fn within_reach(own: SocketAddr, addresses: &[SocketAddr]) -> Option<SocketAddr> {
    let of_its_version = addresses.iter().find(|address| address.is_ipv4() == own.is_ipv4());
    let has_both_versions = own.is_ipv6() && own.ip().is_unspecified();
    of_its_version.or(addresses.first().filter(|_| has_both_versions)).copied()
}
