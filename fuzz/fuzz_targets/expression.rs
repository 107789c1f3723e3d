//! The arithmetic of a scenario's `{expressions}` is exact, so the laws of algebra hold for it.

#![no_main]

use serde_json::json;
use wiretrial_format::expand::expand;
use wiretrial_format::files::{File, Files};
use wiretrial_fuzz::{assert_presentable, examples};

fn value_of(expression: &str) -> Option<String> {
    let params = json!({ "rtt": "60ms", "rate": "10mbit", "n": 3, "half": -0.5, "word": "a" });
    let document = json!({ "params": params, "value": format!("{{{expression}}}") });
    let file = File::new("fuzz.yaml", document.to_string());
    let expanded = expand(&file, &mut Files::new(examples(), false), &[]).ok()?;
    if !expanded.problems.is_empty() {
        assert_presentable(&expanded.problems.resolve(&expanded.sources));
        return None;
    }
    // Braces that hold no expression stay as they are.
    Some(expanded.root.get("value")?.text()?.to_owned()).filter(|it| !it.starts_with('{'))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if value_of(text).is_none() || text.contains(['{', '}']) {
        return;
    }
    let Some(value) = value_of(&format!("({text})")) else { return };
    assert_eq!(value_of(&value).as_ref(), Some(&value));
    // Any of these may be too long or too large, but none may be wrong.
    for same in [
        format!("({text}) * 7 / 7"),
        format!("({text}) / 3 + 2 * ({text}) / 3"),
        format!("-({text}) * -1"),
        format!("2 * {value} - ({text})"),
    ] {
        assert!(value_of(&same).is_none_or(|it| it == value), "{same} is not {value}");
    }
});
