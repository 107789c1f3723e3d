//! What is on its way to one client.
//!
//! Packets are gathered in one buffer, so that many leave in one write. When the socket takes no
//! more, messages wait in a backlog. A full backlog first holds its publishers back, since a burst
//! outruns any reader. Only a client that cannot clear it within [`GRACE`] misses messages.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::convert::Infallible;
use std::io::ErrorKind;
use std::num::NonZeroU16;
use std::rc::Rc;

use bytes::{Buf, BytesMut};
use tokio::sync::Notify;
use wiretrial_base::Time;
use wiretrial_format::experiment::plan::MqttVersion;
use wiretrial_host::{Host, TcpStream};

use super::parcel::{Kept, Parcel};
use crate::mqtt::codec::{Codec, Connect, Packet, Publish, QoS};

const MOST_MESSAGES: usize = 1024;
const MOST_BYTES: usize = 8 << 20;
const GRACE: Time = Time::from_secs(1);
/// The buffer is written at once when it holds this much.
const BATCH_BYTES: usize = 64 << 10;
/// More than messages can put in the buffer: only answers to a client that reads none pile up so.
const CLOGGED_BYTES: usize = 1 << 20;

/// How one client gets a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Manner {
    pub qos: QoS,
    pub retain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    Taken,
    /// It was taken, but whoever caused it should wait for [`Outbox::relief`].
    Crowded,
    Missed,
}

pub(super) struct Outbox {
    host: Host,
    pub stream: TcpStream,
    state: RefCell<State>,
    has_work: Notify,
    has_drained: Notify,
}

struct State {
    version: MqttVersion,
    codec: Codec,
    buffer: BytesMut,
    backlog: VecDeque<(Rc<Kept>, Manner)>,
    backlog_bytes: usize,
    /// When the grace ends, if the backlog has been full since it was last empty.
    grace_end: Option<Time>,
    /// The ids of the messages that the client has not acknowledged, and how many it allows.
    in_flight: BTreeSet<NonZeroU16>,
    window: usize,
    next_id: NonZeroU16,
    largest_packet: usize,
    /// Nothing more can be written. What the client sent may still be there to read.
    is_broken: bool,
}

impl Outbox {
    pub(super) fn new(host: Host, stream: TcpStream, version: MqttVersion) -> Self {
        let state = RefCell::new(State {
            version,
            codec: Codec::new(version, 0),
            buffer: BytesMut::new(),
            backlog: VecDeque::new(),
            backlog_bytes: 0,
            grace_end: None,
            in_flight: BTreeSet::new(),
            window: u16::MAX.into(),
            next_id: NonZeroU16::MIN,
            largest_packet: usize::MAX,
            is_broken: false,
        });
        Self { host, stream, state, has_work: Notify::new(), has_drained: Notify::new() }
    }

    /// Keeps to what the client says it can take.
    pub(super) fn observe_limits(&self, of: &Connect) {
        let state = &mut *self.state.borrow_mut();
        state.window = of.receive_max.map_or(state.window, |most| most.get().into());
        state.largest_packet = of.max_packet_size.map_or(usize::MAX, |most| most.get() as usize);
    }

    /// Sends a packet that is no message, ahead of the backlog.
    pub(super) fn send(&self, packet: Packet) {
        let state = &mut *self.state.borrow_mut();
        self.wake_writer(state);
        state.append(packet);
    }

    pub(super) fn deliver(&self, parcel: &mut Parcel, manner: Manner) -> Delivery {
        let state = &mut *self.state.borrow_mut();
        if state.backlog.is_empty() && state.has_room_for(manner) {
            self.wake_writer(state);
            state.append_message(parcel, manner);
            if state.buffer.len() >= BATCH_BYTES {
                self.write(state);
            }
            return Delivery::Taken;
        }
        if state.is_full() && state.grace_end.is_some_and(|end| self.host.now() >= end) {
            return Delivery::Missed;
        }
        let kept = parcel.keep();
        state.backlog_bytes += kept.size;
        state.backlog.push_back((kept, manner));
        if !state.is_full() {
            return Delivery::Taken;
        }
        state.grace_end.get_or_insert_with(|| self.host.now() + GRACE);
        Delivery::Crowded
    }

    /// The client is done with the message of this id.
    pub(super) fn settle(&self, id: NonZeroU16) {
        let state = &mut *self.state.borrow_mut();
        if state.in_flight.remove(&id) && !state.backlog.is_empty() {
            self.has_work.notify_one();
        }
    }

    /// Waits until the backlog is cleared or its grace is over.
    pub(super) async fn relief(&self) {
        loop {
            let (end, now) = (self.state.borrow().grace_end, self.host.now());
            let Some(end) = end.filter(|&end| end > now) else { return };
            self.host.timeout(end - now, self.has_drained.notified()).await;
        }
    }

    /// Waits until the client has read enough of its answers to be owed more.
    pub(super) async fn unclogged(&self) {
        while self.state.borrow().buffer.len() > CLOGGED_BYTES {
            self.has_drained.notified().await;
        }
    }

    pub(super) async fn keep_writing(&self) -> Infallible {
        loop {
            if self.write(&mut self.state.borrow_mut()) {
                self.has_work.notified().await;
            } else if self.stream.writable().await.is_err() {
                self.state.borrow_mut().is_broken = true;
            }
        }
    }

    /// Writes what the socket takes now, and nothing after. Gives how many messages were left.
    pub(super) fn close(&self) -> u64 {
        let state = &mut *self.state.borrow_mut();
        let left = std::mem::take(&mut state.backlog).len();
        self.write(state);
        state.is_broken = true;
        left as u64
    }

    /// Says whether all was written that the client's window allows.
    fn write(&self, state: &mut State) -> bool {
        loop {
            state.refill();
            if state.backlog.is_empty() && state.grace_end.take().is_some() {
                self.has_drained.notify_waiters();
            }
            if state.buffer.is_empty() {
                // An idle client holds no buffer.
                state.buffer = BytesMut::new();
                return true;
            }
            if state.buffer.len() > CLOGGED_BYTES {
                self.has_drained.notify_waiters();
            }
            match (!state.is_broken).then(|| self.stream.try_write(&state.buffer)) {
                Some(Ok(written)) => state.buffer.advance(written),
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => return false,
                _ => {
                    state.is_broken = true;
                    state.buffer.clear();
                }
            }
        }
    }

    /// A buffer that holds something already has the writer's attention.
    fn wake_writer(&self, state: &State) {
        if state.buffer.is_empty() {
            self.has_work.notify_one();
        }
    }
}

impl State {
    fn is_full(&self) -> bool {
        self.backlog.len() >= MOST_MESSAGES || self.backlog_bytes >= MOST_BYTES
    }

    fn has_room_for(&self, manner: Manner) -> bool {
        let has_id =
            || self.in_flight.len() < self.window && !self.in_flight.contains(&self.next_id);
        self.buffer.len() < BATCH_BYTES && (manner.qos == QoS::AtMostOnce || has_id())
    }

    fn refill(&mut self) {
        while self.backlog.front().is_some_and(|&(_, manner)| self.has_room_for(manner))
            && let Some((kept, manner)) = self.backlog.pop_front()
        {
            self.backlog_bytes -= kept.size;
            self.append_message(&mut Parcel::of_kept(&kept), manner);
        }
    }

    fn append_message(&mut self, parcel: &mut Parcel, manner @ Manner { qos, retain }: Manner) {
        let (publish, start) = (parcel.publish, self.buffer.len());
        let is_plain = manner == Manner { qos: QoS::AtMostOnce, retain: false };
        let packet_id = (qos != QoS::AtMostOnce).then_some(self.next_id);
        match parcel.plain(self.version).filter(|_| is_plain) {
            Some(Some(packet)) => self.buffer.extend_from_slice(packet),
            place => {
                let publish = Publish { qos, retain, packet_id, dup: false, ..publish.clone() };
                self.append(Packet::Publish(Box::new(publish)));
                if let Some(place) = place {
                    *place = Some(self.buffer[start..].into());
                }
            }
        }
        if self.buffer.len() - start > self.largest_packet {
            // It counts as delivered (MQTT 5, 3.1.2.11.4).
            self.buffer.truncate(start);
        } else if let Some(id) = packet_id {
            self.in_flight.insert(id);
            self.next_id = id.checked_add(1).unwrap_or(NonZeroU16::MIN);
        }
    }

    fn append(&mut self, packet: Packet) {
        // Only a field that is too long cannot be encoded, and each was decoded or checked before.
        self.is_broken |= self.codec.encode(packet, &mut self.buffer).is_err();
    }
}
