//! What servers have told a client.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cookies::Jar;
use super::digest::Challenge;
use super::request::Origin;

/// Cookies and Digest nonces. Clones are the same memory, so clients on several threads can be one
/// user to a server.
#[derive(Clone)]
pub struct Memory {
    jar: Option<Arc<Mutex<Jar>>>,
    challenges: Arc<Mutex<BTreeMap<Origin, Challenge>>>,
}

impl Memory {
    pub(super) fn new(cookies: bool) -> Self {
        Self { jar: cookies.then(Arc::default), challenges: Arc::default() }
    }

    pub(super) fn jar(&self) -> Option<MutexGuard<'_, Jar>> {
        self.jar.as_deref().map(lock)
    }

    /// The latest of each origin, which later requests answer without being asked.
    pub(super) fn challenges(&self) -> MutexGuard<'_, BTreeMap<Origin, Challenge>> {
        lock(&self.challenges)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
