//! `wiretrial emulate`: emulators without an experiment.

mod log;
mod sources;
mod steering;
mod watch;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use clap::Args;
use serde_json::{Value, json};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::experiment::plan::EmulatorPlan;
use wiretrial_host::Host;
use wiretrial_protocol::Context;
use wiretrial_protocol::emulator::Emulator;
use wiretrial_record::experiment::EmulatorRecord;
use wiretrial_report::{Table, Tone, number, terminal};
use wiretrial_runner::{ChosenSeed, Control, Error, on_this_machine};
use wiretrial_workload::experiment::codes::emulator_overloaded;

use self::log::Log;
use self::sources::Listed;
use self::steering::{Request, Tuning};
use self::watch::{Budget, Sighting};
use super::Outcome;
use crate::console::Console;
use crate::engine::{Requests, catch_up};
use crate::exit::Exit;
use crate::flags::values::{listen, param, seconds};
use crate::interrupt::Interrupt;

/// How soon Ctrl-C is noticed.
const TICK: Time = Time::from_millis(50);
const SECOND: Time = Time::from_secs(1);

#[derive(Args)]
#[command(after_help = "Example:\n  wiretrial emulate flaky-api --bind 127.0.0.1:8080")]
pub(crate) struct Emulate {
    /// A file with an emulator, a list or library of them, or an experiment; or a template's name
    #[arg(required_unless_present = "inline", value_name = "FILE")]
    files: Vec<PathBuf>,

    /// What such a file would hold, as JSON
    #[arg(long, hide = true, conflicts_with = "files", value_parser = |text: &str| text.parse::<Value>())]
    inline: Option<Value>,

    /// Serve only the emulator with this id or name
    #[arg(long)]
    name: Option<String>,

    /// Give a parameter a value; may be repeated
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = param)]
    params: Vec<(String, String)>,

    /// Listen here instead, if there is one emulator; port 0 picks a free one
    #[arg(long, value_name = "[ADDR:]PORT", value_parser = listen)]
    bind: Option<SocketAddr>,

    #[command(flatten)]
    tuning: Tuning,

    /// The seed of its random choices [default: a drawn one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Stop after this long: seconds, or such as 500ms [default: at Ctrl-C]
    #[arg(long = "for", value_name = "S", value_parser = seconds)]
    duration: Option<Time>,

    /// Check the files, and open nothing
    #[arg(long)]
    check: bool,

    /// Print no line for each exchange [default: up to 100 a second, or 1000 of JSON]
    #[arg(short, long)]
    quiet: bool,
}

impl Emulate {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let listed = self.load()?;
        if self.check {
            let records: Vec<_> = listed.iter().map(|it| it.record(None)).collect();
            announce("valid", &records, None, console);
            return Ok(Exit::Passed);
        }
        let seed = ChosenSeed::or_drawn(self.seed.map(Seed))?.value;
        let interrupt = Interrupt::listen(console)?;
        if let (Some(_), [only]) = (&console.caller, &listed[..]) {
            on_this_machine(async |host| {
                self.serve_caller(&host, only, seed, &interrupt.control, console).await
            })??;
            return Ok(Exit::Passed);
        }
        let (sightings, queue) = sync_channel(watch::QUEUED);
        // A reader that is slow holds up only the printer.
        let (emulators, elapsed) = thread::scope(|scope| {
            scope.spawn(|| watch::print(queue, &listed, console));
            on_this_machine(async |host| {
                self.serve(&host, &listed, seed, sightings, &interrupt.control, console).await
            })
        })??;
        if console.json {
            let ms = elapsed.as_millis();
            console.emit_json(&json!({ "type": "summary", "ms": ms, "emulators": emulators }));
        } else {
            let heading = Tone::Strong.paint(&format!("After {}", number::time(elapsed)));
            let counts = terminal::emulators(&emulators, console.width);
            console.show(&format!("\n{heading}\n{counts}"));
        }
        Ok(interrupt.or(Exit::Passed))
    }

    fn load(&self) -> Result<Vec<Listed>, Error> {
        let params = self.params.iter().cloned().collect();
        let mut listed = match &self.inline {
            Some(inline) => sources::inline(inline.clone(), self.name.as_deref(), &params)?,
            None => sources::load(&self.files, &params)?,
        };
        if let Some(name) = &self.name {
            listed = sources::named(listed, name)?;
        }
        match (self.bind, &mut listed[..]) {
            (None, _) => {}
            (Some(bind), [only]) => {
                let place = Default::default();
                only.plan = Arc::new(EmulatorPlan { bind, place, ..(*only.plan).clone() });
            }
            (Some(_), several) => {
                let message = format!("`--bind` is for one emulator, not {}", several.len());
                let help = format!("choose one by `--name`: {}", sources::names(several));
                return Err(Diagnostic::new("option.bind", message).with_help(help).into());
            }
        }
        Ok(listed)
    }

    /// Gives the counts, and how long it served.
    async fn serve(
        &self,
        host: &Host,
        listed: &[Listed],
        seed: Seed,
        sightings: SyncSender<Sighting>,
        control: &Control,
        console: &Console,
    ) -> Result<(Vec<EmulatorRecord>, Time), Error> {
        let (context, start) = (Context::new(host.clone(), "emulator"), host.now());
        let opened = listed.iter().map(|it| Emulator::open(&context, &it.plan, seed));
        let emulators: Vec<_> = opened.collect::<Result<_, _>>().map_err(Error::Machine)?;
        emulators.iter().for_each(|emulator| self.tuning.apply(emulator));
        let records = |emulators: &[Emulator]| -> Vec<_> {
            listed.iter().zip(emulators).map(|(it, emulator)| it.record(Some(emulator))).collect()
        };
        announce("started", &records(&emulators), Some(seed), console);

        let watch =
            |(index, emulator)| Budget::watch(emulator, index, host, &sightings, console.json);
        let budgets: Vec<_> =
            emulators.iter().enumerate().filter(|_| !self.quiet).map(watch).collect();
        let end = self.duration.map_or(Time::NEVER, |duration| start + duration);
        let mut renewal = start + SECOND;
        while !control.is_stopped() && host.now() < end {
            host.sleep_until(end.min(host.now() + TICK)).await;
            if host.now() >= renewal {
                budgets.iter().for_each(|budget| budget.renew());
                renewal = host.now() + SECOND;
            }
        }
        let ended = (records(&emulators), host.now() - start);
        for emulator in emulators {
            emulator.close().await;
        }
        budgets.iter().for_each(|budget| budget.finish());
        Ok(ended)
    }

    /// Serves for the engine's caller, which asks for what it wants to know.
    async fn serve_caller(
        &self,
        host: &Host,
        listed: &Listed,
        seed: Seed,
        control: &Control,
        console: &Console,
    ) -> Result<(), Error> {
        let (context, plan) = (Context::new(host.clone(), "emulator"), &listed.plan);
        let emulator = Emulator::open(&context, plan, seed).map_err(Error::Machine)?;
        self.tuning.apply(&emulator);
        let (log, mut requests) = (Log::keep(&emulator, plan), Requests::open(console));
        let (listen, protocol) = (emulator.address(), plan.service.protocol());
        console.emit_json(
            &json!({ "type": "started", "listen": listen, "protocol": protocol, "seed": seed }),
        );
        let end = self.duration.map_or(Time::NEVER, |duration| host.now() + duration);
        while !control.is_stopped() && host.now() < end {
            let answer = |request: Request| request.answer(&emulator, plan, &log);
            requests.answer_one(host, end.min(host.now() + SECOND), answer).await;
        }
        catch_up().await;
        let counts = emulator.counts();
        emulator.close().await;
        console.emit_json(&json!({ "type": "summary", "counts": counts, "exchanges": log.take() }));
        match counts.refused {
            0 => Ok(()),
            refused => Err(Error::Machine(emulator_overloaded(listed.name(), refused))),
        }
    }
}

/// Lists the emulators: `started` with the seed that they draw from, or only `valid`.
fn announce(kind: &str, emulators: &[EmulatorRecord], seed: Option<Seed>, console: &Console) {
    if console.json {
        return console.emit_json(&json!({ "type": kind, "seed": seed, "emulators": emulators }));
    }
    let mut table = Table::new([""; 4]);
    for EmulatorRecord { name, protocol, local, counts, .. } in emulators {
        table.row([name, protocol, local, &number::counted(counts.hits.len() as u64, "rule")]);
    }
    let state = match seed {
        Some(seed) => format!("Serving with seed {seed}; Ctrl-C ends it."),
        None => "Valid; nothing was opened.".to_owned(),
    };
    console.show(&format!("{}{}\n", table.render(console.width), Tone::Faint.paint(&state)));
}
