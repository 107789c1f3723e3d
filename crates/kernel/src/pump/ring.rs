//! Receives frames through a `TPACKET_V2` ring, and sends them in batches.
//!
//! A ring, unlike a socket's own buffer, can be made large without privileges. Its slots have one
//! size, so each ring takes only the frames of a range of lengths.
//!
//! The mapping is shared with the kernel, which is sound because each slot has one owner at a
//! time: the kernel gives it up by setting `TP_STATUS_USER` in its first word, after writing the
//! rest, and does not touch it until that word is cleared. The word is accessed atomically.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::io;
use std::ops::RangeInclusive;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

/// The `virtio_net_hdr` that stands before each frame, in both directions.
pub(super) const OFFLOAD_HEADER: usize = 10;
/// The most frames that one call sends.
pub(super) const SEND_BATCH: usize = 16;
/// The slot's header, the frame's origin, padding and the offload header.
const SLOT_OVERHEAD: u32 = 96;
const BLOCK: u32 = 1 << 20;
const ORIGIN_OFFSET: usize =
    size_of::<libc::tpacket2_hdr>().next_multiple_of(libc::TPACKET_ALIGNMENT);

#[derive(Clone, Copy)]
pub(crate) struct RingSize {
    /// A multiple of 16.
    pub slot_bytes: u32,
    pub mebibytes: u32,
}

pub(super) struct Ring {
    socket: OwnedFd,
    memory: *mut c_void,
    size: RingSize,
    block: u32,
    /// Into that block, in bytes.
    offset: u32,
}

// SAFETY: the mapping belongs to the ring alone, and not to a thread.
unsafe impl Send for Ring {}

pub(super) struct Received<'a> {
    /// Since 1970, by the kernel's clock as the frame left its node.
    pub stamp: Duration,
    pub interface: i32,
    /// From the offload header on; absent if it did not fit the slot.
    pub bytes: Option<&'a [u8]>,
}

impl RingSize {
    pub(crate) const fn longest_frame(self) -> u32 {
        self.slot_bytes - SLOT_OVERHEAD
    }
}

impl Ring {
    /// Takes the frames of these `lengths` from every interface of the socket's namespace.
    pub(super) fn new(
        socket: OwnedFd,
        size: RingSize,
        lengths: RangeInclusive<u32>,
    ) -> io::Result<Self> {
        set_option(
            &socket,
            libc::SOL_PACKET,
            libc::PACKET_VERSION,
            &(libc::tpacket_versions::TPACKET_V2 as i32),
        )?;
        set_option(&socket, libc::SOL_PACKET, libc::PACKET_VNET_HDR, &1)?;
        set_option(&socket, libc::SOL_PACKET, libc::PACKET_IGNORE_OUTGOING, &1)?;
        let step = |code: u32, jt, jf, k| libc::sock_filter { code: code as u16, jt, jf, k };
        let mut filter = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_LEN, 0, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 0, 2, *lengths.start()),
            step(libc::BPF_JMP | libc::BPF_JGT | libc::BPF_K, 1, 0, *lengths.end()),
            step(libc::BPF_RET | libc::BPF_K, 0, 0, u32::MAX),
            step(libc::BPF_RET | libc::BPF_K, 0, 0, 0),
        ];
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        set_option(&socket, libc::SOL_SOCKET, libc::SO_ATTACH_FILTER, &program)?;
        let request = libc::tpacket_req {
            tp_block_size: BLOCK,
            tp_block_nr: size.mebibytes,
            tp_frame_size: size.slot_bytes,
            tp_frame_nr: size.mebibytes * (BLOCK / size.slot_bytes),
        };
        set_option(&socket, libc::SOL_PACKET, libc::PACKET_RX_RING, &request)?;

        let length = (size.mebibytes * BLOCK) as usize;
        // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
        let memory = unsafe {
            mmap(
                std::ptr::null_mut(),
                length,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::SHARED,
                &socket,
                0,
            )?
        };
        let ring = Self { socket, memory, size, block: 0, offset: 0 };
        // Bound only now: giving a running socket its ring makes the kernel wait for a grace period.
        let everywhere = link_address(0, (libc::ETH_P_ALL as u16).to_be());
        // SAFETY: the pointer and the length are those of one live `sockaddr_ll`.
        check(unsafe {
            libc::bind(
                ring.socket.as_raw_fd(),
                (&raw const everywhere).cast(),
                size_of_val(&everywhere) as u32,
            )
        })?;
        Ok(ring)
    }

    /// The oldest frame, which stays in the ring until [`Self::release`].
    #[inline]
    pub(super) fn peek(&self) -> Option<Received<'_>> {
        if self.status().load(Ordering::Acquire) & libc::TP_STATUS_USER == 0 {
            return None;
        }
        // SAFETY: the slot is ours until `release`, which needs `&mut self`. It lies within the
        // mapping, is aligned to 16, and begins with these two structures.
        let (header, origin, slot) = unsafe {
            let slot = self.slot();
            let bytes = std::slice::from_raw_parts(slot, self.size.slot_bytes as usize);
            (
                slot.cast::<libc::tpacket2_hdr>().read(),
                slot.add(ORIGIN_OFFSET).cast::<libc::sockaddr_ll>().read(),
                bytes,
            )
        };
        let frame = usize::from(header.tp_mac);
        let bytes = slot.get(frame - OFFLOAD_HEADER..frame + header.tp_len as usize);
        Some(Received {
            stamp: Duration::new(header.tp_sec.into(), header.tp_nsec),
            interface: origin.sll_ifindex,
            bytes,
        })
    }

    /// Gives the slot that [`Self::peek`] showed back to the kernel.
    #[inline]
    pub(super) fn release(&mut self) {
        self.status().store(libc::TP_STATUS_KERNEL, Ordering::Release);
        self.offset += self.size.slot_bytes;
        if self.offset + self.size.slot_bytes > BLOCK {
            (self.block, self.offset) = ((self.block + 1) % self.size.mebibytes, 0);
        }
    }

    /// How many frames found the ring full since the last call.
    pub(super) fn take_overflows(&self) -> io::Result<u64> {
        let mut statistics = libc::tpacket_stats { tp_packets: 0, tp_drops: 0 };
        let mut length = size_of_val(&statistics) as u32;
        // SAFETY: the kernel writes at most `length` bytes into the live structure.
        check(unsafe {
            libc::getsockopt(
                self.socket.as_raw_fd(),
                libc::SOL_PACKET,
                libc::PACKET_STATISTICS,
                (&raw mut statistics).cast(),
                &raw mut length,
            )
        })?;
        Ok(statistics.tp_drops.into())
    }

    /// Sends up to [`SEND_BATCH`] frames, each with its offload header, out of their interfaces.
    /// Gives the number that went; an error is about the first.
    pub(super) fn send<'a>(
        &self,
        frames: impl Iterator<Item = (i32, &'a [u8])>,
    ) -> io::Result<usize> {
        let mut targets = [link_address(0, 0); SEND_BATCH];
        let mut pieces = [libc::iovec { iov_base: std::ptr::null_mut(), iov_len: 0 }; SEND_BATCH];
        // SAFETY: all zeros is a valid `mmsghdr`, whose padding differs between C libraries.
        let mut messages: [libc::mmsghdr; SEND_BATCH] = unsafe { std::mem::zeroed() };
        let mut count = 0;
        for (((target, piece), message), (interface, bytes)) in
            targets.iter_mut().zip(&mut pieces).zip(&mut messages).zip(frames)
        {
            let ether_type =
                u16::from_ne_bytes([bytes[OFFLOAD_HEADER + 12], bytes[OFFLOAD_HEADER + 13]]);
            *target = link_address(interface, ether_type);
            *piece =
                libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
            let header = &mut message.msg_hdr;
            (header.msg_name, header.msg_namelen) =
                (std::ptr::from_mut(target).cast(), size_of::<libc::sockaddr_ll>() as u32);
            (header.msg_iov, header.msg_iovlen) = (piece, 1);
            count += 1;
        }
        // SAFETY: the first `count` messages point into `targets`, `pieces` and the frames, which
        // outlive the call. The kernel only reads those.
        check(unsafe { libc::sendmmsg(self.socket.as_raw_fd(), messages.as_mut_ptr(), count, 0) })
    }

    fn slot(&self) -> *mut u8 {
        self.memory.cast::<u8>().wrapping_add((self.block * BLOCK + self.offset) as usize)
    }

    fn status(&self) -> &AtomicU32 {
        // SAFETY: the slot's first word is aligned, and mapped for as long as `self` lives.
        unsafe { AtomicU32::from_ptr(self.slot().cast()) }
    }
}

impl AsFd for Ring {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `new`, and nothing borrows from it any more.
        unsafe { munmap(self.memory, (self.size.mebibytes * BLOCK) as usize) }.ok();
    }
}

/// `protocol` is in network byte order.
fn link_address(interface: i32, protocol: u16) -> libc::sockaddr_ll {
    libc::sockaddr_ll {
        sll_family: libc::AF_PACKET as u16,
        sll_protocol: protocol,
        sll_ifindex: interface,
        sll_hatype: 0,
        sll_pkttype: 0,
        sll_halen: 0,
        sll_addr: [0; 8],
    }
}

fn set_option<T>(socket: &OwnedFd, level: i32, name: i32, value: &T) -> io::Result<()> {
    // SAFETY: the pointer and the length are those of one live value, which the kernel only reads.
    check(unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            level,
            name,
            std::ptr::from_ref(value).cast(),
            size_of::<T>() as u32,
        )
    })
    .map(drop)
}

fn check(returned: i32) -> io::Result<usize> {
    usize::try_from(returned).map_err(|_| io::Error::last_os_error())
}
