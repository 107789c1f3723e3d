//! TCP on a simulated node.

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll};

use tokio::io::ReadBuf;
use wiretrial_sim as sim;
use wiretrial_sim::tcp::{Congestion, Connection};

use super::{TcpInfo, unsent};

pub(super) fn congestion(name: Option<&str>) -> io::Result<Congestion> {
    name.map_or(Some(Congestion::default()), Congestion::named)
        .ok_or_else(|| io::ErrorKind::NotFound.into())
}

pub(super) struct Stream(pub sim::TcpStream);

impl Stream {
    pub(super) fn congestion(&self) -> io::Result<String> {
        Ok(self.0.inspect(Connection::congestion).name().to_owned())
    }

    pub(super) fn info(&self) -> io::Result<TcpInfo> {
        let info = self.0.inspect(Connection::info);
        Ok(TcpInfo {
            smoothed_rtt: info.smoothed_rtt,
            sent_segments: info.sent_segments,
            retransmitted_segments: info.retransmitted_segments,
            unacknowledged_bytes: info.unacknowledged_bytes,
        })
    }

    pub(super) fn write_generated(&self, most: u64) -> impl Future<Output = io::Result<u64>> {
        self.when_writable(move |connection| {
            if most <= unsent::SMALL_WRITE as u64 {
                return connection.write_generated(most);
            }
            let info = connection.info();
            let portion = u64::from(unsent::portion(info.mss, info.window, info.smoothed_rtt));
            connection.set_unsent_limit(2 * portion);
            check_room(connection)?;
            connection.write_generated(most.min(portion))
        })
    }

    pub(super) fn discard(&self, most: u64) -> impl Future<Output = io::Result<u64>> {
        poll_fn(move |context| self.0.poll_discard(context, most))
    }

    pub(super) fn finish(&self) -> io::Result<()> {
        self.0.with(Connection::shutdown);
        Ok(())
    }

    pub(super) fn set_abort_on_drop(&self, abort: bool) {
        self.0.set_abort_on_drop(abort);
    }

    pub(super) fn is_silent(&self) -> bool {
        !self.0.inspect(Connection::is_readable)
    }

    pub(super) fn is_gone(&self) -> bool {
        self.0.inspect(Connection::is_gone)
    }

    pub(super) fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.0.with(|connection| connection.write(bytes))
    }

    pub(super) async fn writable(&self) -> io::Result<()> {
        self.when_writable(|connection| check_room(connection)).await
    }

    pub(super) fn poll_read(
        &self,
        context: &Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.0.poll_read(context, buffer.initialize_unfilled()).map_ok(|it| buffer.advance(it))
    }

    pub(super) fn poll_write(&self, context: &Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.poll_write(context, |connection| connection.write(bytes))
    }

    fn when_writable<T>(
        &self,
        write: impl Fn(&mut Connection) -> io::Result<T>,
    ) -> impl Future<Output = io::Result<T>> {
        poll_fn(move |context| self.0.poll_write(context, &write))
    }
}

fn check_room(connection: &Connection) -> io::Result<()> {
    if connection.is_writable() { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
}
