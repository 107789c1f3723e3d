//! The few files that look different inside a lab.

use std::fs::{self, Permissions};
use std::io;
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;

use rustix::mount::{MountFlags, mount, mount_bind};
use rustix::thread::UnshareFlags;

use super::protocol::{Context, Failure};
use super::sys;

const INERT: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV).union(MountFlags::NOEXEC);

/// Mounts the lab's `/proc`, and the files that resolve its names. No mount reaches the outside:
/// Linux does not propagate them out of a user namespace.
pub(super) fn mount_own(names: &[(String, IpAddr)]) -> Result<(), Failure> {
    // The new files need a home. This one is about to be covered, which spares an unmount and
    // the RCU grace period that it waits for.
    mount("tmpfs", "/proc", "tmpfs", INERT, None).context("mount a tmpfs")?;
    let system = rustix::system::uname();
    replace("hosts", &hosts(names, &system.nodename().to_string_lossy()))?;
    if let Ok(outside) = fs::read_to_string("/etc/nsswitch.conf") {
        replace("nsswitch.conf", &with_hosts_from_files(&outside))?;
    }
    mount("proc", "/proc", "proc", INERT, None).context("mount /proc")
}

fn replace(name: &str, text: &str) -> Result<(), Failure> {
    let (ours, theirs) = (format!("/proc/{name}"), format!("/etc/{name}"));
    fs::write(&ours, text)
        .and_then(|()| fs::set_permissions(&ours, Permissions::from_mode(0o644)))
        .and_then(|()| Ok(mount_bind(&ours, &theirs)?))
        .context(format_args!("give the lab its own {theirs}"))
}

fn hosts(names: &[(String, IpAddr)], machine: &str) -> String {
    let mut text = "127.0.0.1 localhost\n::1 localhost\n".to_owned();
    text.extend(names.iter().map(|(name, address)| format!("{address} {name}\n")));
    if !names.iter().any(|(name, _)| name.eq_ignore_ascii_case(machine)) {
        text += &format!("127.0.0.1 {machine}\n");
    }
    text
}

/// A resolver such as systemd's is reached by a Unix socket, and would answer for the outside.
fn with_hosts_from_files(switch: &str) -> String {
    let others = switch.lines().filter(|line| !line.trim_start().starts_with("hosts:"));
    others.chain(["hosts: files dns"]).flat_map(|line| [line, "\n"]).collect()
}

/// Gives this process a `/sys` that lists the interfaces of its network namespace, and is
/// otherwise as outside: runtimes read their limits from the mounts below it.
pub(super) fn show_own_interfaces() -> io::Result<()> {
    sys::unshare(UnshareFlags::NEWNS)?;
    mount("sysfs", "/sys/class/net", "sysfs", INERT | MountFlags::RDONLY, None)?;
    mount_bind("/sys/class/net/devices/virtual/net", "/sys/devices/virtual/net")?;
    Ok(mount_bind("/sys/class/net/class/net", "/sys/class/net")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_named_like_this_machine_keeps_its_address() {
        let names = [("server".to_owned(), IpAddr::from([10, 0, 0, 2]))];
        assert_eq!(
            hosts(&names, "Server"),
            "127.0.0.1 localhost\n::1 localhost\n10.0.0.2 server\n"
        );
        assert!(hosts(&names, "laptop").ends_with("127.0.0.1 laptop\n"));
    }

    #[test]
    fn only_the_look_up_of_hosts_changes() {
        let outside = "passwd: files sss\nhosts: resolve [!UNAVAIL=return] files\ngroup: files";
        let inside = "passwd: files sss\ngroup: files\nhosts: files dns\n";
        assert_eq!(with_hosts_from_files(outside), inside);
    }
}
