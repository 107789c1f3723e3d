//! FQ-CoDel, as RFC 8290 §4 gives it. The hash has no random salt, so the same flows share a
//! lane in every run.

use std::collections::VecDeque;

use wiretrial_base::Time;

use super::codel::{Codel, CodelRules};
use super::lane::{Lane, Waiting};
use crate::ledger::Ledger;
use crate::{DropCause, Packet};

/// The most that one overflow takes from the fullest lane, so that the search for it is rare.
const OVERFLOW_BATCH: u64 = 64;

#[derive(Clone, Debug)]
pub(super) struct FqCodel<P> {
    rules: CodelRules,
    quantum: i64,
    bucket_count: u32,
    /// By bucket, one more than its position in `flows`; 0 until it is first used.
    buckets: Vec<u32>,
    flows: Vec<Flow<P>>,
    new_flows: VecDeque<u32>,
    old_flows: VecDeque<u32>,
    frames: u64,
    bytes: u64,
}

#[derive(Clone, Debug)]
struct Flow<P> {
    lane: Lane<P>,
    codel: Codel,
    credit: i64,
    /// It is in one of the two lists.
    active: bool,
}

impl<P: Packet> FqCodel<P> {
    pub(super) fn new(rules: CodelRules, bucket_count: u32, quantum: u32) -> Self {
        let (buckets, flows, new_flows, old_flows) = Default::default();
        Self {
            rules,
            quantum: quantum.into(),
            bucket_count,
            buckets,
            flows,
            new_flows,
            old_flows,
            frames: 0,
            bytes: 0,
        }
    }

    #[inline]
    pub(super) fn backlog(&self) -> (u64, u64) {
        (self.frames, self.bytes)
    }

    pub(super) fn enqueue(
        &mut self,
        frame: Waiting<P>,
        fits: impl Fn(u64, u64) -> bool,
        ledger: &mut Ledger<P>,
    ) {
        let index = self.flow_of(frame.packet.flow());
        let flow = &mut self.flows[index as usize];
        self.frames += 1;
        self.bytes += frame.bytes();
        flow.lane.push(frame);
        if !flow.active {
            (flow.active, flow.credit) = (true, self.quantum);
            self.new_flows.push_back(index);
        }
        while !fits(self.frames, self.bytes) {
            let Some(Flow { lane, .. }) =
                self.flows.iter_mut().max_by_key(|flow| flow.lane.bytes())
            else {
                return;
            };
            let batch = (lane.frames() / 2).clamp(1, OVERFLOW_BATCH);
            for frame in (0..batch).filter_map(|_| lane.pop()) {
                self.bytes -= frame.bytes();
                ledger.lose(&frame, DropCause::Overflow);
            }
            self.frames -= batch;
        }
    }

    pub(super) fn dequeue(&mut self, now: Time, ledger: &mut Ledger<P>) -> Option<Waiting<P>> {
        loop {
            let is_new = !self.new_flows.is_empty();
            let list = if is_new { &mut self.new_flows } else { &mut self.old_flows };
            let index = *list.front()?;
            let flow = &mut self.flows[index as usize];
            if flow.credit <= 0 {
                flow.credit += self.quantum;
                list.pop_front();
                self.old_flows.push_back(index);
                continue;
            }

            let (other_frames, other_bytes) =
                (self.frames - flow.lane.frames(), self.bytes - flow.lane.bytes());
            let frame = flow.codel.dequeue(&self.rules, now, &mut flow.lane, other_bytes, ledger);
            (self.frames, self.bytes) =
                (other_frames + flow.lane.frames(), other_bytes + flow.lane.bytes());
            if let Some(frame) = frame {
                flow.credit -= frame.bytes() as i64;
                return Some(frame);
            }
            list.pop_front();
            // An emptied new flow takes a turn among the old, or it could starve them.
            flow.active = is_new && !self.old_flows.is_empty();
            if flow.active {
                self.old_flows.push_back(index);
            }
        }
    }

    pub(super) fn visit(&self, visitor: &mut impl FnMut(&Waiting<P>)) {
        self.flows.iter().for_each(|flow| flow.lane.visit(visitor));
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.rules, self.bucket_count, self.quantum as u32);
    }

    fn flow_of(&mut self, hash: u32) -> u32 {
        if self.buckets.is_empty() {
            self.buckets = vec![0; self.bucket_count as usize];
        }
        let bucket =
            &mut self.buckets[((u64::from(hash) * u64::from(self.bucket_count)) >> 32) as usize];
        if *bucket == 0 {
            self.flows.push(Flow {
                lane: Lane::default(),
                codel: Codel::default(),
                credit: 0,
                active: false,
            });
            *bucket = self.flows.len() as u32;
        }
        *bucket - 1
    }
}
