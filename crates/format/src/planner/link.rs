//! One link by itself, before the timeline has its say.

use wiretrial_base::Time;
use wiretrial_network::{IpMode, LinkModel, NodeId, QueueSettings, Side};

use super::contents::Contents;
use super::direction::{Change, Direction, TableOfLink};
use super::model::{self, Claims};
use super::names::Names;
use super::playback::Playback;
use super::queue;
use crate::document::{self, Field, Impairments};
use crate::findings::Findings;
use crate::source::Span;

const DEFAULT_MTU: u16 = 1500;
/// RFC 8200, section 5.
const LEAST_IPV6_MTU: u64 = 1280;

/// What could be made of a link. Pairs are ordered forward, reverse.
pub(super) struct LinkDraft<'a> {
    pub(super) written: &'a document::Link,
    pub(super) ends: Option<[NodeId; 2]>,
    pub(super) mtu: u16,
    pub(super) directions: [Direction; 2],
    pub(super) tables: [TableOfLink; 2],
    pub(super) queues: [Option<QueueSettings>; 2],
    /// Where a queue is written that has not yet been seen to get a rate.
    pub(super) queues_without_rate: [Option<Option<Span>>; 2],
    pub(super) model: Option<LinkModel>,
    pub(super) claims: Claims,
}

pub(super) struct Surroundings<'a> {
    pub(super) nodes: &'a Names<'a>,
    pub(super) ip: Option<IpMode>,
    pub(super) duration: Option<Time>,
    pub(super) contents: Contents,
    pub(super) playback: Playback,
}

impl<'a> LinkDraft<'a> {
    pub(super) fn new(
        link: &'a document::Link,
        around: &mut Surroundings,
        findings: &mut Findings,
    ) -> Self {
        let sides = [link.forward.or(&link.both), link.reverse.or(&link.both)];
        let mut draft = Self {
            written: link,
            ends: ends(link, around.nodes, findings),
            mtu: mtu(link, around.ip, findings),
            directions: Default::default(),
            tables: sides.map(|side| table(side, &mut around.contents, findings)),
            queues: [None; 2],
            queues_without_rate: [None; 2],
            model: None,
            claims: Claims::default(),
        };
        for (index, side) in sides.into_iter().enumerate() {
            let mut change = Change::default();
            change.in_doubt = side.is_refused() || link.profile.is_refused();
            if let Some(written) = side.get() {
                change.add(&written.clone().into(), &draft.tables[index], findings);
                if let Some(queue) = written.queue.get() {
                    draft.queues[index] = queue::plan(queue, draft.mtu, findings);
                    draft.queues_without_rate[index] = Some(written.queue.span());
                }
            }
            draft.directions[index].apply(&change, findings);
            draft.note_rate(Side::BOTH[index], &change);
        }
        let problems = findings.len();
        draft.model = model::plan(&mut draft, around, findings);
        if link.model.is_written() && (draft.model.is_none() || findings.len() > problems) {
            draft.queues_without_rate = [None; 2];
        } else if let Some((model, duration)) = draft.model.as_ref().zip(around.duration) {
            around.playback.add(model, duration, link.model.span(), findings);
        }
        draft
    }

    pub(super) fn note_rate(&mut self, side: Side, change: &Change) {
        if change.may_set_rate() {
            self.queues_without_rate[side.index()] = None;
        }
    }

    pub(super) fn report_queues_without_rate(&self, findings: &mut Findings) {
        for span in self.queues_without_rate.into_iter().flatten() {
            findings
                .add(span, "queue.no-rate", "a `queue` needs a `rate` in its direction")
                .help("frames only wait for a rate: add one, or remove the queue");
        }
    }
}

fn ends(link: &document::Link, nodes: &Names, findings: &mut Findings) -> Option<[NodeId; 2]> {
    let [first, second] = link.between.fields() else { return None };
    let ends = [nodes.resolve(first, findings), nodes.resolve(second, findings)];
    if ends[0]? == ends[1]? {
        let message = format!("the link joins `{}` to itself", second.get()?);
        findings.add(second.span(), "link.loop", message).help("name two different nodes");
        return None;
    }
    Some([ends[0]?, ends[1]?].map(|position| NodeId(position as u16)))
}

/// An MTU that is refused counts as the largest, so that no packet is blamed for it.
fn mtu(link: &document::Link, ip: Option<IpMode>, findings: &mut Findings) -> u16 {
    match link.mtu.optional() {
        Some(None) => DEFAULT_MTU,
        Some(Some(&mtu)) if mtu < LEAST_IPV6_MTU && ip.is_some_and(|ip| ip != IpMode::V4) => {
            let message = format!("IPv6 needs an `mtu` of at least {LEAST_IPV6_MTU}, not {mtu}");
            findings.add(link.mtu.span(), "value.range", message).help("raise it, or use `ip: v4`");
            u16::MAX
        }
        Some(Some(&mtu)) => mtu as u16,
        None => u16::MAX,
    }
}

fn table(
    side: &Field<Impairments>,
    contents: &mut Contents,
    findings: &mut Findings,
) -> TableOfLink {
    let mut find = || {
        let Some(side) = side.optional()? else { return Some(TableOfLink::Absent) };
        let Some(jitter) = side.jitter.optional()? else { return Some(TableOfLink::Absent) };
        jitter.distribution.get()?;
        let Some(table) = jitter.table.optional()? else { return Some(TableOfLink::Absent) };
        contents.table(table, findings).map(TableOfLink::Values)
    };
    find().unwrap_or(TableOfLink::Refused)
}
