//! A secret is masked in each spelling that a template can give it, whatever stands around it. The
//! lines of the input are the secret, what comes before it and what comes after.

#![no_main]

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use wiretrial_expr::{MASK, Secrets, hex};

fn in_url(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.splitn(3, '\n');
    let [secret, before, after] = [(); 3].map(|()| lines.next().unwrap_or_default());
    // Base64 is searched only for three bytes or more.
    if secret.len() < 3 || secret.contains('•') {
        return;
    }
    let secrets = Secrets::new([("S".to_owned(), secret.to_owned())]);
    let plain = [before, secret, after].concat();
    assert!(!secrets.mask(&plain).contains(secret));
    for length in [0, before.len() + 1, plain.len()] {
        assert!(!secrets.excerpt(&plain, length).trim_end_matches('…').contains(secret));
    }
    for encoded in [
        serde_json::Value::from(&*plain).to_string(),
        plain.bytes().map(in_url).collect(),
        STANDARD.encode(&plain),
        hex::show_up_to(plain.as_bytes(), usize::MAX),
    ] {
        assert!(secrets.mask(&encoded).contains(MASK), "{encoded}");
    }
});
