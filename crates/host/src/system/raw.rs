//! The calls that no library offers safely.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use socket2::Socket;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Has the runtime watch for `fd` to become readable.
pub(super) fn watch(fd: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: the descriptor is owned, so it stays open and the same for as long as it is watched.
    Ok(unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }?)
}

/// Fields that the running kernel lacks are zero.
pub(super) fn tcp_info(socket: &Socket) -> io::Result<libc::tcp_info> {
    // SAFETY: the struct holds only integers, for which zero is valid.
    let mut info: libc::tcp_info = unsafe { std::mem::zeroed() };
    let mut length = size_of_val(&info) as libc::socklen_t;
    let (fd, place) = (socket.as_raw_fd(), (&raw mut info).cast());
    // SAFETY: the kernel writes at most `length` bytes to `place`, which is that long.
    check(unsafe { libc::getsockopt(fd, libc::IPPROTO_TCP, libc::TCP_INFO, place, &mut length) })?;
    Ok(info)
}

/// The bytes written and not yet acknowledged, sent or not.
pub(super) fn queued_bytes(socket: &Socket) -> io::Result<u64> {
    let mut bytes: libc::c_int = 0;
    // SAFETY: this request writes one `int` to its argument.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::TIOCOUTQ, &raw mut bytes) })?;
    Ok(bytes as u64)
}

fn check(status: libc::c_int) -> io::Result<()> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// When the datagram that was read last arrived, since 1970.
pub(super) fn last_stamp(socket: &Socket) -> io::Result<std::time::Duration> {
    /// `SIOCGSTAMPNS_NEW`, whose fields have 64 bits on every machine.
    const STAMP: rustix::ioctl::Opcode = rustix::ioctl::opcode::read::<[u64; 2]>(0x89, 0x07);
    // SAFETY: this request writes the seconds and the nanoseconds, and nothing else.
    let [seconds, nanos] =
        unsafe { rustix::ioctl::ioctl(socket, rustix::ioctl::Getter::<STAMP, [u64; 2]>::new()) }?;
    Ok(std::time::Duration::new(seconds, nanos as u32))
}
