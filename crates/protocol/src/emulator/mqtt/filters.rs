//! Subscriptions in a tree of topic levels, so that a message visits only those that it may match.

use std::collections::BTreeMap;

/// Bounds the tree's depth, and with it the recursion here.
pub(super) const MOST_LEVELS: usize = 200;

/// Holds a `T` for each filter and client. `+` and `#` are names like any other, which no topic has.
pub(super) struct Filters<T> {
    below: BTreeMap<Box<str>, Box<Self>>,
    /// By client, of the filter that ends here.
    here: BTreeMap<u64, T>,
}

impl<T> Default for Filters<T> {
    fn default() -> Self {
        Self { below: BTreeMap::new(), here: BTreeMap::new() }
    }
}

impl<T> Filters<T> {
    pub(super) fn insert(&mut self, filter: &str, client: u64, value: T) {
        let end = filter.split('/').fold(self, |at, name| at.below.entry(name.into()).or_default());
        end.here.insert(client, value);
    }

    pub(super) fn remove(&mut self, filter: &str, client: u64) {
        let (name, rest) = first_level(filter);
        let Some(next) = self.below.get_mut(name) else { return };
        match rest {
            Some(rest) => next.remove(rest, client),
            None => drop(next.here.remove(&client)),
        }
        if next.below.is_empty() && next.here.is_empty() {
            self.below.remove(name);
        }
    }

    /// Shows `visit` the value of each filter that matches `topic`.
    pub(super) fn each_match(&self, topic: &str, visit: &mut impl FnMut(&T)) {
        // A broker's own topics must be asked for by name (MQTT 3.1.1, 4.7.2).
        self.descend(Some(topic), !topic.starts_with('$'), visit);
    }

    fn descend(&self, topic: Option<&str>, takes_wildcards: bool, visit: &mut impl FnMut(&T)) {
        let wildcard = |name| self.below.get(name).filter(|_| takes_wildcards);
        if let Some(rest) = wildcard("#") {
            rest.here.values().for_each(&mut *visit);
        }
        let Some((name, rest)) = topic.map(first_level) else {
            return self.here.values().for_each(visit);
        };
        for next in [self.below.get(name), wildcard("+")].into_iter().flatten() {
            next.descend(rest, true, visit);
        }
    }
}

fn first_level(path: &str) -> (&str, Option<&str>) {
    path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::proptest;
    use wiretrial_expr::TopicFilter;

    use super::*;

    proptest! {
        #[test]
        fn the_tree_agrees_with_trying_each_filter_and_keeps_nothing_of_a_removed_one(
            filters in vec(r"((a|b|\$a|\+|)/){0,3}(a|b|\$a|\+|#)", 0..24),
            topic in r"((a|b|\$a|)/){0,3}(a|b|\$a|/)",
        ) {
            let mut tree = Filters::default();
            let mut expected = Vec::new();
            for (client, filter) in (0..).zip(&filters) {
                tree.insert(filter, client, client);
                expected.extend(TopicFilter::parse(filter)?.matches(&topic).then_some(client));
            }
            let mut found = Vec::new();
            tree.each_match(&topic, &mut |&client| found.push(client));
            found.sort_unstable();
            assert_eq!(found, expected);

            (0..).zip(&filters).for_each(|(client, filter)| tree.remove(filter, client));
            assert!(tree.below.is_empty());
        }
    }
}
