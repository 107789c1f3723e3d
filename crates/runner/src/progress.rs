//! What one run tells of its stages.

use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use wiretrial_base::Time;
use wiretrial_format::Plan;
use wiretrial_record::Event;

use crate::Events;

pub(crate) fn provisioned(Plan { topology, .. }: &Plan) -> Event {
    Event::Provisioned { nodes: topology.nodes().len(), links: topology.links().len() }
}

pub(crate) fn receivers_ready(plan: &Plan) -> Event {
    let programs = plan.programs.iter().filter(|program| program.ready.is_some()).count();
    let built_in = plan.flows.len() + plan.tcp.len() + plan.emulators.len() + plan.doors.len();
    Event::ReceiversReady { count: built_in + programs }
}

/// Passes a run's events on, and adds its progress between `Started` and `Settling`.
pub(crate) struct Herald<'a> {
    events: Events<'a>,
    total_ns: Time,
    interval: Time,
    next_report: Mutex<Time>,
    /// In a lab, the first steps may be applied before their thread hears that the phase has begun.
    early_steps: Mutex<Option<Vec<Event>>>,
}

impl<'a> Herald<'a> {
    pub(crate) fn new(events: Events<'a>, total_ns: Time, is_real_time: bool) -> Self {
        let mut interval = Time(total_ns.0 / 200);
        if is_real_time {
            interval = interval.clamp(Time::from_millis(250), Time::from_secs(1));
        }
        Self {
            events,
            total_ns,
            interval,
            next_report: Mutex::new(Time::NEVER),
            early_steps: Mutex::new(Some(Vec::new())),
        }
    }

    pub(crate) fn tell(&self, event: Event) {
        let mut next_report = self.next_report.lock().unwrap_or_else(PoisonError::into_inner);
        let mut early_steps = self.early_steps.lock().unwrap_or_else(PoisonError::into_inner);
        let mut held = None;
        match (&event, &mut *early_steps) {
            (Event::StepDone { .. }, Some(steps)) => return steps.push(event),
            (Event::Started { .. }, _) => (*next_report, held) = (Time::ZERO, early_steps.take()),
            (Event::Settling { .. }, _) => *next_report = Time::NEVER,
            _ => {}
        }
        [event].into_iter().chain(held.into_iter().flatten()).for_each(self.events);
    }

    pub(crate) fn note_time(&self, now: Time) {
        let mut next_report = self.next_report.lock().unwrap_or_else(PoisonError::into_inner);
        if now >= *next_report {
            let Self { total_ns, interval, .. } = *self;
            (self.events)(Event::Progress { elapsed_ns: now.min(total_ns), total_ns });
            *next_report = Time(now.0 - now.0 % interval.0.max(1)) + interval;
        }
    }
}

/// Does `work` while another thread takes its events, so that a slow reader cannot hold it up.
pub(crate) fn unblocked<T>(events: Events, work: impl FnOnce(Events) -> T) -> T {
    thread::scope(|scope| {
        let (post, posted) = mpsc::channel();
        match thread::Builder::new().spawn_scoped(scope, || posted.into_iter().for_each(events)) {
            Ok(_) => work(&move |event| drop(post.send(event))),
            Err(_) => work(events),
        }
    })
}
