//! Takes a scenario's text, runs it as the command does, and reads back what the run wrote.

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use wiretrial_base::{Seed, Time};
use wiretrial_format::{LoadOptions, MeasureOverrides, Scenario};
use wiretrial_network::udp::{Bin, Measures};
use wiretrial_network::{Counters, DropCause, Side};
use wiretrial_record::{RunRecord, SetRecord, UdpRecord};
use wiretrial_runner::{Control, Destination, Error, Job, Options, Record};

pub(crate) const US: u64 = 1_000;
pub(crate) const MS: u64 = 1_000_000;
pub(crate) const S: u64 = 1_000_000_000;
/// The payload whose IPv4 frame has 1,000 bytes, and so takes 1 ms at 8 Mbit/s.
pub(crate) const PAYLOAD: u64 = 958;

pub(crate) struct Rig {
    text: String,
    workloads: Vec<String>,
    inputs: TempDir,
    exports_packets: bool,
    pub options: Options,
}

impl Rig {
    /// A scenario with seed 1 and no workload yet.
    pub(crate) fn network(duration: &str, topology: &str) -> Self {
        Self {
            text: format!(
                "version: 0\nname: test\nduration: {duration}\ntopology: {{ {topology} }}\n"
            ),
            workloads: Vec::new(),
            inputs: tempfile::tempdir().unwrap(),
            exports_packets: true,
            options: Options { seed: Some(Seed(1)), ..Options::default() },
        }
    }

    /// The link `l` from `a` to `b`, with these keys.
    pub(crate) fn link(duration: &str, keys: &str) -> Self {
        let links = format!("[{{ id: l, between: [a, b], {keys} }}]");
        Self::network(duration, &format!("ip: dual, nodes: [a, b], links: {links}"))
    }

    /// That link, with these impairments from `a` to `b`.
    pub(crate) fn forward(duration: &str, impairments: &str) -> Self {
        Self::link(duration, &format!("forward: {{ {impairments} }}"))
    }

    pub(crate) fn workload(mut self, keys: &str) -> Self {
        self.workloads.push(format!("\n  - {{ {keys} }}"));
        self
    }

    /// A workload from `a` to `b`.
    pub(crate) fn flow(self, id: &str, keys: &str) -> Self {
        self.workload(&format!("id: {id}, from: a, to: b, {keys}"))
    }

    /// The flow `w`, of [`steady`] packets.
    pub(crate) fn steady(self, per_second: u64) -> Self {
        self.flow("w", &steady(per_second))
    }

    /// The flow `w`, of packets with these times in nanoseconds and these payloads.
    pub(crate) fn sending(self, packets: &[(u64, u64)], keys: &str) -> Self {
        let lines: String = packets.iter().map(|(at, size)| format!("{at}ns,{size}b\n")).collect();
        self.file("packets.csv", lines)
            .flow("w", &format!("kind: trace-replay, trace: {{ file: packets.csv }}, {keys}"))
    }

    /// Adds a top-level key.
    pub(crate) fn with(mut self, line: &str) -> Self {
        self.text = format!("{}{line}\n", self.text);
        self
    }

    pub(crate) fn timeline(self, events: &[&str]) -> Self {
        let events: Vec<_> = events.iter().map(|keys| format!("{{ {keys} }}")).collect();
        self.with(&format!("timeline: [{}]", events.join(", ")))
    }

    pub(crate) fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.inputs.path().join(name), content).unwrap();
        self
    }

    pub(crate) fn seed(mut self, seed: u64) -> Self {
        self.options.seed = Some(Seed(seed));
        self
    }

    pub(crate) fn settle(mut self, wait_ns: u64) -> Self {
        self.options.settle = Some(Time(wait_ns));
        self
    }

    /// For runs of very many packets, whose export would take most of the time.
    pub(crate) fn without_packets(self) -> Self {
        Self { exports_packets: false, ..self }
    }

    /// Prints the text, so that a failing test shows it.
    pub(crate) fn scenario(&self) -> Scenario {
        let text = format!("{}workloads:{}\n", self.text, self.workloads.concat());
        println!("# {:?}\n{text}", self.options.seed);
        let measure =
            MeasureOverrides { packets: Some(self.exports_packets), ..Default::default() };
        Scenario::from_text(&text, "test.yaml", self.inputs.path(), &LoadOptions::default())
            .and_then(|scenario| scenario.with_measure(&measure))
            .unwrap_or_else(|problems| panic!("{problems:#?}"))
    }

    /// Why it gives no result.
    pub(crate) fn refusal(&self) -> Error {
        let destination = Destination::Folder(self.inputs.path().join("result"));
        let job = Job::new(self.scenario(), &self.options);
        job.and_then(|job| job.run(&destination, &Control::default(), &|_| {})).err().unwrap()
    }

    pub(crate) fn run(&self) -> Run {
        Run::of(self.scenario(), &self.options)
    }
}

/// The keys of a workload that sends frames of 1,000 bytes evenly.
pub(crate) fn steady(per_second: u64) -> String {
    format!("kind: udp-cbr, packet-size: {PAYLOAD}b, rate: {}bit", per_second * PAYLOAD * 8)
}

/// A line of the packet export. A lost packet's times are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct Fate {
    pub sequence: u64,
    pub send_ns: u64,
    pub receive_ns: u64,
    pub delay_ns: u64,
    pub lost: bool,
    pub duplicate: bool,
    pub corrupted: bool,
}

pub(crate) struct Run {
    pub folder: PathBuf,
    pub kept: Record,
    _outputs: TempDir,
}

impl Run {
    pub(crate) fn of(scenario: Scenario, options: &Options) -> Self {
        let outputs = tempfile::tempdir().unwrap();
        let destination = Destination::Folder(outputs.path().join("result"));
        let job = Job::new(scenario, options).unwrap();
        let kept = job.run(&destination, &Control::default(), &|_| {}).unwrap();
        Self { folder: kept.folder, kept: kept.record, _outputs: outputs }
    }

    pub(crate) fn record(&self) -> &RunRecord {
        let Record::Run(record) = &self.kept else { panic!("this is a set") };
        record
    }

    pub(crate) fn set(&self) -> &SetRecord {
        let Record::Set(record) = &self.kept else { panic!("this is one run") };
        record
    }

    pub(crate) fn flow(&self, id: &str) -> &UdpRecord {
        self.record().workloads.iter().find(|flow| flow.id == id).unwrap()
    }

    /// Of the flow `w`.
    pub(crate) fn measures(&self) -> &Measures {
        &self.flow("w").measures
    }

    pub(crate) fn metric(&self, path: &str) -> f64 {
        *self.record().metrics.get(path).unwrap_or_else(|| panic!("{path} has no value"))
    }

    /// Of the link's forward direction.
    pub(crate) fn counters(&self, link: &str) -> Counters {
        let mut directions = self.record().directions.iter();
        directions.find(|it| it.link == link && it.direction == Side::Forward).unwrap().counters
    }

    pub(crate) fn series(&self, id: &str) -> Vec<Bin> {
        self.lines(&self.flow(id).series.file)
    }

    pub(crate) fn fates(&self, id: &str) -> Vec<Fate> {
        self.lines(self.flow(id).packets_file.as_ref().unwrap())
    }

    /// The packets of `w` that arrived, in the order sent.
    pub(crate) fn received(&self) -> impl Iterator<Item = Fate> {
        self.fates("w").into_iter().filter(|fate| !fate.lost)
    }

    /// When they arrived, counted from the first send.
    pub(crate) fn arrivals(&self) -> Vec<u64> {
        self.received().map(|fate| fate.receive_ns).collect()
    }

    pub(crate) fn delays(&self) -> Vec<u64> {
        self.received().map(|fate| fate.delay_ns).collect()
    }

    /// The sequence numbers that `w` lost.
    pub(crate) fn lost(&self) -> Vec<u64> {
        self.fates("w").iter().filter(|fate| fate.lost).map(|fate| fate.sequence).collect()
    }

    fn lines<T: DeserializeOwned>(&self, file: &str) -> Vec<T> {
        let text = fs::read_to_string(self.folder.join(file)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// Within four standard deviations of a binomial count, which 1 seed in 16,000 would miss.
#[track_caller]
pub(crate) fn assert_binomial(hits: u64, trials: u64, chance: f64) {
    let mean = trials as f64 * chance;
    assert_near(hits as f64, mean, 4.0 * (mean * (1.0 - chance)).sqrt());
}

/// Every frame that entered a link left it, or was dropped for a named cause.
#[track_caller]
pub(crate) fn assert_accounted_for(run: &Run) {
    for direction in &run.record().directions {
        let counters = direction.counters;
        let dropped: u64 = DropCause::ALL.map(|cause| counters.dropped_by(cause)).iter().sum();
        assert_eq!(counters.dropped, dropped, "{direction:?}");
        assert_eq!(
            counters.sent + counters.duplicated,
            counters.delivered + dropped,
            "{direction:?}"
        );
    }
}
