//! The link in real time. The experiment keeps the caller's thread, and another pumps the frames.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use wiretrial_base::{Diagnostic, Seed};
use wiretrial_format::Plan;
use wiretrial_host::{Host, Tunnel};
use wiretrial_kernel::{Pump, Remote, Site};
use wiretrial_network::{Findings, Setup};
use wiretrial_record::LabHealth;

use super::{Link, Performance, Performed, perform, span};
use crate::evidence::Witness;
use crate::live::{health, hosts_of};
use crate::threads::{Finally, join};
use crate::{Error, on_this_machine};

pub(super) fn run(
    link: &Link,
    setup: Setup,
    witness: &mut Witness,
    performance: Performance,
) -> Result<(Option<Performed>, Findings, LabHealth), Error> {
    let (plan, seed) = (link.choice.scenario.plan(), setup.seed);
    let (site, mut wires) = Site::build(plan, None, 1).map_err(|it| link.no_lab(it))?;
    let remote = Arc::new(Remote::new().map_err(Error::in_lab("start its pump"))?);
    let stop = performance.attendant.stop.clone();
    let (mut pumped, performed) = thread::scope(|scope| {
        let pump = || {
            // Without a pump, every step would wait in vain.
            let _stop = Finally(|| stop.raise());
            Pump::new(&mut wires, &site, &remote, setup, true).run(witness, &mut |_| {})
        };
        let pumping = thread::Builder::new()
            .spawn_scoped(scope, pump)
            .map_err(Error::in_lab("start a thread"))?;
        let performed = {
            let _finish = Finally(|| remote.finish());
            on_this_machine(async |machine| {
                conduct(machine, (plan, seed), &site, &remote, performance).await
            })
        };
        Ok::<_, Error>((join(pumping).map_err(Error::in_lab("pump its frames"))?, performed??))
    })?;
    let (lab, _) = health::close_and_assess(site, wires, &plan.topology, &mut pumped)?;
    Ok((performed, pumped.findings, lab))
}

async fn conduct(
    machine: Host,
    (plan, seed): (&Plan, Seed),
    site: &Site,
    remote: &Arc<Remote>,
    performance: Performance,
) -> Result<Option<Performed>, Error> {
    let node = hosts_of(site, &machine, &[]);
    // It is asked only when the steps are over, and the pump tells only after its phase.
    let asked = remote.clone();
    let is_empty = move || {
        let is_empty = asked.is_empty();
        asked.look_again();
        asked.end_phase(Instant::now());
        is_empty
    };
    let tunnel = Tunnel::new(span(plan, node, is_empty), Some(machine.clone()));
    machine.set_zero(remote.begin());
    let _attendant = machine.spawn(performance.attendant.clone().attend(machine.clone()));
    let follow_link = async {
        for (at, step) in site.route_steps(plan, seed) {
            machine.sleep_until(at).await;
            site.follow(&plan.topology, &step)?;
        }
        std::future::pending::<Result<(), Diagnostic>>().await
    };
    tokio::select! {
        biased;
        Err(problem) = follow_link => Err(Error::Machine(problem)),
        performed = perform(tunnel, performance) => performed,
    }
}
