//! The fate of every packet, in order of sequence number.

use wiretrial_base::Time;

use super::PacketFate;
use super::meter::{Arrival, Batch};

#[derive(Default)]
pub(super) struct Export {
    first_send: Option<Time>,
    next_sequence: u64,
    /// The arrivals of packets that are not settled yet.
    pending: Vec<Arrival>,
}

impl Export {
    /// Takes a batch with all its arrivals. No packet below `settled` will arrive any more.
    pub(super) fn digest(
        &mut self,
        batch: &Batch,
        settled: u64,
        mut emit: impl FnMut(&PacketFate),
    ) {
        self.first_send = self.first_send.or(batch.sends.first().copied());
        let Some(origin) = self.first_send else { return };
        self.pending.extend(&batch.arrivals);
        if settled == self.next_sequence {
            return;
        }
        self.pending.sort_by_key(|arrival| arrival.sequence);
        let ready = self.pending.partition_point(|arrival| u64::from(arrival.sequence) < settled);
        let mut arrivals = self.pending.drain(..ready).peekable();
        for sequence in std::mem::replace(&mut self.next_sequence, settled)..settled {
            let mut received = false;
            while let Some(arrival) =
                arrivals.next_if(|arrival| u64::from(arrival.sequence) == sequence)
            {
                emit(&PacketFate {
                    sequence,
                    send_ns: Some(arrival.sent_at - origin),
                    receive_ns: Some(arrival.at - origin),
                    delay_ns: Some(Time(arrival.delay())),
                    lost: false,
                    duplicate: received && !arrival.damaged,
                    corrupted: arrival.damaged,
                });
                received |= !arrival.damaged;
            }
            if !received {
                emit(&PacketFate { sequence, lost: true, ..PacketFate::default() });
            }
        }
    }
}
