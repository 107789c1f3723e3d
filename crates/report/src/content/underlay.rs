//! An experiment's steps beside the frames that were lost during them.

use indexmap::IndexMap;
use wiretrial_base::Time;
use wiretrial_record::experiment::{Ending, NodeRun};
use wiretrial_record::{DirectionHistory, Loss, Underlay};

use super::experiment::{TIMEOUT_RULE, notable, result};
use super::or_absent;
use crate::number::{bytes, count, counted, time};
use crate::{Table, Tone};

/// A node that took less than this part of the run, and measures nothing, is not worth a row.
const SLIGHTEST_PART: u64 = 100;
/// The most kinds of lost frame that are named in one line.
const KINDS_NAMED: usize = 3;

/// The nodes that sent, waited or failed, in the order in which they began.
pub(crate) fn at_work<'a>(nodes: &[NodeRun<'a>], elapsed: Time) -> Vec<NodeRun<'a>> {
    let matters = |node: &&NodeRun| {
        node.figures.is_some_and(|it| it.latency_ns.is_some() || it.load.is_some())
            || node.busy > Time(elapsed.0 / SLIGHTEST_PART)
            || node.ending() > Some(Ending::Passed)
    };
    let mut chosen: Vec<_> = nodes.iter().filter(matters).copied().collect();
    chosen.sort_by_key(|node| node.lane.and_then(|it| Some(it.bars(elapsed).next()?.span.start)));
    chosen
}

/// `phone → shop`.
pub(crate) fn way(way: &DirectionHistory) -> String {
    format!("{} → {}", way.from, way.to)
}

/// `SYN to shop, 2 × data to phone`.
pub(crate) fn in_brief(losses: &[Loss]) -> String {
    let mut kinds = IndexMap::<_, u64>::new();
    for loss in losses {
        *kinds.entry((loss.frame.kind.name(), &loss.way.to)).or_default() += 1;
    }
    if kinds.len() > KINDS_NAMED {
        kinds.sort_by(|_, one, _, other| other.cmp(one));
    }
    let name = |(&(kind, to), &frames): (&(&str, &String), &u64)| match frames {
        1 => format!("{kind} to {to}"),
        _ => format!("{} × {kind} to {to}", count(frames)),
    };
    let rest: u64 = kinds.values().skip(KINDS_NAMED).sum();
    let rest = (rest > 0).then(|| format!("{} more", count(rest)));
    Vec::from_iter(kinds.iter().take(KINDS_NAMED).map(name).chain(rest)).join(", ")
}

/// `nodes` are those [`at_work`].
pub(crate) fn steps(nodes: &[NodeRun], underlay: Option<&Underlay>, limit: usize) -> Table {
    let rows: Vec<_> = (notable(nodes, limit).into_iter())
        .map(|node| (node, underlay.map(|it| in_brief(&it.lost_at(&node))).unwrap_or_default()))
        .collect();
    let any_lost = rows.iter().any(|(_, lost)| !lost.is_empty());
    let outlasts = |node: &NodeRun| {
        node.figures.and_then(|it| it.latency_ns).is_some_and(|it| it.max > node.busy.times(2))
    };
    let any_unanswered = rows.iter().any(|(node, _)| outlasts(node));
    let headings = ["step", "result", "attempts", "latency", "lost meanwhile"];
    let mut table = Table::new(&headings[..4 + usize::from(any_lost)]).numeric([2, 3]);
    for (node, lost) in rows {
        let latency = match node.figures.and_then(|it| it.latency_ns) {
            Some(it) if it.min == it.max => time(it.max),
            Some(it) => format!("p50 {}, max {}", time(it.p50), time(it.max)),
            None => format!("busy {}", time(node.busy)),
        };
        table.row([
            node.id.into(),
            result(&node),
            or_absent(node.figures, |it| count(it.attempts)).into(),
            latency.into(),
            Tone::Bad.cell(lost),
        ]);
    }
    let table = table.out_of(nodes.len(), "step");
    let rule = any_unanswered.then(|| TIMEOUT_RULE.to_owned());
    Table { footer: table.footer.or(rule), ..table }
}

/// Each lost frame, with the first of `nodes` that was at work when it was sent.
pub(crate) fn frames(underlay: &Underlay, nodes: &[NodeRun], limit: usize) -> Table {
    let shown = &underlay.losses[..limit.min(underlay.losses.len())];
    let mut during = vec![""; shown.len()];
    for node in nodes.iter().rev() {
        for places in underlay.bars(node).map(|bar| underlay.places_in(&bar)) {
            during.iter_mut().take(places.end).skip(places.start).for_each(|id| *id = node.id);
        }
    }
    let headings = ["sent at", "what", "direction", "frame", "size", "ports", "lost", "during"];
    let mut table = Table::new(headings).numeric([0, 3, 4]);
    for (&Loss { at, frame, way: via }, step) in shown.iter().zip(during) {
        let ports = or_absent(frame.ends, |[from, to]| format!("{} → {}", from.port(), to.port()));
        table.row([
            &time(at),
            frame.kind.name(),
            &way(via),
            &frame.number.to_string(),
            &bytes(frame.bytes.into()),
            &ports,
            frame.cause.explanation(),
            step,
        ]);
    }
    table.out_of(underlay.losses.len(), "frame")
}

/// What the record had no room for, as sentences.
pub(crate) fn omissions(underlay: &Underlay) -> Vec<String> {
    let network = underlay.network;
    let unlisted = network.directions.iter().filter(|it| it.lost_omitted > 0).map(|it| {
        let (listed, rest) = (count(it.lost.len() as u64), count(it.lost_omitted));
        format!(
            "Of the frames lost from {} to {}, the first {listed} are named and {rest} are not.",
            it.from, it.to
        )
    });
    let others =
        [(network.directions_omitted, "more direction"), (network.events_omitted, "later event")];
    let others = others.into_iter().filter(|(number, _)| *number > 0);
    let others =
        others.map(|(number, noun)| format!("The time axis lacks {}.", counted(number, noun)));
    unlisted.chain(others).collect()
}
