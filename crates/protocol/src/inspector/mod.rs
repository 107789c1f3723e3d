//! The Inspector: the latest frames that a process's clients and emulators sent and received.
//!
//! A producer describes its [`Traffic`] to [`Context::capture`](crate::Context::capture), which
//! masks secrets before anything is cut or kept.

mod captured;
mod sampler;
mod traffic;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use captured::Captured;
pub use sampler::Sampler;
use schemars::JsonSchema;
use serde::Serialize;
pub use traffic::Traffic;

const CAPACITY: usize = 8192;
const HELD_LIMIT: usize = 64 << 20;

/// Clones are the same Inspector, on any thread. The default is off until it is enabled.
#[derive(Clone, Default)]
pub struct Inspector(Arc<Shared>);

#[derive(Default)]
struct Shared {
    is_enabled: AtomicBool,
    skipped: AtomicU64,
    buffer: Mutex<Buffer>,
}

type Sink = Box<dyn FnMut(&Captured) + Send>;

#[derive(Default)]
struct Buffer {
    frames: VecDeque<Arc<Captured>>,
    last_seq: u64,
    total: u64,
    bytes: u64,
    held: usize,
    sink: Option<Sink>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "CaptureStats")]
pub struct Stats {
    pub enabled: bool,
    /// The frames captured since the last clearing, and their size on the wire.
    pub total: u64,
    pub bytes: u64,
    /// Passed over by sampling.
    pub skipped: u64,
    /// The frames in the buffer, and the most it takes.
    pub buffered: usize,
    pub capacity: usize,
    /// The bytes in the buffer, and the most it takes.
    pub held: usize,
    pub held_limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// A frame a line, with its bytes in `data`.
    JsonLines,
    /// For reading, with full dumps.
    Text,
}

impl Inspector {
    /// An enabled Inspector that keeps nothing, but hands each frame to `sink`, in order.
    pub fn streaming(sink: impl FnMut(&Captured) + Send + 'static) -> Self {
        let inspector = Self::default();
        inspector.buffer().sink = Some(Box::new(sink));
        inspector.set_enabled(true);
        inspector
    }

    #[inline]
    pub fn is_enabled(&self) -> bool {
        self.0.is_enabled.load(Ordering::Relaxed)
    }

    pub fn set_enabled(&self, enabled: bool) {
        self.0.is_enabled.store(enabled, Ordering::Relaxed);
    }

    pub fn stats(&self) -> Stats {
        let buffer = self.buffer();
        Stats {
            enabled: self.is_enabled(),
            total: buffer.total,
            bytes: buffer.bytes,
            skipped: self.0.skipped.load(Ordering::Relaxed),
            buffered: buffer.frames.len(),
            capacity: CAPACITY,
            held: buffer.held,
            held_limit: HELD_LIMIT,
        }
    }

    /// Forgets all frames and counts. Their numbers are not used again.
    pub fn clear(&self) {
        let buffer = &mut *self.buffer();
        *buffer =
            Buffer { last_seq: buffer.last_seq, sink: buffer.sink.take(), ..Buffer::default() };
        self.0.skipped.store(0, Ordering::Relaxed);
    }

    /// The newest `limit` frames, oldest first.
    pub fn snapshot(&self, limit: usize) -> Vec<Arc<Captured>> {
        let frames = &self.buffer().frames;
        frames.range(frames.len().saturating_sub(limit)..).cloned().collect()
    }

    /// The frame of this number, if it is still held.
    pub fn find(&self, seq: u64) -> Option<Arc<Captured>> {
        let frames = &self.buffer().frames;
        let place = seq.checked_sub(frames.front()?.frame.seq)?;
        frames.get(usize::try_from(place).ok()?).cloned()
    }

    /// Writes the whole buffer. Capture goes on meanwhile.
    pub fn export(&self, format: Export, out: &mut dyn Write) -> io::Result<()> {
        self.snapshot(CAPACITY).iter().try_for_each(|captured| captured.write(format, out))
    }

    /// Gives the frame its number.
    pub(crate) fn add(&self, mut captured: Captured) -> u64 {
        let buffer = &mut *self.buffer();
        buffer.last_seq += 1;
        captured.frame.seq = buffer.last_seq;
        buffer.total += 1;
        buffer.bytes += captured.frame.bytes;
        match &mut buffer.sink {
            Some(sink) => sink(&captured),
            None => buffer.keep(captured),
        }
        buffer.last_seq
    }

    pub(crate) fn count_skipped(&self) {
        self.0.skipped.fetch_add(1, Ordering::Relaxed);
    }

    fn buffer(&self) -> MutexGuard<'_, Buffer> {
        self.0.buffer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Buffer {
    fn keep(&mut self, captured: Captured) {
        self.held += captured.weight();
        while (self.frames.len() >= CAPACITY || self.held > HELD_LIMIT)
            && let Some(oldest) = self.frames.pop_front()
        {
            self.held -= oldest.weight();
        }
        self.frames.push_back(Arc::new(captured));
    }
}
