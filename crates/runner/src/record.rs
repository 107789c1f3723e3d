//! Builds the record of one run.

use std::mem::take;
use std::sync::LazyLock;
use std::thread::available_parallelism;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_network::udp::{FlowFindings, FlowSpec, frames_per_packet};
use wiretrial_network::{Action, AppliedStep, Counters, DirectionId, StepSource, Topology};
use wiretrial_record::{
    Backend, CaptureRecord, DirectionRecord, LabHealth, PathRecord, Provenance, QueueRecord,
    Reproducibility, ReproducibilityClass, RunRecord, RunSeed, ScenarioFacts, SeriesFacts,
    StepRecord, UdpRecord,
};
use wiretrial_stats::{Check, Metrics, allow_for_lateness, judge_run};

use crate::backend::Ran;
use crate::metrics::values_of;
use crate::secrets::masked;
use crate::trial::{Bench, ChosenSeed, Trial, has_outsiders};
use crate::{layout, notes, workload_paths};

pub(crate) fn provenance(backend: Backend) -> Provenance {
    Provenance {
        wiretrial: env!("CARGO_PKG_VERSION").to_owned(),
        started_at: format!("{:.3}", jiff::Timestamp::now()),
        backend,
        platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        cpus: cpus(),
    }
}

pub(crate) fn cpus() -> usize {
    // Asking reads several files, and a sweep would do so for each point.
    static CPUS: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, usize::from));
    *CPUS
}

pub(crate) fn scenario_facts(bench: &Bench, hash: &str) -> ScenarioFacts {
    ScenarioFacts {
        name: bench.plan.name.clone(),
        hash: hash.to_owned(),
        params: masked(&bench.plan.params, &bench.secrets),
        profiles: bench.plan.profiles.clone(),
        files: bench.scenario.files().map(|file| (file.name.clone(), file.sha256())).collect(),
        live_links: (bench.live_links().iter())
            .map(|&id| bench.plan.topology.link(id).name.clone())
            .collect(),
    }
}

pub(crate) fn seed_facts(bench: &Bench, seed: ChosenSeed, used: bool) -> RunSeed {
    let because = unrepeatable_because(bench);
    RunSeed {
        value: seed.value,
        drawn: seed.drawn,
        used,
        loss_reproducible: because.is_empty(),
        not_reproducible_because: because,
    }
}

fn unrepeatable_because(&Bench { plan, backend, .. }: &Bench) -> Vec<String> {
    let reasons = [
        (backend == Backend::Kernel && !plan.tcp.is_empty())
            .then_some("Linux's TCP runs in real time."),
        (backend == Backend::Kernel && !plan.experiments.is_empty())
            .then_some("Experiments run in real time."),
        has_outsiders(plan).then_some("Programs send when they choose to."),
    ];
    reasons.into_iter().flatten().map(str::to_owned).collect()
}

/// The most by which the lab can have lengthened a time.
pub(crate) fn lateness(lab: Option<&LabHealth>) -> Time {
    lab.and_then(|lab| lab.lateness_ns).map_or(Time::ZERO, |lateness| lateness.max)
}

/// Takes the bulky findings out of `trial`. `as_run` has its seed and its live changes.
pub(crate) fn of_run(
    bench: &Bench,
    as_run: &Plan,
    seed: ChosenSeed,
    trial: &mut Trial,
    metrics: &Metrics,
    captures: Vec<CaptureRecord>,
) -> RunRecord {
    let (plan, topology) = (bench.plan, &bench.plan.topology);
    let is_judged = !trial.is_interrupted() && trial.invalidity().is_none();
    let used_seed = trial.ran.used_seed();
    let Ran { findings, timing, failures, counted_failures, notes, tcp, hosted, live } =
        &mut trial.ran;
    let link_name = |id: DirectionId| topology.link(id.link()).name.clone();

    let checks: Vec<_> = plan.expect.checks.iter().filter_map(Check::for_one_run).collect();
    let judge = || {
        allow_for_lateness(lateness(live.lab.as_ref()), &checks, |checks| {
            judge_run(checks, metrics)
        })
    };
    let expect = (is_judged && !checks.is_empty()).then(judge);
    let lacking = plan
        .expect
        .checks
        .iter()
        .filter(|check| is_judged && check.for_one_run().is_none() && check.misses(metrics));
    let lacking = lacking.map(|check| {
        Diagnostic::new("check.no_data", format!("{} has no value in this run", check.metric))
            .at(check.location.clone())
    });

    let flows = take(&mut findings.flows).into_iter().zip(workload_paths(plan)).enumerate();
    let workloads =
        flows.map(|(index, (flow, way))| of_flow(bench, index, flow, way.path)).collect();
    let directions = bench
        .directions
        .iter()
        .map(|&id| of_direction(topology, id, findings.counters[id.index()]));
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

    let on_captures = (!captures.is_empty() && !bench.secrets.is_empty())
        .then(|| "The captures hold only headers, since the traffic may carry secrets.".to_owned());
    let on_captures = Vec::from_iter(on_captures);
    let because = unrepeatable_because(bench);
    RunRecord {
        format: RunRecord::FORMAT.to_owned(),
        version: RunRecord::VERSION,
        scenario: scenario_facts(bench, &as_run.hash),
        backend: bench.backend,
        passed: trial.passed,
        failures: failures.iter().chain(&*counted_failures).cloned().chain(lacking).collect(),
        expect,
        metrics: values_of(metrics).collect(),
        notes: [take(notes), notes::on_links(as_run, &findings.counters), on_captures].concat(),
        provenance: bench.provenance.clone(),
        seed: seed_facts(bench, seed, used_seed),
        reproducibility: Reproducibility {
            class: if because.is_empty() {
                ReproducibilityClass::Exact
            } else {
                ReproducibilityClass::Statistical
            },
            because,
        },
        digest: trial.digest.clone(),
        timing: *timing,
        layout: layout(plan),
        workloads,
        tcp: take(tcp).into_iter().map(|tcp| tcp.whole).collect(),
        programs: take(&mut live.programs).into_iter().map(|program| program.whole).collect(),
        doors: take(&mut live.doors),
        experiments: Vec::new(),
        emulators: take(&mut hosted.found.emulators),
        network: None,
        lab: live.lab.clone(),
        events: findings.steps.iter().map(|step| of_step(topology, step)).collect(),
        events_omitted: findings.steps_omitted,
        directions: directions.collect(),
        queues: queues.collect(),
        captures,
    }
}

pub(crate) fn of_direction(
    topology: &Topology,
    id: DirectionId,
    counters: Counters,
) -> DirectionRecord {
    DirectionRecord {
        link: topology.link(id.link()).name.clone(),
        direction: id.side(),
        from: topology.node(topology.near_end(id)).name.clone(),
        to: topology.node(topology.far_end(id)).name.clone(),
        counters,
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

pub(crate) fn of_step(
    topology: &Topology,
    AppliedStep { step, packet }: &AppliedStep,
) -> StepRecord {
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
        live: step.source.is_live(),
    }
}
