//! Generated UDP and TCP workloads.

use std::ops::Range;
use std::sync::Arc;

use wiretrial_base::{Location, Size, Time};
use wiretrial_network::udp::{FlowSpec, Pattern};
use wiretrial_network::{Family, IpMode, NodeId};

use super::contents::{Contents, Packets};
use super::network::Network;
use super::paths::{Datagrams, Paths};
use crate::document::{Field, Spread, Target, Workload, WorkloadKind};
use crate::findings::Findings;
use crate::plan::{TcpPattern, TcpWorkload};
use crate::source::Span;

/// Below this, a burst is one instant to a real sender.
const LEAST_GAP: Time = Time::from_micros(10);

/// What all generated workloads have. A part is `None` if it is wrong.
pub(super) struct Common {
    ends: Option<[NodeId; 2]>,
    time: Option<Range<Time>>,
    family: Option<Family>,
}

impl Common {
    pub(super) fn new(
        workload: &Workload,
        network: &Network,
        duration: Option<Time>,
        findings: &mut Findings,
    ) -> Self {
        let Workload { from, to, start, stop, .. } = workload;
        let ends = network.node(from, findings).zip(receiver(to, network, findings));
        let ends = ends.map(<[_; 2]>::from);
        let time = super::time_span(["start", "stop"], start, stop, duration, findings);
        Self { ends, time, family: family(workload, network.ip, findings) }
    }
}

fn receiver(to: &Field<Target>, network: &Network, findings: &mut Findings) -> Option<NodeId> {
    let Target::Node(name) = to.get()? else {
        findings
            .add(to.span(), "workload.target", "generated traffic goes to a node, not to a port")
            .help("write only the node's name");
        return None;
    };
    Some(NodeId(network.nodes.resolve_text(name, to.span(), findings)? as u16))
}

fn family(workload: &Workload, ip: Option<IpMode>, findings: &mut Findings) -> Option<Family> {
    let family = workload.ip.optional()?.copied().unwrap_or(ip?.default_family());
    if !ip?.has(family) {
        findings
            .add(workload.ip.span(), "workload.family", "the network does not have this IP version")
            .help("write `ip: dual` under `topology`");
        return None;
    }
    Some(family)
}

pub(super) fn tcp(
    workload: &Workload,
    common: Common,
    location: Option<Location>,
    paths: &mut Paths,
    findings: &mut Findings,
) -> Option<TcpWorkload> {
    let [from, to] = common.ends?;
    paths.check(workload, [from, to], true, findings)?;
    let pattern = match workload.kind.get()? {
        WorkloadKind::TcpBulk => TcpPattern::Bulk { bytes: workload.bytes.copied() },
        _ => TcpPattern::RequestResponse {
            request: workload.request.copied()?,
            response: workload.response.copied()?,
            interval: workload.interval.copied(),
            timeout: workload.timeout.copied()?,
        },
    };
    let Range { start, end: stop } = common.time?;
    Some(TcpWorkload {
        id: workload.id.get()?.to_string(),
        location,
        from,
        to,
        start,
        stop,
        family: common.family?,
        connections: workload.connections.copied()? as u32,
        congestion: workload.cc.get()?.to_string(),
        pattern,
    })
}

pub(super) fn udp(
    workload: &Workload,
    common: Common,
    paths: &mut Paths,
    contents: &mut Contents,
    findings: &mut Findings,
) -> Option<FlowSpec> {
    let echo = workload.echo.copied() == Some(true);
    if workload.udp_checksum.copied() == Some(false) && (echo || common.family == Some(Family::V6))
    {
        let needer = if echo { "`echo`" } else { "IPv6" };
        findings
            .add(
                workload.udp_checksum.span(),
                "key.conflict",
                format!("{needer} needs the UDP checksum"),
            )
            .help("remove `udp-checksum: false`");
    }
    let replayed = workload.trace.get().and_then(|trace| contents.packets(trace, findings));
    let sizes = sizes(workload, replayed.as_ref(), common.family, findings);
    let ends = common.ends.filter(|ends| paths.check(workload, *ends, echo, findings).is_some());
    let dont_fragment = workload.dont_fragment.copied();
    if let (Some(sizes), Some([from, to]), Some(family), Some(dont_fragment)) =
        (&sizes, ends, common.family, dont_fragment)
    {
        let datagrams = Datagrams { sizes, family, dont_fragment, span: size_span(workload) };
        if paths.carry(&datagrams, [from, to], findings) && echo {
            paths.carry(&datagrams, [to, from], findings);
        }
    }

    let pattern = pattern(workload, sizes.map(|sizes| sizes[0]), replayed, findings)?;
    let Range { start, end: stop } = common.time?;
    if pattern.expected_packets(stop - start) > FlowSpec::MAX_PACKETS as f64 {
        let span = workload.rate.span().or(workload.burst_packets.span());
        findings
            .add(span, "limit.packets", "this workload would send more than 2^32 packets")
            .help("send more slowly, in larger packets or for a shorter time");
    }
    let [from, to] = ends?;
    Some(FlowSpec {
        id: workload.id.get()?.to_string(),
        from,
        to,
        start,
        stop,
        family: common.family?,
        pattern,
        checksum: workload.udp_checksum.copied()?,
        dont_fragment: dont_fragment?,
        echo,
    })
}

/// The payload sizes that the workload sends, each once and in rising order.
fn sizes(
    workload: &Workload,
    replayed: Option<&Packets>,
    family: Option<Family>,
    findings: &mut Findings,
) -> Option<Arc<[u16]>> {
    let (smallest, largest) = match replayed {
        Some(Packets { sizes, .. }) => {
            (Size((*sizes.first()?).into()), Size((*sizes.last()?).into()))
        }
        None => (workload.packet_size.copied()?, workload.packet_size.copied()?),
    };
    let least = Size(workload.least_packet_size().into());
    let most = if family == Some(Family::V4) { Size(65_507) } else { Size(65_519) };
    let (message, help) = if smallest < least {
        let help =
            "the payload carries a sequence number and a time, and without the checksum a CRC";
        (format!("a packet of {smallest} is smaller than {least}"), help)
    } else if largest > most {
        (format!("a packet of {largest} is larger than {most}"), "no UDP datagram holds more")
    } else {
        return Some(replayed.map_or_else(|| [largest.0 as u16].into(), |it| it.sizes.clone()));
    };
    findings.add(size_span(workload), "packet.size", message).help(help);
    None
}

fn size_span(workload: &Workload) -> Option<Span> {
    workload.packet_size.span().or(workload.trace.span())
}

fn pattern(
    workload: &Workload,
    size: Option<u16>,
    replayed: Option<Packets>,
    findings: &mut Findings,
) -> Option<Pattern> {
    let rate = workload.rate.copied();
    let exponential = workload.distribution.copied() == Some(Spread::Exponential);
    Some(match workload.kind.get()? {
        WorkloadKind::UdpCbr => Pattern::Cbr { rate: rate?, size: size? },
        WorkloadKind::UdpPoisson => Pattern::Poisson { rate: rate?, size: size? },
        WorkloadKind::UdpOnOff => {
            let (on, off) = (workload.on.copied()?, workload.off.copied()?);
            Pattern::OnOff { rate: rate?, size: size?, on, off, exponential }
        }
        WorkloadKind::UdpBursty => {
            let (burst, gap) = (workload.burst_packets.copied()? as u32, workload.gap.copied()?);
            if burst > 1 && gap < LEAST_GAP {
                let message = format!("`gap` must be at least {LEAST_GAP}, not {gap}");
                let help = "only a burst of one packet may have a shorter gap";
                findings.add(workload.gap.span(), "value.range", message).help(help);
            }
            Pattern::Bursty {
                size: size?,
                burst,
                gap,
                pause: workload.pause.copied()?,
                exponential,
            }
        }
        _ => Pattern::Replay(replayed?.all),
    })
}
