//! Programs that know nothing of us agree with the file.

use std::fs;

use serde_json::Value;

use crate::lab::{Lab, Run, assert_within, in_project, pair, shell, until_client};
use crate::needs::lacks;
use crate::rig::Ended;

const NGINX: &str = "
daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; sendfile on;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server { listen 8080; root .; }
}";

/// Fetches a file in which no two words are alike, and checks that it came intact.
fn download(lab: &Lab, link: &str, bytes: u32) -> Run {
    let content = Vec::from_iter((0..bytes / 4).flat_map(u32::to_le_bytes));
    fs::write(lab.path("original"), &content).unwrap();
    lab.write("nginx.conf", NGINX);
    let ready = "ready: { tcp-port: 8080, within: 30s }";
    let server = shell("web", "b", "exec nginx -e stderr -p . -c nginx.conf", ready);
    let client =
        until_client(&[&server], "curl -4 -fsS --noproxy b -o copy http://b:8080/original");
    let run = lab.run_with(&[&pair(link), &client], "--seed 1", 0);
    assert!(fs::read(lab.path("copy")).unwrap() == content, "the copy differs");
    run
}

/// The run, and the `end` of the client's report.
fn iperf3(lab: &Lab, link: &str, options: &str) -> (Run, Value) {
    let server = shell("server", "b", "exec iperf3 -s", "ready: { tcp-port: 5201, within: 30s }");
    let client = until_client(&[&server], &format!("iperf3 -4 -c b --json {options}"));
    let run = lab.run_with(&[&pair(link), &client], "--seed 1", 0);
    let end = serde_json::from_str::<Value>(&run.stdout("client")).unwrap()["end"].take();
    (run, end)
}

#[test]
fn curl_fetches_from_nginx() {
    let Some(lab) = Lab::with(&["curl", "nginx"]) else { return };
    let run = download(&lab, "both: { delay: 25ms, rate: 8mbit }", 300_000);
    // Two round trips, and a microsecond a byte.
    run.assert("client.elapsed", 0.4..10.0);
}

#[test]
fn tcp_delivers_intact_bytes_over_a_link_that_damages_frames() {
    let Some(lab) = Lab::with(&["curl", "nginx"]) else { return };
    // Without a rate, the damage strikes inside super-packets.
    for rate in ["rate: 50mbit", ""] {
        let run =
            download(&lab, &format!("reverse: {{ delay: 1ms, corrupt: 5%, {rate} }}"), 600_000);
        // 5% of about 440 frames are 22 ± 4.6.
        run.assert("link.wire.reverse.dropped_corrupted", 5.0..50.0);
    }
}

#[test]
fn iperf3_sees_the_rate() {
    let Some(lab) = Lab::with(&["iperf3"]) else { return };
    let (_, end) =
        iperf3(&lab, "both: { delay: 2ms, rate: 10mbit, queue: { limit: 100p } }", "-t 2");
    let goodput = end["sum_received"]["bits_per_second"].as_f64().unwrap();
    // Headers take 4.4%, which is room for iperf3's clock to start late.
    assert_within("the goodput", goodput, 5e6..10e6);
}

#[test]
fn iperf3_sees_the_loss() {
    let Some(lab) = Lab::with(&["iperf3"]) else { return };
    // The seed spares the first frames, among which is a greeting that iperf3 never repeats.
    let (run, end) = iperf3(&lab, "forward: { delay: 2ms, loss: 5% }", "-u -b 400k -l 100 -k 600");
    let lost = end["sum"]["lost_packets"].as_f64().unwrap();
    assert_within("the loss", lost, 12.0..55.0);
    // It cannot see a loss at the very end, or on its control connection.
    run.assert("link.wire.forward.dropped_loss", lost..lost + 8.0);
}

#[test]
fn quic_with_offload_loses_single_datagrams() {
    let Some(lab) = Lab::with(&["openssl"]) else { return };
    let python = in_project("target/python/bin/python3");
    let import = lab.program(python.to_str().unwrap()).args(["-c", "import aioquic"]).output();
    if lacks("aioquic, which scripts/test installs", import.is_ok_and(|it| it.status.success())) {
        return;
    }
    let certify =
        "req -x509 -newkey ed25519 -nodes -subj /CN=b -keyout key.pem -out certificate.pem";
    Ended::of(lab.program("openssl").args(certify.split(' '))).with_code(0);
    lab.write("quic.py", include_str!("programs/quic.py"));
    let quic = format!("exec {} quic.py", shlex::try_quote(python.to_str().unwrap()).unwrap());
    let server =
        shell("server", "b", &format!("{quic} server"), "ready: { udp-port: 4433, within: 30s }");
    let run = lab.run(&[
        &pair("forward: { delay: 5ms, drop: [20, 50, 90] }"),
        &until_client(&[&server], &format!("{quic} client 10.200.0.2")),
    ]);
    run.assert_is("client.intact.last", 1.0);
    let datagrams = run.metric("client.datagrams.last");
    run.assert("client.calls.last", ..datagrams);
    run.assert_is("link.wire.forward.dropped", 3.0);
    // The client's kernel may refuse a few late datagrams from the server.
    run.assert("link.wire.forward.sent", datagrams..datagrams + 10.0);
}
