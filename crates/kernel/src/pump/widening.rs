//! Lets the nodes send super-packets once their traffic is heavy.
//!
//! Super-packets make a fast link many times cheaper, but a sender can fill tens of megabytes
//! with them while the pump waits for a core. So a lab starts without them and without their
//! ring, and stays small for as long as it is quiet. The work is done aside, in two steps, since
//! the pump must be reading the ring before anything is sent to it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use wiretrial_base::Time;

use super::ring::{Ring, RingSize};
use super::wires::Wires;
use crate::Lab;

/// Traffic is heavy from this many bytes in this time: about 200 Mbit/s.
const HEAVY: (usize, Time) = (256 << 10, Time::from_millis(10));
/// Addresses that no node has. A change to their routes makes every connection look at its
/// interface again.
const UNUSED: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::new(10, 200, 255, 254)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0x200, 0, 0, 0, 0, 0, 0xfffe)),
];

pub(super) struct Widening {
    lab: Arc<Lab>,
    nodes: usize,
    state: State,
}

enum State {
    Watching { ring: RingSize, since: Time, bytes: usize },
    MakingRing(JoinHandle<io::Result<Ring>>),
    TellingNodes(JoinHandle<io::Result<()>>),
    Never,
}

impl Widening {
    /// Without a `ring` it never happens.
    pub(super) fn new(lab: Arc<Lab>, nodes: usize, ring: Option<RingSize>) -> Self {
        Self {
            lab,
            nodes,
            state: ring.map_or(State::Never, |ring| State::Watching {
                ring,
                since: Time::ZERO,
                bytes: 0,
            }),
        }
    }

    /// `taken` bytes came in since the last call. If a step fails, the lab goes on as it is.
    pub(super) fn follow(&mut self, now: Time, taken: usize, wires: &mut Wires) {
        match &mut self.state {
            State::Watching { ring, since, bytes } => {
                if now - *since > HEAVY.1 {
                    (*since, *bytes) = (now, 0);
                }
                *bytes += taken;
                if *bytes >= HEAVY.0 {
                    let (lab, size, lengths) =
                        (self.lab.clone(), *ring, wires.longest_frame() + 1..=u32::MAX);
                    let making = Builder::new()
                        .spawn(move || Ring::new(lab.packet_socket()?, size, lengths));
                    self.state = making.map_or(State::Never, State::MakingRing);
                }
            }
            State::MakingRing(making) if making.is_finished() => {
                if let State::MakingRing(making) = std::mem::replace(&mut self.state, State::Never)
                    && let Ok(Ok(ring)) = making.join()
                {
                    wires.add(ring);
                    let (lab, nodes) = (self.lab.clone(), self.nodes);
                    let telling = Builder::new()
                        .spawn(move || (0..nodes).try_for_each(|node| allow_offload(&lab, node)));
                    self.state = telling.map_or(State::Never, State::TellingNodes);
                }
            }
            _ => {}
        }
    }

    /// Waits for its threads, which hold on to the lab.
    pub(super) fn finish(self) {
        match self.state {
            State::MakingRing(thread) => drop(thread.join()),
            State::TellingNodes(thread) => drop(thread.join()),
            State::Watching { .. } | State::Never => {}
        }
    }
}

fn allow_offload(lab: &Lab, node: usize) -> io::Result<()> {
    lab.allow_offload(node)?;
    for address in UNUSED {
        // The node may lack this family.
        lab.set_reachable(node, &[address], false)
            .and_then(|()| lab.set_reachable(node, &[address], true))
            .ok();
    }
    Ok(())
}
