//! The names that a folder gains, as Linux tells them. It queues each before the call that made it
//! returns, so a result that is finished is never missing.

use std::fs::Metadata;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// ext4, XFS, Btrfs, ZFS, tmpfs and overlayfs, as statfs(2) numbers them. Others may be shared, and
/// another machine's writes are not told.
const LOCAL_FILE_SYSTEMS: [u32; 6] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630];

pub(super) struct Watch {
    events: OwnedFd,
    identity: (u64, u64),
}

impl Watch {
    pub(super) fn begin(folder: &Path) -> Option<Self> {
        let identity = identity(&folder.metadata().ok()?);
        if !LOCAL_FILE_SYSTEMS.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32)) {
            return None;
        }
        let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
        let changes = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        inotify::add_watch(&events, folder, changes).ok()?;
        Some(Self { events, identity })
    }

    /// Those since the last call. `None` if anything else has happened, and the watch is then spent.
    pub(super) fn added(&self, folder: &Path) -> Option<Vec<String>> {
        folder.metadata().ok().filter(|it| identity(it) == self.identity)?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        let mut names = Vec::new();
        loop {
            match reader.next() {
                Ok(it) if it.events().intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) => {
                    names.push(it.file_name()?.to_str().ok()?.to_owned());
                }
                Err(Errno::AGAIN) => return Some(names),
                _ => return None,
            }
        }
    }
}

fn identity(folder: &Metadata) -> (u64, u64) {
    (folder.dev(), folder.ino())
}
