//! How large a sweep is and how long it will take, told before it starts.

use std::sync::atomic::Ordering;
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use wiretrial_base::Time;
use wiretrial_format::Plan;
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
    /// Absent where only the runs can tell it.
    #[serde(flatten)]
    pub time: Option<Timespan>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Timespan {
    pub time_ns: Time,
    pub time_is: Guess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guess {
    About,
    /// Each point may stop early.
    UpTo,
    /// Not one run was over in the time that was allowed for timing it.
    AtLeast,
}

impl Sweep {
    /// Only simulated runs are tried out, since they touch nothing.
    pub fn forecast(&self) -> Forecast {
        let (control, (done, wait)) = (Control::default(), mpsc::channel::<()>());
        let each = thread::scope(|scope| {
            let stop = control.stop_flag();
            let timer = thread::Builder::new().spawn_scoped(scope, move || {
                wait.recv_timeout(PATIENCE).ok();
                stop.store(true, Ordering::Relaxed);
            });
            let each = self.time_of_a_run(&control);
            drop((done, timer));
            each
        });
        let (points, runs) = (self.points.len() as u64, self.runs());
        let time = each.map(|(each, guess)| Timespan {
            time_ns: Time((each * runs as f64 * 1e9) as u64),
            time_is: match guess {
                Guess::About if self.varied.options().until_decided => Guess::UpTo,
                guess => guess,
            },
        });
        Forecast { points, runs, time }
    }

    /// In seconds, allowing for the runs that go beside it.
    fn time_of_a_run(&self, control: &Control) -> Option<(f64, Guess)> {
        let last = self.points.len() - 1;
        let steps = last.min(PROBES - 1);
        let probes = (0..=steps).take_while(|&step| step == 0 || !control.is_stopped());
        // What fails here fails again in its turn, and is told then.
        let probes = probes.filter_map(|step| self.probe(last * step / steps.max(1), control).ok());
        let mut probes = Option::<Vec<_>>::from_iter(probes)?;
        if probes.len() > 1 {
            probes.retain(|(_, guess)| *guess != Guess::AtLeast);
        }
        let mean = probes.iter().map(|it| it.0).sum::<f64>() / probes.len().max(1) as f64;
        Some((mean, probes.first()?.1))
    }

    fn probe(&self, nth: usize, control: &Control) -> Result<Option<(f64, Guess)>, Error> {
        let room = OnceLock::new();
        let point = self.point(nth as u32, &room)?;
        if point.backend() != Backend::Sim {
            let SetJob::Scenario(job) = &point.job else { return Ok(None) };
            let (plan, jobs) = (job.plan(), self.varied.options().jobs.map(usize::from));
            // Otherwise it is measured as the sweep goes.
            let at_once = jobs.or(has_outsiders(plan).then_some(1));
            let each = at_once.map(|labs| plan.duration.as_secs_f64() / labs as f64);
            return Ok(each.filter(|_| lasts_its_duration(plan)).zip(Some(Guess::About)));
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
        Ok(Some((took.as_secs_f64() / at_once as f64, guess)))
    }
}

/// For any other, `duration` is only a limit, and often a generous one.
fn lasts_its_duration(plan: &Plan) -> bool {
    plan.until.is_none() && (!plan.flows.is_empty() || has_outsiders(plan))
}
