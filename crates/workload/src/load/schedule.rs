//! When each request is due.

use wiretrial_base::Time;
use wiretrial_expr::Draws;
use wiretrial_format::experiment::plan::Shape;

/// A span in which the rate changes evenly.
#[derive(Clone, Copy)]
struct Segment {
    start: Time,
    length: Time,
    from: f64,
    to: f64,
    /// The area under the rate before `start`.
    before: f64,
}

impl Segment {
    fn slope(&self) -> f64 {
        (self.to - self.from) / self.length.as_secs_f64()
    }

    fn area_until(&self, time: Time) -> f64 {
        let seconds = (time - self.start).min(self.length).as_secs_f64();
        self.before + (self.from + self.slope() * seconds / 2.0) * seconds
    }

    /// The time at which the area is `area`, and the rate then.
    fn reach(&self, area: f64) -> (Time, f64) {
        let rest = (area - self.before).max(0.0);
        let rate = (self.from * self.from + 2.0 * self.slope() * rest).max(0.0).sqrt();
        // This form of the quadratic's root holds for a flat rate too, and cancels no digits.
        let seconds = if rest > 0.0 { 2.0 * rest / (self.from + rate) } else { 0.0 };
        (self.start + Time((seconds * 1e9).round() as u64).min(self.length), rate)
    }
}

/// The rate over time.
#[derive(Clone)]
pub(super) struct Curve {
    /// Without those in which the rate is zero.
    segments: Vec<Segment>,
    is_random: bool,
    pub duration: Time,
}

impl Curve {
    pub(super) fn of(shape: Shape) -> Self {
        let (mut segments, mut start, mut before) = (Vec::new(), Time::ZERO, 0.0);
        for (length, from, to) in shape.pieces() {
            if length > Time::ZERO && from + to > 0.0 {
                let segment = Segment { start, length, from, to, before };
                before = segment.area_until(Time::NEVER);
                segments.push(segment);
            }
            start += length;
        }
        Self { segments, is_random: matches!(shape, Shape::Poisson { .. }), duration: start }
    }

    /// In requests a second.
    pub(super) fn peak(&self) -> f64 {
        self.segments.iter().map(|it| it.from.max(it.to)).fold(0.0, f64::max)
    }

    /// How many requests are due before `time`; with random gaps, how many are to be expected.
    pub(super) fn planned_before(&self, time: Time) -> u64 {
        let last = self.segments.iter().rfind(|it| it.start < time);
        let area = last.map_or(0.0, |it| it.area_until(time));
        if self.is_random { area.round() as u64 } else { requests_within(area) }
    }
}

/// How many requests a load of this shape sends; with random gaps, how many are to be expected.
pub fn planned_requests(shape: Shape) -> u64 {
    Curve::of(shape).planned_before(Time::NEVER)
}

/// The whole numbers below `area`. Rounding errors must not make 0.1 × 30 more than 3.
fn requests_within(area: f64) -> u64 {
    (area * (1.0 - 1e-13)).ceil() as u64
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ticket {
    /// From 0.
    pub number: u64,
    /// From the load's start.
    pub due: Time,
    /// Of the whole load at that time.
    pub rate: f64,
}

/// Every `stride`-th request of a load, in order.
pub(super) struct Schedule {
    segments: std::vec::IntoIter<Segment>,
    /// The segment in use, and the number of the first request after it.
    current: Option<(Segment, u64)>,
    next: u64,
    stride: u64,
    gaps: Option<Gaps>,
}

/// Exponential gaps. They add up, so those of the requests in between are drawn too.
struct Gaps {
    draws: Draws,
    drawn: u64,
    time: Time,
    /// What rounding to nanoseconds has left over.
    carry: f64,
}

impl Schedule {
    pub(super) fn new(curve: &Curve, draws: Draws, first: u64, stride: u64) -> Self {
        let gaps =
            curve.is_random.then_some(Gaps { draws, drawn: 0, time: Time::ZERO, carry: 0.0 });
        let segments = curve.segments.clone().into_iter();
        Self { segments, current: None, next: first, stride, gaps }
    }
}

impl Iterator for Schedule {
    type Item = Ticket;

    fn next(&mut self) -> Option<Ticket> {
        let number = self.next;
        self.next += self.stride;
        if let Some(gaps) = &mut self.gaps {
            let &Segment { from: rate, length, .. } = self.segments.as_slice().first()?;
            while gaps.drawn <= number {
                let gap = gaps.carry - libm::log(1.0 - gaps.draws.unit()) / rate * 1e9;
                gaps.time += Time(gap as u64);
                (gaps.carry, gaps.drawn) = (gap.fract(), gaps.drawn + 1);
            }
            return (gaps.time < length).then_some(Ticket { number, due: gaps.time, rate });
        }
        loop {
            if let Some((segment, _)) = self.current.filter(|&(_, end)| number < end) {
                let (due, rate) = segment.reach(number as f64);
                return Some(Ticket { number, due, rate });
            }
            let segment = self.segments.next()?;
            self.current = Some((segment, requests_within(segment.area_until(Time::NEVER))));
        }
    }
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Seed;
    use wiretrial_expr::Purpose;

    use super::*;

    fn tickets(shape: Shape, first: u64, stride: u64) -> Vec<Ticket> {
        let draws = Draws::new(Seed(7), Purpose::Poisson, "load", 0);
        Schedule::new(&Curve::of(shape), draws, first, stride).collect()
    }

    #[test]
    fn rounding_errors_plan_no_extra_request() {
        for (rate, seconds, planned) in [(0.1, 30, 3), (1.1, 100, 110), (0.7, 10, 7), (0.1, 1, 1)] {
            let shape = Shape::Constant { rate, duration: Time::from_secs(seconds) };
            assert_eq!(Curve::of(shape).planned_before(Time::NEVER), planned);
            assert_eq!(tickets(shape, 0, 1).len() as u64, planned);
        }
    }

    #[test]
    fn interleaved_schedules_make_up_the_whole() {
        let (duration, every) = (Time::from_secs(3), Time::from_millis(130));
        for shape in [
            Shape::Poisson { rate: 300.0, duration },
            Shape::Ramp { from: 500.0, to: 0.0, duration },
            Shape::Steps { from: 0.0, step: 3.3, every, steps: 40 },
        ] {
            let mut parts = Vec::from_iter((0..3).flat_map(|first| tickets(shape, first, 3)));
            parts.sort_by_key(|ticket| ticket.number);
            assert!(parts.len() > 300 && parts.is_sorted_by_key(|ticket| ticket.due));
            assert_eq!(parts, tickets(shape, 0, 1));
        }
    }
}
