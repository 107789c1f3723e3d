//! Builds the record of one run.

use std::mem::take;

use wiretrial_base::Diagnostic;
use wiretrial_network::udp::{FlowFindings, FlowSpec, frames_per_packet};
use wiretrial_network::{Action, AppliedStep, DirectionId, StepSource, Topology};
use wiretrial_record::{
    Backend, CaptureRecord, DirectionRecord, PathRecord, Provenance, QueueRecord, Reproducibility,
    ReproducibilityClass, RunRecord, RunSeed, ScenarioFacts, SeriesFacts, StepRecord, Timing,
    UdpRecord,
};
use wiretrial_stats::{Check, Metrics, judge_run};

use crate::trial::{Bench, ChosenSeed, Trial};
use crate::{layout, notes, workload_paths};

pub(crate) fn provenance() -> Provenance {
    Provenance {
        wiretrial: env!("CARGO_PKG_VERSION").to_owned(),
        started_at: format!("{:.3}", jiff::Timestamp::now()),
        backend: Backend::Sim,
        platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        cpus: std::thread::available_parallelism().map_or(1, usize::from),
    }
}

pub(crate) fn scenario_facts(bench: &Bench, hash: &str) -> ScenarioFacts {
    ScenarioFacts {
        name: bench.plan.name.clone(),
        hash: hash.to_owned(),
        params: bench.plan.params.clone(),
        profiles: bench.plan.profiles.clone(),
        files: bench.scenario.files().map(|file| (file.name.clone(), file.sha256())).collect(),
    }
}

pub(crate) fn seed_facts(seed: ChosenSeed, used: bool) -> RunSeed {
    RunSeed {
        value: seed.value,
        drawn: seed.drawn,
        used,
        loss_reproducible: true,
        not_reproducible_because: Vec::new(),
    }
}

/// Takes the bulky findings out of `trial`.
pub(crate) fn of_run(
    bench: &Bench,
    hash: &str,
    seed: ChosenSeed,
    trial: &mut Trial,
    metrics: &Metrics,
    captures: Vec<CaptureRecord>,
) -> RunRecord {
    let (plan, topology) = (bench.plan, &bench.plan.topology);
    let interrupted_ns = trial.simulated.interrupted_at;
    let findings = &mut trial.simulated.findings;
    let link_name = |id: DirectionId| topology.link(id.link()).name.clone();

    let checks: Vec<_> = plan.expect.checks.iter().filter_map(Check::for_one_run).collect();
    let expect =
        (!checks.is_empty() && interrupted_ns.is_none()).then(|| judge_run(&checks, metrics));
    let lacking = plan.expect.checks.iter().filter(|check| {
        interrupted_ns.is_none() && check.for_one_run().is_none() && check.misses(metrics)
    });
    let lacking = lacking.map(|check| {
        Diagnostic::new("check.no_data", format!("{} has no value in this run", check.metric))
            .at(check.location.clone())
    });

    let flows = take(&mut findings.flows).into_iter().zip(workload_paths(plan)).enumerate();
    let workloads =
        flows.map(|(index, (flow, way))| of_flow(bench, index, flow, way.path)).collect();
    let directions = bench.directions.iter().map(|&id| DirectionRecord {
        link: link_name(id),
        direction: id.side(),
        from: topology.node(topology.near_end(id)).name.clone(),
        to: topology.node(topology.far_end(id)).name.clone(),
        counters: findings.counters[id.index()],
    });
    let queues = take(&mut findings.queues).into_iter().map(|(id, samples)| QueueRecord {
        link: link_name(id),
        direction: id.side(),
        discipline: topology.link(id.link()).queues[id.side().index()]
            .unwrap_or_default()
            .discipline
            .name()
            .to_owned(),
        last: samples.last().copied().unwrap_or_default(),
        samples,
    });

    RunRecord {
        format: RunRecord::FORMAT.to_owned(),
        version: RunRecord::VERSION,
        scenario: scenario_facts(bench, hash),
        backend: Backend::Sim,
        passed: trial.passed,
        failures: trial.failures.iter().cloned().chain(lacking).collect(),
        expect,
        metrics: metrics
            .iter()
            .filter_map(|(path, metric)| Some((path.clone(), metric.value.ok()?)))
            .collect(),
        notes: notes::on_links(plan, &findings.counters),
        provenance: bench.provenance.clone(),
        seed: seed_facts(seed, findings.used_seed),
        reproducibility: Reproducibility {
            class: ReproducibilityClass::Exact,
            because: Vec::new(),
        },
        digest: trial.digest.clone(),
        timing: Timing {
            duration_ns: plan.duration,
            settle_ns: trial.simulated.settled_for,
            settle_fixed: bench.settle.is_some(),
            interrupted_ns,
            ended_early_ns: None,
        },
        layout: layout(plan),
        workloads,
        tcp: Vec::new(),
        programs: Vec::new(),
        doors: Vec::new(),
        lab: None,
        events: findings.steps.iter().map(|step| of_step(topology, step)).collect(),
        events_omitted: findings.steps_omitted,
        directions: directions.collect(),
        queues: queues.collect(),
        captures,
    }
}

fn of_flow(bench: &Bench, index: usize, flow: FlowFindings, path: PathRecord) -> UdpRecord {
    let topology = &bench.plan.topology;
    let spec @ FlowSpec { from, to, family, pattern, .. } = &bench.plan.flows[index];
    let first_hop = topology.choice(*from, *to, |_| true).pick(spec.flow_hash());
    let size = pattern.largest_size();
    UdpRecord {
        id: spec.id.clone(),
        kind: pattern.kind().to_owned(),
        from: topology.node(*from).name.clone(),
        to: topology.node(*to).name.clone(),
        from_address: from.address(*family),
        to_address: to.address(*family),
        path,
        rate_bits_per_second: pattern.mean_rate(spec.stop - spec.start),
        packet_size_bytes: size,
        frames_per_packet: first_hop
            .map_or(1, |hop| frames_per_packet(*family, size, topology.link(hop.link()).mtu)),
        start_ns: spec.start,
        duration_ns: flow.sending.end - flow.sending.start,
        measures: flow.measures,
        series: SeriesFacts {
            bin_ns: bench.plan.measure.bin,
            bins: flow.bins,
            file: bench.files.series[index].clone(),
        },
        overview: flow.overview,
        recoveries: flow.recoveries,
        slowest_recovery: flow.slowest_recovery,
        packets_file: bench.files.packets.get(index).cloned(),
    }
}

fn of_step(topology: &Topology, AppliedStep { step, packet }: &AppliedStep) -> StepRecord {
    let changes = match &step.action {
        Action::Set(_, settings) => settings.iter().map(ToString::to_string).collect(),
        Action::StartOpportunities(..) => vec!["the trace begins".to_owned()],
        Action::EndOpportunities(_) => vec!["the trace ends".to_owned()],
        _ => Vec::new(),
    };
    StepRecord {
        event: step.source.event(),
        kind: step.action.kind(),
        link: topology.link(step.link).name.clone(),
        direction: step.action.side(),
        changes,
        scheduled_ns: step.at,
        applied_ns: step.at,
        packet: *packet,
        from_model: step.source.event().is_none(),
        from_trace: step.source == StepSource::Trace,
    }
}
