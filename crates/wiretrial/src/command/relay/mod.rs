//! `wiretrial relay`: a relay without an experiment.

mod flags;
mod steering;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::document::Service;
use wiretrial_format::experiment::plan::{Destination, RelayPlan, Transport};
use wiretrial_protocol::Context;
use wiretrial_record::experiment::{ImpairmentRecord, RelayCounts};
use wiretrial_report::{Tone, number, terminal};
use wiretrial_runner::{ChosenSeed, Control, Error, FrameLog, on_this_machine};
use wiretrial_workload::experiment::relays;

use self::flags::{Asked, FaultFlags};
use self::steering::Request;
use super::Outcome;
use super::report::check_target;
use crate::console::Console;
use crate::engine::{Requests, catch_up};
use crate::exit::Exit;
use crate::flags::link::{LinkFlags, LinkSeed};
use crate::flags::values::{listen, seconds};
use crate::interrupt::Interrupt;

const ID: &str = "relay";
/// How soon Ctrl-C is noticed, and the counts are shown.
const TICK: Time = Time::from_millis(250);

#[derive(Args)]
#[command(after_help = "Examples:
  wiretrial relay --to localhost:5432 --listen 15432 --delay 40ms --rate 10mbit
  wiretrial relay --to localhost:9000 --listen 0.0.0.0:9010 --udp --network wifi-poor")]
pub(crate) struct Relay {
    /// The service behind the relay
    #[arg(long, value_name = "HOST:PORT")]
    to: Service,

    /// Where clients connect; on loopback, unless an address is given [default: a free port]
    #[arg(long, value_name = "[ADDR:]PORT", default_value = "0", hide_default_value = true)]
    #[arg(value_parser = listen)]
    listen: SocketAddr,

    /// Carry UDP instead of TCP
    #[arg(long)]
    udp: bool,

    /// Stop after this long: seconds, or such as 500ms [default: at Ctrl-C]
    #[arg(long = "for", value_name = "S", value_parser = seconds)]
    duration: Option<Time>,

    /// Write a sample of the traffic, with its fates, as JSON lines
    #[arg(long, value_name = "FILE")]
    frames: Option<PathBuf>,

    #[command(flatten)]
    link: LinkFlags,

    #[command(flatten)]
    seed: LinkSeed,

    #[command(flatten)]
    faults: FaultFlags,
}

struct Served {
    record: ImpairmentRecord,
    elapsed: Time,
    fault: Option<Diagnostic>,
}

impl Relay {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let transport = if self.udp { Transport::Udp } else { Transport::Tcp };
        let Asked { profile, departures } = self.faults.with(&self.link, transport)?;
        let plan = RelayPlan {
            listen: self.listen,
            listen_place: Default::default(),
            target: Destination { host: self.to.host.clone(), port: self.to.port },
            target_place: Default::default(),
            transport,
            profile,
        };
        let seed = ChosenSeed::or_drawn(self.seed.given())?.value;
        self.frames.as_deref().map(check_target).transpose()?;
        let frames = self.frames.as_deref().map(FrameLog::create).transpose()?;
        let interrupt = Interrupt::listen(console)?;

        let (updates, queue) = sync_channel(1);
        let opened = |address| {
            self.announce(address, seed, &departures, console);
            Requests::open(console)
        };
        // A reader that is slow holds up only the printer.
        let Served { record, elapsed, fault } = thread::scope(|scope| {
            // A caller asks for the counts when it wants them.
            if console.caller.is_none() {
                scope.spawn(|| show_counts(queue, console));
            }
            on_this_machine(async |host| {
                let inspector = frames.as_ref().map(|frames| frames.inspector().clone());
                let context = Context { inspector, ..Context::new(host, ID) };
                self.serve(&context, &plan, seed, opened, updates, &interrupt.control).await
            })
        })??;
        if console.caller.is_some() {
            console.emit_json(&json!({ "type": "summary", "counts": record.counts }));
        } else if console.json {
            let ms = elapsed.as_millis();
            console.emit_json(&json!({ "type": "summary", "ms": ms, "impairments": [record] }));
        } else {
            let heading = Tone::Strong.paint(&format!("After {}", number::time(elapsed)));
            console.tell(&format!("\n{heading}  {}\n", terminal::relay_counts(&record.counts)));
        }
        frames.map(FrameLog::finish).transpose()?;
        fault.map_or(Ok(interrupt.or(Exit::Passed)), |fault| Err(Error::Machine(fault)))
    }

    async fn serve(
        &self,
        context: &Context,
        plan: &RelayPlan,
        seed: Seed,
        opened: impl FnOnce(SocketAddr) -> Requests<Request>,
        updates: SyncSender<(Time, RelayCounts)>,
        control: &Control,
    ) -> Result<Served, Error> {
        let relay = relays::open(context, &[(ID, plan)], seed).await;
        let relay = relay.map_err(Error::of_opening)?.remove(0);
        let (host, start) = (&context.host, context.host.now());
        let (mut requests, mut profile) = (opened(relay.address()), plan.profile.clone());
        let end = self.duration.map_or(Time::NEVER, |duration| start + duration);
        while !control.is_stopped() && host.now() < end && relay.error().is_none() {
            updates.try_send((host.now() - start, relay.counts())).ok();
            let answer = |request: Request| request.answer(&relay, &mut profile);
            requests.answer_one(host, end.min(host.now() + TICK), answer).await;
        }
        catch_up().await;
        let (record, fault) = (relay.record(ID), relays::fault(&relay));
        let elapsed = host.now() - start;
        relay.close().await;
        Ok(Served { record, elapsed, fault })
    }

    fn announce(&self, address: SocketAddr, seed: Seed, departures: &[String], console: &Console) {
        let (to, protocol) = (self.to.to_string(), if self.udp { "udp" } else { "tcp" });
        if console.json {
            return console.emit_json(&json!({
                "type": "started", "listen": address, "target": to, "protocol": protocol,
                "seed": seed, "departures": departures,
            }));
        }
        console.emit(&format!("{address}\n"));
        let hint = format!("leads to {to} ({protocol}) with seed {seed}; Ctrl-C ends it");
        console.tell(&(Tone::Faint.paint(&hint) + "\n"));
        if let (Some(network), [_, ..]) = (&self.link.network, departures) {
            let note = format!(
                "This relay differs from `{network}`: {}. For the whole profile, use `wiretrial link`.",
                departures.join("; ")
            );
            console.tell(&(Tone::Doubtful.paint(&note) + "\n"));
        }
    }
}

/// Keeps one line of a terminal up to date, or prints JSON whenever the counts have changed.
fn show_counts(queue: Receiver<(Time, RelayCounts)>, console: &Console) {
    let style = indicatif::ProgressStyle::with_template("{wide_msg}");
    let line = ProgressBar::no_length().with_style(style.expect("the template is well formed"));
    let mut shown = RelayCounts::default();
    for (at, counts) in queue {
        if !console.json {
            line.set_message(terminal::relay_counts(&counts));
        } else if counts != std::mem::replace(&mut shown, counts) {
            console.emit_json(&json!({ "type": "counts", "ms": at.as_millis(), "counts": counts }));
        }
    }
    line.finish_and_clear();
}
