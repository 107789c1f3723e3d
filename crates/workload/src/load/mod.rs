//! An HTTP request, sent at a set rate whatever the server does.
//!
//! - `schedule` says when each request is due, and `requests` what it holds.
//! - A `lane` sends one thread's share, and `pace` tells its own lateness from the server's.
//! - `tally` counts what all lanes saw, and `verdict` judges that.

pub mod codes;
mod lane;
mod pace;
mod requests;
mod schedule;
mod tally;
mod verdict;

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures_util::future::{join, join_all, select};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::LoadPlan;
use wiretrial_format::experiment::plan::Shape;
use wiretrial_host::{Host, Signal};
use wiretrial_protocol::{Inspector, http, transport};
use wiretrial_record::catalogue::LoadCounts;
use wiretrial_record::experiment::{LoadRecord, Message, message};
use wiretrial_stats::Histogram;

pub(crate) use self::requests::Variables;
use self::schedule::Curve;
pub use self::schedule::planned_requests;
use self::tally::Tally;

type Result<T> = std::result::Result<T, Diagnostic>;

const MOST_IN_FLIGHT: u32 = 50_000;
/// How long a request may wait for room, and how late this machine may send it.
const GRACE: Time = Time::from_millis(50);
/// Requests a second that one core of a modest machine sends with time to spare.
const LANE_RATE: f64 = 50_000.0;

/// All that a load is made from.
pub(crate) struct Order {
    pub plan: LoadPlan,
    /// Of its node.
    pub id: String,
    pub seed: Seed,
    pub job_id: u64,
    /// The `counter` of its first request.
    pub first_counter: u64,
    pub variables: Variables,
    pub secrets: Arc<Secrets>,
    pub inspector: Option<Inspector>,
    pub memory: http::Memory,
}

/// What the lanes have in common.
struct Shared {
    order: Order,
    curve: Curve,
    lanes: usize,
    start: Time,
    tally: Mutex<Tally>,
    stop: Signal,
    /// The first problem that is no verdict on the server.
    fault: OnceLock<Diagnostic>,
}

impl Shared {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn break_off(&self, problem: Diagnostic) {
        self.fault.get_or_init(|| problem);
        self.stop.raise();
    }
}

/// A load whose clock is running.
pub(crate) struct Load {
    host: Host,
    shared: Arc<Shared>,
}

pub(crate) struct Measured {
    pub record: LoadRecord,
    pub counts: LoadCounts,
    pub latency: Histogram,
    /// How many values of `counter` it has used.
    pub numbers_used: u64,
    /// Whether it ran to its end on a machine that was up to it.
    pub is_valid: bool,
    /// A load that was interrupted is not failed for its figures.
    pub verdict: Result<Message>,
}

impl Load {
    pub(crate) fn new(host: &Host, order: Order) -> Self {
        let curve = Curve::of(order.plan.shape);
        let slots = order.plan.concurrency.unwrap_or(MOST_IN_FLIGHT) as usize;
        let wanted = ((curve.peak() / LANE_RATE).ceil() as usize).min(slots);
        let lanes = if wanted > 1 { wanted.min(host.cores()) } else { 1 };
        let tally = Tally::new(&curve, order.plan.request.timeout).into();
        let (start, stop, fault) = (host.now(), Signal::default(), OnceLock::new());
        let shared = Shared { order, curve, lanes, start, tally, stop, fault };
        Self { host: host.clone(), shared: shared.into() }
    }

    pub(crate) fn used_seed(&self) -> bool {
        let order = &self.shared.order;
        matches!(order.plan.shape, Shape::Poisson { .. }) || requests::use_seed(order, &self.host)
    }

    pub(crate) fn planned(&self) -> u64 {
        self.shared.tally().counts.planned
    }

    /// Sends until the last answer, or until `interruption` is raised. `tell` hears from it each
    /// second. Says whether it ran to its end.
    pub(crate) async fn run(&self, interruption: &Signal, tell: impl Fn(Message)) -> bool {
        let Self { host, shared } = self;
        let others = (1..shared.lanes).map(async |index| {
            let theirs = shared.clone();
            let lane =
                host.on_another_thread(async move |host| lane::run(theirs, host, index).await);
            if let Err(error) = lane.await {
                shared.break_off(
                    transport::codes::transport_exhausted("a thread").with_detail(error),
                );
            }
        });
        let lanes = join(join_all(others), lane::run(shared.clone(), host.clone(), 0));
        let watch = async {
            interruption.unless_raised(self.tell_progress(tell)).await;
            shared.stop.raise();
            std::future::pending::<()>().await;
        };
        select(pin!(lanes), pin!(watch)).await;
        !shared.stop.is_raised()
    }

    async fn tell_progress(&self, tell: impl Fn(Message)) {
        let (mut told_at, mut told) = (Time::ZERO, 0);
        loop {
            let second = Time::from_secs(told_at.as_millis() / 1000 + 1);
            self.host.sleep_until(self.shared.start + second).await;
            let (counts, p95) = {
                let mut tally = self.shared.tally();
                (tally.counts, tally.p95().map(|it| rounded(it.as_millis_f64())))
            };
            let (now, sent) = (self.host.now() - self.shared.start, counts.sent());
            let rps = ((sent - told) as f64 / (now - told_at).as_secs_f64()).round() as u64;
            tell(message::loading(now.as_millis() / 1000, sent, rps, p95, counts.errors().0));
            (told_at, told) = (now, sent);
        }
    }

    /// Stops what is still sending, and judges what there is. `is_whole` is what [`Self::run`] said.
    pub(crate) fn conclude(&self, is_whole: bool) -> Measured {
        let Shared { order: Order { plan, .. }, curve, start, stop, fault, .. } = &*self.shared;
        stop.raise();
        let tally = &mut *self.shared.tally();
        tally.counts.duration = match tally.last_dispatch {
            last if last > curve.duration + GRACE => last,
            _ if is_whole => curve.duration,
            _ => curve.duration.min(self.host.now() - *start),
        };
        let mut record = tally.record();
        record.thresholds = plan.thresholds.iter().map(|it| verdict::judge(it, &record)).collect();
        let fault = fault.get().cloned().or_else(|| verdict::fell_behind(plan, tally));
        let is_valid = is_whole && fault.is_none();
        let failure = if is_valid { verdict::failure(plan, &record, tally) } else { fault };
        let [rps, p95, errors] =
            [record.rps, record.p95_ms, record.error_rate].map(|it| it.map(rounded));
        Measured {
            verdict: failure
                .map_or_else(|| Ok(message::loaded(record.sent, rps, p95, errors)), Err),
            counts: tally.counts,
            latency: tally.latency.clone(),
            numbers_used: tally.numbers_used,
            is_valid,
            record,
        }
    }
}

/// As a figure is shown: to a thousandth.
fn rounded(figure: f64) -> f64 {
    (figure * 1000.0).round() / 1000.0
}
