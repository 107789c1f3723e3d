//! Control requests for a command that serves sockets on its own thread.

use clap::{Args, FromArgMatches};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_host::Host;
use wiretrial_runner::Error;

use super::Reply;
use crate::arguments::refusal;
use crate::console::Console;

/// Without a caller, none ever comes.
pub(crate) struct Requests<T>(Option<UnboundedReceiver<(T, Reply)>>);

impl<T: DeserializeOwned + Send + 'static> Requests<T> {
    pub(crate) fn open(console: &Console) -> Self {
        Self(console.caller.as_ref().map(|caller| {
            let (sender, queue) = unbounded_channel();
            caller.on_request(move |request, reply| drop(sender.send((request, reply))));
            queue
        }))
    }

    /// Lets `answer` answer the next request, unless `deadline` or the caller's stop comes first.
    pub(crate) async fn answer_one(
        &mut self,
        host: &Host,
        deadline: Time,
        answer: impl FnOnce(T) -> Result<Value, Error>,
    ) {
        let Some(queue) = &mut self.0 else { return host.sleep_until(deadline).await };
        if let Some(Some((request, reply))) =
            host.timeout(deadline - host.now(), queue.recv()).await
        {
            catch_up().await;
            let answer = answer(request);
            catch_up().await;
            reply.send(answer);
        }
    }
}

/// Lets the other tasks do what is due, so that what the caller sent before a request is handled
/// before it, and a change has had its effect before the reply. Each turn polls the sockets, and a
/// new connection needs one to be accepted, one to be registered and one to be read.
pub(crate) async fn catch_up() {
    for _ in 0..4 {
        tokio::task::yield_now().await;
    }
}

/// Reads a request's `words` as the command line reads these flags.
pub(crate) fn flags_of<T: Args + FromArgMatches>(
    words: impl IntoIterator<Item = String>,
) -> Result<T, Diagnostic> {
    let command = T::augment_args(clap::Command::new("set").no_binary_name(true));
    let flags = command.try_get_matches_from(words).and_then(|it| T::from_arg_matches(&it));
    flags.map_err(|error| refusal(&error))
}
