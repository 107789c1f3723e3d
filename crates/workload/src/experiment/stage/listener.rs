//! What takes datagrams and HTTP requests into an inbox.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::Diagnostic;
use wiretrial_host::UdpSocket;
use wiretrial_protocol::emulator::{Request, summary};
use wiretrial_protocol::inspector::Traffic;
use wiretrial_protocol::{Context, osc};
use wiretrial_record::experiment::{Direction, Protocol};

use crate::experiment::codes;
use crate::experiment::inbox::Inbox;
use crate::experiment::message::{Content, Message, Sender};

#[derive(Clone)]
pub(super) struct Ear {
    pub context: Context,
    pub inbox: Rc<Inbox>,
}

impl Ear {
    /// Reads a socket that no emulator reads.
    pub(super) async fn listen(self, socket: Rc<UdpSocket>) {
        // From now on the system notes when each datagram arrives.
        socket.age_of_last();
        loop {
            match socket.receive().await {
                Ok((bytes, from)) => self.take_datagram(&socket, bytes, from),
                Err(error) => {
                    if let Some(cause) = fatal(&error, &self.inbox.name) {
                        return self.inbox.close(cause);
                    }
                }
            }
        }
    }

    pub(super) fn take_datagram(&self, socket: &UdpSocket, bytes: Vec<u8>, mut from: SocketAddr) {
        let came = socket.age_of_last().map(|age| self.context.host.now() - age);
        from.set_ip(from.ip().to_canonical());
        let frame = capture_datagram(&self.context, Direction::Rx, socket, from, &bytes);
        let content = Content::Bytes(bytes);
        self.inbox.deliver_as_of(came, Message { from: Sender::Address(from), frame, content });
    }

    pub(super) fn take_request(&self, request: Request) {
        let frame = self.context.capture(|| Traffic {
            proto: Protocol::Http,
            dir: Direction::Rx,
            local: self.inbox.name.clone(),
            remote: request.from.to_string(),
            size: Some(request.size() as u64),
            summary: request.summary(&self.context.secrets),
            ..Traffic::default()
        });
        let from = Sender::Address(request.from);
        self.inbox.deliver(Message { from, frame, content: Content::Request(request.into()) });
    }
}

/// Some systems tell a reader that an earlier datagram found nobody, which does the socket no harm.
fn fatal(error: &io::Error, socket: &str) -> Option<Diagnostic> {
    let is_fatal = error.kind() != ErrorKind::ConnectionReset;
    is_fatal.then(|| codes::wait_receive_failed(socket).with_detail(error))
}

/// A datagram that reads as OSC is shown as that.
pub(in crate::experiment) fn capture_datagram(
    context: &Context,
    dir: Direction,
    socket: &UdpSocket,
    peer: SocketAddr,
    bytes: &[u8],
) -> Option<u64> {
    context.capture(|| {
        let plain = Traffic {
            dir,
            local: socket.address().map(|it| it.to_string()).unwrap_or_default(),
            remote: peer.to_string(),
            bytes: bytes.into(),
            ..Traffic::default()
        };
        let Some(messages) = osc::decode(bytes) else {
            let summary = summary(bytes, &context.secrets);
            return Traffic { proto: Protocol::Udp, summary, ..plain };
        };
        let lines = Vec::from_iter(messages.iter().map(osc::Message::to_string));
        let (summary, detail) = (lines.join(" · "), Some(lines.join("\n")));
        Traffic { proto: Protocol::Osc, summary, detail, ..plain }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_that_cannot_receive_is_this_machines_fault() {
        assert_eq!(fatal(&ErrorKind::ConnectionReset.into(), "0.0.0.0:9001"), None);
        let cause = fatal(&ErrorKind::NetworkDown.into(), "0.0.0.0:9001").unwrap();
        assert_eq!(cause.code, "wait.receive_failed");
        assert!(crate::experiment::is_local(&cause));
    }
}
