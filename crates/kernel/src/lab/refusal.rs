//! Why this machine refuses a lab, and the command that changes it.

use std::fs;
use std::path::Path;

use wiretrial_base::{Diagnostic, codes};

use crate::keeper::protocol::Failure;

const CONTAINER_OPTIONS: &str = "--security-opt seccomp=unconfined \
    --security-opt apparmor=unconfined --security-opt systempaths=unconfined";

pub(super) fn explain(failure: &Failure) -> Diagnostic {
    Machine::read().explain(failure)
}

/// The settings that bear on user namespaces.
#[derive(Default)]
struct Machine {
    /// The `sysctl` that allows no namespace of some kind.
    zero_limit: Option<String>,
    /// Debian's older switch is off.
    only_for_root: bool,
    apparmor_restricts: bool,
    in_container: bool,
    binary: String,
}

impl Machine {
    fn read() -> Self {
        let is = |setting: &str, value| {
            let file = format!("/proc/sys/{}", setting.replace('.', "/"));
            fs::read_to_string(file).is_ok_and(|text| text.trim() == value)
        };
        Self {
            zero_limit: ["user", "net", "mnt", "pid"]
                .map(|kind| format!("user.max_{kind}_namespaces"))
                .into_iter()
                .find(|limit| is(limit, "0")),
            only_for_root: is("kernel.unprivileged_userns_clone", "0"),
            apparmor_restricts: is("kernel.apparmor_restrict_unprivileged_userns", "1"),
            in_container: ["/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io"]
                .iter()
                .any(|mark| Path::new(mark).exists()),
            binary: std::env::current_exe().unwrap_or_default().display().to_string(),
        }
    }

    fn explain(&self, failure: &Failure) -> Diagnostic {
        let because = |cause: &str| format!("{cause} ({failure})");
        let forbidden = |(cause, fix): (String, String)| {
            codes::machine_namespaces(because(&cause)).with_help(fix)
        };
        match failure.errno {
            Some(libc::ENOSPC | libc::EUSERS) => forbidden(self.limit()),
            Some(libc::EPERM | libc::EACCES | libc::EROFS | libc::ENOSYS) => {
                forbidden(self.prohibition())
            }
            Some(libc::EOPNOTSUPP) => {
                codes::machine_kernel(because("this kernel lacks veth, IPv6 or policy routing"))
                    .with_help(
                        "load the modules with `sudo modprobe -a veth ipv6`, or use a kernel with \
                 CONFIG_VETH, CONFIG_IPV6 and CONFIG_IP_MULTIPLE_TABLES",
                    )
            }
            Some(libc::EMFILE) => codes::machine_descriptors(because(
                "the limit on open files is too low for this lab",
            )),
            _ => codes::machine_lab(failure),
        }
    }

    fn limit(&self) -> (String, String) {
        match &self.zero_limit {
            Some(limit) => (
                format!("namespaces are switched off: {limit} is 0"),
                format!("switch them on: `sudo sysctl -w {limit}=65536`"),
            ),
            None => (
                "the limit on namespaces is reached".to_owned(),
                "run fewer labs at once, or raise it: \
                 `sudo sysctl -w user.max_user_namespaces=65536 user.max_net_namespaces=65536`"
                    .to_owned(),
            ),
        }
    }

    fn prohibition(&self) -> (String, String) {
        let in_container = format!("start the container with `{CONTAINER_OPTIONS}`");
        let (cause, fix) = if self.only_for_root {
            (
                "only root may create user namespaces here",
                "allow it to all: `sudo sysctl -w kernel.unprivileged_userns_clone=1`".to_owned(),
            )
        } else if self.in_container {
            let on_host = if self.apparmor_restricts {
                ", and on its host run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
            } else {
                ""
            };
            ("this container forbids user namespaces", in_container + on_host)
        } else if self.apparmor_restricts {
            ("AppArmor restricts user namespaces", self.apparmor_fix())
        } else {
            (
                "a sandbox or security policy forbids user namespaces",
                format!("run outside any chroot or sandbox, or {in_container}"),
            )
        };
        (cause.to_owned(), fix)
    }

    fn apparmor_fix(&self) -> String {
        let binary = self.binary.replace('\'', r"'\''");
        format!(
            "allow them to this binary: `echo 'abi <abi/4.0>, profile wiretrial \"{binary}\" \
             flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/wiretrial && \
             sudo apparmor_parser -r /etc/apparmor.d/wiretrial`; or, on a CI runner, to all: \
             `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keeper::protocol::Context;

    fn explained(machine: Machine, errno: i32) -> Diagnostic {
        let refused: Result<(), _> = Err(std::io::Error::from_raw_os_error(errno));
        machine.explain(&refused.context("create namespaces").unwrap_err())
    }

    fn fix(machine: Machine, errno: i32) -> String {
        explained(machine, errno).help.unwrap()
    }

    #[test]
    fn apparmor_gets_a_profile_for_this_binary() {
        let binary = "/home/o'neil/my bin/wiretrial".to_owned();
        let fix =
            fix(Machine { apparmor_restricts: true, binary, ..Machine::default() }, libc::EACCES);
        assert!(
            fix.contains(r#""/home/o'\''neil/my bin/wiretrial" flags=(unconfined) { userns, }'"#)
        );
    }

    #[test]
    fn a_container_gets_options_and_no_profile() {
        let machine =
            Machine { in_container: true, apparmor_restricts: true, ..Machine::default() };
        let fix = fix(machine, libc::EPERM);
        assert!(fix.contains("seccomp=unconfined") && !fix.contains("apparmor_parser"), "{fix}");
    }

    #[test]
    fn the_switch_that_is_off_is_the_one_named() {
        let debian = Machine { only_for_root: true, ..Machine::default() };
        assert!(fix(debian, libc::EPERM).contains("kernel.unprivileged_userns_clone=1"));
        let zero_limit = Some("user.max_net_namespaces".to_owned());
        let limited = Machine { zero_limit, ..Machine::default() };
        assert!(fix(limited, libc::ENOSPC).contains("-w user.max_net_namespaces=65536"));
    }

    #[test]
    fn another_fault_is_not_blamed_on_a_restriction() {
        let machine = Machine { apparmor_restricts: true, ..Machine::default() };
        let problem = explained(machine, libc::ENOMEM);
        assert_eq!(
            (problem.code.as_str(), problem.help),
            ("machine.lab", codes::machine_lab("").help)
        );
    }
}
