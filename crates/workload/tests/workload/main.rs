//! Workloads and doors whose nodes are all this machine's loopback, and experiments in virtual time.

#![cfg(target_os = "linux")]

mod doors;
mod experiment;
mod tcp;

use std::net::Ipv4Addr;
use std::path::Path;
use std::rc::Rc;

use wiretrial_base::Time;
use wiretrial_format::{LoadOptions, Plan, Scenario};
use wiretrial_host::Host;

/// A scenario of a minute with the nodes `a` and `b`, and the keys in `rest`.
fn plan(workload: &str, rest: &str) -> Plan {
    let text = format!(
        "version: 0\nname: test\nduration: 60s\n\
         topology: {{ nodes: [a, b], links: [{{ id: l, between: [a, b] }}] }}\n\
         workloads:\n  - {{ {workload} }}\n{rest}"
    );
    let scenario = Scenario::from_text(&text, "test.yaml", Path::new("."), &LoadOptions::default());
    scenario.unwrap_or_else(|problems| panic!("{problems:#?}")).plan().clone()
}

/// The line on which [`plan`] puts its workload.
const WORKLOAD_LINE: u32 = 6;

fn names() -> Rc<[(String, std::net::IpAddr)]> {
    ["a", "b"].map(|name| (name.to_owned(), Ipv4Addr::LOCALHOST.into())).into()
}

/// Gives `test` a host that stands for every node.
fn on_loopback<T>(test: impl AsyncFnOnce(&Host) -> T) -> T {
    let bounded = async |machine: Host| {
        let node = machine.node(|kind| kind.open().map(Into::into), names());
        node.timeout(Time::from_secs(50), test(&node)).await
    };
    wiretrial_host::run(bounded).unwrap().expect("the test hung")
}
