//! Each limit that the docs state on an input is refused by name, in less than 1 GB of memory.

use std::fs::File;

use crate::rig::{EXECUTABLE, Ended, Rig, assert_contains};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const HUGE: u64 = 1 << 40;

/// What the refusal says, an amount just past the limit and one far past it, and what makes the
/// files for an amount and gives the arguments.
type Limit = (&'static str, [u64; 2], fn(&Rig, u64) -> String);

fn within_a_gigabyte(rig: &Rig, arguments: &str) -> Ended {
    let mut shell = rig.program("sh");
    shell.args(["-c", r#"ulimit -v 976562 && exec "$@""#, "sh", EXECUTABLE]);
    Ended::of(shell.args(arguments.split(' ')))
}

fn assert_refused(limits: &[Limit]) {
    let mut faults = Vec::new();
    for (phrase, amounts, arguments) in limits {
        for amount in amounts {
            let rig = Rig::new();
            let ended = within_a_gigabyte(&rig, &arguments(&rig, *amount));
            let said = Vec::from_iter(ended.stderr.split_whitespace()).join(" ");
            if ended.code != Some(2) || !said.contains(phrase) {
                faults.push(format!("{phrase:?} at {amount}: {:?}, {said:.600}", ended.code));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// `text` so many times, with the number of each in place of `@`.
fn numbered(text: &str, count: u64) -> String {
    (0..count).map(|number| text.replace('@', &number.to_string())).collect()
}

fn repeated(text: &str, count: u64) -> String {
    text.repeat(count as usize)
}

/// A file of zeros that takes no room.
fn sparse(rig: &Rig, name: &str, size: u64) {
    File::create(rig.path(name)).unwrap().set_len(size).unwrap();
}

fn document(rig: &Rig, text: &str) -> String {
    rig.write("a.yaml", text);
    "validate a.yaml".to_owned()
}

const FLOW: &str = "id: w, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 125b";

/// A scenario of 100 s with the link `l` and the flow `w`, in which `keys` replace those.
fn scenario(rig: &Rig, keys: &str) -> String {
    let topology = "{ nodes: [a, b], links: [{ id: l, between: [a, b] }] }";
    let usual = format!("name: a, duration: 100s, topology: {topology}, workloads: [{{ {FLOW} }}]");
    document(rig, &format!("version: 0\n<<: {{ {usual} }}\n{keys}"))
}

fn links(rig: &Rig, count: u64, keys: &str) -> String {
    let links = numbered(&format!("{{ id: l@, between: [a, b], {keys} }}, "), count);
    scenario(rig, &format!("topology: {{ nodes: [a, b], links: [{links}] }}"))
}

fn queue(rig: &Rig, keys: &str) -> String {
    links(rig, 1, &format!("both: {{ rate: 1mbit, queue: {{ {keys} }} }}"))
}

/// Of the file `data`.
fn traced_links(rig: &Rig, count: u64, keys: &str) -> String {
    links(rig, count, &format!("model: {{ kind: trace, both: {{ file: data, {keys} }} }}"))
}

fn sampled_link(rig: &Rig) -> String {
    let jitter = "amount: 1ms, distribution: table, table: { file: data }";
    links(rig, 1, &format!("both: {{ delay: 1s, jitter: {{ {jitter} }} }}"))
}

fn traffic(rig: &Rig, keys: &str) -> String {
    scenario(rig, &format!("workloads: [{{ id: w, from: a, to: b, {keys} }}]"))
}

fn program(rig: &Rig, keys: &str) -> String {
    scenario(rig, &format!("workloads: [{{ id: w, kind: command, node: a, {keys} }}]"))
}

fn experiment(rig: &Rig, keys: &str, nodes: &str) -> String {
    let nodes = format!("[{{ id: start, type: start }}, {nodes} {{ id: end, type: end }}]");
    document(rig, &format!("version: 9\nname: a\nnodes: {nodes}\n{keys}"))
}

fn node(rig: &Rig, keys: &str) -> String {
    experiment(rig, "", &format!("{{ id: a, {keys} }},"))
}

fn load(rig: &Rig, rate: u64, duration_ms: u64, keys: &str) -> String {
    let profile = format!("{{ shape: constant, rate: {rate}, duration_ms: {duration_ms} }}");
    let request = "{ method: GET, url: 'http://127.0.0.1:9' }";
    node(rig, &format!("type: http, request: {request}, load: {{ profile: {profile}, {keys} }}"))
}

fn routes(rig: &Rig, routes: &str) -> String {
    rig.write("a.yaml", &format!("name: a\nprotocol: http\nbind: 127.0.0.1:9\nroutes: [{routes}]"));
    "emulate --check a.yaml".to_owned()
}

/// Two axes of the flow's and the link's params.
fn matrix(rig: &Rig, rates: u64, losses: u64) -> String {
    let (rates, losses) = (numbered("1@bit, ", rates), numbered("0.@1%, ", losses));
    rig.write("matrix.yaml", &format!("rate: [{rates}]\nloss: [{losses}]"));
    "run lossy.yaml --matrix-file matrix.yaml".to_owned()
}

#[rustfmt::skip]
#[test]
fn the_limits_of_a_file_and_of_what_it_expands_to() {
    assert_refused(&[
        ("limit of 4 MiB", [4 * MIB + 1, 200 * MIB], |rig, n| { sparse(rig, "a.yaml", n); "run a.yaml".into() }),
        ("limit of 4 MiB", [2 * MIB, 50 * MIB], |rig, n| document(rig, &format!("{{ a: [{}", repeated("1,", n)))),
        ("limit of 32 MiB", [32 * MIB, 40 * MIB], |rig, n| {
            document(rig, &format!(r#"{{"version":0,"name":"{}"#, repeated(&format!("{}-", "a".repeat(127)), n / 128)))
        }),
        ("limit of 256 MiB", [256 * MIB + 1, HUGE], |rig, n| { sparse(rig, "a.yaml", n); "run a.yaml".into() }),
        ("more than 32 deep", [32, 200], |rig, n| scenario(rig, &format!("a: {}{}", repeated("[", n), repeated("]", n)))),
        ("more than 32 deep", [32, MIB], |rig, n| scenario(rig, &format!("a:\n{}", repeated("- ", n)))),
        ("more than 200,000 maps", [200_001, 400_000], |rig, n| {
            rig.write("a.json", &format!(r#"{{"nodes": [{}{{}}]}}"#, repeated("{},", n - 1)));
            "validate a.json".into()
        }),
        ("more than 200,000 maps", [201, 400], |rig, n| {
            let template = format!("templates: {{ a: {{ content: [{}] }} }}", repeated("{},", 1000));
            scenario(rig, &format!("{template}\nworkloads: [{}]", repeated("{ use: a },", n)))
        }),
        ("1,000,000 values", [6, 30], |rig, n| {
            let level = |n| format!("a{}: &a{0} [{}]\n", n + 1, repeated(&format!("*a{n}, "), 10));
            scenario(rig, &format!("a0: &a0 []\n{}", String::from_iter((0..n).map(level))))
        }),
        ("more than 8 deep", [8, 1000], |rig, n| {
            let level = |n| format!("t{n}: {{ content: {{ use: t{} }} }}, ", n + 1);
            let levels = String::from_iter((0..n).map(level));
            scenario(rig, &format!("templates: {{ {levels} t{n}: {{ content: 1 }} }}\nseed: {{ use: t0 }}"))
        }),
        ("more than 10,000 times", [100, 5000], |rig, n| {
            let inner = format!("a: {{ content: [] }}, b: {{ content: [{}] }}", repeated("{ use: a },", n));
            scenario(rig, &format!("templates: {{ {inner} }}\ntimeline: [{}]", repeated("{ use: b },", n)))
        }),
        ("limit of 4 MiB in all", [4, 20], |rig, n| {
            (0..n).for_each(|it| rig.write(&format!("{it}.yaml"), &format!("content: []\n#{}", repeated("-", MIB))));
            scenario(rig, &format!("timeline: [{}]", numbered("{ include: @.yaml },", n)))
        }),
        ("limit of 8 MiB in all", [8, 5000], |rig, n| {
            experiment(rig, &format!("#{}", repeated("-", MIB)), "");
            rig.write("b.yaml", &rig.read("a.yaml"));
            scenario(rig, &format!("workloads: [{}]", numbered("{ id: w@, kind: experiment, node: a, file: b.yaml },", n)))
        }),
    ]);
}

#[rustfmt::skip]
#[test]
fn the_limits_of_data_files() {
    assert_refused(&[
        ("limit of 128 MiB", [128 * MIB + 1, HUGE], |rig, n| { sparse(rig, "data", n); traced_links(rig, 1, "format: csv") }),
        ("limit of 16 MiB", [16 * MIB + 1, HUGE], |rig, n| { sparse(rig, "data", n); sampled_link(rig) }),
        ("limit of 256 MiB in all", [3, 90], |rig, n| {
            (0..n).for_each(|it| sparse(rig, &format!("{it}.csv"), 86 * MIB));
            links(rig, n, "model: { kind: trace, both: { file: @.csv } }")
        }),
        ("longer than 64 KiB", [64 * KIB + 1, 100 * MIB], |rig, n| {
            rig.write("data", &repeated(",", n));
            traced_links(rig, 1, "format: csv")
        }),
        ("more than 2,000,000 rows", [2_000_001, 1_000_000_000_000], |rig, n| {
            rig.write("data", &n.to_string());
            traced_links(rig, 1, "format: mahimahi, window: 1ms")
        }),
        ("more than 4,000,000 rows", [3, 1000], |rig, n| {
            (0..n).for_each(|it| rig.write(&it.to_string(), &(1_333_333 + it).to_string()));
            links(rig, n, "model: { kind: trace, both: { file: '@', format: mahimahi, window: 1ms } }")
        }),
        ("more than 100,000 packets", [100_001, 2_000_000], |rig, n| {
            rig.write("a.csv", &repeated("0,16b\n", n));
            traffic(rig, "kind: trace-replay, trace: { file: a.csv }")
        }),
        ("1,000,000 samples", [1_000_001, 8_000_000], |rig, n| { rig.write("data", &repeated("1 ", n)); sampled_link(rig) }),
    ]);
}

#[rustfmt::skip]
#[test]
fn the_limits_of_a_scenario() {
    assert_refused(&[
        ("1024", [1025, 20_000], |rig, n| scenario(rig, &format!("topology: {{ chain: {{ nodes: [{}] }} }}", numbered("n@,", n)))),
        ("1024", [1025, 20_000], |rig, n| scenario(rig, &format!("topology: {{ nodes: [{}], links: [] }}", numbered("n@,", n)))),
        ("4096", [4097, 10_000], |rig, n| links(rig, n, "")),
        ("8192", [8193, 20_000], |rig, n| {
            let routes = repeated("{ node: a, to: b, via: l },", n);
            scenario(rig, &format!("topology: {{ nodes: [a, b], links: [{{ id: l, between: [a, b] }}], routes: [{routes}] }}"))
        }),
        ("1 to 32 letters", [33, MIB], |rig, n| scenario(rig, &format!("name: {}", repeated("z", n)))),
        ("1000000", [1_000_001, HUGE], |rig, n| links(rig, 1, &format!("cost: {n}"))),
        ("65535", [65_536, HUGE], |rig, n| links(rig, 1, &format!("mtu: {n}"))),
        ("1000000p", [1_000_001, HUGE], |rig, n| queue(rig, &format!("limit: {n}p"))),
        ("1gib", [(1 << 30) + 1, HUGE], |rig, n| queue(rig, &format!("limit: {n}b"))),
        ("10s", [10_001, HUGE], |rig, n| queue(rig, &format!("discipline: codel, target: {n}ms"))),
        ("65536", [65_537, HUGE], |rig, n| queue(rig, &format!("discipline: fq-codel, flows: {n}"))),
        ("1mib", [MIB + 1, HUGE], |rig, n| queue(rig, &format!("discipline: fq-codel, quantum: {n}b"))),
        ("10000 copies", [10_002, 100_000_000_000], |rig, n| {
            scenario(rig, &format!("timeline: [{{ at: 0s, link: l, every: 1ns, count: {n}, set: {{ both: {{ loss: 1% }} }} }}]"))
        }),
        ("1000000 events", [101, 5000], |rig, n| {
            scenario(rig, &format!("timeline: [{}]", repeated("{ at: 0s, link: l, every: 10ms, set: { both: { loss: 1% } } },", n)))
        }),
        ("10000000 changes of state", [9999, 1], |rig, n| {
            links(rig, 1, &format!("model: {{ kind: periodic, states: [{{ for: {n}ns }}, {{ for: {n}ns, outage: true }}] }}"))
        }),
        ("1000000000 rows", [99, 1], |rig, n| {
            rig.write("data", "time,rate\n0s,1mbit");
            traced_links(rig, 1, &format!("format: csv, period: {n}ns"))
        }),
        ("more than 1000000", [1_000_001, 1_000_000_000], |rig, n| {
            scenario(rig, &format!("duration: {n}ms\nmeasure: {{ series: {{ bin: 1ms }} }}"))
        }),
        ("10000", [10_001, HUGE], |rig, n| scenario(rig, &format!("measure: {{ recovery: {{ baseline-bins: {n} }} }}"))),
        ("200", [201, 5000], |rig, n| {
            scenario(rig, &format!("expect: {{ checks: [{}] }}", numbered("{ metric: w.lost, value: < @ },", n)))
        }),
        ("100000", [100_001, HUGE], |rig, n| {
            scenario(rig, &format!("expect: {{ repetitions: {n}, checks: [{{ metric: w.lost, value: < 1 }}] }}"))
        }),
        ("1472", [1473, 65_507], |rig, n| traffic(rig, &format!("kind: udp-cbr, rate: 1mbit, packet-size: {n}b"))),
        ("65507b", [65_508, HUGE], |rig, n| traffic(rig, &format!("kind: udp-cbr, rate: 1mbit, packet-size: {n}b"))),
        ("2^32 packets", [42_949_673, HUGE], |rig, n| traffic(rig, &format!("kind: udp-cbr, rate: {n}kbit, packet-size: 125b"))),
        ("100000", [100_001, HUGE], |rig, n| {
            traffic(rig, &format!("kind: udp-bursty, packet-size: 99b, gap: 1ms, pause: 1s, burst-packets: {n}"))
        }),
        ("1024", [1025, HUGE], |rig, n| traffic(rig, &format!("kind: tcp-bulk, connections: {n}"))),
        ("1gib", [(1 << 30) + 1, HUGE], |rig, n| traffic(rig, &format!("kind: request-response, request: 1b, response: {n}b"))),
        ("256", [257, 20_000], |rig, n| program(rig, &format!("run: [{}]", repeated("a,", n)))),
        ("64", [65, 20_000], |rig, n| program(rig, &format!("run: [a], env: {{ {} }}", numbered("A@: a,", n)))),
    ]);
}

#[rustfmt::skip]
#[test]
fn the_limits_of_an_experiment() {
    const WEEK_MS: u64 = 604_800_000;
    assert_refused(&[
        ("larger than 4 MiB", [4 * MIB, 8 * MIB], |rig, n| experiment(rig, &format!("#{}", repeated("a", n)), "")),
        ("2000 nodes", [1999, 20_000], |rig, n| experiment(rig, "", &numbered("{ id: n@, type: delay, ms: 1 },", n))),
        ("64 parameters", [65, 20_000], |rig, n| experiment(rig, &format!("params: [{}]", numbered("{ name: p@ },", n)), "")),
        ("32 profiles", [33, 20_000], |rig, n| experiment(rig, &format!("profiles: [{}]", numbered("{ name: p@ },", n)), "")),
        ("65536 bytes", [64 * KIB + 1, MIB], |rig, n| {
            experiment(rig, &format!("params: [{{ name: p, value: {} }}]", repeated("z", n)), "")
        }),
        ("16 MiB", [257, 100_000], |rig, n| {
            let params = format!("params: [{{ name: p, value: {} }}]", repeated("z", 64 * KIB));
            experiment(rig, &params, &format!("{{ id: a, type: log, message: '{}' }},", repeated("{{p}}", n)))
        }),
        ("604800000", [WEEK_MS + 1, HUGE], |rig, n| experiment(rig, &format!("timeout_ms: {n}"), "")),
        ("10000 characters", [10_001, MIB], |rig, n| node(rig, &format!("type: log, message: {}", repeated("z", n)))),
        ("65507 bytes", [65_508, MIB], |rig, n| node(rig, &format!("type: udp, target: 127.0.0.1:9, text: {}", repeated("z", n)))),
        ("60000", [60_001, HUGE], |rig, n| node(rig, &format!("type: delay, ms: {n}"))),
        ("1000", [1001, HUGE], |rig, n| node(rig, &format!("type: loop, max: {n}"))),
        ("10000000", [10_000_001, HUGE], |rig, n| {
            node(rig, &format!("type: udp, target: 127.0.0.1:9, text: a, repeat: {{ interval_ms: 10, count: {n} }}"))
        }),
        ("512 characters", [512, MIB], |rig, n| {
            node(rig, &format!("type: wait_osc, bind: 127.0.0.1:9, address: /{}", repeated("*", n)))
        }),
        ("1000000", [1_000_001, HUGE], |rig, n| load(rig, n, 1000, "concurrency: 1")),
        ("50000", [50_001, HUGE], |rig, n| load(rig, 1, 1000, &format!("concurrency: {n}"))),
        ("604800000", [WEEK_MS + 1, HUGE], |rig, n| load(rig, 1, n, "")),
        ("64 routes", [65, 10_000], |rig, n| routes(rig, &numbered("{ path: /@, responses: [{}] },", n))),
        ("16 responses", [17, 50_000], |rig, n| routes(rig, &format!("{{ path: /, responses: [{}] }}", repeated("{},", n)))),
        ("16384 bytes", [16 * KIB + 1, HUGE], |rig, n| {
            sparse(rig, "S", n);
            if n < MIB { rig.write("S", &repeated("z", n)) }
            node(rig, "type: log, message: '{{secret.S}}'") + " --secrets-dir ."
        }),
    ]);
}

#[rustfmt::skip]
#[test]
fn the_limits_of_a_command() {
    assert_refused(&[
        ("100000", [100_001, HUGE], |_, n| format!("run lossy.yaml --repetitions {n}")),
        ("more than 100000 runs", [1001, 30_000], |rig, n| matrix(rig, n, n / 10)),
        ("the most is 10000", [101, 10_000], |rig, n| matrix(rig, n, 100) + " --repetitions 5"),
        ("more than 1000000 runs", [11, 10_000], |rig, n| matrix(rig, n, 1) + " --repetitions 100000"),
        ("0 to 10000", [10_001, HUGE], |_, n| format!("run lossy.yaml --retry retries={n}")),
        ("a day", [86_401, HUGE], |_, n| format!("run lossy.yaml --retry retry_wait={n}")),
        ("168h", [604_801, 1 << 32], |_, n| format!("run empty --timeout {n}")),
        ("limit of 256 MiB", [256 * MIB + 1, HUGE], |rig, n| {
            sparse(rig, "body", n);
            "send http POST http://127.0.0.1:9 --body @body".into()
        }),
    ]);
}

#[test]
fn too_many_frames_on_the_links_fail_the_run() {
    let rig = Rig::new();
    let topology = "{ nodes: [a, b], links: [{ id: l, between: [a, b], both: { delay: 50s } }] }";
    let flood = FLOW.replace("1mbit", "1gbit");
    scenario(&rig, &format!("topology: {topology}\nworkloads: [{{ {flood} }}]"));
    let ended = within_a_gigabyte(&rig, "run a.yaml").with_code(1);
    assert_contains(&ended.stdout, "over 4000000 frames were on the links at once");
}

#[test]
fn the_limits_of_regular_expressions() {
    fn matching(rig: &Rig, count: u64, pattern: &str) -> String {
        let keys = format!("type: assert_value, value: a, op: matches, expected: '{pattern}'");
        experiment(rig, "", &numbered(&format!("{{ id: n@, {keys} }},"), count))
    }
    assert_refused(&[
        ("128 MiB together", [30, 200], |rig, n| matching(rig, n, r"@\w{150}")),
        ("more than 10 MiB", [500, 100_000], |rig, n| matching(rig, 1, &format!(r"\w{{{n}}}"))),
        ("longer than 16 KiB", [8 * KIB + 1, 30 * KIB], |rig, n| {
            matching(rig, 1, &repeated(r"\w", n))
        }),
    ]);
    let rig = Rig::new();
    rig.call(&matching(&rig, 30, r"\w{150}"), 0);
}
