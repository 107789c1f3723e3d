//! `wiretrial exec`.

use std::collections::BTreeSet;
use std::str::FromStr;

use clap::Args;
use serde_json::{Value, json};
use wiretrial_base::Diagnostic;
use wiretrial_format::document::Service;
use wiretrial_record::{ProgramRecord, RunRecord};
use wiretrial_report::terminal;
use wiretrial_runner::{ChosenSeed, Session};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::link::{LinkFlags, LinkSeed, SERVER};
use crate::interrupt::Interrupt;

#[derive(Args)]
#[command(after_help = "Example:
  wiretrial exec --network 4g --forward 8080 -- curl http://localhost:8080/big")]
pub(crate) struct Exec {
    /// A port that answers at localhost, across the link: PORT as it does outside, or
    /// PORT:HOST:PORT; add /udp for UDP; may be repeated
    #[arg(long = "forward", value_name = "PORT", required = true)]
    forwards: Vec<Forward>,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,

    #[command(flatten)]
    link: LinkFlags,

    #[command(flatten)]
    seed: LinkSeed,
}

#[derive(Clone, Debug, PartialEq)]
struct Forward {
    port: u16,
    to: Service,
    protocol: &'static str,
}

impl FromStr for Forward {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "write PORT or PORT:HOST:PORT, such as `8080`, `80:localhost:8080` \
            or `53/udp`, with ports from 1 to 65535";
        let (ports, protocol) = text.rsplit_once('/').unwrap_or((text, "tcp"));
        let protocol = ["tcp", "udp"].into_iter().find(|it| it.eq_ignore_ascii_case(protocol));
        let (port, to) = ports.split_once(':').unwrap_or((ports, ports));
        Ok(Self {
            port: port.parse().ok().filter(|port| *port > 0).ok_or(FORMS)?,
            to: to.parse().map_err(|_| FORMS)?,
            protocol: protocol.ok_or(FORMS)?,
        })
    }
}

impl Exec {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let scenario = self.link.scenario("exec", &self.doors()?)?;
        let interrupt = Interrupt::listen(console)?;
        let session = Session {
            scenario: &scenario,
            seed: ChosenSeed::or_drawn(self.seed.given())?,
            command: Some(self.command.clone()),
            opened: &|_| {},
        };
        let run = session.run(&interrupt.control)?;
        let mut exit = run.programs.last().map_or(Exit::Failed, exit_of);
        if run.directions.iter().any(|it| it.counters.sent > 0) {
            console.tell(&terminal::carried(&run, console.width));
        } else {
            console.warn(&[self.carried_nothing(&run)]);
            exit = exit.max(Exit::Failed);
        }
        Ok(interrupt.or(exit.unless_invalid(&run)))
    }

    fn doors(&self) -> Result<Vec<Value>, Diagnostic> {
        let mut seen = BTreeSet::new();
        let door = |Forward { port, to, protocol }: &Forward| {
            if !seen.insert((*port, *protocol)) {
                let message = format!("{protocol} port {port} is forwarded twice");
                return Err(Diagnostic::new("port.taken", message)
                    .with_help("give one another port inside, as in `--forward 8081:HOST:8080`"));
            }
            Ok(json!({
                "id": format!("{protocol}-{port}"),
                "kind": "forward",
                "node": SERVER,
                "port": port,
                "to": to.to_string(),
                "protocol": protocol,
            }))
        };
        self.forwards.iter().map(door).collect()
    }

    fn carried_nothing(&self, run: &RunRecord) -> Diagnostic {
        let ports = self.forwards.iter().map(|it| format!("{}/{}", it.port, it.protocol));
        let help = format!(
            "only IP traffic to a forwarded port ({}) crosses it. The usual causes: the command \
             uses a port that was not forwarded; it talks over a Unix socket, as `psql` and \
             `mysql` do unless given `-h 127.0.0.1`; or it leaves the work to a daemon outside, \
             as `docker run` does",
            ports.collect::<Vec<_>>().join(", ")
        );
        let message = format!("the link carried nothing (seed {})", run.seed.value);
        Diagnostic::new("exec.idle", message).with_help(help)
    }
}

/// As a shell reports it.
fn exit_of(command: &ProgramRecord) -> Exit {
    match (command.exit_signal, command.exit_code) {
        (Some(signal), _) => Exit::Signal(signal as u8),
        (None, Some(0)) => Exit::Passed,
        (None, Some(code)) => Exit::Command(code as u8),
        (None, None) => Exit::Failed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forwards_are_read_in_each_form() {
        let read = |text: &str| {
            text.parse().map(|Forward { port, to, protocol }| format!("{port} {to} {protocol}"))
        };
        assert_eq!(read("8080").unwrap(), "8080 localhost:8080 tcp");
        assert_eq!(read("53/udp").unwrap(), "53 localhost:53 udp");
        assert_eq!(read("80:8080").unwrap(), "80 localhost:8080 tcp");
        assert_eq!(read("80:db.test:5432/TCP").unwrap(), "80 db.test:5432 tcp");
        assert_eq!(read("53:[::1]:5353/udp").unwrap(), "53 [::1]:5353 udp");
        for wrong in ["", "0", "0:80", "65536", "localhost:80", "80:host", "80/sctp", "80:{a}:80"] {
            assert!(read(wrong).is_err(), "{wrong}");
        }
    }
}
