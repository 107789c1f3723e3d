//! The random bytes that handshakes ask for.

use md5::{Digest, Md5};
use wiretrial_host::Host;

/// Bytes that a peer cannot foresee. In virtual time they follow from the clock and `salt` alone,
/// so that a run sends the same every time.
pub(crate) fn nonce(host: &Host, salt: &[u8]) -> [u8; 16] {
    let mut bytes = [0; 16];
    if !host.is_simulated() {
        getrandom::fill(&mut bytes).expect("the system has a source of random bytes");
        return bytes;
    }
    Md5::new().chain_update(host.now().0.to_be_bytes()).chain_update(salt).finalize().into()
}
