//! When a flow sends, and how much.

use wiretrial_base::{BitRate, Stream, Time};

use super::{Pattern, ReplayedPacket};

/// Gives each packet of a pattern in turn. Only a replay ends.
pub(super) struct Schedule<'a> {
    state: State<'a>,
    size: u16,
    stream: Stream,
}

enum State<'a> {
    Cbr(Ticks),
    /// `fraction` is the part of a nanosecond that flooring has left over.
    Poisson {
        mean_gap: f64,
        offset: Time,
        fraction: f64,
    },
    OnOff {
        on: Length,
        off: Length,
        ticks: Ticks,
        phase_start: Time,
        phase_length: Time,
    },
    Bursty {
        burst: u32,
        gap: Time,
        pause: Length,
        offset: Time,
        sent: u32,
    },
    Replay(&'a [ReplayedPacket]),
}

/// n × (size / rate), floored, without drift.
struct Ticks {
    offset: Time,
    whole: Time,
    /// These two are in `rate`ths of a nanosecond.
    part: u64,
    carried: u64,
    rate: u64,
}

#[derive(Clone, Copy)]
struct Length {
    time: Time,
    exponential: bool,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(pattern: &'a Pattern, mut stream: Stream) -> Self {
        let state = match *pattern {
            Pattern::Cbr { rate, size } => State::Cbr(Ticks::new(rate, size)),
            Pattern::Poisson { rate, size } => State::Poisson {
                mean_gap: f64::from(size) * 8e9 / rate.0 as f64,
                offset: Time::ZERO,
                fraction: 0.0,
            },
            Pattern::OnOff { rate, size, on, off, exponential } => {
                let [on, off] = [on, off].map(|time| Length { time, exponential });
                State::OnOff {
                    on,
                    off,
                    ticks: Ticks::new(rate, size),
                    phase_start: Time::ZERO,
                    phase_length: on.draw(&mut stream),
                }
            }
            Pattern::Bursty { burst, gap, pause, exponential, .. } => State::Bursty {
                burst,
                gap,
                pause: Length { time: pause, exponential },
                offset: Time::ZERO,
                sent: 0,
            },
            Pattern::Replay(ref packets) => State::Replay(packets),
        };
        Self { state, size: pattern.largest_size(), stream }
    }

    /// The next packet's offset from the flow's start, and its size.
    #[inline(always)]
    pub(super) fn next(&mut self) -> (Time, u16) {
        let offset = match &mut self.state {
            State::Cbr(ticks) => ticks.next(),
            State::Poisson { mean_gap, offset, fraction } => {
                let gap = *fraction + self.stream.exponential(*mean_gap);
                let whole = gap as u64;
                *fraction = gap - whole as f64;
                *offset += Time(whole);
                *offset
            }
            State::OnOff { on, off, ticks, phase_start, phase_length } => {
                if ticks.offset >= *phase_length {
                    *phase_start += *phase_length + off.draw(&mut self.stream);
                    *phase_length = on.draw(&mut self.stream);
                    (ticks.offset, ticks.carried) = (Time::ZERO, 0);
                }
                *phase_start + ticks.next()
            }
            State::Bursty { burst, gap, pause, offset, sent } => {
                if sent == burst {
                    *offset += pause.draw(&mut self.stream);
                    *sent = 0;
                } else if *sent > 0 {
                    *offset += *gap;
                }
                *sent += 1;
                *offset
            }
            State::Replay(packets) => {
                return packets
                    .split_off_first()
                    .map_or((Time::NEVER, 0), |packet| (packet.offset, packet.size));
            }
        };
        (offset, self.size)
    }

    pub(super) fn used_seed(&self) -> bool {
        self.stream.used()
    }
}

impl Ticks {
    fn new(BitRate(rate): BitRate, size: u16) -> Self {
        let work = u64::from(size) * 8_000_000_000;
        Self { offset: Time::ZERO, whole: Time(work / rate), part: work % rate, carried: 0, rate }
    }

    #[inline]
    fn next(&mut self) -> Time {
        let offset = self.offset;
        let room = self.rate - self.part;
        let carries = self.carried >= room;
        self.carried = if carries { self.carried - room } else { self.carried + self.part };
        self.offset += Time(self.whole.0 + u64::from(carries));
        offset
    }
}

impl Length {
    fn draw(self, stream: &mut Stream) -> Time {
        if self.exponential {
            Time((stream.exponential(self.time.0 as f64).round() as u64).max(1))
        } else {
            self.time
        }
    }
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Seed;

    use super::*;

    fn offsets(pattern: Pattern, count: usize) -> Vec<u64> {
        let mut schedule = Schedule::new(&pattern, Seed(1).stream(&["test"]));
        (0..count).map(|_| schedule.next().0.0).collect()
    }

    #[test]
    fn a_constant_rate_never_drifts() {
        let found = offsets(Pattern::Cbr { rate: BitRate(7_000_003), size: 1200 }, 100_000);
        assert!(
            found.iter().zip(0..).all(|(&offset, n)| offset == n * 9_600_000_000_000 / 7_000_003)
        );
    }

    #[test]
    fn each_on_phase_starts_afresh() {
        let pattern = Pattern::OnOff {
            rate: BitRate(8_000_000_000),
            size: 40,
            on: Time(100),
            off: Time(900),
            exponential: false,
        };
        assert_eq!(offsets(pattern, 7), [0, 40, 80, 1000, 1040, 1080, 2000]);
    }

    #[test]
    fn a_pause_runs_from_the_last_packet_of_a_burst() {
        let pattern = Pattern::Bursty {
            size: 40,
            burst: 3,
            gap: Time(10),
            pause: Time(500),
            exponential: false,
        };
        assert_eq!(offsets(pattern, 7), [0, 10, 20, 520, 530, 540, 1040]);
    }

    #[test]
    fn poisson_gaps_keep_their_mean_when_it_is_near_a_nanosecond() {
        let found = offsets(Pattern::Poisson { rate: BitRate(100_000_000_000), size: 20 }, 250_000);
        // 1.6 ns each; the sum's relative error is 1/√250,000 = 0.2%.
        assert!((found[249_999] as f64 / 400_000.0 - 1.0).abs() < 0.008);
    }
}
