//! Judges whether the lab kept up. It never passes its own slowness off as the network's.

use wiretrial_base::{BitRate, Time};
use wiretrial_kernel::{Pumped, Saturation, Site, Wires};
use wiretrial_network::Topology;
use wiretrial_record::{LabHealth, Lateness};
use wiretrial_stats::Quantile;

use crate::Error;

/// Ends the lab, and gives its health and notes on it.
pub(crate) fn close_and_assess(
    site: Site,
    wires: Wires,
    topology: &Topology,
    pumped: &mut Pumped,
) -> Result<(LabHealth, Vec<String>), Error> {
    let handed_over_badly = site.lab.dropped().map_err(Error::in_lab("read its counters"))?;
    let tcp_buffer_bytes = site.tcp_buffer;
    site.close(wires);

    let (dropped, saturation) = (pumped.dropped + handed_over_badly, pumped.saturation);
    let reach = |it: &Saturation| {
        let (link, side) = (&topology.link(it.direction.link()).name, it.direction.side());
        format!("this machine carried only {} on {link}/{side}", rounded(it.reached))
    };
    let too_slow =
        saturation.and_then(|it| Some(format!("{}, whose rate is {}", reach(&it), it.promised?)));
    let overrun = (dropped > 0).then(|| {
        format!("the lab itself lost {dropped} frames that came faster than it could take them")
    });
    let cause = too_slow
        .into_iter()
        .chain(overrun)
        .reduce(|first, second| format!("{first}, and {second}"));
    let unlimited = saturation.filter(|it| it.promised.is_none());
    let notes = unlimited
        .map(|it| format!("The limit was not the network: {}, which has no rate.", reach(&it)));

    let quantiles = pumped.lateness.quantiles([Quantile::P50, Quantile::P99, Quantile::MAX]);
    let lateness_ns =
        quantiles.map(|values| values.map(Time)).map(|[p50, p99, max]| Lateness { p50, p99, max });
    let health = LabHealth {
        lateness_ns,
        dropped,
        valid: cause.is_none(),
        cause,
        earlier_tries: Vec::new(),
        tcp_buffer_bytes,
    };
    Ok((health, Vec::from_iter(notes)))
}

/// To three digits.
fn rounded(BitRate(rate): BitRate) -> BitRate {
    let unit = 10u64.pow(rate.max(1).ilog10().saturating_sub(2));
    BitRate(rate / unit * unit)
}
