//! A generated frame: a few words that stand for its bytes.

use std::ops::Range;

use wiretrial_base::Time;

use crate::{ETHERNET_HEADER, Family, NodeId, Packet, Topology};

pub(super) const UDP_HEADER: u32 = 8;
/// Nothing checks the sender's MAC address.
const SOURCE_MAC: Range<u32> = 6..12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(super) sent_at: Time,
    pub(super) sequence: u32,
    pub(super) flow_hash: u32,
    pub(super) flow: u16,
    pub(super) destination: NodeId,
    /// Of the whole packet.
    pub(super) payload: u16,
    pub(super) ip_length: u16,
    /// Where this frame's part begins, counted from the UDP header.
    pub(super) offset: u16,
    pub(super) hops: u16,
    /// With [`Flags::DAMAGED`], which byte, counted as `offset` is.
    pub(super) damaged_byte: u16,
    pub(super) flags: u16,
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

/// With IPv6's fragment header, if it has one.
fn ip_header(family: Family, fragment: bool) -> u32 {
    match (family, fragment) {
        (Family::V4, _) => 20,
        (Family::V6, false) => 40,
        (Family::V6, true) => 48,
    }
}

/// The bytes, from the UDP header on, that each fragment but the last carries; `None` if the
/// packet fits whole.
#[inline]
pub(super) fn fragment_size(family: Family, payload: u16, mtu: u16) -> Option<u32> {
    let fits = u32::from(payload) + UDP_HEADER + ip_header(family, false) <= mtu.into();
    (!fits).then(|| (u32::from(mtu) - ip_header(family, true)) / 8 * 8)
}

/// How many frames a sender makes of a packet for a link of this MTU.
pub fn frames_per_packet(family: Family, payload: u16, mtu: u16) -> u32 {
    fragment_size(family, payload, mtu)
        .map_or(1, |size| (u32::from(payload) + UDP_HEADER).div_ceil(size))
}

/// The IP length of the largest of those frames.
pub fn largest_frame(family: Family, payload: u16, mtu: u16) -> u32 {
    let size = fragment_size(family, payload, mtu);
    size.unwrap_or(u32::from(payload) + UDP_HEADER) + ip_header(family, size.is_some())
}

impl Frame {
    #[inline]
    pub(crate) fn flow_index(&self) -> usize {
        self.flow.into()
    }

    #[inline]
    pub(crate) fn sequence(&self) -> u64 {
        self.sequence.into()
    }

    #[inline]
    pub(super) fn has(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub(super) fn family(&self) -> Family {
        if self.has(Flags::V6) { Family::V6 } else { Family::V4 }
    }

    /// The whole packet's bytes from the UDP header on.
    #[inline]
    pub(super) fn udp_length(&self) -> u32 {
        u32::from(self.payload) + UDP_HEADER
    }

    /// Which of those this frame carries.
    pub(super) fn part(&self) -> Range<u32> {
        let start = u32::from(self.offset);
        start
            ..start + u32::from(self.ip_length)
                - ip_header(self.family(), self.has(Flags::FRAGMENT))
    }

    /// The packet as one frame.
    #[inline]
    pub(super) fn whole(self) -> Self {
        Self { ip_length: (self.udp_length() + ip_header(self.family(), false)) as u16, ..self }
    }

    /// The packet as fragments that carry `size` bytes each.
    pub(super) fn fragments(self, size: u32) -> impl Iterator<Item = Self> {
        (0..self.udp_length()).step_by(size as usize).map(move |offset| {
            let ip_length = size.min(self.udp_length() - offset) + ip_header(self.family(), true);
            Self {
                ip_length: ip_length as u16,
                offset: offset as u16,
                flags: self.flags | Flags::FRAGMENT,
                ..self
            }
        })
    }
}

impl Packet for Frame {
    #[inline]
    fn ip_length(&self) -> u32 {
        self.ip_length.into()
    }

    #[inline]
    fn flow(&self) -> u32 {
        self.flow_hash
    }

    #[inline]
    fn destination(&self) -> NodeId {
        self.destination
    }

    /// Only a loop uses up the hops: a chain may be longer than any real time to live.
    #[inline]
    fn spend_hop(&mut self) -> bool {
        self.hops += 1;
        usize::from(self.hops) < Topology::MAX_NODES
    }

    /// Generated traffic does not slow down, so it does not claim to be ECN-capable.
    fn mark_congestion(&mut self) -> bool {
        false
    }

    fn corrupt(&mut self, bit: u32) {
        let byte = bit / 8;
        let headers = ETHERNET_HEADER + ip_header(self.family(), self.has(Flags::FRAGMENT));
        match byte.checked_sub(headers).map(|into_part| into_part + u32::from(self.offset)) {
            None if SOURCE_MAC.contains(&byte) => {}
            Some(position @ UDP_HEADER..) if self.has(Flags::NO_CHECKSUM) => {
                self.damaged_byte = position as u16;
                self.flags |= Flags::DAMAGED;
            }
            _ => self.flags |= Flags::RUINED,
        }
    }

    #[inline]
    fn is_ruined(&self) -> bool {
        self.has(Flags::RUINED)
    }
}
