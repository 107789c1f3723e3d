//! `wiretrial link`.

mod requests;

use std::net::SocketAddr;

use clap::Args;
use serde_json::json;
use wiretrial_format::document::{Loopback, Service};
use wiretrial_report::{Tone, terminal};
use wiretrial_runner::{ChosenSeed, Error, Session, fell_behind};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::link::{CLIENT, LinkFlags, LinkSeed, SERVER};
use crate::interrupt::Interrupt;

const WAY_IN: &str = "listen";

#[derive(Args)]
#[command(after_help = "Example:
  wiretrial link --to localhost:5432 --listen 15432 --loss 2%")]
pub(crate) struct Link {
    /// The service behind the link
    #[arg(long, value_name = "HOST:PORT")]
    to: Service,

    /// Where clients connect, on this machine's loopback [default: a free port]
    #[arg(long, value_name = "[ADDR:]PORT", default_value = "0", hide_default_value = true)]
    listen: Loopback,

    /// Carry UDP instead of TCP
    #[arg(long)]
    udp: bool,

    #[command(flatten)]
    link: LinkFlags,

    #[command(flatten)]
    seed: LinkSeed,
}

impl Link {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let (protocol, port) = (if self.udp { "udp" } else { "tcp" }, self.to.port);
        let way_in = json!({
            "id": WAY_IN,
            "kind": "expose",
            "node": CLIENT,
            "to": { "node": SERVER, "port": port },
            "listen": self.listen.0,
            "protocol": protocol,
        });
        let way_out = json!({
            "id": "to",
            "kind": "forward",
            "node": SERVER,
            "port": port,
            "to": self.to.to_string(),
            "protocol": protocol,
        });
        let scenario = self.link.scenario("link", &[way_in, way_out])?;
        let interrupt = Interrupt::listen(console)?;
        let control = match &console.caller {
            Some(caller) => requests::offer(&interrupt.control, caller),
            None => interrupt.control.clone(),
        };
        let seed = ChosenSeed::or_drawn(self.seed.given())?;
        let opened = |doors: &[(String, SocketAddr)]| {
            for (_, address) in doors.iter().filter(|(id, _)| id == WAY_IN) {
                if console.json {
                    console.emit_json(
                        &json!({ "type": "started", "listen": address, "seed": seed.value }),
                    );
                } else {
                    console.emit(&format!("{address}\n"));
                }
                let hint =
                    format!("leads to {} ({protocol}) across the link; Ctrl-C ends it", self.to);
                console.tell(&(Tone::Faint.paint(&hint) + "\n"));
            }
        };
        let session = Session { scenario: &scenario, seed, command: None, opened: &opened };
        let run = session.run(&control)?;
        if console.json {
            console.emit_json(&json!({ "type": "summary", "counts": run.directions }));
            if let Some(problem) = run.lab.as_ref().and_then(fell_behind) {
                return Err(Error::Machine(problem));
            }
        }
        console.tell(&terminal::carried(&run, console.width));
        Ok(interrupt.or(Exit::Passed).unless_invalid(&run))
    }
}
