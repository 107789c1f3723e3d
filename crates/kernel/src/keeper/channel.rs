//! Messages with descriptors over a Unix socket: a length, which carries them, then JSON.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};

use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{Context, Failure, Request};

/// In one message.
pub(crate) const MOST_DESCRIPTORS: usize = 64;
const CONTROL_SPACE: usize = rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS));

pub(super) struct Channel(UnixStream);

impl Channel {
    fn send(&self, message: &impl Serialize, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let body = serde_json::to_vec(message)?;
        let bytes = [&body.len().to_ne_bytes()[..], &body].concat();
        let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let parts = [IoSlice::new(rest)];
            let send = || net::sendmsg(&self.0, &parts, &mut control, SendFlags::NOSIGNAL);
            rest = &rest[retry_on_intr(send)?..];
            control.clear();
        }
        Ok(())
    }

    pub(super) fn answer<T: Serialize>(
        &self,
        answer: Result<T, Failure>,
        descriptors: &[BorrowedFd],
    ) -> io::Result<()> {
        self.send(&answer, descriptors)
    }

    pub(super) fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let mut length = [0; size_of::<usize>()];
        let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = retry_on_intr(|| {
            let parts = &mut [IoSliceMut::new(&mut length)];
            net::recvmsg(&self.0, parts, &mut control, RecvFlags::CMSG_CLOEXEC)
        })?;
        let descriptors = match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.collect(),
            _ => Vec::new(),
        };
        (&self.0).read_exact(&mut length[received.bytes..])?;
        let mut body = Vec::new();
        (&self.0).take(usize::from_ne_bytes(length) as u64).read_to_end(&mut body)?;
        Ok((serde_json::from_slice(&body)?, descriptors))
    }
}

impl From<OwnedFd> for Channel {
    fn from(socket: OwnedFd) -> Self {
        Self(socket.into())
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The engine's end, at which threads take turns.
pub(crate) struct Client {
    channel: Channel,
    turn: Mutex<()>,
}

impl Client {
    /// Also gives the keeper's end.
    pub(crate) fn new() -> io::Result<(Self, OwnedFd)> {
        let (near, far) = UnixStream::pair()?;
        Ok((Self { channel: Channel(near), turn: Mutex::new(()) }, far.into()))
    }

    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        question: &impl Serialize,
        descriptors: &[BorrowedFd],
    ) -> Result<(T, Vec<OwnedFd>), Failure> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let exchange =
            self.channel.send(question, descriptors).and_then(|()| self.channel.receive());
        let (answer, descriptors): (Result<T, Failure>, _) =
            exchange.context("reach the lab's keeper")?;
        Ok((answer?, descriptors))
    }

    /// Asks, with no descriptors either way.
    pub(crate) fn call<T: DeserializeOwned>(&self, request: &Request) -> io::Result<T> {
        Ok(self.ask(request, &[])?.0)
    }

    /// Ends the keeper, whoever still holds this.
    pub(crate) fn hang_up(&self) {
        // This fails only if the keeper has hung up first.
        self.channel.0.shutdown(Shutdown::Both).ok();
    }
}

/// The descriptors of a message. Linux discards those that the receiver has no room for.
pub(crate) fn exactly<const N: usize>(descriptors: Vec<OwnedFd>) -> io::Result<[OwnedFd; N]> {
    descriptors.try_into().map_err(|_| Errno::MFILE.into())
}

/// Connected sockets for short notices that nobody answers.
pub(crate) fn notice_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}
