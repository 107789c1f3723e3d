//! Kills and full disks at seeded moments, over every kind of work that writes.
//!
//! `WIRETRIAL_KNOCKS_SEED` chooses other moments, and `--nocapture` shows where the blows landed.

mod belongings;
mod bout;
mod jobs;
mod saves;
mod tracing;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;
use std::{env, io};

use regex::Regex;
use wiretrial_base::{Seed, Stream};

use self::bout::Bout;
use self::jobs::{JOBS, Job, Work};
use self::tracing::Call;
use crate::needs::{lacks, lacks_program, lacks_user_namespaces};
use crate::rig::{Ended, Rig};

const NO_SPACE: &str = "No space left on device";
const PAGE: u64 = 4096;

/// Deals blows to the `jobs` in turn until `wanted` have landed. `blow` says where one did.
fn deal(
    wanted: usize,
    rig: &Rig,
    jobs: impl Iterator<Item = &'static Job>,
    blow: impl Fn(&Bout, &mut Stream) -> Option<String>,
) -> BTreeMap<String, usize> {
    let seed = Seed(env::var("WIRETRIAL_KNOCKS_SEED").map_or(1, |it| it.parse().unwrap()));
    let jobs = Vec::from_iter(jobs);
    let (mut places, mut dealt) = (BTreeMap::<_, usize>::new(), 0);
    for (nth, job) in jobs.iter().enumerate() {
        let (bout, mut chance) = (Bout::prepare(rig, job), seed.stream(&[job.name]));
        for _ in (nth..wanted).step_by(jobs.len()) {
            let place = (0..100).inspect(|_| dealt += 1).find_map(|_| blow(&bout, &mut chance));
            *places.entry(place.expect("no blow lands")).or_default() += 1;
        }
    }
    println!("seed {seed}: {wanted} of {dealt} blows landed, on {places:?}");
    places
}

fn lacks_tools() -> bool {
    let traced = Command::new("strace").arg("true").output();
    lacks("a working strace", traced.is_ok_and(|it| it.status.success()))
        || lacks_program("python3")
}

#[test]
fn two_hundred_kills_lose_nothing() {
    if lacks_tools() {
        return;
    }
    let places = deal(200, &Rig::new(), JOBS.iter(), |bout, chance| {
        let call = Call::any_of(&bout.calls, chance);
        let (ended, last) = bout.suffer_at(call, "signal=KILL", "unfinished");
        bout.assert_recovers(&ended);
        last.filter(|_| ended.code.is_none())
    });
    for step in ["mkdir", "open", "write", "fsync", "rename", "unlink"] {
        assert!(places.keys().any(|call| call.starts_with(step)), "no kill came at {step}");
    }
}

/// A disk that is full for a moment shows up an error that is passed over.
#[test]
fn a_single_call_that_finds_no_space_is_never_overlooked() {
    if lacks_tools() {
        return;
    }
    let commands = JOBS.iter().filter(|job| matches!(job.work, Work::Command(_)));
    deal(60, &Rig::new(), commands, |bout, chance| {
        let calls = Vec::from_iter(bout.calls.iter().filter(|it| it.takes_space()).cloned());
        let (ended, failed) =
            bout.suffer_at(Call::any_of(&calls, chance), "error=ENOSPC", "failed");
        assert_owns_up(bout, &ended);
        bout.assert_recovers(&ended);
        failed
    });
}

#[test]
fn two_hundred_full_disks_lose_nothing() {
    if lacks_tools() || lacks_user_namespaces() || ran_in_a_namespace() {
        return;
    }
    let rig = Rig::new();
    let mount = ["-t", "tmpfs", "-o", "size=3m,nr_inodes=256", "small"];
    Ended::of(Command::new("mount").args(mount).arg(rig.path(""))).with_code(0);
    let named = Regex::new(r"cannot write (?:[^:]*/)?([a-z.]+)").unwrap();
    let places = deal(200, &rig, JOBS.iter(), |bout, chance| {
        bout.reset();
        let (bytes, names) = bout.appetite();
        match chance.below(4) {
            0 => leave_names(&rig, chance.below(names + 1)),
            _ => leave_bytes(&rig, chance.below(bytes + 1) / PAGE * PAGE),
        }
        let ended = bout.perform(&[]);
        fs::remove_dir_all(rig.path("ballast")).unwrap();
        let said = assert_owns_up(bout, &ended);
        bout.assert_recovers(&ended);
        said.map(|said| named.captures(&said).unwrap()[1].to_owned())
    });
    assert!(places.len() >= 12, "the disk was full at too few places");
}

/// The work is all done, or else it ends with 3 and says why. Gives what it said then.
fn assert_owns_up(bout: &Bout, ended: &Ended) -> Option<String> {
    let said = format!("{}{}", ended.stdout, ended.stderr);
    if ended.code == Some(bout.job.code) {
        bout.assert_is_done();
        return None;
    }
    let is_clear = said.contains("store.write") && said.contains(NO_SPACE);
    assert!(ended.code == Some(3) && is_clear, "{}: {ended:?}", bout.job.name);
    Some(said)
}

/// Runs the calling test again where it may mount, unless it is there already.
fn ran_in_a_namespace() -> bool {
    const INSIDE: &str = "WIRETRIAL_KNOCKS_INSIDE";
    if env::var_os(INSIDE).is_some() {
        return false;
    }
    let (outside, test) = (Rig::new(), std::thread::current().name().unwrap().to_owned());
    let mut command = Command::new("unshare");
    command.arg("-Urm").arg(env::current_exe().unwrap()).args(["--exact", &test, "--nocapture"]);
    let ended = Ended::of(command.env(INSIDE, "1").env("TMPDIR", outside.path(""))).with_code(0);
    assert!(ended.stdout.contains("1 passed"));
    ended.stdout.lines().filter(|it| it.contains("blows landed")).for_each(|it| println!("{it}"));
    true
}

fn leave_bytes(rig: &Rig, room: u64) {
    fs::create_dir(rig.path("ballast")).unwrap();
    let mut file = File::create(rig.path("ballast/bytes")).unwrap();
    let full = io::Write::write_all(&mut file, &vec![0; 4 << 20]).unwrap_err();
    assert_eq!(full.kind(), io::ErrorKind::StorageFull);
    file.set_len(file.metadata().unwrap().len() - room).unwrap();
}

/// A disk is also full when it can take no more files and folders.
fn leave_names(rig: &Rig, room: u64) {
    fs::create_dir(rig.path("ballast")).unwrap();
    let name = |number: u64| rig.path(&format!("ballast/{number}"));
    (0..).find(|&number| File::create(name(number)).is_err());
    (0..room).for_each(|number| fs::remove_file(name(number)).unwrap());
}
