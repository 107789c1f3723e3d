//! Decodes embedded content, once however many entries share it.

use std::collections::BTreeMap;
use std::sync::Arc;

use wiretrial_base::{BitRate, Diagnostic, Probability, Time};
use wiretrial_network::udp::ReplayedPacket;
use wiretrial_network::{TraceData, TraceRow};

use crate::data;
use crate::document::{Column, Encoded, Field, JitterTable, LinkTrace, PacketTrace, Points};
use crate::findings::Findings;

#[derive(Clone)]
pub(super) struct Recording {
    pub(super) data: TraceData,
    pub(super) has_rate: bool,
    pub(super) has_loss: bool,
    pub(super) least_delay: Option<Time>,
}

#[derive(Clone)]
pub(super) struct Packets {
    pub(super) all: Arc<[ReplayedPacket]>,
    /// Each once, in rising order.
    pub(super) sizes: Arc<[u16]>,
}

/// Keyed by the address of the shared content. `None` is content whose fault has been reported.
#[derive(Default)]
pub(super) struct Contents {
    tables: BTreeMap<(usize, u64), Option<Arc<[f64]>>>,
    recordings: BTreeMap<usize, Option<Recording>>,
    packets: BTreeMap<usize, Option<Packets>>,
}

fn address(field: &Field<Encoded>) -> Option<usize> {
    Some(field.get()?.0.as_ptr().addr())
}

fn decode<T>(
    field: &Field<Encoded>,
    decoder: impl FnOnce(&str) -> Result<T, Diagnostic>,
    findings: &mut Findings,
) -> Option<T> {
    decoder(&field.get()?.0).map_err(|problem| findings.push(field.span(), problem)).ok()
}

impl Contents {
    pub(super) fn table(
        &mut self,
        table: &JitterTable,
        findings: &mut Findings,
    ) -> Option<Arc<[f64]>> {
        let (samples, scale) = (table.samples.copied().unwrap_or(0), table.scale.copied()?);
        let decoder = |text: &str| data::JitterTable::decode(samples as u32, scale as u32, text);
        let entries = || Some(decode(&table.values, decoder, findings)?.entries().collect());
        self.tables.entry((address(&table.values)?, scale)).or_insert_with(entries).clone()
    }

    pub(super) fn recording(
        &mut self,
        trace: &LinkTrace,
        findings: &mut Findings,
    ) -> Option<Recording> {
        if let Some(points) = trace.points.get() {
            let address = points.at_ns.get()?.0.as_ptr().addr();
            return self
                .recordings
                .entry(address)
                .or_insert_with(|| rows(points, findings))
                .clone();
        }
        let recording = || {
            let opportunities = decode(&trace.opportunities, data::decode_opportunities, findings)?;
            let data = TraceData::Opportunities(opportunities.into());
            Some(Recording { data, has_rate: true, has_loss: false, least_delay: None })
        };
        self.recordings.entry(address(&trace.opportunities)?).or_insert_with(recording).clone()
    }

    pub(super) fn packets(
        &mut self,
        trace: &PacketTrace,
        findings: &mut Findings,
    ) -> Option<Packets> {
        let packets = || {
            let decoder = |text: &str| data::PacketTrace::decode(text, 0, 0);
            let all = decode(&trace.packets, decoder, findings)?.packets;
            let mut sizes: Vec<_> = all.iter().map(|packet| packet.size).collect();
            sizes.sort_unstable();
            sizes.dedup();
            Some(Packets { all: all.into(), sizes: sizes.into() })
        };
        self.packets.entry(address(&trace.packets)?).or_insert_with(packets).clone()
    }
}

fn rows(points: &Points, findings: &mut Findings) -> Option<Recording> {
    fn numbers(column: &Field<Column>) -> Option<Option<&[u64]>> {
        Some(column.optional()?.map(|column| &*column.0))
    }
    let (times, period) = (&points.at_ns.get()?.0, points.period_ns.copied()?);
    let (rates, delays) = (numbers(&points.rate_bps)?, numbers(&points.delay_ns)?);
    let losses = numbers(&points.loss_micro_percent)?;
    let lengths: Vec<_> = [rates, delays, losses].into_iter().flatten().map(<[_]>::len).collect();
    let is_sound = times.is_sorted_by(|one, next| one < next)
        && times.last().is_some_and(|last| *last < period)
        && !lengths.is_empty()
        && lengths.iter().all(|length| *length == times.len())
        && losses.into_iter().flatten().all(|loss| *loss <= Probability::ALWAYS.0.into());
    if !is_sound {
        let expected = "columns of one length, with rising times below the period";
        findings.push(points.at_ns.span(), data::damaged(expected));
        return None;
    }
    let row = |index: usize| TraceRow {
        at: Time(times[index]),
        rate: rates.map(|rates| BitRate(rates[index])),
        delay: delays.map(|delays| Time(delays[index])),
        loss: losses.map(|losses| Probability(losses[index] as u32)),
    };
    Some(Recording {
        data: TraceData::Rows { rows: (0..times.len()).map(row).collect(), period: Time(period) },
        has_rate: rates.is_some(),
        has_loss: losses.is_some(),
        least_delay: delays.and_then(|delays| delays.iter().copied().min()).map(Time),
    })
}
