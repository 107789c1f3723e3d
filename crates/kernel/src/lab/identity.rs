//! Users and groups keep their ids inside a lab.

use std::os::fd::OwnedFd;
use std::{fs, io};

use rustix::fs::{Mode, OFlags, openat};
use rustix::process::{getegid, geteuid};

/// Writes the id maps of the keeper, given its folder in `/proc`.
///
/// With the right to, it maps every id, so that a server can switch user and files keep their
/// owners. Anybody may map their own.
pub(super) fn map(keeper: &OwnedFd) -> io::Result<()> {
    let write = |file: &str, text: &str| -> io::Result<()> {
        let file = openat(keeper, file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
        rustix::io::write(file, text.as_bytes())?;
        Ok(())
    };
    let map_all =
        |file| write(file, &unchanged(&fs::read_to_string(format!("/proc/self/{file}"))?));
    let map_own = |file, id| write(file, &format!("{id} {id} 1"));
    map_all("uid_map").or_else(|_| map_own("uid_map", geteuid().as_raw()))?;
    map_all("gid_map").or_else(|_| {
        write("setgroups", "deny")?;
        map_own("gid_map", getegid().as_raw())
    })
}

/// Maps to itself every id that exists in a namespace whose map is `ours`.
fn unchanged(ours: &str) -> String {
    let words: Vec<_> = ours.split_whitespace().collect();
    words
        .as_chunks()
        .0
        .iter()
        .map(|[first, _, count]| format!("{first} {first} {count}\n"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rootless_container_passes_on_the_ids_it_has() {
        let ours = "         0       1000          1\n         1     100000      65536\n";
        assert_eq!(unchanged(ours), "0 0 1\n1 1 65536\n");
    }
}
