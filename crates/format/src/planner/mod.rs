//! From a document in long form to a plan, checking the rules that tie its parts together.
//!
//! Every part is tried, whatever became of the others. `None` stands for something whose fault has
//! been reported, and silences only the rules that need it.

mod bound;
mod contents;
mod direction;
mod door;
mod expect;
mod hosted;
mod link;
mod measure;
mod metric;
mod model;
mod names;
mod network;
mod paths;
mod playback;
mod program;
mod queue;
mod timeline;
mod traffic;
mod workloads;

use std::ops::Range;

use wiretrial_base::{Location, Seed, Time, quoted};

use self::expect::Checker;
use self::network::Network;
pub(crate) use self::timeline::times;
use self::workloads::Workloads;
use crate::document::{Backend, Directions, Document, Field, Topology};
use crate::features;
use crate::findings::{Findings, one_of};
use crate::plan::{Expect, Plan};
use crate::section::Presence;
use crate::source::{Sources, Span};

/// Finds a span in its file.
type Locate<'a> = &'a dyn Fn(Option<Span>) -> Option<Location>;

/// The plan, still without its hashes. It is only to be trusted if there are no `findings`.
pub(crate) fn plan(
    document: &Document,
    sources: &Sources,
    findings: &mut Findings,
) -> Option<Plan> {
    let locate: Locate = &|span| Some(sources.locate(span?));
    check_feature_ids(document, findings);
    let duration = document.duration.copied();
    let unreadable = Topology::default();
    let topology = document.topology.get().unwrap_or(&unreadable);
    let mut network = Network::new(topology, duration, findings);
    let timeline = timeline::plan(&document.timeline, &mut network, duration, findings);
    let mut workloads = Workloads::new(&document.workloads, &network, duration, sources, findings);
    let until = workloads.until(&document.until, findings);
    let expect = document.expect.get().map_or_else(Expect::default, |written| {
        Checker { written, network: &network, workloads: &mut workloads, duration, locate }
            .plan(findings)
    });
    let measure = measure::plan(document.measure.get()?, &network, &document.duration, findings)?;

    let params = document.params.get().into_iter().flatten();
    let params = params.filter_map(|(name, value)| Some((name.clone(), value.get()?.clone())));
    let links = topology.links.items();
    let profiles =
        links.filter_map(|link| Some((link.id.get()?.to_string(), link.profile.get()?.clone())));
    let mut plan = Plan {
        name: document.name.get()?.to_string(),
        hash: String::new(),
        hash_without_seed: String::new(),
        seed: document.seed.copied().map(Seed),
        duration: duration?,
        backend: match document.backend.get()? {
            Backend::Auto => None,
            Backend::Sim => Some(wiretrial_record::Backend::Sim),
            Backend::Kernel => Some(wiretrial_record::Backend::Kernel),
        },
        until,
        params: params.collect(),
        profiles: profiles.collect(),
        features: Vec::new(),
        topology: network.topology?,
        timeline: timeline.into(),
        flows: all(workloads.flows)?,
        tcp: all(workloads.tcp)?,
        programs: all(workloads.programs)?,
        doors: all(workloads.doors)?,
        experiments: all(workloads.experiments)?,
        emulators: all(workloads.emulators)?,
        measure,
        expect,
    };
    plan.features = features::needed(&plan, topology);
    Some(plan)
}

fn check_feature_ids(document: &Document, findings: &mut Findings) {
    let known = features::features().iter().map(|feature| feature.id);
    for field in document.allow_limited.fields() {
        if let Some(id) = field.get().filter(|id| known.clone().all(|known| known != *id)) {
            let message = format!("there is no feature {}", quoted(id));
            findings.add(field.span(), "feature.unknown", message).suggest(id, known.clone());
        }
    }
}

/// Every item, or `None` if one is missing. Unlike `collect`, it goes on after the first.
fn all<T>(items: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let items: Vec<_> = items.into_iter().collect();
    items.into_iter().collect()
}

/// The one of `keys` that is written.
pub(crate) fn exactly_one(
    owner: &str,
    keys: &[Presence],
    span: Option<Span>,
    findings: &mut Findings,
) -> Option<Presence> {
    let choices = || one_of(keys.iter().map(|key| key.name));
    let mut written = keys.iter().filter(|key| key.is_written);
    match (written.next(), written.next()) {
        (Some(key), None) => return Some(*key),
        (Some(one), Some(other)) => {
            let message = format!("`{}` and `{}` exclude each other", one.name, other.name);
            let help = format!("{owner} has just one of {}", choices());
            findings.add(one.span.max(other.span), "key.conflict", message).help(help);
        }
        (None, _) => {
            findings
                .add(span, "key.missing", format!("{owner} needs {}", choices()))
                .help("add one");
        }
    }
    None
}

/// False if `time` is known to be too late.
fn check_before_end(
    key: &str,
    time: &Field<Time>,
    duration: Option<Time>,
    findings: &mut Findings,
) -> bool {
    let Some((at, duration)) = time.copied().zip(duration).filter(|(at, end)| at >= end) else {
        return true;
    };
    let message = format!("`{key}` is {at}, but the run ends at {duration}");
    findings.add(time.span(), "time.late", message).help("make it earlier, or raise `duration`");
    false
}

/// The time from `start` to `stop`, which by default are the ends of the run.
fn time_span(
    [start_key, stop_key]: [&str; 2],
    start: &Field<Time>,
    stop: &Field<Time>,
    duration: Option<Time>,
    findings: &mut Findings,
) -> Option<Range<Time>> {
    let is_in_time = check_before_end(start_key, start, duration, findings);
    if let Some((end, duration)) =
        stop.copied().zip(duration).filter(|(end, duration)| end > duration)
    {
        let message = format!("`{stop_key}` is {end}, but the run ends at {duration}");
        findings
            .add(stop.span(), "time.late", message)
            .help("make it earlier, or raise `duration`");
        return None;
    }
    let begin = start.optional().filter(|_| is_in_time)?.copied().unwrap_or_default();
    let end = stop.optional()?.copied().or(duration)?;
    if end <= begin {
        let message = format!("`{stop_key}` is {end}, which is not after `{start_key}` at {begin}");
        findings
            .add(stop.span(), "time.order", message)
            .help("both count from the start of the run");
        return None;
    }
    Some(begin..end)
}

fn check_direction_has_outage(
    direction: &Field<Directions>,
    has_outage: bool,
    findings: &mut Findings,
) {
    if direction.is_written() && !has_outage {
        findings
            .add(direction.span(), "key.conflict", "`direction` only goes with `outage`")
            .help("`set` names its directions inside, and `down` is always both ways");
    }
}
