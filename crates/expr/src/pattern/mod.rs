//! What decides whether a message is the one that a wait or a rule is for.

mod osc;
mod payload;
mod route;
mod topic;

use regex::Regex;

pub use self::osc::OscPattern;
pub use self::payload::{Match, Matcher, Mode};
pub use self::route::RoutePath;
pub use self::topic::TopicFilter;
use crate::{Result, codes};

pub fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        // The lines before the last repeat the pattern.
        let explanation = error.to_string();
        let cause = explanation.lines().last().unwrap_or_default();
        codes::regex_invalid().with_detail(cause.trim_start_matches("error: "))
    })
}
