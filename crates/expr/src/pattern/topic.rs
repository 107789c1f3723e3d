//! MQTT topic filters.

use crate::{Result, codes};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicFilter(String);

impl TopicFilter {
    pub fn parse(text: &str) -> Result<Self> {
        let before_rest = if text == "#" { "" } else { text.strip_suffix("/#").unwrap_or(text) };
        let is_level = |level: &str| level == "+" || !level.contains(['+', '#', '\0']);
        if text.is_empty() || text.len() > u16::MAX.into() || !before_rest.split('/').all(is_level)
        {
            return Err(codes::node_topic_filter());
        }
        Ok(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, topic: &str) -> bool {
        // A broker's own topics must be asked for by name (MQTT 3.1.1, 4.7.2).
        if topic.starts_with('$') && self.0.starts_with(['+', '#']) {
            return false;
        }
        let mut levels = topic.split('/');
        for wanted in self.0.split('/') {
            match (wanted, levels.next()) {
                ("#", _) => return true,
                (_, Some(level)) if wanted == "+" || wanted == level => {}
                _ => return false,
            }
        }
        levels.next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Section 4.7 of MQTT 3.1.1.
    #[test]
    fn the_standards_examples_hold() {
        for (filter, topic, matches) in [
            ("sport/#", "sport", true),
            ("sport/tennis/+", "sport/tennis/player1/ranking", false),
            ("sport/+", "sport", false),
            ("sport/+", "sport/", true),
            ("+/+", "/finance", true),
            ("+", "/finance", false),
            ("#", "$SYS/a", false),
            ("$SYS/#", "$SYS/a", true),
        ] {
            assert_eq!(TopicFilter::parse(filter).unwrap().matches(topic), matches, "{filter}");
        }
        for filter in ["", "sport/tennis#", "sport/#/ranking", "sport+"] {
            assert_eq!(TopicFilter::parse(filter).unwrap_err().code, "node.topic_filter");
        }
    }
}
