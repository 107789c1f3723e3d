//! `wiretrial doctor`.

use serde_json::Value;

use crate::rig::{EXECUTABLE, Ended, Rig, assert_contains};

/// Runs `doctor` in a user namespace of its own, after a shell command that restricts only that.
fn restricted(rig: &Rig, restriction: &str, options: &str) -> Ended {
    let script = format!("{restriction} && exec \"$0\" doctor {options}");
    Ended::of(rig.program("unshare").args(["-Urm", "sh", "-c", &script, EXECUTABLE]))
}

fn check<'a>(report: &'a Value, id: &str) -> &'a Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap()
}

#[test]
fn a_fit_machine_passes_and_timers_never_fail_it() {
    let Some(rig) = Rig::with_lab() else { return };
    let report = rig.call("doctor --json --timers", 0).json();
    assert_eq!((&report["version"], &report["ok"]), (&1.into(), &true.into()));
    for id in ["namespaces", "links", "programs", "localhost"] {
        assert_eq!(check(&report, id)["status"], "ok", "{report}");
    }
    for id in ["clock", "sleep-200us", "sleep-1ms", "load", "link-change"] {
        let check = check(&report, id);
        assert_eq!(check["status"], if check["fix"].is_null() { "ok" } else { "warn" });
    }
    let text = rig.call("doctor", 0).stdout;
    assert_contains(&text, "can run the `kernel` backend");
    assert!(!text.contains("timers"), "{text}");
}

#[test]
fn a_limit_of_no_namespaces_fails_with_its_fix() {
    let Some(rig) = Rig::with_lab() else { return };
    for kind in ["user", "net"] {
        let switch_off = format!("echo 0 > /proc/sys/user/max_{kind}_namespaces");
        let text = restricted(&rig, &switch_off, "").with_code(3).stdout;
        assert_contains(&text, &format!("user.max_{kind}_namespaces is 0"));
        assert_contains(&text, &format!("`sudo sysctl -w user.max_{kind}_namespaces=65536`"));
    }
}

#[test]
fn a_container_that_masks_part_of_proc_is_told_its_options() {
    let Some(rig) = Rig::with_lab() else { return };
    let report =
        restricted(&rig, "mount --bind /dev/null /proc/uptime", "--json").with_code(3).json();
    assert_eq!(report["ok"], false);
    assert_contains(
        check(&report, "namespaces")["fix"].as_str().unwrap(),
        "systempaths=unconfined",
    );
}

#[test]
fn few_open_files_are_a_warning() {
    let Some(rig) = Rig::with_lab() else { return };
    let report = restricted(&rig, "ulimit -n 256", "--json").with_code(0).json();
    assert_eq!(check(&report, "open-files")["status"], "warn");
}
