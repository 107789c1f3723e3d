//! Retry settings stay within their limits, and mean the same in Base64 and when given twice.

#![no_main]

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use wiretrial_base::Time;
use wiretrial_format::retry::{RetrySettings, SectionName};
use wiretrial_fuzz::assert_presentable;
use wiretrial_record::tree::Kind;

fn read(words: &[&str]) -> Option<RetrySettings> {
    match RetrySettings::from_words(words) {
        Ok((settings, rest)) => rest.is_empty().then_some(settings),
        Err(problem) => {
            assert_presentable(&[problem]);
            None
        }
    }
}

libfuzzer_sys::fuzz_target!(|word: &str| {
    // A word may also name a file, and only settings are wanted here.
    if word.contains('/') || !word.trim_end_matches('=').contains(['=', '{']) {
        return;
    }
    let Some(settings) = read(&[word]) else { return };
    assert_eq!(read(&[word, word]).as_ref(), Some(&settings));
    assert_eq!(read(&[&STANDARD.encode(word)]).as_ref(), Some(&settings));
    let name = SectionName { container: &["A"], method: None };
    if let Some(retry) = settings.policy_for(&Kind::Testcase, name) {
        assert!(retry.retries <= 10_000 && retry.wait <= Time::from_secs(24 * 3600));
    }
});
