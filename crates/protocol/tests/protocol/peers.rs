//! Programs that we did not write, on this machine's loopback.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use wiretrial_base::Time;
use wiretrial_host::{Host, TcpOptions};
use wiretrial_protocol::Context;

use crate::rig::ms;

/// Runs `test` in real time.
pub(crate) fn on_this_machine<T>(test: impl AsyncFnOnce(Context) -> T) -> T {
    let bounded = async |host: Host| {
        host.timeout(Time::from_secs(120), test(Context::new(host.clone(), "test"))).await
    };
    wiretrial_host::run(bounded).unwrap().expect("the test hung")
}

/// A command for a program on the `PATH` or in `/usr/sbin`. Without the program the test must
/// return, and is reported as skipped; in CI it fails.
pub(crate) fn program(name: &str) -> Option<Command> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain([PathBuf::from("/usr/sbin")]);
    first_present(name, folders.map(|folder| folder.join(name)))
}

/// As [`program`], for a script in this folder, run by the Python that `scripts/test` sets up.
pub(crate) fn python(script: &str) -> Option<Command> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let python = package.join("../../target/python/bin/python3");
    let mut command = first_present("the Python of scripts/test", [python])?;
    command.arg(package.join("tests/protocol").join(script));
    Some(command)
}

fn first_present(what: &str, files: impl IntoIterator<Item = PathBuf>) -> Option<Command> {
    let file = files.into_iter().find(|file| file.is_file());
    if file.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI must have {what}");
        // The test harness would hide `eprintln!`.
        io::stderr().write_all(format!("skipped: this machine lacks {what}\n").as_bytes()).unwrap();
    }
    file.map(Command::new)
}

/// A TCP port of 127.0.0.1 that was free a moment ago.
pub(crate) fn free_port(host: &Host) -> u16 {
    host.listen((Ipv4Addr::LOCALHOST, 0).into(), None).unwrap().address().unwrap().port()
}

/// A running program. Dropping it ends it. Waiting for it lets our own tasks run.
pub(crate) struct Peer {
    host: Host,
    child: Child,
    /// Gets both of its outputs.
    log: tempfile::NamedTempFile,
}

impl Peer {
    pub(crate) fn start(host: &Host, command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let writer = || log.as_file().try_clone().unwrap();
        let child = command.stdin(Stdio::null()).stdout(writer()).stderr(writer()).spawn().unwrap();
        Self { host: host.clone(), child, log }
    }

    /// Starts a server, and waits until it takes connections on `port` of 127.0.0.1.
    pub(crate) async fn serving(host: &Host, command: &mut Command, port: u16) -> Self {
        let mut peer = Self::start(host, command);
        let address = (Ipv4Addr::LOCALHOST, port).into();
        while host.connect(address, TcpOptions::default()).await.is_err() {
            assert!(peer.child.try_wait().unwrap().is_none(), "it ended: {}", peer.output());
            host.sleep(ms(5)).await;
        }
        peer
    }

    /// Waits until it has printed `text`.
    pub(crate) async fn printed(&mut self, text: &str) {
        loop {
            let has_ended = self.child.try_wait().unwrap().is_some();
            if self.output().contains(text) {
                return;
            }
            assert!(!has_ended, "it ended without printing {text:?}: {}", self.output());
            self.host.sleep(ms(5)).await;
        }
    }

    /// Waits for its end. Gives what it printed, as an error if it failed.
    pub(crate) async fn finish(mut self) -> Result<String, String> {
        loop {
            match self.child.try_wait().unwrap() {
                Some(status) if status.success() => return Ok(self.output()),
                Some(_) => return Err(self.output()),
                None => self.host.sleep(ms(5)).await,
            }
        }
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
