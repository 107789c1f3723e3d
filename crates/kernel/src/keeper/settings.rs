//! The `sysctl` settings of the network namespace that the keeper is in.
//!
//! A new namespace copies many of this machine's, so all that a result depends on are set.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::net::IpAddr;

use rustix::process::getegid;

use super::protocol::{Context, Failure};
use crate::lab::NodeSpec;

const EVERY_NODE: [(&str, &str); 16] = [
    ("ipv4/ip_forward", "0"),
    ("ipv4/ip_unprivileged_port_start", "0"),
    // A router's ICMP error comes from an address that the node has no route to.
    ("ipv4/conf/all/rp_filter", "0"),
    ("ipv4/conf/default/rp_filter", "0"),
    // One connection must not learn from the last.
    ("ipv4/tcp_no_metrics_save", "1"),
    // These would shrink with the node's small socket table.
    ("ipv4/tcp_max_tw_buckets", "65536"),
    ("ipv4/tcp_max_syn_backlog", "4096"),
    // An empty mask also lifts the limit that all destinations share.
    ("ipv4/icmp_ratelimit", "0"),
    ("ipv4/icmp_ratemask", "0"),
    ("ipv6/icmp/ratelimit", "0"),
    ("ipv6/icmp/ratemask", "\n"),
    ("ipv6/conf/default/disable_ipv6", "0"),
    // No link-local address, and nothing sent unasked.
    ("ipv6/conf/default/addr_gen_mode", "1"),
    ("ipv6/conf/default/accept_dad", "0"),
    ("ipv6/conf/default/accept_ra", "0"),
    ("ipv6/conf/default/router_solicitations", "0"),
];

/// Linux's own sizes for a new TCP socket's buffers, in bytes.
const SMALLEST_BUFFER: u64 = 4096;
const FIRST_BUFFERS: [(&str, u64); 2] = [("ipv4/tcp_rmem", 131_072), ("ipv4/tcp_wmem", 16_384)];

fn set(name: &str, value: &str) -> Result<(), Failure> {
    let file = OpenOptions::new().write(true).open(format!("/proc/sys/net/{name}"));
    match file.and_then(|mut file| file.write_all(value.as_bytes())) {
        // A kernel without IPv6 runs labs that use none.
        Err(error) if error.kind() == io::ErrorKind::NotFound && name.starts_with("ipv6") => Ok(()),
        written => written.context(format_args!("set net.{}", name.replace('/', "."))),
    }
}

/// Nodes must be created from within the hub.
pub(super) fn apply_to_hub() -> Result<(), Failure> {
    // Small socket tables of the nodes' own, since Linux 6.2. Listing a node's sockets otherwise
    // walks the machine's, which can take tens of milliseconds.
    set("ipv4/tcp_child_ehash_entries", "4096").ok();
    set("ipv4/udp_child_hash_entries", "256").ok();
    // The veths' outer ends stay silent.
    set("ipv6/conf/default/disable_ipv6", "1")
}

/// Must come before the node's interface exists, which copies the defaults.
pub(super) fn apply_to_node(node: &NodeSpec) -> Result<(), Failure> {
    EVERY_NODE.iter().try_for_each(|(name, value)| set(name, value))?;
    if !node.addresses.iter().any(IpAddr::is_ipv6) {
        set("ipv6/conf/default/disable_ipv6", "1")?;
    }
    // Both ends of the range must be mapped, and the user's own group may be the only one.
    let group = getegid().as_raw();
    set("ipv4/ping_group_range", &format!("0 {}", i32::MAX))
        .or_else(|_| set("ipv4/ping_group_range", &format!("{group} {group}")))?;
    let most = node.tcp_buffer.clamp(SMALLEST_BUFFER, i32::MAX as u64);
    for (name, first) in FIRST_BUFFERS {
        let first = if node.tcp_buffer_at_once { most } else { first.min(most) };
        set(name, &format!("{SMALLEST_BUFFER} {first} {most}"))?;
    }
    if node.far_loopback {
        set("ipv4/conf/default/route_localnet", "1")?;
        set("ipv4/conf/default/accept_local", "1")?;
    }
    Ok(())
}

/// Linux allows this only if CUBIC is in the machine's `tcp_allowed_congestion_control`.
pub(super) fn make_cubic_default() -> bool {
    set("ipv4/tcp_congestion_control", "cubic").is_ok()
}

/// Older kernels say so only in the machine's own network namespace.
pub(super) fn has_cubic() -> bool {
    fs::read_to_string("/proc/sys/net/ipv4/tcp_available_congestion_control")
        .is_ok_and(|names| names.split_whitespace().any(|name| name == "cubic"))
}
