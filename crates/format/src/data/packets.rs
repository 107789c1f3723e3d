//! The times and sizes of packets to replay.

use std::iter;

use wiretrial_base::{Diagnostic, Size, Time};
use wiretrial_network::udp::ReplayedPacket;

use super::sheet::{CellFault, Row, for_each_row};
use super::{damaged, leb128};
use crate::files::File;

pub(super) const MOST_PACKETS: usize = 100_000;

#[derive(Debug, PartialEq, Eq)]
pub struct PacketTrace {
    /// At least one, in order of time.
    pub packets: Vec<ReplayedPacket>,
    /// How many captured packets were raised to the smallest size.
    pub padded: u32,
}

pub(super) fn too_many_packets() -> Diagnostic {
    Diagnostic::new("data.too-long", "the trace has more than 100,000 packets")
        .with_help("replay a shorter part of it")
}

/// Rows such as `7.25ms,640b`, under an optional header. No packet may be below `smallest` bytes.
pub fn read_packet_csv(file: &File, smallest: u16) -> Result<PacketTrace, Vec<Diagnostic>> {
    let mut columns = None;
    let mut packets = Vec::new();
    for_each_row(file, |row| {
        if columns.is_none() && row.cell(0).starts_with(char::is_alphabetic) {
            let [Some(time), Some(size)] = row.columns(["time", "size"])? else {
                return Err((
                    0,
                    Diagnostic::new("data.header", "the header needs `time` and `size`"),
                ));
            };
            columns = Some((time, size));
            return Ok(());
        }
        if packets.len() == MOST_PACKETS {
            return Err((0, too_many_packets()));
        }
        packets.push(packet(row, *columns.get_or_insert((0, 1)), packets.last(), smallest)?);
        Ok(())
    })?;
    if packets.is_empty() {
        return Err(vec![Diagnostic::new("data.empty", "the trace has no packets")]);
    }
    Ok(PacketTrace { packets, padded: 0 })
}

fn packet(
    row: &Row,
    (time_column, size_column): (usize, usize),
    previous: Option<&ReplayedPacket>,
    smallest: u16,
) -> Result<ReplayedPacket, CellFault> {
    row.expect_width(2)?;
    let offset = row.quantity(time_column)?;
    if let Some(previous) = previous.filter(|previous| offset < previous.offset) {
        let message =
            format!("the time {offset} is earlier than the {} before it", previous.offset);
        return Err((
            time_column,
            Diagnostic::new("data.order", message).with_help("sort the rows"),
        ));
    }
    let size: Size = row.quantity(size_column)?;
    let (fault, help) = match u16::try_from(size.0) {
        Ok(size) if size >= smallest => return Ok(ReplayedPacket { offset, size }),
        Ok(_) => (format!("below {smallest}b"), "each carries its sequence number and send time"),
        Err(_) => ("too large for UDP".to_owned(), "split it over several rows"),
    };
    let problem = Diagnostic::new("data.size", format!("a packet of {size} is {fault}"));
    Err((size_column, problem.with_help(help)))
}

impl PacketTrace {
    /// The embedded `packets`: pairs of the nanoseconds since the packet before and the size, in
    /// LEB128 hex.
    pub fn encode(&self) -> String {
        let before = iter::once(Time::ZERO).chain(self.packets.iter().map(|packet| packet.offset));
        let pairs = self.packets.iter().zip(before);
        leb128::encode(
            pairs.flat_map(|(packet, before)| [(packet.offset - before).0, packet.size.into()]),
        )
    }

    pub fn decode(text: &str, padded: u32, smallest: u16) -> Result<Self, Diagnostic> {
        let mut offset = Time::ZERO;
        let packet = |pair: &[u64]| {
            offset = Time(offset.0.checked_add(pair[0])?);
            let size = u16::try_from(*pair.get(1)?).ok().filter(|&size| size >= smallest)?;
            Some(ReplayedPacket { offset, size })
        };
        leb128::decode(text, 2 * MOST_PACKETS)
            .filter(|numbers| !numbers.is_empty())
            .and_then(|numbers| numbers.chunks(2).map(packet).collect())
            .map(|packets| Self { packets, padded })
            .ok_or_else(|| damaged(&format!("1 to 100,000 packets of at least {smallest}b")))
    }
}

#[cfg(test)]
mod tests {
    use super::super::brief;
    use super::*;

    fn read(text: &str) -> Result<PacketTrace, Vec<Diagnostic>> {
        read_packet_csv(&File::new("a.csv", text), 16)
    }

    #[test]
    fn the_header_is_optional_and_the_packets_embed() {
        let packet = |size| ReplayedPacket { offset: Time(128), size };
        let expected = PacketTrace { packets: vec![packet(16), packet(640)], padded: 0 };
        for text in
            ["128ns,16b\n128ns,640b", "\u{feff}Size;Time\r\n16 B;128 ns\r\n640B;0.128us\r\n;"]
        {
            assert_eq!(read(text).as_ref(), Ok(&expected), "{text}");
        }
        assert_eq!(expected.encode(), "800110008005");
        assert_eq!(PacketTrace::decode("800110008005", 0, 16), Ok(expected));
    }

    #[test]
    fn bad_traces_are_refused() {
        assert_eq!(
            brief(read("2ms,16b\n1ms,16b\n3ms,15b\n3ms,1mb\n4,16b")),
            "data.order 2:1, data.size 3:5, data.size 4:5, data.value 5:1"
        );
        assert_eq!(brief(read("time,size\n")), "data.empty");
        assert_eq!(brief(read("time,length\n1ms,16b")), "data.header 1:6");
        assert_eq!(brief(read(&"0,16b\n".repeat(100_002))), "data.too-long 100001:1");
        for text in ["", "00", "000f", "00808004"] {
            assert_eq!(PacketTrace::decode(text, 0, 16).unwrap_err().code, "data.embedded");
        }
    }
}
