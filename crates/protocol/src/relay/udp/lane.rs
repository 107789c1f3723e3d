//! One direction of a UDP relay, which all its clients share.

use std::cell::{Cell, RefCell};
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::rc::Rc;

use tokio::sync::Notify;
use wiretrial_base::Time;
use wiretrial_host::{BATCH, UdpSocket};
use wiretrial_network::stage::DelayLine;

use super::clients::Client;
use super::fates::{Fate, Fates};
use super::{PAUSE_AFTER_ERROR, blamed, is_refusal};
use crate::relay::core::Core;
use crate::relay::phases::PhaseId;
use crate::relay::verdict::{Verdict, Way};

/// What a held datagram takes beside its bytes, so that empty ones fill the budget too.
const BOOKKEEPING: usize = 128;

pub(super) struct Lane {
    core: Rc<Core>,
    way: Way,
    listener: Rc<UdpSocket>,
    /// With the phase whose profile they follow.
    fates: RefCell<(PhaseId, Fates)>,
    line: RefCell<DelayLine<Held>>,
    /// Datagrams have left the line and wait for a socket.
    is_sending: Cell<bool>,
    /// The line has a new first datagram.
    sooner: Notify,
}

struct Held {
    client: Rc<Client>,
    phase: PhaseId,
    bytes: Box<[u8]>,
}

impl Lane {
    pub(super) fn new(core: Rc<Core>, way: Way, listener: Rc<UdpSocket>) -> Self {
        let fates = Fates::new(&core.profile(), core.seed.within(&[way.name()]));
        let (fates, line) = (RefCell::new((core.phase(), fates)), RefCell::default());
        Self {
            core,
            way,
            listener,
            fates,
            line,
            is_sending: Cell::new(false),
            sooner: Notify::new(),
        }
    }

    pub(super) fn core(&self) -> &Core {
        &self.core
    }

    /// Decides the fates of at most a [`BATCH`] of datagrams, and sends those that are due.
    pub(super) fn take(&self, client: &Rc<Client>, datagrams: &[&[u8]]) {
        let core = &self.core;
        let (now, phase) = (core.host().now(), core.phase());
        let (followed, fates) = &mut *self.fates.borrow_mut();
        if std::mem::replace(followed, phase) != phase {
            fates.apply(&core.profile());
        }
        client.keep_until(now);
        core.count(phase, |counts| counts.received += datagrams.len() as u64);

        // None may pass a datagram that is due already.
        let mut is_clear = !self.is_sending.get() && self.line.borrow().next_due() > now;
        let mut ready: [&[u8]; 2 * BATCH] = [&[]; _];
        let mut ready_count = 0;
        for &bytes in datagrams {
            let show = |verdict| core.show(client.address, self.way, bytes, verdict);
            let (sent, is_duplicated) = match fates.admit(now, bytes.len()) {
                Ok(admitted) => admitted,
                Err(verdict) => {
                    core.count(phase, |counts| match verdict {
                        Verdict::Throttled => counts.throttled += 1,
                        _ => counts.dropped += 1,
                    });
                    show(verdict);
                    continue;
                }
            };
            for copy in 1..=1 + u8::from(is_duplicated) {
                let fate = fates.draw(sent, bytes.len());
                let (corrupted, reordered) = (fate.flipped_bit.is_some(), fate.is_reordered);
                core.count(phase, |counts| {
                    counts.duplicated += u64::from(copy == 2);
                    counts.corrupted += u64::from(corrupted);
                    counts.reordered += u64::from(reordered);
                });
                // Only a held copy can be changed.
                is_clear &= !corrupted || fate.due > now;
                if is_clear && fate.due <= now {
                    ready[ready_count] = bytes;
                    ready_count += 1;
                } else if !self.hold(client, phase, bytes, &fate) {
                    show(Verdict::Throttled);
                    continue;
                }
                let (after, copy) = (fate.due - now, is_duplicated.then_some(copy));
                show(Verdict::Forwarded { after, corrupted, reordered, copy });
            }
        }
        let done = self.send(client, phase, &ready[..ready_count]);
        let at_once = Fate { due: now, flipped_bit: None, is_reordered: false };
        for bytes in &ready[done..ready_count] {
            self.hold(client, phase, bytes, &at_once);
        }
    }

    pub(super) async fn send_when_due(self: Rc<Self>) {
        let (host, mut due) = (self.core.host(), Vec::with_capacity(BATCH));
        loop {
            let (now, next) = (host.now(), self.line.borrow().next_due());
            if next == Time::NEVER {
                self.sooner.notified().await;
            } else if next > now {
                tokio::select! {
                    biased;
                    () = self.sooner.notified() => {}
                    () = host.sleep_until_sharp(next) => {}
                }
            }
            let now = host.now();
            due.extend(std::iter::from_fn(|| self.line.borrow_mut().pop(now)).take(BATCH));
            self.is_sending.set(true);
            for run in due.chunk_by(|a, b| Rc::ptr_eq(&a.client, &b.client) && a.phase == b.phase) {
                self.send_held(run).await;
            }
            self.is_sending.set(false);
            let cost = due.drain(..).map(|held| held.bytes.len() + BOOKKEEPING);
            self.core.budget.give_back(cost.sum());
        }
    }

    /// Says whether there was room. If not, it is counted.
    fn hold(&self, client: &Rc<Client>, phase: PhaseId, bytes: &[u8], fate: &Fate) -> bool {
        if !self.core.budget.has_room() {
            self.core.count(phase, |counts| counts.throttled += 1);
            return false;
        }
        self.core.budget.take(bytes.len() + BOOKKEEPING);
        let mut bytes = Box::<[u8]>::from(bytes);
        if let Some(bit) = fate.flipped_bit {
            bytes[bit as usize / 8] ^= 1 << (bit % 8);
        }
        client.keep_until(fate.due);
        let mut line = self.line.borrow_mut();
        if fate.due < line.next_due() {
            self.sooner.notify_one();
        }
        line.stage(Held { client: client.clone(), phase, bytes });
        line.release(fate.due, false);
        true
    }

    /// `run` is of one client and one phase.
    async fn send_held(&self, run: &[Held]) {
        let Held { client, phase, .. } = &run[0];
        let mut datagrams: [&[u8]; BATCH] = [&[]; BATCH];
        datagrams.iter_mut().zip(run).for_each(|(place, held)| *place = &held.bytes);
        let mut left = &datagrams[..run.len()];
        while !left.is_empty() {
            if self.outlet(client).0.writable().await.is_err() {
                self.core.host().sleep(PAUSE_AFTER_ERROR).await;
            }
            left = &left[self.send(client, *phase, left)..];
        }
    }

    /// Says how many were sent or given up before the socket was full.
    fn send(&self, client: &Client, phase: PhaseId, datagrams: &[&[u8]]) -> usize {
        let (socket, to) = self.outlet(client);
        let (mut done, mut is_retry) = (0, false);
        while done < datagrams.len() {
            match socket.try_send_some(&datagrams[done..], to) {
                Ok(count) => {
                    let bytes: usize = datagrams[done..][..count].iter().map(|it| it.len()).sum();
                    self.core.count(phase, |counts| {
                        counts.forwarded += count as u64;
                        counts.bytes += bytes as u64;
                    });
                    (done, is_retry) = (done + count, false);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // A first error may be news of an earlier datagram, which must not cost this one.
                Err(error) => {
                    if is_retry || is_refusal(&error) {
                        self.core.count(phase, |counts| *blamed(&error, counts) += 1);
                    }
                    (done, is_retry) = (done + usize::from(is_retry), !is_retry);
                }
            }
        }
        done
    }

    fn outlet<'a>(&'a self, client: &'a Client) -> (&'a UdpSocket, Option<SocketAddr>) {
        match self.way {
            Way::ToTarget => (&client.socket, None),
            Way::ToClient => (&self.listener, Some(client.address)),
        }
    }
}
