//! UDP through a tunnel: berth ⇄ link ⇄ the peer's door, and the berth's twin ⇄ peer.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::Time;

use super::register::meant_by;
use super::{Berth, Kind, Mouth, Shared};
use crate::{Host, Task, UdpSocket};

/// Past this, the door that has been unused for longest gives way.
const MOST_DOORS: usize = 4096;
/// How long a twin waits for what its berth sent before it was closed.
const LINGER: Time = Time::from_secs(30);

#[derive(Default)]
pub(super) struct Passage {
    /// By their berths' real addresses.
    twins: BTreeMap<SocketAddr, Served>,
    /// The berths that are closed, with since when.
    retired: VecDeque<(Time, SocketAddr, SocketAddr)>,
    /// By the peer that each stands for, with when it was last asked for.
    doors: BTreeMap<SocketAddr, (Served, u64)>,
    /// By door.
    peers: BTreeMap<SocketAddr, SocketAddr>,
    doors_asked_for: u64,
}

/// A socket, and the task that passes on what it receives.
struct Served {
    socket: Rc<UdpSocket>,
    address: SocketAddr,
    _task: Task<()>,
}

impl Mouth {
    /// `twin` binds `written` outside.
    pub(crate) fn bind_udp(
        &self,
        written: SocketAddr,
        twin: impl FnOnce(&Host) -> io::Result<UdpSocket>,
    ) -> io::Result<UdpSocket> {
        let shared = &self.shared;
        let twin = shared.outside.as_ref().map(twin).transpose()?.map(Rc::new);
        let written = twin.as_deref().map_or(Ok(written), UdpSocket::address)?;
        let mut socket = self.end.bind_udp()?;
        let real = socket.address()?;
        socket.berth = Some(self.berth(Kind::Datagrams, written, real)?);
        if let Some(twin) = twin {
            let _task = shared.far.host.spawn(shared.clone().pass_in(twin.clone(), real));
            let twin = Served { socket: twin, address: written, _task };
            shared.datagrams.borrow_mut().twins.insert(real, twin);
        }
        Ok(socket)
    }
}

impl Berth {
    pub(crate) fn way_to(&self, to: SocketAddr) -> io::Result<SocketAddr> {
        let to = meant_by(to);
        if to.is_ipv4() != self.written.is_ipv4() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let real = self.shared.sockets.borrow().real(to);
        // Those who have joined a group hear it at their twins.
        match real.filter(|_| !to.ip().is_multicast()) {
            Some(real) => Ok(real),
            None => self.shared.door_of(to)?.address(),
        }
    }

    pub(crate) fn sender_behind(&self, from: SocketAddr) -> SocketAddr {
        let peer = self.shared.datagrams.borrow().peers.get(&from).copied();
        peer.or_else(|| self.shared.sockets.borrow().written(from)).unwrap_or(from)
    }

    pub(crate) fn twin(&self) -> Option<Rc<UdpSocket>> {
        self.shared.twin_of(self.real)
    }
}

impl Shared {
    fn twin_of(&self, berth: SocketAddr) -> Option<Rc<UdpSocket>> {
        self.datagrams.borrow().twins.get(&berth).map(|twin| twin.socket.clone())
    }

    /// Makes it on first use.
    fn door_of(self: &Rc<Self>, peer: SocketAddr) -> io::Result<Rc<UdpSocket>> {
        let (outside, passage) = (self.outside(peer)?, &mut *self.datagrams.borrow_mut());
        passage.doors_asked_for += 1;
        if let Some((door, last_use)) = passage.doors.get_mut(&peer) {
            *last_use = passage.doors_asked_for;
            return Ok(door.socket.clone());
        }
        // This sends nothing. It tells the sender now if there is no route, as a send would.
        outside.connect_udp(peer)?;
        passage.make_room();
        let socket = Rc::new(self.far.bind_udp()?);
        let address = socket.address()?;
        let _task = self.far.host.spawn(self.clone().pass_out(socket.clone(), peer));
        let door = Served { socket: socket.clone(), address, _task };
        passage.doors.insert(peer, (door, passage.doors_asked_for));
        passage.peers.insert(address, peer);
        Ok(socket)
    }

    async fn pass_out(self: Rc<Self>, door: Rc<UdpSocket>, peer: SocketAddr) {
        loop {
            if let Ok((datagram, berth)) = door.receive().await
                && let Some(twin) = self.twin_of(berth)
            {
                // Its sender is across the link, and can only find it lost.
                let _ = twin.send_to(&datagram, peer).await;
            }
        }
    }

    async fn pass_in(self: Rc<Self>, twin: Rc<UdpSocket>, berth: SocketAddr) {
        loop {
            if let Ok((datagram, peer)) = twin.receive().await
                && let Ok(door) = self.door_of(peer)
            {
                let _ = door.send_to(&datagram, berth).await;
            }
        }
    }
}

impl Passage {
    /// Notes that `berth` is closed, and closes the twins that have lingered for long enough.
    pub(super) fn retire(&mut self, berth: SocketAddr, now: Time) {
        self.retired.extend(self.twins.get(&berth).map(|twin| (now, berth, twin.address)));
        while let Some((_, berth, twin)) = self.retired.pop_front_if(|it| it.0 + LINGER <= now) {
            // Its port may have gone to a new berth since.
            if self.twins.get(&berth).is_some_and(|it| it.address == twin) {
                self.twins.remove(&berth);
            }
        }
    }

    fn make_room(&mut self) {
        if self.doors.len() >= MOST_DOORS
            && let Some((&peer, _)) = self.doors.iter().min_by_key(|(_, (_, last_use))| *last_use)
            && let Some((door, _)) = self.doors.remove(&peer)
        {
            self.peers.remove(&door.address);
        }
    }
}
