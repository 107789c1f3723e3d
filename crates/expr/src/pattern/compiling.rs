//! Compiles regular expressions, of which a short one may take megabytes.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use regex_automata::meta::Regex;

use crate::{Result, codes};

/// Parsing takes kilobytes for each class such as `\w`, before any other limit applies.
const LONGEST: usize = 16 << 10;
const MOST_BYTES: usize = 128 << 20;
const REMEMBERED: usize = 16;

/// The expressions of one file, and the memory that was spent on them.
#[derive(Default)]
struct Budget {
    compiled: HashMap<String, Regex>,
    bytes: usize,
}

thread_local! {
    static BUDGET: RefCell<Option<Budget>> = const { RefCell::new(None) };
    static RECENT: RefCell<VecDeque<(String, Regex)>> = const { RefCell::new(VecDeque::new()) };
}

/// Bounds all that `plan` compiles, together. A call inside another shares its budget.
pub fn with_regex_budget<T>(plan: impl FnOnce() -> T) -> T {
    struct Closing;
    impl Drop for Closing {
        fn drop(&mut self) {
            BUDGET.set(None);
        }
    }
    let _closing = BUDGET.with_borrow(Option::is_none).then(|| {
        BUDGET.set(Some(Budget::default()));
        Closing
    });
    plan()
}

pub fn regex(pattern: &str) -> Result<Regex> {
    BUDGET.with_borrow_mut(|budget| match budget {
        Some(budget) => budget.compile(pattern),
        None => recall(pattern, &mut 0),
    })
}

impl Budget {
    fn compile(&mut self, pattern: &str) -> Result<Regex> {
        if let Some(regex) = self.compiled.get(pattern) {
            return Ok(regex.clone());
        }
        if self.bytes <= MOST_BYTES {
            let regex = recall(pattern, &mut self.bytes)?;
            self.bytes += regex.memory_usage();
            if self.bytes <= MOST_BYTES {
                self.compiled.insert(pattern.to_owned(), regex.clone());
                return Ok(regex);
            }
        }
        Err(codes::regex_too_many(MOST_BYTES >> 20))
    }
}

/// A pattern with `\w` takes about 70 kB, and runs and loops tend to repeat a few.
fn recall(pattern: &str, wasted_bytes: &mut usize) -> Result<Regex> {
    RECENT.with_borrow_mut(|recent| {
        let known = recent.iter().position(|(text, _)| text == pattern);
        let (text, regex) = match known.and_then(|at| recent.remove(at)) {
            Some(known) => known,
            None => (pattern.to_owned(), compile(pattern, wasted_bytes)?),
        };
        recent.push_front((text, regex.clone()));
        recent.truncate(REMEMBERED);
        Ok(regex)
    })
}

fn compile(pattern: &str, wasted_bytes: &mut usize) -> Result<Regex> {
    let invalid = |cause: &str| codes::regex_invalid().with_detail(cause);
    if pattern.len() > LONGEST {
        return Err(invalid(&format!("it is longer than {} KiB", LONGEST >> 10)));
    }
    Regex::new(pattern).map_err(|error| {
        if let Some(limit) = error.size_limit() {
            *wasted_bytes += limit;
            return invalid(&format!("it compiles to more than {} MiB", limit >> 20));
        }
        // The lines before the last repeat the pattern.
        let explanation = error.syntax_error().map_or(error.to_string(), ToString::to_string);
        invalid(explanation.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}
