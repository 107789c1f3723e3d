//! Turns a program of the plan into a process, with its environment and its streams.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Instant;
use std::{fs, path, thread};

use wiretrial_base::Diagnostic;
use wiretrial_format::Plan;
use wiretrial_format::plan::Program;

use super::capture::{Capture, Output};
use super::{Surroundings, problem};
use crate::{Lab, Process, Spawn};

pub(super) struct Launcher<'a> {
    pub(super) lab: &'a Lab,
    pub(super) plan: &'a Plan,
    pub(super) surroundings: Surroundings<'a>,
    /// Wakes the supervising thread. It holds one wakeup, which stands for any number.
    pub(super) waker: SyncSender<()>,
}

pub(super) struct Launched {
    pub(super) process: Arc<Process>,
    /// Absent in the foreground.
    pub(super) capture: Option<Capture>,
    pub(super) at: Instant,
}

impl Launcher<'_> {
    /// Starts the program at `position` in the plan. `origin` is the phase's, if that has begun.
    pub(super) fn launch(
        &self,
        position: usize,
        lab_node: usize,
        origin: Option<Instant>,
    ) -> Result<Launched, Diagnostic> {
        let Surroundings { directory, run_folder, secrets, foreground, .. } = self.surroundings;
        let program = &self.plan.programs[position];
        let lacking = |error| problem::cannot_supervise(program, &error);

        let (capture, stdio) = if foreground {
            (None, our_streams().map_err(lacking)?)
        } else {
            let output = Output::new(self.plan, position, run_folder, secrets, origin)?;
            let (capture, [stdout, stderr]) =
                Capture::start(output, self.waker.clone()).map_err(lacking)?;
            let stdin = fs::File::open("/dev/null").map_err(lacking)?;
            (Some(capture), [stdin.into(), stdout, stderr])
        };
        // The folder of a bare file name is empty, which `absolute` refuses.
        let directory = path::absolute(directory.join(".")).map_err(lacking)?;
        let spawn = Spawn {
            node: lab_node,
            run: program.run.iter().map(OsString::from).collect(),
            env: self.environment(program).map_err(lacking)?,
            directory: directory.clone(),
            stdio,
            foreground,
        };
        // Taken first, so that `elapsed` is never less than the program ran.
        let at = Instant::now();
        let process = self.lab.spawn(spawn);
        let process =
            Arc::new(process.map_err(|error| problem::cannot_start(program, &directory, &error))?);

        let (watched, waker) = (Arc::clone(&process), self.waker.clone());
        let watch = move || {
            watched.wait(None);
            waker.try_send(()).ok();
        };
        thread::Builder::new().name("program-end".to_owned()).spawn(watch).map_err(lacking)?;
        Ok(Launched { process, capture, at })
    }

    /// What a program gets on top of our own environment.
    fn environment(&self, program: &Program) -> io::Result<Vec<(OsString, OsString)>> {
        let topology = &self.plan.topology;
        let family = topology.ip().default_family();
        let mut variables =
            Vec::from_iter(program.env.iter().map(|(name, value)| (name.into(), value.into())));
        let mut set = |name: &str, value: OsString| {
            variables.push((format!("WIRETRIAL_{name}").into(), value))
        };
        set("WORKLOAD", program.id.clone().into());
        set("NODE", topology.node(program.node).name.clone().into());
        set("SEED", self.surroundings.seed.0.to_string().into());
        if let Some(folder) = self.surroundings.run_folder {
            set("RUN_DIR", path::absolute(folder)?.into());
        }
        for node in topology.node_ids() {
            let name = topology.node(node).name.to_uppercase().replace('-', "_");
            set(&format!("ADDR_{name}"), node.address(family).to_string().into());
        }
        Ok(variables)
    }
}

fn our_streams() -> io::Result<[OwnedFd; 3]> {
    Ok([
        io::stdin().as_fd().try_clone_to_owned()?,
        io::stdout().as_fd().try_clone_to_owned()?,
        io::stderr().as_fd().try_clone_to_owned()?,
    ])
}
