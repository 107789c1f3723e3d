//! Retry settings: which sections and files get another attempt, how often and after how long.

pub(crate) mod codes;
mod reading;
mod words;

use std::collections::BTreeMap;

use wiretrial_base::{Backoff, Diagnostic, RetryPolicy, Time, did_you_mean, quoted};
use wiretrial_record::tree::{Kind, Status};

/// How one section is retried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retry {
    /// The attempts after the first.
    pub retries: u32,
    pub wait: Time,
    /// Those that are worth another attempt.
    pub results: Vec<Status>,
}

impl Default for Retry {
    fn default() -> Self {
        Self { retries: 3, wait: Time::from_secs(10), results: vec![Status::Failed] }
    }
}

impl Retry {
    /// The wait before retry `number`, from 1, if it follows an attempt that ended in `result`.
    pub fn wait_before(&self, number: usize, result: Status) -> Option<Time> {
        let attempts = self.retries.saturating_add(1);
        let policy = RetryPolicy { attempts, pause: self.wait, backoff: Backoff::Fixed };
        policy.pause_after(number.try_into().ok()?).filter(|_| self.results.contains(&result))
    }
}

/// What `--retry` was given. The default is what it means alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RetrySettings {
    sections: Option<Vec<Kind>>,
    retry: Retry,
    testcases: BTreeMap<String, Limits>,
}

/// What an entry of `testcases` has in place of the top level's values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Limits {
    retries: Option<u32>,
    wait: Option<Time>,
}

/// What `testcases` may call a Testcase, or a method of any container.
#[derive(Clone, Copy, Debug)]
pub struct SectionName<'a> {
    /// The container's names, such as its class and its `uid`, without a loop's values.
    pub container: &'a [&'a str],
    /// `None` for the Testcase itself.
    pub method: Option<&'a str>,
}

impl SectionName<'_> {
    /// The most exact first.
    fn spellings(self) -> impl Iterator<Item = String> {
        let full = move |container: &&str| match self.method {
            Some(method) => format!("{container}.{method}"),
            None => (*container).to_owned(),
        };
        self.container.iter().map(full).chain(self.method.map(str::to_owned))
    }
}

impl RetrySettings {
    /// How these settings retry a section, in place of its decorator. `None` if they leave it be.
    pub fn policy_for(&self, kind: &Kind, name: SectionName) -> Option<Retry> {
        if *kind != Kind::Testcase && !kind.is_section() {
            return None;
        }
        if let Some(limits) = name.spellings().find_map(|name| self.testcases.get(&name)) {
            return Some(Retry {
                retries: limits.retries.unwrap_or(self.retry.retries),
                wait: limits.wait.unwrap_or(self.retry.wait),
                results: self.retry.results.clone(),
            });
        }
        let is_selected = match &self.sections {
            Some(kinds) => kinds.contains(kind),
            None => self.testcases.is_empty() && *kind == Kind::Testcase,
        };
        is_selected.then(|| self.retry.clone())
    }

    /// Refuses a name in `testcases` that is none of `all` the Testcases and methods of a command.
    pub fn check_names<'a>(
        &self,
        all: impl IntoIterator<Item = SectionName<'a>>,
    ) -> Result<(), Diagnostic> {
        let known: Vec<_> = all.into_iter().flat_map(SectionName::spellings).collect();
        let Some(name) = self.testcases.keys().find(|name| !known.contains(name)) else {
            return Ok(());
        };
        Err(hinted(codes::retry_unmatched(quoted(name)), name, known.iter().map(String::as_str)))
    }
}

fn hinted<'a>(
    problem: Diagnostic,
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    Diagnostic { help: did_you_mean(typed, known).or(problem.help), ..problem }
}
