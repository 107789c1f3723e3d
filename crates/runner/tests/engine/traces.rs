//! Recorded links and recorded traffic.

use std::collections::BTreeSet;

use crate::rig::{MS, PAYLOAD, Rig, US};

/// The payload that fills one delivery opportunity.
const FULL: u64 = 1472;

fn traced(duration: &str, content: &str, trace: &str, model: &str) -> Rig {
    let model = format!("model: {{ kind: trace, forward: {{ file: trace, {trace} }}, {model} }}");
    Rig::link(duration, &model).file("trace", content)
}

fn in_ms<const N: usize>(times: [u64; N]) -> [u64; N] {
    times.map(|ms| ms * MS)
}

#[test]
fn a_csv_row_holds_until_the_next() {
    let rows = "time,delay\n0ms,1ms\n20ms,2ms\n30ms,3ms\n";
    for (trace, model, delays) in [
        ("", "", [1, 1, 2, 3, 1, 1, 2, 3]),
        ("period: 60ms", "", [1, 1, 2, 3, 3, 3, 1, 1]),
        ("offset: 25ms", "", [2, 3, 1, 1, 2, 3, 1, 1]),
        ("offset: 60ms", "begin: 20ms", [0, 0, 2, 3, 1, 1, 2, 3]),
        ("", "repeat: false", [1, 1, 2, 3, 0, 0, 0, 0]),
        ("offset: 20ms", "repeat: false", [2, 3, 0, 0, 0, 0, 0, 0]),
    ] {
        let run = traced("80ms", rows, &format!("format: csv, {trace}"), model).steady(100).run();
        assert_eq!(run.delays(), in_ms(delays), "{trace} {model}");
    }
}

#[test]
fn a_csv_row_sets_rate_and_loss() {
    let rows = "time,loss,rate\n0ms,0%,8mbit\n20ms,100%,8mbit\n40ms,0%,2mbit\n";
    let run = traced("60ms", rows, "format: csv", "").steady(100).run();
    assert_eq!((run.lost(), run.delays()), (vec![2, 3], in_ms([1, 1, 4, 4]).to_vec()));
}

#[test]
fn a_stall_passes_nothing_and_loses_nothing() {
    let rows = "time,rate\n0ms,1mbit\n12ms,0bit\n100ms,1mbit\n";
    // The second frame is half sent when the stall begins, which may outlast the phase.
    for duration in ["1s", "50ms"] {
        let run = traced(duration, rows, "format: csv", "").sending(&[(0, PAYLOAD); 3], "").run();
        assert_eq!(run.arrivals(), in_ms([8, 104, 112]));
    }
}

#[test]
fn full_frames_leave_at_the_opportunities() {
    for (trace, model, arrivals) in [
        ("", "", [2, 2, 7, 20, 22, 22]),
        ("offset: 5ms", "", [2, 15, 17, 17, 22, 35]),
        ("offset: 47ms", "", [0, 13, 15, 15, 20, 33]),
        ("", "repeat: false", [2, 2, 7, 20, 20, 20]),
    ] {
        let rig = traced("1s", "2\n2\n7\n20\n", &format!("format: mahimahi, {trace}"), model);
        assert_eq!(
            rig.sending(&[(0, FULL); 6], "").run().arrivals(),
            in_ms(arrivals),
            "{trace} {model}"
        );
    }
}

#[test]
fn frames_share_an_opportunity_by_bytes_and_an_unused_one_is_wasted() {
    let packets =
        [(0, PAYLOAD), (0, 472), (0, 16), (21 * MS, PAYLOAD), (21 * MS, PAYLOAD), (995 * MS, FULL)];
    let run = traced("1s", "10\n", "format: mahimahi", "").sending(&packets, "").run();
    assert_eq!(run.arrivals(), in_ms([10, 10, 20, 30, 40, 1000]));
}

#[test]
fn a_window_averages_opportunities_into_a_rate() {
    // Four opportunities in the first 10 ms, none in the second and one in the third.
    let rig = traced("1s", "1\n1\n2\n10\n30\n", "format: mahimahi, window: 10ms", "");
    let arrivals = rig.sending(&[(0, FULL); 6], "").run().arrivals();
    assert_eq!(arrivals, [2500, 5000, 7500, 10_000, 30_000, 32_500].map(|us| us * US));
}

#[test]
fn a_random_offset_follows_from_the_seed() {
    let first_arrival = |seed| {
        let rig = traced("1s", "1000\n", "format: mahimahi, offset: random", "");
        rig.sending(&[(0, FULL)], "").seed(seed).run().arrivals()[0]
    };
    let arrivals: BTreeSet<_> = (0..20).map(first_arrival).collect();
    assert!(arrivals.len() == 20 && arrivals.contains(&first_arrival(7)));
    // All twenty fall in the same half of the period once in 500,000 times.
    assert!(arrivals.range(..500 * MS).count() % 20 != 0 && arrivals.last() <= Some(&(1000 * MS)));
}

/// A little-endian pcap file of raw IPv4 and UDP: microseconds, target port and payload.
fn pcap(packets: &[(u32, u16, u16)]) -> Vec<u8> {
    let mut file = [0xa1b2_c3d4, 0x0004_0002, 0, 0, 65_535, 101].map(u32::to_le_bytes).concat();
    for &(at, port, payload) in packets {
        let length = u32::from(payload) + 28;
        file.extend([1_700_000_000, at, length, length].map(u32::to_le_bytes).concat());
        let ip = [0x4500, payload + 28, 0, 0, 0x4011, 0, 0xc000, 0x0201, 0xc000, 0x0202];
        file.extend(ip.into_iter().chain([4000, port, payload + 8, 0]).flat_map(u16::to_be_bytes));
        file.resize(file.len() + usize::from(payload), 0);
    }
    file
}

#[test]
fn a_capture_is_replayed_with_its_times_and_sizes() {
    let capture =
        pcap(&[(100, 53, 40), (500, 5004, 958), (700, 5004, 458), (900, 53, 40), (9500, 5004, 1)]);
    let run = Rig::forward("1s", "rate: 8mbit")
        .file("call.pcap", capture)
        .flow("w", "kind: trace-replay, trace: { file: call.pcap, select: { dst-port: 5004 } }")
        .run();
    // The last is raised to 16 bytes.
    assert_eq!(run.arrivals(), [1000, 1500, 9058].map(|us| us * US));
    assert_eq!(run.measures().received_bytes, 958 + 458 + 16);
}

#[test]
fn a_runs_own_capture_replays_as_it_arrived() {
    let first = Rig::forward("1s", "rate: 1mbit, delay: 3ms, drop: [2]")
        .sending(&[(0, 100), (0, 200), (0, 300), (50 * MS, 400)], "ip: v6")
        .with("measure: { capture: [l] }")
        .run();
    let capture = std::fs::read(first.folder.join(&first.record().captures[0].file)).unwrap();
    let second = Rig::link("1s", "")
        .file("l.pcap", capture)
        .flow("w", "kind: trace-replay, trace: { file: l.pcap }")
        .run();
    let arrivals = first.arrivals();
    assert_eq!(second.arrivals(), Vec::from_iter(arrivals.iter().map(|at| at - arrivals[0])));
    assert_eq!(second.measures().received_bytes, 800);
}
