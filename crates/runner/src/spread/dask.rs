//! The Python that `--dask` starts. Its calls are lines of JSON, and so are the answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::dispatch::Failure;
use super::{Call, Message, codes};
use crate::Error;
use crate::script::interpreter;

/// `-c` puts the working folder first in `sys.path`, where a file could hide any module.
const PROGRAM: &str = "import sys
if sys.path[:1] == ['']: del sys.path[0]
from wiretrial._spread.child import main
main(sys.argv[1])";

/// How long it may take to cancel what is left.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
#[cfg(windows)]
const NEW_PROCESS_GROUP: u32 = 0x200;

pub(super) struct Dask {
    child: Child,
    /// Closing it tells Python to stop.
    input: Arc<Mutex<Option<ChildStdin>>>,
}

impl Dask {
    pub(super) fn start(address: &str, calls: Sender<Call>) -> Result<Self, Error> {
        let mut command = Command::new(interpreter());
        command.args(["-c", PROGRAM, address]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // In a group of its own, Ctrl-C reaches it only through us.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, NEW_PROCESS_GROUP);
        let python = command.get_program().display().to_string();
        let cannot = |error| Error::Machine(codes::spread_python(&python, error));
        let mut child = command.spawn().map_err(cannot)?;
        let input = Arc::new(Mutex::new(child.stdin.take()));
        let (output, log) = child.stdout.take().zip(child.stderr.take()).expect("both are pipes");
        let last_words = thread::spawn(move || lines(log).filter(|it| !it.is_empty()).last());
        let answers = input.clone();
        thread::spawn(move || {
            for message in lines(output).flat_map(|line| serde_json::from_str(&line)) {
                let input = answers.clone();
                let answer = move |value: Value| {
                    let mut input = input.lock().unwrap_or_else(PoisonError::into_inner);
                    // If it is gone, the end of its output tells.
                    input.as_mut().map(|it| it.write_all(format!("{value}\n").as_bytes()));
                };
                calls.send(Call { message, answer: Box::new(answer) }).ok();
            }
            let detail = last_words.join().ok().flatten().unwrap_or("it ended early".to_owned());
            let message = Message::Failed(Failure::Python { python, detail });
            calls.send(Call { message, answer: Box::new(drop) }).ok();
        });
        Ok(Self { child, input })
    }
}

fn lines(pipe: impl Read) -> impl Iterator<Item = String> {
    let lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
    lines.map(|line| String::from_utf8_lossy(&line).trim().to_owned())
}

impl Drop for Dask {
    fn drop(&mut self) {
        self.input.lock().unwrap_or_else(PoisonError::into_inner).take();
        let began = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && began.elapsed() < TIME_TO_EXIT {
            thread::sleep(Duration::from_millis(5));
        }
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
