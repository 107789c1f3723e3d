//! Which value to try next, and what the verdicts so far say. It makes no run.
//!
//! Values are steps from 0 to the last. The range is first probed evenly, which is what notices a
//! second change. Then any two neighbours with different verdicts are bisected until they are one
//! step apart. "Undecided" is a verdict like the others, so a stretch of it is closed in on from
//! both sides and never guessed at.

use std::collections::BTreeMap;

use wiretrial_record::LimitShape;
use wiretrial_stats::Outcome;

/// The range is first cut into so many parts.
const PARTS: u64 = 10;

/// Ask `next`, judge that step and `tell`, until there is no next.
pub(super) struct Search {
    last: u64,
    verdicts: BTreeMap<u64, Outcome>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Finding {
    pub shape: LimitShape,
    pub holds: Option<u64>,
    pub fails: Option<u64>,
}

impl Search {
    pub(super) fn new(last: u64) -> Self {
        Self { last, verdicts: BTreeMap::new() }
    }

    /// The steps that are tried whatever their verdicts. A short range repeats some.
    pub(super) fn probes(&self) -> impl Iterator<Item = u64> {
        (0..=PARTS).map(|part| (self.last * part + PARTS / 2) / PARTS)
    }

    fn untried_probes(&self) -> impl Iterator<Item = u64> {
        self.probes().filter(|step| !self.verdicts.contains_key(step))
    }

    /// Neighbours whose verdicts differ, with untried steps between them.
    fn gaps(&self) -> impl Iterator<Item = (u64, u64)> {
        let pairs = self.verdicts.iter().zip(self.verdicts.iter().skip(1));
        let changes = pairs.filter(|(low, high)| low.1 != high.1);
        changes.map(|(low, high)| (*low.0, *high.0)).filter(|(low, high)| high - low > 1)
    }

    pub(super) fn next(&self) -> Option<u64> {
        let middle = || self.gaps().next().map(|(low, high)| low.midpoint(high));
        self.untried_probes().next().or_else(middle)
    }

    pub(super) fn tell(&mut self, step: u64, verdict: Outcome) {
        self.verdicts.insert(step, verdict);
    }

    /// About how many more steps will be tried.
    pub(super) fn steps_left(&self) -> u64 {
        let halvings = |width: u64| u64::from(width.next_power_of_two().ilog2());
        let known: u64 = self.gaps().map(|(low, high)| halvings(high - low)).sum();
        match self.untried_probes().count() as u64 {
            0 => known,
            probes => probes + known.max(halvings(self.last / PARTS)),
        }
    }

    pub(super) fn finding(&self) -> Finding {
        let all = Vec::from_iter(self.verdicts.iter().map(|(step, verdict)| (*step, *verdict)));
        let decided = Vec::from_iter(all.iter().copied().filter(|it| it.1 != Outcome::Undecided));
        let changes = Vec::from_iter(decided.windows(2).filter(|pair| pair[0].1 != pair[1].1));
        let (shape, around) = match changes[..] {
            [only] if only[0].1 == Outcome::Passed => (LimitShape::HoldsBelow, only),
            [only] => (LimitShape::HoldsAbove, only),
            [first, ..] => (LimitShape::NotMonotonic, first),
            [] => match all[..] {
                [.., (_, Outcome::Passed)] if all == decided => {
                    (LimitShape::AlwaysHolds, &all[all.len() - 1..])
                }
                [_, ..] if all == decided => (LimitShape::AlwaysFails, &all[..1]),
                _ => {
                    let edge = all.windows(2).find(|pair| pair[0].1 != pair[1].1);
                    (LimitShape::Undecided, edge.unwrap_or_default())
                }
            },
        };
        let step_that = |verdict| around.iter().find(|it| it.1 == verdict).map(|it| it.0);
        Finding { shape, holds: step_that(Outcome::Passed), fails: step_that(Outcome::Failed) }
    }
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Seed;
    use wiretrial_stats::Outcome::{Failed, Passed, Undecided};

    use super::*;

    /// The finding, and how many steps were tried.
    fn search(last: u64, mut oracle: impl FnMut(u64) -> Outcome) -> (Finding, usize) {
        let mut search = Search::new(last);
        while let Some(step) = search.next() {
            assert!(step <= last && !search.verdicts.contains_key(&step), "{step}");
            assert!(search.steps_left() > 0);
            search.tell(step, oracle(step));
        }
        (search.finding(), search.verdicts.len())
    }

    fn found(
        shape: LimitShape,
        holds: impl Into<Option<u64>>,
        fails: impl Into<Option<u64>>,
    ) -> Finding {
        Finding { shape, holds: holds.into(), fails: fails.into() }
    }

    fn holds_if(condition: bool) -> Outcome {
        if condition { Passed } else { Failed }
    }

    #[test]
    fn every_sharp_limit_is_found_from_either_end_in_a_sixth_of_the_grid() {
        for last in [1, 2, 7, 100, 250] {
            for edge in 0..last {
                let (below, tried) = search(last, |step| holds_if(step <= edge));
                assert_eq!(below, found(LimitShape::HoldsBelow, edge, edge + 1));
                assert!(tried <= 16, "{tried}");
                let (above, _) = search(last, |step| holds_if(step > edge));
                assert_eq!(above, found(LimitShape::HoldsAbove, edge + 1, edge));
            }
        }
    }

    #[test]
    fn what_is_undecided_widens_the_gap() {
        for (low, high) in [(31, 31), (33, 37), (8, 64)] {
            let oracle =
                |it| if (low..=high).contains(&it) { Undecided } else { holds_if(it < low) };
            assert_eq!(search(100, oracle).0, found(LimitShape::HoldsBelow, low - 1, high + 1));
        }
    }

    #[test]
    fn any_island_of_a_tenth_of_the_range_is_noticed() {
        for start in 1..90 {
            let (finding, _) = search(100, |step| holds_if(!(start..start + 10).contains(&step)));
            assert_eq!(finding, found(LimitShape::NotMonotonic, start - 1, start));
        }
    }

    #[test]
    fn without_a_change_no_limit_is_made_up() {
        assert_eq!(search(100, |_| Passed), (found(LimitShape::AlwaysHolds, 100, None), 11));
        assert_eq!(search(100, |_| Failed), (found(LimitShape::AlwaysFails, None, 0), 11));
        assert_eq!(search(100, |_| Undecided).0, found(LimitShape::Undecided, None, None));
        let fading = search(100, |step| if step < 87 { Passed } else { Undecided });
        assert_eq!(fading.0, found(LimitShape::Undecided, 86, None));
    }

    #[test]
    fn an_oracle_that_is_unsure_at_random_near_the_limit_still_brackets_it() {
        let mut stream = Seed(1).stream(&["oracle"]);
        for edge in (15..85).cycle().take(2000) {
            let (finding, tried) = search(100, |step| {
                let doubt = stream.exponential(3.0).min(10.0);
                if (step.abs_diff(edge) as f64) < doubt {
                    Undecided
                } else {
                    holds_if(step <= edge)
                }
            });
            let (holds, fails) = (finding.holds.unwrap(), finding.fails.unwrap());
            assert_eq!(finding.shape, LimitShape::HoldsBelow);
            assert!((edge - 10..=edge).contains(&holds) && (edge + 1..=edge + 10).contains(&fails));
            assert!(tried <= 25, "{tried}");
        }
    }
}
