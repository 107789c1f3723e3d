//! The canonical form, its hash, and scenarios made from others.

use std::fmt::Write;

use sha2::{Digest, Sha256};
use wiretrial_base::{Seed, Time};
use wiretrial_format::{Capture, MeasureOverrides, json_schema};

use crate::{assert_stands_alone, data_folder, load, load_in, sketch, try_load_in};

#[test]
fn the_canonical_form_has_format_order_long_forms_and_no_defaults() {
    let scenario = load(&sketch(&[
        "measure: { series: { bin: 1000ms }, packets: false }",
        "backend: auto",
        "link: both: { jitter: 0.5ms, delay: 1 MS, loss: 1% }, cost: 1",
    ]));
    let expected = concat!(
        r#"{"version":0,"name":"t","duration":"10s","topology":{"nodes":["a","b"],"links":[{"id":"l","#,
        r#""between":["a","b"],"both":{"loss":{"model":"random","p":"1%"},"delay":"1ms","#,
        r#""jitter":{"amount":"500us"}}}]},"workloads":[{"id":"w","kind":"udp-cbr","from":"a","#,
        r#""to":"b","rate":"1mbit","packet-size":"1kb"}]}"#,
    );
    assert_eq!(scenario.canonical_json(), expected);
    assert_eq!(scenario.plan().hash, format!("sha256:{}", hex::encode(Sha256::digest(expected))));
}

#[test]
fn only_one_of_the_hashes_covers_the_seed() {
    let (plain, written) = (load(&sketch(&[])), load(&sketch(&["seed: 7"])));
    let seeded = plain.with_seed(Seed(7));
    assert_eq!(seeded.plan().hash, written.plan().hash);
    assert_ne!(seeded.plan().hash, plain.plan().hash);
    assert_eq!(seeded.plan().hash_without_seed, plain.plan().hash);
    assert_eq!(plain.differences(&seeded), ["seed"]);
}

#[test]
fn measure_overrides_are_checked_and_equal_the_written_keys() {
    let plain = load(&sketch(&[]));
    let (bin, capture) = (Some(Time::from_millis(50)), Some(Capture::All));
    let changed =
        plain.with_measure(&MeasureOverrides { bin, capture, ..Default::default() }).unwrap();
    let written = load(&sketch(&["measure: { series: { bin: 50ms }, capture: [l] }"]));
    assert_eq!(changed.plan().hash, written.plan().hash);
    assert_eq!(plain.with_measure(&Default::default()).unwrap().plan().hash, plain.plan().hash);

    let (bin, capture) = (Some(Time(1)), Some(Capture::Links(vec!["no such".to_owned()])));
    let problems =
        plain.with_measure(&MeasureOverrides { bin, capture, ..Default::default() }).unwrap_err();
    let codes: Vec<_> = problems.iter().map(|problem| problem.code.as_str()).collect();
    assert_eq!(codes, ["value.range", "link.unknown"]);
}

#[test]
fn an_edit_is_checked_and_planned_again() {
    let scenario = load(&sketch(&["timeline: [{ at: 5s, link: l, down: true }]"]));
    let lasting =
        |millis| scenario.edited(|document| document.duration = Time::from_millis(millis).into());
    assert_eq!(lasting(6000).unwrap().plan().flows[0].stop, Time::from_secs(6));
    assert_eq!(lasting(5000).unwrap_err()[0].code, "time.late");
    let moved = scenario.edited(|document| {
        document.timeline.items_mut().for_each(|event| event.at = Time::ZERO.into());
    });
    assert_eq!(moved.unwrap().differences(&scenario), ["timeline[0].at"]);
}

#[test]
fn a_file_used_twice_is_embedded_once_even_after_its_first_use_is_removed() {
    let folder = data_folder();
    let trace = "trace: { file: packets.csv }";
    let scenario = load_in(
        folder.path(),
        &sketch(&[&format!(
            "workloads: [{{ id: w, kind: trace-replay, from: a, to: b, {trace} }},
            {{ id: x, kind: trace-replay, from: b, to: a, {trace} }}]"
        )]),
    );
    assert_eq!(scenario.files().map(|file| &file.name).collect::<Vec<_>>(), ["packets.csv"]);
    drop(folder);
    let second_alone =
        scenario.edited(|document| drop(document.workloads.get_mut().unwrap().remove(0)));
    for scenario in [scenario, second_alone.unwrap()] {
        assert_eq!(scenario.canonical_json().matches("\"packets\":").count(), 1);
        assert_stands_alone(&scenario);
    }
}

#[test]
fn a_data_file_that_is_read_again_gives_the_same_scenario_until_it_changes() {
    let folder = data_folder();
    let with = |keys: &str| {
        let trace = format!("link: model: {{ kind: trace, both: {{ file: own.csv, {keys} }} }}");
        load_in(folder.path(), &sketch(&[&trace]))
    };
    let write = |rate| {
        let rows = format!("time,rate\n0s,{rate}\n1s,77kbit\n");
        std::fs::write(folder.path().join("own.csv"), rows).unwrap();
    };
    write("31kbit");
    let (first, again) = (with(""), with(""));
    assert_eq!(again.canonical_json(), first.canonical_json());
    assert_stands_alone(&again);
    assert!(with("period: 9s").canonical_json().contains("9000000000"));
    write("32kbit");
    assert!(with("").canonical_json().contains("[32000,77000]"));
}

#[test]
fn a_seed_that_is_given_later_stands_where_a_written_one_does() {
    let (given, written) = (load(&sketch(&[])).with_seed(Seed(5)), load(&sketch(&["seed: 5"])));
    let text = serde_json::to_string(written.document()).unwrap();
    let hash = format!("sha256:{}", hex::encode(Sha256::digest(&text)));
    for scenario in [given, written] {
        assert_eq!((&scenario.canonical_json(), &scenario.plan().hash), (&text, &hash));
        assert_eq!(scenario.plan().hash_without_seed, load(&sketch(&[])).plan().hash);
    }
}

#[test]
fn the_longest_traces_survive_being_embedded() {
    let folder = data_folder();
    let (mut opportunities, mut rows) = (String::new(), "time,rate\n".to_owned());
    for line in 1..=2_000_000_u64 {
        writeln!(opportunities, "{}", line * 200).unwrap();
    }
    for line in 0..100_000 {
        writeln!(rows, "{line}ms,{}bit", line * 7919 % 100_003).unwrap();
    }
    std::fs::write(folder.path().join("long.up"), opportunities).unwrap();
    std::fs::write(folder.path().join("long.csv"), rows).unwrap();
    let scenario = load_in(
        folder.path(),
        &sketch(&["link: model: { kind: trace, \
        forward: { file: long.up, format: mahimahi }, reverse: { file: long.csv } }"]),
    );
    assert!(scenario.canonical_json().len() > 8_000_000);
    assert_stands_alone(&scenario);
}

#[test]
fn only_embedded_data_may_take_a_file_past_its_size_limit() {
    let padded = sketch(&[]) + &"\n# padding".repeat(500_000);
    assert_eq!(try_load_in(".".as_ref(), &padded).unwrap_err()[0].code, "file.too-large");
}

#[test]
fn the_schema_describes_every_key_and_defines_what_it_refers_to() {
    let schema = json_schema();
    assert_eq!(schema["$schema"], "https://json-schema.org/draft/2020-12/schema");
    let text = schema.to_string();
    for (_, rest) in
        text.match_indices("#/$defs/").map(|(at, found)| text.split_at(at + found.len()))
    {
        let name = rest.split('"').next().unwrap();
        assert!(schema["$defs"][name].is_object(), "{name}");
    }
    let mtu = &schema["$defs"]["Link"]["properties"]["mtu"];
    assert_eq!(mtu["anyOf"][0]["minimum"], 68);
    assert!(mtu["description"].as_str().unwrap().starts_with("The largest IP packet"));
}

#[test]
fn the_first_example_of_the_reference_is_valid() {
    let reference = include_str!("../../../../docs/format.md");
    let example = reference.split("```").nth(1).unwrap().trim_start_matches("yaml");
    assert_eq!(load(example).plan().name, "call");
}
