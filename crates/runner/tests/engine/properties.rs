//! What must hold in any scenario, tried on seeded random ones.

use wiretrial_base::Seed;
use wiretrial_record::UdpRecord;

use crate::naive;
use crate::random::{BIN_NS, Case};
use crate::rig::{Fate, Run, assert_accounted_for};

const CASES: u64 = 100;

#[test]
fn every_frame_is_accounted_for_and_none_beats_physics() {
    for case in (0..CASES).map(Case::new) {
        let run = case.rig().without_packets().run();
        assert_accounted_for(&run);
        let hops: Vec<_> = (0..case.links.len()).map(|n| run.counters(&format!("l{n}"))).collect();
        assert!(hops.windows(2).all(|pair| pair[0].delivered == pair[1].sent), "{hops:?}");

        let flows = &run.record().workloads;
        let frames = |flow: &UdpRecord| {
            (flow.measures.sent - flow.measures.refused) * u64::from(flow.frames_per_packet)
        };
        assert_eq!(hops[0].sent, flows.iter().map(frames).sum::<u64>());
        for flow in flows {
            let least = case.least_delay_ns(flow.packet_size_bytes.into());
            assert!(flow.measures.delay.is_none_or(|delay| delay.min_ns.0 >= least), "{}", flow.id);
        }
    }
}

#[test]
fn metrics_and_series_follow_from_the_packets() {
    let mut with_reordering = 0;
    for case in (CASES..2 * CASES).map(Case::new) {
        let run = case.rig().run();
        for flow in &run.record().workloads {
            let fates = run.fates(&flow.id);
            let expected =
                naive::metrics(&fates, flow.packet_size_bytes.into(), flow.duration_ns.0).0;
            with_reordering += u64::from(expected.contains_key("reordering.extent.max"));
            for (name, (value, tolerance)) in expected {
                let found = run.metric(&format!("{}.{name}", flow.id));
                assert!(
                    (found - value).abs() <= tolerance,
                    "{}.{name} is {found}, not {value}",
                    flow.id
                );
            }
            // The export counts from the first send, which only the others make at their start.
            if flow.kind != "udp-poisson" {
                assert_series_follows(&run, flow, &fates);
            }
        }
    }
    assert!(with_reordering > CASES / 4, "too few cases tell the order of arrival");
}

fn assert_series_follows(run: &Run, flow: &UdpRecord, fates: &[Fate]) {
    let series = run.series(&flow.id);
    let mut expected = vec![[(0, None); 2]; series.len()];
    for fate in fates.iter().filter(|fate| naive::is_received(fate)) {
        for (basis, time) in [fate.send_ns, fate.receive_ns].into_iter().enumerate() {
            let (count, longest) =
                &mut expected[((flow.start_ns.0 + time) / BIN_NS) as usize][basis];
            (*count, *longest) = (*count + 1, Some(fate.delay_ns).max(*longest));
        }
    }
    let found = series.iter().map(|bin| {
        [(bin.by_send.received, bin.by_send.delay), (bin.by_arrival.received, bin.by_arrival.delay)]
            .map(|(count, delay)| (count, delay.map(|delay| delay.max_ns.0)))
    });
    assert_eq!(Vec::from_iter(found), expected, "{}", flow.id);
    assert_eq!(series.iter().map(|bin| bin.by_send.sent).sum::<u64>(), flow.measures.sent);
}

#[test]
fn spans_that_share_out_the_run_add_up_to_it() {
    for case in (2 * CASES..3 * CASES).map(Case::new) {
        let names =
            ["f0.sent", "f0.lost", "f0.duplicates", "f0.refused", "link.l0.forward.dropped"];
        let spans = ["to: 333ms", "from: 333ms, to: 1500ms", "from: 1500ms"];
        let checks = names
            .map(|name| spans.map(|span| format!("{{ metric: {name}, {span}, value: '>= 0' }}")));
        let expect = format!("expect: {{ checks: [{}] }}", checks.concat().join(", "));
        let run = case.rig().with(&expect).without_packets().run();
        for (name, parts) in
            names.iter().zip(run.record().expect.as_ref().unwrap().checks.chunks(3))
        {
            let sum: f64 = parts.iter().map(|check| check.actual.unwrap()).sum();
            assert_eq!(sum, run.metric(name), "{name}");
        }
    }
}

#[test]
fn writing_out_the_events_changes_nothing() {
    for seed in 3 * CASES..4 * CASES {
        let rig = Case::new(seed).rig().without_packets();
        let written_out = rig.scenario().with_events_written_out(Seed(seed)).unwrap();
        let (original, expanded) = (rig.run(), Run::of(written_out, &rig.options));
        assert_eq!(original.record().digest, expanded.record().digest);
        assert_eq!(original.record().directions, expanded.record().directions);
    }
}

#[test]
fn a_flow_and_a_link_elsewhere_move_nothing() {
    for case in (4 * CASES..5 * CASES).map(Case::new) {
        let mut larger = case.clone();
        larger.nodes.insert(0, "c".into());
        larger.links.insert(
            0,
            "{ id: aside, between: [c, a], both: { loss: 10%, delay: 4ms, jitter: 1ms } }".into(),
        );
        larger.workloads.insert(0, "id: other, from: a, to: c, kind: udp-poisson, rate: 1mbit, packet-size: 200b, echo: true".into());
        let [before, after] = [case, larger].map(|case| case.rig().without_packets().run());
        for flow in &before.record().workloads {
            assert_eq!(flow.measures, after.flow(&flow.id).measures, "{}", flow.id);
        }
    }
}
