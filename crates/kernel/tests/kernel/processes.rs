//! Programs in a lab, and what they see.

use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use wiretrial_kernel::Lab;

use crate::rig::{PATIENCE, output, pair, program, shell};

tests![
    a_program_is_the_same_user_with_no_new_rights,
    a_program_sees_its_node,
    a_program_inherits_no_descriptor_or_signal_state,
    a_program_gets_its_arguments_environment_and_folder,
    a_program_that_cannot_start_is_an_error,
    every_waiter_learns_how_and_when_it_ended,
    a_signal_reaches_the_group_after_its_leader_ended,
    dropping_the_lab_kills_daemons,
];

fn a_program_is_the_same_user_with_no_new_rights() {
    let lab = Lab::start(&pair()).unwrap();
    let script = "id -u; id -g; grep -E '^Cap(Prm|Eff|Bnd)' /proc/self/status";
    let outside = Command::new("sh").args(["-c", script]).output().unwrap().stdout;
    assert_eq!(shell(&lab, script).as_bytes(), outside);
}

fn a_program_sees_its_node() {
    let lab = Lab::start(&pair()).unwrap();
    assert_eq!(shell(&lab, "cat /proc/1/comm /sys/class/net/eth0/mtu"), "wiretrial\n1500\n");
    assert!(shell(&lab, "getent hosts n1").starts_with("10.0.0.2 "));
    assert!(shell(&lab, "getent hosts $(uname -n)").starts_with("127.0.0.1 "));
    assert!(!fs::read_to_string("/etc/hosts").unwrap().contains("10.0.0.2 n1"));
}

fn a_program_inherits_no_descriptor_or_signal_state() {
    let in_a_new_lab = || {
        let lab = Lab::start(&pair()).unwrap();
        // The fourth is the listing's own.
        assert_eq!(output(&lab, program(&["ls", "/proc/self/fd"])), "0\n1\n2\n3\n");
        let signals = output(&lab, program(&["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]));
        // The C library keeps signals 32 and 33 to itself.
        let signals = signals.replace("180000000", "000000000");
        assert_eq!(signals, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    };
    let _inheritable = rustix::io::dup(io::stderr()).unwrap();
    thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(in_a_new_lab))));
}

fn a_program_gets_its_arguments_environment_and_folder() {
    let (lab, folder) = (Lab::start(&pair()).unwrap(), tempfile::tempdir().unwrap());
    let script = r#"echo "$0 $GREETING $PATH" > said"#;
    let (mut spawn, reader) = program(&["sh", "-c", script, "a $b"]);
    spawn.env.push(("GREETING".into(), "hello".into()));
    spawn.directory = folder.path().into();
    output(&lab, (spawn, reader));
    let expected = format!("a $b hello {}\n", std::env::var("PATH").unwrap());
    assert_eq!(fs::read_to_string(folder.path().join("said")).unwrap(), expected);
}

fn a_program_that_cannot_start_is_an_error() {
    let lab = Lab::start(&pair()).unwrap();
    let error = |spawn| lab.spawn(spawn).err().unwrap();
    assert_eq!(error(program(&["no-such-program"]).0).kind(), ErrorKind::NotFound);
    assert_eq!(error(program(&["/etc/passwd"]).0).kind(), ErrorKind::PermissionDenied);
    let mut lost = program(&["true"]).0;
    lost.directory = "/no/such/folder".into();
    assert!(error(lost).to_string().starts_with("cannot enter /no/such/folder"));
    assert_eq!(shell(&lab, "echo still here"), "still here\n");
}

fn every_waiter_learns_how_and_when_it_ended() {
    let lab = Lab::start(&pair()).unwrap();
    let started = Instant::now();
    let process = lab.spawn(program(&["sh", "-c", "sleep 0.1; exit 7"]).0).unwrap();
    let ends = thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| process.wait(None).unwrap())).map(|it| it.join().unwrap())
    });
    let (status, at) = ends[0];
    assert_eq!((status.code(), ends[1]), (Some(7), ends[0]));
    assert!(started + Duration::from_millis(100) <= at && at <= Instant::now());
}

fn a_signal_reaches_the_group_after_its_leader_ended() {
    let lab = Lab::start(&pair()).unwrap();
    let (spawn, reader) = program(&["sh", "-c", "sleep 600 & echo $!"]);
    let process = lab.spawn(spawn).unwrap();
    assert!(process.wait(Some(PATIENCE)).unwrap().0.success());
    process.signal(libc::SIGTERM);
    let orphan = io::read_to_string(reader).unwrap();
    // A zombie would stay in `/proc`.
    shell(&lab, &format!("timeout 30 sh -c 'while [ -e /proc/{} ]; do :; done'", orphan.trim()));
}

fn dropping_the_lab_kills_daemons() {
    let lab = Lab::start(&pair()).unwrap();
    let script = "trap '' TERM; setsid sh -c 'echo up; exec sleep 600' & sleep 600";
    let (spawn, reader) = program(&["sh", "-c", script]);
    let (process, mut reader) = (lab.spawn(spawn).unwrap(), BufReader::new(reader));
    reader.read_line(&mut String::new()).unwrap();
    process.signal(libc::SIGTERM);
    assert_eq!(process.wait(Some(Duration::from_millis(20))), None);
    drop(lab);
    assert_eq!(process.wait(None).unwrap().0.signal(), Some(libc::SIGKILL));
    // The pipe closes with the last process that holds it.
    assert_eq!(io::read_to_string(reader).unwrap(), "");
}
