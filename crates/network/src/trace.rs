//! Recorded behaviour of one direction of a link, and its playback as steps.

use std::sync::Arc;

use wiretrial_base::{BitRate, Probability, Time};

use crate::{Action, Impairments, Loss, Setting, Side};

#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub data: TraceData,
    pub offset: Offset,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TraceData {
    /// At least one row, with times that strictly rise and stay below `period`. Until the first
    /// row the link is as written; on later passes the last row holds until then.
    Rows {
        rows: Arc<[TraceRow]>,
        period: Time,
    },
    Opportunities(Arc<Opportunities>),
}

/// Where in its trace a run begins. Both directions of a link share one random draw, so traces
/// that were recorded together stay together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    /// Taken modulo the period.
    Fixed(Time),
    Random,
}

/// What holds from `at` until the next row. `None` keeps the link's own value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceRow {
    pub at: Time,
    /// Zero is a stall.
    pub rate: Option<BitRate>,
    pub delay: Option<Time>,
    pub loss: Option<Probability>,
}

/// The moments at which a link may send one full frame's worth of bytes, as Mahimahi records them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opportunities {
    /// Never falling. The last is above zero, and is the period.
    pub times: Vec<Time>,
}

impl Opportunities {
    /// Frame bytes that one opportunity carries.
    pub const BYTES: u32 = 1514;

    pub fn period(&self) -> Time {
        self.times[self.times.len() - 1]
    }

    pub fn mean_rate(&self) -> BitRate {
        let bits = self.times.len() as f64 * f64::from(Self::BYTES * 8);
        BitRate((bits / self.period().as_secs_f64()).round() as u64)
    }
}

impl TraceData {
    pub fn period(&self) -> Time {
        match self {
            Self::Rows { period, .. } => *period,
            Self::Opportunities(opportunities) => opportunities.period(),
        }
    }
}

/// Plays one direction's trace.
pub(crate) struct TracePlayer<'a> {
    data: &'a TraceData,
    side: Side,
    written: &'a Impairments,
    begin: Time,
    offset: Time,
    /// When the link returns to its written state.
    finish: Time,
    phase_end: Time,
    /// Counts rows over all passes; `None` before the first step.
    next_row: Option<u64>,
    current: TraceRow,
    finished: bool,
}

const NO_ROW: TraceRow = TraceRow { at: Time::ZERO, rate: None, delay: None, loss: None };

impl<'a> TracePlayer<'a> {
    pub(crate) fn new(
        data: &'a TraceData,
        side: Side,
        written: &'a Impairments,
        playing: std::ops::Range<Time>,
        offset: Time,
        repeat: bool,
    ) -> Self {
        let offset = Time(offset.0 % data.period().0);
        let finish = if repeat { Time::NEVER } else { playing.start + (data.period() - offset) };
        Self {
            data,
            side,
            written,
            begin: playing.start,
            offset,
            finish,
            phase_end: playing.end,
            next_row: None,
            current: NO_ROW,
            finished: false,
        }
    }

    /// The next row and its time in the run, or the return to the written link.
    fn advance(&mut self, rows: &[TraceRow], period: Time) -> (Time, TraceRow) {
        let Some(number) = self.next_row else {
            let passed = rows.partition_point(|row| row.at <= self.offset);
            self.next_row = Some(passed as u64);
            return (self.begin, rows[..passed].last().copied().unwrap_or(NO_ROW));
        };
        self.next_row = Some(number + 1);
        let row = rows[(number % rows.len() as u64) as usize];
        let at = self.begin + (period.times(number / rows.len() as u64) + row.at - self.offset);
        self.finished = at >= self.finish;
        if self.finished { (self.finish, NO_ROW) } else { (at, row) }
    }

    fn changes_to(&mut self, row: TraceRow) -> Vec<Setting> {
        let old = std::mem::replace(&mut self.current, row);
        let written = self.written;
        let changes = [
            (old.rate != row.rate).then(|| Setting::Rate(row.rate.or(written.rate))),
            (old.delay != row.delay).then(|| Setting::Delay(row.delay.unwrap_or(written.delay))),
            (old.loss != row.loss)
                .then(|| Setting::Loss(row.loss.map(Loss::Random).or(written.loss))),
        ];
        changes.into_iter().flatten().collect()
    }
}

impl Iterator for TracePlayer<'_> {
    type Item = (Time, Action);

    fn next(&mut self) -> Option<Self::Item> {
        match self.data {
            TraceData::Opportunities(opportunities) => {
                if self.next_row.replace(0).is_none() {
                    return Some((
                        self.begin,
                        Action::StartOpportunities(self.side, opportunities.clone(), self.offset),
                    ));
                }
                let ends =
                    !std::mem::replace(&mut self.finished, true) && self.finish < self.phase_end;
                ends.then_some((self.finish, Action::EndOpportunities(self.side)))
            }
            TraceData::Rows { rows, period } => {
                // A whole pass without a change means that none will come, unless the trace ends.
                for _ in 0..rows.len() + 2 {
                    if self.finished {
                        break;
                    }
                    let (at, row) = self.advance(rows, *period);
                    // A stall outlasts the phase only as long as the trace says, or the frames
                    // that wait behind it would count as lost.
                    if at >= self.phase_end && self.current.rate != Some(BitRate(0)) {
                        break;
                    }
                    let changes = self.changes_to(row);
                    if !changes.is_empty() {
                        return Some((at, Action::Set(self.side, changes)));
                    }
                }
                self.finished = true;
                None
            }
        }
    }
}
