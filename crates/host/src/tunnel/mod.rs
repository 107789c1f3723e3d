//! Two nodes with a link between them, which pass for one machine.
//!
//! Code on a mouth of the tunnel binds and reaches addresses as they were written for this machine.
//! Each socket really has some port of its node, its *berth*, and the `register` translates.
//!
//! In real time the far node opens on this machine, the *outside*. An address without a berth is
//! reached through a *door* on the far node. Each berth has a *twin* outside, bound as written,
//! from which its datagrams leave and by which others reach it across the link.

mod datagram;
mod register;
mod stream;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::{error, fmt, io};

use wiretrial_base::Time;

use self::register::Register;
use crate::{Host, Task, UdpSocket};

const DRAIN_STEP: Time = Time::from_millis(1);

/// A node, and its address on the link.
#[derive(Clone)]
pub struct End {
    pub host: Host,
    pub address: IpAddr,
}

/// What is known of the link.
pub struct Span {
    pub near: End,
    pub far: End,
    /// Whether no frame is on its way. An answer may be as old as the question before it.
    pub is_empty: Box<dyn Fn() -> bool>,
    /// How long it is worth waiting for that.
    pub patience: Time,
}

/// Dropping it ends what it still carries.
pub struct Tunnel {
    shared: Rc<Shared>,
    near: End,
}

/// The cause of an error: in a tunnel with no outside, nothing is bound at this address or name.
#[derive(Clone, Debug)]
pub struct Outside(pub String);

struct Shared {
    far: End,
    is_empty: Box<dyn Fn() -> bool>,
    patience: Time,
    outside: Option<Host>,
    listeners: RefCell<Register>,
    sockets: RefCell<Register>,
    datagrams: RefCell<datagram::Passage>,
    /// Each carries one connection through a door.
    carriers: RefCell<BTreeMap<u64, Task<()>>>,
    carriers_made: Cell<u64>,
    first_stray: OnceCell<Outside>,
}

/// What a host at one end of a tunnel has beside its node.
pub(crate) struct Mouth {
    shared: Rc<Shared>,
    end: End,
}

/// A socket's entry in the register, for as long as this lives.
pub(crate) struct Berth {
    shared: Rc<Shared>,
    pub written: SocketAddr,
    real: SocketAddr,
    kind: Kind,
}

enum Kind {
    Listener { _twin: Option<Task<()>> },
    Datagrams,
}

impl Tunnel {
    pub fn new(Span { near, far, is_empty, patience }: Span, outside: Option<Host>) -> Self {
        let shared = Rc::new(Shared {
            far,
            is_empty,
            patience,
            outside,
            listeners: RefCell::default(),
            sockets: RefCell::default(),
            datagrams: RefCell::default(),
            carriers: RefCell::default(),
            carriers_made: Cell::new(0),
            first_stray: OnceCell::new(),
        });
        Self { shared, near }
    }

    /// From here, all that was not bound here is across the link.
    pub fn near(&self) -> Host {
        self.mouth(&self.near)
    }

    /// The outside, or else the far node.
    pub fn far(&self) -> Host {
        self.shared.outside.clone().unwrap_or_else(|| self.mouth(&self.shared.far))
    }

    /// The first thing that was asked for in vain, since there is no outside.
    pub fn first_stray(&self) -> Option<&Outside> {
        self.shared.first_stray.get()
    }

    /// Lets what was last sent arrive, and the connections through doors close. A lost frame
    /// leaves the link empty until it is sent again, so they get longer.
    pub async fn see_off(&self) {
        let Shared { far, patience, carriers, .. } = &*self.shared;
        let closed = async {
            while !carriers.borrow().is_empty() {
                far.host.sleep(DRAIN_STEP).await;
            }
        };
        far.host.timeout(patience.times(3), closed).await;
        self.shared.drain().await;
    }

    fn mouth(&self, end: &End) -> Host {
        let mouth = Mouth { shared: self.shared.clone(), end: end.clone() };
        Host(end.host.0.clone(), Some(mouth.into()))
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        // The tasks hold what holds them.
        drop((self.shared.carriers.take(), self.shared.datagrams.take()));
    }
}

impl Host {
    /// At the mouth of a tunnel, waits a while for what was sent to cross the link.
    pub async fn drain(&self) {
        if let Some(mouth) = &self.1 {
            mouth.shared.drain().await;
        }
    }
}

impl Shared {
    async fn drain(&self) {
        let host = &self.far.host;
        let emptied = async {
            (self.is_empty)();
            // Twice in a row, since what arrives may be answered.
            let mut times_empty = 0;
            while times_empty < 2 {
                host.sleep(DRAIN_STEP).await;
                times_empty = if (self.is_empty)() { times_empty + 1 } else { 0 };
            }
        };
        host.timeout(self.patience, emptied).await;
    }

    fn register(&self, kind: &Kind) -> &RefCell<Register> {
        match kind {
            Kind::Listener { .. } => &self.listeners,
            Kind::Datagrams => &self.sockets,
        }
    }

    fn outside(&self, wanted: impl fmt::Display) -> io::Result<&Host> {
        self.outside.as_ref().ok_or_else(|| {
            let stray = Outside(wanted.to_string());
            self.first_stray.get_or_init(|| stray.clone());
            io::Error::other(stray)
        })
    }
}

impl Mouth {
    /// Fails with [`Outside`] if there is none, naming what was `wanted` of it.
    pub(crate) fn outside(&self, wanted: impl fmt::Display) -> io::Result<&Host> {
        self.shared.outside(wanted)
    }

    /// Enters `real` as `written`, whose port may be 0.
    fn berth(&self, kind: Kind, written: SocketAddr, real: SocketAddr) -> io::Result<Berth> {
        let written = self.shared.register(&kind).borrow_mut().enter(written, real)?;
        Ok(Berth { shared: self.shared.clone(), written, real, kind })
    }
}

impl End {
    fn any_port(&self) -> SocketAddr {
        SocketAddr::new(self.address, 0)
    }

    fn bind_udp(&self) -> io::Result<UdpSocket> {
        self.host.bind_udp(self.any_port())
    }
}

impl Drop for Berth {
    fn drop(&mut self) {
        self.shared.register(&self.kind).borrow_mut().release(self.written);
        if let Kind::Datagrams = self.kind {
            self.shared.datagrams.borrow_mut().retire(self.real, self.shared.far.host.now());
        }
    }
}

impl fmt::Display for Outside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nothing in the simulation is at {}", self.0)
    }
}

impl error::Error for Outside {}
