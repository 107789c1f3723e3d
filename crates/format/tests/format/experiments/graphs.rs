//! The shapes that a graph may have, and what is known along its paths.

use proptest::prelude::*;
use wiretrial_format::experiment::plan::{Edge, Port};

use super::*;

const BRANCH: &str = "branch_value, value: a, op: empty";
const LOOP: &str = "loop, max: 2";
const UNTIL: &str = "loop, max: 2, until: { value: '{{reply}}', op: empty }";
const READ: &str = "log, message: '{{reply.text}}'";
const CHECK: &str = "assert_status, status: 200";

pub(super) fn cases() -> Vec<(String, &'static str)> {
    let load =
        format!("{GET}, load: {{ profile: {{ shape: poisson, rate: 1, duration_ms: 100 }} }}");
    let send = "ws_send, connection: b, text: x";
    vec![
        (wired(&[LOG], "s a z, a s"), "graph.start_input s"),
        (wired(&[LOG], "s a:yes z"), "graph.port_unexpected a"),
        (wired(&[LOG], "s z a z"), "graph.port_unexpected z"),
        (sketch(&[BRANCH]), "graph.outputs_required a"),
        (sketch(&[]) + "edges: []", "graph.outputs_required s"),
        (wired(&[LOOP, LOG], "s a:body b z, a:done z"), "loop.no_return a"),
        (wired(&[LOOP, "join"], "s a:body b a:done z"), "loop.body_unsupported b"),
        (wired(&[LOOP, LOG, LOG], "s a:body b a:done z, a:body c a"), "loop.body_parallel a"),
        (wired(&[LOOP, WAIT], "s a:body b:matched a:done z, b:timeout z"), "loop.body_leaves b"),
        (wired(&[LOOP, LOG], "s a:body b a:done z, s b"), "loop.body_entered b"),
        (wired(&[LOOP, LOG], "s a:body b a:done z, a:limit b"), "loop.body_entered b"),
        (wired(&[LOG, BRANCH], "s a b:yes z, b:no a"), "graph.cycle b"),
        (wired(&[LOOP, LOG, BRANCH], "s a:body b a:done c:yes z, c:no a"), "graph.cycle c"),
        (wired(&[LOOP, BRANCH, LOG], "s a:body b:yes a:done z, b:no c b"), "graph.cycle c"),
        (wired(&[LOG, LOG], "s z, a b z"), "graph.unreachable a"),
        (wired(&[LOOP, LOG], "s z, a:body b a:done z"), "graph.unreachable a"),
        (wired(&[LOOP, BRANCH, LOG], "s a:body b:yes a:done z, b:no c a:limit z"), ""),
        (sketch(&[send, WS]), "ws.connection_after a.connection"),
        (
            wired(&["fork", WS, send], "s a:branch1 b z, a:branch2 c z"),
            "ws.connection_after c.connection",
        ),
        (wired(&[BRANCH, WS, send], "s a:yes b c z, a:no c"), ""),
        (sketch(&[&load, CHECK]), "graph.needs_http b"),
        (
            wired(&["fork", GET, "join", CHECK], "s a:branch1 b c d z, a:branch2 c"),
            "graph.needs_http d",
        ),
        (wired(&[LOOP, GET, CHECK], "s a:body b a:done c z"), ""),
        (wired(&[LOOP, CHECK, GET], "s a:body b c a:done z"), "graph.needs_http b"),
        (sketch(&[READ]), "name.unknown a.message"),
        (wired(&[WAIT, READ], "s a:matched z, a:timeout b z"), "name.unknown b.message"),
        (sketch(&[&format!("{WAIT}, count: 0"), READ]), "name.unknown b.message"),
        (wired(&[WAIT, READ], "s a:matched b z, a:timeout b"), "name.not_on_every_path b.message"),
        (wired(&["fork", WAIT, "join", READ], "s a:branch1 b:matched c d z, a:branch2 c"), ""),
        (wired(&[UNTIL, WAIT, READ], "s a:body b:matched a:done c z, a:limit c"), ""),
        (
            wired(&[UNTIL, WAIT], "s a:body b:matched a:done z, b:timeout a"),
            "name.not_on_every_path a.value",
        ),
        (wired(&[LOOP, READ, WAIT], "s a:body b c:matched a:done z"), "name.unknown b.message"),
    ]
}

#[test]
fn edges_keep_their_file_order_at_both_ends() {
    let plan =
        plan(&wired(&["fork", LOOP, LOG, "join"], "s a:branch2 d z, a:branch1 b:body c b:done d"));
    let edge = |port, to, input, returns| Edge { port, to, input, returns };
    let outputs = |node: usize| plan.nodes[node].outputs.clone();
    assert_eq!(outputs(1), [edge(Port::Branch2, 4, 0, false), edge(Port::Branch1, 2, 0, false)]);
    assert_eq!(outputs(2), [edge(Port::Body, 3, 0, false), edge(Port::Done, 4, 1, false)]);
    assert_eq!(outputs(3), [edge(Port::Next, 2, 1, true)]);
    assert_eq!((plan.nodes[4].inputs, plan.start, plan.end), (2, 0, 5));
}

#[test]
fn without_edges_nodes_follow_each_other_by_their_first_output() {
    let (implied, written) = (sketch(&[WAIT, LOG]), wired(&[WAIT, LOG], "s a:matched b z"));
    assert_eq!(load(&implied).to_json(), load(&written).to_json());
}

#[test]
fn the_largest_graph_of_loops_and_variables_is_planned_on_a_small_stack() {
    let mut nodes = "  - { id: n0, type: start }\n  - { id: z, type: end }\n".to_owned();
    let mut edges = "  - { from: n0, to: l1 }\n  - { from: l999, port: done, to: z }\n".to_owned();
    for n in 1..=999 {
        let until = format!("{{ value: '{{{{v1}}}}{{{{v{n}}}}}', op: empty }}");
        nodes += &format!("  - {{ id: l{n}, type: loop, max: 1, until: {until} }}\n");
        nodes += &format!("  - {{ id: w{n}, type: {WAIT}, variable: v{n} }}\n");
        edges += &format!("  - {{ from: l{n}, port: body, to: w{n} }}\n");
        edges += &format!("  - {{ from: w{n}, port: matched, to: l{n} }}\n");
        edges
            .extend((n > 1).then(|| format!("  - {{ from: l{}, port: done, to: l{n} }}\n", n - 1)));
    }
    let yaml = format!("version: 9\nname: t\nnodes:\n{nodes}edges:\n{edges}");
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    assert_eq!(thread.spawn(move || plan(&yaml).nodes.len()).unwrap().join().unwrap(), 2000);
}

proptest! {
    /// Every output leads somewhere at random, so most of these graphs have a cycle of some kind.
    #[test]
    fn a_graph_is_refused_with_a_reason_or_ends_once_its_loops_do(
        nodes in prop::collection::vec((0..5_usize, [0..7_usize, 0..7]), 1..6),
    ) {
        let kinds: [(_, &[_]); 5] = [
            (LOG, &["next"]),
            ("join", &["next"]),
            (BRANCH, &["yes", "no"]),
            (UNTIL, &["body", "done"]),
            (WAIT, &["matched"]),
        ];
        let mut paths = "s a".to_owned();
        for (from, (kind, targets)) in ('a'..).zip(&nodes) {
            for (port, target) in kinds[*kind].1.iter().zip(targets) {
                let to = ('a'..).take(nodes.len()).nth(*target).filter(|to| *to != from);
                paths += &format!(", {from}:{port} {}", to.unwrap_or('z'));
            }
        }
        let types: Vec<_> = nodes.iter().map(|(kind, _)| kinds[*kind].0).collect();
        match try_plan(&wired(&types, &paths)) {
            Err(problems) => prop_assert!(!summary(&problems).is_empty()),
            Ok(plan) => {
                let mut reached = vec![plan.start];
                for _ in 0..plan.nodes.len() {
                    let edges = reached.iter().flat_map(|node| &plan.nodes[*node].outputs);
                    reached = edges.filter(|edge| !edge.returns).map(|edge| edge.to).collect();
                }
                prop_assert!(reached.is_empty());
            }
        }
    }
}
