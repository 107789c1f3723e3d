//! The lab never passes its own slowness off as the network's. These tests freeze its engine.

use std::thread::sleep;
use std::time::Duration;

use crate::ip::round_trips;
use crate::lab::{Lab, assert_within, await_file, pair, shell, until_client};
use crate::rig::assert_contains;

#[test]
fn frames_that_the_lab_lost_make_the_run_invalid() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let script =
        format!("touch up; {}; python3 udp.py send b 60000 16; touch sent", await_file("go"));
    let running = lab.start(&[&pair("forward: { loss: 100% }"), &until_client(&[], &script)]);
    lab.wait_for_file("up");
    running.signal("STOP");
    lab.write("go", "");
    lab.wait_for_file("sent");
    running.signal("CONT");
    assert_contains(&running.wait().with_code(3).stderr, "the lab itself lost");
    let run = lab.kept();
    assert_eq!(
        (&run.result["lab"]["valid"], &run.result["passed"]),
        (&false.into(), &false.into())
    );
    let dropped = run.result["lab"]["dropped"].as_f64().unwrap();
    run.assert_is("link.wire.forward.sent", 60_000.0 - dropped);
}

/// Freezes the engine from before a ping is sent until well after its answer is due.
fn a_frozen_ping_is_owned_up_to(others: &[&str]) {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let script = format!("touch up; {}; touch sending; ping -c 1 -W 30 b", await_file("go"));
    let running = lab.start(&[&pair("both: { delay: 10ms }"), &until_client(others, &script)]);
    lab.wait_for_file("up");
    running.signal("STOP");
    lab.write("go", "");
    lab.wait_for_file("sending");
    sleep(Duration::from_secs(1));
    running.signal("CONT");
    running.wait().with_code(0);
    let run = lab.kept();
    let excess = round_trips(&run.stdout("client"))[0] - 20.0;
    let lateness = run.result["lab"]["lateness_ns"]["max"].as_f64().unwrap() / 1e6;
    // The excess is two deliveries' lateness, and a little of the kernels' own time.
    assert_within("the lateness in ms", lateness, excess / 3.0..);
}

#[test]
fn a_late_delivery_shows_as_lateness() {
    a_frozen_ping_is_owned_up_to(&[&shell("resident", "b", "exec sleep 60", "")]);
}

#[test]
fn a_late_answer_of_the_model_shows_as_lateness() {
    a_frozen_ping_is_owned_up_to(&[]);
}
