//! A producer's description of a message, and the masking and cutting that make it a frame.

use std::borrow::Cow;

use wiretrial_record::experiment::{Direction, Frame, Protocol, Publish};

use super::Captured;
use crate::Context;

const KEPT_BYTES: usize = 256 << 10;
const LINE_CHARACTERS: usize = 200;
const DETAIL_CHARACTERS: usize = 16_000;

/// Give every text whole and unmasked: a secret that is cut first can no longer be found.
#[derive(Clone, Debug, Default)]
pub struct Traffic<'a> {
    pub proto: Protocol,
    pub dir: Direction,
    pub local: String,
    pub remote: String,
    pub bytes: Cow<'a, [u8]>,
    /// The size on the wire, if that is not the length of `bytes`.
    pub size: Option<u64>,
    pub summary: String,
    /// A decoded view.
    pub detail: Option<String>,
    /// What became of it.
    pub verdict: Option<String>,
    pub publish: Option<Publish>,
}

impl Traffic<'_> {
    pub(crate) fn after_skipping(mut self, skipped: u64) -> Self {
        if skipped > 0 {
            let before = self.verdict.map(|verdict| verdict + " · ").unwrap_or_default();
            self.verdict = Some(format!("{before}+{skipped} not shown"));
        }
        self
    }

    pub(crate) fn into_captured(self, context: &Context, ts: u64) -> Captured {
        let secrets = &context.secrets;
        let mask = |text: &str| secrets.mask(text).into_owned();
        let mut bytes = self.bytes[..secrets.safe_cut(&self.bytes, KEPT_BYTES)].to_vec();
        secrets.mask_bytes(&mut bytes);
        let frame = Frame {
            ts,
            proto: self.proto,
            dir: self.dir,
            source: context.source.into(),
            job_id: context.job_id,
            local: mask(&self.local),
            remote: mask(&self.remote),
            bytes: self.size.unwrap_or(self.bytes.len() as u64),
            kept: bytes.len() as u64,
            summary: secrets.excerpt(&self.summary, LINE_CHARACTERS),
            detail: self.detail.map(|detail| secrets.excerpt(&detail, DETAIL_CHARACTERS)),
            verdict: self.verdict.as_deref().map(mask),
            publish: self.publish.map(|publish| Publish {
                broker: mask(&publish.broker),
                topic: mask(&publish.topic),
                // A part of the text would be sent again as if it were all.
                text: publish.text.filter(|text| text.len() <= KEPT_BYTES).as_deref().map(mask),
                ..publish
            }),
            ..Frame::default()
        };
        Captured { frame, bytes }
    }
}
