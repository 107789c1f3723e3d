//! Staying awake for an answer that is likely to come at once.

use std::cell::Cell;
use std::future::pending;

use wiretrial_base::Time;

use crate::Host;
use crate::race::Race;

/// About what a thread loses by going to sleep and being woken, a few times over.
const LONGEST: Time = Time::from_micros(150);

/// A peer on this machine answers sooner than a sleeping core wakes up. So while the last answer
/// came that fast, the thread keeps polling for the next; a slower peer costs it one short vigil.
#[derive(Default)]
pub struct Vigil {
    was_fast: Cell<bool>,
}

impl Vigil {
    /// Awaits `answer`. Other tasks keep their turns.
    pub async fn keep<T>(&self, host: &Host, answer: impl Future<Output = T> + Unpin) -> T {
        let end = host.now() + LONGEST;
        let stay_awake = async {
            while self.was_fast.get() && !host.is_simulated() && host.now() < end {
                tokio::task::yield_now().await;
            }
            pending().await
        };
        let answer = Race { work: answer, limit: stay_awake, limit_wins_ties: false }.await;
        self.was_fast.set(host.now() < end);
        answer.expect("only the answer ends the race")
    }
}
