//! Records to report on. Their checks are judged as the engine judges them.

use wiretrial_base::{Diagnostic, Location, Seed, Time};
use wiretrial_record::udp::*;
use wiretrial_record::*;
use wiretrial_stats::*;

/// Markup of every kind, terminal codes, and characters that XML does not allow.
pub(crate) const HOSTILE: &str = "<script>alert(1)</script> ]]> \"'&amp; *a* _b_ [c](http://x.example) \
    ![i](y) | `d` ``` ~~e~~ \\ \x1b[2J\x1b]0;t\x07\u{9b}31m\u{202e}\u{ffff}\0\r\n# f";

pub(crate) fn location(line: u32, excerpt: &str, marked: &str) -> Location {
    let start = excerpt.find(marked).unwrap();
    Location {
        file: "call.yaml".into(),
        line,
        column: start as u32 + 1,
        excerpt: excerpt.into(),
        mark: start..start + marked.len(),
    }
}

/// `media.loss_ratio` below `percent`.
pub(crate) fn loss_below(percent: u32, aspect: Aspect) -> Check {
    let text = format!("< {percent}%");
    let key = aspect.key();
    Check {
        label: format!("media.loss_ratio {key} {text}"),
        metric: "media.loss_ratio".into(),
        unit: Unit::Ratio,
        location: Some(location(24, &format!("      {key}: \"{text}\""), &format!("\"{text}\""))),
        aspect,
        bound: Bound { comparison: Comparison::Below, threshold: f64::from(percent) / 100.0, text },
    }
}

/// `media.loss_ratio` below 2% in at least 90% of runs.
pub(crate) fn mostly_clean() -> Check {
    Check {
        label: "most calls are clean".into(),
        aspect: Aspect::Share { each: loss_below(2, Aspect::Value).bound },
        bound: Bound { comparison: Comparison::AtLeast, threshold: 0.9, text: ">= 90%".into() },
        location: Some(location(25, "      share: \">= 90%\"", "\">= 90%\"")),
        ..loss_below(2, Aspect::Value)
    }
}

fn metrics(id: &str, measures: &Measures) -> Metrics {
    let mut metrics = Metrics::new();
    catalogue::udp(measures, false, SlowestRecovery::NoStep, &mut |name, metric| {
        metrics.insert(format!("{id}.{}", name.join(".")), metric);
    });
    metrics
}

/// Of a thousand packets.
fn measures(lost: u64) -> Measures {
    let ms = Time::from_millis;
    Measures {
        sent: 1000,
        received: 1000 - lost,
        lost,
        loss_ratio: Some(lost as f64 / 1000.0),
        delay: Some(Spread {
            min_ns: ms(20),
            mean_ns: ms(22),
            p50_ns: ms(21),
            p90_ns: ms(25),
            p95_ns: ms(30),
            p99_ns: ms(38),
            p999_ns: ms(40),
            max_ns: ms(40),
        }),
        throughput: Throughput {
            mean_bits_per_second: Some((1000 - lost) as f64 * 1000.0),
            ..Default::default()
        },
        ..Default::default()
    }
}

/// Ten seconds, with every loss in the sixth. `lost` is at most 100.
pub(crate) fn flow(id: &str, lost: u64) -> UdpRecord {
    let point = |second: u64| {
        let lost = if second == 5 { lost } else { 0 };
        let (p50_ns, max_ns) = (Time::from_millis(21), Time::from_millis(22 + 2 * second));
        OverviewPoint {
            sent: 100,
            loss_ratio: Some(lost as f64 / 100.0),
            delay: Some(BriefSpread {
                mean_ns: p50_ns,
                p50_ns,
                p95_ns: max_ns,
                p99_ns: max_ns,
                max_ns,
            }),
            bits_per_second: (100 - lost) as f64 * 1e4,
        }
    };
    let nodes = vec!["client".into(), "server".into()];
    UdpRecord {
        id: id.into(),
        kind: "udp-cbr".into(),
        from: "client".into(),
        to: "server".into(),
        from_address: [10, 0, 0, 1].into(),
        to_address: [10, 0, 0, 2].into(),
        path: PathRecord { nodes, links: vec!["access".into()], shared: false },
        rate_bits_per_second: 1e6,
        packet_size_bytes: 1250,
        frames_per_packet: 1,
        start_ns: Time::ZERO,
        duration_ns: Time::from_secs(10),
        measures: measures(lost),
        series: SeriesFacts { bin_ns: Time::from_secs(1), bins: 10, file: "series.jsonl".into() },
        overview: Overview {
            bin_ns: Time::from_secs(1),
            points: (0..10).map(point).collect(),
            delay_distribution: [(0.0, 20), (0.5, 21), (1.0, 40)]
                .map(|(share, ms)| (share, Time::from_millis(ms)))
                .to_vec(),
        },
        recoveries: Vec::new(),
        slowest_recovery: SlowestRecovery::NoStep,
        packets_file: None,
    }
}

fn step(kind: StepKind, ms: u64, direction: Side) -> StepRecord {
    StepRecord {
        live: false,
        event: Some(0),
        kind,
        link: "access".into(),
        direction: Some(direction),
        changes: Vec::new(),
        scheduled_ns: Time::from_millis(ms),
        applied_ns: Time::from_millis(ms),
        packet: None,
        from_model: false,
        from_trace: false,
    }
}

/// A call that loses 31 of 1,000 packets in an outage. The way back has an outage of its own.
pub(crate) fn run(checks: &[Check]) -> RunRecord {
    let media = flow("media", 31);
    let metrics = metrics("media", &media.measures);
    let verdict = judge_run(checks, &metrics);
    let mut counters = Counters { sent: 1000, delivered: 969, ..Default::default() };
    counters.count_drops(DropCause::Outage, 31);
    RunRecord {
        format: RunRecord::FORMAT.into(),
        version: RunRecord::VERSION,
        scenario: ScenarioFacts {
            live_links: Vec::new(),
            name: "call".into(),
            hash: "sha256:00".into(),
            params: [("rtt".to_owned(), "40ms".to_owned())].into(),
            profiles: Default::default(),
            files: Default::default(),
        },
        backend: Backend::Sim,
        passed: verdict.passed,
        failures: Vec::new(),
        expect: Some(verdict).filter(|_| !checks.is_empty()),
        metrics: metrics
            .into_iter()
            .filter_map(|(name, it)| Some((name, it.value.ok()?)))
            .collect(),
        notes: Vec::new(),
        provenance: Provenance {
            wiretrial: "0.1.0".into(),
            started_at: "2027-01-02T03:04:05Z".into(),
            backend: Backend::Sim,
            platform: "linux x86_64".into(),
            cpus: 2,
        },
        seed: RunSeed {
            value: Seed(21),
            drawn: false,
            used: true,
            loss_reproducible: true,
            not_reproducible_because: Vec::new(),
        },
        reproducibility: Reproducibility { class: ReproducibilityClass::Exact, because: vec![] },
        digest: "00".into(),
        timing: Timing {
            duration_ns: Time::from_secs(10),
            settle_ns: Time::from_millis(300),
            settle_fixed: false,
            interrupted_ns: None,
            ended_early_ns: None,
        },
        layout: Layout::default(),
        workloads: vec![media],
        events: vec![
            step(StepKind::OutageStart, 1000, Side::Reverse),
            step(StepKind::OutageEnd, 2000, Side::Reverse),
            step(StepKind::OutageStart, 5000, Side::Forward),
            step(StepKind::OutageEnd, 5310, Side::Forward),
        ],
        events_omitted: 0,
        directions: vec![DirectionRecord {
            link: "access".into(),
            direction: Side::Forward,
            from: "client".into(),
            to: "server".into(),
            counters,
        }],
        queues: Vec::new(),
        captures: Vec::new(),
        tcp: Vec::new(),
        programs: Vec::new(),
        experiments: Vec::new(),
        emulators: Vec::new(),
        network: None,
        doors: Vec::new(),
        lab: None,
    }
}

/// A failed run with [`HOSTILE`] wherever a user's text can be.
pub(crate) fn hostile_run() -> RunRecord {
    let text = || HOSTILE.to_owned();
    let place = Location { file: text(), ..location(3, HOSTILE, "\u{9b}31m") };
    let check =
        Check { label: text(), location: Some(place.clone()), ..loss_below(2, Aspect::Value) };
    let mut run = run(&[check]);
    run.scenario.name = text();
    run.scenario.params.insert(text(), text());
    run.notes = vec![text(), "1. one".into(), "> two `<b>` -".into(), "---".into()];
    run.failures.push(Diagnostic {
        path: Some(text()),
        chain: vec![place.clone()],
        ..Diagnostic::new(HOSTILE, HOSTILE).with_help(HOSTILE).at(Some(place))
    });
    let flow = &mut run.workloads[0];
    (flow.id, flow.kind, flow.from) = (text(), text(), text());
    run.directions[0].to = text();
    run.events[2].changes.push(text());
    run
}

/// A set whose runs lose these numbers of packets.
pub(crate) fn set(losses: impl IntoIterator<Item = u64>, checks: &[Check]) -> SetRecord {
    let RunRecord { scenario, provenance, seed, .. } = run(&[]);
    let (mut table, mut runs) = (SetTable::new(), Vec::new());
    let mut known = std::collections::BTreeMap::new();
    for (index, lost) in (0..).zip(losses) {
        let metrics = known.entry(lost).or_insert_with(|| {
            let mut metrics = metrics("media", &measures(lost));
            metrics.retain(|name, _| name.ends_with("loss_ratio") || name.ends_with("delay.p99"));
            metrics
        });
        table.append(0, index, metrics).unwrap();
        runs.push(RunEntry {
            index,
            seed: seed.value.for_run(index),
            passed: !checks.iter().any(|check| check.misses(metrics)),
            directory: (index == 0).then(|| "run-001".into()),
            digest: "00".into(),
        });
    }
    let confidence = Confidence::default();
    let verdict = judge_set(&table, 0, checks, confidence);
    SetRecord {
        carried: Vec::new(),
        format: SetRecord::FORMAT.into(),
        version: SetRecord::VERSION,
        head: SetHead {
            scenario,
            backend: Backend::Sim,
            passed: verdict.passed,
            outcome: verdict.outcome,
            notes: Vec::new(),
            provenance,
            seed,
            repetitions: runs.len() as u64,
            interrupted: false,
            shard: None,
            resumed: 0,
            confidence,
            workloads: vec!["media".into()],
        },
        failures: Vec::new(),
        expect: Some(verdict),
        stopping: None,
        duration_ns: Time::from_secs(10),
        settle_ns: None,
        lab: None,
        failing_seeds: runs.iter().filter(|run| !run.passed).map(|run| run.seed).collect(),
        runs,
        metrics: table.summaries(0, confidence).collect(),
        partial: table.partial(0, Default::default()),
    }
}

/// A point for each value of `rtt`, all of them like `set`.
pub(crate) fn sweep(set: &SetRecord, values: &[&str]) -> SweepRecord {
    let values = Vec::from_iter(values.iter().map(|&it| it.to_owned()));
    let point = |value: &String| SweepPoint {
        params: [("rtt".to_owned(), value.clone())].into(),
        seed: set.seed.value,
        passed: set.passed,
        outcome: set.outcome,
        repetitions: set.repetitions,
        runs: set.repetitions,
        indices: None,
        failures: set.failures.clone(),
        expect: set.expect.clone(),
        failing_seeds: set.failing_seeds.clone(),
        lab: None,
        metrics: set.metrics.clone(),
        partial: set.partial.clone(),
    };
    SweepRecord {
        format: SweepRecord::FORMAT.into(),
        version: SweepRecord::VERSION,
        head: set.head.clone(),
        points: values.iter().map(point).collect(),
        axes: vec![SweepAxis { name: "rtt".into(), values, numbers: None, unit: None }],
    }
}

/// 97 clean runs of 100.
pub(crate) fn three_bad_runs() -> impl Iterator<Item = u64> {
    (0..100).map(|index| if index % 33 == 7 { 30 + index / 10 } else { index % 9 })
}

/// 100,000 runs, half of which fail.
pub(crate) fn huge_set() -> SetRecord {
    set((0..100_000).map(|index| index % 40), &[loss_below(2, Aspect::Value)])
}
