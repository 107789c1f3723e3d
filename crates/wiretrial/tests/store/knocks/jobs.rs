//! Every kind of work that writes, each small.

use self::Earlier::{Done, Killed, Shell, Stopped};
use self::Work::{Command, Saves};

pub(super) struct Job {
    pub name: &'static str,
    /// What was done in the folder before.
    pub earlier: &'static [Earlier],
    pub work: Work,
    /// The exit code when all goes well.
    pub code: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    Command(&'static str),
    /// A server is started, and saves each kind of document with this word in it.
    Saves(&'static str),
}

pub(super) enum Earlier {
    Done(Work),
    /// By Ctrl-C, after some of its runs.
    Stopped(&'static str),
    /// After some of its runs.
    Killed(&'static str),
    /// A shell's command.
    Shell(&'static str),
}

pub(super) const FILES: [(&str, &str); 3] = [
    (
        "call.yaml",
        r#"
version: 0
name: call
seed: 7
duration: 1s
params: { loss: 5% }
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 10ms, loss: "{loss}" } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 32kbit, packet-size: 100b }]
expect:
  checks: [{ metric: flow.loss_ratio, value: "< 30%" }]
"#,
    ),
    (
        "hello.yaml",
        "version: 9\nname: hello\nseed: 7\nnodes:\n- { id: start, type: start }\n\
         - { id: say, type: log, message: hello }\n- { id: end, type: end }\n",
    ),
    (
        "smoke.py",
        "from wiretrial import aetest\n\
         class Smoke(aetest.Testcase):\n    @aetest.test\n    def works(self):\n        pass\n",
    ),
];

const A_RESULT: Earlier = Done(Command("run call.yaml --seed 1"));
const A_FOLDER: Earlier = Shell("mkdir out && echo mine >out/notes.txt");
const SET: &str = "run call.yaml --repetitions 6 -j1 --keep all --resume --json";
const SET_OUT: &str = "run call.yaml --repetitions 6 -j1 --keep all --resume --json --out out";
const SHARD: &str = "run call.yaml --repetitions 6 -j1 --shard 1/2 --resume --json --out out";
const SWEEP: &str = "run call.yaml -m loss=1%,9% --repetitions 5 -j1 --keep all --resume --json";

const fn job(name: &'static str, earlier: &'static [Earlier], command: &'static str) -> Job {
    Job { name, earlier, work: Command(command), code: 0 }
}

pub(super) const JOBS: &[Job] = &[
    job("the first run", &[], "run call.yaml --packets --capture all"),
    job(
        "a run that replaces its reports",
        &[Done(Command("run call.yaml --seed 1 --junit junit.xml --report page.html"))],
        "run call.yaml --junit junit.xml --report page.html --csv table.csv",
    ),
    job("a run into a user's folder", &[A_FOLDER], "run call.yaml --packets --out out"),
    job("a set into a new folder", &[], SET_OUT),
    job("a stopped set", &[A_RESULT, Stopped(SET)], SET),
    job("a stopped set in a user's folder", &[A_FOLDER, Stopped(SET_OUT)], SET_OUT),
    job("a killed set", &[A_RESULT, Killed(SET)], SET),
    job("a finished shard, restarted", &[Done(Command(SHARD))], SHARD),
    job("a sweep", &[A_RESULT], SWEEP),
    job(
        "a merge",
        &[
            Done(Command("run call.yaml --repetitions 6 --shard 1/2 --out parts/1")),
            Done(Command("run call.yaml --repetitions 6 --shard 2/2 --out parts/2")),
        ],
        "merge parts --junit junit.xml",
    ),
    job(
        "a limit",
        &[A_FOLDER],
        "limit call.yaml --vary loss=0%..80% --precision 40% --repetitions 5 -j1 --out out",
    ),
    job(
        "a shrinking",
        &[Shell("\"$0\" run call.yaml -p loss=100% --out failed; test $? = 1")],
        "shrink failed --out small.yaml --force",
    ),
    job(
        "an experiment",
        &[A_RESULT],
        "run hello.yaml --network 4g --backend sim --report hello.json",
    ),
    job(
        "a set of an experiment",
        &[A_RESULT],
        "run hello.yaml --network 4g --backend sim --repetitions 5 -j1 --keep all --resume --json",
    ),
    job("a script", &[A_RESULT], "run smoke.py"),
    job(
        "a report through a link",
        &[
            Done(Command("run call.yaml --out kept")),
            Shell("echo old >page.html && ln -s page.html latest.html"),
        ],
        "report kept --out latest.html",
    ),
    job("init", &[], "init"),
    job("a secret", &[Shell("echo one | \"$0\" secret set FIRST")], "secret set SECOND"),
    Job { name: "a server's first saves", earlier: &[], work: Saves("new"), code: 0 },
    Job {
        name: "a server's later saves",
        earlier: &[Done(Saves("old"))],
        work: Saves("new"),
        code: 0,
    },
];
