//! Hands every event to every listener. Whoever posts never waits: a listener that falls too far
//! behind loses the oldest posts, and is told so.

use std::sync::{Arc, Mutex};

use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{Receiver, Sender};

use crate::Event;
use crate::workbench::locked;

/// The most posts that wait for a listener.
const QUEUED: usize = 4096;

pub(crate) struct Hub {
    posts: Sender<Post>,
    /// How many events have been posted.
    count: Mutex<u64>,
}

/// One event, or the steps that a run took in a moment. It is written once for all listeners.
#[derive(Clone)]
pub struct Post {
    /// A line of JSON for each event.
    lines: Arc<str>,
    /// How many events came before it, and how many it has.
    first: u64,
    count: u64,
}

pub struct Listener {
    posts: Receiver<Post>,
    expected: u64,
    /// It follows the notice of a gap.
    held: Option<Post>,
}

impl Default for Hub {
    fn default() -> Self {
        Self { posts: Sender::new(QUEUED), count: Mutex::new(0) }
    }
}

impl Hub {
    pub(crate) fn listen(&self) -> Listener {
        let count = locked(&self.count);
        Listener { posts: self.posts.subscribe(), expected: *count, held: None }
    }

    pub(crate) fn tell(&self, event: Event) {
        self.tell_all([event]);
    }

    pub(crate) fn tell_all(&self, events: impl IntoIterator<Item = Event>) {
        if self.posts.receiver_count() > 0 {
            let post = Post::of(events);
            let mut count = locked(&self.count);
            let first = *count;
            *count += post.count;
            self.posts.send(Post { first, ..post }).ok();
        }
    }
}

impl Post {
    fn of(events: impl IntoIterator<Item = Event>) -> Self {
        let (mut lines, mut count) = (Vec::new(), 0);
        for event in events {
            serde_json::to_writer(&mut lines, &event).expect("an event's keys are text");
            lines.push(b'\n');
            count += 1;
        }
        Self { lines: String::from_utf8_lossy(&lines).into(), first: 0, count }
    }

    /// Each event as JSON.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.lines.lines()
    }

    /// All of them as one JSON array, which costs a browser far less than a message for each.
    pub fn to_array(&self) -> String {
        format!("[{}]", self.lines.trim_end().replace('\n', ","))
    }
}

impl Listener {
    /// `None` once the workbench is gone. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Post> {
        while self.held.is_none() {
            match self.posts.recv().await {
                Ok(post) => self.held = Some(post),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return None,
            }
        }
        let &Post { first, count, .. } = self.held.as_ref()?;
        let skipped = first - self.expected;
        if skipped > 0 {
            self.expected = first;
            return Some(Post::of([Event::Lagged { skipped }]));
        }
        self.expected = first + count;
        self.held.take()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_listener_that_falls_behind_is_told_how_many_events_it_lost() {
        let hub = Hub::default();
        let mut listener = hub.listen();
        let event = |skipped| Event::Lagged { skipped };
        let text = |n| format!(r#"{{"event":"server://lagged","payload":{{"skipped":{n}}}}}"#);
        (0..QUEUED as u64 + 5).for_each(|n| hub.tell_all([event(2 * n), event(2 * n + 1)]));
        let mut next = || listener.next().now_or_never().flatten().map(|post| post.to_array());
        assert_eq!(next(), Some(format!("[{}]", text(10))));
        assert_eq!(next(), Some(format!("[{},{}]", text(10), text(11))));
        assert_eq!(std::iter::from_fn(next).count(), QUEUED - 1);
    }
}
