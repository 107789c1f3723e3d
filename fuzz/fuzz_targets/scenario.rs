//! Both long forms of a valid scenario load, without any other file, to the same scenario.

#![no_main]

use std::path::Path;

use wiretrial_format::experiment::{FileKind, kind_of};
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_fuzz::{assert_presentable, examples, mutate_document};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_document(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let load =
        |text: &str, folder| Scenario::from_text(text, "a.yaml", folder, &LoadOptions::default());
    let scenario = match load(text, examples()) {
        Ok(scenario) => scenario,
        Err(problems) => return assert_presentable(&problems),
    };
    for long_form in [scenario.canonical_json(), scenario.to_yaml()] {
        assert_eq!(kind_of(&long_form), FileKind::Scenario);
        let again = load(&long_form, Path::new("no-such-folder")).expect(&long_form);
        assert_eq!(again.canonical_json(), scenario.canonical_json());
        assert_eq!(again.plan().timeline, scenario.plan().timeline);
    }
});
