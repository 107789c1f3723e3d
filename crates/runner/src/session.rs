//! A lab for people with no file yet: it runs until a command ends or it is stopped, and keeps
//! no folder.

use std::path::Path;

use wiretrial_base::Time;
use wiretrial_format::Scenario;
use wiretrial_format::plan::{Program, Until};
use wiretrial_network::NodeId;
use wiretrial_record::{Backend, RunRecord};
use wiretrial_stats::Metrics;

use crate::live::{Opened, Venue};
use crate::trial::{Bench, ChosenSeed};
use crate::{Control, Error, record};

pub struct Session<'a> {
    pub scenario: &'a Scenario,
    pub seed: ChosenSeed,
    /// Runs on the first node with our own standard streams, and its end ends the session. There
    /// every forward also answers at `localhost`. It is the record's last program.
    pub command: Option<Vec<String>>,
    pub opened: Opened<'a>,
}

impl Session<'_> {
    pub fn run(&self, control: &Control) -> Result<RunRecord, Error> {
        let mut plan = self.scenario.plan().clone();
        let guest = self.command.as_ref().map(|_| NodeId(0));
        if let Some((run, node)) = self.command.clone().zip(guest) {
            plan.until = Some(Until::Program(plan.programs.len()));
            plan.programs.push(Program {
                id: "command".to_owned(),
                location: None,
                node,
                run,
                env: Vec::new(),
                ready: None,
                start: None,
                stop: None,
                may_fail: true,
                shutdown_signal: "TERM",
                shutdown_within: Time::from_secs(5),
            });
        }
        let seed = self.seed;
        let mut bench = Bench::new(self.scenario, &plan, Backend::Kernel, None);
        bench.obey(control)?;
        let venue = Venue {
            directory: Path::new("."),
            guest,
            opened: self.opened,
            events: &|_| {},
            alone: true,
            roominess: 1,
        };
        let mut metrics = Metrics::new();
        let mut trial =
            bench.run_once(seed.value, venue, None, &mut metrics, control, &mut |_| false)?;
        Ok(record::of_run(&bench, &plan, seed, &mut trial, &metrics, Vec::new()))
    }
}
