//! Whether to try again, and when. It has no clock: the caller waits.

use crate::Time;

/// Doubling stops here.
const LONGEST_GROWN_PAUSE: Time = Time::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backoff {
    #[default]
    Fixed,
    /// Each pause is twice the one before, up to a minute.
    Exponential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetryPolicy {
    /// The first counts too.
    pub attempts: u32,
    pub pause: Time,
    pub backoff: Backoff,
}

impl RetryPolicy {
    pub const ONCE: Self = Self { attempts: 1, pause: Time::ZERO, backoff: Backoff::Fixed };

    /// The pause between `attempt`, from 1, and the next, if one is left.
    pub fn pause_after(self, attempt: u32) -> Option<Time> {
        (attempt < self.attempts).then(|| match self.backoff {
            Backoff::Fixed => self.pause,
            Backoff::Exponential => {
                self.pause.times(2u64.saturating_pow(attempt - 1)).min(LONGEST_GROWN_PAUSE)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(attempts: u32, seconds: u64, backoff: Backoff) -> Vec<u64> {
        let policy = RetryPolicy { attempts, pause: Time::from_secs(seconds), backoff };
        (1..).map_while(|it| policy.pause_after(it)).map(|it| it.as_millis() / 1000).collect()
    }

    #[test]
    fn there_is_a_pause_between_each_two_attempts() {
        assert_eq!(pauses(1, 5, Backoff::Fixed), [0; 0]);
        assert_eq!(pauses(3, 5, Backoff::Fixed), [5, 5]);
        assert_eq!(pauses(7, 5, Backoff::Exponential), [5, 10, 20, 40, 60, 60]);
        assert_eq!(pauses(100, 5, Backoff::Exponential).last(), Some(&60));
    }
}
