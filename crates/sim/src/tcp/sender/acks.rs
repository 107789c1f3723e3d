//! What an ACK tells the sender: deliveries, round trips, reordering and duplicates.

use wiretrial_base::Time;

use super::Sender;
use super::recovery::Phase;
use crate::tcp::hystart::Sample;
use crate::tcp::rack::DUPLICATE_THRESHOLD;
use crate::tcp::scoreboard::Sent;
use crate::tcp::{Flags, Segment, clock};

/// The news in one ACK.
#[derive(Default)]
pub(super) struct News {
    pub echo: u32,
    pub advances: bool,
    pub has_ece: bool,
    pub has_new_sack: bool,
    pub has_duplicate: bool,
    /// Whether a segment from before this phase has arrived without being sent again.
    pub has_original: bool,
    /// Whether RACK's timer was set.
    pub awaits_reordering: bool,
    delivered: u32,
    /// When the first and the last were sent of the deliveries that were sent only once.
    timed: Option<(Time, Time)>,
    /// The lowest of those.
    lowest_original: Option<u64>,
}

impl News {
    fn count(&mut self, sent: &Sent, phase_end: u64) {
        self.delivered += 1;
        if !sent.was_resent {
            self.has_original |= sent.end() <= phase_end;
            self.timed = Some((self.timed.map_or(sent.at, |(first, _)| first), sent.at));
            self.lowest_original = Some(sent.seq.min(self.lowest_original.unwrap_or(u64::MAX)));
        }
    }
}

impl Sender {
    /// `segment` must not acknowledge more than was sent.
    #[inline]
    pub(in crate::tcp) fn handle_ack(&mut self, now: Time, segment: &Segment) {
        self.unanswered_probes = 0;
        self.note_peer_window(segment);
        let is_idle = self.scoreboard.outstanding() == 0;
        if segment.ack >= self.buffer.acked && !(is_idle && segment.sack_count == 0) {
            self.handle_news(now, segment);
        }
    }

    /// The peer never takes back room that it has offered.
    pub(super) fn note_peer_window(&mut self, segment: &Segment) {
        self.peer_edge = self.peer_edge.max(segment.ack + u64::from(segment.window));
        self.widest_peer_window = self.widest_peer_window.max(segment.window);
    }

    fn handle_news(&mut self, now: Time, segment: &Segment) {
        let mut news = News {
            echo: segment.echo,
            advances: segment.ack > self.buffer.acked,
            has_ece: self.uses_ecn && segment.flags.contains(Flags::ECE),
            ..News::default()
        };
        let (highest_sacked, losses) = (self.scoreboard.highest_sacked(), self.scoreboard.losses);
        if news.advances {
            self.take_acked(now, segment.ack, &mut news);
        }
        if segment.sack_count > 0 {
            self.take_sacks(now, segment, &mut news);
        }
        if let (Some(highest), Some(lowest)) = (highest_sacked, news.lowest_original)
            && lowest < highest
        {
            self.rack.note_reordering((highest - lowest).div_ceil(self.mss.into()));
        }
        self.buffer.joined = u64::from(self.scoreboard.joined()) * u64::from(self.mss);
        self.measure(now, &news);
        self.judge_tail_probe(now, segment, &news);

        self.tests_timeout = false;
        if self.phase != Phase::Open || !news.advances || news.has_ece || segment.sack_count > 0 {
            self.review_phase(now, &mut news);
        }
        if news.advances && !news.awaits_reordering {
            self.restart_timer(now);
        }
        if self.phase.is_reducing() {
            let is_clean = news.advances && self.scoreboard.losses == losses;
            self.window.reduce(self.scoreboard.in_flight(), news.delivered, is_clean);
        } else if news.advances || self.rack.reordering > DUPLICATE_THRESHOLD {
            self.window.grow(now, news.delivered);
        }
    }

    fn take_acked(&mut self, now: Time, ack: u64, news: &mut News) {
        let mut is_ambiguous = false;
        while let Some(sent) = self.scoreboard.pop_acked(ack) {
            is_ambiguous |= sent.was_resent;
            if !sent.is_sacked() {
                news.count(&sent, self.phase_end);
                self.rack.note_delivery(now, &sent, self.rtt.least);
            }
        }
        if is_ambiguous {
            (news.timed, news.has_original) = (None, false);
        }
        self.buffer.acknowledge(ack);
        self.stalled_since = None;
    }

    fn take_sacks(&mut self, now: Time, segment: &Segment, news: &mut News) {
        let mut blocks = segment.sacks();
        // RFC 2883: a first block that is acknowledged already, or lies in the second, is a duplicate.
        if let Some(first) = blocks.next() {
            let holds_first =
                |it: std::ops::Range<u64>| it.start <= first.start && first.end <= it.end;
            news.has_duplicate =
                first.start < segment.ack || blocks.next().is_some_and(holds_first);
            if news.has_duplicate {
                self.note_duplicate(first.end);
            }
        }
        let delivered = news.delivered;
        for block in segment.sacks().skip(news.has_duplicate.into()) {
            if segment.ack < block.start && block.end <= self.buffer.next {
                self.scoreboard.sack(block, |sent| {
                    news.count(sent, self.phase_end);
                    self.rack.note_delivery(now, sent, self.rtt.least);
                });
            }
        }
        news.has_new_sack = news.delivered > delivered;
    }

    /// The segment that ends at `end` has arrived twice.
    fn note_duplicate(&mut self, end: u64) {
        self.undo.note_duplicate(end);
        if self.tail_probe == Some((end, true)) {
            self.tail_probe = None;
        } else if self.resent_segments > 0 {
            self.rack.note_duplicate(self.buffer.acked, self.buffer.next);
        }
    }

    fn measure(&mut self, now: Time, news: &News) {
        let (for_timeout, rtt) = match news.timed {
            // The first includes the time that the peer held its ACK back.
            Some((first, last)) => (now - first, now - last),
            None if news.advances => (clock::since(news.echo, now), clock::since(news.echo, now)),
            None => return,
        };
        let (acked, next) = (self.buffer.acked, self.buffer.next);
        self.rtt.least = self.rtt.least.min(rtt);
        self.rtt.sample(for_timeout, acked, next);
        self.window.sample(Sample { now, rtt, acked, next });
    }

    /// A probe that mended a loss hid it, so the window must still be reduced (RFC 8985, 7.4).
    fn judge_tail_probe(&mut self, now: Time, segment: &Segment, news: &News) {
        let Some((end, is_repeat)) = self.tail_probe.filter(|(end, _)| segment.ack >= *end) else {
            return;
        };
        if is_repeat && segment.ack > end {
            self.begin_reduction(false);
            self.window.end_reduction(now);
            self.phase = Phase::Open;
        } else if !is_repeat || !(news.advances || news.has_new_sack || segment.len > 0) {
            self.tail_probe = None;
        }
    }
}
