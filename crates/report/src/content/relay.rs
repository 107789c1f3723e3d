//! What relays did to their traffic.

use wiretrial_base::Time;
use wiretrial_record::experiment::{ImpairmentRecord, RelayCounts};

use crate::number::{bytes, count, time};
use crate::{Cell, Table, Tone};

const COUNTS: [&str; 4] = ["received", "forwarded", "bytes", ""];

pub(crate) fn relays(relays: &[ImpairmentRecord], limit: usize) -> Table {
    let mut table = Table::new(["relay", "route"].iter().chain(&COUNTS)).numeric(2..5);
    for ImpairmentRecord { node, protocol, listen, target, counts, .. } in relays.iter().take(limit)
    {
        let route = format!("{} {listen} → {target}", format!("{protocol:?}").to_lowercase());
        table.row([node.into(), route.into()].into_iter().chain(cells(counts)));
    }
    table.out_of(relays.len(), "relay")
}

pub(crate) fn phases<'a>(
    relays: impl Iterator<Item = &'a ImpairmentRecord>,
    limit: usize,
) -> Table {
    let headings = ["relay", "profile", "from", "to"].iter().chain(&COUNTS);
    let (mut table, mut total) = (Table::new(headings).numeric(2..7), 0_usize);
    for relay in relays {
        total = total.saturating_add(relay.phases.len()).saturating_add(relay.earlier_phases as _);
        for phase in relay.phases.iter().take(limit - table.rows.len()) {
            let moment = |ms| if ms == 0 { "0".to_owned() } else { time(Time::from_millis(ms)) };
            let words = [&relay.node, &phase.profile, &moment(phase.from_ms), &moment(phase.to_ms)];
            table.row(words.map(Cell::from).into_iter().chain(cells(&phase.counts)));
        }
    }
    table.out_of(total, "phase")
}

/// `40 received, 38 forwarded, 1.2 kB, 2 dropped`.
pub(crate) fn in_a_line(counts: &RelayCounts) -> String {
    let (received, forwarded) = (count(counts.received), count(counts.forwarded));
    let usual = format!("{received} received, {forwarded} forwarded, {}", bytes(counts.bytes));
    others(counts).fold(usual, |line, other| format!("{line}, {other}"))
}

fn cells(counts: &RelayCounts) -> [Cell; 4] {
    [
        count(counts.received).into(),
        count(counts.forwarded).into(),
        bytes(counts.bytes).into(),
        Tone::Doubtful.cell(Vec::from_iter(others(counts)).join(", ")),
    ]
}

fn others(counts: &RelayCounts) -> impl Iterator<Item = String> {
    let others = counts.named().into_iter().filter(|(name, it)| *it > 0 && !COUNTS.contains(name));
    others.map(|(name, number)| match (name, number) {
        ("connections", 1) => "1 connection".to_owned(),
        _ => format!("{} {name}", count(number)),
    })
}
