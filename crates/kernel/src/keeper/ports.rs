//! Finds open ports in the socket tables of `/proc`.

use std::net::IpAddr;
use std::{fs, io};

/// `TCP_LISTEN`, as the tables print it.
const LISTENING: &str = "0A";

/// Looks in the network namespace that the keeper is in.
pub(super) fn is_open(tcp: bool, port: u16) -> io::Result<bool> {
    for table in if tcp { ["tcp", "tcp6"] } else { ["udp", "udp6"] } {
        let rows = match fs::read_to_string(format!("/proc/self/net/{table}")) {
            // A kernel without IPv6.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            rows => rows?,
        };
        if rows.lines().filter_map(socket).any(|(address, its_port, state)| {
            its_port == port
                && (!tcp || state == LISTENING)
                && !address.to_canonical().is_loopback()
        }) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The local address, the local port and the state in a row.
fn socket(row: &str) -> Option<(IpAddr, u16, &str)> {
    let mut columns = row.split_whitespace();
    let (address, port) = columns.nth(1)?.split_once(':')?;
    // An address is printed as 32-bit words in this machine's byte order.
    let word = |index: usize| {
        let digits = address.get(index * 8..index * 8 + 8)?;
        u32::from_str_radix(digits, 16).ok().map(u32::to_ne_bytes)
    };
    let address = match address.len() {
        8 => IpAddr::from(word(0)?),
        _ => <[u8; 16]>::try_from([word(0)?, word(1)?, word(2)?, word(3)?].as_flattened())
            .ok()?
            .into(),
    };
    Some((address, u16::from_str_radix(port, 16).ok()?, columns.nth(1)?))
}
