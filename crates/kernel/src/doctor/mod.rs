//! Finds out whether this machine can run labs, by running some.

#[cfg(target_os = "linux")]
mod probes;
#[cfg(target_os = "linux")]
mod timers;

use serde::Serialize;
use wiretrial_base::Diagnostic;

use crate::{Lab, LabSpec};

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing.
    Info,
    /// Some scenarios cannot run, or may run badly.
    Warn,
    /// The `kernel` backend cannot run.
    Fail,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// `rights`, `kernel` or `timers`.
    pub section: &'static str,
    pub id: &'static str,
    pub status: Status,
    pub title: &'static str,
    /// What was found.
    pub detail: String,
    pub fix: Option<String>,
}

/// What a check is about: its section, id and title.
#[derive(Clone, Copy)]
struct Subject(&'static str, &'static str, &'static str);

impl Subject {
    /// `at_worst` is the status if the finding is a problem.
    fn check(self, at_worst: Status, finding: Result<String, Diagnostic>) -> Check {
        let Self(section, id, title) = self;
        let (status, detail, fix) = match finding {
            Ok(detail) => (Status::Ok, detail, None),
            Err(problem) => (at_worst, problem.message, problem.help),
        };
        Check { section, id, status, title, detail, fix }
    }
}

/// Checks rights and the kernel's features, and with `timers` spends about two seconds on how
/// punctual the machine is. Checks that an earlier failure makes pointless are left out.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables, unused_mut))]
pub fn examine(timers: bool) -> Vec<Check> {
    let namespaces = Lab::start(&LabSpec::default()).map(|_| "this user can create them".into());
    let mut checks =
        vec![Subject("rights", "namespaces", "namespaces").check(Status::Fail, namespaces)];
    #[cfg(target_os = "linux")]
    {
        let lab = (checks[0].status == Status::Ok).then(|| probes::run(&mut checks)).flatten();
        if timers {
            checks.extend(timers::run(lab.as_ref()));
        }
    }
    checks
}
