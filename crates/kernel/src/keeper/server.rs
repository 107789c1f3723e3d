//! The loop of a lab's PID 1.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::channel::Channel;
use super::network::Network;
use super::ports;
use super::programs::{self, Programs};
use super::protocol::{Failure, Request};

pub(super) struct Server {
    pub network: Network,
    pub programs: Programs,
}

impl Server {
    /// Serves until the engine hangs up.
    pub(super) fn serve(mut self, channel: &Channel) -> io::Result<()> {
        loop {
            let mut watched = [channel.as_fd(), self.programs.changes()]
                .map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
            retry_on_intr(|| poll(&mut watched, None))?;
            let [asked, changed] = watched.map(|source| !source.revents().is_empty());
            if changed {
                self.programs.reap()?;
            }
            if asked {
                match channel.receive() {
                    Ok((request, descriptors)) => self.answer(channel, request, descriptors)?,
                    Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
                    Err(error) => return Err(error),
                }
            }
        }
    }

    fn answer(
        &mut self,
        channel: &Channel,
        request: Request,
        given: Vec<OwnedFd>,
    ) -> io::Result<()> {
        let Self { network, programs } = self;
        match request {
            Request::PacketSocket => hand_over(channel, network.packet_socket().map(|it| vec![it])),
            Request::Sockets { node, kind, count } => {
                hand_over(channel, network.sockets(node, kind, count))
            }
            Request::SetReachable { node, to, reachable } => {
                tell(channel, network.set_reachable(node, &to, reachable))
            }
            Request::PortIsOpen { node, tcp, port } => {
                tell(channel, network.enter(node).and_then(|()| ports::is_open(tcp, port)))
            }
            Request::AllowOffload { node } => tell(channel, network.allow_offload(node)),
            Request::Dropped => tell(channel, network.dropped()),
            Request::Spawn(launch) => {
                let entered = network.enter(launch.node).map_err(Failure::from);
                channel.answer(entered.and_then(|()| programs.spawn(launch, given)), &[])
            }
            Request::Signal { group, signal } => {
                tell(channel, super::sys::signal_group(group, signal))
            }
            Request::Resume { group, takes_terminal } => {
                tell(channel, programs::resume(group, takes_terminal))
            }
        }
    }
}

fn tell(channel: &Channel, answer: io::Result<impl serde::Serialize>) -> io::Result<()> {
    channel.answer(answer.map_err(Failure::from), &[])
}

fn hand_over(channel: &Channel, sockets: io::Result<Vec<OwnedFd>>) -> io::Result<()> {
    match sockets {
        Ok(sockets) => channel.answer(Ok(()), &sockets.iter().map(AsFd::as_fd).collect::<Vec<_>>()),
        Err(error) => channel.answer::<()>(Err(error.into()), &[]),
    }
}
