use serde_json::{Value as Json, json};
use wiretrial_base::{Place, Seed};

use super::*;
use crate::{Late, Step, hex};

struct Known(Json);

impl Values for Known {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        self.0.get(name).map_or(Found::Unknown, |value| Found::within(value, path))
    }

    fn secret(&self, name: &str) -> Option<&str> {
        (name == "KEY").then_some("a&b c")
    }

    fn now_ms(&self) -> u64 {
        1_804_579_501_250
    }
}

fn known() -> Known {
    Known(json!({
        "text": "say \"{{hi}}\"",
        "order": { "items": [{ "b c": 1.5 }], "a|b": null },
        "large": "x".repeat(6 << 20),
    }))
}

fn params() -> Params {
    [("host", "a b"), ("where", r#"{"ports":[80]}"#)].map(|(k, v)| (k.into(), v.into())).into()
}

fn fill_at(text: &str, counter: u64) -> Result<String> {
    let template = Template::parse(text)?.with_params(&params())?;
    Ok(template.fill(&mut Filling::new(&known(), 4, Seed(7), "probe", counter))?.into_owned())
}

#[test]
fn the_formats_example_of_a_seeded_stream_comes_out_digit_for_digit() {
    let filled = fill_at("{{uuid}} {{random_int(1,1000)}}", 1).unwrap();
    assert_eq!(filled, "a6d7ca7f-2764-4e62-95a7-efeebaba00ad 288");
}

#[test]
fn expressions_give_their_values() {
    for (text, filled) in [
        (r#"\{{a}} }} {"n":{{ counter }}}"#, r#"{{a}} }} {"n":2}"#),
        ("{{text}}|{{vars.order.items[0]['b c']}}|{{order['a|b']}}", "say \"{{hi}}\"|1.5|null"),
        ("{{order.items}} {{host}} {{params.where.ports[0]}}", r#"[{"b c":1.5}] a b 80"#),
        ("{{run.id}} {{run.seed}} {{node.id}} {{now}}", "4 7 probe 1804579501250"),
        ("{{now.iso}}", "2027-03-09T08:05:01.250Z"),
        ("{{text | json}} {{order.items|json}}", r#""say \"{{hi}}\"" [{"b c":1.5}]"#),
        ("{{counter | json}} {{secret.KEY | url}} {{host | hex}}", "2 a%26b%20c 612062"),
        ("{{host | base64 | json}}", "\"YSBi\""),
        ("{{pick('a, |b')}} {{random_int(-3, -3)}}", "a, |b -3"),
    ] {
        assert_eq!(fill_at(text, 2).unwrap(), filled);
    }
}

#[test]
fn draws_stay_in_their_ranges() {
    let template =
        "{{random_float(0,1,1)}} {{random_int(-9223372036854775808,9223372036854775807)}}";
    let (template, values) = (Template::parse(template).unwrap(), Known(json!({})));
    let mut seen = std::collections::BTreeSet::new();
    for counter in 1..1000 {
        let filled = template.fill(&mut Filling::new(&values, 0, Seed(1), "a", counter)).unwrap();
        let (float, whole) = filled.split_once(' ').unwrap();
        seen.insert((float.to_owned(), whole.parse::<i64>().unwrap() < 0));
    }
    assert_eq!((seen.len(), &*seen.last().unwrap().0), (20, "0.9"));
}

#[test]
fn rounding_does_not_take_a_draw_out_of_its_range() {
    for counter in 1..100 {
        assert_eq!(fill_at("{{random_float(0.2, 1.9, 0)}}", counter).unwrap(), "1");
    }
}

#[test]
fn each_mistake_has_its_code() {
    for (expression, code) in [
        ("", "template.empty"),
        ("1a", "template.bad_name"),
        ("a + 1", "template.bad_path"),
        ("counter.a", "template.bad_path"),
        ("pick(a", "template.bad_call"),
        ("rand()", "template.unknown_function"),
        ("text | upper", "template.unknown_filter"),
        ("pick(a,)", "template.arg_empty"),
        ("pick('a)", "template.arg_quote"),
        ("pick(a b)", "template.arg_invalid"),
        ("random_int(1, 2.5)", "template.arg_integer"),
        ("random_float(1, inf)", "template.arg_number"),
        ("uuid(4)", "template.args_uuid"),
        ("random_int", "template.args_random_int"),
        ("random_float(1,2,3,4)", "template.args_random_float"),
        ("pick()", "template.args_pick"),
        ("random_int(2,1)", "template.range"),
        ("random_float(1,1)", "template.range"),
        ("random_float(0.0001,0.0004)", "template.range"),
        ("random_float(0,1,10)", "template.digits"),
        ("secret", "template.needs_name"),
        ("run.name", "template.run_fields"),
        ("node", "template.node_fields"),
        ("now.ms", "template.now_fields"),
    ] {
        let problem =
            Template::parse(&format!("é\\{{{{{{{{a}}}}{{{{{expression}}}}}")).unwrap_err();
        assert_eq!((&*problem.code, &*problem.params["position"]), (code, "10"), "{expression}");
    }
    for (text, code) in [
        ("{{a}", "template.unclosed"),
        ("{{order.items[1]}}", "template.no_field"),
        ("{{host.a}}", "template.no_field"),
        ("{{vars.host}}", "name.no_value"),
        ("{{secret.OTHER}}", "name.no_value"),
        ("{{params.text}}", "param.unknown"),
        ("{{large}}{{large}}{{large}}", "template.too_large"),
        ("{{large | hex | hex | hex}}", "template.too_large"),
    ] {
        assert_eq!(fill_at(text, 1).unwrap_err().code, code, "{text}");
    }
}

#[test]
fn parameters_become_text_unless_a_variable_hides_them() {
    let template = Template::parse("<{{host}}{{params.host}}>").unwrap();
    assert_eq!(template.clone().with_params(&params()).unwrap().as_literal(), Some("<a ba b>"));
    let hidden = template.with_params_behind(&["host"], &params()).unwrap();
    assert_eq!(Vec::from_iter(hidden.needs()), [Need::Variable("host")]);
}

#[test]
fn a_late_field_is_judged_as_soon_as_its_text_is_known() {
    let place = Place { node: Some("send".into()), ..Place::default() };
    let late = |text| Late::new(Template::parse(text).unwrap(), place.clone(), hex::parse);
    assert_eq!(late("0a").unwrap().fixed(), Some(&vec![10]));
    assert_eq!(late("0").unwrap_err().node, place.node);
    let (late, values) = (late("{{counter}}").unwrap(), known());
    let fill = |counter| late.fill(&mut Filling::new(&values, 0, Seed(0), "send", counter));
    assert_eq!((fill(10).unwrap()[0], fill(9).unwrap_err().node), (16, place.node));
}
