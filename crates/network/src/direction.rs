//! One direction of a link: its stages, joined in their fixed order.

use wiretrial_base::{BitRate, Seed, Time};

use crate::ledger::{Ledger, Passage};
use crate::queue::{Queue, Waiting};
use crate::stage::{Delay, DelayLine, Hazards, Shaper};
use crate::{
    Action, Counters, DropCause, Impairments, Packet, QueueSample, QueueSettings, Setting,
};

/// A super-packet that the rate would take longer than this to send is split.
const WHOLE_WITHIN: Time = Time::from_micros(100);

/// After [`handle_packet`](Self::handle_packet) or [`handle_action`](Self::handle_action), wait
/// until [`poll_timeout`](Self::poll_timeout), then drain [`poll_delivery`](Self::poll_delivery).
/// `now` never decreases.
///
/// Transmission has no deadline of its own: each call first makes up the transmissions that were
/// due. So a frame costs its driver one wake-up, for its delivery.
#[derive(Clone, Debug)]
// In the order of use, so that a frame touches few cache lines.
#[repr(C)]
pub struct Direction<P> {
    mtu: u16,
    outage: bool,
    down: bool,
    /// Frames up to this number meet no hazard, and need not ask.
    calm_until: u64,
    /// The frame that is being sent, which is staged in `line`, with its count of frames.
    sending: Option<Waiting<u64>>,
    /// When it will have been sent; never, if there is none.
    finish: Time,
    /// No frame that waits or is being sent has a shorter delay.
    shortest_delay: Time,
    line: DelayLine<P>,
    delay: Delay,
    shaper: Shaper,
    queue: Queue<P>,
    /// Frames that have started transmission, and their bytes.
    transmitted: (u64, u64),
    ledger: Ledger<P>,
    /// Absent on a link that has never had any.
    hazards: Option<Box<Hazards>>,
    /// The number of the last frame that they know of.
    hazards_at: u64,
    impairments: Impairments,
    seed: Seed,
}

impl<P: Packet> Direction<P> {
    /// `seed` is this direction's own.
    pub fn new(impairments: &Impairments, queue: QueueSettings, mtu: u16, seed: Seed) -> Self {
        let mut queue = Queue::new(queue, mtu, seed);
        queue.set_rate(impairments.rate);
        Self {
            hazards: Hazards::needed_for(impairments)
                .then(|| Box::new(Hazards::new(impairments, seed))),
            hazards_at: 0,
            calm_until: 0,
            delay: Delay::new(impairments, seed),
            queue,
            shaper: Shaper::new(impairments.rate),
            sending: None,
            finish: Time::NEVER,
            shortest_delay: Time::NEVER,
            line: DelayLine::default(),
            mtu,
            outage: false,
            down: false,
            transmitted: (0, 0),
            ledger: Ledger::new(),
            impairments: impairments.clone(),
            seed,
        }
    }

    #[inline(always)]
    pub fn handle_packet(&mut self, now: Time, packet: P) {
        if packet.frames() > 1 && !self.can_carry_whole(now, &packet) {
            packet.split().for_each(|frame| self.offer(now, frame));
        } else {
            self.offer(now, packet);
        }
    }

    #[inline(always)]
    fn offer(&mut self, now: Time, packet: P) {
        self.ledger.counters.sent += packet.frames();
        if self.ledger.counters.sent <= self.calm_until && packet.ip_length() <= self.mtu.into() {
            self.admit(now, packet);
        } else {
            self.face_hazards(now, packet);
        }
    }

    #[inline(always)]
    pub fn poll_delivery(&mut self, now: Time) -> Option<P> {
        self.catch_up(now);
        loop {
            let packet = self.line.pop(now)?;
            if self.outage {
                self.ledger.leave_line(now, &packet, Some(DropCause::Outage));
            } else if packet.is_ruined() {
                self.ledger.leave_line(now, &packet, Some(DropCause::Corrupted));
            } else {
                self.ledger.leave_line(now, &packet, None);
                return Some(packet);
            }
        }
    }

    /// No frame is delivered before this; [`Time::NEVER`] if none is on its way.
    #[inline]
    pub fn poll_timeout(&self) -> Time {
        self.line.next_due().min(self.finish + self.shortest_delay)
    }

    pub fn handle_action(&mut self, now: Time, action: &Action) {
        self.catch_up(now);
        self.end_calm(self.ledger.counters.sent);
        let finish = self.sending.as_ref().map(|_| self.finish);
        match action {
            Action::Set(_, settings) => settings.iter().for_each(|setting| self.set(now, setting)),
            Action::OutageStart(_) => self.outage = true,
            Action::OutageEnd(_) => self.outage = false,
            Action::Down => {
                self.discard_all(now, DropCause::Down);
                self.down = true;
            }
            Action::Up => self.down = false,
            Action::StartOpportunities(_, trace, offset) => {
                let finish = self.shaper.set_trace(now, Some((trace.clone(), *offset)), finish);
                self.after_new_rate(now, finish);
            }
            Action::EndOpportunities(_) => {
                let finish = self.shaper.set_trace(now, None, finish);
                self.after_new_rate(now, finish);
            }
        }
    }

    /// Takes back a delivery that the far node could not pass on.
    #[inline]
    pub fn revoke_delivery(&mut self, packet: &P, cause: DropCause) {
        self.ledger.revoke_delivery(packet, cause);
    }

    /// Loses every frame that the direction holds.
    pub fn discard_all(&mut self, now: Time, cause: DropCause) {
        self.catch_up(now);
        let staged = self.sending.take().map(|frame| frame.ticket());
        self.ledger.lose_line(std::mem::take(&mut self.line), staged, cause);
        self.queue.visit(&mut |frame| self.ledger.lose(frame, cause));
        self.queue.clear(now);
        self.finish = Time::NEVER;
    }

    /// Keeps each frame's fate until it is taken. This comes before the first frame.
    pub(crate) fn watch(&mut self) {
        self.ledger.watch();
    }

    pub(crate) fn take_passages(&mut self) -> impl Iterator<Item = Passage<P>> {
        self.ledger.take_passages()
    }

    /// Shows every frame that the direction holds.
    pub fn visit(&self, visitor: &mut impl FnMut(&P)) {
        self.queue.visit(&mut |frame| visitor(&frame.packet));
        self.line.items().for_each(visitor);
    }

    pub fn is_empty(&self) -> bool {
        let Counters { sent, duplicated, delivered, dropped, .. } = self.ledger.counters;
        sent + duplicated == delivered + dropped
    }

    #[inline]
    pub fn is_up(&self) -> bool {
        !self.down
    }

    #[inline]
    pub fn mtu(&self) -> u16 {
        self.mtu
    }

    /// Its rate now, or a trace's mean rate.
    pub fn rate(&self) -> Option<BitRate> {
        self.shaper.mean_rate()
    }

    pub fn counters(&mut self, now: Time) -> Counters {
        self.catch_up(now);
        self.ledger.counters
    }

    pub fn sample_queue(&mut self, now: Time) -> QueueSample {
        let drops = self.counters(now).lost_in_queue;
        let ((packets, bytes), (backlog_packets, backlog_bytes)) =
            (self.transmitted, self.queue.backlog());
        QueueSample { at_ns: now, packets, bytes, drops, backlog_packets, backlog_bytes }
    }

    pub fn used_seed(&self) -> bool {
        self.hazards.as_ref().is_some_and(|hazards| hazards.used_seed())
            || self.delay.used_seed()
            || self.queue.used_seed()
    }

    fn set(&mut self, now: Time, setting: &Setting) {
        self.impairments.apply(setting.clone());
        self.delay.apply(setting);
        match &mut self.hazards {
            Some(hazards) => hazards.apply(setting),
            None if Hazards::needed_for(&self.impairments) => {
                self.hazards = Some(Box::new(Hazards::new(&self.impairments, self.seed)))
            }
            None => {}
        }
        if let Setting::Rate(rate) = setting {
            let finish =
                self.shaper.set_rate(now, *rate, self.sending.as_ref().map(|_| self.finish));
            self.after_new_rate(now, finish);
        }
    }

    fn after_new_rate(&mut self, now: Time, finish: Option<Time>) {
        self.finish = finish.unwrap_or(Time::NEVER);
        self.queue.set_rate(self.shaper.mean_rate());
        self.catch_up(now);
    }

    /// Whether all the frames of a super-packet would fare alike, and leave almost together.
    fn can_carry_whole(&mut self, now: Time, packet: &P) -> bool {
        self.catch_up(now);
        self.ledger.counters.sent + packet.frames() <= self.calm_until
            && packet.ip_length() <= self.mtu.into()
            && self.delay.is_fixed()
            && self.shaper.sends_within(packet.frame_length(), WHOLE_WITHIN)
            && self.queue.is_plain()
            && (self.sending.is_none() || self.queue.has_room_for(packet))
    }

    /// Tells the hazards of the frames up to `frame` that passed in the calm.
    fn end_calm(&mut self, frame: u64) {
        let passed = frame.min(self.calm_until).saturating_sub(self.hazards_at);
        self.hazards.iter_mut().for_each(|hazards| hazards.skip(passed));
        self.calm_until = 0;
    }

    #[inline(never)]
    fn face_hazards(&mut self, now: Time, packet: P) {
        let number = self.ledger.counters.sent;
        self.end_calm(number - 1);
        if self.down || packet.ip_length() > self.mtu.into() {
            let cause = if self.down { DropCause::Down } else { DropCause::TooBig };
            return self.ledger.refuse(now, &packet, cause);
        }
        let Some(mut hazards) = self.hazards.take() else {
            self.calm_until = u64::MAX;
            return self.admit(now, packet);
        };
        let copies = if hazards.lists(number) { 0 } else { 1 + usize::from(hazards.duplicates()) };
        if copies == 0 {
            self.ledger.refuse(now, &packet, DropCause::Listed);
        }
        self.ledger.counters.duplicated += u64::from(copies == 2);
        for packet in std::iter::repeat_n(packet, copies) {
            if hazards.loses() {
                self.ledger.refuse(now, &packet, DropCause::Loss);
                continue;
            }
            let bit = hazards.corrupts(packet.frame_length());
            self.ledger.counters.corrupted += u64::from(bit.is_some());
            self.admit(now, bit.into_iter().fold(packet, P::corrupted));
        }
        (self.hazards_at, self.calm_until) =
            (number, number.saturating_add(hazards.calm_after(number)));
        self.hazards = Some(hazards);
    }

    #[inline(always)]
    fn admit(&mut self, now: Time, packet: P) {
        let (delay, keep_order) = self.delay.draw();
        let number = self.ledger.counters.sent as u32;
        let frame = Waiting { packet, since: now, number, delay, keep_order };
        self.catch_up(now);
        let idle = self.sending.is_none();
        self.shortest_delay = if idle { delay } else { self.shortest_delay.min(delay) };
        if idle && self.queue.is_plain() {
            return self.start_sending(now, frame);
        }
        self.queue.enqueue(frame, idle, &mut self.ledger);
        if idle {
            self.send_next(now);
        }
    }

    /// Finishes the transmissions that were due by `now`.
    #[inline(always)]
    fn catch_up(&mut self, now: Time) {
        while self.finish <= now {
            let finish = std::mem::replace(&mut self.finish, Time::NEVER);
            let Some(frame) = self.sending.take() else { return };
            self.ledger.enter_line(&frame, finish + frame.delay);
            if self.line.release(finish + frame.delay, frame.keep_order) {
                self.ledger.counters.overtook += frame.packet;
            }
            if !self.queue.is_plain() || self.queue.backlog().0 > 0 {
                self.send_next(finish);
            }
        }
    }

    #[inline(never)]
    fn send_next(&mut self, now: Time) {
        if let Some(frame) = self.queue.dequeue(now, &mut self.ledger) {
            self.start_sending(now, frame);
        }
    }

    #[inline(always)]
    fn start_sending(
        &mut self,
        now: Time,
        Waiting { packet, since, number, delay, keep_order }: Waiting<P>,
    ) {
        self.transmitted.0 += packet.frames();
        self.transmitted.1 += u64::from(packet.frame_length());
        self.finish = self.shaper.transmit(now, packet.frame_length(), since < now);
        self.sending = Some(Waiting { packet: packet.frames(), since, number, delay, keep_order });
        self.line.stage(packet);
    }
}
