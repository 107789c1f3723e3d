//! Experiments and emulators on the nodes of a lab, with each other and with real programs.

use std::fs;

use crate::lab::{Lab, assert_within, pair, shell, until_client};
use crate::rig::Ended;

const API: &str = "{ id: api, kind: emulator, node: b, file: api.yaml }";
const SHOPPER: &str = "{ id: checkout, kind: experiment, node: a, file: checkout.yaml }";

impl Lab {
    /// `api.yaml` answers at port 8080 after 15 ms. `checkout.yaml` asks twice.
    fn with_shop(self, api_keys: &str, request_keys: &str) -> Self {
        let routes = "[{ path: /, responses: [{ body: sold, delay_ms: 15 }] }]";
        let api = format!("name: Api, bind: '0.0.0.0:8080', protocol: http, routes: {routes}");
        self.write("api.yaml", &format!("{{ {api}, {api_keys} }}"));
        let get = format!(
            "type: http, request: {{ method: GET, url: 'http://b:8080/', {request_keys} }}"
        );
        let nodes = format!(
            "[{{ id: start, type: start }}, {{ id: order, {get} }}, {{ id: pay, {get} }}, \
             {{ id: sold, type: assert_status, status: 200 }}, {{ id: end, type: end }}]"
        );
        self.write("checkout.yaml", &format!("version: 9\nname: checkout\nnodes: {nodes}\n"));
        self
    }
}

#[test]
fn curl_finds_an_emulator_up_while_it_gets_ready_and_then_on_the_scenarios_clock() {
    let Some(lab) = Lab::with(&["curl"]) else { return };
    let lab = lab.with_shop("outage: { up_ms: 1000, down_ms: 60000 }", "");
    let curl = "curl -s --noproxy '*' -o /dev/null -w '%{{http_code}} ' http://b:8080/";
    let early = format!("sleep 1.2; {curl}; echo up; sleep 60");
    let early = shell("early", "a", &early, "ready: { stdout-line: up, within: 20s }");
    let client = format!("{curl}; sleep 1; {curl}");
    let run = lab.run(&[&pair("both: { delay: 5ms }"), &until_client(&[API, &early], &client)]);
    assert_eq!([run.stdout("early"), run.stdout("client")], ["200 up\n", "200 503 "]);
    run.assert_is("api.hits.1", 2.0);
    run.assert_is("api.down", 1.0);
}

#[test]
fn an_experiment_meets_a_real_server_and_no_file_keeps_its_secret() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let lab = lab.with_shop("", "headers: [[X-Key, '{{secret.KEY}}']]");
    // It logs the key in two writes, so that no one read of its pipe holds all of it.
    let server = r#"
import http.server, os, time
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        key = self.headers["X-Key"].encode()
        for piece in b"key " + key[:9], key[9:] + b"\n":
            os.write(1, piece), os.write(2, piece), time.sleep(0.02)
        self.send_response(200 if len(key) == 18 else 403), self.end_headers()
        self.wfile.write(key)
server = http.server.ThreadingHTTPServer(("0.0.0.0", 8080), Echo)
print("up", flush=True)
server.serve_forever()
"#;
    lab.write("server.py", server);
    let server =
        shell("shop", "b", "exec python3 server.py", "ready: { stdout-line: up, within: 20s }");
    let workloads = format!("duration: 60s\nuntil: checkout\nworkloads: [{server}, {SHOPPER}]");
    let parts = [&pair("both: { delay: 20ms }"), &workloads, "measure: { capture: [wire] }"];
    let with_key = |key| {
        lab.describe(&parts);
        Ended::of(lab.command("run lab.yaml --out out").env("WIRETRIAL_SECRET_KEY", key))
    };
    assert!(with_key("").with_code(2).stderr.contains("secret.missing"));
    assert!(with_key("exec python3").with_code(2).stderr.contains("secret.in_scenario"));

    with_key("quince-and-medlars").with_code(0);
    let run = lab.kept();
    run.assert("checkout.order.latency.max", 0.120..2.0);
    assert_eq!(run.stdout("shop"), format!("up\nkey {0}\nkey {0}\n", "*".repeat(18)));
    assert!(run.result["captures"][0]["packets"].as_u64() > Some(10));
    for file in fs::read_dir(&run.folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains("quince") && !text.contains("medlars"), "{file:?}");
    }
}

#[test]
fn an_experiment_that_reaches_the_duration_has_timed_out() {
    let Some(lab) = Lab::with(&[]) else { return };
    let workloads = format!("duration: 300ms\nuntil: checkout\nworkloads: [{API}, {SHOPPER}]");
    let parts = [&*pair("both: { delay: 200ms }"), &workloads];
    let run = lab.with_shop("", "").run_with(&parts, "", 1);
    assert_eq!(run.result["failures"][0]["code"], "run.timeout");
    assert_eq!(run.result["backend"], "kernel");
}

#[test]
fn both_backends_give_a_checkout_the_same_pass_rate_and_median() {
    let Some(lab) = Lab::with(&[]) else { return };
    let lab = lab.with_shop("", "timeout_ms: 900");
    let workloads = format!("duration: 30s\nuntil: checkout\nworkloads: [{API}, {SHOPPER}]");
    let expect =
        "seed: 1\nexpect: { repetitions: 40, confidence: 99.9%, statistic: median, checks: [
        { metric: checkout.passed, ci-low: '>= 50%' },
        { metric: checkout.pay.latency.max, ci-high: '< 400ms' } ] }";
    let parts = [&pair("both: { delay: 40ms, rate: 5mbit, loss: 2% }"), &workloads, expect];
    let [sim, kernel] = ["sim", "kernel"].map(|backend| {
        let run = lab.run_with(&parts, &format!("--backend {backend}"), 0);
        [0, 1].map(|check| {
            let interval = &run.result["expect"]["checks"][check]["interval"];
            ["low", "high"].map(|end| interval[end].as_f64().unwrap())
        })
    });
    // A real node takes time, for which a busy machine gets 20 ms.
    for ((what, slack), ([low, high], [real_low, real_high])) in
        [("passed", 0.0), ("median", 0.020)].into_iter().zip(sim.into_iter().zip(kernel))
    {
        assert_within(what, real_low, ..=high + slack);
        assert_within(what, real_high, low..);
    }
}
