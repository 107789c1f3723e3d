//! How large a sweep is and how long it will take, told before it starts.

use std::sync::atomic::Ordering;
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use wiretrial_base::Time;
use wiretrial_record::Backend;
use wiretrial_stats::Metrics;

use super::Sweep;
use crate::batch::SetJob;
use crate::trial::has_outsiders;
use crate::{Control, Error};

/// So many points, spread from the first to the last, stand for all.
const PROBES: usize = 5;
/// A run that is quicker than this is timed again, since the first finds all caches cold.
const WARM: Duration = Duration::from_millis(5);
/// The most that timing may hold a sweep up.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Forecast {
    pub points: u64,
    pub runs: u64,
    pub time_ns: Time,
    pub time_is: Guess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guess {
    About,
    /// Runs may end early, or go side by side.
    UpTo,
    /// Not one run was over in the time that was allowed for timing it.
    AtLeast,
}

impl Sweep {
    /// Only simulated runs are tried out, since they touch nothing.
    pub fn forecast(&self) -> Forecast {
        let (control, (done, wait)) = (Control::default(), mpsc::channel::<()>());
        let (each, time_is) = thread::scope(|scope| {
            let stop = control.stop_flag();
            let timer = thread::Builder::new().spawn_scoped(scope, move || {
                wait.recv_timeout(PATIENCE).ok();
                stop.store(true, Ordering::Relaxed);
            });
            let each = self.time_of_a_run(&control);
            drop((done, timer));
            each
        });
        let time_is = match time_is {
            Guess::About if self.varied.options().until_decided => Guess::UpTo,
            guess => guess,
        };
        let (points, runs) = (self.points.len() as u64, self.runs());
        Forecast { points, runs, time_ns: Time((each * runs as f64 * 1e9) as u64), time_is }
    }

    /// In seconds, allowing for the runs that go beside it.
    fn time_of_a_run(&self, control: &Control) -> (f64, Guess) {
        let last = self.points.len() - 1;
        let steps = last.min(PROBES - 1);
        let probes = (0..=steps).take_while(|&step| step == 0 || !control.is_stopped());
        // What fails here fails again in its turn, and is told then.
        let probes = probes.filter_map(|step| self.probe(last * step / steps.max(1), control).ok());
        let mut probes = Vec::from_iter(probes);
        if probes.len() > 1 {
            probes.retain(|(_, guess)| *guess != Guess::AtLeast);
        }
        let mean = probes.iter().map(|it| it.0).sum::<f64>() / probes.len().max(1) as f64;
        (mean, probes.first().map_or(Guess::AtLeast, |it| it.1))
    }

    fn probe(&self, nth: usize, control: &Control) -> Result<(f64, Guess), Error> {
        let room = OnceLock::new();
        let point = self.point(nth as u32, &room)?;
        if point.backend() != Backend::Sim {
            let jobs = self.varied.options().jobs;
            let (time, guess) = match &point.job {
                SetJob::Scenario(job) if jobs.is_some() && !has_outsiders(job.plan()) => {
                    (job.plan().duration, Guess::About)
                }
                SetJob::Scenario(job) => (job.plan().duration, Guess::UpTo),
                SetJob::Experiment(set) => (set.job().time_limit(), Guess::UpTo),
            };
            return Ok((time.as_secs_f64() / jobs.map_or(1, usize::from) as f64, guess));
        }
        let (sampler, mut metrics) = (point.sampler(), Metrics::new());
        let mut time = |index| {
            let start = Instant::now();
            let guess = sampler.sample(index, &mut metrics, control)?.map(|_| Guess::About);
            Ok::<_, Error>((start.elapsed(), guess.unwrap_or(Guess::AtLeast)))
        };
        let (took, guess) = match time(0)? {
            (took, Guess::About) if took < WARM => time(1)?,
            first => first,
        };
        let at_once = sampler.jobs().min(crate::record::cpus());
        Ok((took.as_secs_f64() / at_once as f64, guess))
    }
}
