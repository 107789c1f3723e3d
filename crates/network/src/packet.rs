//! All that the network asks of what it carries.

use crate::NodeId;

/// Two addresses and a type. Rates count neither preamble nor frame check sequence.
pub const ETHERNET_HEADER: u32 = 14;

/// One frame on the wire. Each fragment of an IP packet is one.
pub trait Packet: Clone {
    /// Bytes from the IP header on.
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

    #[inline]
    fn frame_length(&self) -> u32 {
        self.ip_length() + ETHERNET_HEADER
    }
}
