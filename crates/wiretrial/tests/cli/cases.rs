//! Runs each folder of `tests/cases/{ok,failed,invalid}`, which must exit with 0, 1 and 2.
//!
//! | File | Holds |
//! |---|---|
//! | `cmd` | the arguments; without it, `run scenario.yaml` |
//! | `stdout`, `stderr` | phrases that the stream must hold, one a line |
//! | `stdout.json` | a part of what the call must print with `--json` |
//!
//! The call sees the case's other files, and the rig's `lossy.yaml`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::rig::{Rig, assert_contains, entries};

#[test]
fn ok() {
    run_cases("ok", 0);
}

#[test]
fn failed() {
    run_cases("failed", 1);
}

#[test]
fn invalid() {
    run_cases("invalid", 2);
}

fn run_cases(group: &str, code: i32) {
    for case in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(group)) {
        println!("case {}", case.display());
        let rig = Rig::new();
        for file in entries(&case) {
            fs::copy(&file, rig.path("").join(file.file_name().unwrap())).unwrap();
        }
        let read = |name| fs::read_to_string(case.join(name)).ok();
        let arguments = read("cmd").unwrap_or("run scenario.yaml".to_owned());
        let expected = ["stdout", "stderr", "stdout.json"].map(read);
        assert!(expected.iter().any(Option::is_some), "the case expects nothing");
        let [stdout, stderr, json] = expected;

        let ended = rig.call(&arguments, code);
        for (stream, phrases) in [(&ended.stdout, stdout), (&ended.stderr, stderr)] {
            assert!(!stream.contains('\x1b'), "a pipe got a terminal's codes: {stream:?}");
            phrases.unwrap_or_default().lines().for_each(|phrase| assert_contains(stream, phrase));
        }
        if let Some(part) = json {
            let whole = rig.call(&format!("{arguments} --json"), code).json();
            assert_part(&serde_json::from_str(&part).unwrap(), &whole, "");
        }
    }
}

/// An object may have more keys than `part` gives; a list has exactly its items.
fn assert_part(part: &Value, whole: &Value, path: &str) {
    match part {
        Value::Object(fields) => {
            for (key, part) in fields {
                assert_part(part, &whole[key], &format!("{path}/{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(whole.as_array().map(Vec::len), Some(items.len()), "at {path}: {whole}");
            for (index, part) in items.iter().enumerate() {
                assert_part(part, &whole[index], &format!("{path}/{index}"));
            }
        }
        Value::Number(number) => assert_eq!(whole.as_f64(), number.as_f64(), "at {path}"),
        _ => assert_eq!(whole, part, "at {path}"),
    }
}
