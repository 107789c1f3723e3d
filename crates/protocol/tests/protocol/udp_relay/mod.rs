//! The UDP relay: against formulas in virtual time, and on real sockets.

mod clients;
mod impairments;
mod phases;
mod real;

use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::{Place, Seed, Time};
use wiretrial_format::experiment::plan::{RelayPlan, RelayProfile, Transport};
use wiretrial_host::{Host, Task, UdpSocket};
use wiretrial_protocol::{Context, Relay};
use wiretrial_record::experiment::RelayCounts;

use crate::rig::{Rig, at, destination};

/// Two hops on a simulated loopback.
const TRANSIT: Time = Time::from_micros(20);

fn open(context: &Context, listen: &str, target: SocketAddr, profile: RelayProfile) -> Relay {
    start(context, &plan(listen, target, profile), Seed(1))
}

fn plan(listen: &str, target: SocketAddr, profile: RelayProfile) -> RelayPlan {
    RelayPlan {
        listen: at(listen),
        listen_place: Place::default(),
        target: destination(&target.ip().to_string(), target.port()),
        target_place: Place::default(),
        transport: Transport::Udp,
        profile,
    }
}

fn start(context: &Context, plan: &RelayPlan, seed: Seed) -> Relay {
    let targets = Vec::from_iter(plan.target.socket_address());
    Relay::open(context, &context.host, plan, targets, seed, "relay").unwrap()
}

fn socket(host: &Host) -> UdpSocket {
    host.bind_udp(at("127.0.0.1:0")).unwrap()
}

fn clean() -> RelayProfile {
    RelayProfile::default()
}

#[derive(Clone, Debug, PartialEq)]
struct Arrival {
    /// Without the transit.
    at: Time,
    bytes: Vec<u8>,
}

impl Arrival {
    fn number(&self) -> u64 {
        u64::from_be_bytes(self.bytes[..8].try_into().unwrap())
    }
}

fn numbered(number: u64, length: usize) -> Vec<u8> {
    let mut bytes = number.to_be_bytes().to_vec();
    bytes.resize(length, 0);
    bytes
}

/// A client, a relay and a target that takes notes, on one host's loopback.
struct Path {
    host: Host,
    client: UdpSocket,
    relay: Relay,
    arrivals: Rc<RefCell<Vec<Arrival>>>,
    _target: Task<()>,
}

impl Path {
    fn new(context: &Context, profile: RelayProfile, seed: Seed) -> Self {
        let (host, target) = (context.host.clone(), socket(&context.host));
        let relay = start(context, &plan("127.0.0.1:0", target.address().unwrap(), profile), seed);
        let arrivals = Rc::<RefCell<Vec<_>>>::default();
        let (clock, notes) = (host.clone(), arrivals.clone());
        let _target = host.spawn(async move {
            loop {
                let (bytes, _) = target.receive().await.unwrap();
                notes.borrow_mut().push(Arrival { at: clock.now() - TRANSIT, bytes });
            }
        });
        Self { client: host.connect_udp(relay.address()).unwrap(), host, relay, arrivals, _target }
    }

    /// Each number goes at that many `gap`s from time zero.
    async fn send(&self, numbers: std::ops::Range<u64>, gap: Time, length: usize) {
        for number in numbers {
            self.host.sleep_until(gap.times(number)).await;
            self.client.send(&numbered(number, length)).await.unwrap();
        }
    }

    /// Waits for all that is on its way, and checks that every datagram is accounted for.
    async fn settle(&self) -> (Vec<Arrival>, RelayCounts) {
        self.host.sleep(Time::from_secs(200)).await;
        let (arrivals, it) = (self.arrivals.take(), self.relay.counts());
        assert_eq!(it.received + it.duplicated, it.forwarded + it.dropped + it.throttled);
        assert_eq!(it.forwarded, arrivals.len() as u64);
        assert_eq!(it.bytes, arrivals.iter().map(|it| it.bytes.len() as u64).sum::<u64>());
        (arrivals, it)
    }
}

/// What becomes of `count` datagrams, `gap` apart, in virtual time.
fn trial(
    profile: RelayProfile,
    count: u64,
    gap: Time,
    length: usize,
) -> (Vec<Arrival>, RelayCounts) {
    Rig::default().run(async move |a, _| {
        let path = Path::new(&a, profile, Seed(1));
        path.send(0..count, gap, length).await;
        path.settle().await
    })
}
