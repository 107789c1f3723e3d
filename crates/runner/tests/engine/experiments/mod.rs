//! Experiments and emulators on a scenario's nodes, in virtual time.

mod arithmetic;
mod endings;
mod seeds;

use wiretrial_record::Backend;

use crate::rig::Rig;

const API: &str = "http, routes: [{ path: /, responses: [{ body: ok, delay_ms: 15 }] }]";
const ECHO: &str = "udp, rules: [{ reply: { kind: text, text: '{{request.text}}' } }]";

/// A minute of the link `l` with these keys, on `sim`.
fn link(keys: &str) -> Rig {
    let mut rig = Rig::link("60s", keys);
    rig.options.backend = Some(Some(Backend::Sim));
    rig
}

fn get(id: &str, keys: &str) -> String {
    format!("{{ id: {id}, type: http, request: {{ method: GET, url: 'http://b:8080/' }}, {keys} }}")
}

fn ask(keys: &str) -> String {
    let reply = "reply: { bind: '0.0.0.0:0', timeout_ms: 200 }";
    format!("{{ id: ask, type: udp, target: 'b:8080', text: hi, {reply}, {keys} }}")
}

impl Rig {
    /// The emulator `api` at `b:8080`. `service` is its protocol, and then its other keys.
    fn emulator(self, service: &str) -> Self {
        self.file("api.yaml", format!("{{ name: Api, bind: '0.0.0.0:8080', protocol: {service} }}"))
            .workload("id: api, kind: emulator, node: b, file: api.yaml")
    }

    /// An experiment at `a` that takes these steps in order.
    fn experiment(self, id: &str, keys: &str, steps: &[&str]) -> Self {
        let nodes = [&["{ id: start, type: start }"], steps, &["{ id: end, type: end }"]].concat();
        let text = format!("version: 9\nname: {id}\nnodes:\n  - {}\n", nodes.join("\n  - "));
        self.file(&format!("{id}.yaml"), text)
            .workload(&format!("id: {id}, kind: experiment, node: a, file: {id}.yaml, {keys}"))
    }
}
