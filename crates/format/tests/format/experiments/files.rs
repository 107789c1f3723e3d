//! Files as people save them, and the files that they name.

use std::fs;

use wiretrial_expr::Params;
use wiretrial_format::budget::Budget;
use wiretrial_format::experiment::{FileKind, kind_of, load_emulators};
use wiretrial_format::files::{File, Files};
use wiretrial_format::source::{Problems, Sources};
use wiretrial_format::yaml;

use super::*;

const JSON: &str = r#"{"$schema": "s.json", "version": 9, "name": "t",
 "nodes": [{"id": "s", "type": "start"}, {"id": "z", "type": "end"}]}"#;

#[test]
fn json_and_yaml_give_one_document_however_they_are_saved() {
    let expected = load(&format!("$schema: s.json\n{}", sketch(&[]))).to_json();
    let windows = format!("\u{feff}{}\r\n", JSON.replace("\n ", "\r\n\t"));
    for (name, text) in [("a.json", JSON), ("a.json", &windows), ("a", JSON), ("a.yaml", JSON)] {
        assert_eq!(try_load(name, text).unwrap().to_json(), expected, "{name}: {text}");
    }
}

#[test]
fn broken_json_gets_its_line_and_column() {
    let problem = &try_load("a.json", &JSON.replace("}]", "},]")).unwrap_err()[0];
    assert_eq!(problem.to_string(), "a.json:2:69: not valid JSON: trailing comma");
    assert_eq!(problem.code, "file.json_invalid");
    assert_eq!((&problem.params["line"][..], &problem.params["column"][..]), ("2", "69"));
    for end in 0..JSON.len() {
        assert_eq!(summary(&try_load("a.json", &JSON[..end]).unwrap_err()), "file.json_invalid");
    }
    for text in ["null", "7", "[]"] {
        assert_eq!(summary(&try_load("a.json", text).unwrap_err()), "file.json_invalid");
    }
}

#[test]
fn anchors_and_merge_keys_work() {
    let nodes = ["udp, <<: &device { target: 'h:1', text: x }", "udp, <<: *device, text: y"];
    let saved = load(&sketch(&nodes)).to_json();
    assert_eq!([&saved["nodes"][2]["target"], &saved["nodes"][2]["text"]], ["h:1", "y"]);
}

#[test]
fn a_template_without_quotes_is_named_as_the_cause() {
    let block =
        |value: &str| format!("{}  - id: a\n    type: log\n    message: {value}\n", sketch(&[]));
    for yaml in [block("{{x}}"), block("{{x}}/orders"), sketch(&["log, message: to {{x}}"])] {
        let problems = try_plan(&yaml).unwrap_err();
        assert!(problems[0].help.as_ref().unwrap().contains("in quotes: \"{{"), "{problems:#?}");
    }
}

#[test]
fn a_file_is_limited_to_4_mib_both_to_load_and_to_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    fs::write(&path, JSON.to_owned() + &" ".repeat((4 << 20) - JSON.len())).unwrap();
    assert!(Experiment::load(&path, false).is_ok());
    let too_long = JSON.replace("s.json", &"a".repeat(4 << 20));
    fs::write(&path, &too_long).unwrap();
    assert_eq!(Experiment::load(&path, false).unwrap_err()[0].code, "file.too_large");
    assert_eq!(try_load("a.json", &too_long).unwrap_err()[0].code, "file.too_large");

    let just_fits = JSON.replace("s.json", &"a".repeat((4 << 20) - JSON.len()));
    assert_eq!(
        try_load("a.json", &just_fits).unwrap().to_text().unwrap_err().code,
        "file.too_large"
    );
}

#[test]
fn a_ca_is_read_from_beside_the_file_when_the_plan_is_made() {
    const PEM: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("project");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("ca.pem"), format!("\u{feff}{PEM}")).unwrap();
    fs::write(folder.join("ca.der"), [0x30, 0x82]).unwrap();
    fs::write(root.path().join("outside.pem"), PEM).unwrap();
    let trusted = |ca: &str, allow_outside| {
        let text = sketch(&[&format!("{WS}, ca: {ca:?}")]);
        let experiment = Experiment::from_text(&text, "a.yaml", &folder, allow_outside).unwrap();
        let plan = experiment.plan(&Choices::default()).map_err(|it| summary(&it))?;
        let Step::WsConnect(connect) = &plan.nodes[1].step else { panic!("a connection") };
        Ok(connect.tls.ca.as_deref().unwrap().to_vec())
    };
    for (ca, allow_outside) in [("ca.pem", false), (PEM, false), ("../outside.pem", true)] {
        assert_eq!(trusted(ca, allow_outside), Ok::<_, String>(PEM.into()));
    }
    assert_eq!(trusted("../outside.pem", false).unwrap_err(), "file.outside a.ca");
    assert_eq!(trusted("ca.der", false).unwrap_err(), "node.ca_invalid a.ca");
    assert_eq!(trusted("absent.pem", false).unwrap_err(), "file.missing a.ca");
}

#[test]
fn an_experiment_inside_another_document_points_into_that() {
    let inner = sketch(&["delay, ms: 60001"]).replace('\n', "\n  ");
    let (file, mut sources) =
        (File::new("outer.yaml", format!("inner:\n  {inner}")), Sources::default());
    let root = yaml::parse(&file, &mut sources, &mut Problems::default(), &mut Budget::default());
    let inner = root.unwrap().get("inner").unwrap().clone();
    let experiment = Experiment::from_tree(inner, sources.into(), Files::new("".as_ref(), false));
    let problems = experiment.unwrap().plan(&Choices::default()).unwrap_err();
    assert_eq!(summary(&problems), "node.range a.ms");
    assert!(problems[0].to_string().starts_with("outer.yaml:6:"));
}

#[test]
fn a_file_of_emulators_holds_one_a_list_or_a_library() {
    let one =
        "{ name: n, bind: '127.0.0.1:1', protocol: mqtt, retained: [{ topic: '{{topic}}' }] }";
    let library = format!("version: 1\nemulators: [{{ id: broker, emulator: {one} }}]");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("emulators.yaml");
    let params: Params = [("topic".to_owned(), "a/b".to_owned())].into();
    let cases = [
        (one.to_owned(), vec![None]),
        (format!("- {one}\n- {one}"), vec![None, None]),
        (library, vec![Some("broker")]),
    ];
    for (text, ids) in cases {
        assert_eq!(kind_of(&text), FileKind::Emulators, "{text}");
        fs::write(&path, text).unwrap();
        let emulators = load_emulators(&path, &params).unwrap();
        assert_eq!(emulators.iter().map(|it| it.id.as_deref()).collect::<Vec<_>>(), ids);
        let problem = &load_emulators(&path, &Params::new()).unwrap_err()[0];
        assert_eq!(
            (&problem.code[..], &problem.params["retained"][..]),
            ("emulator.params_only", "1")
        );
    }
}

#[test]
fn a_file_is_told_by_its_own_keys_even_if_it_is_broken_further_on() {
    let cases = [
        ("version: 0\nparams: { nodes: [edges] }\nname: nodes\ntopology: [", FileKind::Scenario),
        (r#"{"name": "nodes", "params": {"nodes": 1}, "workloads": ["#, FileKind::Scenario),
        ("name: &a duration\nprofile: *a\nnodes: {{", FileKind::Experiment),
        ("\u{feff} {\"version\": 0, \"nodes\": [,", FileKind::Experiment),
        ("{\"version\": 9,,", FileKind::Experiment),
        ("{ version: 0, duration: 1s }", FileKind::Scenario),
        ("[{\"name\": \"n\"}]", FileKind::Emulators),
        ("", FileKind::Scenario),
    ];
    for (text, kind) in cases {
        assert_eq!(kind_of(text), kind, "{text}");
    }
}
