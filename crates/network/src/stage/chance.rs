//! Independent trials, decided by counting down to the next hit, so a spared frame costs no draw.

use wiretrial_base::{Probability, Stream};

#[derive(Clone, Copy, Debug)]
pub struct Chance {
    probability: Probability,
    /// Trials up to and including the next hit; 0 until that is drawn.
    left: u64,
}

impl Chance {
    pub fn new(probability: Probability) -> Self {
        Self { probability, left: 0 }
    }

    #[inline]
    pub fn hits(&mut self, stream: &mut Stream) -> bool {
        if self.left == 0 {
            self.draw(stream);
        }
        self.left -= 1;
        self.left == 0
    }

    /// How many trials are already known to miss.
    pub(crate) fn misses_ahead(&self) -> u64 {
        self.left.saturating_sub(1)
    }

    /// Passes over some of those.
    pub(crate) fn skip(&mut self, trials: u64) {
        self.left -= trials;
    }

    #[cold]
    fn draw(&mut self, stream: &mut Stream) {
        self.left = stream.misses_before_hit(self.probability).saturating_add(1);
    }
}
