//! Two simulated hosts, `a` and `b`, and the link between them.

use std::net::SocketAddr;
use std::path::Path;

use wiretrial_base::{Seed, Time};
use wiretrial_format::experiment::plan::Destination;
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_host::Host;
use wiretrial_network::{NodeId, Setup, TcpBuffers};
use wiretrial_protocol::Context;
use wiretrial_sim::Simulation;

/// Both fields are pieces of a scenario, in which the link is called `link`.
pub(crate) struct Rig {
    /// The impairments of each direction.
    pub link: &'static str,
    pub timeline: &'static str,
}

impl Default for Rig {
    fn default() -> Self {
        Self { link: "delay: 10ms", timeline: "" }
    }
}

impl Rig {
    /// Runs `test` in virtual time, with the contexts of `a` and `b`.
    pub(crate) fn run<T: 'static>(
        &self,
        test: impl AsyncFnOnce(Context, Context) -> T + 'static,
    ) -> T {
        let Self { link, timeline } = self;
        let text = format!(
            "version: 0\nname: test\nduration: 3600s\ntimeline: [{timeline}]
topology:
  ip: dual
  nodes: [a, b]
  links: [{{ id: link, between: [a, b], both: {{ {link} }} }}]
workloads: [{{ id: unused, kind: tcp-bulk, from: a, to: b }}]"
        );
        let scenario =
            Scenario::from_text(&text, "test.yaml", Path::new("."), &LoadOptions::default());
        let scenario = scenario.unwrap_or_else(|problems| panic!("{problems:#?}"));
        let plan = scenario.plan();
        let setup = Setup::bare(&plan.topology, &plan.timeline, plan.duration, Seed(1));
        let mut simulation = Simulation::new(setup, TcpBuffers { most: 6 << 20, at_once: false });
        let [a, b] = [0, 1].map(|node| Host::simulated(simulation.node(NodeId(node))));
        simulation.block_on(test(Context::new(a, "test"), Context::new(b, "test"))).unwrap()
    }
}

pub(crate) fn ms(millis: u64) -> Time {
    Time::from_millis(millis)
}

pub(crate) fn at(address: &str) -> SocketAddr {
    address.parse().unwrap()
}

pub(crate) fn destination(host: &str, port: u16) -> Destination {
    Destination { host: host.into(), port }
}
