//! All that the network asks of what it carries.

use crate::NodeId;
use crate::udp::Frame;

/// Two addresses and a type. Rates count neither preamble nor frame check sequence.
pub const ETHERNET_HEADER: u32 = 14;
/// Nothing checks the sender's MAC address, so a flipped bit here is harmless.
pub const SOURCE_MAC_BITS: std::ops::Range<u32> = 48..96;

/// One frame on the wire; each fragment of an IP packet is one. Or a *super-packet*, which stands
/// for several frames of one flow, and is split wherever their fates might differ.
pub trait Packet: Clone {
    /// Bytes from the IP header on, of the largest frame.
    fn ip_length(&self) -> u32;

    /// Equal for all packets of one flow.
    fn flow(&self) -> u32;

    fn destination(&self) -> NodeId;

    /// Lowers the time to live, and says whether the packet may go on.
    fn spend_hop(&mut self) -> bool;

    /// Marks an ECN-capable packet "congestion experienced", and says whether it was one.
    fn mark_congestion(&mut self) -> bool;

    /// Flips a bit, counted from the start of the Ethernet frame.
    fn corrupted(self, bit: u32) -> Self;

    /// Whether a flipped bit makes the next node discard it.
    fn is_ruined(&self) -> bool;

    /// Bytes from the Ethernet header on, of all its frames.
    #[inline]
    fn frame_length(&self) -> u32 {
        self.ip_length() + ETHERNET_HEADER
    }

    #[inline]
    fn frames(&self) -> u64 {
        1
    }

    /// Its frames, in order.
    fn split(self) -> impl Iterator<Item = Self> {
        std::iter::once(self)
    }
}

/// What a [`World`](crate::World) carries: its own generated frames, and perhaps its driver's.
pub trait Cargo: Packet + From<Frame> {
    fn as_generated(&self) -> Option<Frame>;

    /// Appends the Ethernet frame of one of the driver's, for a capture.
    fn write(&self, _out: &mut Vec<u8>) {}
}

impl Cargo for Frame {
    #[inline(always)]
    fn as_generated(&self) -> Option<Frame> {
        Some(*self)
    }
}
