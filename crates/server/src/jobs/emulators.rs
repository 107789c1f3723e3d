//! Emulators outside an experiment.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::experiment::EmulatorFile;
use wiretrial_format::experiment::plan::{EmulatorPlan, Fault};
use wiretrial_format::files::File;
use wiretrial_protocol::{Context, Emulator};
use wiretrial_record::experiment::EmulatorCounts;
use wiretrial_runner::Error;
use wiretrial_workload::experiment::codes::emulator_overloaded;

use super::service::{self, Service};
use super::wire::{
    CheckEmulator, EmulatorActivity, Event, ExchangesArguments, HoldEmulator, Job, JobKind,
    NumberedExchange, OutageFault, ParamValues, StartEmulator,
};
use crate::Workbench;

const KEPT_EXCHANGES: usize = 500;
const EXCHANGES_AN_EVENT: usize = 100;

pub(crate) fn check(_: &Workbench, asked: CheckEmulator) -> Result<(), Error> {
    plan(asked.emulator, asked.params).map(drop)
}

pub(crate) fn start(bench: &Workbench, asked: StartEmulator) -> Result<Job, Error> {
    let plan = plan(asked.emulator, asked.params)?;
    service::start::<Served>(bench, &plan.name, plan.clone(), asked.seed)
}

pub(crate) fn hold_down(bench: &Workbench, asked: HoldEmulator) -> Result<(), Error> {
    let fault = asked.down.then_some(match asked.fault {
        None | Some(OutageFault::Unavailable) => Fault::Unavailable,
        Some(OutageFault::Reset) => Fault::Reset,
        Some(OutageFault::Timeout) => Fault::Timeout,
    });
    service::ask(bench, asked.job_id, move |it: &mut Served| it.emulator.hold_down(fault))
}

pub(crate) fn exchanges(
    bench: &Workbench,
    asked: ExchangesArguments,
) -> Result<EmulatorActivity, Error> {
    let (after, limit) = (asked.after.unwrap_or(0), asked.limit.unwrap_or(KEPT_EXCHANGES));
    service::ask(bench, asked.job_id, move |it: &mut Served| it.activity(after, limit))
}

fn plan(
    emulator: Map<String, Json>,
    params: Option<ParamValues>,
) -> Result<Arc<EmulatorPlan>, Error> {
    // In a list it cannot be taken for a library.
    let file = File::new("emulator.json", json!([emulator]).to_string());
    let params = params.unwrap_or_default().into();
    let listed = EmulatorFile::from_file(&file).and_then(|file| file.plan(&params));
    Ok(listed.map_err(service::unplaced)?.remove(0).plan)
}

struct Served {
    job_id: u64,
    plan: Arc<EmulatorPlan>,
    emulator: Emulator,
    latest: Rc<RefCell<VecDeque<NumberedExchange>>>,
    told_seq: u64,
    told_counts: EmulatorCounts,
}

impl Served {
    fn activity(&self, after: u64, limit: usize) -> EmulatorActivity {
        let latest = self.latest.borrow();
        let newest = latest.iter().skip(latest.len().saturating_sub(limit));
        let exchanges = newest.filter(|it| it.seq > after).cloned().collect();
        EmulatorActivity { job_id: self.job_id, counts: self.emulator.counts(), exchanges }
    }
}

impl Service for Served {
    type Plan = Arc<EmulatorPlan>;
    const KIND: JobKind = JobKind::Emulator;
    const NOUN: &str = "emulator";
    const NEWS_INTERVAL: Time = Time::from_millis(200);

    async fn open(context: Context, plan: Self::Plan, seed: Seed) -> Result<Self, Error> {
        let emulator = Emulator::open(&context, &plan, seed).map_err(Error::Machine)?;
        let latest = Rc::new(RefCell::new(VecDeque::<NumberedExchange>::new()));
        let kept = latest.clone();
        emulator.on_exchange(move |exchange| {
            let mut kept = kept.borrow_mut();
            let seq = kept.back().map_or(1, |last| last.seq + 1);
            if kept.len() == KEPT_EXCHANGES {
                kept.pop_front();
            }
            kept.push_back(NumberedExchange { seq, exchange });
        });
        let told_counts = emulator.counts();
        Ok(Self { job_id: context.job_id, plan, emulator, latest, told_seq: 0, told_counts })
    }

    fn address(&self) -> SocketAddr {
        self.emulator.address()
    }

    fn news(&mut self) -> Option<Event> {
        let activity = self.activity(self.told_seq, EXCHANGES_AN_EVENT);
        let is_new = !activity.exchanges.is_empty() || activity.counts != self.told_counts;
        self.told_seq = activity.exchanges.last().map_or(self.told_seq, |last| last.seq);
        self.told_counts.clone_from(&activity.counts);
        is_new.then_some(Event::EmulatorActivity(activity))
    }

    fn fault(&self) -> Option<Diagnostic> {
        let refused = self.told_counts.refused;
        (refused > 0).then(|| emulator_overloaded(&self.plan.name, refused))
    }

    async fn close(self) {
        self.emulator.close().await;
    }
}
