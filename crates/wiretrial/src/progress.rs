//! A progress bar on standard error, for jobs that turn out to take a while.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wiretrial_record::Event;
use wiretrial_runner::Events;

use crate::console::Console;

/// Quicker jobs show nothing, so that nothing flickers.
const PATIENCE: Duration = Duration::from_millis(500);

/// Does `job`, showing its events as a bar and, with `emits_events`, as lines of JSON.
pub(crate) fn with_progress<T>(
    name: &str,
    console: &Console,
    emits_events: bool,
    job: impl FnOnce(Events) -> T,
) -> T {
    let bar = ProgressBar::hidden().with_prefix(name.to_owned());
    let style = |count: &str| {
        let template = format!("{{prefix:.bold}} {{bar:30.cyan/dim}} {count}, {{eta}} left");
        ProgressStyle::with_template(&template)
            .expect("the template is well formed")
            .progress_chars("━╸─")
    };
    let events = |event: Event| {
        match &event {
            Event::SetStarted { total, .. } => {
                bar.set_style(style("{human_pos} of {human_len} runs"));
                bar.set_length(*total);
            }
            Event::Started { duration_ns, .. } => {
                bar.set_style(style("{percent}%"));
                bar.set_length(duration_ns.0);
            }
            Event::RepetitionFinished { .. } => bar.inc(1),
            Event::Progress { elapsed_ns, .. } => bar.set_position(elapsed_ns.0),
            // Only an `expose` is on this machine, where the user needs to know its port.
            Event::DoorOpened { id, address } if address.ip().is_loopback() && !console.json => {
                bar.suspend(|| writeln!(io::stderr(), "{id} listens on {address}").ok());
            }
            _ => {}
        }
        if emits_events {
            console.emit_json(&event);
        }
    };
    showing(&bar, console, || job(&events))
}

/// Does a `job` whose length is not known, showing what it last said of itself.
pub(crate) fn with_status<T>(
    name: &str,
    console: &Console,
    job: impl FnOnce(&dyn Fn(String)) -> T,
) -> T {
    let style = ProgressStyle::with_template("{prefix:.bold} {spinner:.cyan} {msg} {elapsed:.dim}");
    let style = style.expect("the template is well formed");
    let bar = ProgressBar::hidden().with_prefix(name.to_owned()).with_style(style);
    showing(&bar, console, || job(&|status| bar.set_message(status)))
}

fn showing<T>(bar: &ProgressBar, console: &Console, job: impl FnOnce() -> T) -> T {
    if console.json || !io::stderr().is_terminal() {
        return job();
    }

    let (done, wait) = mpsc::channel::<()>();
    let shown = bar.clone();
    let reveal = std::thread::spawn(move || {
        if wait.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            shown.set_draw_target(ProgressDrawTarget::stderr());
            shown.enable_steady_tick(Duration::from_millis(200));
        }
    });
    let outcome = job();
    drop(done);
    reveal.join().ok();
    bar.finish_and_clear();
    outcome
}
