//! What decides whether a message is the one that a wait or a rule is for.

mod osc;
mod payload;
mod route;
mod topic;

use std::cell::RefCell;
use std::collections::VecDeque;

use regex::Regex;

pub use self::osc::OscPattern;
pub use self::payload::{Match, Matcher, Mode};
pub use self::route::RoutePath;
pub use self::topic::TopicFilter;
use crate::{Result, codes};

/// A pattern with `\w` takes about 70 kB, and routes, steps and loops tend to repeat a few.
pub fn regex(pattern: &str) -> Result<Regex> {
    const REMEMBERED: usize = 16;
    thread_local!(static RECENT: RefCell<VecDeque<Regex>> = const { RefCell::new(VecDeque::new()) });
    RECENT.with_borrow_mut(|recent| {
        let known = recent.iter().position(|regex| regex.as_str() == pattern);
        let regex = known.and_then(|at| recent.remove(at)).map_or_else(|| compile(pattern), Ok)?;
        recent.push_front(regex.clone());
        recent.truncate(REMEMBERED);
        Ok(regex)
    })
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        // The lines before the last repeat the pattern.
        let explanation = error.to_string();
        let cause = explanation.lines().last().unwrap_or_default();
        codes::regex_invalid().with_detail(cause.trim_start_matches("error: "))
    })
}
