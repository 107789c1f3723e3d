//! Linux: exact timers, and a TCP that can be steered and questioned.

use std::cell::Cell;
use std::io;
use std::os::fd::OwnedFd;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags};
use rustix::net::RecvFlags;
use rustix::process::{Resource, getrlimit, setrlimit};
use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use socket2::Socket;
use tokio::io::unix::AsyncFd;
use wiretrial_base::Time;

use super::raw;
use crate::TcpInfo;
use crate::tcp::unsent;

pub(crate) const SHORTAGES: &[i32] = &[libc::EMFILE, libc::ENFILE, libc::ENOBUFS];
pub(crate) const SEND_FLAGS: i32 = libc::MSG_NOSIGNAL;

/// The usual soft limit of 1,024 files is less than one workload may need.
pub(crate) fn prepare_process() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    // If this is refused, a run that needs more reports the shortage.
    let _ = setrlimit(Resource::Nofile, limit);
}

pub(crate) struct Alarm(AsyncFd<OwnedFd>);

impl Alarm {
    pub(crate) fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = time::timerfd_create(TimerfdClockId::Monotonic, flags)?;
        raw::watch(timer).map(Self)
    }

    pub(crate) fn set(&mut self, at: Instant) -> io::Result<()> {
        // A wait of zero would turn the timer off.
        let wait = at.saturating_duration_since(Instant::now()).max(Duration::from_nanos(1));
        let it_value = wait.try_into().map_err(io::Error::other)?;
        let once = Itimerspec { it_interval: Timespec::default(), it_value };
        time::timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &once)?;
        Ok(())
    }

    /// May ring early. The timer need not be read, since setting it clears its count.
    pub(crate) fn poll_ring(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.0.poll_read_ready(context))?.clear_ready();
        Poll::Ready(Ok(()))
    }
}

pub(crate) fn set_congestion(socket: &Socket, name: &str) -> io::Result<()> {
    socket.set_tcp_congestion(name.as_bytes())
}

pub(crate) fn congestion(socket: &Socket) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&socket.tcp_congestion()?).trim_end_matches('\0').to_owned())
}

pub(crate) fn last_arrival(socket: &Socket) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(raw::last_stamp(socket).ok()?)
}

pub(crate) fn tcp_info(socket: &Socket) -> io::Result<TcpInfo> {
    const CLOSED: u8 = 7;
    let state = raw::tcp_info(socket)?;
    let is_gone = state.tcpi_state == CLOSED;
    Ok(TcpInfo {
        smoothed_rtt: Time::from_micros(state.tcpi_rtt.into()),
        sent_segments: state.tcpi_data_segs_out,
        retransmitted_segments: state.tcpi_total_retrans,
        unacknowledged_bytes: if is_gone { 0 } else { raw::queued_bytes(socket)? },
    })
}

/// With `MSG_TRUNC`, TCP drops the bytes instead of copying them.
pub(crate) fn discard(socket: &Socket, room: &mut [u8]) -> io::Result<usize> {
    let (_, length) = rustix::net::recv(socket, room, RecvFlags::TRUNC)?;
    Ok(length)
}

/// Keeps between one and two [portions](unsent) unsent in a socket.
#[derive(Default)]
pub(crate) struct UnsentLimit {
    portion: Cell<u32>,
}

impl UnsentLimit {
    /// How many of `wanted` bytes to write now, or `WouldBlock` until the socket is writable.
    pub(crate) fn admit(&self, socket: &Socket, wanted: usize) -> io::Result<usize> {
        if wanted <= unsent::SMALL_WRITE {
            return Ok(wanted);
        }
        let state = raw::tcp_info(socket)?;
        let round_trip = Time::from_micros(state.tcpi_rtt.into());
        let portion = unsent::portion(state.tcpi_snd_mss, state.tcpi_snd_cwnd, round_trip);
        if self.portion.replace(portion) != portion {
            // Linux calls a socket writable when it holds less than half of this.
            socket.set_tcp_notsent_lowat(2 * portion)?;
        }
        // A write alone would go on filling its last buffer, of up to 64 KiB. Polling also has the
        // kernel signal when there is room again.
        if state.tcpi_notsent_bytes >= portion {
            let mut question = [PollFd::new(socket, PollFlags::OUT)];
            let ask = || rustix::event::poll(&mut question, Some(&Timespec::default()));
            if rustix::io::retry_on_intr(ask)? == 0 {
                return Err(io::ErrorKind::WouldBlock.into());
            }
        }
        Ok(wanted.min(portion as usize))
    }
}
