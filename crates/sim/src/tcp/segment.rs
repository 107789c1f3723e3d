//! What one end of a connection tells the other, and how that looks on the wire.

use std::ops::{BitOr, Range};

/// The header without options, in bytes.
const BARE_HEADER: u32 = 20;
/// What time stamps and their padding take from every segment, in bytes.
pub(super) const STAMPS_LENGTH: u32 = 12;
/// No more fit beside the time stamps.
pub(super) const MOST_SACKS: usize = 3;

/// The flags of a TCP header, each at its place there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const FIN: Self = Self(0x01);
    pub const SYN: Self = Self(0x02);
    pub const RST: Self = Self(0x04);
    pub const PSH: Self = Self(0x08);
    pub const ACK: Self = Self(0x10);
    pub const ECE: Self = Self(0x40);
    pub const CWR: Self = Self(0x80);

    /// Whether all of `flags` are set.
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub(super) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One segment. Sequence numbers have 64 bits and never wrap; the wire shows the lower 32.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    pub seq: u64,
    pub ack: u64,
    pub flags: Flags,
    /// In bytes, whatever the scale.
    pub window: u32,
    /// The length of the payload.
    pub len: u32,
    /// The payload, unless it is generated, which reads as zeros.
    pub data: Option<Box<[u8]>>,
    pub(super) window_scale: u8,
    /// The MSS option of a SYN.
    pub(super) mss: u16,
    /// The sender's clock in milliseconds, and the reading of the receiver's that it echoes.
    pub(super) stamp: u32,
    pub(super) echo: u32,
    pub(super) sack_count: u8,
    /// The edges of each block, counted from `ack`.
    pub(super) sack_edges: [[i32; 2]; MOST_SACKS],
}

impl Segment {
    /// Whether this asks a listener for a connection.
    pub fn is_request(&self) -> bool {
        let has = |flag| self.flags.contains(flag);
        has(Flags::SYN) && !has(Flags::ACK) && !has(Flags::RST)
    }

    /// The length of the header with the options that Linux would send.
    pub fn header_length(&self) -> u32 {
        let options = match self.sack_count {
            _ if self.flags.contains(Flags::RST) => 0,
            _ if self.flags.contains(Flags::SYN) => STAMPS_LENGTH + 8,
            0 => STAMPS_LENGTH,
            blocks => STAMPS_LENGTH + 4 + 8 * u32::from(blocks),
        };
        BARE_HEADER + options
    }

    /// Appends the header, with a checksum of zero, and the payload. `ports` are the source's and
    /// the destination's.
    pub fn write(&self, ports: (u16, u16), out: &mut Vec<u8>) {
        let scale = if self.flags.contains(Flags::SYN) { 0 } else { self.window_scale };
        out.extend(ports.0.to_be_bytes());
        out.extend(ports.1.to_be_bytes());
        out.extend((self.seq as u32).to_be_bytes());
        out.extend((self.ack as u32).to_be_bytes());
        out.extend([((self.header_length() / 4) << 4) as u8, self.flags.0]);
        out.extend(((self.window >> scale) as u16).to_be_bytes());
        out.extend([0; 4]);
        if !self.flags.contains(Flags::RST) {
            self.write_options(out);
        }
        match &self.data {
            Some(data) => out.extend_from_slice(data),
            None => out.resize(out.len() + self.len as usize, 0),
        }
    }

    fn write_options(&self, out: &mut Vec<u8>) {
        const PAD: u8 = 1;
        const MSS: u8 = 2;
        const WINDOW_SCALE: u8 = 3;
        const SACK_PERMITTED: u8 = 4;
        const SACK: u8 = 5;
        const STAMPS: u8 = 8;

        let is_syn = self.flags.contains(Flags::SYN);
        if is_syn {
            let [high, low] = self.mss.to_be_bytes();
            out.extend([MSS, 4, high, low, SACK_PERMITTED, 2, STAMPS, 10]);
        } else {
            out.extend([PAD, PAD, STAMPS, 10]);
        }
        out.extend(self.stamp.to_be_bytes());
        out.extend(self.echo.to_be_bytes());
        if is_syn {
            out.extend([PAD, WINDOW_SCALE, 3, self.window_scale]);
        } else if self.sack_count > 0 {
            out.extend([PAD, PAD, SACK, 2 + 8 * self.sack_count]);
            let edges = self.sacks().flat_map(|block| [block.start, block.end]);
            out.extend(edges.flat_map(|edge| (edge as u32).to_be_bytes()));
        }
    }

    /// The sequence number after this segment. SYN and FIN take one each.
    pub(super) fn end(&self) -> u64 {
        let count = |flag| u64::from(self.flags.contains(flag));
        self.seq + u64::from(self.len) + count(Flags::SYN) + count(Flags::FIN)
    }

    pub(super) fn sacks(&self) -> impl Iterator<Item = Range<u64>> {
        let at = |edge: i32| self.ack.saturating_add_signed(edge.into());
        let blocks = &self.sack_edges[..self.sack_count.into()];
        blocks.iter().map(move |&[start, end]| at(start)..at(end))
    }

    /// Adds a block if there is room. `ack` must be set.
    pub(super) fn push_sack(&mut self, block: &Range<u64>) {
        if let Some(edges) = self.sack_edges.get_mut(usize::from(self.sack_count)) {
            *edges = [block.start, block.end].map(|edge| edge.wrapping_sub(self.ack) as i32);
            self.sack_count += 1;
        }
    }
}
