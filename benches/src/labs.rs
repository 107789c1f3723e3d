//! Two shell commands with 10 ms each way between them, in our lab or in Rattan's.

use std::fs;
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::bench::{Bench, time};

/// What our lab gives a socket on such a link. Rattan's nodes are given the same.
const TCP_BUFFER: u64 = 206_056_000;

#[derive(Clone, Copy)]
pub(crate) enum Lab {
    /// With more keys for the link.
    Ours(&'static str),
    Rattan,
}

pub(crate) struct Ran {
    pub seconds: f64,
    /// What the client printed, as JSON.
    pub printed: Value,
    /// The lab does not disown it.
    pub valid: bool,
}

#[derive(Deserialize)]
struct Record {
    lab: Health,
}

#[derive(Deserialize)]
struct Health {
    valid: bool,
}

impl Lab {
    /// The client finds the server's address in `$SERVER`.
    pub(crate) fn run(self, bench: &Bench, client: &str, server: &str) -> Result<Ran> {
        let printed = bench.path("client.json");
        fs::write(&printed, "null")?;
        let client = format!("({client}) > '{}'", printed.display());
        let (seconds, valid) = match self {
            Self::Ours(link) => ours(bench, link, &client, server)?,
            Self::Rattan => (rattan(bench, &client, server)?, true),
        };
        Ok(Ran {
            seconds,
            valid,
            printed: serde_json::from_slice(&fs::read(printed)?).unwrap_or_default(),
        })
    }
}

pub(crate) fn scenario(link: &str, client: &str, server: &str) -> String {
    let [client, server] = [client, server].map(|script| json!(["sh", "-c", script]));
    format!(
        "version: 0\nname: bench\nduration: 60s\nuntil: client\n\
         topology: {{ nodes: [a, b], links: [{{ id: l, between: [a, b], both: {{ delay: 10ms, {link} }} }}] }}\n\
         workloads:\n\
         - {{ id: server, kind: command, node: b, run: {server}, on-exit: continue }}\n\
         - {{ id: client, kind: command, node: a, run: {client}, env: {{ SERVER: '{{b.addr}}' }} }}\n"
    )
}

fn ours(bench: &Bench, link: &str, client: &str, server: &str) -> Result<(f64, bool)> {
    // An idle or invalid run exits with an error, which the record explains.
    let timed = time(bench.command(&scenario(link, client, server))?.stderr(Stdio::null()))?;
    Ok((timed.seconds, bench.result::<Record>()?.lab.valid))
}

/// Rattan needs root. It gets network and mount namespaces of its own, apart from this machine's.
fn rattan(bench: &Bench, client: &str, server: &str) -> Result<f64> {
    let script = |setting: &str, command: &str| {
        json!([
            "sh",
            "-c",
            format!(
                "sysctl -qw net.ipv4.tcp_{setting} {TCP_BUFFER}'; SERVER=$RATTAN_BASE; {command}"
            )
        ])
    };
    let (left, right) = (script("wmem='4096 16384", client), script("rmem='4096 131072", server));
    let config = bench.path("rattan.toml");
    fs::write(
        &config,
        format!(
            "{}\n[commands]\nleft = {left}\nright = {right}\n",
            include_str!("../peers/rattan.toml")
        ),
    )?;
    let start = r#"mount -t tmpfs none /run && ip link set lo up && exec rattan run -c "$0""#;
    Ok(time(
        Command::new("unshare")
            .args(["-nm", "sh", "-c", start])
            .arg(config)
            .env("RATTAN_LOG", "error"),
    )?
    .succeeded()?
    .seconds)
}
