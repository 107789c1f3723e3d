//! What all commands and all clients share.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::UNIX_EPOCH;

use wiretrial_runner::{Error, HistoryIndex, Keyring, Store, UserSecrets};

use crate::command::Nothing;
use crate::hub::{Hub, Listener};
use crate::jobs::Jobs;
use crate::jobs::inspect::Capture;
use crate::jobs::library::Library;
use crate::jobs::wire::AppInfo;

/// That of a main thread, on which the command line runs the same code.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// Where a server works, and what it lets its clients do.
#[derive(Clone, Debug)]
pub struct Premises {
    /// For the working experiment, the history, exports and captures.
    pub data_dir: PathBuf,
    /// The project whose files are served.
    pub folder: Option<PathBuf>,
    pub secrets_dir: Option<PathBuf>,
    /// Whether a document may start programs, and read files outside `folder`.
    pub allow_programs: bool,
}

pub struct Workbench {
    pub(crate) premises: Premises,
    pub(crate) store: Store,
    pub(crate) jobs: Arc<Jobs>,
    pub(crate) capture: Capture,
    pub(crate) library: Library,
    pub(crate) history: Arc<HistoryIndex>,
    /// Held from the look at a file's revision until the file is written.
    pub(crate) saving: Mutex<()>,
    hub: Arc<Hub>,
}

impl Workbench {
    pub fn new(premises: Premises) -> Self {
        let hub = Arc::new(Hub::default());
        let store = Store::new(premises.data_dir.clone());
        let history = Arc::<HistoryIndex>::default();
        // So that the first page of a long history need not wait for its listing.
        let (index, kept) = (history.clone(), store.clone());
        std::thread::Builder::new().spawn(move || index.newest_first(&kept)).ok();
        Self {
            store,
            jobs: Arc::new(Jobs::new(hub.clone(), premises.data_dir.clone())),
            capture: Capture::new(hub.clone()),
            library: Library::default(),
            history,
            saving: Mutex::default(),
            hub,
            premises,
        }
    }

    pub fn premises(&self) -> &Premises {
        &self.premises
    }

    /// Hears every event from now on.
    pub fn listen(&self) -> Listener {
        self.hub.listen()
    }

    /// Stops every job, waits for it, and starts no more.
    pub fn close(&self) {
        self.jobs.close();
    }

    /// A new one for each request, so that a secret which was changed is read again.
    pub(crate) fn keyring(&self) -> Keyring {
        Keyring::new(self.premises.secrets_dir.clone())
    }

    pub(crate) fn describe(&self, _: Nothing) -> Result<AppInfo, Error> {
        let shown = |path: &Path| path.display().to_string();
        Ok(AppInfo {
            version: env!("CARGO_PKG_VERSION"),
            mode: "server",
            secrets_writable: UserSecrets::locate().is_ok(),
            data_dir: shown(&self.premises.data_dir),
            folder: self.premises.folder.as_deref().map(shown),
            allow_programs: self.premises.allow_programs,
            os: OS,
            arch: ARCH,
        })
    }
}

pub(crate) fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
