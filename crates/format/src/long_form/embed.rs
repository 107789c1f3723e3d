//! Reads the data files that a document names, and embeds their content.
//!
//! Content is written only at its first use. Later entries have just its digest, which finds it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Size, quoted};
use wiretrial_network::TraceRow;

use super::recent::{self, Key};
use crate::data::{self, LinkRows};
use crate::document::{
    Column, Digest, Document, Encoded, Field, JitterTable, LinkTrace, LinkTraceFormat, PacketTrace,
    PacketTraceFormat, Points,
};
use crate::files::{DATA_LIMIT, File, Files, TRACE_LIMIT};
use crate::findings::{Findings, one_of};
use crate::section::{Choice, Written};

/// Of all of a scenario's traces. A `window` makes millions from a file of one line.
const MOST_ROWS: usize = 4_000_000;

pub(super) fn embed(document: &mut Document, files: &mut Files, findings: &mut Findings) {
    let (mut tables, mut traces, mut packets) = (Store::new(), Store::new(), Store::new());
    for link in document.topology.get_mut().into_iter().flat_map(|it| it.links.items_mut()) {
        for direction in [&mut link.forward, &mut link.reverse, &mut link.both] {
            if let Some(jitter) = direction.get_mut().and_then(|it| it.jitter.get_mut()) {
                tables.fill(&mut jitter.table, (), files, findings);
            }
        }
        if let Some(model) = link.model.get_mut() {
            for trace in [&mut model.forward, &mut model.reverse, &mut model.both] {
                traces.fill(trace, (), files, findings);
            }
        }
    }
    for workload in document.workloads.items_mut() {
        let least = workload.least_packet_size();
        packets.fill(&mut workload.trace, least, files, findings);
    }
}

/// An entry that names a data file.
trait Reference: Written + Clone + Send + 'static {
    const LIMIT: Size;
    /// What reading depends on, apart from the entry itself.
    type Setting: Copy;

    fn identity(&mut self) -> (&Field<String>, &mut Field<Digest>);

    /// Fills in what the file's name implies.
    fn complete(&mut self, _findings: &mut Findings) {}

    /// How the file is to be read, as a key; `None` if that is not known.
    fn recipe(&self, setting: Self::Setting) -> Option<String>;

    fn has_content(&self) -> bool;

    fn rows(&self) -> usize {
        0
    }

    fn read_content(&mut self, file: &File, setting: Self::Setting) -> Result<(), Vec<Diagnostic>>;

    /// Takes the content of `first` unless this entry has another, and says whether the canonical
    /// form may leave it out.
    fn share_content(&mut self, first: Option<&Self>);
}

/// The entries of one type seen so far.
struct Store<R> {
    digests: BTreeMap<String, Digest>,
    /// `None` is a file whose faults have been reported.
    firsts: BTreeMap<Key, Option<R>>,
    rows: usize,
}

impl<R: Reference> Store<R> {
    fn new() -> Self {
        Self { digests: BTreeMap::new(), firsts: BTreeMap::new(), rows: 0 }
    }

    fn fill(
        &mut self,
        field: &mut Field<R>,
        setting: R::Setting,
        files: &mut Files,
        findings: &mut Findings,
    ) {
        let span = field.span();
        let Some(entry) = field.get_mut() else { return };
        entry.complete(findings);
        entry.check(span, findings);
        if self.find_content(entry, setting, files, findings).is_none() {
            field.refuse();
        }
        field.check_inside(span, findings);
    }

    fn find_content(
        &mut self,
        entry: &mut R,
        setting: R::Setting,
        files: &mut Files,
        findings: &mut Findings,
    ) -> Option<()> {
        let recipe = entry.recipe(setting).filter(|_| self.rows <= MOST_ROWS)?;
        let has_content = entry.has_content();
        let (name, pinned) = entry.identity();
        let span = name.span();
        let key = pinned.optional()?.map(|digest| (digest.clone(), recipe.clone()));
        let (key, file) = match key {
            Some(key) if has_content || self.firsts.contains_key(&key) => (key, None),
            None if has_content => return Some(()),
            _ => {
                let file = open(name, R::LIMIT, files, findings)?;
                let digest =
                    self.digests.entry(file.name.clone()).or_insert_with(|| Digest(file.sha256()));
                if pinned.get().is_some_and(|pinned| pinned != digest) {
                    let message = format!("{} has the digest {}", quoted(&file.name), digest.0);
                    let help = "restore the file, or update `sha256` if it was meant to change";
                    findings.add(pinned.span(), "file.digest", message).help(help);
                    return None;
                }
                *pinned = digest.clone().into();
                ((digest.clone(), recipe), Some(file))
            }
        };
        if let Some(first) = self.firsts.get(&key) {
            entry.share_content(Some(first.as_ref()?));
            return Some(());
        }
        let read = file.map_or(Ok(()), |file| read_or_recall(entry, &key, &file, setting));
        entry.share_content(None);
        let read = read.map_err(|all| all.into_iter().for_each(|it| findings.push(span, it))).ok();
        self.rows += entry.rows();
        if self.rows > MOST_ROWS {
            let message = "with this one, the link traces have more than 4,000,000 rows in all";
            let help = "use coarser traces; one that several links read alike counts once";
            findings.add(span, "limit.rows", message).help(help);
            return None;
        }
        self.firsts.insert(key, read.map(|()| entry.clone()));
        read
    }
}

fn read_or_recall<R: Reference>(
    entry: &mut R,
    key: &Key,
    file: &File,
    setting: R::Setting,
) -> Result<(), Vec<Diagnostic>> {
    if let Some(earlier) = recent::find(key) {
        entry.share_content(Some(&earlier));
    } else {
        entry.read_content(file, setting)?;
        recent::keep(key.clone(), file.bytes.len(), entry.clone());
    }
    Ok(())
}

fn open(
    name: &Field<String>,
    limit: Size,
    files: &mut Files,
    findings: &mut Findings,
) -> Option<Arc<File>> {
    let report = |mut problem: Diagnostic| {
        let help = format!("name a file of up to {limit}, relative to the scenario's folder");
        problem.help.get_or_insert(help);
        findings.push(name.span(), problem);
    };
    files.read(name.get()?, limit).map_err(report).ok()
}

/// [`Reference::share_content`] for one key.
fn share<T: Clone + PartialEq>(own: &mut Field<T>, first: Option<&Field<T>>) {
    let same = first.filter(|first| own.get().is_none() || own == *first);
    if let Some(first) = same {
        *own = first.clone();
    }
    own.set_implied(same.is_some());
}

/// Takes the format from the file's extension where it is not written.
fn imply_format<F: Choice + PartialEq>(
    format: &mut Field<F>,
    file: &Field<String>,
    by_extension: impl Fn(&str) -> Option<F>,
    findings: &mut Findings,
) {
    let Some(name) = file.get() else { return };
    let extension = Path::new(name).extension().unwrap_or_default().to_string_lossy();
    let implied = by_extension(&extension.to_ascii_lowercase());
    match implied {
        _ if format.is_written() => {}
        Some(implied) => *format = implied.into(),
        None => {
            let message = format!("the name {} does not tell the file's format", quoted(name));
            let help = format!("add `format`: {}", one_of(F::ALL.iter().map(|it| it.word())));
            findings.add(file.span(), "key.missing", message).help(help);
        }
    }
    format.set_implied(format.copied() == implied);
}

impl Reference for JitterTable {
    const LIMIT: Size = DATA_LIMIT;
    type Setting = ();

    fn identity(&mut self) -> (&Field<String>, &mut Field<Digest>) {
        (&self.file, &mut self.sha256)
    }

    fn recipe(&self, (): ()) -> Option<String> {
        self.values.optional().map(|_| String::new())
    }

    fn has_content(&self) -> bool {
        self.values.get().is_some()
    }

    fn read_content(&mut self, file: &File, (): ()) -> Result<(), Vec<Diagnostic>> {
        let table = data::JitterTable::read(file)?;
        self.samples = u64::from(table.samples).into();
        self.scale = u64::from(table.scale).into();
        self.values = Encoded(table.encode().into()).into();
        Ok(())
    }

    fn share_content(&mut self, first: Option<&Self>) {
        if let Some(first) = first.filter(|_| !self.has_content()) {
            (self.samples, self.scale) = (first.samples.clone(), first.scale.clone());
        }
        share(&mut self.values, first.map(|first| &first.values));
    }
}

impl Reference for LinkTrace {
    const LIMIT: Size = TRACE_LIMIT;
    type Setting = ();

    fn identity(&mut self) -> (&Field<String>, &mut Field<Digest>) {
        (&self.file, &mut self.sha256)
    }

    fn complete(&mut self, findings: &mut Findings) {
        let by_extension = |extension: &str| (extension == "csv").then_some(LinkTraceFormat::Csv);
        imply_format(&mut self.format, &self.file, by_extension, findings);
    }

    fn recipe(&self, (): ()) -> Option<String> {
        self.points.optional().and(self.opportunities.optional())?;
        Some(format!(
            "{:?}",
            (self.format.get()?, self.window.optional()?, self.period.optional()?)
        ))
    }

    fn has_content(&self) -> bool {
        self.points.get().is_some() || self.opportunities.get().is_some()
    }

    fn rows(&self) -> usize {
        self.points.get().and_then(|points| points.at_ns.get()).map_or(0, |times| times.0.len())
    }

    fn read_content(&mut self, file: &File, (): ()) -> Result<(), Vec<Diagnostic>> {
        let LinkRows { rows, period } = match (self.format.copied(), self.window.copied()) {
            (Some(LinkTraceFormat::Csv), _) => data::read_link_csv(file, self.period.copied())?,
            (_, Some(window)) => LinkRows::from_windows(&data::read_mahimahi(file)?, window)
                .map_err(|problem| vec![problem])?,
            (_, None) => {
                let encoded = data::encode_opportunities(&data::read_mahimahi(file)?);
                self.opportunities = Encoded(encoded.into()).into();
                return Ok(());
            }
        };
        let column = |cell: fn(&TraceRow) -> Option<u64>| {
            rows.iter()
                .map(cell)
                .collect::<Option<_>>()
                .map(Column)
                .map(Field::from)
                .unwrap_or_default()
        };
        self.points = Field::from(Points {
            at_ns: column(|row| Some(row.at.0)),
            rate_bps: column(|row| Some(row.rate?.0)),
            delay_ns: column(|row| Some(row.delay?.0)),
            loss_micro_percent: column(|row| Some(row.loss?.0.into())),
            period_ns: period.0.into(),
        });
        Ok(())
    }

    fn share_content(&mut self, first: Option<&Self>) {
        let is_same = |first: &&Self| {
            (&first.points, &first.opportunities) == (&self.points, &self.opportunities)
        };
        let first = first.filter(|first| !self.has_content() || is_same(first));
        share(&mut self.points, first.map(|first| &first.points));
        share(&mut self.opportunities, first.map(|first| &first.opportunities));
    }
}

impl Reference for PacketTrace {
    const LIMIT: Size = DATA_LIMIT;
    /// The least size of a packet.
    type Setting = u16;

    fn identity(&mut self) -> (&Field<String>, &mut Field<Digest>) {
        (&self.file, &mut self.sha256)
    }

    fn complete(&mut self, findings: &mut Findings) {
        let by_extension = |extension: &str| match extension {
            "csv" | "txt" => Some(PacketTraceFormat::Csv),
            "pcap" | "pcapng" | "cap" => Some(PacketTraceFormat::Pcap),
            _ => None,
        };
        imply_format(&mut self.format, &self.file, by_extension, findings);
    }

    fn recipe(&self, least: u16) -> Option<String> {
        self.packets.optional()?;
        Some(format!("{:?}", (self.format.get()?, self.selection()?, least)))
    }

    fn has_content(&self) -> bool {
        self.packets.get().is_some()
    }

    fn read_content(&mut self, file: &File, least: u16) -> Result<(), Vec<Diagnostic>> {
        let trace = match self.format.copied() {
            Some(PacketTraceFormat::Csv) => data::read_packet_csv(file, least)?,
            _ => data::read_capture(file, &self.selection().unwrap_or_default(), least)?,
        };
        self.padded = u64::from(trace.padded).into();
        self.packets = Encoded(trace.encode().into()).into();
        Ok(())
    }

    fn share_content(&mut self, first: Option<&Self>) {
        if let Some(first) = first.filter(|_| !self.has_content()) {
            self.padded = first.padded.clone();
        }
        share(&mut self.packets, first.map(|first| &first.packets));
    }
}

impl PacketTrace {
    fn selection(&self) -> Option<data::Select> {
        let Some(select) = self.select.optional()? else { return Some(data::Select::default()) };
        Some(data::Select {
            src: select.src.optional()?.copied(),
            dst: select.dst.optional()?.copied(),
            src_port: select.src_port.optional()?.map(|port| *port as u16),
            dst_port: select.dst_port.optional()?.map(|port| *port as u16),
            protocol: select.protocol.optional()?.copied(),
        })
    }
}
