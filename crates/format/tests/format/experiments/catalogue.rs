//! What editors are told: the types of node, the schema and the templates.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::plan::Port;
use wiretrial_format::experiment::*;

use super::{assert_survives_saving, summary, try_load};

fn field<'a>(fields: &'a [KeyOutline], path: &str) -> &'a KeyOutline {
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    let found = fields.iter().find(|field| field.key == key).unwrap();
    let value = if let Outline::List { items } = &found.value { items } else { &found.value };
    match value {
        _ if rest.is_empty() => found,
        Outline::Map { fields } => field(fields, rest),
        Outline::Tagged { kinds, .. } => field(&kinds[0].fields, rest),
        _ => panic!("`{key}` has no keys"),
    }
}

/// A request, then `node` with each of its outputs wired, and all that it might refer to.
fn around(node: &Json, outputs: &[&str]) -> Json {
    let fresh = |name: &str, id: &str| {
        let mut node = node_catalogue().into_iter().find(|it| it.type_name == name).unwrap().fresh;
        node["id"] = id.into();
        node
    };
    let mut node = node.clone();
    node["id"] = "new".into();
    for key in ["connection", "relay", "emulator"] {
        if node.get(key) == Some(&json!("")) {
            node[key] = key.into();
        }
    }
    let mut before = [
        ("start", "start"),
        ("http", "get"),
        ("ws_connect", "connection"),
        ("impairment", "relay"),
        ("emulator", "emulator"),
    ]
    .map(|(name, id)| fresh(name, id));
    (before[3]["listen"], before[4]["emulator"]["bind"]) =
        (json!("127.0.0.1:1"), json!("127.0.0.1:2"));
    let mut nodes = [&before[..], &[node]].concat();
    let mut edges: Vec<_> =
        nodes.windows(2).map(|it| json!({ "from": it[0]["id"], "to": it[1]["id"] })).collect();
    nodes.push(fresh("end", "end"));
    for port in outputs {
        edges.push(json!({ "from": "new", "port": port, "to": if *port == "body" { "body" } else { "end" } }));
    }
    if outputs.contains(&"body") {
        nodes.push(fresh("delay", "body"));
        edges.push(json!({ "from": "body", "to": "new" }));
    }
    json!({ "version": 9, "name": "t", "nodes": nodes, "edges": edges })
}

#[test]
fn a_fresh_node_of_every_type_is_valid_also_with_each_fresh_option() {
    let (catalogue, settings) = (node_catalogue(), node_settings());
    assert_eq!(catalogue.iter().map(|it| it.type_name).collect::<BTreeSet<_>>().len(), 32);
    for kind in catalogue.iter().filter(|it| !["start", "end"].contains(&it.type_name)) {
        let taken = settings.iter().filter(|it| kind.settings.contains(&it.key));
        let options = kind.fields.iter().chain(taken).filter(|it| kind.fresh.get(it.key).is_none());
        let with_options = options.filter_map(|option| {
            let mut node = kind.fresh.clone();
            node[option.key] = option.fresh.clone()?;
            Some(node)
        });
        for node in with_options.chain([kind.fresh.clone()]) {
            let experiment = try_load("a.json", &around(&node, &kind.outputs).to_string());
            let experiment = experiment.unwrap_or_else(|it| panic!("{node}: {it:#?}"));
            let plan = experiment.plan(&Choices::default());
            assert_eq!(
                plan.map(|it| it.nodes[5].label).map_err(|it| summary(&it)),
                Ok(kind.label),
                "{node}"
            );
            assert_survives_saving(&experiment);
        }
    }
}

#[test]
fn a_field_says_its_default_its_range_and_what_its_templates_may_use() {
    let catalogue = node_catalogue();
    let of = |name: &str, path| {
        field(&catalogue.iter().find(|it| it.type_name == name).unwrap().fields, path)
    };
    let expected = json!({
        "key": "timeout_ms",
        "description": "How long the whole exchange may take.",
        "type": "integer",
        "required": false,
        "default": 10_000,
        "fresh": 4000,
        "min": 1,
        "max": 120_000,
    });
    assert_eq!(json!(of("http", "request.timeout_ms")), expected);
    let cases = [
        ("http", "request.method", None),
        ("wait_http", "when.value", Some(Filled::Step)),
        ("wait_mqtt", "topic", Some(Filled::Params)),
        ("emulator", "emulator.routes.when.value", Some(Filled::Params)),
        ("emulator", "emulator.routes.responses.body", Some(Filled::Reply)),
    ];
    for (name, path, templated) in cases {
        assert_eq!(of(name, path).value, Outline::Text { templated }, "{name}.{path}");
    }
}

#[test]
fn the_schema_has_the_keys_of_every_type_and_no_reference_in_vain() {
    let schema = json_schema();
    let kinds = schema["$defs"]["Action"]["oneOf"].as_array().unwrap();
    assert_eq!(kinds.len(), 32);
    for (kind, schema) in node_catalogue().into_iter().zip(kinds) {
        let keys = node_settings().into_iter().chain(kind.fields).map(|it| it.key);
        let described = schema["properties"].as_object().unwrap().keys();
        assert!(described.eq(["type"].into_iter().chain(keys)), "{}", kind.type_name);
    }
    assert_eq!(schema["required"], json!(["version", "name", "nodes"]));
    assert_eq!(schema["$defs"]["Retry"]["properties"]["attempts"]["maximum"], 10);
    let text = schema.to_string();
    for reference in text.split("\"$ref\":\"#").skip(1) {
        assert!(schema.pointer(reference.split('"').next().unwrap()).is_some(), "{reference:.40}");
    }
    assert!(!text.contains("Placeholder"));
}

#[test]
fn every_template_is_valid_and_gives_silence_no_way_to_pass() {
    assert_eq!(TEMPLATES.len(), 10);
    for template in TEMPLATES {
        let experiment =
            BundledTemplate::find(&format!("{}.json", template.name)).unwrap().experiment();
        let plan = experiment.plan(&Choices::default()).unwrap();
        let gives_up =
            |node: &plan::Node| node.is_wired(Port::Timeout) || node.is_wired(Port::Limit);
        assert!(!plan.nodes.iter().any(gives_up), "{}", template.name);
        let saved = experiment.to_json();
        let places =
            saved["nodes"].as_array().unwrap().iter().map(|it| format!("{} {}", it["x"], it["y"]));
        assert_eq!(places.collect::<BTreeSet<_>>().len(), plan.nodes.len(), "{}", template.name);
    }
}
