//! Shows exchanges as they happen, at a rate that costs a busy emulator next to nothing.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, SyncSender};

use serde::Serialize;
use wiretrial_base::Time;
use wiretrial_host::Host;
use wiretrial_protocol::emulator::Emulator;
use wiretrial_record::experiment::Exchange;
use wiretrial_report::terminal::EventLines;

use super::sources::Listed;
use crate::console::Console;

/// Of each emulator, in a second.
const LINES: u32 = 100;
const JSON_LINES: u32 = 1000;
/// The most that wait for the printer.
pub(super) const QUEUED: usize = 2048;

pub(super) struct Sighting {
    /// Its position among those that are served.
    emulator: usize,
    at: Time,
    seen: Seen,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Seen {
    Exchange(Box<Exchange>),
    /// Exchanges that got no line.
    Omitted {
        count: u64,
    },
}

/// How many more exchanges of one emulator are shown in this second.
pub(super) struct Budget {
    emulator: usize,
    host: Host,
    opened: Time,
    sightings: SyncSender<Sighting>,
    each_second: u32,
    left: Cell<u32>,
    omitted: Cell<u64>,
}

impl Budget {
    pub(super) fn watch(
        emulator: &Emulator,
        index: usize,
        host: &Host,
        sightings: &SyncSender<Sighting>,
        is_json: bool,
    ) -> Rc<Self> {
        let each_second = if is_json { JSON_LINES } else { LINES };
        let budget = Rc::new(Self {
            emulator: index,
            host: host.clone(),
            opened: host.now(),
            sightings: sightings.clone(),
            each_second,
            left: Cell::new(each_second),
            omitted: Cell::new(0),
        });
        let (spender, shower) = (budget.clone(), budget.clone());
        emulator.filter_exchanges(move || spender.spend());
        emulator.on_exchange(move |exchange| shower.offer(Seen::Exchange(exchange.into()), 1));
        budget
    }

    fn spend(&self) -> bool {
        let left = self.left.get().checked_sub(1);
        match left {
            Some(left) => self.left.set(left),
            None => self.omitted.update(|omitted| omitted + 1),
        }
        left.is_some()
    }

    /// What the printer has no room for stands for `exchanges` that are omitted.
    fn offer(&self, seen: Seen, exchanges: u64) {
        if self.sightings.try_send(self.sighting(seen)).is_err() {
            self.omitted.update(|omitted| omitted + exchanges);
        }
    }

    fn sighting(&self, seen: Seen) -> Sighting {
        Sighting { emulator: self.emulator, at: self.host.now() - self.opened, seen }
    }

    pub(super) fn renew(&self) {
        self.left.set(self.each_second);
        if let count @ 1.. = self.omitted.take() {
            self.offer(Seen::Omitted { count }, count);
        }
    }

    /// The emulator has closed, so this may wait for the printer.
    pub(super) fn finish(&self) {
        if let count @ 1.. = self.omitted.take() {
            self.sightings.send(self.sighting(Seen::Omitted { count })).ok();
        }
    }
}

/// Prints until every [`Budget`] is gone.
pub(super) fn print(queue: Receiver<Sighting>, listed: &[Listed], console: &Console) {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        seen: Seen,
        emulator: &'a str,
    }
    let lines = EventLines::new(listed.iter().map(Listed::name));
    for Sighting { emulator, at, seen } in queue {
        let (name, mut line) = (listed[emulator].name(), String::new());
        match seen {
            _ if console.json => console.emit_json(&Line { seen, emulator: name }),
            Seen::Exchange(exchange) => lines.exchange(at, name, &exchange, &mut line),
            Seen::Omitted { count } => lines.omitted(at, name, count, &mut line),
        }
        console.show(&line);
    }
}
