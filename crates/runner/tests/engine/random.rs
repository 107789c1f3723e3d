//! Random scenarios that use every kind of impairment, queue, event, model and flow.

use wiretrial_base::{Seed, Stream};

use crate::rig::{MS, Rig};

/// A chain from `a` to `b`, in parts that a test can add to.
#[derive(Clone)]
pub(crate) struct Case {
    seed: u64,
    pub nodes: Vec<String>,
    pub links: Vec<String>,
    pub workloads: Vec<String>,
    events: Vec<String>,
    /// Of each link, forward.
    hops: Vec<Hop>,
}

/// The best that a direction ever is.
#[derive(Clone, Copy)]
struct Hop {
    least_delay_ns: u64,
    /// Absent where frames need not take their time at a rate.
    rate: Option<u64>,
}

pub(crate) const BIN_NS: u64 = 100 * MS;
const RATES: [u64; 3] = [900_001, 4_000_000, 30_000_000];

struct Dice(Stream);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len() as u64) as usize]
    }

    /// One of `choices` with a comma, one time in three.
    fn maybe(&mut self, choices: &[&str]) -> String {
        if self.0.below(3) == 0 { format!("{}, ", self.pick(choices)) } else { String::new() }
    }

    fn direction(&mut self, rate: u64, delay_ms: u64) -> String {
        let keys = [
            self.maybe(&[
                "loss: 5%",
                "drop: [1, 64, 65, 300]",
                "loss: { model: gilbert-elliott, p: 2%, r: 10%, loss-bad: 90%, loss-good: 0.1% }",
                "loss: { model: markov4, p13: 1%, p31: 20%, p32: 10%, p23: 30%, p14: 2% }",
            ]),
            self.maybe(&["duplicate: 3%", "duplicate: 60%"]),
            self.maybe(&["corrupt: 4%"]),
            self.maybe(&[
                "jitter: 4ms",
                "jitter: { amount: 1ms, distribution: normal, keep-order: true }",
                "jitter: { amount: 5ms, distribution: pareto }",
                "reorder: { share: 10%, gap: 3 }",
            ]),
            self.pick(&[
                "",
                "queue: { limit: 8p }, ",
                "queue: { limit: 9kb }, ",
                "queue: { limit: 40ms }, ",
                "queue: { discipline: codel }, ",
                "queue: { discipline: fq-codel, limit: 60p }, ",
                "queue: { discipline: pie }, ",
            ])
            .to_owned(),
        ];
        format!("{{ {}rate: {rate}bit, delay: {delay_ms}ms }}", keys.concat())
    }

    fn workload(&mut self) -> String {
        let pattern = self.pick(&[
            "kind: udp-cbr, rate: 800kbit",
            "kind: udp-cbr, rate: 3mbit",
            "kind: udp-poisson, rate: 1mbit",
            "kind: udp-onoff, rate: 4mbit, on: 30ms, off: 120ms, distribution: exponential",
            "kind: udp-bursty, burst-packets: 12, gap: 20us, pause: 45ms",
        ]);
        let size = self.pick(&[200, 1000, 3000]);
        let span = self.maybe(&["start: 130ms", "stop: 1700ms"]);
        let option =
            self.pick(&["", "echo: true", "ip: v6", "udp-checksum: false", "ip: v6, echo: true"]);
        format!("from: a, to: b, {pattern}, packet-size: {size}b, {span}{option}")
    }
}

/// No model or event makes a link faster than it is written, except the Mahimahi trace.
const MODELS: [&str; 5] = [
    "kind: periodic, begin: 70ms, states: [{ for: 300ms }, { for: 40ms, outage: true }, \
     { for: 90ms, set: { both: { rate: 500kbit, loss: 20% } } }]",
    "kind: markov, start: x, states: [{ id: x, stay: 200ms, to: { y: 60%, z: 40% } }, \
     { id: y, stay: 80ms, to: { x: 50%, z: 50% }, set: { forward: { delay: 150ms } } }, \
     { id: z, stay: 30ms, to: { x: 100% }, down: true }]",
    "kind: trace, both: { file: rows.csv, offset: random }",
    "kind: trace, repeat: false, forward: { file: stall.csv }",
    "kind: trace, forward: { file: cell, format: mahimahi, offset: random }",
];

impl Case {
    pub(crate) fn new(seed: u64) -> Self {
        let mut dice = Dice(Seed(seed).stream(&["case"]));
        let names = dice.pick(&[&["a", "b"][..], &["a", "r", "b"], &["a", "r", "s", "b"]]);
        let (mut links, mut events, mut hops) = (Vec::new(), Vec::new(), Vec::new());
        for (n, ends) in names.windows(2).enumerate() {
            let (rate, delay_ms) = (dice.pick(&RATES), dice.pick(&[4, 25, 120]));
            let (forward, reverse) = (dice.direction(rate, delay_ms), dice.direction(RATES[1], 9));
            let model = (dice.0.below(3) == 0).then(|| dice.pick(&MODELS));
            hops.push(Hop {
                least_delay_ns: if forward.contains("reorder") {
                    0
                } else {
                    (delay_ms - if forward.contains("jitter") { 4 } else { 0 }) * MS
                },
                rate: (model != Some(MODELS[4])).then_some(rate),
            });
            let own = match model {
                Some(_) => &[][..],
                None => dice.pick(&[
                    &[][..],
                    &["at: 650ms, outage: 70ms, every: 400ms, count: 3"],
                    &["at: 800ms, down: true", "at: 1030ms, up: true"],
                    &[
                        "at: 700ms, set: { both: { rate: 300kbit, delay: 400ms } }",
                        "at: 1s, set: { both: { delay: 120ms } }",
                    ],
                ]),
            };
            events.extend(own.iter().map(|event| format!("link: l{n}, {event}")));
            let model = model.map(|keys| format!("model: {{ {keys} }}")).unwrap_or_default();
            links.push(format!(
                "{{ id: l{n}, between: [{}], mtu: 1400, forward: {forward}, reverse: {reverse}, {model} }}",
                ends.join(", ")
            ));
        }
        let node = |name: &&str| match *name {
            "a" | "b" => name.to_string(),
            _ => format!("{{ id: {name}, role: router }}"),
        };
        let workloads =
            (0..=dice.0.below(3)).map(|n| format!("id: f{n}, {}", dice.workload())).collect();
        Self { seed, nodes: names.iter().map(node).collect(), links, workloads, events, hops }
    }

    pub(crate) fn rig(&self) -> Rig {
        let topology = format!(
            "ip: dual, nodes: [{}], links: [\n  {}]",
            self.nodes.join(", "),
            self.links.join(",\n  ")
        );
        let rig = Rig::network("2s", &topology)
            .timeline(&self.events.iter().map(String::as_str).collect::<Vec<_>>())
            .with(&format!("measure: {{ series: {{ bin: {BIN_NS}ns }} }}"))
            .file("rows.csv", "time,rate,loss\n0s,900kbit,0%\n130ms,400kbit,3%\n200ms,800kbit,3%\n")
            .file("stall.csv", "time,rate\n0s,900kbit\n600ms,0bit\n900ms,700kbit\n")
            .file("cell", "1\n1\n2\n9\n9\n10\n11\n40\n")
            .seed(self.seed);
        self.workloads.iter().fold(rig, |rig, keys| rig.workload(keys))
    }

    /// No packet with this payload can cross the chain sooner. Fragments overlap on the way, so
    /// each link counts with the least that a last fragment can be.
    pub(crate) fn least_delay_ns(&self, payload: u64) -> u64 {
        let bytes = if payload > 1400 { 42 } else { payload + 42 };
        let sending = |rate| bytes * 8 * 1000 * MS / rate;
        self.hops.iter().map(|hop| hop.least_delay_ns + hop.rate.map_or(0, sending)).sum()
    }
}
