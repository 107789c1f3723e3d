//! Retry settings in each of their forms.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use wiretrial_base::Time;
use wiretrial_format::retry::{Retry, RetrySettings, SectionName};
use wiretrial_record::tree::{Kind, Status};

#[track_caller]
fn settings(words: &[&str]) -> RetrySettings {
    let (settings, rest) = RetrySettings::from_words(words).unwrap();
    assert_eq!(rest, [""; 0]);
    settings
}

fn file(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path.display().to_string()
}

/// The retries and the seconds between them, for `Class` or `Class.method`.
fn policy(settings: &RetrySettings, kind: Kind, name: &str) -> Option<(u32, f64)> {
    let (class, method) = name.split_once('.').map_or((name, None), |(a, b)| (a, Some(b)));
    let retry = settings.policy_for(&kind, SectionName { container: &[class], method })?;
    Some((retry.retries, retry.wait.as_secs_f64()))
}

#[test]
fn alone_it_retries_failed_testcases_three_times() {
    let bare = settings(&[]);
    assert_eq!(policy(&bare, Kind::Testcase, "A"), Some((3, 10.0)));
    assert_eq!(policy(&bare, Kind::Test, "A.b"), None);
    let follows = |number, result| Retry::default().wait_before(number, result).is_some();
    assert!(follows(3, Status::Failed) && !follows(4, Status::Failed));
    assert!(!follows(1, Status::Errored));
}

#[test]
fn every_form_says_the_same() {
    let folder = TempDir::new().unwrap();
    let json = r#"{"sections": ["TestSection"], "section_results": ["Failed", "ERRORED"],
        "retries": 2, "retry_wait": 0.5}"#;
    let yaml = "\u{feff}sections:\r\n- testsection\r\nsection_results: [failed, errored]\r\n\
        retries: 2\r\nretry_wait: 500ms\r\n";
    let pairs = "sections=testsection section_result=failed,errored retries=2 retry_wait=0.5";
    // As `echo … | base64` prints it.
    let encoded = "c2VjdGlvbnM9dGVzdHNlY3Rpb24gc2VjdGlvbl9yZXN1bHQ9ZmFpbGVkLGVycm9yZWQgcmV0cmll\n\
        cz0yIHJldHJ5X3dhaXQ9MC41Cg==\n";
    let expected = settings(&Vec::from_iter(pairs.split(' ')));
    assert_eq!(
        expected.policy_for(&Kind::Test, SectionName { container: &["A"], method: Some("b") }),
        Some(Retry {
            retries: 2,
            wait: Time::from_millis(500),
            results: vec![Status::Failed, Status::Errored]
        })
    );
    let files = [file(&folder, "a b=é.yaml", yaml), file(&folder, "b", json)];
    for word in [json, pairs, encoded, &files[0], &files[1]] {
        assert_eq!(settings(&[word]), expected, "{word}");
    }
    assert_eq!(policy(&settings(&[json, "retries=7"]), Kind::Test, "A.b"), Some((7, 0.5)));
}

#[test]
fn testcases_name_classes_and_methods() {
    let named = r#"{"retries": 5, "testcases": {"A": null, "B.b": {"retries": 1}, "b": {"retry_wait": 2}}}"#;
    let only = settings(&[named]);
    assert_eq!(policy(&only, Kind::Testcase, "A"), Some((5, 10.0)));
    assert_eq!(policy(&only, Kind::Test, "B.b"), Some((1, 10.0)));
    assert_eq!(policy(&only, Kind::Subsection, "C.b"), Some((5, 2.0)));
    assert_eq!(policy(&only, Kind::Testcase, "B"), None);
    assert_eq!(policy(&only, Kind::Test, "A.a"), None);
    assert_eq!(policy(&only, Kind::CommonSetup, "A"), None);
    assert_eq!(
        policy(&settings(&[named, "sections=testcase"]), Kind::Testcase, "B"),
        Some((5, 10.0))
    );

    let a = SectionName { container: &["A"], method: None };
    assert_eq!(only.check_names([a, SectionName { container: &["B"], method: Some("b") }]), Ok(()));
    assert_eq!(only.check_names([a]).unwrap_err().params["name"], "`B.b`");
}

#[test]
fn settings_end_where_a_file_to_run_begins() {
    let folder = TempDir::new().unwrap();
    let files = [
        file(&folder, "retries=2.py", "retries: 2"),
        file(&folder, "retry.yaml", "name: a\nretries: 2\nworkloads: []"),
        file(&folder, "a.json", r#"{"nodes": []}"#),
        file(&folder, "job.tem", "type: easypy"),
    ];
    for word in files.iter().map(String::as_str).chain(["absent.py", "job", "manifest", "empty"]) {
        let words = ["retries=1", word, "retries=2"];
        assert_eq!(
            RetrySettings::from_words(&words),
            Ok((settings(&["retries=1"]), &words[1..])),
            "{word}"
        );
    }
}

#[test]
fn bad_settings_are_refused_by_their_key() {
    let folder = TempDir::new().unwrap();
    let slip = file(&folder, "slip.yaml", "retries: 1\nretry_wiat: 2");
    for (word, code, named) in [
        ("retrys=2", "retry.key", "`retrys`"),
        (&slip, "retry.key", "slip.yaml:2:1: `retry_wiat`"),
        (r#"{"testcases": {"A": {"sections": []}}}"#, "retry.key", "`sections`"),
        ("retries=-1", "retry.value", "`retries`"),
        ("retries=1.5", "retry.value", "`retries`"),
        ("retries=", "retry.value", "`retries`"),
        ("retries=10001", "retry.value", "`retries`"),
        ("retry_wait=-1", "retry.value", "`retry_wait`"),
        ("retry_wait=nan", "retry.value", "`retry_wait`"),
        ("retry_wait=1e300", "retry.value", "`retry_wait`"),
        ("sections=commonsetup", "retry.value", "`sections`"),
        ("section_results=failed,flaky", "retry.value", "found `flaky`"),
        (r#"{"testcases": ["A"]}"#, "retry.value", "`testcases`"),
        (r#"{"retries": 1, "retries": 2}"#, "key.repeated", "`retries`"),
        (r#"{"retries": 1"#, "yaml.syntax", "--retry"),
        ("absent.yaml", "file.missing", "absent.yaml"),
    ] {
        let problem = RetrySettings::from_words(&[word]).unwrap_err();
        assert_eq!(problem.code, code, "{word}");
        assert!(problem.to_string().contains(named), "{problem}");
    }
}

#[test]
fn a_decorator_has_the_same_keys_but_for_those_that_select() {
    let retry = Retry::of_decorator(&json!({ "retries": 1, "retry_wait": 1.0 / 3.0 })).unwrap();
    assert_eq!(retry.wait_before(1, Status::Failed), Some(Time(333_333_333)));
    assert_eq!(retry.wait_before(2, Status::Failed), None);
    assert_eq!(Retry::of_decorator(&json!({ "sections": [] })).unwrap_err().code, "retry.key");
}
