//! The TCP relay: each client gets a connection of its own to the target.
//!
//! The relay ends both connections, so the system answers a handshake and acknowledges bytes before
//! the relay has seen them. Neither can be delayed or lost here; a link does that.

mod connection;
mod line;
mod memory;
mod store;

use std::io;
use std::rc::Rc;

use wiretrial_format::experiment::plan::Down;
use wiretrial_host::{TcpGate, is_shortage};

use self::memory::Memory;
use super::core::Core;
use crate::transport::{MOST_CONNECTIONS, PAUSE_AFTER_ERROR};

/// Chance and counts go by pieces of this size, however much one read takes.
const CHUNK: usize = 16 << 10;

pub(super) struct Server {
    core: Rc<Core>,
    gate: TcpGate,
    memory: Memory,
}

impl Server {
    pub(super) fn new(core: Rc<Core>, gate: TcpGate) -> io::Result<Rc<Self>> {
        let server = Self { core, gate, memory: Memory::default() };
        server.follow_profile()?;
        Ok(Rc::new(server))
    }

    /// Does what cannot wait for a task's turn: the next step may connect, or change the profile
    /// back. Fails if the port was lost.
    pub(super) fn follow_profile(&self) -> io::Result<()> {
        let (core, down) = (&self.core, self.core.profile().down);
        if down == Some(Down::Reset) {
            let open = core.tasks.len() as u64;
            core.count(core.phase(), |counts| counts.reset += open);
            core.tasks.clear();
        }
        self.gate.set_refusing(down == Some(Down::Refuse))
    }

    pub(super) async fn serve(self: Rc<Self>) {
        let core = &self.core;
        let (mut accepted, mut was_short) = (0, false);
        loop {
            let (client, from) = match self.gate.accept().await {
                Ok(connection) => connection,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    // Without a descriptor for it, the same client is turned away again and again.
                    let is_short = is_shortage(&error);
                    if is_short && !was_short {
                        core.count(core.phase(), |counts| counts.failed += 1);
                    }
                    was_short = is_short;
                    core.host().sleep(PAUSE_AFTER_ERROR).await;
                    continue;
                }
            };
            (accepted, was_short) = (accepted + 1, false);
            // However it ends, unless both ways end in order, the client must see that it was cut.
            client.set_abort_on_drop(true);
            core.count(core.phase(), |counts| counts.connections += 1);
            // Where the gate cannot refuse, a reset is the nearest thing.
            if matches!(core.profile().down, Some(Down::Reset | Down::Refuse)) {
                core.count(core.phase(), |counts| counts.reset += 1);
            } else if core.tasks.len() >= MOST_CONNECTIONS {
                core.count(core.phase(), |counts| counts.failed += 1);
            } else {
                let connection = connection::serve(self.clone(), client, from, accepted);
                core.tasks.spawn(core.host(), connection);
            }
        }
    }
}

fn chunks_in(bytes: usize) -> u64 {
    bytes.div_ceil(CHUNK) as u64
}
