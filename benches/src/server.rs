//! Servers on loopback, ours and the peers', each on a core of its own.

use std::ffi::OsStr;
use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;
use crate::bench::{Bench, spawn};

/// Long enough for a Java virtual machine.
const PATIENCE: Duration = Duration::from_secs(30);

/// Ends when it is dropped.
pub(crate) struct Server {
    process: Child,
    pub port: u16,
}

/// `program` on the clients' core.
pub(crate) fn client(program: impl AsRef<OsStr>) -> Command {
    on_core("0", program)
}

/// `program` on the servers' core.
pub(crate) fn server(program: impl AsRef<OsStr>) -> Command {
    on_core("1", program)
}

fn on_core(core: &str, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", core]).arg(program);
    command
}

pub(crate) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// Asks the kernel, since a connection would be work for the server.
fn is_bound(port: u16) -> bool {
    let tables = ["tcp", "tcp6", "udp"].map(|name| fs::read_to_string(format!("/proc/net/{name}")));
    let tables = tables.into_iter().flatten().collect::<String>();
    let (own, unconnected) = (format!(":{port:04X}"), ":0000");
    let mut rows = tables.lines().map(|row| Vec::from_iter(row.split_whitespace()));
    rows.any(|row| row[1].ends_with(&own) && row[2].ends_with(unconnected))
}

impl Server {
    /// Returns once `port` is bound, for TCP or UDP.
    pub(crate) fn start(command: &mut Command, port: u16) -> Result<Self> {
        let process = spawn(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
        let (mut server, start) = (Self { process, port }, Instant::now());
        while !is_bound(port) {
            if server.process.try_wait()?.is_some() || start.elapsed() > PATIENCE {
                return Err(format!("{command:?} did not start").into());
            }
            sleep(Duration::from_millis(20));
        }
        Ok(server)
    }

    /// One process that answers every request with `body`.
    pub(crate) fn nginx(bench: &Bench, body: &str) -> Result<Self> {
        let port = free_port()?;
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr;
             events {{ worker_connections 20000; }}
             http {{ access_log off; keepalive_requests 1000000000; default_type application/json;
                     server {{ listen 127.0.0.1:{port} backlog=4096; return 200 '{body}'; }} }}"
        );
        let settings = bench.write("nginx.conf", &settings)?;
        Self::start(server("nginx").arg("-p").arg(bench.path("")).arg("-c").arg(settings), port)
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub(crate) fn megabytes(&self) -> f64 {
        usage(&self.process.id().to_string()).1 / 1e3
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Nanoseconds on a core and resident kilobytes, of a process and its descendants but the shells'.
pub(crate) fn usage(process: &str) -> (f64, f64) {
    let read = |path: String| fs::read_to_string(path).unwrap_or_default();
    let number = |text: &str| {
        text.split_whitespace().next().and_then(|word| word.parse().ok()).unwrap_or(0.0)
    };
    if ["sh\n", "sleep\n"].contains(&read(format!("/proc/{process}/comm")).as_str()) {
        return (0.0, 0.0);
    }
    let mut total =
        (0.0, read(format!("/proc/{process}/status")).split("VmRSS:").nth(1).map_or(0.0, number));
    for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
        let of_thread = |file| read(format!("{}/{file}", thread.path().display()));
        total.0 += number(&of_thread("schedstat"));
        total = of_thread("children")
            .split_whitespace()
            .map(usage)
            .fold(total, |total, child| (total.0 + child.0, total.1 + child.1));
    }
    total
}
