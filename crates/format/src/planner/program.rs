//! Users' programs.

use wiretrial_base::{Location, Time, quoted};
use wiretrial_network::NodeId;

use super::network::Network;
use crate::document::{Field, OnExit, Ready, Workload};
use crate::findings::Findings;
use crate::plan::{Program, Readiness, ReadySign};
use crate::section::Choice;

const LONGEST_ARGUMENT: usize = 4096;
const OWN_PREFIX: &str = "WIRETRIAL_";

pub(super) fn plan(
    workload: &Workload,
    location: Option<Location>,
    network: &Network,
    duration: Option<Time>,
    findings: &mut Findings,
) -> Option<Program> {
    let Workload { run, env, start, stop, .. } = workload;
    let node = network.node(&workload.node, findings);
    super::time_span(["start", "stop"], start, stop, duration, findings);
    if let Some(first) = run.fields().first().filter(|it| it.get().is_some_and(String::is_empty)) {
        findings
            .add(first.span(), "program.empty", "the program's name is empty")
            .help("`run` is the program and then its arguments");
    }
    let run = super::all(run.fields().iter().map(|text| argument(text, network, findings)));
    let env = super::all(env.get().into_iter().flatten().map(|(name, value)| {
        check_variable(name, value, findings);
        Some((name.clone(), argument(value, network, findings)?))
    }));
    let ready = match workload.ready.optional()? {
        Some(_) => Some(readiness(&workload.ready, findings)?),
        None => None,
    };
    let shutdown = workload.shutdown.get()?;
    Some(Program {
        id: workload.id.get()?.to_string(),
        location,
        node: node?,
        run: run?,
        env: env?,
        ready,
        start: start.copied(),
        stop: stop.copied(),
        may_fail: workload.on_exit.copied()? == OnExit::Continue,
        shutdown_signal: shutdown.signal.get()?.word(),
        shutdown_within: shutdown.within.copied()?,
    })
}

fn check_variable(name: &str, value: &Field<String>, findings: &mut Findings) {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let help = match is_word {
        false => "use letters, digits and `_`, and no digit first".to_owned(),
        true if name.starts_with(OWN_PREFIX) => {
            format!("names that begin with `{OWN_PREFIX}` are reserved")
        }
        true => return,
    };
    let message = format!("{} cannot be the name of a variable", quoted(name));
    findings.add(value.span(), "program.variable", message).help(help);
}

/// An argument or a variable's value, with addresses filled in and braces unescaped.
fn argument(field: &Field<String>, network: &Network, findings: &mut Findings) -> Option<String> {
    let mut rest = field.get()?.as_str();
    if rest.len() > LONGEST_ARGUMENT || rest.contains('\0') {
        let message = "this text cannot be passed to a program";
        let help = format!("it may have up to {LONGEST_ARGUMENT} bytes, none of them NUL");
        findings.add(field.span(), "program.argument", message).help(help);
        return None;
    }
    let mut filled = String::new();
    while let Some(brace) = rest.find(['{', '}']) {
        filled.push_str(&rest[..brace]);
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let placeholder = rest.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        let Some((name, after)) =
            placeholder.and_then(|(it, after)| Some((it.strip_suffix(".addr")?, after)))
        else {
            findings
                .add(field.span(), "program.brace", format!("stray brace at {}", quoted(rest)))
                .help("write `{<node>.addr}` for an address, and `{{` or `}}` for a brace");
            return None;
        };
        let node = NodeId(network.nodes.resolve_text(name, field.span(), findings)? as u16);
        filled.push_str(&node.address(network.ip?.default_family()).to_string());
        rest = after;
    }
    Some(filled + rest)
}

fn readiness(field: &Field<Ready>, findings: &mut Findings) -> Option<Readiness> {
    let Ready { udp_port, tcp_port, stdout_line, file, delay, within } = field.get()?;
    let signs = [
        udp_port.presence("udp-port"),
        tcp_port.presence("tcp-port"),
        stdout_line.presence("stdout-line"),
        file.presence("file"),
        delay.presence("delay"),
    ];
    let sign = super::exactly_one("`ready`", &signs, field.span(), findings)?;
    if delay.is_written() {
        if within.is_written() {
            findings
                .add(within.span(), "key.conflict", "`within` does not go with `delay`")
                .help("a delay always ends on time; remove `within`");
        }
        return delay.copied().map(Readiness::Delay);
    }
    if !within.is_written() {
        findings
            .add(field.span(), "key.missing", format!("`{}` needs `within`", sign.name))
            .help("say how long to wait, as in `within: 5s`");
    }
    let sign = (udp_port.get().map(|port| ReadySign::UdpPort(*port as u16)))
        .or(tcp_port.get().map(|port| ReadySign::TcpPort(*port as u16)))
        .or(stdout_line.get().cloned().map(ReadySign::StdoutLine))
        .or(file.get().cloned().map(ReadySign::File))?;
    Some(Readiness::Seen { sign, within: within.copied()? })
}
