//! One job, done again and again from the same start, and held against how it goes undisturbed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use super::belongings::{Belonging, as_set, belongings, leftovers};
use super::jobs::{Earlier, FILES, Job, Work};
use super::saves::{SERVE, save_all};
use super::tracing::{Call, changes_in, strace};
use super::{NO_SPACE, PAGE};
use crate::rig::{EXECUTABLE, Ended, Rig, entries};

pub(super) struct Bout<'a> {
    pub job: &'a Job,
    /// Those by which it changes the disk.
    pub calls: Vec<Call>,
    rig: &'a Rig,
    /// Has the folder's start, and strace's log.
    aside: Rig,
    before: BTreeSet<Belonging>,
    after: BTreeSet<Belonging>,
    /// How many runs earlier commands had finished for it.
    finished: u64,
}

impl<'a> Bout<'a> {
    pub(super) fn prepare(rig: &'a Rig, job: &'a Job) -> Self {
        let (before, after) = (BTreeSet::new(), BTreeSet::new());
        let mut bout =
            Self { job, calls: Vec::new(), rig, aside: Rig::new(), before, after, finished: 0 };
        empty(&rig.path(""));
        FILES.iter().for_each(|(name, text)| rig.write(name, text));
        bout.aside.write("input", "what a secret is read from");
        job.earlier.iter().for_each(|earlier| bout.relive(earlier));
        copy(&rig.path(""), &bout.aside.path("start"));
        bout.before = as_set(belongings(rig));

        let ended = bout.perform(&bout.strace(&[])).with_code(job.code);
        bout.calls = changes_in(&bout.aside.read("log"), |line| !line.contains("= -1"));
        (bout.after, bout.finished) = (as_set(belongings(rig)), resumed(&ended));
        let is_resumed = |it: &Earlier| matches!(it, Earlier::Stopped(_) | Earlier::Killed(_));
        assert!(bout.finished > 0 || !job.earlier.iter().any(is_resumed), "{}", job.name);
        bout
    }

    fn relive(&self, earlier: &Earlier) {
        let (work, injections, code): (_, &[_], _) = match *earlier {
            Earlier::Done(work) => (work, &[], Some(0)),
            Earlier::Stopped(it) => (Work::Command(it), &["write:signal=INT:when=10"], Some(130)),
            // A set keeps a journal once it has taken 0.1 s.
            Earlier::Killed(it) => {
                (Work::Command(it), &["/^mkdir:delay_exit=60ms", "write:signal=KILL:when=16"], None)
            }
            Earlier::Shell(script) => {
                Ended::of(self.rig.program("sh").args(["-c", script, EXECUTABLE])).with_code(0);
                return;
            }
        };
        let injections = Vec::from_iter(injections.iter().map(|it| format!("inject={it}")));
        let ended = self.work(work, &self.strace(&injections));
        assert_eq!(ended.code, code, "{}: {ended:?}", self.job.name);
    }

    fn strace(&self, expressions: &[String]) -> Vec<String> {
        strace(&self.aside.path("log"), expressions)
    }

    pub(super) fn reset(&self) {
        empty(&self.rig.path(""));
        copy(&self.aside.path("start"), &self.rig.path(""));
    }

    /// The executable follows the words of `wrapper`.
    pub(super) fn perform(&self, wrapper: &[String]) -> Ended {
        self.work(self.job.work, wrapper)
    }

    fn work(&self, work: Work, wrapper: &[String]) -> Ended {
        let arguments = if let Work::Command(arguments) = work { arguments } else { SERVE };
        let mut words = wrapper.iter().map(String::as_str).chain([EXECUTABLE]);
        let mut command = self.rig.program(words.next().unwrap());
        command.args(words).args(arguments.split(' ')).env_remove("LD_LIBRARY_PATH");
        command.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/../../python"));
        command.stdin(File::open(self.aside.path("input")).unwrap());
        match work {
            Work::Command(_) => Ended::of(&mut command),
            Work::Saves(word) => save_all(self.rig, command, word),
        }
    }

    /// Does the job from the start, with strace's `harm` at `call`. Also gives the name of the call
    /// that was left with that `status`, if it was to change the disk.
    pub(super) fn suffer_at(
        &self,
        call: &Call,
        harm: &str,
        status: &str,
    ) -> (Ended, Option<String>) {
        self.reset();
        let Call { name, nth } = call;
        let expressions = [format!("inject={name}:{harm}:when={nth}"), format!("status={status}")];
        let ended = self.perform(&self.strace(&expressions));
        let log = self.aside.read("log");
        let struck = changes_in(&log, |line| !line.contains("= -1") || line.contains("INJECTED"));
        // It is shown only if the test fails.
        eprintln!("{}: {harm} at {name} {nth}", self.job.name);
        (ended, struck.into_iter().map(|it| it.name).find(|it| it == name))
    }

    /// About how many bytes, and how many files and folders, it adds.
    pub(super) fn appetite(&self) -> (u64, u64) {
        let added = self.after.difference(&self.before).flat_map(|it| it.files.values());
        let sizes = Vec::from_iter(added.map(|it| (it.len() as u64).next_multiple_of(PAGE)));
        (sizes.iter().sum(), sizes.len() as u64 + 3)
    }

    pub(super) fn assert_is_done(&self) {
        let now = as_set(belongings(self.rig));
        for missing in self.after.difference(&now) {
            self.fail("is not as it should be", missing, &now);
        }
    }

    /// Nothing is half-written or lost, all opens, and the same command then does the whole job.
    pub(super) fn assert_recovers(&self, struck: &Ended) {
        let (name, found) = (self.job.name, belongings(self.rig));
        let now = as_set(found.clone());
        for lost in self.before.difference(&now) {
            let is_replaced = !self.after.contains(lost)
                && now.iter().any(|it| it.name == lost.name && !self.before.contains(it));
            // Between two results, the user's folder has none. The runs are counted below.
            if !is_replaced && lost.name != "out" {
                self.fail("is lost", lost, &now);
            }
        }
        for (path, new) in found.iter().filter(|(_, it)| !self.before.contains(it)) {
            // A set that finds the disk full keeps the runs that it has.
            if struck.code == Some(3) && new.is_interrupted() {
                self.assert_json_is_whole(path);
            } else if path == "junit.xml" && new.says(NO_SPACE) {
                roxmltree::Document::parse(&self.rig.read(path)).unwrap();
            } else if !self.after.contains(new) && (new.name != "out" || new.is_result()) {
                self.fail("is neither old nor new", new, &self.after);
            }
            if new.is_result() {
                self.rig.call(&format!("report {path}"), 0);
            }
        }
        if self.rig.path(".wiretrial/runs").exists() {
            assert_eq!(self.rig.read(".wiretrial/.gitignore"), "*\n", "{name}");
            let listed = self.rig.call("runs --json", 0).json_lines().len();
            assert_eq!(listed, self.rig.list(".wiretrial/runs").len(), "{name}");
        }

        let has_landed = self.after.is_subset(&now);
        let again = self.perform(&[]);
        let said = format!("{}{}", again.stdout, again.stderr);
        let is_there = ["store.occupied", "init.exists"].iter().any(|it| said.contains(it));
        if !is_there {
            assert_eq!(again.code, Some(self.job.code), "{name}: {again:?}");
            assert!(has_landed || resumed(&again) >= self.finished, "{name}: runs were lost");
        }
        self.assert_is_done();
        assert_eq!(leftovers(&self.rig.path("")), [""; 0], "{name}");
    }

    fn assert_json_is_whole(&self, folder: &str) {
        for (path, content) in self.rig.snapshot(folder) {
            let mut values = serde_json::Deserializer::from_slice(&content).into_iter();
            let is_whole =
                !content.is_empty() && values.all(|it: Result<serde_json::Value, _>| it.is_ok());
            assert!(is_whole || path.ends_with("runs.journal"), "{} is torn", path.display());
        }
    }

    /// Shows in what `one` differs from its namesakes among `others`.
    fn fail(&self, fault: &str, one: &Belonging, others: &BTreeSet<Belonging>) {
        let sizes = |it: &Belonging, other: &Belonging| {
            let own =
                it.files.iter().filter(|(name, content)| other.files.get(*name) != Some(content));
            Vec::from_iter(own.map(|(name, content)| (name.clone(), content.len())))
        };
        let namesakes = others.iter().filter(|other| other.name == one.name);
        let differences =
            Vec::from_iter(namesakes.map(|other| (sizes(one, other), sizes(other, one))));
        panic!("{}: {} {fault}: {differences:?}", self.job.name, one.name);
    }
}

fn resumed(ended: &Ended) -> u64 {
    let records = ended.stdout.lines().flat_map(serde_json::from_str::<serde_json::Value>);
    records.filter_map(|record| record["resumed"].as_u64()).sum()
}

fn empty(folder: &Path) {
    for path in entries(folder) {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }
}

fn copy(from: &Path, to: &Path) {
    let copied = std::process::Command::new("cp").arg("-aT").args([from, to]).status();
    assert!(copied.unwrap().success());
}
