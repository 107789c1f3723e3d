//! What a command hears from the engine's caller while it runs.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wiretrial_base::Diagnostic;
use wiretrial_runner::{Control, Error, Unsaved};

use super::Explained;
use crate::console::Console;

/// The caller of one command.
pub(crate) struct Caller {
    /// Stopped when the caller asks for it, or has gone.
    pub control: Control,
    pub unsaved: Option<Arc<Unsaved>>,
    desk: Mutex<Desk>,
}

/// Where control requests go.
enum Desk {
    NotOpenYet(Vec<(Value, Reply)>),
    Open(Box<dyn FnMut(Value, Reply) + Send>),
    Closed,
}

impl Caller {
    pub(super) fn new(unsaved: Option<Unsaved>) -> Self {
        let desk = Mutex::new(Desk::NotOpenYet(Vec::new()));
        Self { control: Control::default(), unsaved: unsaved.map(Arc::new), desk }
    }

    /// Hands each control request to `handle`, in order, until the command ends. One that is no
    /// `T` is refused. `handle` must not block: it may send the [`Reply`] to another thread or task.
    pub(crate) fn on_request<T: DeserializeOwned>(
        &self,
        mut handle: impl FnMut(T, Reply) + Send + 'static,
    ) {
        let mut handle = move |request, reply: Reply| match serde_json::from_value(request) {
            Ok(request) => handle(request, reply),
            Err(error) => reply.refuse(Diagnostic::new("option.invalid", error.to_string())),
        };
        let mut desk = self.desk();
        if let Desk::NotOpenYet(waiting) = &mut *desk {
            waiting.drain(..).for_each(|(request, reply)| handle(request, reply));
        }
        *desk = Desk::Open(Box::new(handle));
    }

    pub(super) fn pass_on(&self, request: Value, reply: Reply) {
        match &mut *self.desk() {
            Desk::NotOpenYet(waiting) => waiting.push((request, reply)),
            Desk::Open(handle) => handle(request, reply),
            Desk::Closed => {}
        }
    }

    /// Closing the desk wakes a command that waits for a request.
    pub(super) fn stop(&self) {
        self.control.stop_flag().store(true, Ordering::SeqCst);
        self.close();
    }

    pub(super) fn close(&self) {
        *self.desk() = Desk::Closed;
    }

    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The one answer to a control request. If it is dropped, the command's end answers instead.
pub(crate) struct Reply {
    id: u64,
}

impl Reply {
    pub(super) fn to(id: u64) -> Self {
        Self { id }
    }

    pub(crate) fn send(self, answer: Result<impl Serialize, Error>) {
        Console::new(true).emit_json(&match answer {
            Ok(value) => json!({ "type": "reply", "id": self.id, "value": value }),
            Err(error) => {
                let failure = Explained::new((&error).into(), error.diagnostics());
                json!({ "type": "reply", "id": self.id, "failure": failure })
            }
        });
    }

    pub(crate) fn refuse(self, error: impl Into<Error>) {
        self.send(Err::<(), _>(error.into()));
    }
}
