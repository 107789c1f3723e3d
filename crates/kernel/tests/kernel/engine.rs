//! What happens to a lab when its engine is killed, or runs on a terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::process::{Child, Command, ExitCode, Stdio};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use wiretrial_kernel::{Lab, Spawn};

use crate::rig::{PATIENCE, pair, shell};

tests![
    a_killed_engine_leaves_no_process,
    a_program_gets_the_usual_limit_on_open_files,
    a_shell_has_job_control_and_gives_the_terminal_back,
    a_program_can_be_suspended_and_interrupted,
    a_piped_program_gets_the_terminal_when_it_asks,
];

/// Makes this binary an engine that runs the rest of its arguments in the foreground of a lab.
pub(crate) const ARGUMENT: &str = "--be-engine";

pub(crate) fn run() -> ExitCode {
    let lab = Lab::start(&pair()).unwrap();
    let streams = (io::stdin(), io::stdout(), io::stderr());
    let stdio = [streams.0.as_fd(), streams.1.as_fd(), streams.2.as_fd()]
        .map(|stream| stream.try_clone_to_owned().unwrap());
    let run = std::env::args_os().skip(2).collect();
    let spawn =
        Spawn { node: 0, run, env: Vec::new(), directory: "/".into(), stdio, foreground: true };
    let ended = lab.spawn(spawn).ok().and_then(|process| process.wait(None));
    let is_ours =
        rustix::termios::tcgetpgrp(io::stdin()).map(|it| it == rustix::process::getpgrp());
    eprintln!("engine: {:?}, terminal {is_ours:?}", ended.map(|(status, _)| status.to_string()));
    ExitCode::SUCCESS
}

/// Runs a script, in which `$0` is this binary, in a session with no terminal.
fn session(script: &str) -> Command {
    let mut command = Command::new("setsid");
    command.args(["sh", "-c", script]).arg(std::env::current_exe().unwrap()).stdin(Stdio::null());
    command
}

fn a_killed_engine_leaves_no_process() {
    let bystander = Lab::start(&pair()).unwrap();
    let script = format!("exec \"$0\" {ARGUMENT} sh -c 'setsid sleep 600 & echo up; sleep 600'");
    for moment in (0..30).map(Some).chain([None]) {
        let command = &mut session(&script);
        let mut engine = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        match moment {
            Some(millis) => thread::sleep(Duration::from_millis(millis)),
            None => _ = BufReader::new(engine.stdout.as_mut().unwrap()).lines().next(),
        }
        engine.kill().unwrap();
        // The keeper and the programs all hold the engine's standard error.
        assert_eq!(engine.wait_with_output().unwrap().stderr, b"");
    }
    assert_eq!(shell(&bystander, "echo untouched"), "untouched\n");
}

fn a_program_gets_the_usual_limit_on_open_files() {
    let script = format!("ulimit -Sn 200; \"$0\" {ARGUMENT} sh -c 'ulimit -Sn'");
    assert_eq!(session(&script).output().unwrap().stdout, b"200\n");
}

/// An interactive shell on a terminal of its own, in which `$ENGINE` is this binary.
struct Terminal {
    master: File,
    shell: Child,
    unread: String,
}

impl Terminal {
    fn open() -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        unlockpt(&master).unwrap();
        let slave = || ioctl_tiocgptpeer(&master, flags).unwrap();
        let shell = Command::new("setsid")
            .args(["--ctty", "sh", "-i"])
            .env("ENGINE", std::env::current_exe().unwrap())
            .env_remove("ENV")
            .stdin(slave())
            .stdout(slave())
            .stderr(slave())
            .spawn()
            .unwrap();
        Self { master: master.into(), shell, unread: String::new() }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn in_lab(&mut self, command: &str) -> &mut Self {
        self.press(&format!("\"$ENGINE\" {ARGUMENT} {command}\n"))
    }

    #[track_caller]
    fn expect(&mut self, text: &str) -> &mut Self {
        while !self.unread.contains(text) {
            let watched = &mut [PollFd::new(&self.master, PollFlags::IN)];
            let ready = poll(watched, Some(&PATIENCE.try_into().unwrap())).unwrap();
            assert_eq!(ready, 1, "{text:?} is not in {:?}", self.unread);
            let mut bytes = [0; 4096];
            let length = self.master.read(&mut bytes).unwrap();
            self.unread += &String::from_utf8_lossy(&bytes[..length]);
        }
        self.unread = self.unread.split_once(text).unwrap().1.to_owned();
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.shell.kill().unwrap();
        self.shell.wait().unwrap();
    }
}

/// Answers each line with a number that the terminal's echo cannot supply.
const ASKER: &str = "sh -c 'echo $((6 * 7)); while read n; do echo $((n * n)); done'";

fn a_shell_has_job_control_and_gives_the_terminal_back() {
    let mut terminal = Terminal::open();
    terminal.in_lab("sh -i").press("cat /proc/1/comm\n").expect("wiretrial\r");
    terminal.press(&format!("{ASKER}\n")).expect("42\r").press("\x1a").expect("Stopped");
    terminal.press("fg\n12\n").expect("144\r").press("\x03").expect("^C");
    terminal.press("stty -echo; kill -KILL $$\n").expect("SIGKILL)\"), terminal Ok(true)");
    terminal.press("stty -a\n").expect(" echo ");
    terminal.in_lab("no-such-program").expect("None, terminal Ok(true)");
}

fn a_program_can_be_suspended_and_interrupted() {
    let mut terminal = Terminal::open();
    terminal.in_lab(ASKER).expect("42\r").press("\x1a").expect("Stopped");
    terminal.press("echo $((5 * 111))\n").expect("555\r");
    terminal.press("fg\n12\n").expect("144\r");
    terminal.press("\x03").expect("SIGINT)\"), terminal Ok(true)");
}

fn a_piped_program_gets_the_terminal_when_it_asks() {
    let mut terminal = Terminal::open();
    terminal.in_lab(&format!("{ASKER} | cat")).expect("42\r").press("12\n").expect("144\r");
    terminal.press("\x04").expect("status: 0\"), terminal Ok(true)");
}
