//! The messages of an OSC datagram can be shown, and are the same once they are sent on.

#![no_main]

// By its path, since the rest of its crate takes minutes to build.
#[allow(dead_code, clippy::result_large_err)]
#[path = "../../crates/protocol/src/osc.rs"]
mod osc;

mod emulator {
    pub(crate) const SUMMARY_CHARACTERS: usize = 120;
}

libfuzzer_sys::fuzz_target!(|datagram: &[u8]| {
    for message in osc::decode(datagram).unwrap_or_default() {
        let again = osc::decode(&osc::encode(&message)).unwrap();
        // As text, since a float that is not a number differs from itself.
        assert_eq!(Vec::from_iter(again.iter().map(ToString::to_string)), [message.to_string()]);
    }
});
