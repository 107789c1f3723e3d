//! Finds a small part of a list that still has some effect, by removing ever shorter stretches.

/// Those of `items` that are left when no single one can go without `fails` turning false.
///
/// `fails` must hold of all the items. Whatever it last held of is the answer. Each item that is
/// needed costs about two calls for each halving of the list. Stretches go from the end first,
/// since what happens late cannot change what came before.
pub(super) fn minimise<T: Clone>(mut items: Vec<T>, mut fails: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut stretch = items.len();
    while !items.is_empty() {
        let (before, mut end) = (items.len(), items.len());
        while end > 0 {
            let start = end.saturating_sub(stretch);
            let rest = [&items[..start], &items[end..]].concat();
            if fails(&rest) {
                items = rest;
            }
            end = start;
        }
        if stretch == 1 && items.len() == before {
            break;
        }
        stretch = stretch.min(items.len()).div_ceil(2);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted(length: u32, fails: impl Fn(&[u32]) -> bool) -> (Vec<u32>, u32) {
        let mut calls = 0;
        let answer = minimise(Vec::from_iter(0..length), |items| {
            calls += 1;
            fails(items)
        });
        (answer, calls)
    }

    #[test]
    fn any_two_of_a_thousand_are_found_in_fifty_calls() {
        for first in (0..1000).step_by(37) {
            for second in (first + 1..1000).step_by(41) {
                let (answer, calls) =
                    counted(1000, |items| items.contains(&first) && items.contains(&second));
                assert_eq!(answer, [first, second]);
                assert!(calls <= 50, "{calls} calls for {first} and {second}");
            }
        }
    }

    #[test]
    fn what_needs_no_item_takes_one_call() {
        assert_eq!(counted(1000, |_| true), (vec![], 1));
        assert_eq!(counted(0, |_| true), (vec![], 0));
    }

    #[test]
    fn a_threshold_leaves_just_enough() {
        assert_eq!(counted(500, |items| items.len() >= 37).0.len(), 37);
    }

    #[test]
    fn no_single_item_can_go_even_if_removing_one_frees_another() {
        for modulus in 2..40 {
            let all = (0..60).sum::<u32>() % modulus;
            let fails =
                |items: &[u32]| items.contains(&7) && items.iter().sum::<u32>() % modulus == all;
            let (answer, _) = counted(60, fails);
            assert!(fails(&answer));
            for at in 0..answer.len() {
                assert!(!fails(&[&answer[..at], &answer[at + 1..]].concat()));
            }
        }
    }
}
