//! Ends the processes that a script started, if it is stopped or killed before it can do so.
//!
//! They are known by a variable that they inherit, which also finds one that has left its group or
//! lost its parent. A group for the script alone would take the terminal from it. The search is made
//! by a process of its own when its input ends, so it also follows a SIGKILL of the engine.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};

/// What a guard is called in place of the program's name.
const NAME: &str = "wiretrial-guard";
/// Between SIGTERM and SIGKILL.
const TIME_TO_END: Duration = Duration::from_secs(2);

/// Dropping it ends the processes that have its mark, unless they are spared.
pub(super) struct Guard {
    /// The name of the variable.
    pub mark: String,
    process: Child,
}

impl Guard {
    pub(super) fn start() -> io::Result<Self> {
        let number = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let mark = format!("WIRETRIAL_SCRIPT_{number:016X}");
        let mut command = Command::new(env::current_exe()?);
        command.arg0(NAME).arg(&mark).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { mark, process: command.spawn()? })
    }

    pub(super) fn spare(&mut self) {
        self.process.kill().ok();
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // This closes its input first.
        self.process.wait().ok();
    }
}

/// Does not return if this process was started as a guard.
pub fn guard_script_if_asked() {
    let mut words = env::args_os();
    let (Some(true), Some(mark)) = (words.next().map(|name| name == NAME), words.next()) else {
        return;
    };
    io::stdin().read_to_end(&mut Vec::new()).ok();
    let variable = [mark.as_encoded_bytes(), b"=1"].concat();
    for signal in [Signal::TERM, Signal::KILL] {
        let began = Instant::now();
        let mut signalled = Vec::new();
        while let found @ [_, ..] = &marked(&variable)[..]
            && began.elapsed() < TIME_TO_END
        {
            for &pid in found {
                if !signalled.contains(&pid) {
                    kill_process(pid, signal).ok();
                    signalled.push(pid);
                }
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
    process::exit(0)
}

/// Only Linux has `/proc` to tell.
fn marked(variable: &[u8]) -> Vec<Pid> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let marked = processes.filter_map(|process| {
        let pid = Pid::from_raw(process.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(process.path().join("environ")).ok()?;
        environment.split(|&byte| byte == 0).any(|it| it == variable).then_some(pid)
    });
    marked.collect()
}
