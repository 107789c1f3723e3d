//! The TCP listeners and connections of all nodes: who gets a segment, who is woken by it, and
//! whose timer is next.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};

use etherparse::IpNumber;
use hashbrown::HashTable;
use slab::Slab;
use wiretrial_base::Time;
use wiretrial_network::{Complaint, NodeId, TcpBuffers};

use super::end::{End, Holder, Tuple};
use super::paths::meant_by;
use super::ports::Ports;
use super::read_ahead::{ReadAhead, report_time};
use super::waiters::Waiters;
use super::{Ip, error_of};
use crate::packet::{Body, Ecn, Envelope, IpPacket};
use crate::tcp::{Config, Congestion, Connection, Segment};

const TCP_HEADER: u32 = 20;

pub(crate) struct Sockets {
    buffers: TcpBuffers,
    ports: Ports,
    listeners: Slab<Listener>,
    ends: Slab<Box<End>>,
    /// The ends that segments can reach, by [`Tuple::hash`].
    open: HashTable<usize>,
    /// An end whose deadline moves away keeps its entry, and makes a new one when that is reached.
    /// So the retransmission timer, which each acknowledgement moves, costs nothing here.
    alarms: BinaryHeap<Reverse<(Time, usize)>>,
    /// The ends that have read ahead, and when their tasks are told.
    unreported: Vec<usize>,
    next_report: Time,
}

struct Listener {
    node: NodeId,
    address: SocketAddr,
    congestion: Congestion,
    established: VecDeque<usize>,
    waiters: Waiters,
}

impl Sockets {
    pub(super) fn new(buffers: TcpBuffers) -> Self {
        Self {
            buffers,
            ports: Ports::default(),
            listeners: Slab::new(),
            ends: Slab::new(),
            open: HashTable::new(),
            alarms: BinaryHeap::new(),
            unreported: Vec::new(),
            next_report: Time::NEVER,
        }
    }

    pub(crate) fn listen(
        &mut self,
        node: NodeId,
        address: SocketAddr,
        congestion: Congestion,
        ip: &Ip,
    ) -> io::Result<(usize, SocketAddr)> {
        ip.paths.check_local(node, address.ip())?;
        let address = self.ports.bind(node, address, self.listeners.vacant_key())?;
        let (established, waiters) = Default::default();
        let listener = Listener { node, address, congestion, established, waiters };
        Ok((self.listeners.insert(listener), address))
    }

    /// The next end that `listener` has, and its peer.
    pub(crate) fn poll_accept(
        &mut self,
        listener: usize,
        context: &Context,
    ) -> Poll<(usize, SocketAddr)> {
        let listener = &mut self.listeners[listener];
        let Some(key) = listener.established.pop_front() else {
            listener.waiters.add(context);
            return Poll::Pending;
        };
        Poll::Ready((key, self.ends[key].envelope.destination))
    }

    /// Connections that were not accepted are reset.
    pub(crate) fn stop_listening(&mut self, now: Time, listener: usize, ip: &mut Ip) {
        let Listener { node, address, established, .. } = self.listeners.remove(listener);
        self.ports.release(node, address);
        established.into_iter().for_each(|key| self.release(now, key, true, ip));
    }

    /// Starts a handshake. A `source_port` of 0 picks one.
    pub(crate) fn connect(
        &mut self,
        now: Time,
        (node, source_port): (NodeId, u16),
        peer: SocketAddr,
        congestion: Congestion,
        ip: &mut Ip,
    ) -> io::Result<usize> {
        let peer = meant_by(peer);
        let source = ip.paths.source_for(node, peer.ip())?;
        let envelope_from =
            |port| ip.paths.envelope(node, IpNumber::TCP, [SocketAddr::new(source, port), peer]);
        let asked = envelope_from(source_port).ok_or(io::ErrorKind::HostUnreachable)?;
        self.end_time_wait(Tuple::of_sender(&asked));
        let is_free = |ports: &Ports, port| {
            let envelope = Envelope { source: SocketAddr::new(source, port), ..asked };
            ports.find(node, envelope.source).is_none()
                && Tuple::of_sender(&envelope).find(&self.open, &self.ends).is_none()
                && envelope.source != peer
        };
        let envelope = match source_port {
            0 => self.ports.pick((node, source, Some(peer)), is_free).and_then(envelope_from),
            port => is_free(&self.ports, port).then_some(asked),
        };
        let envelope = envelope.ok_or(io::ErrorKind::AddrNotAvailable)?;
        let connection = Connection::connect(self.config(&envelope, congestion, ip), now);
        Ok(self.add(now, envelope, connection, Holder::Connector, ip))
    }

    pub(crate) fn poll_connected(&mut self, key: usize, context: &Context) -> Poll<io::Result<()>> {
        let end = &mut self.ends[key];
        if end.holder == Holder::Connector && !end.connection.is_gone() {
            end.writers.add(context);
            return Poll::Pending;
        }
        let error = end.connection.error().filter(|_| end.holder == Holder::Connector);
        Poll::Ready(error.map_or(Ok(()), |error| Err(error.into())))
    }

    pub(crate) fn address(&self, key: usize) -> SocketAddr {
        self.ends[key].envelope.source
    }

    pub(crate) fn connection(&self, key: usize) -> &Connection {
        &self.ends[key].connection
    }

    /// Does `work` on a connection, and then what follows from it.
    #[inline]
    pub(crate) fn with<T>(
        &mut self,
        now: Time,
        key: usize,
        ip: &mut Ip,
        work: impl FnOnce(&mut Connection) -> T,
    ) -> T {
        let outcome = work(&mut self.ends[key].connection);
        self.follow_up(now, key, ip);
        outcome
    }

    #[inline]
    pub(crate) fn poll_write<T>(
        &mut self,
        (now, key): (Time, usize),
        ip: &mut Ip,
        context: &Context,
        write: impl FnOnce(&mut Connection) -> io::Result<T>,
    ) -> Poll<io::Result<T>> {
        let end = &mut self.ends[key];
        let outcome = end.writers.unless_blocked(context, write(&mut end.connection));
        self.follow_up_if_ready(now, key, ip, outcome)
    }

    pub(crate) fn poll_read(
        &mut self,
        (now, key): (Time, usize),
        ip: &mut Ip,
        context: &Context,
        out: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let End { read_ahead, connection, readers, .. } = &mut *self.ends[key];
        let outcome = readers.unless_blocked(context, read_ahead.read(now, connection, out));
        self.follow_up_if_ready(now, key, ip, outcome)
    }

    #[inline]
    pub(crate) fn poll_discard(
        &mut self,
        (now, key): (Time, usize),
        ip: &mut Ip,
        context: &Context,
        most: u64,
    ) -> Poll<io::Result<u64>> {
        let End { read_ahead, connection, readers, .. } = &mut *self.ends[key];
        let outcome = readers.unless_blocked(context, read_ahead.discard(now, connection, most));
        self.follow_up_if_ready(now, key, ip, outcome)
    }

    /// Its holder lets go of an end, which lives on until it has closed.
    pub(crate) fn release(&mut self, now: Time, key: usize, abort: bool, ip: &mut Ip) {
        self.ends[key].holder = Holder::Nobody;
        // Bytes that nobody has read call for a reset, wherever they wait.
        let abort = abort || std::mem::take(&mut self.ends[key].read_ahead).taken > 0;
        self.with(now, key, ip, if abort { Connection::abort } else { Connection::close });
    }

    #[inline]
    pub(super) fn poll_timeout(&self) -> Time {
        self.next_alarm().min(self.next_report)
    }

    #[inline]
    fn next_alarm(&self) -> Time {
        self.alarms.peek().map_or(Time::NEVER, |Reverse((at, _))| *at)
    }

    #[inline]
    pub(super) fn handle_timeout(&mut self, now: Time, ip: &mut Ip) {
        if self.next_report <= now {
            self.next_report = Time::NEVER;
            for key in self.unreported.drain(..) {
                self.ends.get_mut(key).into_iter().for_each(|end| end.wake_readers());
            }
        }
        while self.next_alarm() <= now
            && let Some(Reverse((at, key))) = self.alarms.pop()
        {
            let Some(end) = self.ends.get_mut(key).filter(|end| end.alarm == at) else { continue };
            end.alarm = Time::NEVER;
            if end.connection.poll_timeout() <= now {
                end.connection.handle_timeout(now);
            }
            self.follow_up(now, key, ip);
        }
    }

    #[inline]
    pub(super) fn handle_segment(
        &mut self,
        now: Time,
        envelope: &Envelope,
        segment: Segment,
        is_marked: bool,
        ip: &mut Ip,
    ) {
        let tuple = Tuple::of_receiver(envelope);
        if segment.is_request() {
            self.end_time_wait(tuple);
        }
        match tuple.find(&self.open, &self.ends) {
            Some(key) => {
                self.ends[key].read_ahead.has_content |= segment.data.is_some();
                self.with(now, key, ip, |it| it.handle_segment(now, segment, is_marked));
            }
            None => self.answer_stranger(now, envelope, &segment, ip),
        }
    }

    /// With time stamps, Linux lets a connection that asks for these very ports have them.
    fn end_time_wait(&mut self, tuple: Tuple) {
        if let Some(key) = tuple.find(&self.open, &self.ends)
            && self.ends[key].connection.is_in_time_wait()
        {
            self.retire(key);
        }
    }

    fn answer_stranger(&mut self, now: Time, came_in: &Envelope, segment: &Segment, ip: &mut Ip) {
        let (node, ends) = (came_in.to, [came_in.destination, came_in.source]);
        let Some(envelope) = ip.paths.envelope(node, IpNumber::TCP, ends) else { return };
        if let Some(listener) = self.ports.find(node, ends[0]).filter(|_| segment.is_request()) {
            let config = self.config(&envelope, self.listeners[listener].congestion, ip);
            let connection = Connection::accept(config, now, segment);
            self.add(now, envelope, connection, Holder::Handshake, ip);
        } else if let Some(reset) = Connection::reset_for(segment) {
            ip.send(now, IpPacket::new(envelope, Body::Tcp(reset), Ecn::Incapable));
        }
    }

    /// `about` is that of the segment that met the trouble.
    pub(super) fn handle_complaint(
        &mut self,
        now: Time,
        about: &Envelope,
        complaint: Complaint,
        ip: &mut Ip,
    ) {
        let Some(key) = Tuple::of_sender(about).find(&self.open, &self.ends) else { return };
        self.with(now, key, ip, |connection| match complaint {
            Complaint::TooBig { mtu } => connection.handle_smaller_mss(mss(about, mtu)),
            _ => connection.handle_unreachable(error_of(complaint)),
        });
    }

    fn config(&self, envelope: &Envelope, congestion: Congestion, ip: &Ip) -> Config {
        Config {
            mss: mss(envelope, ip.paths.mtu(envelope)),
            congestion,
            buffer: self.buffers.most,
            buffer_at_once: self.buffers.at_once,
            no_delay: true,
            ..Config::default()
        }
    }

    fn add(
        &mut self,
        now: Time,
        envelope: Envelope,
        connection: Connection,
        holder: Holder,
        ip: &mut Ip,
    ) -> usize {
        let key = self.ends.insert(Box::new(End {
            envelope,
            connection,
            holder,
            alarm: Time::NEVER,
            read_ahead: ReadAhead::default(),
            readers: Waiters::default(),
            writers: Waiters::default(),
        }));
        let hash = |&key: &usize| Tuple::of_sender(&self.ends[key].envelope).hash();
        self.open.insert_unique(hash(&key), key, hash);
        self.follow_up(now, key, ip);
        key
    }

    /// A call that would block has changed nothing.
    #[inline]
    fn follow_up_if_ready<T>(
        &mut self,
        now: Time,
        key: usize,
        ip: &mut Ip,
        call: Poll<T>,
    ) -> Poll<T> {
        if call.is_ready() {
            self.follow_up(now, key, ip);
        }
        call
    }

    /// Sends what an end has to send, wakes whom it can serve, and sets its alarm.
    fn follow_up(&mut self, now: Time, key: usize, ip: &mut Ip) {
        let end = &mut *self.ends[key];
        end.transmit(now, ip);
        if !end.readers.is_empty() && end.connection.is_readable() {
            let is_listed = end.read_ahead.taken > 0;
            if !end.read_ahead.take(now, &mut end.connection) {
                end.wake_readers();
            } else if !is_listed {
                self.unreported.push(key);
                self.next_report = report_time(now);
            }
            end.transmit(now, ip);
        }
        if !end.writers.is_empty() && end.connection.is_writable() {
            end.writers.wake();
        }
        let deadline = end.connection.poll_timeout();
        if deadline < end.alarm {
            end.alarm = deadline;
            self.alarms.push(Reverse((deadline, key)));
        }
        if end.connection.is_gone() {
            self.retire(key);
        } else if matches!(end.holder, Holder::Connector | Holder::Handshake)
            && end.connection.is_established()
        {
            self.hand_over(now, key, ip);
        }
    }

    fn hand_over(&mut self, now: Time, key: usize, ip: &mut Ip) {
        let end = &mut self.ends[key];
        if std::mem::replace(&mut end.holder, Holder::Owner) == Holder::Connector {
            return end.writers.wake();
        }
        match self.ports.find(end.envelope.from, end.envelope.source) {
            Some(listener) => {
                self.listeners[listener].established.push_back(key);
                self.listeners[listener].waiters.wake();
            }
            None => self.release(now, key, true, ip),
        }
    }

    fn retire(&mut self, key: usize) {
        let end = &mut self.ends[key];
        let hash = Tuple::of_sender(&end.envelope).hash();
        if let Ok(entry) = self.open.find_entry(hash, |&other| other == key) {
            entry.remove();
            let Envelope { from, source, destination, .. } = end.envelope;
            self.ports.give_back((from, source.ip(), Some(destination)), source.port());
        }
        if matches!(end.holder, Holder::Handshake | Holder::Nobody) {
            self.ends.remove(key);
        }
    }
}

fn mss(envelope: &Envelope, mtu: u16) -> u32 {
    u32::from(mtu) - envelope.family().ip_header(false) - TCP_HEADER
}
