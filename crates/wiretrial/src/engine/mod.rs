//! `wiretrial engine`: the commands, for a program that holds both of our standard streams.
//!
//! The caller writes [`Message`]s, one a line. A command is answered with its `--json` lines and a
//! last `{"type":"done","exit_code":n}`; only then may the next be sent. The end of the input stops
//! the command and ends the engine. In place of a record comes its [`Whereabouts`], an error is
//! [`Explained`], and a report is the `text` of a line.

mod caller;
mod fault;
mod kept;
mod keywords;
mod query;
mod requests;

use std::io::{self, BufRead};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use clap::Parser;
use serde::Deserialize;
use serde_json::{Value, json};
use wiretrial_base::Diagnostic;
use wiretrial_runner::Unsaved;

pub(crate) use self::caller::{Caller, Reply};
pub(crate) use self::fault::Explained;
pub(crate) use self::kept::Whereabouts;
pub(crate) use self::query::Query;
pub(crate) use self::requests::{Requests, catch_up, flags_of};
use crate::arguments::{Arguments, Command, refusal};
use crate::command::Outcome;
use crate::console::Console;
use crate::exit::Exit;

/// How long a command may take to stop once its caller has gone.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
enum Message {
    Command {
        /// What would follow `wiretrial` on a command line.
        words: Vec<String>,
        /// Stands for the scenario file that the words name.
        unsaved: Option<Unsaved>,
    },
    /// As Ctrl-C, but the command's exit code stays its own.
    Stop,
    /// Answered by one `reply` line with the same `id`, and a `value` or a `failure`.
    Control { id: u64, request: Value },
}

type Call = (Vec<String>, Arc<Caller>);

pub(crate) fn serve() -> Outcome {
    let (calls, queue) = mpsc::channel();
    thread::spawn(move || listen(calls));
    for call in queue {
        let (words, caller) = call?;
        let console = Console::for_caller(caller.clone());
        let exit = match parse(words) {
            Ok(arguments) => crate::execute(&arguments, &console),
            Err(problem) => console.fail(&problem.into()),
        };
        caller.close();
        console.emit_json(&json!({ "type": "done", "exit_code": exit.code() }));
    }
    Ok(Exit::Passed)
}

fn parse(words: Vec<String>) -> Result<Arguments, Diagnostic> {
    let words: Vec<std::ffi::OsString> =
        ["wiretrial".to_owned()].into_iter().chain(words).map(Into::into).collect();
    let arguments = Arguments::try_parse_from(&words).map_err(|error| refusal(&error))?;
    let arguments = arguments.with_manifest(words)?;
    match arguments.command {
        Command::Engine { query: None }
        | Command::Exec(_)
        | Command::Secret(_)
        | Command::Send(_) => {
            Err(Diagnostic::new("option.invalid", "this command needs a process of its own"))
        }
        _ => Ok(arguments),
    }
}

fn listen(calls: mpsc::Sender<Result<Call, Diagnostic>>) {
    let mut caller = Arc::new(Caller::new(None));
    caller.close();
    for line in io::stdin().lock().split(b'\n').map_while(Result::ok) {
        match serde_json::from_slice(&line) {
            Ok(Message::Command { words, unsaved }) => {
                caller = Arc::new(Caller::new(unsaved));
                calls.send(Ok((words, caller.clone()))).ok();
            }
            Ok(Message::Stop) => caller.stop(),
            Ok(Message::Control { id, request }) => caller.pass_on(request, Reply::to(id)),
            Err(error) => {
                let message = format!("the engine cannot read its caller's line: {error}");
                calls.send(Err(Diagnostic::new("option.invalid", message))).ok();
                break;
            }
        }
    }
    caller.stop();
    drop(calls);
    thread::sleep(GRACE);
    std::process::exit(Exit::Machine.code().into());
}
