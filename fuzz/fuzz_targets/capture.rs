//! The packets of a pcap or pcapng file begin at zero, are in order, and survive being embedded.

#![no_main]

use wiretrial_base::Time;
use wiretrial_format::data::{PacketTrace, Select, read_capture};
use wiretrial_format::files::File;
use wiretrial_fuzz::assert_presentable;

const SMALLEST: u16 = 16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match read_capture(&File::new("capture", bytes), &Select::default(), SMALLEST) {
        Ok(trace) => {
            assert_eq!(trace.packets[0].offset, Time::ZERO);
            assert_eq!(PacketTrace::decode(&trace.encode(), trace.padded, SMALLEST), Ok(trace));
        }
        Err(problems) => assert_presentable(&problems),
    }
});
