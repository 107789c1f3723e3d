//! The loss models, each as a chain of states.

use wiretrial_base::{Probability, Stream};

use super::chance::Chance;
use crate::Loss;

#[derive(Clone, Debug)]
pub(crate) struct LossStage {
    model: Loss,
    /// Numbered as in `markov4`. Gilbert-Elliott's good state is 1 and its bad state 3.
    state: u8,
    lose: Chance,
    leave: Chance,
}

impl LossStage {
    pub(crate) fn new(model: Option<Loss>) -> Self {
        Self::in_state(model.unwrap_or(Loss::Random(Probability::NEVER)), 1)
    }

    #[inline]
    pub(crate) fn loses(&mut self, stream: &mut Stream) -> bool {
        let lost = self.lose.hits(stream);
        if self.leave.hits(stream) { self.move_on(lost, stream) } else { lost }
    }

    pub(crate) fn chances(&mut self) -> [&mut Chance; 2] {
        [&mut self.lose, &mut self.leave]
    }

    fn in_state(model: Loss, state: u8) -> Self {
        use Probability as P;
        let (lose, leave) = match (model, state) {
            (Loss::Random(chance), _) => (chance, P::NEVER),
            (Loss::GilbertElliott { p, loss_good, .. }, 1) => (loss_good, p),
            (Loss::GilbertElliott { r, loss_bad, .. }, _) => (loss_bad, r),
            (Loss::Markov4 { p13, p14, .. }, 1) => (P::NEVER, P(p13.0 + p14.0)),
            (Loss::Markov4 { p23, .. }, 2) => (P::NEVER, p23),
            (Loss::Markov4 { p31, p32, .. }, 3) => (P::ALWAYS, P(p31.0 + p32.0)),
            (Loss::Markov4 { .. }, _) => (P::ALWAYS, P::ALWAYS),
        };
        Self { model, state, lose: Chance::new(lose), leave: Chance::new(leave) }
    }

    /// Leaves the state, and says whether the frame that moved it is lost.
    #[inline(never)]
    fn move_on(&mut self, lost_before: bool, stream: &mut Stream) -> bool {
        let mut either = |first: Probability, second: Probability, states: [u8; 2]| {
            states[usize::from(stream.below(u64::from(first.0 + second.0)) >= first.0.into())]
        };
        let next = match (self.model, self.state) {
            (Loss::Markov4 { p13, p14, .. }, 1) => either(p13, p14, [3, 4]),
            (Loss::Markov4 { p31, p32, .. }, 3) => either(p31, p32, [1, 2]),
            (_, 1 | 2) => 3,
            _ => 1,
        };
        *self = Self::in_state(self.model, next);
        if matches!(self.model, Loss::Markov4 { .. }) { next >= 3 } else { lost_before }
    }
}
