//! The real bytes of a stream, by sequence number. All between them is generated, and reads as zeros.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Contents {
    /// Pieces that do not overlap, by the number after their last byte.
    pieces: BTreeMap<u64, Box<[u8]>>,
}

impl Contents {
    pub(super) fn insert(&mut self, start: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.pieces.insert(start + bytes.len() as u64, bytes.into());
        }
    }

    /// The bytes of `range`, unless all are generated.
    #[inline]
    pub(super) fn get(&self, range: Range<u64>) -> Option<Box<[u8]>> {
        if self.pieces.is_empty() || range.is_empty() {
            return None;
        }
        self.within(range.clone()).next()?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.copy(range.start, &mut bytes);
        Some(bytes.into())
    }

    pub(super) fn copy(&self, start: u64, out: &mut [u8]) {
        out.fill(0);
        for (at, bytes) in self.within(start..start + out.len() as u64) {
            out[(at - start) as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    #[inline]
    pub(super) fn forget_before(&mut self, seq: u64) {
        while let Some(first) = self.pieces.first_entry().filter(|first| *first.key() <= seq) {
            first.remove();
        }
    }

    /// The parts of pieces that lie in `range`, and where each starts.
    fn within(&self, range: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        self.pieces.range(range.start + 1..).map_while(move |(&end, bytes)| {
            let start = end - bytes.len() as u64;
            let (from, to) = (start.max(range.start), end.min(range.end));
            (from < to).then(|| (from, &bytes[(from - start) as usize..(to - start) as usize]))
        })
    }
}
