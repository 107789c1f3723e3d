//! The data files that this process read last, as they were understood. A matrix loads its scenario
//! anew for each combination, and would otherwise spend its time on the same trace.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use crate::document::Digest;

const MOST_FILES: usize = 256;
/// Of the files together, which is about what their content takes.
const MOST_BYTES: usize = 64 << 20;

/// A file's digest, and how it was read.
pub(super) type Key = (Digest, String);

struct Read {
    key: Key,
    bytes: usize,
    content: Box<dyn Any + Send>,
}

static RECENT: Mutex<VecDeque<Read>> = Mutex::new(VecDeque::new());

pub(super) fn find<T: Any + Clone>(key: &Key) -> Option<T> {
    let recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    recent.iter().filter(|read| read.key == *key).find_map(|it| it.content.downcast_ref()).cloned()
}

/// `content` was read from a file of so many `bytes`.
pub(super) fn keep(key: Key, bytes: usize, content: impl Any + Send) {
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    recent.push_front(Read { key, bytes, content: Box::new(content) });
    let totals = recent.iter().scan(0, |total, read| {
        *total += read.bytes;
        Some(*total)
    });
    let fitting = totals.take_while(|total| *total <= MOST_BYTES).count();
    recent.truncate(fitting.min(MOST_FILES));
}
