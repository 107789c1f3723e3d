//! Link traces, packet traces and samples: what is read is in order, is the same with Windows' line
//! ends, and survives being embedded.

#![no_main]

use std::fmt::Debug;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::data::*;
use wiretrial_format::files::File;
use wiretrial_fuzz::assert_presentable;

const SMALLEST: u16 = 16;

fn read<T: PartialEq + Debug>(
    bytes: &[u8],
    reader: impl Fn(&File) -> Result<T, Vec<Diagnostic>>,
) -> Option<T> {
    let file = File::new("trace", bytes);
    let content = reader(&file).inspect_err(|problems| assert_presentable(problems)).ok()?;
    let on_windows = format!("\u{feff}{}", file.text().unwrap().replace('\n', "\r\n"));
    assert_eq!(reader(&File::new("trace", on_windows)).as_ref(), Ok(&content));
    Some(content)
}

fn assert_in_order(LinkRows { rows, period }: &LinkRows) {
    assert!(rows.iter().map(|row| row.at).chain([*period]).is_sorted_by(|a, b| a < b));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(rows) = read(bytes, |file| read_link_csv(file, None)) {
        assert_in_order(&rows);
    }
    if let Some(trace) = read(bytes, read_mahimahi) {
        assert!(trace.times.is_sorted());
        assert_eq!(decode_opportunities(&encode_opportunities(&trace)).as_ref(), Ok(&trace));
        let window = Time::from_millis(trace.period().as_millis() / 7 + 1);
        assert_in_order(&LinkRows::from_windows(&trace, window).unwrap());
    }
    if let Some(trace) = read(bytes, |file| read_packet_csv(file, SMALLEST)) {
        assert_eq!(PacketTrace::decode(&trace.encode(), 0, SMALLEST), Ok(trace));
    }
    // A table needs a hundred samples, and takes long to make.
    if bytes.len() < 40
        && let Some(table) = read(&[bytes, b"\n"].concat().repeat(50), JitterTable::read)
    {
        let moment = |power| table.entries().map(|it| it.powi(power)).sum::<f64>() / 4096.0;
        assert!(moment(1).abs() < 0.01 && (moment(2) - 1.0).abs() < 0.01);
        assert_eq!(JitterTable::decode(table.samples, table.scale, &table.encode()), Ok(table));
    }

    let embedded = String::from_utf8_lossy(bytes);
    if let Ok(numbers) = decode_column(&embedded) {
        assert_eq!(decode_column(&encode_column(&numbers)), Ok(numbers));
    }
    assert!(decode_opportunities(&embedded).iter().all(|it| it.period() > Time::ZERO));
    if let Ok(trace) = PacketTrace::decode(&embedded, 0, SMALLEST) {
        assert!(trace.packets.is_sorted_by_key(|packet| packet.offset));
    }
});
