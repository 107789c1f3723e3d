//! The receiver's side of QoS 1 and 2.

use std::collections::BTreeSet;
use std::num::NonZeroU16;

use super::codec::{Packet, Publish, QoS, puback, pubcomp, pubrec};

/// The ids of the QoS 2 messages that were taken and are not released yet.
#[derive(Default)]
pub(crate) struct Receipts(BTreeSet<NonZeroU16>);

impl Receipts {
    /// Whether `publish` is new, and the acknowledgement that it is owed.
    #[inline]
    pub(crate) fn take(&mut self, publish: &Publish) -> (bool, Option<Packet>) {
        match publish.packet_id {
            Some(id) if publish.qos == QoS::ExactlyOnce => (self.0.insert(id), Some(pubrec(id))),
            id => (true, id.map(puback)),
        }
    }

    /// The answer to a PUBREL.
    pub(crate) fn release(&mut self, id: NonZeroU16) -> Packet {
        self.0.remove(&id);
        pubcomp(id)
    }
}
