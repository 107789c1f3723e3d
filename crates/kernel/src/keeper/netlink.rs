//! A blocking rtnetlink socket.

use std::io;
use std::os::fd::OwnedFd;

use netlink_packet_core::{
    ErrorBuffer, NLM_F_ACK, NLM_F_CREATE, NLM_F_REPLACE, NLM_F_REQUEST, NLMSG_ERROR, NetlinkBuffer,
    NetlinkMessage,
};
use netlink_packet_route::RouteNetlinkMessage as Message;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};

/// Requests in one send. Each may fail with a reply, and all those must fit the receive buffer.
const BATCH: usize = 64;

pub(super) struct Netlink(OwnedFd);

impl Netlink {
    /// It stays with the network namespace that the keeper is in now.
    pub(super) fn open() -> io::Result<Self> {
        let (family, kind) = (AddressFamily::NETLINK, SocketType::RAW);
        Ok(Self(net::socket_with(family, kind, SocketFlags::CLOEXEC, None)?))
    }

    /// Makes the changes in order, and gives the first error. What exists already is replaced, and
    /// a route that is gone already is no error.
    pub(super) fn change(&self, changes: impl IntoIterator<Item = Message>) -> io::Result<()> {
        let mut changes = changes.into_iter().peekable();
        while changes.peek().is_some() {
            let (mut batch, mut count) = (Vec::new(), 0);
            for change in changes.by_ref().take(BATCH) {
                let flags = match change {
                    Message::NewLink(_) | Message::NewRule(_) => NLM_F_CREATE,
                    Message::NewAddress(_) | Message::NewNeighbour(_) | Message::NewRoute(_) => {
                        NLM_F_CREATE | NLM_F_REPLACE
                    }
                    _ => 0,
                };
                append(&mut batch, change, flags | NLM_F_ACK);
                count += 1;
            }
            net::send(&self.0, &batch, SendFlags::empty())?;
            // Every acknowledgement is read, so that none is taken for a later request's.
            let replies = (0..count).map(|_| self.reply().map(drop));
            let errors = replies.filter_map(Result::err);
            let errors: Vec<_> =
                errors.filter(|it| it.raw_os_error() != Some(libc::ESRCH)).collect();
            errors.into_iter().next().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// The payload of the answer. Callers pick out what they need: parsing all of it fails whenever
    /// a newer kernel extends an attribute.
    pub(super) fn get(&self, question: Message) -> io::Result<Vec<u8>> {
        let mut request = Vec::new();
        append(&mut request, question, 0);
        net::send(&self.0, &request, SendFlags::empty())?;
        self.reply()
    }

    fn reply(&self) -> io::Result<Vec<u8>> {
        let mut bytes = [0; 8192];
        let (length, _) = net::recv(&self.0, &mut bytes, RecvFlags::empty())?;
        let bytes = &bytes[..length];
        let reply = NetlinkBuffer::new_checked(&bytes).map_err(io::Error::other)?;
        if reply.message_type() == NLMSG_ERROR
            && let Some(code) =
                ErrorBuffer::new_checked(reply.payload()).map_err(io::Error::other)?.code()
        {
            return Err(io::Error::from_raw_os_error(-code.get()));
        }
        Ok(reply.payload().to_vec())
    }
}

fn append(batch: &mut Vec<u8>, message: Message, flags: u16) {
    let mut message = NetlinkMessage::from(message);
    message.header.flags = NLM_F_REQUEST | flags;
    message.finalize();
    let start = batch.len();
    batch.resize(start + message.buffer_len(), 0);
    message.serialize(&mut batch[start..]);
}
