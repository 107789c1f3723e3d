//! What the model carries in a lab: its generated frames, and real ones.

use std::cell::Cell;
use std::rc::Rc;

use wiretrial_base::Time;
use wiretrial_network::udp::Frame;
use wiretrial_network::{Cargo, ETHERNET_HEADER, NodeId, Packet, SOURCE_MAC_BITS};

use super::headers::{ETHERNET, RawFrame};

#[derive(Clone, Debug)]
pub(super) enum Carried {
    Generated(Frame),
    Real(Box<RealFrame>),
}

#[derive(Clone, Debug)]
pub(super) struct RealFrame {
    pub raw: RawFrame,
    pub destination: NodeId,
    /// When it left its sender, on the clock of its world.
    pub sent_at: Time,
    pub flow: u32,
    pub frames: u32,
    /// Of the largest frame.
    ip_length: u32,
    /// Of all of them.
    frame_length: u32,
    ruined: bool,
    claim: Claim,
}

/// The bytes of the real frames that the pump holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Holdings(Rc<Cell<usize>>);

/// A frame's part of them, given back wherever the frame is dropped.
#[derive(Debug)]
struct Claim(Holdings, usize);

impl Holdings {
    pub(super) fn bytes(&self) -> usize {
        self.0.get()
    }

    fn claim(&self, bytes: usize) -> Claim {
        self.0.set(self.bytes() + bytes);
        Claim(self.clone(), bytes)
    }
}

impl Clone for Claim {
    fn clone(&self) -> Self {
        self.0.claim(self.1)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.0.set(self.0.bytes() - self.1);
    }
}

impl RealFrame {
    pub(super) fn new(
        raw: RawFrame,
        destination: NodeId,
        sent_at: Time,
        holdings: &Holdings,
    ) -> Box<Self> {
        Self::of_flow(raw.flow_hash(), raw, destination, sent_at, holdings)
    }

    /// As [`RawFrame::absorb`], once the model is done with both.
    pub(super) fn absorb(&mut self, next: &Self) -> bool {
        let absorbed = self.flow == next.flow && self.raw.absorb(&next.raw);
        if absorbed {
            self.frames += 1;
            self.claim = self.claim.0.claim(self.claim.1 + next.raw.ip_payload().len());
        }
        absorbed
    }

    /// A segment or a fragment of this one.
    pub(super) fn part(&self, raw: RawFrame) -> Carried {
        Carried::Real(Self::of_flow(self.flow, raw, self.destination, self.sent_at, &self.claim.0))
    }

    fn of_flow(
        flow: u32,
        raw: RawFrame,
        destination: NodeId,
        sent_at: Time,
        holdings: &Holdings,
    ) -> Box<Self> {
        let length = raw.ip_packet().len();
        let (size, headers) = raw.segmentation().unwrap_or((length, 0));
        let frames = (length - headers).div_ceil(size).max(1);
        Box::new(Self {
            claim: holdings.claim(length + size_of::<Self>()),
            raw,
            destination,
            sent_at,
            flow,
            frames: frames as u32,
            ip_length: length.min(headers + size) as u32,
            frame_length: (length - headers + frames * (headers + ETHERNET_HEADER as usize)) as u32,
            ruined: false,
        })
    }
}

/// Asks a generated frame, or works the answer out from a real one.
macro_rules! either {
    ($carried:expr, $generated:ident => $asked:expr, $real:ident => $worked_out:expr) => {
        match $carried {
            Carried::Generated($generated) => $asked,
            Carried::Real($real) => $worked_out,
        }
    };
}

impl Packet for Carried {
    fn ip_length(&self) -> u32 {
        either!(self, it => it.ip_length(), real => real.ip_length)
    }

    fn frame_length(&self) -> u32 {
        either!(self, it => it.frame_length(), real => real.frame_length)
    }

    fn frames(&self) -> u64 {
        either!(self, it => it.frames(), real => real.frames.into())
    }

    fn flow(&self) -> u32 {
        either!(self, it => it.flow(), real => real.flow)
    }

    fn destination(&self) -> NodeId {
        either!(self, it => it.destination(), real => real.destination)
    }

    fn spend_hop(&mut self) -> bool {
        either!(self, it => it.spend_hop(), real => real.raw.spend_hop())
    }

    fn mark_congestion(&mut self) -> bool {
        either!(self, it => it.mark_congestion(), real => real.raw.mark_congestion())
    }

    fn is_ruined(&self) -> bool {
        either!(self, it => it.is_ruined(), real => real.ruined)
    }

    /// The model discards what a checksum would catch, since a veth's receiver checks none.
    fn corrupted(self, bit: u32) -> Self {
        match self {
            Self::Generated(frame) => frame.corrupted(bit).into(),
            Self::Real(mut real) => {
                real.ruined |= !SOURCE_MAC_BITS.contains(&bit) && !real.raw.flip_unchecked(bit);
                Self::Real(real)
            }
        }
    }

    fn split(self) -> impl Iterator<Item = Self> {
        let parts = match &self {
            Self::Real(real) if real.frames > 1 => real
                .raw
                .segmentation()
                .map(|(size, _)| real.raw.segments(size).map(|raw| real.part(raw)).collect()),
            _ => None,
        };
        parts.unwrap_or_else(|| vec![self]).into_iter()
    }
}

impl From<Frame> for Carried {
    fn from(frame: Frame) -> Self {
        Self::Generated(frame)
    }
}

impl Cargo for Carried {
    fn as_generated(&self) -> Option<Frame> {
        if let Self::Generated(frame) = self { Some(*frame) } else { None }
    }

    fn write(&self, out: &mut Vec<u8>) {
        if let Self::Real(real) = self {
            let mut raw = real.raw.clone();
            raw.complete_checksum();
            out.extend(&raw.bytes()[ETHERNET..]);
        }
    }
}
