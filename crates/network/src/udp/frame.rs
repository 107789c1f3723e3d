//! A generated frame: a few words that stand for its bytes.

use std::ops::Range;

use wiretrial_base::Time;

use crate::{ETHERNET_HEADER, Family, NodeId, Packet, SOURCE_MAC_BITS, Topology};

pub(super) const UDP_HEADER: u32 = 8;

/// Four whole words, which the compiler keeps in registers. As a dozen narrow fields it is
/// copied through the stack in overlapping pieces, which doubles the cost of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame(u64, u64, u64, u64);

/// Gives each field a getter and a method that makes a copy with another value.
macro_rules! fields {
    ($($(#[$doc:meta])* $get:ident, $with:ident: $type:ty = $word:tt >> $shift:literal;)*) => {
        impl Frame {$(
            $(#[$doc])*
            #[inline(always)]
            pub(super) fn $get(self) -> $type {
                (self.$word >> $shift) as $type
            }

            #[inline(always)]
            pub(super) fn $with(mut self, value: $type) -> Self {
                self.$word = self.$word & !(u64::from(<$type>::MAX) << $shift) | u64::from(value) << $shift;
                self
            }
        )*}
    };
}

fields! {
    sent_ns, with_sent_ns: u64 = 0 >> 0;
    number, with_number: u32 = 1 >> 0;
    flow_hash, with_flow_hash: u32 = 1 >> 32;
    flow_number, with_flow_number: u16 = 2 >> 0;
    target, with_target: u16 = 2 >> 16;
    /// Of the whole packet.
    payload, with_payload: u16 = 2 >> 32;
    /// From the IP header on.
    length, with_length: u16 = 2 >> 48;
    flags, with_flags: u16 = 3 >> 0;
    /// Where this frame's part begins, counted from the UDP header.
    offset, with_offset: u16 = 3 >> 16;
    hops, with_hops: u16 = 3 >> 32;
    /// With [`Flags::DAMAGED`], which byte, counted as `offset` is.
    damaged_byte, with_damaged_byte: u16 = 3 >> 48;
}

pub(super) struct Flags;

impl Flags {
    pub(super) const V6: u16 = 1;
    pub(super) const NO_CHECKSUM: u16 = 1 << 1;
    pub(super) const FRAGMENT: u16 = 1 << 2;
    /// An echo on its way back.
    pub(super) const REPLY: u16 = 1 << 3;
    /// Its payload is damaged, and no checksum will notice.
    pub(super) const DAMAGED: u16 = 1 << 4;
    const RUINED: u16 = 1 << 5;
}

/// The bytes, from the UDP header on, that each fragment but the last carries; `None` if the
/// packet fits whole.
#[inline]
pub fn fragment_size(family: Family, payload: u16, mtu: u16) -> Option<u32> {
    let fits = u32::from(payload) + UDP_HEADER + family.ip_header(false) <= mtu.into();
    (!fits).then(|| (u32::from(mtu) - family.ip_header(true)) / 8 * 8)
}

/// How many frames a sender makes of a packet for a link of this MTU.
pub fn frames_per_packet(family: Family, payload: u16, mtu: u16) -> u32 {
    fragment_size(family, payload, mtu)
        .map_or(1, |size| (u32::from(payload) + UDP_HEADER).div_ceil(size))
}

impl Frame {
    #[inline]
    pub(crate) fn flow_index(&self) -> usize {
        self.flow_number().into()
    }

    #[inline]
    pub(crate) fn sequence(&self) -> u64 {
        self.number().into()
    }

    #[inline]
    pub(super) fn sent_at(&self) -> Time {
        Time(self.sent_ns())
    }

    #[inline]
    pub(super) fn flagged(self, flags: u16) -> Self {
        self.with_flags(self.flags() | flags)
    }

    #[inline]
    pub(super) fn has(&self, flag: u16) -> bool {
        self.flags() & flag != 0
    }

    #[inline]
    pub(super) fn family(&self) -> Family {
        if self.has(Flags::V6) { Family::V6 } else { Family::V4 }
    }

    /// The whole packet's bytes from the UDP header on.
    #[inline]
    pub(super) fn udp_length(&self) -> u32 {
        u32::from(self.payload()) + UDP_HEADER
    }

    /// Which of those this frame carries.
    pub(super) fn part(&self) -> Range<u32> {
        let start = u32::from(self.offset());
        start..start + u32::from(self.length()) - self.family().ip_header(self.has(Flags::FRAGMENT))
    }

    /// The packet as one frame.
    #[inline]
    pub(super) fn whole(self) -> Self {
        self.with_length((self.udp_length() + self.family().ip_header(false)) as u16)
    }

    /// The packet as fragments that carry `size` bytes each.
    pub(super) fn fragments(self, size: u32) -> impl Iterator<Item = Self> {
        (0..self.udp_length()).step_by(size as usize).map(move |offset| {
            let ip_length = size.min(self.udp_length() - offset) + self.family().ip_header(true);
            self.with_length(ip_length as u16).with_offset(offset as u16).flagged(Flags::FRAGMENT)
        })
    }
}

impl Packet for Frame {
    #[inline]
    fn ip_length(&self) -> u32 {
        self.length().into()
    }

    #[inline]
    fn flow(&self) -> u32 {
        self.flow_hash()
    }

    #[inline]
    fn destination(&self) -> NodeId {
        NodeId(self.target())
    }

    /// Only a loop uses up the hops: a chain may be longer than any real time to live.
    #[inline]
    fn spend_hop(&mut self) -> bool {
        *self = self.with_hops(self.hops() + 1);
        usize::from(self.hops()) < Topology::MAX_NODES
    }

    /// Generated traffic does not slow down, so it does not claim to be ECN-capable.
    fn mark_congestion(&mut self) -> bool {
        false
    }

    fn corrupted(self, bit: u32) -> Self {
        let byte = bit / 8;
        let headers = ETHERNET_HEADER + self.family().ip_header(self.has(Flags::FRAGMENT));
        match byte.checked_sub(headers).map(|into_part| into_part + u32::from(self.offset())) {
            None if SOURCE_MAC_BITS.contains(&bit) => self,
            Some(position @ UDP_HEADER..) if self.has(Flags::NO_CHECKSUM) => {
                self.with_damaged_byte(position as u16).flagged(Flags::DAMAGED)
            }
            _ => self.flagged(Flags::RUINED),
        }
    }

    #[inline]
    fn is_ruined(&self) -> bool {
        self.has(Flags::RUINED)
    }
}
