//! Streams a run's series, packets and captures into its folder.

mod witness;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use pcap_file::Endianness;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapTsResolution, PcapWriter};
use serde::Serialize;
use wiretrial_base::Time;
use wiretrial_format::Plan;
use wiretrial_network::udp::{Bin, PacketFate};
use wiretrial_network::{DirectionId, Findings, LinkId, LostPacket, Observer, Step};
use wiretrial_record::experiment::Timeline;
use wiretrial_record::{CaptureRecord, Event, HostedExperiment, NetworkRecord};

pub(crate) use self::witness::Witness;
use crate::report::StoredReport;
use crate::secrets::headers_of;
use crate::{Error, Events};

/// The names of the files of a run's folder. They differ even where letter case does not count.
pub(crate) struct FileNames {
    /// By flow.
    pub series: Vec<String>,
    /// By flow, or empty.
    pub packets: Vec<String>,
    /// By experiment.
    pub reports: Vec<String>,
    /// For both ends of each captured link.
    captures: Vec<[String; 2]>,
}

impl FileNames {
    pub(crate) fn new(plan: &Plan) -> Self {
        let mut taken = BTreeSet::new();
        let mut unique = |mut stem: String, extension: &str| {
            while !taken.insert(stem.to_lowercase()) {
                stem.push('+');
            }
            format!("{stem}.{extension}")
        };
        let series =
            plan.flows.iter().map(|flow| unique(format!("series-{}", flow.id), "jsonl")).collect();
        let exported = plan.flows.iter().filter(|_| plan.measure.packets);
        let packets =
            exported.map(|flow| unique(format!("packets-{}", flow.id), "jsonl")).collect();
        let reports = plan.experiments.iter();
        let reports = reports.map(|it| unique(format!("experiment-{}", it.id), "json")).collect();
        let links = plan.measure.capture.iter().map(|&id| plan.topology.link(id));
        let captures = links.map(|link| {
            link.ends.map(|end| {
                unique(format!("capture-{}-{}", link.name, plan.topology.node(end).name), "pcap")
            })
        });
        Self { series, packets, reports, captures: captures.collect() }
    }
}

pub(crate) struct Evidence<'a> {
    plan: &'a Plan,
    series: Vec<BufWriter<Appender<'a>>>,
    packets: Vec<BufWriter<Appender<'a>>>,
    captures: BTreeMap<LinkId, Capture<'a>>,
    witness: Witness,
    hides_payloads: bool,
    events: Events<'a>,
}

/// Appends to some files. They are open only while it does, so that a thousand flows do not need
/// a thousand descriptors.
struct Appender<'a> {
    folder: &'a Path,
    files: &'a [String],
    /// The first write that failed. The run watches it, so as not to go on in vain.
    failure: &'a OnceCell<Error>,
}

struct Capture<'a> {
    writer: PcapWriter<BufWriter<Appender<'a>>>,
    packets: u64,
    bytes: u64,
    first: Option<Time>,
    last: Option<Time>,
}

#[derive(Serialize)]
struct Line<'a, T> {
    workload: &'a str,
    #[serde(flatten)]
    fields: &'a T,
}

const NEVER_FAILS: &str = "an appender keeps its failure aside";
const SNAPSHOT_LENGTH: u32 = 1 << 18;
/// Shared out among the flows.
const BUFFER_BYTES: usize = 8 << 20;

impl<'a> Evidence<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        names: &'a FileNames,
        folder: &'a Path,
        witness: Witness,
        hides_payloads: bool,
        failure: &'a OnceCell<Error>,
        events: Events<'a>,
    ) -> Self {
        let capacity =
            (BUFFER_BYTES / (1 + plan.flows.len() + names.captures.len())).clamp(1 << 10, 1 << 16);
        let open = |files: &'a [String]| {
            BufWriter::with_capacity(capacity, Appender { folder, files, failure })
        };
        let capture = |files: &'a [String; 2]| {
            let header = PcapHeader {
                snaplen: SNAPSHOT_LENGTH,
                ts_resolution: PcapTsResolution::NanoSecond,
                endianness: Endianness::Little,
                ..PcapHeader::default()
            };
            let writer = PcapWriter::with_header(open(files), header).expect(NEVER_FAILS);
            Capture { writer, packets: 0, bytes: 0, first: None, last: None }
        };
        Self {
            plan,
            witness,
            events,
            hides_payloads,
            series: names.series.chunks(1).map(open).collect(),
            packets: names.packets.chunks(1).map(open).collect(),
            captures: plan
                .measure
                .capture
                .iter()
                .copied()
                .zip(names.captures.iter().map(capture))
                .collect(),
        }
    }

    /// Writes what is left, and describes the captures and what the witness saw, if it watched.
    pub(crate) fn finish(self, findings: &Findings) -> (Vec<CaptureRecord>, Option<NetworkRecord>) {
        for file in self.series.into_iter().chain(self.packets) {
            close(file);
        }
        let mut records = Vec::new();
        for (id, capture) in self.captures {
            let link = self.plan.topology.link(id);
            let files = close(capture.writer.into_inner());
            records.extend(link.ends.into_iter().zip(files).map(|(end, file)| CaptureRecord {
                link: link.name.clone(),
                node: self.plan.topology.node(end).name.clone(),
                file: file.clone(),
                packets: capture.packets,
                bytes: capture.bytes,
                first_ns: capture.first,
                last_ns: capture.last,
            }));
        }
        let network = self.witness.finish(&self.plan.topology, findings);
        (records, Some(network).filter(|it| !it.directions.is_empty()))
    }
}

impl Observer for Evidence<'_> {
    fn step(&mut self, step: &Step) {
        if let Some(index) = step.source.event() {
            (self.events)(Event::StepDone { index, lateness_ns: Time::ZERO });
        }
    }

    fn bin(&mut self, flow: usize, bin: &Bin) {
        add_line(&mut self.series[flow], &self.plan.flows[flow].id, bin);
    }

    fn packet(&mut self, flow: usize, fate: &PacketFate) {
        add_line(&mut self.packets[flow], &self.plan.flows[flow].id, fate);
    }

    fn crossed(&mut self, via: DirectionId, since: Time, frames: u64, delay: Time) {
        self.witness.crossed(via, since, frames, delay);
    }

    fn lost(&mut self, via: DirectionId, frame: &LostPacket) {
        self.witness.lost(via, frame);
    }

    /// Stamped with the run's own clock, as if it had begun in 1970.
    fn frame(&mut self, link: LinkId, at: Time, bytes: &[u8]) {
        let Some(capture) = self.captures.get_mut(&link) else { return };
        let kept = if self.hides_payloads { headers_of(bytes) } else { bytes };
        // Only a time past the year 2106 does not fit the format.
        let Ok(packet) = PcapPacket::new(Duration::from(at), bytes.len() as u32, kept) else {
            return;
        };
        capture.writer.write_packet(&packet).expect(NEVER_FAILS);
        capture.packets += 1;
        capture.bytes += bytes.len() as u64;
        (capture.first, capture.last) = (capture.first.or(Some(at)), Some(at));
    }
}

/// Reads from each experiment's report when its nodes were at work.
pub(crate) fn read_lanes(experiments: &mut [HostedExperiment], folder: &Path) -> Result<(), Error> {
    for hosted in experiments {
        let Some(file) = &hosted.steps else { continue };
        let mut timeline = Timeline::default();
        StoredReport { path: folder.join(file) }.read(|step| timeline.push(&step))?;
        hosted.lanes = timeline.lane_records(hosted.record.elapsed_ns);
    }
    Ok(())
}

fn add_line(file: &mut BufWriter<Appender>, workload: &str, fields: &impl Serialize) {
    serde_json::to_writer(&mut *file, &Line { workload, fields }).expect(NEVER_FAILS);
    file.write_all(b"\n").expect(NEVER_FAILS);
}

/// Writes the rest, which makes the files even if it is nothing, and gives their names.
fn close<'a>(file: BufWriter<Appender<'a>>) -> &'a [String] {
    let (appender, rest) = file.into_parts();
    appender.append(&rest.unwrap_or_default());
    appender.files
}

impl Appender<'_> {
    fn append(&self, bytes: &[u8]) {
        for path in self.files.iter().map(|name| self.folder.join(name)) {
            let file = File::options().append(true).create(true).open(&path);
            if let Err(error) = file.and_then(|mut file| file.write_all(bytes)) {
                self.failure.get_or_init(|| Error::writing(&path)(error));
            }
        }
    }
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
