//! Builds the lab, runs in it, and gathers what all the threads found.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use wiretrial_base::Time;
use wiretrial_kernel::{Pump, Pumped, Remote, Site};
use wiretrial_network::{Observer, Setup};
use wiretrial_record::Event;

use super::conductor::{Conducted, Conductor};
use super::lodgers::Lodgers;
use super::{Venue, health};
use crate::backend::{Live, Ran, Spanned, no_lab};
use crate::hosted::Lodging;
use crate::tcp::tcp_records;
use crate::threads::join;
use crate::trial::Bench;
use crate::{Control, Error, progress};

/// `folder` takes the programs' files. `should_stop` is asked now and then, with the time.
pub(crate) fn run(
    bench: &Bench,
    setup: Setup,
    (venue, folder): (Venue, Option<&Path>),
    observer: &mut dyn Observer,
    control: &Control,
    should_stop: &mut dyn FnMut(Time) -> bool,
) -> Result<Ran, Error> {
    let (plan, seed) = (bench.plan, setup.seed);
    let (site, mut wires) =
        Site::build(plan, venue.guest, venue.roominess).map_err(|it| no_lab(plan, it))?;
    (venue.events)(progress::provisioned(plan));
    let remote = Remote::new().map_err(Error::in_lab("start its pump"))?;
    let given_up = AtomicBool::new(false);
    let is_stopped = || control.is_stopped() || given_up.load(Ordering::Relaxed);
    let conductor = Conductor {
        plan,
        seed,
        settle: bench.settle,
        secrets: &bench.secrets,
        lodging: Lodging::new(bench, seed, folder),
        lodgers: Lodgers::default(),
        venue,
        folder,
        helm: bench.helm.as_ref(),
        site: &site,
        remote: &remote,
        is_stopped: &is_stopped,
    };

    let pump = Pump::new(&mut wires, &site, &remote, setup, venue.alone);
    let (mut pumped, conducted) = std::thread::scope(|scope| {
        let conducting = std::thread::Builder::new()
            .spawn_scoped(scope, || conductor.conduct())
            .map_err(Error::in_lab("start a thread"))?;
        let pumped =
            pump.run(observer, &mut |now| given_up.store(should_stop(now), Ordering::Relaxed));
        given_up.store(true, Ordering::Relaxed);
        let conducted = join(conducting);
        Ok::<_, Error>((pumped.map_err(Error::in_lab("pump its frames"))?, conducted?))
    })?;
    (venue.events)(Event::TearingDown);
    let (lab, notes) = health::close_and_assess(site, wires, &plan.topology, &mut pumped)?;
    let Pumped { findings, carried_early, .. } = pumped;
    let (Conducted { timing, tcp, programs, doors }, hosted) = conducted;
    let tcp = tcp_records(plan, tcp, &findings.disturbances);
    let mut live = Live { doors, lab: Some(lab), carried_early, ..Live::default() };
    let (mut failures, mut counted_failures) = (Vec::new(), Vec::new());
    for program in programs {
        if let Some(failure) = program.failure {
            if failure.is_counted { &mut counted_failures } else { &mut failures }
                .push(failure.diagnostic);
        }
        live.programs.push(Spanned { whole: program.record, spans: program.spans });
    }
    Ok(Ran { findings, timing, failures, counted_failures, notes, tcp, hosted, live })
}
