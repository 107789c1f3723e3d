//! Puts fragments together again.

use std::collections::BTreeMap;

use super::frame::{Flags, Frame};

#[derive(Default)]
pub(super) struct Reassembly {
    /// By sequence number, and whether it is a reply.
    partial: BTreeMap<(u64, bool), Partial>,
}

#[derive(Default)]
struct Partial {
    /// In rising order.
    offsets: Vec<u16>,
    bytes: u32,
    damage: u16,
}

impl Reassembly {
    /// The whole packet, if `fragment` completes it.
    pub(super) fn add(&mut self, fragment: Frame) -> Option<Frame> {
        let key = (fragment.sequence(), fragment.has(Flags::REPLY));
        let partial = self.partial.entry(key).or_default();
        let position = partial.offsets.binary_search(&fragment.offset()).err()?;
        partial.offsets.insert(position, fragment.offset());
        partial.bytes += fragment.part().len() as u32;
        partial.damage |= fragment.flags() & Flags::DAMAGED;
        if partial.bytes < fragment.udp_length() {
            return None;
        }
        let flags = fragment.flags() & !Flags::FRAGMENT | self.partial.remove(&key)?.damage;
        Some(fragment.with_offset(0).with_flags(flags))
    }

    /// No more fragments will come of the packets below `sequence`.
    pub(super) fn give_up_below(&mut self, sequence: u64) {
        if !self.partial.is_empty() {
            self.partial = self.partial.split_off(&(sequence, false));
        }
    }
}
