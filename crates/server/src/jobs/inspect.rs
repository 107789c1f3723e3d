//! The Inspector, which all jobs share.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use wiretrial_base::codes::machine_host;
use wiretrial_protocol::Inspector;
use wiretrial_protocol::inspector::{Export, Stats};
use wiretrial_record::experiment::Frame;
use wiretrial_runner::{Error, write_new};

use super::wire::{
    CaptureFormat, EnableCapture, Event, ExportCapture, FrameBatch, Payload, PayloadArguments,
    SnapshotArguments,
};
use super::{codes, now_ms};
use crate::Workbench;
use crate::command::Nothing;
use crate::hub::Hub;
use crate::workbench::locked;

const BATCH_INTERVAL: Duration = Duration::from_millis(120);
const BATCH_FRAMES: usize = 250;

pub(crate) struct Capture {
    pub(super) inspector: Inspector,
    /// Until the thread that tells of new frames takes it, when capture is first turned on.
    hub: Mutex<Option<Arc<Hub>>>,
}

impl Capture {
    pub(crate) fn new(hub: Arc<Hub>) -> Self {
        Self { inspector: Inspector::default(), hub: Some(hub).into() }
    }

    fn keep_telling(&self) -> Result<(), Error> {
        let mut untaken = locked(&self.hub);
        let Some(hub) = untaken.as_ref().map(Arc::downgrade) else { return Ok(()) };
        let inspector = self.inspector.clone();
        let (mut last_seq, mut told) = (0, inspector.stats());
        let tell = move || {
            while let Some(hub) = hub.upgrade() {
                let batch = batch_after(last_seq, &inspector);
                if !batch.frames.is_empty() || batch.stats != told {
                    (last_seq, told) =
                        (batch.frames.last().map_or(last_seq, |it| it.seq), batch.stats);
                    hub.tell(Event::Frames(batch));
                }
                thread::sleep(BATCH_INTERVAL);
            }
        };
        thread::Builder::new().spawn(tell).map_err(|error| Error::Machine(machine_host(error)))?;
        *untaken = None;
        Ok(())
    }
}

fn batch_after(last_seq: u64, inspector: &Inspector) -> FrameBatch {
    let newest = inspector.snapshot(BATCH_FRAMES);
    let frames =
        Vec::from_iter(newest.iter().filter(|it| it.seq() > last_seq).map(|it| it.frame()));
    let stats = inspector.stats();
    // Frames that were cleared away are not missed.
    let gap = frames.first().map_or(0, |first| first.seq - last_seq - 1);
    let skipped_now = gap.min(stats.total.saturating_sub(frames.len() as u64));
    FrameBatch { frames, stats, skipped_now }
}

pub(crate) fn set_enabled(bench: &Workbench, asked: EnableCapture) -> Result<Stats, Error> {
    bench.capture.keep_telling()?;
    bench.capture.inspector.set_enabled(asked.enabled);
    stats(bench, Nothing {})
}

pub(crate) fn stats(bench: &Workbench, _: Nothing) -> Result<Stats, Error> {
    Ok(bench.capture.inspector.stats())
}

pub(crate) fn clear(bench: &Workbench, _: Nothing) -> Result<Stats, Error> {
    bench.capture.inspector.clear();
    stats(bench, Nothing {})
}

pub(crate) fn snapshot(bench: &Workbench, asked: SnapshotArguments) -> Result<Vec<Frame>, Error> {
    Ok(bench.capture.inspector.snapshot(asked.limit).iter().map(|it| it.frame()).collect())
}

pub(crate) fn payload(bench: &Workbench, asked: PayloadArguments) -> Result<Payload, Error> {
    let captured = bench.capture.inspector.find(asked.seq);
    let captured = captured.ok_or_else(|| codes::inspect_frame_gone(asked.seq))?;
    let Frame { seq, bytes, kept, .. } = captured.frame();
    let hex = wiretrial_expr::hex::show(captured.bytes());
    Ok(Payload { seq, bytes, kept, dump: captured.dump(), hex })
}

pub(crate) fn export(bench: &Workbench, asked: ExportCapture) -> Result<String, Error> {
    let (format, extension) = match asked.format {
        CaptureFormat::Jsonl => (Export::JsonLines, ".jsonl"),
        CaptureFormat::Txt => (Export::Text, ".txt"),
    };
    let stem = format!("capture-{}", now_ms());
    let path = write_new(bench.store.create()?, &stem, extension, |out| {
        bench.capture.inspector.export(format, out)
    })?;
    Ok(path.display().to_string())
}
