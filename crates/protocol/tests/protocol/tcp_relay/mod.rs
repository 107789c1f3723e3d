//! The TCP relay. Unless a test says otherwise, client, relay and target share one host.

mod changes;
mod faults;
mod programs;
mod timing;

use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_base::{BitRate, Place, Seed, Time};
use wiretrial_format::experiment::plan::{Down, RelayPlan, RelayProfile, Transport};
use wiretrial_host::{Host, TcpListener, TcpOptions, TcpStream};
use wiretrial_protocol::Context;
use wiretrial_protocol::relay::Relay;

use crate::rig::{Rig, at, destination, ms};

fn plan(listen: &str, target: SocketAddr, profile: RelayProfile) -> RelayPlan {
    RelayPlan {
        listen: at(listen),
        listen_place: Place::default(),
        target: destination(&target.ip().to_string(), target.port()),
        target_place: Place::default(),
        transport: Transport::Tcp,
        profile,
    }
}

fn open(context: &Context, listen: &str, target: SocketAddr, profile: RelayProfile) -> Relay {
    let plan = plan(listen, target, profile);
    Relay::open(context, &context.host, &plan, vec![target], Seed(7), "relay").unwrap()
}

/// A relay on loopback, and its target.
struct Path {
    host: Host,
    relay: Relay,
    target: TcpListener,
}

impl Path {
    fn new(context: &Context, profile: RelayProfile) -> Self {
        let target = context.host.listen(at("127.0.0.1:0"), None).unwrap();
        let relay = open(context, "127.0.0.1:0", target.address().unwrap(), profile);
        Self { host: context.host.clone(), relay, target }
    }

    async fn dial(&self) -> io::Result<TcpStream> {
        self.host.connect(self.relay.address(), TcpOptions::default()).await
    }

    /// The client's end and the target's.
    async fn pair(&self) -> (TcpStream, TcpStream) {
        (self.dial().await.unwrap(), self.target.accept().await.unwrap().0)
    }

    fn set(&self, profile: RelayProfile) {
        self.relay.set_profile(profile).unwrap();
    }

    /// How long `bytes` take from one end to the other, where they must arrive unchanged.
    async fn time(&self, from: &mut TcpStream, to: &mut TcpStream, bytes: &[u8]) -> Time {
        let (start, mut arrived) = (self.host.now(), vec![0; bytes.len()]);
        tokio::try_join!(biased; from.write_all(bytes), to.read_exact(&mut arrived)).unwrap();
        assert!(arrived == bytes);
        self.host.now() - start
    }

    async fn stays_silent(&self, stream: &mut TcpStream) -> bool {
        self.host.timeout(ms(100_000), stream.read_u8()).await.is_none()
    }
}

fn simulate<T: 'static>(profile: RelayProfile, test: impl AsyncFnOnce(Path) -> T + 'static) -> T {
    Rig::default().run(async |a, _| test(Path::new(&a, profile)).await)
}

fn clean() -> RelayProfile {
    RelayProfile::default()
}

fn latency(millis: u64) -> RelayProfile {
    RelayProfile { latency: ms(millis), ..clean() }
}

fn rate(bits: u64) -> RelayProfile {
    RelayProfile { rate: Some(BitRate(bits)), ..clean() }
}

fn down(how: Down) -> RelayProfile {
    RelayProfile { down: Some(how), ..clean() }
}

/// Bytes in which no stretch repeats.
fn noise(length: usize) -> Vec<u8> {
    let mut stream = Seed(length as u64).stream(&["noise"]);
    std::iter::repeat_with(|| stream.bits().to_le_bytes()).flatten().take(length).collect()
}

/// All that is left of a stream, and the error with which it ended.
async fn rest(stream: &mut TcpStream) -> (Vec<u8>, Option<ErrorKind>) {
    let mut bytes = Vec::new();
    let error = stream.read_to_end(&mut bytes).await.err();
    (bytes, error.map(|error| error.kind()))
}

/// The simulated loopback itself takes a little time.
#[track_caller]
fn assert_takes(took: Time, expected: Time) {
    assert!((expected..expected + ms(1)).contains(&took), "{took:?} is not {expected:?}");
}
