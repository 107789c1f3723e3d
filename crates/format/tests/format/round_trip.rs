//! Random scenarios: the valid ones keep their hash, and damaged ones are refused without a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;

use crate::{assert_stands_alone, data_folder, load_in, sketch, try_load_in};

/// Some of `keys`, in any order, as the inside of a map.
fn some_of(keys: Vec<String>) -> impl Strategy<Value = String> {
    let most = keys.len();
    subsequence(keys, 0..=most).prop_shuffle().prop_map(|keys| keys.join(", "))
}

fn direction() -> impl Strategy<Value = String> {
    let shape = select(vec!["uniform", "normal", "table, table: { file: samples.txt }"]);
    let queue =
        select(vec!["", "limit: 30ms", "discipline: fq-codel, ecn: false", "discipline: pie"]);
    let numbers = (0..=100_000_000_u32, 1..u64::MAX, 0..1_000_000_u64);
    (numbers, shape, queue).prop_flat_map(|((chance, rate, jitter), shape, queue)| {
        let chance = format!("{}.{:06}%", chance / 1_000_000, chance % 1_000_000);
        let keys = some_of(vec![
            format!("loss: {chance}"),
            format!("corrupt: {chance}"),
            format!("reorder: {{ share: {chance}, gap: 2 }}"),
            format!("drop: [{rate}, 3]"),
            format!("jitter: {{ amount: {jitter}ns, keep-order: true, distribution: {shape} }}"),
            format!("queue: {{ {queue} }}"),
        ]);
        keys.prop_map(move |keys| format!("{{ delay: 50ms, rate: {rate}bit, {keys} }}"))
    })
}

fn scenario() -> impl Strategy<Value = String> {
    let extra = select(vec![
        "",
        "mtu: 1500",
        "profile: intermittent",
        "model: { kind: trace, both: { file: link.csv, offset: 1s }, repeat: false }",
        "model: { kind: periodic, states: [{ for: 1s }, { for: 2s, set: { both: { loss: null } } }] }",
    ]);
    let word = prop_oneof![
        "[^{}\0]{0,12}",
        select(vec!["null", "~", "1e3", "{{x}}", "", "\u{ffff}\u{2028} \u{85}"])
            .prop_map(String::from)
    ];
    (direction(), direction(), extra, word, any::<u64>()).prop_flat_map(|(forward, reverse, extra, word, seed)| {
        let escapes = word.chars().map(|character| format!("\\U{:08x}", character as u32));
        let word = format!("\"{}\"", escapes.collect::<String>());
        let link = format!("link: forward: {forward}, reverse: {reverse}, {extra}");
        let workloads = format!(
            "workloads: [{{ id: w, kind: trace-replay, from: a, to: b, trace: {{ file: packets.csv }} }}, \
             {{ id: Yes, kind: command, node: a, run: [x, {word}], env: {{ 'NULL': {word} }} }}]"
        );
        let sections = vec![
            format!("seed: {seed}"),
            format!("params: {{ text: {word}, lag: 5 ms, twice: \"{{lag * 2}}\", count: 007 }}"),
            "timeline: [{ at: 1s, link: l, set: { both: { duplicate: 1%, drop: [] } }, every: 2s }]".to_owned(),
            "measure: { recovery: { basis: arrival }, capture: [l] }".to_owned(),
            "expect: { repetitions: 5, checks: [{ metric: w.lost, to: 1s, max: <= 3 }] }".to_owned(),
        ];
        subsequence(sections, 0..=5).prop_map(move |sections| {
            sketch(&[&link, &workloads].into_iter().chain(&sections).map(String::as_str).collect::<Vec<_>>())
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn both_long_forms_keep_the_hash(text in scenario()) {
        assert_stands_alone(&load_in(data_folder().path(), &text));
    }

    #[test]
    fn one_wrong_word_gives_a_valid_scenario_or_located_problems(
        text in scenario(),
        place: Index,
        word in select(vec!["0", "null", "[]", "{}", "x", "true", "18446744073709551615ns", "100%"]),
    ) {
        let words: Vec<_> = text.split([' ', ',', ':', '[', ']', '\n']).filter(|it| it.len() > 1).collect();
        let victim = place.get(&words);
        let start = victim.as_ptr().addr() - text.as_ptr().addr();
        let damaged = format!("{}{word}{}", &text[..start], &text[start + victim.len()..]);
        match try_load_in(data_folder().path(), &damaged) {
            Ok(scenario) => assert_stands_alone(&scenario),
            Err(problems) => prop_assert!(problems.iter().all(|it| it.location.is_some()), "{problems:?}"),
        }
    }
}
