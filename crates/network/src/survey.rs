//! What each direction can be like at some time in a run, whatever the seed.

use wiretrial_base::{BitRate, Time};

use crate::{Action, ModelKind, Setting, Side, Step, Topology, TraceData};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extremes {
    /// [`BitRate`]`(u64::MAX)` if it is ever without a rate.
    pub fastest: BitRate,
    pub longest_delay: Time,
    /// It has jitter that lets frames overtake.
    pub jitter_reorders: bool,
    pub goes_down: bool,
}

impl Extremes {
    /// By direction.
    pub fn of(topology: &Topology, timeline: &[Step]) -> Vec<Self> {
        let mut all = vec![Self::default(); 2 * topology.links().len()];
        for (id, extremes) in topology.direction_ids().zip(&mut all) {
            extremes.add_link(topology.link(id.link()), id.side());
        }
        for (step, id) in
            timeline.iter().flat_map(|step| step.directions().map(move |id| (step, id)))
        {
            match &step.action {
                // Buffers are sized before a live step is known, and must be the same in a replay.
                Action::Set(_, settings) if step.source.is_live() => {
                    let jitters = settings.iter().filter(|it| matches!(it, Setting::Jitter(_)));
                    jitters.for_each(|it| all[id.index()].add(it));
                }
                Action::Set(_, settings) => settings.iter().for_each(|it| all[id.index()].add(it)),
                action => all[id.index()].goes_down |= *action == Action::Down,
            }
        }
        all
    }

    fn add_link(&mut self, link: &crate::Link, side: Side) {
        link.impairments[side.index()].settings().iter().for_each(|setting| self.add(setting));
        let Some(model) = &link.model else { return };
        match &model.kind {
            ModelKind::Periodic { states, .. } | ModelKind::Markov { states, .. } => {
                for state in states {
                    state.impairments[side.index()].settings().iter().for_each(|it| self.add(it));
                    self.goes_down |= state.fault.down;
                }
            }
            ModelKind::Trace { traces, repeat } => {
                let (rate, delay) = match traces[side.index()].as_ref().map(|trace| &trace.data) {
                    None => return,
                    Some(TraceData::Opportunities(opportunities)) => {
                        (Some(opportunities.mean_rate()), None)
                    }
                    Some(TraceData::Rows { rows, .. }) => (
                        rows.iter().filter_map(|row| row.rate).max(),
                        rows.iter().filter_map(|row| row.delay).max(),
                    ),
                };
                let replaces_written = *repeat && model.begin == Time::ZERO;
                self.fastest = rate.map_or(self.fastest, |rate| {
                    if replaces_written { rate } else { rate.max(self.fastest) }
                });
                self.longest_delay = self.longest_delay.max(delay.unwrap_or_default());
            }
        }
    }

    fn add(&mut self, setting: &Setting) {
        match setting {
            Setting::Rate(rate) => {
                self.fastest = self.fastest.max(rate.unwrap_or(BitRate(u64::MAX)))
            }
            Setting::Delay(delay) => self.longest_delay = self.longest_delay.max(*delay),
            Setting::Jitter(Some(jitter)) => self.jitter_reorders |= !jitter.keep_order,
            _ => {}
        }
    }
}
