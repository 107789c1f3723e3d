//! The receiving half of an open connection: it puts segments in order, and reports gaps (RFC 2018),
//! duplicates (RFC 2883) and congestion marks (RFC 3168).
//!
//! Only segments without data carry SACK blocks, so an end that sends while it has a gap sends a
//! few more segments than Linux would. Nothing that fits the window is dropped for want of memory.

use std::ops::Range;

use wiretrial_base::Time;

use super::ack_timing::{AckTiming, MOST_QUICK_ACKS};
use super::contents::Contents;
use super::ranges::Ranges;
use super::receive_window::ReceiveWindow;
use super::rtt::Rtt;
use super::segment::MOST_SACKS;
use super::{Config, Flags, Segment, clock};

/// What the peer's segments are taken to hold until a longer one comes (RFC 9293).
const ASSUMED_MSS: u32 = 536;

pub(super) struct Receiver {
    pub timing: AckTiming,
    pub window: ReceiveWindow,
    /// The next sequence number to read, the last that was acknowledged, and the next to arrive.
    read: u64,
    acked: u64,
    pub next: u64,
    fin: Option<u64>,
    contents: Contents,
    /// What has come out of order.
    early: Ranges,
    early_bytes: u64,
    /// A sequence number in each of the blocks that changed last, the newest first.
    recent: [u64; MOST_SACKS],
    duplicate: Option<Range<u64>>,
    peer_mss: u32,
    /// The time stamp to echo.
    pub echo: u32,
    owes_ece: bool,
}

impl Receiver {
    pub(super) fn new(config: &Config) -> Self {
        Self {
            timing: AckTiming::default(),
            window: ReceiveWindow::new(config),
            read: 0,
            acked: 0,
            next: 0,
            fin: None,
            contents: Contents::default(),
            early: Ranges::default(),
            early_bytes: 0,
            recent: [0; MOST_SACKS],
            duplicate: None,
            peer_mss: ASSUMED_MSS,
            echo: 0,
            owes_ece: false,
        }
    }

    pub(super) fn open(&mut self, now: Time, syn: &Segment) {
        let start = syn.seq + 1;
        (self.read, self.acked, self.next, self.echo) = (start, start, start, syn.stamp);
        self.window.open(now, start);
    }

    pub(super) fn unread(&self) -> u64 {
        self.next - u64::from(self.is_finished()) - self.read
    }

    /// Whether all that the peer will send has arrived.
    pub(super) fn is_finished(&self) -> bool {
        self.fin.is_some_and(|fin| self.next > fin)
    }

    pub(super) fn has_blocks(&self) -> bool {
        !self.early.is_empty() || self.duplicate.is_some()
    }

    #[inline]
    pub(super) fn handle_segment(&mut self, now: Time, segment: &Segment, marked: bool, rtt: &Rtt) {
        // RFC 7323: echo the oldest segment that the next ACK covers.
        if segment.seq <= self.acked && !clock::is_before(segment.stamp, self.echo) {
            self.echo = segment.stamp;
        }
        if segment.end() > segment.seq {
            self.handle_data(now, segment, marked, rtt);
        } else if segment.seq + 1 == self.next && !self.is_finished() {
            // A probe of the window.
            self.timing.is_due = true;
        }
    }

    /// Takes `length` unread bytes, and fills `out` with the first of them.
    pub(super) fn consume(&mut self, now: Time, length: u64, out: &mut [u8]) {
        if !out.is_empty() {
            self.contents.copy(self.read, out);
        }
        // Linux takes stock after the first segment, so data that waited behind a gap is not
        // mistaken for a faster sender.
        let first = length.min(self.peer_mss.into());
        self.window.note_read(now, self.read + first, self.unread() - first, self.early_reach());
        self.read += length;
        self.contents.forget_before(self.read);
        if self.held() == 0 {
            self.timing.note_drained();
        }
        let has_doubled = self.room() >= (2 * self.offered()).max(1 << self.window.scale);
        self.timing.is_due |= self.is_two_behind() || (has_doubled && !self.is_finished());
    }

    /// Fills in what `segment` says of this direction.
    #[inline]
    pub(super) fn acknowledge(&mut self, now: Time, segment: &mut Segment) {
        self.acked = self.next;
        segment.ack = self.next;
        segment.flags = segment.flags | Flags::ACK | Flags::ECE.when(self.owes_ece);
        segment.window = self.window.offer(self.next, self.room());
        segment.window_scale = self.window.scale;
        (segment.stamp, segment.echo) = (clock::stamp(now), self.echo);
        if segment.len == 0 && self.has_blocks() {
            self.add_blocks(segment);
        }
        self.timing.note_sent(now, segment.len > 0);
    }

    fn handle_data(&mut self, now: Time, segment: &Segment, is_marked: bool, rtt: &Rtt) {
        let (seq, end) = (segment.seq, segment.end());
        let data_end = seq + u64::from(segment.len);
        if seq < self.next {
            self.duplicate = Some(seq..end.min(self.next));
        }
        if end <= self.next || data_end > self.window.edge {
            self.timing.hurry(self.quick_acks());
            self.timing.is_due = true;
            return;
        }
        self.note_congestion(segment, is_marked);
        if segment.flags.contains(Flags::FIN) {
            self.fin = Some(data_end);
        }
        let is_in_order = seq <= self.next;
        if seq == self.next && self.early.is_empty() {
            self.next = end;
            if let Some(data) = &segment.data {
                self.contents.insert(seq, data);
            }
        } else {
            self.reassemble(segment);
        }
        if is_in_order {
            self.note_arrival(now, segment, rtt);
        }
        if self.window.widen(segment.len, self.held(), self.peer_mss) {
            self.timing.note_wider_window();
        }
        self.timing.is_due |= self.is_finished();
        self.timing.is_due |= self.is_two_behind() && self.room() >= self.offered();
        self.timing.schedule(now, rtt, (!self.early.is_empty()).then_some(self.next));
    }

    fn note_congestion(&mut self, segment: &Segment, is_marked: bool) {
        if segment.flags.contains(Flags::CWR) {
            // The peer's window may be down to one segment.
            (self.owes_ece, self.timing.is_due) = (false, true);
        }
        if is_marked && !std::mem::replace(&mut self.owes_ece, true) {
            self.timing.hurry(2);
        }
    }

    fn note_arrival(&mut self, now: Time, segment: &Segment, rtt: &Rtt) {
        let is_short = segment.len < self.peer_mss;
        let is_push = segment.flags.contains(Flags::PSH);
        // A short segment in the middle of a write shows that the path's MTU has fallen.
        if !is_short || (!is_push && segment.len >= ASSUMED_MSS) {
            self.peer_mss = segment.len;
            self.window.note_echo(now, segment.echo);
        }
        if is_short || is_push {
            self.timing.note_push(is_short);
        }
        let (offered, mss) = (self.offered(), self.peer_mss);
        self.timing.note_arrival(now, rtt, || quick_acks(offered, mss));
    }

    fn reassemble(&mut self, segment: &Segment) {
        let range = segment.seq.max(self.next)..segment.end();
        let (blocks, bytes) = (self.early.count(), self.early_bytes);
        self.early.insert(range.clone(), |new| {
            self.early_bytes += new.end - new.start;
            if let Some(data) = &segment.data {
                let offset = |seq: u64| ((seq - segment.seq) as usize).min(data.len());
                self.contents.insert(new.start, &data[offset(new.start)..offset(new.end)]);
            }
        });
        if let Some(joined) = self.early.pop_from(self.next) {
            self.early_bytes -= joined.end - joined.start;
            self.next = joined.end;
            self.timing.is_due |= self.early.is_empty();
            return;
        }
        if self.early_bytes == bytes {
            self.duplicate = Some(range.clone());
            self.timing.is_due = true;
        }
        if blocks >= 2 && self.early.count() > blocks {
            self.timing.stop_merging();
        }
        if let Some(block) = self.early.around(range.start) {
            let stale = self.recent.iter().position(|seq| block.contains(seq));
            self.recent[..=stale.unwrap_or(MOST_SACKS - 1)].rotate_right(1);
            self.recent[0] = range.start;
        }
        self.window.make_room(self.early_reach());
    }

    fn add_blocks(&mut self, segment: &mut Segment) {
        if let Some(duplicate) = self.duplicate.take() {
            segment.push_sack(&duplicate);
        }
        for (index, &seq) in self.recent.iter().enumerate() {
            if let Some(block) = self.early.around(seq)
                && !self.recent[..index].iter().any(|newer| block.contains(newer))
            {
                segment.push_sack(block);
            }
        }
    }

    fn quick_acks(&self) -> u32 {
        quick_acks(self.offered(), self.peer_mss)
    }

    fn is_two_behind(&self) -> bool {
        self.next - self.acked > self.peer_mss.into()
    }

    fn early_reach(&self) -> u64 {
        self.early.end().map_or(0, |end| end - self.next)
    }

    fn held(&self) -> u64 {
        self.next - self.read + self.early_bytes
    }

    fn room(&self) -> u64 {
        self.window.room(self.held(), self.peer_mss)
    }

    /// What is left of the last offer.
    fn offered(&self) -> u64 {
        self.window.edge.saturating_sub(self.next)
    }
}

/// Enough for half of the window.
fn quick_acks(window: u64, mss: u32) -> u32 {
    (window / u64::from(2 * mss)).clamp(2, MOST_QUICK_ACKS.into()) as u32
}
