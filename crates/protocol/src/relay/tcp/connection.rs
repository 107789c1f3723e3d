//! One client's connection, from reaching the target to its end.

use std::cell::Cell;
use std::net::SocketAddr;
use std::rc::Rc;

use futures_util::future::join_all;
use wiretrial_base::{Probability, Time};
use wiretrial_format::experiment::plan::{Down, RelayProfile};
use wiretrial_host::{Break, Progress, Stop, TcpOptions, TcpStream, Toward};

use super::line::Line;
use super::memory::Claim;
use super::{Server, chunks_in};
use crate::relay::core::Core;
use crate::relay::passage::LONGEST_QUEUE;
use crate::relay::verdict::{Verdict, Way};
use crate::transport;

pub(super) struct Connection<'a> {
    pub core: &'a Core,
    pub client: SocketAddr,
    /// Set once it is to be silent for good, with its sockets left open.
    pub is_dead: Cell<bool>,
}

/// `number` counts the relay's connections, and keys this one's draws.
pub(super) async fn serve(server: Rc<Server>, client: TcpStream, from: SocketAddr, number: u64) {
    let core = &*server.core;
    let connection = Connection { core, client: from, is_dead: Cell::new(false) };
    while core.profile().down == Some(Down::Pause) {
        core.changed_since(core.phase()).await;
    }
    if core.profile().down == Some(Down::Blackhole) {
        return connection.swallow(&client, Way::ToTarget).await;
    }
    // Boxed, here and below, so that an idle connection has no room set aside for it.
    let Some(target) = Box::pin(reach_target(core)).await else { return };
    let carry = async |way: &wiretrial_host::Way| {
        let name = if way.toward() == Toward::Server { Way::ToTarget } else { Way::ToClient };
        let claim = server.memory.claim(&core.budget);
        let mut line = None;
        while connection.pass_clean(way, &claim).await? == Stop::Asked {
            let seed = core.seed.within(&[&number.to_string(), name.name()]);
            let line =
                line.get_or_insert_with(|| Box::new(Line::new(&connection, name, &claim, seed)));
            if Box::pin(line.pass(way)).await? == Stop::EndOfStream {
                break;
            }
        }
        Ok(())
    };
    let holding = || longest_delay(&core.profile()) + LONGEST_QUEUE;
    let outcome = core.host().join(&client, &target, carry, holding).await;
    if outcome.is_err() && connection.is_dead.get() {
        let ends = [(&client, Way::ToTarget), (&target, Way::ToClient)];
        Box::pin(join_all(ends.map(|(stream, way)| connection.swallow(stream, way)))).await;
    }
    if core.tasks.len() <= 1 {
        server.memory.shrink();
    }
}

async fn reach_target(core: &Core) -> Option<TcpStream> {
    let phase = core.phase();
    let options = TcpOptions { abort_on_drop: true, ..TcpOptions::default() };
    let outcome =
        transport::connect_to(&core.upstream, &core.targets, options, &core.plan.target).await;
    match &outcome {
        Ok(_) => {}
        Err(problem) if transport::is_local(problem) => core.count(phase, |it| it.failed += 1),
        Err(_) => core.count(phase, |it| it.refused += 1),
    }
    outcome.ok()
}

impl Connection<'_> {
    /// Whether bytes need be neither held nor looked at.
    pub(super) fn is_clean(&self) -> bool {
        let profile = self.core.profile();
        matches!(profile.down, None | Some(Down::Refuse))
            && longest_delay(&profile) == Time::ZERO
            && profile.rate.is_none()
            && [profile.reset, profile.stall] == [Probability::NEVER; 2]
            && !self.core.context.is_capturing()
    }

    async fn pass_clean(
        &self,
        way: &wiretrial_host::Way<'_>,
        claim: &Claim<'_>,
    ) -> Result<Stop, Break> {
        let (mut phase, mut chunks) = (self.core.phase(), 0);
        let count = |Progress { read, written, waiting }| {
            if read > 0 {
                (phase, chunks) = (self.core.phase(), chunks_in(read));
            }
            // What was read together is let go of together.
            claim.set(if waiting == 0 { 0 } else { claim.bytes().max(waiting) });
            self.core.count(phase, |counts| {
                counts.received += chunks_in(read);
                counts.forwarded += if waiting == 0 { chunks } else { 0 };
                counts.bytes += written as u64;
            });
        };
        way.pass_while(|| if self.is_clean() { claim.room() } else { 0 }, count).await
    }

    /// Lets all that a peer sends vanish, until it leaves.
    async fn swallow(&self, stream: &TcpStream, way: Way) {
        let vanish = |bytes: &[u8]| {
            if !bytes.is_empty() {
                let is_down = self.core.profile().down == Some(Down::Blackhole);
                let verdict = if is_down { Verdict::Dropped("offline") } else { Verdict::HalfOpen };
                self.core.show(self.client, way, bytes, verdict);
            }
            chunks_in(bytes.len())
        };
        while let Ok(chunks @ 1..) = stream.read_with(vanish).await {
            self.core.count(self.core.phase(), |counts| {
                counts.received += chunks;
                counts.dropped += chunks;
            });
        }
    }
}

pub(super) fn longest_delay(profile: &RelayProfile) -> Time {
    profile.latency + profile.jitter
}
