//! The pump's side of live changes: it alone touches the model, and never waits for who asked.

use std::sync::mpsc::{Receiver, Sender};

use wiretrial_base::Time;
use wiretrial_network::AppliedStep;

use super::remote::{Errand, Remote};
use super::stage::Stage;

pub(super) struct Errands {
    inbox: Option<Receiver<Errand>>,
    /// When the steps that were added are due, on the phase's clock, and who waits for them.
    awaited: Option<(Time, Sender<Vec<AppliedStep>>)>,
}

impl Errands {
    pub(super) fn new(remote: &Remote) -> Self {
        Self { inbox: remote.take_inbox(), awaited: None }
    }

    pub(super) fn is_step_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    pub(super) fn serve(&mut self, phase: &mut Stage, is_phase_over: bool) {
        if let Some((at, answer)) = self.awaited.take_if(|(at, _)| *at <= phase.now) {
            answer.send(phase.world.live_steps(at)).ok();
        }
        match self.inbox.as_ref().and_then(|inbox| inbox.try_recv().ok()) {
            Some(Errand::Apply(steps, answer)) if !is_phase_over => {
                match steps.first().map(|step| step.at).filter(|&at| at > phase.now) {
                    Some(at) => {
                        phase.world.add_steps(steps);
                        self.awaited = Some((at, answer));
                    }
                    None => drop(answer.send(Vec::new())),
                }
            }
            Some(Errand::Count(answer)) => drop(answer.send(phase.world.counters(phase.now))),
            Some(Errand::Apply(..)) | None => {}
        }
    }
}
