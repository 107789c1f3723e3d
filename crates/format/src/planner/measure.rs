//! What is recorded.

use std::collections::BTreeSet;

use wiretrial_base::Time;
use wiretrial_network::udp::RecoveryRule;

use super::network::Network;
use crate::document::{self, Field};
use crate::findings::Findings;
use crate::plan::Measure;

const MOST_BINS: u64 = 1_000_000;

pub(super) fn plan(
    written: &document::Measure,
    network: &Network,
    duration: &Field<Time>,
    findings: &mut Findings,
) -> Option<Measure> {
    let mut seen = BTreeSet::new();
    let capture = super::all(written.capture.fields().iter().map(|name| {
        let link = network.link(name, findings)?;
        if !seen.insert(link) {
            let message = format!("the link `{}` is captured twice", name.get()?);
            findings.add(name.span(), "name.repeated", message).help("list it once");
        }
        Some(link)
    }));
    let bin = &written.series.get()?.bin;
    let least = Time(duration.get()?.0.div_ceil(MOST_BINS));
    if bin.copied()? < least {
        let message = format!("bins of {} would number more than {MOST_BINS}", bin.get()?);
        let help = format!("set `measure.series.bin` to at least {least}");
        findings.add(bin.or(duration).span(), "limit.bins", message).help(help);
    }
    let recovery = written.recovery.get()?;
    let recovery = RecoveryRule {
        basis: recovery.basis.copied()?,
        baseline_bins: recovery.baseline_bins.copied()? as u32,
        window_bins: recovery.window_bins.copied()? as u32,
        fraction: recovery.fraction.copied()?,
    };
    Some(Measure {
        bin: bin.copied()?,
        recovery,
        capture: capture?,
        packets: written.packets.copied()?,
    })
}
