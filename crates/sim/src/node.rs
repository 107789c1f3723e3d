//! What a task sees of the simulation: a node, with the clock, tasks and sockets.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use wiretrial_base::Time;
use wiretrial_network::NodeId;

use crate::executor::{Executor, Sleep, Task};
use crate::stack::Stacks;
use crate::tcp::{Congestion, Connection};

/// One node of a [`Simulation`](crate::Simulation). Clones are cheap.
#[derive(Clone)]
pub struct Node {
    pub(crate) id: NodeId,
    pub(crate) executor: Rc<Executor>,
    pub(crate) stacks: Rc<RefCell<Stacks>>,
}

impl Node {
    #[inline]
    pub fn now(&self) -> Time {
        self.executor.now()
    }

    /// Whether both are one node of a simulation.
    pub fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }

    pub fn sleep_until(&self, time: Time) -> Sleep {
        self.executor.sleep_until(time)
    }

    /// An error calls the task by the function that made `work`.
    pub fn spawn<F: Future + 'static>(&self, work: F) -> Task<F::Output> {
        self.executor.spawn((std::any::type_name::<F>(), Some(self.id)), work)
    }

    /// The addresses of the node of this name, if there is one.
    pub fn look_up(&self, name: &str) -> Vec<IpAddr> {
        let topology = &self.stacks.borrow().ip.paths.topology;
        let node = topology.node_ids().find(|&id| topology.node(id).name == name);
        let families = topology.families();
        families.filter_map(|family| Some(node?.address(family))).collect()
    }

    /// Port 0 picks one.
    pub fn listen(&self, address: SocketAddr, congestion: Congestion) -> io::Result<TcpListener> {
        let Stacks { tcp, ip, .. } = &mut *self.stacks.borrow_mut();
        let (key, address) = tcp.listen(self.id, address, congestion, ip)?;
        Ok(TcpListener { node: self.clone(), key, address })
    }

    /// A `source_port` of 0 picks one.
    pub async fn connect(
        &self,
        peer: SocketAddr,
        source_port: u16,
        congestion: Congestion,
        abort_on_drop: bool,
    ) -> io::Result<TcpStream> {
        let start = |Stacks { tcp, ip, .. }: &mut Stacks, _: &Context| {
            Poll::Ready(tcp.connect(self.now(), (self.id, source_port), peer, congestion, ip))
        };
        let stream = TcpStream::new(self, self.call(start).await?);
        stream.set_abort_on_drop(abort_on_drop);
        self.call(|stacks, context| stacks.tcp.poll_connected(stream.key, context)).await?;
        Ok(stream)
    }

    /// Port 0 picks one.
    pub fn bind_udp(&self, address: SocketAddr) -> io::Result<UdpSocket> {
        let Stacks { udp, ip, .. } = &mut *self.stacks.borrow_mut();
        Ok(UdpSocket { key: udp.bind(self.id, address, ip)?, node: self.clone() })
    }

    fn call<T>(
        &self,
        mut poll: impl FnMut(&mut Stacks, &Context) -> Poll<T>,
    ) -> impl Future<Output = T> {
        poll_fn(move |context| self.poll(context, |stacks| poll(stacks, context)))
    }

    #[inline]
    fn poll<T>(&self, context: &Context, poll: impl FnOnce(&mut Stacks) -> Poll<T>) -> Poll<T> {
        ready!(self.executor.poll_call(context));
        poll(&mut self.stacks.borrow_mut())
    }
}

pub struct TcpListener {
    node: Node,
    key: usize,
    address: SocketAddr,
}

impl TcpListener {
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The next connection, and its peer.
    pub async fn accept(&self) -> (TcpStream, SocketAddr) {
        let (key, peer) =
            self.node.call(|stacks, context| stacks.tcp.poll_accept(self.key, context)).await;
        (TcpStream::new(&self.node, key), peer)
    }
}

impl Drop for TcpListener {
    fn drop(&mut self) {
        let Stacks { tcp, ip, .. } = &mut *self.node.stacks.borrow_mut();
        tcp.stop_listening(self.node.now(), self.key, ip);
    }
}

/// One end of a connection. Dropping it closes it. The closures that it calls must not use a socket.
pub struct TcpStream {
    node: Node,
    key: usize,
    aborts_on_drop: Cell<bool>,
}

impl TcpStream {
    fn new(node: &Node, key: usize) -> Self {
        Self { node: node.clone(), key, aborts_on_drop: Cell::new(false) }
    }

    pub fn address(&self) -> SocketAddr {
        self.node.stacks.borrow().tcp.address(self.key)
    }

    pub fn set_abort_on_drop(&self, abort: bool) {
        self.aborts_on_drop.set(abort);
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&Connection) -> T) -> T {
        look(self.node.stacks.borrow().tcp.connection(self.key))
    }

    /// Does `work`, which is not reading, on the connection.
    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> T) -> T {
        let Stacks { tcp, ip, .. } = &mut *self.node.stacks.borrow_mut();
        tcp.with(self.node.now(), self.key, ip, work)
    }

    /// If `write` would block, the task is woken when the connection is writable.
    #[inline]
    pub fn poll_write<T>(
        &self,
        context: &Context,
        write: impl FnOnce(&mut Connection) -> io::Result<T>,
    ) -> Poll<io::Result<T>> {
        self.node.poll(context, |it| it.tcp.poll_write(self.here(), &mut it.ip, context, write))
    }

    /// Gives 0 at the end of the stream.
    pub fn poll_read(&self, context: &Context, out: &mut [u8]) -> Poll<io::Result<usize>> {
        self.node.poll(context, |it| it.tcp.poll_read(self.here(), &mut it.ip, context, out))
    }

    /// Reads up to `most` bytes without looking at them. If fewer come, and all are generated, the
    /// task hears of them only at the end of that millisecond.
    #[inline]
    pub fn poll_discard(&self, context: &Context, most: u64) -> Poll<io::Result<u64>> {
        self.node.poll(context, |it| it.tcp.poll_discard(self.here(), &mut it.ip, context, most))
    }

    #[inline]
    fn here(&self) -> (Time, usize) {
        (self.node.now(), self.key)
    }
}

impl Drop for TcpStream {
    fn drop(&mut self) {
        let Stacks { tcp, ip, .. } = &mut *self.node.stacks.borrow_mut();
        tcp.release(self.node.now(), self.key, self.aborts_on_drop.get(), ip);
    }
}

pub struct UdpSocket {
    node: Node,
    key: usize,
}

impl UdpSocket {
    pub fn address(&self) -> SocketAddr {
        self.node.stacks.borrow().udp.address(self.key)
    }

    /// From now on it hears only `peer`, and learns if that has no such port.
    pub fn connect(&self, peer: SocketAddr) -> io::Result<()> {
        let Stacks { udp, ip, .. } = &mut *self.node.stacks.borrow_mut();
        udp.connect(self.key, peer, ip)
    }

    /// Sends to `peer`, or else to the one that it is connected to.
    pub async fn send(&self, datagram: &[u8], peer: Option<SocketAddr>) -> io::Result<()> {
        let send = |Stacks { udp, ip, .. }: &mut Stacks, _: &Context| {
            Poll::Ready(udp.send(self.node.now(), self.key, datagram, peer, ip))
        };
        self.node.call(send).await
    }

    /// As [`send`](Self::send), but never ends the task's turn.
    pub fn send_now(&self, datagram: &[u8], peer: Option<SocketAddr>) -> io::Result<()> {
        let Stacks { udp, ip, .. } = &mut *self.node.stacks.borrow_mut();
        udp.send(self.node.now(), self.key, datagram, peer, ip)
    }

    /// How many datagrams have found it full since this was last asked.
    pub fn take_overflowed(&self) -> u64 {
        self.node.stacks.borrow_mut().udp.take_overflowed(self.key)
    }

    /// The next datagram, and its sender.
    pub async fn receive(&self) -> io::Result<(Rc<[u8]>, SocketAddr)> {
        self.node.call(|stacks, context| stacks.udp.poll_receive(self.key, context)).await
    }
}

impl Drop for UdpSocket {
    fn drop(&mut self) {
        self.node.stacks.borrow_mut().udp.close(self.key);
    }
}
