//! `wiretrial emulate` as the peer of a test.

use std::io::{BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::rig::Rig;

/// It is killed when this is dropped.
pub(crate) struct Serving {
    child: Child,
    stdout: BufReader<ChildStdout>,
    pub address: SocketAddr,
}

impl Serving {
    /// Serves `emulator`, which needs no `name` or `bind`, with `--json`.
    pub(crate) fn emulator(rig: &Rig, mut emulator: Value) -> Self {
        (emulator["name"], emulator["bind"]) = (json!("peer"), json!("127.0.0.1:1"));
        rig.write("peer.json", &emulator.to_string());
        Self::start(rig, "peer.json --json")
    }

    /// Returns once it listens, on a free port.
    pub(crate) fn start(rig: &Rig, arguments: &str) -> Self {
        let mut command = rig.command(&format!("emulate {arguments} --bind 127.0.0.1:0 --for 120"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut line).unwrap();
        let address = line.split(['"', ' ']).find_map(|word| word.parse().ok());
        Self { child, stdout, address: address.unwrap_or_else(|| panic!("no address in {line}")) }
    }

    pub(crate) fn next_line(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Presses Ctrl-C, and gives the rest of its output.
    #[cfg(unix)]
    pub(crate) fn interrupt(mut self) -> String {
        let kill = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let mut rest = String::new();
        self.stdout.read_to_string(&mut rest).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(130), "{rest}");
        rest
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
