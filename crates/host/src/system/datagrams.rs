//! Linux: `recvmmsg`, and segmentation offload, by which like datagrams cross the stack as one.

#![allow(unsafe_code)]

use std::cell::{Cell, OnceCell};
use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::{array, mem, ptr};

use socket2::{MsgHdr, SockAddr, SockAddrStorage, Socket};
use tokio::net::UdpSocket;

use crate::udp::batch::{BATCH, SLOT};

/// What IPv4 lets one datagram carry, and so all the segments of one send.
const LARGEST_PAYLOAD: usize = 65_507;

/// Fills the starts of `datagrams` and `senders`. Says how far, and whether that was all there is.
pub(crate) fn receive_datagrams<'a>(
    socket: &UdpSocket,
    slots: &'a mut [u8],
    datagrams: &mut [&'a [u8]; BATCH],
    senders: &mut [SocketAddr; BATCH],
) -> io::Result<(usize, bool)> {
    let start = slots[..BATCH * SLOT].as_mut_ptr();
    let mut names: [_; BATCH] = array::from_fn(|_| SockAddrStorage::zeroed());
    let mut rooms: [_; BATCH] = array::from_fn(|index| libc::iovec {
        iov_base: start.wrapping_add(index * SLOT).cast(),
        iov_len: SLOT,
    });
    // SAFETY: the structs hold only integers and raw pointers, for which zero is valid.
    let mut headers: [libc::mmsghdr; BATCH] = unsafe { mem::zeroed() };
    for ((header, name), room) in headers.iter_mut().zip(&mut names).zip(&mut rooms) {
        header.msg_hdr.msg_namelen = name.size_of();
        header.msg_hdr.msg_name = ptr::from_mut(name).cast();
        (header.msg_hdr.msg_iov, header.msg_hdr.msg_iovlen) = (room, 1);
    }
    let (fd, first) = (socket.as_raw_fd(), headers.as_mut_ptr());
    // SAFETY: there are `BATCH` headers. Each points to a name and a slot of its own, which have
    // the stated lengths and outlive the call.
    let count = unsafe { libc::recvmmsg(fd, first, BATCH as _, 0, ptr::null_mut()) };
    let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
    let slots: &'a [u8] = slots;
    for (index, (header, name)) in headers.iter().zip(names).take(count).enumerate() {
        // SAFETY: the kernel has written an address of this length.
        let name = unsafe { SockAddr::new(name, header.msg_hdr.msg_namelen) };
        senders[index] = name.as_socket().ok_or(io::ErrorKind::InvalidData)?;
        datagrams[index] = &slots[index * SLOT..][..header.msg_len as usize];
    }
    Ok((count, count < BATCH))
}

/// What one socket has learnt from the kernel.
#[derive(Default)]
pub(crate) struct Offload {
    /// Segments must be shorter than this.
    refused_length: OnceCell<Cell<usize>>,
    drops_seen: Cell<u32>,
}

impl Offload {
    /// Sends the first of `datagrams` that are alike in one call, and says how many they were.
    /// `None` if the first must go alone.
    pub(crate) fn send(
        &self,
        socket: &Socket,
        datagrams: &[&[u8]],
        to: Option<&SockAddr>,
    ) -> Option<io::Result<usize>> {
        let length = datagrams.first()?.len();
        let most = LARGEST_PAYLOAD.checked_div(length)?.min(BATCH);
        let count = datagrams.iter().take(most).take_while(|it| it.len() == length).count();
        if count < 2 {
            return None;
        }
        // A kernel without the option would ignore the request, and join the datagrams.
        let refused_length = self.refused_length.get_or_init(|| {
            Cell::new(option::<1>(socket, libc::SOL_UDP, libc::UDP_SEGMENT).map_or(0, |_| SLOT))
        });
        if length >= refused_length.get() {
            return None;
        }
        let pieces: [_; BATCH] = array::from_fn(|it| IoSlice::new(datagrams[it.min(count - 1)]));
        let request = segment_request(length as u16);
        let mut message = MsgHdr::new().with_buffers(&pieces[..count]).with_control(&request);
        if let Some(to) = to {
            message = message.with_addr(to);
        }
        let sent = socket.sendmsg(&message, 0);
        let code = sent.as_ref().err().and_then(io::Error::raw_os_error);
        // Segments must fit the path's MTU, and some devices take none.
        if matches!(code, Some(libc::EINVAL | libc::EMSGSIZE | libc::EIO)) {
            refused_length.set(length);
            return None;
        }
        Some(sent.map(|_| count))
    }

    /// The datagrams that found the socket full since this was last asked.
    pub(crate) fn overflowed(&self, socket: &UdpSocket) -> u64 {
        const DROPS: usize = libc::SK_MEMINFO_DROPS as usize;
        let state = option::<{ DROPS + 1 }>(socket, libc::SOL_SOCKET, libc::SO_MEMINFO);
        state.map_or(0, |it| it[DROPS].wrapping_sub(self.drops_seen.replace(it[DROPS])).into())
    }
}

/// A `cmsghdr` of the kernel's, and its value.
fn segment_request(length: u16) -> [u8; size_of::<usize>() + 10] {
    let mut request = [0; _];
    let size = request.len().to_ne_bytes();
    let (level, kind) = (libc::SOL_UDP.to_ne_bytes(), libc::UDP_SEGMENT.to_ne_bytes());
    let fields = size.into_iter().chain(level).chain(kind).chain(length.to_ne_bytes());
    request.iter_mut().zip(fields).for_each(|(place, byte)| *place = byte);
    request
}

fn option<const N: usize>(socket: &impl AsRawFd, level: i32, name: i32) -> Option<[u32; N]> {
    let mut value = [0; N];
    let (mut length, place) = (size_of_val(&value) as libc::socklen_t, value.as_mut_ptr().cast());
    // SAFETY: the kernel writes at most `length` bytes to `place`, which is that long.
    let status = unsafe { libc::getsockopt(socket.as_raw_fd(), level, name, place, &mut length) };
    (status == 0).then_some(value)
}
