//! Each way in which a run ends gives its exit code and frees its ports.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener};

use serde_json::{Value, json};

use super::{emulator, free_port, get, is_free, line, write};
use crate::rig::{Rig, assert_contains};

/// `serve.json` has an emulator and a wait, and does `last` after using both. Gives their ports.
fn serving(rig: &Rig, keys: Value, last: Value) -> [u16; 2] {
    let ports @ [http, udp] = [free_port(), free_port()];
    let bind = format!("127.0.0.1:{udp}");
    let send = json!({ "id": "send", "type": "udp", "target": bind, "text": "x" });
    let wait = json!({ "id": "wait", "type": "wait_udp", "bind": bind });
    write(rig, "serve", keys, json!([emulator(http), get(http), send, wait, last]));
    ports
}

fn long_delay() -> Value {
    json!({ "id": "last", "type": "delay", "ms": 60_000 })
}

#[test]
fn the_next_run_finds_the_ports_free_however_one_ended() {
    let status = |status: u16| json!({ "id": "last", "type": "assert_status", "status": status });
    for (keys, last, flags, code, error) in [
        (json!({}), status(200), "", 0, None),
        (json!({}), status(500), "", 1, Some("check.status_failed")),
        (json!({ "timeout_ms": 100 }), long_delay(), "", 1, Some("run.timeout")),
        (json!({ "timeout_ms": 600_000 }), long_delay(), "--timeout 0.1", 1, Some("run.timeout")),
        (json!({}), long_delay(), "--timeout 100ms", 1, Some("run.timeout")),
    ] {
        let rig = Rig::new();
        let ports = serving(&rig, keys, last);
        let ended = rig.call(&format!("run --json serve.json serve.json {flags}"), code);
        let errors =
            super::lines(&ended, "ended").into_iter().map(|it| it["error"]["code"].clone());
        assert_eq!(Value::from_iter(errors), json!([error, error]));
        assert_eq!(rig.list(".wiretrial/runs").len(), 2);
        assert!(ports.into_iter().all(is_free));
    }
}

#[test]
fn a_port_that_is_taken_is_the_fault_of_the_machine_and_frees_the_others() {
    let rig = Rig::new();
    let [http, udp] = serving(&rig, json!({}), long_delay());
    let taken = std::net::UdpSocket::bind(("127.0.0.1", udp)).unwrap();
    write(&rig, "other", json!({}), json!([emulator(http), get(http)]));
    let ended = rig.call("run --json serve.json other.json --junit junit.xml", 3);
    let error = line(&ended, "error");
    assert_eq!((&error["error"]["node"], &error["exit_code"]), (&"wait".into(), &3.into()));
    assert_eq!(line(&ended, "ended")["outcome"], "passed");
    assert_contains(&rig.read("junit.xml"), "<error ");
    assert_eq!(rig.list(".wiretrial/runs").len(), 1);
    drop(taken);

    let _taken = TcpListener::bind(("127.0.0.1", http)).unwrap();
    assert_contains(&rig.call("run other.json --repetitions 5", 3).stderr, "address_in_use");
    assert_eq!(rig.list(".wiretrial/runs").len(), 1);
}

#[test]
fn a_peer_that_refuses_is_a_failure_and_not_a_fault_of_the_machine() {
    let rig = Rig::new();
    write(&rig, "lonely", json!({}), json!([get(free_port())]));
    assert_contains(&rig.call("run lonely.json", 1).stdout, "transport.refused");
}

/// The port of a peer that says `answer` to each client, and nothing more.
fn answering(answer: &'static [u8]) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            client.write_all(answer).and_then(|()| client.shutdown(Shutdown::Write)).ok();
            io::copy(&mut client, &mut io::sink()).ok();
        }
    });
    port
}

#[test]
fn a_broker_that_gives_no_subscription_fails_its_wait_before_any_other_step() {
    for (port, code) in [
        (free_port(), "transport.refused"),
        (answering(b""), "transport.reset"),
        (answering(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "mqtt.protocol"),
        (answering(&[0x20, 2, 0, 5]), "mqtt.refused_not_authorized"),
        (answering(&[0x20, 2, 0, 0, 0x90, 3, 0, 1, 0x80]), "mqtt.subscribe_refused"),
    ] {
        let rig = Rig::new();
        let wait = json!({
            "id": "last", "type": "wait_mqtt", "host": "127.0.0.1", "port": port, "topic": "t",
            "count": 0,
        });
        let ports = serving(&rig, json!({}), wait);
        let ended = line(&rig.call("run --json serve.json", 1), "ended");
        assert_eq!(ended["error"]["code"], code);
        let steps = ended["steps"].as_array().unwrap().iter();
        let steps = Value::from_iter(steps.map(|it| json!([it["node_id"], it["state"]])));
        assert_eq!(steps, json!([["last", "running"], ["last", "failed"]]));
        assert!(ports.into_iter().all(is_free));
        assert_contains(
            &rig.call("run serve.json --repetitions 5", 1).stdout,
            "5 of 5 runs failed",
        );
    }
}

#[cfg(unix)]
mod signals {
    use super::*;
    use crate::stopping::{Running, leftovers};

    /// The step is seen while it lasts, so this also shows that output is live.
    fn at_last_step<'a>(rig: &'a Rig, arguments: &str) -> Running<'a> {
        Running::until(rig, arguments, |line| line["node_id"] == "last")
    }

    #[test]
    fn a_stopped_run_tells_its_steps_and_keeps_no_report() {
        let repeat = json!({ "until": "count", "count": 1_000_000, "interval_ms": 10 });
        let peer = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        let target = peer.local_addr().unwrap();
        let busy =
            json!({ "id": "last", "type": "udp", "target": target, "text": "x", "repeat": repeat });
        for (signal, code, last) in [("INT", 130, long_delay()), ("TERM", 143, busy)] {
            let rig = Rig::new();
            let ports = serving(&rig, json!({}), last);
            let running = at_last_step(&rig, "serve.json empty --junit junit.xml");
            assert!(!ports.into_iter().any(is_free));
            let ended = running.stop(signal).with_code(code);
            assert!(ports.into_iter().all(is_free));

            let result = line(&ended, "ended");
            assert_eq!((&result["outcome"], result.get("report_path")), (&"stopped".into(), None));
            assert!(result["steps"].as_array().unwrap().iter().any(|it| it["node_id"] == "last"));
            let summary = line(&ended, "summary");
            assert_eq!((&summary["not_started"], &summary["exit_code"]), (&1.into(), &code.into()));
            assert_eq!((rig.list(".wiretrial/runs").len(), leftovers(&rig)), (0, 0));
            assert_contains(&rig.read("junit.xml"), "<failure");
        }
    }

    #[test]
    fn a_kill_leaves_no_report_and_the_next_run_clears_up_after_it_alone() {
        let rig = Rig::new();
        write(&rig, "slow", json!({}), json!([long_delay()]));
        let (killed, spared) = (at_last_step(&rig, "slow.json"), at_last_step(&rig, "slow.json"));
        assert_eq!(killed.stop("KILL").code, None);
        assert_eq!((rig.list(".wiretrial/runs").len(), leftovers(&rig)), (0, 2));
        rig.call("run empty", 0);
        assert_eq!((rig.list(".wiretrial/runs").len(), leftovers(&rig)), (1, 1));
        spared.stop("INT").with_code(130);
    }

    #[test]
    fn a_stopped_set_keeps_its_finished_runs() {
        let rig = Rig::new();
        let arguments = "empty --repetitions 100000 --out set";
        Running::until(&rig, arguments, |line| line["index"] == 2).stop("INT").with_code(130);
        let set = rig.read_json("set/runset.json");
        assert_eq!((&set["interrupted"], &set["passed"]), (&true.into(), &false.into()));
        assert!((3..100_000).contains(&set["runs"].as_array().unwrap().len()));
    }
}
