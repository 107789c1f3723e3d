//! Programs that misbehave, signals, and what is left afterwards.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::lab::{Lab, assert_within, await_file, pair, shell, until_client, wait_until};
use crate::rig::{EXECUTABLE, Ended, assert_contains};
use crate::tcp::bulk;

/// Traffic, without which no run passes.
pub(crate) const FLOW: &str =
    "{ id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }";
/// Leaves its process group and its parent, and ignores TERM.
const DAEMON: &str = "(trap '' TERM; setsid sleep 100 &)";
const NOBODY: u32 = 65_534;

#[test]
fn a_program_that_never_serves_gives_its_name_and_its_last_words() {
    let Some(lab) = Lab::with(&[]) else { return };
    let missing = "{ id: server, kind: command, node: b, run: [./absent] }".to_owned();
    let failing = |end, within| {
        let ready = format!("ready: {{ tcp-port: 80, within: {within} }}");
        shell("server", "b", &format!("printf 'last %s\\n' words >&2; {end}"), &ready)
    };
    for (server, phrases) in [
        (missing, ["program.cannot-start", "./absent"]),
        (failing("exit 7", "30s"), ["code 7", "last words"]),
        (failing("sleep 100", "1s"), ["program.not-ready", "last words"]),
    ] {
        lab.describe(&[&pair(""), &until_client(&[&server], "sleep 100")]);
        let message = lab.call("run lab.yaml --out out", 4).stderr;
        let message = Vec::from_iter(message.split_whitespace()).join(" ");
        phrases.iter().chain(&["`server`"]).for_each(|phrase| assert_contains(&message, phrase));
        assert!(!lab.path("out/result.json").exists());
        assert_eq!(lab.processes(), 0);
    }
}

#[test]
fn a_program_that_fails_ends_the_run_and_its_result_is_kept() {
    let Some(lab) = Lab::with(&[]) else { return };
    let crash = shell("crash", "b", "exit 9", "");
    let run = lab.run_with(&[&pair(""), &until_client(&[FLOW, &crash], "sleep 100")], "", 1);
    run.assert_is("crash.exit_code", 9.0);
    assert_eq!(run.result["failures"][0]["code"], "program.failed");
}

#[test]
fn a_flood_of_output_fills_neither_memory_nor_the_disk() {
    let Some(lab) = Lab::with(&[]) else { return };
    let script = format!(
        "head -c 200000000 /dev/zero; yes | head -c 9000000 >&2; touch flooded; {}",
        await_file("done")
    );
    let running = lab.start(&[&pair(""), &until_client(&[FLOW], &script)]);
    lab.wait_for_file("flooded");
    let status = fs::read_to_string(format!("/proc/{}/status", running.id())).unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert_within("the peak in KiB", peak.parse().unwrap(), ..100e3);
    lab.write("done", "");
    running.wait().with_code(0);
    assert_eq!(lab.kept().result["programs"][0]["output"]["stdout_bytes"], 200_000_000);
    assert!(lab.snapshot("out").values().all(|file| file.len() <= 1 << 20));
}

#[test]
fn a_program_that_ignores_term_is_killed_and_so_is_its_daemon() {
    let Some(lab) = Lab::with(&["setsid"]) else { return };
    let keys = "ready: { stdout-line: up, within: 30s }, shutdown: { within: 300ms }";
    let stubborn =
        shell("stubborn", "b", &format!("{DAEMON}; trap '' TERM; echo up; sleep 100"), keys);
    let start = Instant::now();
    let run = lab.run(&[&pair(""), &until_client(&[FLOW, &stubborn], "sleep 0.1")]);
    assert_within("the whole run", start.elapsed().as_secs_f64(), 0.4..30.0);
    assert_eq!(run.result["programs"][0]["ended"], "killed");
    assert_eq!(lab.processes(), 0);
}

#[test]
fn a_kill_at_any_moment_leaves_nothing_and_spares_the_lab_beside_it() {
    let Some([killed, spared]) =
        Lab::with(&["setsid", "ping"]).zip(Lab::with(&[])).map(<[_; 2]>::from)
    else {
        return;
    };
    let network = pair("both: { delay: 1ms }");
    let script = format!("touch up; {}; ping -c 1 b", await_file("done"));
    let neighbour = spared.start(&[&network, &until_client(&[], &script)]);
    spared.wait_for_file("up");

    let stubborn =
        format!("{DAEMON}; trap 'touch stopping' TERM; touch up; while :; do sleep 1; done");
    let server = shell(
        "server",
        "b",
        &stubborn,
        "ready: { file: up, within: 30s }, shutdown: { within: 60s }",
    );
    let scenario = until_client(&[FLOW, &server], "touch begun; sleep 0.2");
    let kill_after = |moment: &dyn Fn()| {
        let running = killed.start(&[&network, &scenario]);
        moment();
        drop(running);
        wait_until("the lab's processes to end", || killed.processes() == 0);
    };
    for milliseconds in [0, 2, 5, 10, 20, 40, 80] {
        kill_after(&|| sleep(Duration::from_millis(milliseconds)));
    }
    for file in ["up", "begun", "stopping"] {
        fs::remove_file(killed.path(file)).ok();
        kill_after(&|| {
            killed.wait_for_file(file);
            assert!(killed.processes() >= 3, "the engine, the server and its daemon run");
        });
    }
    spared.write("done", "");
    neighbour.wait().with_code(0);
}

#[test]
fn a_signal_stops_the_programs_and_keeps_what_was_measured() {
    let Some(lab) = Lab::with(&[]) else { return };
    let transfer = "{ id: transfer, kind: tcp-bulk, from: a, to: b }";
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let script = format!("sleep 0.3; touch {signal}; sleep 100");
        let network = pair("both: { delay: 1ms, rate: 5mbit, queue: { limit: 20p } }");
        let running = lab.start(&[&network, &until_client(&[FLOW, transfer], &script)]);
        lab.wait_for_file(signal);
        running.signal(signal);
        running.wait().with_code(code);
        let run = lab.kept();
        let at = run.result["timing"]["interrupted_ns"].as_f64().unwrap() / 1e9;
        assert_within("the interruption", at, 0.3..30.0);
        run.assert("flow.sent", 30.0..);
        run.assert("transfer.bytes_received", 1.0..);
        assert_eq!((&run.result["passed"], lab.processes()), (&false.into(), 0));
    }
}

#[test]
fn a_signal_ends_the_wait_for_a_program_to_be_ready() {
    let Some(lab) = Lab::with(&[]) else { return };
    let server =
        shell("server", "b", "touch up; sleep 100", "ready: { tcp-port: 80, within: 100s }");
    let running = lab.start(&[&pair(""), &until_client(&[&server], "touch begun")]);
    lab.wait_for_file("up");
    running.signal("INT");
    running.wait().with_code(130);
    assert_eq!((lab.path("begun").exists(), lab.processes()), (false, 0));
}

#[test]
fn an_ordinary_user_runs_programs_as_that_user() {
    let Some(lab) = Lab::with(&["setpriv", "ping"]) else { return };
    let own = lab.path("").metadata().unwrap().uid();
    let (user, become_user) = match own {
        0 => (
            NOBODY,
            format!("chown {NOBODY} . && setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups"),
        ),
        _ => (own, String::new()),
    };
    let transfer = "{ id: transfer, kind: tcp-bulk, from: a, to: b, bytes: 10kb }";
    let client = until_client(&[transfer], "id -u; touch made; ping -c 1 b >&2; sleep 0.3");
    lab.describe(&[&pair("both: { delay: 1ms }"), &client]);
    // The build folder may be closed to that user.
    let script = format!("cp \"$0\" wiretrial && {become_user} ./wiretrial run lab.yaml --out out");
    Ended::of(lab.program("sh").args(["-c", &script, EXECUTABLE])).with_code(0);
    let run = lab.kept();
    assert_eq!(run.stdout("client"), format!("{user}\n"));
    assert_eq!(lab.path("made").metadata().unwrap().uid(), user);
    run.assert_is("transfer.bytes_received", 10e3);
    run.assert("link.wire.reverse.delivered", 3.0..);
}

#[test]
fn without_user_namespaces_a_lab_is_refused_with_the_fix_and_a_simulation_runs() {
    let Some(lab) = Lab::with(&[]) else { return };
    lab.describe(&[&pair(""), &bulk("bytes: 1kb")]);
    // The limit holds only inside the test's own namespace.
    let script = "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$0\" run \"$1\"";
    let run = |file| {
        Ended::of(lab.program("unshare").args(["-Ur", "sh", "-c", script, EXECUTABLE, file]))
    };
    assert_contains(&run("lab.yaml").with_code(3).stderr, "user.max_user_namespaces=65536");
    run("lossy.yaml").with_code(0);
}
